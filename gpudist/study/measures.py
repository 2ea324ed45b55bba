"""Table 2 of Ding et al. (2008): the 1-nearest-neighbour error of 13 measures on each data set."""

import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from gpudist.datasets import Dataset
from gpudist.preprocessing.normalize import znormalize
from gpudist.runtime.large.cluster import spread
from gpudist.study.cells import Cell, CellStore, Column, Outcome, digest_of
from gpudist.tuning.evaluation import evaluate
from gpudist.tuning.sample import Sample, splits

COLUMNS = {
    "ED": Column("euclidean"),
    "L1": Column("manhattan"),
    "Linf": Column("chebyshev"),
    # These two options are how the study's own code computed the measures.
    "DISSIM": Column("dissim", options=(("method", "trapezoid"),)),
    "TQuEST": Column("tquest", ("threshold",), (("absolute", True),)),
    "DTW": Column("dtw"),
    "DTW_c": Column("dtw", ("band",)),
    "EDR": Column("edr", ("epsilon",)),
    "ERP": Column("erp"),
    "LCSS": Column("lcss", ("epsilon",)),
    "LCSS_c": Column("lcss", ("band", "epsilon")),
    "Swale": Column("swale", ("penalty", "epsilon")),
    "SpADe": Column("spade", ("plength", "ascale", "tscale", "slidestep"), (("device", "cpu"),)),
}

DEFAULT_FOLDS = 5  # the paper's commonest
_SETS_BY_FOLDS = {  # under the names that the archive has had since 2018
    2: "Beef Car Coffee Lightning7 OliveOil",
    5: "FiftyWords Adiac ECG200 FaceFour Fish GunPoint Haptics Lightning2 MedicalImages OSULeaf SwedishLeaf "
    "SyntheticControl Trace TwoPatterns WordSynonyms",
    6: "InlineSkate Plane",
    7: "Wafer",
    8: "ItalyPowerDemand",
    9: "ChlorineConcentration StarLightCurves",
    10: "DiatomSizeReduction",
    11: "FacesUCR Yoga",
    12: "SonyAIBORobotSurface2",
    16: "CBF SonyAIBORobotSurface1",
    20: "Mallat",
    24: "MoteStrain",
    25: "TwoLeadECG",
    26: "ECGFiveDays",
    30: "CinCECGTorso Symbols",
}
PAPER_FOLDS = {name: folds for folds, names in _SETS_BY_FOLDS.items() for name in names.split()}


class SetResults(NamedTuple):
    folds: int
    outcomes: dict[str, Outcome]  # by column


def prepared(series: Any) -> Any:
    """As in the paper: z-normalised, then all divided by the largest range of any one series."""
    scores = znormalize(series, channels_first=False)
    scale = max(float(np.ptp(one, axis=0).max()) for one in scores) or 1.0
    return scores / scale if isinstance(scores, np.ndarray) else [one / scale for one in scores]


def cells_of(
    data: Dataset, columns: Iterable[str], folds: int, *, seed: int = 0, raw: bool = False, **options: Any
) -> dict[str, Cell]:
    """One set's cells. Raises ValueError for data on which no measure can be evaluated."""
    sample = Sample.read(data.series if raw else prepared(data.series), data.labels, False)
    splits(sample.classes, folds, seed)
    digest = digest_of(sample)
    return {name: Cell(sample, digest, COLUMNS[name], folds, seed, options) for name in columns}


def compute(cell: Cell) -> Outcome:
    """Evaluates one cell. It touches no file, so any worker of a cluster can run it."""
    start, (metric, tune, own) = time.process_time(), cell.column
    options = {**cell.options, **dict(own), "progress": False, "channels_first": False}
    try:
        found = evaluate(
            cell.sample.X, cell.sample.classes, metric, folds=cell.folds, tune=tune, seed=cell.seed, **options
        )
    except ValueError as error:  # the data has been checked, so this measure cannot take its shape
        return Outcome(refusal=str(error))
    return Outcome(found.error, found.std, found.parameters, time.process_time() - start)


def outcomes_of(
    cells: Mapping[str, Cell],
    store: CellStore,
    advance: Callable[[float], None] = lambda count: None,
    client: Any = None,
) -> dict[str, Outcome]:
    """Computes the cells that the store lacks, and puts each there as soon as it is done."""
    found = {name: outcome for name, cell in cells.items() if (outcome := store.get(cell))}
    advance(len(found))
    missing = {name: cell for name, cell in cells.items() if name not in found}
    for name, outcome in spread(client, missing, _compute_one, list(missing)):
        found[name] = outcome
        if not outcome.refusal:
            store.put(cells[name], outcome)
        advance(1)
    return {name: found[name] for name in cells}


def _compute_one(cells: Mapping[str, Cell], name: str) -> Outcome:
    return compute(cells[name])
