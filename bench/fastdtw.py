"""`fastdtw` with its path: random walks, float64, one thread."""

import sys
from functools import partial

import gpudist as gd
from bench.harness import Row, duration, in_new_process, installed, seconds, versus, walks

LENGTH = 100_000
RADII = (2, 40)  # the fastdtw package widens at half the resolution, so half these give it the same width

# Prints the megabytes that one call adds to the process's peak, which Linux can reset after a call that compiles.
ADDED_MEMORY = """
from pathlib import Path
from bench.harness import walks
from {package} import fastdtw
def peak():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e3
x, y = walks(2, {length}, 1)
fastdtw(x[:100], y[:100])
Path("/proc/self/clear_refs").write_text("5")
before = peak()
fastdtw(x, y, radius={radius})
print(peak() - before)
"""


def added_megabytes(package, radius):
    return in_new_process(ADDED_MEMORY.format(package=package, length=LENGTH, radius=radius))[0]


def against_the_package(radius):
    x, y = walks(2, LENGTH, 1)
    work, peers = f"{LENGTH:,} points, radius {radius}", {}
    # Without its compiled module, the package falls back to Python and takes minutes.
    if installed("fastdtw") and installed("fastdtw._fastdtw"):
        from fastdtw import fastdtw

        peers["fastdtw"] = seconds(partial(fastdtw, x, y, radius=radius // 2))
    yield versus(work, seconds(partial(gd.fastdtw, x, y, radius=radius)), peers, "2x")
    if sys.platform == "linux":
        beside = f"fastdtw {added_megabytes('fastdtw', radius // 2):.0f} MB" if peers else "no peer installed"
        yield Row(f"{work}, added memory", f"{added_megabytes('gpudist', radius):.0f} MB", beside, target="half")


def growth(radius):
    short, long = (
        seconds(partial(gd.fastdtw, *walks(2, length, 1), radius=radius)) for length in (LENGTH, 10 * LENGTH)
    )
    beside = f"a tenth as long {duration(short)}"
    return Row(f"{10 * LENGTH:,} points, radius {radius}", duration(long), beside, f"{long / short:.1f}x", "about 10x")


def crossover(radius):
    """Lengths grow by a quarter at a time, until exact alignment is far behind."""
    length, ratio, ratios = 16, 0, {}
    while ratio < 8:
        x, y = walks(2, length, 1)
        exact = seconds(partial(gd.align, x, y, device="cpu", threads=1), 20)
        ratio = ratios[length] = exact / seconds(partial(gd.fastdtw, x, y, radius=radius), 20)
        length += length // 4

    def last_within(factor):
        lengths = [length for length, ratio in ratios.items() if ratio <= factor]
        return f"{max(lengths):,} points" if lengths else "no length"

    return Row(f"Exact align is as fast as radius {radius} up to", last_within(1), f"half as fast: {last_within(2)}")


def rows():
    for radius in RADII:
        yield from against_the_package(radius)
    yield from map(growth, RADII)
    yield from map(crossover, (1, 20, 100))
