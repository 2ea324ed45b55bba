"""`cdist` on a GPU in 10^12 cells a second (TCUPS): float32, data and result on the device, unless stated."""

import numpy as np

import gpudist as gd
from bench.harness import Row, cells, has_gpu, seconds, walks

CUDTW_LENGTHS = (127, 255, 511, 1023, 2047)
TOTAL_CELLS = 1e12


def rate(length, metric="dtw", dtype=np.float32, channels=None, device="cuda", **options):
    import cupy

    count = int(np.clip((TOTAL_CELLS / cells(length, options.get("band"))) ** 0.5, 128, 30_000))
    X, Y = (cupy.asarray(walks(count, length, seed, dtype, channels)) for seed in (1, 2))
    taken = seconds(lambda: (gd.cdist(X, Y, metric, device=device, **options), cupy.cuda.Device().synchronize()))
    return count**2 * cells(length, options.get("band")) / taken / 1e12


def row(target, length, metric="dtw", **options):
    details = "".join(f", {name} {value}" for name, value in options.items())
    return Row(f"{metric}, length {length:,}{details}", f"{rate(length, metric, **options):.2f} TCUPS", target=target)


def rows():
    if not has_gpu():
        yield Row("no GPU works here; `python -m bench.instructions` counts instead", "")
        return
    for length in CUDTW_LENGTHS:
        yield row("7", length)
    for length in (24, 37, 150, 701, 1301, 5003, 20_000):
        yield row("5.5", length)
    for length, band in ((128, 6), (301, 30), (512, 25), (1024, 102), (9001, 900)):
        yield row("5.5", length, band=band)
    yield row("2.3", 512, dtype="float64")
    yield row("4.6", 512, "erp")
    yield row("35", 512, "lcss", epsilon=0.25)
    yield row("25", 512, "edr", epsilon=0.25)
    yield row("3", 512, channels=3)
    yield row("1.6", 512, channels=6)
    yield row("", 512, channels=40)
    yield row("0.3", 512, device="numba-cuda")
    X, Y = (walks(10_000, 512, seed, np.float32) for seed in (1, 2))
    host, kernel = 1e8 * cells(512) / seconds(lambda: gd.cdist(X, Y, device="cuda"), 1) / 1e12, rate(512)
    work = "dtw, 10,000 x 10,000 of length 512, NumPy to NumPy"
    yield Row(work, f"{host:.2f} TCUPS", f"on the device {kernel:.2f}", f"{host / kernel:.2f}x", "0.9x")
