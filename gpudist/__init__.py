"""Fast, exact distances between time series, with the same results on GPUs and CPUs."""

from importlib import import_module
from types import ModuleType

from gpudist.calls.alignment.exact import align, align_paired, warp
from gpudist.calls.alignment.fastdtw import fastdtw
from gpudist.calls.bounds.lower_bound import lower_bound
from gpudist.calls.clustering.averaging import barycenter
from gpudist.calls.crosscheck import crosscheck
from gpudist.calls.gaps import fill_gaps
from gpudist.calls.matrices import blocks, cdist, distance, paired, pdist
from gpudist.calls.neighbours.knn import knn
from gpudist.calls.normalize import znormalize
from gpudist.calls.subsequences.search import search
from gpudist.calls.tuning.evaluation import best_band, evaluate
from gpudist.engines.base import DeviceError
from gpudist.engines.choice import devices
from gpudist.files import from_long, from_padded, load
from gpudist.measures.own import define
from gpudist.representations import representation

__all__ = [
    "DeviceError",
    "align",
    "align_paired",
    "barycenter",
    "best_band",
    "blocks",
    "cdist",
    "crosscheck",
    "define",
    "devices",
    "distance",
    "evaluate",
    "fastdtw",
    "fill_gaps",
    "from_long",
    "from_padded",
    "knn",
    "load",
    "lower_bound",
    "paired",
    "pdist",
    "representation",
    "search",
    "warp",
    "znormalize",
]


def __getattr__(name: str) -> ModuleType:
    if name == "estimators":  # on first use, since it loads scikit-learn
        return import_module("gpudist.estimators")
    raise AttributeError(f"module 'gpudist' has no attribute {name!r}")
