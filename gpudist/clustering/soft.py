"""Averages under soft-DTW and its divergence, which are smooth, so that SciPy's L-BFGS-B can minimise them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from gpudist.clustering.averaging import Averager, Centres
from gpudist.core.arrays import Array, to_host
from gpudist.core.collection import Collection
from gpudist.gradients import gradient
from gpudist.matrices import paired
from gpudist.measures.registry import DIVERGENCE_OF

# k-means moves its centres again after the next assignment, so each of its steps is rough.
_STEP_ITERATIONS, _STEP_TOLERANCE = 10, 1e-3
# A series' squares alone have a second derivative of 2 or more, so this share of the gradient seldom overshoots.
_FIRST_MOVE = 0.25


class SoftAverager(Averager):
    def step(self, centres: Centres, labels: np.ndarray) -> Centres:
        return self.settled(centres, labels, _STEP_ITERATIONS, _STEP_TOLERANCE, lambda steps: None)

    def settled(
        self, centres: Centres, labels: np.ndarray, max_iter: int, tol: float, advance: Callable[[float], None]
    ) -> Centres:
        from scipy.optimize import minimize  # on first use, to keep `import gpudist` quick

        lengths, start = np.array([len(centre) for centre in centres]), np.concatenate(centres).astype(np.float64)
        objective = self._objective(lengths, labels)
        first_value, first_slopes = objective(start)
        # L-BFGS-B's first move has length 1, and below a value of 1 its tolerance is absolute, so both get a unit.
        unit, scale = _FIRST_MOVE * np.linalg.norm(first_slopes), abs(first_value) or 1.0

        def in_units(move: np.ndarray) -> tuple[float, np.ndarray]:
            moved = start + unit * move.reshape(start.shape)
            value, slopes = objective(moved) if move.any() else (first_value, first_slopes)
            return value / scale, slopes.ravel() * (unit / scale)

        limits = {"maxiter": max_iter, "ftol": tol, "gtol": 0}
        found = minimize(
            in_units, np.zeros(start.size), method="L-BFGS-B", jac=True, callback=lambda _: advance(1), options=limits
        )
        return np.split((start + unit * found.x.reshape(start.shape)).astype(self.job.dtype), np.cumsum(lengths)[:-1])

    def _objective(self, lengths: np.ndarray, labels: np.ndarray) -> Callable[[np.ndarray], tuple[float, np.ndarray]]:
        """From all the centres' points to the sum of their clusters' mean distances, and its gradient.

        Means, unlike sums, are about as curved in a small cluster as in a large one.
        """
        job, options = self.job, self._plain_options
        sizes = np.bincount(labels, self.weights, len(lengths))
        shares = self.weights / np.where(sizes > 0, sizes, 1)[labels]
        numbered = Collection.of_lengths("the centres", np.arange(lengths.sum())[:, None], lengths).take(labels)
        sources, point_shares = numbered.values[:, 0], shares.repeat(lengths[labels])

        def objective(points: np.ndarray) -> tuple[float, np.ndarray]:
            centres = Collection.of_lengths("the centres", points.astype(job.dtype), lengths)
            found: Any = gradient(centres.take(labels), job.x, **options)
            distances, by_pair = self._float64(found.distances), self._float64(found.x.values)
            value = (distances * shares).sum()
            slopes = np.stack([np.bincount(sources, part * point_shares, len(points)) for part in by_pair.T], axis=1)
            if self.criterion.metric in DIVERGENCE_OF:
                found, halves = gradient(centres, centres, **options), (sizes > 0) / 2
                value -= (self._float64(found.distances) * halves).sum() + (self._own_terms * shares).sum() / 2
                slopes -= (self._float64(found.x.values) + found.y.values) * halves.repeat(lengths)[:, None]
            return float(value), slopes

        return objective

    @cached_property
    def _own_terms(self) -> np.ndarray:
        """Each series' soft-DTW with itself. No centre changes it, but `tol` is a share of a sum that includes it."""
        return self._float64(paired(self.job.x, self.job.x, **self._plain_options))

    @property
    def _plain_options(self) -> dict[str, Any]:
        """Those of plain soft-DTW, from which a divergence is put together."""
        metric = DIVERGENCE_OF.get(self.criterion.metric, self.criterion.metric)
        return self.criterion.options | {"metric": metric, "progress": False, "dtype": self.job.dtype}

    def _float64(self, array: Array) -> np.ndarray:
        """On the host."""
        with self.job.on_input_gpu():
            return to_host(array).astype(np.float64)
