"""A search's kernels on both devices, and what a GPU's search and k-means cost in launches and waits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpudist as gd
from gpudist.core.arrays import to_host
from gpudist.engines import checks, gpu
from gpudist.engines.base import Batch
from gpudist.engines.cpu import CpuEngine
from gpudist.engines.cuda import CudaEngine, engine, launch
from gpudist.engines.searching import Spans
from gpudist.estimators import KMeans
from tests.cases import assert_same_neighbours, walks
from tests.host_gpu import kernels
from tests.tiling import prune_small_jobs


@pytest.mark.parametrize("start", [CpuEngine, CudaEngine])
@given(st.integers(0, 999), st.integers(0, 14), st.integers(0, 14), st.integers(1, 7), st.booleans())
def test_ranges_are_the_extremes_of_each_span(cupy, start, seed, before, after, run, ragged):
    random, engine = np.random.default_rng(seed), start()
    values = random.integers(-4, 5, (30, 3)).astype(np.float32) * np.finfo(np.float32).smallest_subnormal
    starts, lengths = random.integers(17, size=4), random.integers(1 if ragged else 13, 14, 4).astype(np.int32)
    spans = Spans((np.arange(13) - before).clip(0), (np.arange(13) + after).clip(max=12))
    with engine.running():
        batch = Batch(*map(engine.xp.asarray, (values, starts, lengths)), int(lengths.min()), 13)
        envelopes = engine.search_kernels().ranges(batch, 2, spans, with_points=not ragged).series()
        runs = engine.search_kernels().ranges(batch, 2, run).series()

    def extremes(parts):
        return [[*part.min(axis=0), *part.max(axis=0)] for part in parts]

    for first, length, envelope, coarse in zip(starts, lengths, envelopes, runs, strict=True):
        series = values[first : first + length, :2]
        expected = extremes(series[min(i, length - 1) : j + 1] for i, j in zip(*spans, strict=True))
        np.testing.assert_array_equal(to_host(envelope), expected if ragged else np.c_[series, expected])
        np.testing.assert_array_equal(to_host(coarse), extremes(np.split(series, np.arange(1, length // run) * run)))


@pytest.mark.parametrize(
    ("kernel", "right", "wrong"),
    [
        ("survivors", "score <= cutoff ||", "score < cutoff - 9 ||"),
        ("leaders", "= row.column(position);", "= 0;"),
        ("ranges", "> rank_of(high)", "< rank_of(high)"),
        ("gather", "y_starts[columns[at]]", "y_starts[0]"),
        ("spread", "row.column(position) * tile_step", "0"),
        ("path sums", "rint(rest)", "0"),
    ],
)
def test_a_faulty_kernel_is_caught(cupy, card, monkeypatch, kernel, right, wrong):
    prune_small_jobs(monkeypatch)
    build, X = kernels._build, np.array(walks(0, [16] * 8))
    monkeypatch.setattr(kernels, "_build", lambda source, *rest: build(source.replace(right, wrong), *rest))
    with pytest.raises(gd.DeviceError, match=f"wrong result in the kernel {kernel}"):
        gd.barycenter(X, device="cuda") if kernel == "path sums" else gd.knn(X[:2], X[2:], device="cuda")


@pytest.fixture
def slow_card(cupy, card, monkeypatch):
    """A tiny job is worth pruning on it, in one tile, and only new kernels are checked."""
    card.attributes |= {"ClockRate": 1000, "MultiProcessorCount": 1}
    monkeypatch.setattr(gpu, "LONGEST_TILE_SECONDS", 1e4)
    for module, name in (engine, "MOST_LAUNCH_CYCLES"), (checks, "PERIOD_CYCLES"), (checks, "LONG_CALL_CYCLES"):
        monkeypatch.setattr(module, name, 1e18)
    return card


def counts(card, call):
    card.reset_counters()
    call()
    return np.array([len(card.launches) + len(card.library_launches), card.waits])


@pytest.mark.parametrize(("dtype", "band"), [("float32", None), ("float64", 12)])
def test_a_pruned_tile_takes_few_launches_waits_and_kernels(slow_card, dtype, band):
    X, Y = (np.array(walks(seed, [128] * count, dtype=dtype)) for seed, count in ((1, 2), (2, 400)))
    launch._kernel.cache_clear()
    found = gd.knn(X, Y, k=5, band=band, device="cuda")
    assert launch._kernel.cache_info().currsize + len(set(slow_card.library_launches)) <= 15
    assert_same_neighbours(found, gd.knn(X, Y, k=5, band=band, device="cpu", prune=False))
    assert found.pruned > 0.7
    assert (counts(slow_card, lambda: gd.knn(X, Y, k=5, band=band, device="cuda")) <= [30, 4]).all()


@pytest.mark.parametrize("weights", [None, np.arange(1, 41) / 7], ids=["plain", "weighted"])
def test_an_iteration_of_k_means_takes_few_launches_and_waits(slow_card, weights):
    X = np.random.default_rng(1).standard_normal((40, 24)).cumsum(axis=1)

    def fit(iterations, device="cuda"):
        model = KMeans(3, max_iter=iterations, tol=0, n_init=1, random_state=0, device=device)
        assert model.fit(X, sample_weight=weights).n_iter_ == iterations
        return model.cluster_centers_

    np.testing.assert_array_equal(fit(4), fit(4, "cpu"))
    assert (counts(slow_card, lambda: fit(4)) - counts(slow_card, lambda: fit(3)) <= [40, 4]).all()


def test_sums_along_paths_keep_subnormals_beside_large_values(cupy, monkeypatch):
    monkeypatch.setattr(engine, "MOST_SPARE_BYTES", 1000)  # so that the paths come in several pieces
    X = np.array(walks(0, [6] * 9, channels=2), np.float32) * np.float32([1e-40, 1e9])
    np.testing.assert_array_equal(*(gd.barycenter(X, max_iter=2, device=device) for device in ("cuda", "cpu")))
