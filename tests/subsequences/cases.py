"""Series that are hard to search, and their windows for brute force."""

import numpy as np
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import gpudist as gd

LENGTH = 35
QUERY = np.random.default_rng(0).standard_normal(LENGTH).cumsum()
SOFT = [("soft_dtw", {}), ("soft_dtw_divergence", {}), ("gak", {"sigma": 1.5})]
PATTERNS = [{"steps": "symmetric2"}, {"steps": "asymmetric"}, {"open_begin": 3, "open_end": 3}, {"per_length": True}]


def _series(size=3000):
    random = np.random.default_rng(1)
    walk, steps = random.standard_normal(size).cumsum(), np.arange(size)
    return {
        "walk": walk,
        "offset": walk + 1e9,
        "jumps": walk + 1e9 * (steps // 400 % 2),
        "spikes": np.where(steps % 301 == 7, 1e30, walk),
        "flat stretches": np.where(steps // 100 % 2, 1e9 + 0.1, walk),
        "nearly flat": 1 + np.finfo(float).eps * (random.random(size) < 0.03),
        "constant": np.full(size, 0.1),
        "copies": np.resize(np.append(QUERY, [0, 1]), size),
        "near copies": np.resize(QUERY, size) + 1e-13 * random.standard_normal(size),
        "tiny": walk * 1e-200,
        "huge": walk * 1e200,
        "gaps": np.where((steps % 211 < 3) | (steps // 500 == 1) | (steps == size - 1), np.nan, walk + 1e9),
        "integers": random.integers(0, 3, size, np.uint8),
    }


SERIES = _series()


@st.composite
def hard_series(draw, most=150):
    """Pieces of few distinct values, which repeat, nearly repeat, lie flat or are missing, at any offset and scale."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    motif = random.integers(-2, 3, 12).cumsum().astype(float)
    pieces = {
        "copy": lambda: motif,
        "near copy": lambda: motif * (1 + 2.0**-50 * random.integers(-2, 3, 12)),
        "walk": lambda: random.standard_normal(15).cumsum(),
        "flat": lambda: np.full(random.integers(1, 20), motif[0]),
        "gap": lambda: np.full(random.integers(1, 3), np.nan),
    }
    kinds = draw(st.lists(st.sampled_from(list(pieces)), min_size=2, max_size=most // 12))
    series = np.concatenate([motif, *(pieces[kind]() for kind in kinds)])
    return (series + draw(st.sampled_from([0, 1e9]))) * draw(st.sampled_from([1, 1e-100, 1e100]))


def windows_of(series, length, normalize):
    """The starts of those that hold no gap, and the windows there."""
    windows = np.moveaxis(sliding_window_view(series, length, axis=0), -1, 1)
    (starts,) = np.nonzero(~np.isnan(windows.reshape(len(windows), -1)).any(axis=1))
    scores = gd.znormalize if length > 1 else np.zeros_like  # znormalize refuses series of one point
    return starts, scores(windows[starts]) if normalize else windows[starts]


def best_first(distances, length, k, starts=None):
    """The positions of the k least distances whose windows share no point."""
    taken, starts = [], range(len(distances)) if starts is None else starts
    for at in np.argsort(distances, kind="stable").tolist():
        if len(taken) < k and all(abs(starts[at] - starts[other]) >= length for other in taken):
            taken.append(at)
    return taken
