"""Each installed peer's distance matrix, on one thread, with options that make it do the same cells."""

import numpy as np

from bench.harness import installed


def matrix_calls(metric, X, Y, band=None, **options):
    """{peer: a call with no arguments}, for (n, time) or (n, time, channels) float64 arrays."""
    peers = {"aeon": _aeon, "dtaidistance": _dtaidistance, "tsdistances": _tsdistances, "wildboar": _wildboar}
    calls = {name: build(metric, X, Y, band, options) for name, build in peers.items() if installed(name)}
    return {name: call for name, call in calls.items() if call}


def norm_calls(metric, X, Y, **options):
    """The same for an Lp norm."""
    from scipy.spatial.distance import cdist

    return {"scipy": lambda: cdist(X, Y, "cityblock" if metric == "manhattan" else metric, **options)}


def _aeon(metric, X, Y, band, options):
    from aeon.distances import pairwise_distance

    window = {} if band is None else {"window": (band + 0.5) / X.shape[1]}
    X, Y = (np.ascontiguousarray(np.atleast_3d(side).transpose(0, 2, 1)) for side in (X, Y))
    return lambda: pairwise_distance(X, Y, method=metric, **window, **options)


def _dtaidistance(metric, X, Y, band, options):
    from dtaidistance import dtw, dtw_ndim

    if metric != "dtw":
        return None
    both, block = np.concatenate([X, Y]), ((0, len(X)), (len(X), len(X) + len(Y)))
    settings = {"block": block, "compact": True, "parallel": False, "window": None if band is None else band + 1}
    if X.ndim == 3:
        return lambda: dtw_ndim.distance_matrix_fast(both, ndim=X.shape[2], **settings)
    return lambda: dtw.distance_matrix_fast(both, use_pruning=True, **settings)


def _tsdistances(metric, X, Y, band, options):
    import tsdistances

    function = getattr(tsdistances, f"{metric}_distance", None)
    if function is None or X.ndim == 3:
        return None
    return lambda: function(X, Y, band=1.0 if band is None else (band - 0.5) / X.shape[1], par=False, **options)


def _wildboar(metric, X, Y, band, options):
    from wildboar.distance import pairwise_distance

    if X.ndim == 3:  # it would measure the channels apart
        return None
    settings = {"r": 1.0 if band is None else (band + 1.5) / X.shape[1], **options}
    return lambda: pairwise_distance(X, Y, metric=metric, metric_params=settings)
