"""With cutoffs, a result is either the same to the bit, or infinity where it would be above its cutoff."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpudist.engines.cpu.kernels import lanes
from gpudist.runtime.checking import checked_job
from tests.cases import WINDOWS, label, walks

MEASURES = [("dtw", {}), ("erp", {}), ("frechet", {}), ("swale", {"epsilon": 0.5, "penalty": 0, "cost": "squared"})]


@pytest.mark.parametrize(("metric", "options"), MEASURES, ids=label)
@given(st.integers(0, 999), st.sampled_from([*WINDOWS, {"band": 14}]), st.sampled_from([1, 50, 60]), st.booleans())
def test_only_results_above_their_cutoffs_are_lost(metric, options, seed, window, shortest, paired):
    random = np.random.default_rng(seed)
    X, Y = (walks(seed + side, random.integers(shortest, 61, 40), dtype=np.float32) for side in range(2))
    job = checked_job(X, Y, metric, {"device": "cpu", **options, **window})
    compute, pairs = job.engine.paired if paired else job.engine.cross, (job.spec, job.load(job.x), job.load(job.y))
    whole = compute(*pairs)
    cutoffs = np.where(random.random(whole.shape) < 0.1, whole, whole - abs(whole) * random.random()).astype(np.float32)
    with mock.patch.object(lanes, "FEWEST_PRUNED_CELLS", 0):
        found = compute(*pairs, cutoffs)
    assert ((found == whole) | (whole > cutoffs) & (found == np.inf)).all()


def test_hopeless_pairs_are_abandoned():
    job = checked_job(walks(1, [60] * 4), walks(2, [60] * 40), "dtw", {"device": "cpu"})
    assert np.isinf(job.engine.cross(job.spec, job.load(job.x), job.load(job.y), np.full((4, 1), 0.01))).all()
