"""The largest inputs accepted. docs/reference.md states each of them."""

# With these two, the window arithmetic fits 64 bits and positions in a series fit 32.
MAX_LENGTH = 2**25
MAX_SLOPE = 1000

MAX_CHANNELS = 2**16
