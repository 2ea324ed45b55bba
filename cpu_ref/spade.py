"""SpADe (Chen, Nascimento, Ooi and Tung 2007), after the code of Ding et al. (2008)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import ndarray


def spade(
    query: ndarray,
    reference: ndarray,
    dtype: np.dtype,
    *,
    references: Sequence[Any],
    plength: int = 16,
    ascale: int = 0,
    tscale: int = 0,
    slidestep: int = 1,
) -> float:
    """`references` is the collection that the cells and the weight of a level are fitted on."""
    w, n, m = plength, len(reference), len(query)
    if w % 4 or w > min(n, m):
        raise ValueError("plength must be a multiple of 4, and no longer than a series")
    fitted = [np.asarray(series, dtype).ravel().astype(np.float64) for series in references]
    known = np.concatenate([column for series in fitted for column in _columns(series, w, ascale, tscale)])
    mean, deviation = known.mean(axis=0), known.std(axis=0)
    deviation[deviation <= 1e-12 * (abs(mean) + deviation).max()] = 0  # only rounding
    weight = 1 / deviation[4] ** 2 if deviation[4] else 0

    def cells(patterns: ndarray) -> ndarray:
        scores = (patterns - mean) / np.where(deviation > 0, deviation, math.inf)
        return np.floor(4 * scores + 9 + 1e-9)[..., :4]  # what is on an edge belongs above it, however it rounds

    K = n // w
    chains: list[tuple[int, int, float, float]] = []  # column, position, shift, and cost so far
    slid = {s: _features(query[s : s + w, 0]) for s in range(0, m - w + 1, slidestep)}
    for c, variants in enumerate(_columns(reference[:, 0], w, ascale, tscale)):
        for s, pattern in slid.items():
            near = variants[(abs(cells(variants).clip(0, 17) - cells(pattern).clip(1, 16)) <= 1).all(axis=1)]
            if abs(s - c * w) > math.ceil(15 * n / 100) or not len(near):
                continue
            shift = pattern[4] - near[abs(near - pattern)[:, :4].sum(axis=1).argmin(), 4]
            costs = [c + s / w]
            for c0, s0, shift0, so_far in chains:
                if 1 <= c - c0 <= 5 and s0 < s and (gap := max(0, s - s0 - w)) < 5 * w:
                    drift = abs((s - s0) - (c - c0) * w)
                    costs.append(so_far + (c - c0 - 1) + gap / w + drift / w + weight * abs(shift - shift0))
            chains.append((c, s, shift, min(costs)))
    return float(min((cost + (K - 1 - c) + (m - s - w) / w for c, s, _, cost in chains), default=K + m / w))


def _features(values: ndarray) -> ndarray:
    """The shape's four numbers, then the level."""
    quarters = values.reshape(4, -1).cumsum(axis=1)[:, -1] / (len(values) // 4)
    return np.append(quarters - quarters.mean(), quarters.mean())


def _columns(series: ndarray, w: int, ascale: int, tscale: int) -> list[ndarray]:
    """The features of each stretch of w points, scaled in every way that stays inside the series."""
    columns = []
    for c in range(len(series) // w):
        variants = []
        for t in range(-tscale, tscale + 1):
            at, tenths = np.divmod(10 * (c * w + w // 2) + (10 + t) * (np.arange(w) - w // 2), 10)
            after = at + (tenths > 0)
            if at[0] >= 0 and after[-1] < len(series):
                plain = _features(series[at] + tenths / 10 * (series[after] - series[at]))
                variants += [plain * (1 + a / 10) for a in range(-ascale, ascale + 1)]
        columns.append(np.array(variants))
    return columns
