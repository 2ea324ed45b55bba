"""A search filtered by an index gives what brute force does, and leaves most of the data unread."""

import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpudist as gd
from gpudist.core import mapped
from gpudist.core.collection import Collection
from gpudist.neighbours import filtered
from gpudist.representations import REPRESENTATIONS
from gpudist.representations import index as indexing
from gpudist.representations.index import SAMPLED_SERIES
from tests.awkward import KINDS, awkward, walks
from tests.cases import assert_same_neighbours

# Makes every series but the listed ones unreadable, so that touching one ends the process.
GUARDED_SEARCH = """
import ctypes, mmap, pickle, sys
import numpy as np, gpudist as gd
X, index, readable = pickle.load(sys.stdin.buffer)
Y = np.memmap(sys.argv[1], np.float64, "r").reshape(-1, mmap.PAGESIZE // 8)
for row in set(range(len(Y))) - readable:
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(Y[row].ctypes.data), ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
print(gd.knn(X, Y, "euclidean", filter=index, threads=1).indices.ravel().tolist())
"""


def index_of(Y, name="dct", coefficients=8):
    return gd.representation(name, coefficients).fit(Y).index(Y)


@pytest.mark.parametrize("name", REPRESENTATIONS)
@given(st.sampled_from(KINDS), st.sampled_from([np.float32, np.float64]), st.sampled_from([1, 3, 30]), st.data())
def test_filtered_equals_brute_force(name, kind, dtype, k, data):
    series = awkward(kind, dtype, 90, 21, data.draw(st.integers(0, 999)))
    X, Y = (series, None) if data.draw(st.booleans()) else (series[:15], series[10:])
    index = index_of(X if Y is None else Y, name, data.draw(st.sampled_from([2, 9, 21])))
    brute = gd.knn(X, Y, "euclidean", k=k, device="cpu")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(filtered, "_BUDGET", filtered._BUDGET._replace(most_pairs=300, grain=2))
        monkeypatch.setattr(filtered, "_FEW_SURVIVORS", data.draw(st.sampled_from([1, 0.1])))
        monkeypatch.setattr(filtered, "_MOST_LISTED", data.draw(st.sampled_from([0, 1])))
        assert_same_neighbours(gd.knn(X, Y, "euclidean", k=k, filter=index), brute)


def test_every_device_gives_its_brute_force_answer(device, monkeypatch):
    monkeypatch.setattr(filtered, "_BUDGET", filtered._BUDGET._replace(most_pairs=60, grain=2))
    monkeypatch.setattr(filtered, "_FEW_SURVIVORS", 1)
    X, Y = walks(3, 8, 1), walks(40, 8, 2)
    found = gd.knn(X, Y, "euclidean", k=2, filter=index_of(Y), device=device, threads=1)
    assert_same_neighbours(found, gd.knn(X, Y, "euclidean", k=2, device=device))
    assert found.pruned > 0


def test_the_short_list_holds_the_pairs_whose_bounds_are_within_the_cutoffs():
    X, Y = walks(7, 40, 1), walks(900, 40, 2)
    index = index_of(Y, coefficients=19)
    dct, span = index.representation, slice(100, 803)
    bounds, margin = dct.lower_bound(X, Y[span]), dct.margin(X, Y.dtype, narrowed=False)
    cutoffs = np.quantile(bounds, 0.1, axis=1)
    expected = np.argwhere(bounds <= cutoffs[:, None]).tolist()
    assert sorted(dct.pairs_within(X, index.keys, span, margin, cutoffs, len(expected)).T.tolist()) == expected
    assert dct.pairs_within(X, index.keys, span, margin, cutoffs, len(expected) - 1) is None


def test_series_on_the_gpu(cupy):
    X, Y = walks(3, 8, 1), cupy.asarray(walks(300, 8, 2))
    found = gd.knn(X, Y, "euclidean", filter=index_of(Y), device="cuda")
    assert found.indices.get().tolist() == gd.knn(X, Y.get(), "euclidean").indices.tolist()


def test_the_bound_allows_for_series_rounded_to_float32():
    series = walks(400, 16) + 3e7
    X, Y, options = series[:100], series[100:], {"metric": "euclidean", "dtype": "float32"}
    assert_same_neighbours(gd.knn(X, Y, filter=index_of(Y, coefficients=16), **options), gd.knn(X, Y, **options))


