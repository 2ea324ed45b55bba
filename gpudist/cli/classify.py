"""Report the nearest-neighbour error of a test set.

Files are labelled: .csv, .tsv, UCR text or .parquet, wide or long; .ts; or .arff.
Of equally near series the first counts, and a tied vote goes to the label that sorts first.

example:
  gpudist classify GunPoint_TRAIN.tsv GunPoint_TEST.tsv --band-fraction 0.1
"""

import argparse
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import gpudist
from gpudist.cli.inputs import add_file_options, read_sides
from gpudist.cli.options import add_options, describe_measure, options_of
from gpudist.cli.result import Result, aligned
from gpudist.cli.scheduler import add_scheduler_option, connected


class Score(NamedTuple):
    predictions: list[int | str]
    correct: int
    total: int
    device: str
    pruned: float
    seconds: float


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("Y", metavar="TRAIN", type=Path, help="the labelled series to search")
    parser.add_argument("X", metavar="TEST", type=Path, help="the labelled series to classify")
    parser.add_argument("-k", type=int, default=1, help="how many neighbours vote; default: 1")
    add_scheduler_option(parser)
    add_options(parser, default_dtype="float64")
    add_file_options(parser, needs_labels=True)


def run(arguments: argparse.Namespace) -> Result:
    options = options_of(arguments)
    (references, train, train_read), (queries, test, test_read) = read_sides(arguments, "YX")
    for path, data in (arguments.Y, train), (arguments.X, test):
        if data.labels is None:
            raise ValueError(f"{path}: has no labels; if a column holds them, pass --label-column")
    known, wanted = set(_names(train.labels)), set(_names(test.labels))
    if known.isdisjoint(wanted):
        raise ValueError(f"{arguments.X}: shares no label with the training file, which has {sorted(known)[:5]}")

    with connected(arguments) as client:
        sets = (references, train.labels), (queries, test.labels)
        result = score(*sets, arguments.metric, k=arguments.k, client=client, **options)
    error = (result.total - result.correct) / result.total
    lines = {"train": train_read, "test": test_read}
    if unseen := sorted(wanted - known):
        lines["note"] = f"no training series has these labels: {', '.join(unseen[:5])}{' ...' * (len(unseen) > 5)}"
    lines |= {
        "measure": describe_measure(arguments),
        "device": result.device,
        "time": f"{result.seconds:.2f} s",
        "error": f"{error:.4f} ({result.correct:,} of {result.total:,} correct)",
    }
    fields = {"metric": arguments.metric, "options": options, "error": error, "read": [lines["train"], lines["test"]]}
    return Result(aligned(lines), fields | {"k": arguments.k} | result._asdict())


def score(train: tuple[Any, Any], test: tuple[Any, Any], metric: str, **options: Any) -> Score:
    """Each of the two sets is its series and their labels."""
    (references, known), (queries, wanted) = train, test
    start = time.perf_counter()
    neighbours = gpudist.knn(queries, references, metric, **options)
    seconds = time.perf_counter() - start
    classes, codes = np.unique(known, return_inverse=True)
    predictions = classes[[np.bincount(votes).argmax() for votes in codes[neighbours.indices]]]
    correct = int(np.sum(_names(predictions) == _names(wanted)))
    shown = (predictions if predictions.dtype.kind in "fiub" else _names(predictions)).tolist()
    return Score(shown, correct, len(predictions), neighbours.device, float(neighbours.pruned), seconds)


def _names(labels: Any) -> np.ndarray:
    """Labels as text, since one file's may be all integers while the other's include words."""
    return np.array(list(map(str, labels)), object)
