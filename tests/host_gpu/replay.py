"""Makes the same calls on the stand-in and on real CuPy over the mock runtime, and says what each call did.

Kernels do nothing under the mock, so its downloads give what the stand-in's gave. Every call then takes the same course
on both, and passes the checks on its results.

Usage: python -m tests.host_gpu.replay record|replay FOLDER [all]

With `all`, NVRTC compiles each of CuPy's own kernels too, and not just a sample.
"""

import json
import os
import pickle
import re
import sys
import traceback
from pathlib import Path

import numpy as np

import gpudist as gd
from gpudist import padded
from gpudist.engines import checks
from gpudist.runtime.fallback import plain_download
from tests import host_gpu
from tests.cases import walks
from tests.host_gpu import card, mock_runtime

# Between them, these need the headers of CuPy, of the CUDA runtime and of CUB.
SAMPLED_KERNELS = re.compile(r"namespace operations|gpudist_|cupy_add__float32|cupy_cub_any_pass1|cupy_scan_naive")

OPERATIONS = """
    a + 1 | a.T * a.T | a[:0] + 1 | v[1:].__iadd__(v[:-1]) | divmod(i, 2) | a.clip(0, 1) | xp.where(a, a, 0)
    a.T | a.ravel() | a.T.ravel() | a.T.reshape(-1) | a.T.copy() | a.T.astype("f8") | a.astype("f4", copy=False)
    xp.asarray(a) | xp.array(a) | xp.asarray(host) | xp.asarray([v, v]) | xp.ascontiguousarray(a.T) | a.set(host)
    a.get() | a.T.get() | a[:, 1:].get() | a[:0].get() | float(v[0]) | xp.cuda.get_current_stream().synchronize()
    xp.zeros(5) | xp.ones(5) | xp.full(5, 2.0) | xp.zeros_like(a.T) | xp.arange(5) | xp.empty(5) | a.fill(1)
    a[i] | a[:, i] | a[[0, 1]] | a[i, i] | a[i[:, None], i] | a[i, 0] | a[i[:0]] | a.take(i, axis=1)
    v[mask] | a[mask] | a[:, mask] | a[a > 0] | a[mask, i] | a[mask, 0] | wide[wide > 0] | v[mask.get()]
    put(a, 0, 1) | put(a, 0, v) | put(v, i, 1) | put(v, i, i) | put(a, (i, i), v[:2]) | put(a, mask, 1)
    xp.nonzero(mask) | xp.nonzero(a) | xp.nonzero(a.T > 0) | xp.nonzero(wide) | xp.flatnonzero(a) | xp.nonzero(v * 0)
    xp.bincount(i) | xp.bincount(i, v[:2], minlength=9) | xp.count_nonzero(a) | xp.searchsorted(v, v)
    a.min() | a.max(axis=0) | a.argmin(axis=1) | a.sum(axis=1) | mask.any() | wide.any() | a.std(axis=1)
    v.cumsum() | a.cumsum(axis=0) | wide.cumsum(axis=1) | xp.cumsum(i, out=i) | xp.diff(v) | xp.diff(v, prepend=0)
    xp.sort(v) | a.argsort(axis=0) | a.argsort(axis=1) | xp.lexsort(a) | xp.take_along_axis(a, i[None], axis=1)
    xp.concatenate([v, v[:0], i]) | xp.concatenate([v] * 9) | xp.concatenate([v, v[1:]] * 5) | xp.stack([v, v], axis=1)
    xp.tile(v, 2) | xp.repeat(v, 2) | xp.roll(v, 1) | plain_download(a[::-1, 1::2]) | a.T.set(host)
"""
CALLS = """
    gd.cdist(X, Y) | gd.cdist(X.get(), Y.get(), device="cuda") | gd.pdist(X, band=2)
    gd.cdist(ragged, dtype="float64") | gd.paired(X, X[::-1]) | gd.distance(*long, device="cuda")
    gd.cdist(many, many[:2], "lcss", epsilon=0.5) | gd.cdist(many, many, "euclidean")
    gd.cdist(frames, cost="cosine") | gd.cdist(frames, metric="twe") | gd.cdist(frames, metric="msm")
    gd.knn(X, Y, prune=False) | gd.knn(X, k=3, prune=False) | pruning(gd.knn, X, Y, k=2, band=2, device="cuda")
    gd.align_paired(X, X[::-1]).distances | gd.lower_bound(X, Y, "improved", band=2) | gd.znormalize(ragged)
    gd.gradient(X, X[::-1]).x | gd.gradient(frames, frames[::-1], "dtw", cost="cosine").x | gd.gradient(frames).x
    gd.search(X[0], xp.asarray(long[0]), k=2, band=2) | gd.barycenter(X, max_iter=2)
    gd.search(X[0], xp.asarray(long[0]), any_length=True)
    padded.gradient(frames, frames, lengths, None, soft) | padded.gradient_in_costs(frames, lengths, None, soft)
    padded.gradient_of_matrix(frames, None, lengths, None, a[:3, :3], soft)
"""