def test_sax_filters_series_that_are_not_normalised():
    Y = walks(2000, 64) * np.random.default_rng(1).uniform(0.01, 2, (2000, 1))
    X = 0.02 * walks(10, 64, 2)
    found = gd.knn(X, Y, "euclidean", filter=index_of(Y, "sax"))
    assert_same_neighbours(found, gd.knn(X, Y, "euclidean"))
    assert found.pruned > 0.9


@pytest.mark.skipif(sys.platform == "win32", reason="needs mprotect")
def test_a_memory_map_is_read_only_where_the_filter_fails(tmp_path, monkeypatch):
    length, path = os.sysconf("SC_PAGE_SIZE") // 8, tmp_path / "series"
    X = gd.znormalize(walks(3, length, 1))
    X[0, 0] = 1e-200  # calls for the check on underflow, which must not read Y either
    gd.znormalize(walks(4000, length, 2)).tofile(path)
    Y = np.memmap(path, np.float64, "r").reshape(-1, length)
    index, read, take = index_of(Y, coefficients=16), set(), Collection.take
    monkeypatch.setattr(Collection, "take", lambda series, rows: read.update(rows.tolist()) or take(series, rows))
    found = gd.knn(X, Y, "euclidean", filter=index, threads=1)
    needed = (index.representation.lower_bound(X, Y) <= found.distances).any(axis=0)
    assert needed.sum() <= len(read) <= 1.5 * needed.sum() + SAMPLED_SERIES < len(Y) / 20

    command = [sys.executable, "-c", GUARDED_SEARCH, str(path)]
    run = subprocess.run(command, input=pickle.dumps((X, index, read)), capture_output=True, check=True)
    assert run.stdout.decode().strip() == str(gd.knn(X, Y, "euclidean").indices.ravel().tolist())


def test_an_index_of_other_data_is_refused():
    Y = walks(500, 16)
    index, one_value_off = index_of(Y), Y.copy()
    one_value_off[7, 3] += 1e-9
    for other in (one_value_off, Y[1:], Y[:, 1:], Y[::-1], Y.astype(np.float32), list(one_value_off)):
        with pytest.raises(ValueError, match="index of other data"):
            gd.knn(other[:2], other, "euclidean", filter=index)
    for same in (Y.copy(), Y.tolist(), Y):
        assert gd.knn(Y[:2], same, "euclidean", filter=index).indices.tolist() == [[0], [1]]
    Y -= Y.mean(axis=1, keepdims=True)
    with pytest.raises(ValueError, match="has changed since"):
        gd.knn(Y[:2], Y, "euclidean", filter=index)


def test_a_file_that_has_changed_is_refused(tmp_path):
    path = tmp_path / "series.npy"
    np.save(path, walks(500, 16))
    os.utime(path, (0, 0))  # so that a coarse clock cannot hide the write
    Y = np.load(path, mmap_mode="r")
    index = index_of(Y)
    np.load(path, mmap_mode="r+")[7, 3] = np.nan
    with pytest.raises(ValueError, match="has changed since"):
        gd.knn(Y[:2], Y, "euclidean", filter=index)


def _maps_move_the_time(path):
    probe = np.memmap(path, mode="w+", shape=1)
    probe[0] = 1
    probe.flush()
    os.utime(path, (0, 0))
    probe[0] = 2
    return path.stat().st_mtime > 0


@pytest.mark.parametrize("kind", ["array", "read-only flag", "unpickled", "writable map", "read-only map"])
def test_an_edit_of_one_series_after_a_search_is_refused(kind, tmp_path):
    Y = writable = pickle.loads(pickle.dumps(walks(500, 16), 4)) if kind == "unpickled" else walks(500, 16).copy()
    if kind.endswith("map"):
        np.save(path := tmp_path / "series.npy", Y)
        Y = writable = np.load(path, mmap_mode="r+")
        writable[7] += 1  # a second write to an unsaved page leaves the modification time alone
        os.utime(path, (0, 0))
    if kind == "read-only map":
        Y = np.load(path, mmap_mode="r")
    elif kind in ("read-only flag", "unpickled"):
        writable, Y.flags.writeable = Y[:], False
    index = index_of(Y)
    gd.knn(Y[:2], Y, "euclidean", filter=index)
    writable[7] = 99
    if kind == "read-only map" and not _maps_move_the_time(tmp_path / "probe"):
        pytest.skip("this file system keeps no time for writes through a map")
    with pytest.raises(ValueError, match="has changed since"):
        gd.knn(Y[7:8], Y, "euclidean", filter=index)


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be replaced")
def test_an_old_map_does_not_vouch_for_the_file_that_replaced_it(tmp_path):
    path, series = tmp_path / "series.npy", walks(500, 16)
    np.save(path, series)
    index = index_of(old := np.load(path, mmap_mode="r"))
    series[7] = 99
    np.save(tmp_path / "new.npy", series)
    os.replace(tmp_path / "new.npy", path)
    assert gd.knn(old[7:8], old, "euclidean", filter=index).indices.tolist() == [[7]]
    with pytest.raises(ValueError, match="has changed since"):
        gd.knn(series[7:8], np.load(path, mmap_mode="r"), "euclidean", filter=index)


