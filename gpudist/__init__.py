"""Fast, exact distances between time series, with the same results on GPUs and CPUs."""

from gpudist.calls.bounds import lower_bound
from gpudist.calls.crosscheck import crosscheck
from gpudist.calls.matrices import cdist, distance, paired, pdist
from gpudist.calls.neighbours import knn
from gpudist.calls.normalize import znormalize
from gpudist.calls.search import search
from gpudist.engines.base import DeviceError
from gpudist.engines.choice import devices
from gpudist.files import load

__all__ = [
    "DeviceError",
    "cdist",
    "crosscheck",
    "devices",
    "distance",
    "knn",
    "load",
    "lower_bound",
    "paired",
    "pdist",
    "search",
    "znormalize",
]