def pruning(call, *series, **options):
    import pytest

    from tests.tiling import prune_small_jobs

    with pytest.MonkeyPatch.context() as monkeypatch:
        prune_small_jobs(monkeypatch)
        return call(*series, **options)


def names(xp):
    host = np.eye(4, dtype=np.float32)
    arrays = {
        "a": host,
        "v": host[0],
        "i": np.array([0, 2]),
        "mask": np.array([True, False, True, False]),
        "wide": np.ones((2, 600), np.float32),  # more than one block of a scan
        "X": np.array(walks(1, [20] * 6, dtype=np.float32)),
        "Y": np.array(walks(2, [20] * 30, dtype=np.float32)),
        "many": np.array(walks(6, [64] * 256, dtype=np.float32)),
        "frames": np.array(walks(3, [9] * 3, channels=2, dtype=np.float32)),
    }
    return {name: xp.asarray(values) for name, values in arrays.items()} | {
        "ragged": [xp.asarray(series) for series in walks(4, [5, 9, 7], dtype=np.float32)],
        "long": walks(5, [4100, 4100], dtype=np.float32),
        **{"gd": gd, "xp": xp, "host": host, "put": xp.ndarray.__setitem__, "pruning": pruning},
        "plain_download": plain_download,
        **{"padded": padded, "lengths": np.array([9, 4, 6]), "soft": {"metric": "soft_dtw"}},
    }


def layout(result):
    if isinstance(result, tuple | list):
        return [layout(part) for part in result]
    if not hasattr(result, "strides"):
        return type(result).__name__
    strides = [stride for stride, size in zip(result.strides, result.shape, strict=True) if size > 1 and result.size]
    return f"{result.dtype} {result.shape} with strides {strides}"


def describe_calls(xp, counters, counts):
    card.attributes.update(ClockRate=1_000_000, MultiProcessorCount=1)  # small jobs get the kernels of large ones
    checks.PERIOD_CYCLES = checks.LONG_CALL_CYCLES = float("inf")  # so that no check depends on the clock
    found = {}
    for expression in map(str.strip, re.split(r"[|\n]", OPERATIONS.strip() + CALLS.rstrip())):
        inputs = names(xp)
        counters.reset_counters()
        result = eval(expression, inputs)
        found[expression] = dict(zip(("launches", "uploads", "waits"), counts(), strict=True), result=layout(result))
    return found


def record(folder):
    card.recording = []
    found = describe_calls(
        host_gpu.install(), card, lambda: (len(card.launches + card.library_launches), card.uploads, card.waits)
    )
    (folder / "downloads").write_bytes(pickle.dumps(card.recording))
    return found


def replay(folder, compiles=SAMPLED_KERNELS.search):
    mock_runtime.downloads += pickle.loads((folder / "downloads").read_bytes())
    logs = mock_runtime.launches, mock_runtime.uploads, mock_runtime.waits
    found = describe_calls(mock_runtime.install(compiles), mock_runtime, lambda: map(len, logs))
    for name, binary in mock_runtime.binaries.items():
        (folder / f"{name}.cubin").write_bytes(binary)
    return found


if __name__ == "__main__":
    mode, folder = sys.argv[1], Path(sys.argv[2])
    try:
        found = record(folder) if mode == "record" else replay(folder, *[bool] * (sys.argv[3:] == ["all"]))
        (folder / f"{mode}.json").write_text(json.dumps(found))
    except Exception:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # CuPy's finalizers would call into the mock after Python has freed it