@pytest.mark.skipif(sys.platform == "win32", reason="a mapped file cannot be replaced")
@pytest.mark.parametrize("system_lists_maps", [True, False])
@pytest.mark.parametrize("indexed", ["old", "new"])
def test_a_file_replaced_before_the_indexing(tmp_path, monkeypatch, indexed, system_lists_maps):
    if not system_lists_maps:
        monkeypatch.setattr(mapped, "_SYSTEM_LIST", tmp_path / "absent")
    path, series = tmp_path / "series.npy", walks(500, 16)
    np.save(path, series)
    maps = {"old": np.load(path, mmap_mode="r")}
    series[7] = 99
    np.save(tmp_path / "new.npy", series)
    os.replace(tmp_path / "new.npy", path)
    maps["new"] = np.load(path, mmap_mode="r")
    index = index_of(Y := maps.pop(indexed))
    assert gd.knn(Y[7:8], Y, "euclidean", filter=index).indices.tolist() == [[7]]
    with pytest.raises(ValueError, match="has changed since"):
        gd.knn(Y[7:8], *maps.values(), "euclidean", filter=index)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps no time of status change")
def test_a_copy_with_the_same_time_is_refused(tmp_path):
    path, series = tmp_path / "series.npy", walks(500, 16)
    np.save(path, series)
    index = index_of(Y := np.load(path, mmap_mode="r"))
    series[7] = 99
    np.save(tmp_path / "new.npy", series)
    shutil.copystat(path, tmp_path / "new.npy")
    shutil.copy2(tmp_path / "new.npy", path)
    for searched in (Y, np.load(path, mmap_mode="r")):
        with pytest.raises(ValueError, match="has changed since"):
            gd.knn(series[7:8], searched, "euclidean", filter=index)


def test_a_frozen_copy_cannot_change_and_is_only_sampled(monkeypatch):
    Y = walks(500, 16).astype(np.float32)
    index, digested, digest = index_of(Y), [], indexing._digest
    frozen = index.freeze(Y)
    for array in (frozen, frozen.base):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True
    monkeypatch.setattr(indexing, "_digest", lambda series: digested.append(len(series)) or digest(series))
    assert_same_neighbours(gd.knn(Y[:9], frozen, "euclidean", k=2, filter=index), gd.knn(Y[:9], Y, "euclidean", k=2))
    assert digested == [SAMPLED_SERIES]
    Y[7] = 99
    with pytest.raises(ValueError, match="has changed since"):
        index.freeze(Y)
    with pytest.raises(ValueError, match="has changed since"):
        gd.knn(Y[:9], index_of(Y).freeze(Y), "euclidean", filter=index)


def test_an_index_outlives_a_new_fit():
    X, Y = walks(20, 16, 1), walks(500, 16, 2)
    svd = gd.representation("svd", 4).fit(Y)
    index = svd.index(Y)
    svd.fit(np.diff(walks(50, 17)))
    assert_same_neighbours(gd.knn(X, Y, "euclidean", filter=index), gd.knn(X, Y, "euclidean"))


def test_bad_searches_are_named():
    Y = walks(50, 16)
    index = index_of(Y)
    with pytest.raises(TypeError, match=r"\.index\(Y\)"):
        gd.knn(Y, Y, "euclidean", filter=index.representation)
    for options in ({}, {"band": 0}, {"metric": "manhattan"}, {"metric": "euclidean", "weights": [0.5] * 16}):
        with pytest.raises(ValueError, match="only the plain Euclidean"):
            gd.knn(Y, Y, filter=index, **options)
    with pytest.raises(ValueError, match="equal lengths"):
        gd.knn(Y[:, 1:], Y, "euclidean", filter=index)
    Y[3, 2] = np.nan
    with pytest.raises(ValueError, match="series 3 of Y at position 2 is NaN"):
        index.representation.index(Y)
