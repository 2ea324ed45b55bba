"""Timing, inputs and the table."""

import importlib.metadata
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

import gpudist as gd

PACKAGES = [
    "numpy",
    "numba",
    "scipy",
    "aeon",
    "dtaidistance",
    "dtw-python",
    "tsdistances",
    "tslearn",
    "pysdtw",
    "wildboar",
    "fastdtw",
    "torchdtw",
    "ucrdtw",
]


class Row(NamedTuple):
    work: str
    ours: str
    beside: str = ""  # a peer, or another call of ours
    ratio: str = ""
    target: str = ""


def print_table(rows):
    widths = (58, 20, 32, 8, 18)
    header = Row("Work", "gpudist", "Beside", "Ratio", "Target")
    for cells in (header, ["-" * width for width in widths]):
        _print_row(cells, widths)
    for row in rows:
        _print_row(row, widths)


def _print_row(cells, widths):
    print("| " + " | ".join(cell.ljust(width) for cell, width in zip(cells, widths, strict=True)) + " |", flush=True)


def installed(package):
    return find_spec(package) is not None


def installed_versions():
    found = []
    for package in PACKAGES:
        with suppress(importlib.metadata.PackageNotFoundError):
            found.append(f"{package} {importlib.metadata.version(package)}")
    return ", ".join(found)


def has_gpu():
    return any(device.name == "cuda" and device.usable for device in gd.devices())


def seconds(call, repeats=5, warm_up=None):
    """The best wall-clock time of a few runs, after one that warms up, or after `warm_up`. Slow calls get fewer."""
    (warm_up or call)()
    times = []
    while len(times) < repeats and sum(times) < 3:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def in_new_process(script, environment=None):
    """What a script prints, as numbers. For start-up times and peak memory."""
    run = subprocess.run([sys.executable, "-c", script], env=environment, check=True, capture_output=True, text=True)
    return [float(word) for word in run.stdout.split()]


def duration(time_taken):
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if time_taken * scale >= 1:
            return f"{time_taken * scale:.3g} {unit}"
    return f"{time_taken * 1e6:.3g} µs"


def versus(work, our_seconds, peer_seconds, target=""):
    """A row beside the fastest of {peer: seconds}."""
    if not peer_seconds:
        return Row(work, duration(our_seconds), "no peer installed", "", target)
    peer = min(peer_seconds, key=peer_seconds.get)
    ratio = f"{peer_seconds[peer] / our_seconds:.1f}x"
    return Row(work, duration(our_seconds), f"{peer} {duration(peer_seconds[peer])}", ratio, target)


def walks(count, length, seed, dtype=np.float64, channels=None):
    """z-normalised random walks."""
    shape = (count, length) if channels is None else (count, length, channels)
    steps = np.random.default_rng(seed).standard_normal(shape).cumsum(axis=1)
    return ((steps - steps.mean(axis=1, keepdims=True)) / steps.std(axis=1, keepdims=True)).astype(dtype)


def cells(length, band=None):
    """Of one pair of equal lengths, counting only those inside the band."""
    return length * length if band is None else length * (2 * band + 1) - band * (band + 1)
