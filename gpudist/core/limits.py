"""The largest inputs accepted. docs/reference.md states each of them."""

# With these two, the window arithmetic fits 64 bits and positions in a series fit 32.
MAX_LENGTH = 2**25
MAX_SLOPE = 1000

MAX_CHANNELS = 2**16

# Of a step pattern. Its code grows with its moves, and with the points by which one of them advances.
MAX_MOVES = 32
MAX_REACH = 32
MAX_WEIGHT = 10**6
