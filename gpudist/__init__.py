"""Fast, exact distances between time series, with the same results on GPUs and CPUs.

Start with `distance` for one pair, `cdist` for all pairs, `knn` for nearest neighbours, `align` for a warping path and
`search` for a pattern in a long series. `metrics()` lists the measures, and `load` reads series from a file. The
submodules `estimators`, `torch`, `datasets` and `vocabulary` load on first use.
"""

from importlib import import_module
from types import ModuleType

from gpudist.alignment.costs import align_costs
from gpudist.alignment.exact import Alignment, Alignments, align, align_paired
from gpudist.alignment.fastdtw import fastdtw
from gpudist.alignment.tables import table
from gpudist.alignment.warping import warp
from gpudist.bounds.lower_bound import lower_bound
from gpudist.clustering.barycenter import barycenter
from gpudist.core.annotations import CollectionLike, SeriesLike
from gpudist.engines.base import DeviceError
from gpudist.engines.choice import Device, devices
from gpudist.files import Loaded, from_long, from_padded, load
from gpudist.gradients import Gradient, gradient
from gpudist.matrices import blocks, cdist, distance, paired, pdist
from gpudist.measures.own import define
from gpudist.measures.registry import Metric, metrics
from gpudist.neighbours.knn import Neighbours, knn
from gpudist.neighbours.within import within
from gpudist.preprocessing.gaps import fill_gaps
from gpudist.preprocessing.normalize import znormalize
from gpudist.representations import representation
from gpudist.representations.base import Representation
from gpudist.representations.index import Index
from gpudist.rules.patterns import Steps
from gpudist.runtime.large.grid import Block
from gpudist.subsequences.matches import Matches
from gpudist.subsequences.profile import Profile, profile
from gpudist.subsequences.search import search
from gpudist.tuning.evaluation import BestBand, Evaluation, best_band, evaluate
from gpudist.validation import EngineCheck, Report, crosscheck

__version__ = "0.1.0"

__all__ = [
    "Alignment",
    "Alignments",
    "BestBand",
    "Block",
    "CollectionLike",
    "Device",
    "DeviceError",
    "EngineCheck",
    "Evaluation",
    "Gradient",
    "Index",
    "Loaded",
    "Matches",
    "Metric",
    "Neighbours",
    "Profile",
    "Report",
    "Representation",
    "SeriesLike",
    "Steps",
    "align",
    "align_costs",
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
    "gradient",
    "knn",
    "load",
    "lower_bound",
    "metrics",
    "paired",
    "pdist",
    "profile",
    "representation",
    "search",
    "table",
    "warp",
    "within",
    "znormalize",
]


_SUBMODULES = ("datasets", "estimators", "torch", "vocabulary")


def __getattr__(name: str) -> ModuleType:
    if name in _SUBMODULES:  # on first use, since two of them load scikit-learn and torch
        return import_module(f"gpudist.{name}")
    raise AttributeError(f"module 'gpudist' has no attribute {name!r}")
