"""Two measures' errors side by side over the data sets."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gpudist.study.measures import SetResults

# Figures 7 to 16 of Ding et al. (2008).
PANELS = [
    *(("ED", other) for other in ("L1", "Linf", "DTW", "Swale")),
    *((first, other) for other in ("DISSIM", "TQuEST", "LCSS", "EDR", "ERP", "SpADe") for first in ("ED", "DTW")),
    ("DTW_c", "DTW"),
    ("LCSS", "LCSS_c"),
    ("LCSS", "Swale"),
]


class Comparison(NamedTuple):
    first: str
    second: str
    sets: int  # on which both have an error
    first_wins: int
    second_wins: int
    mean_difference: float  # the first's error less the second's
    t: float | None  # of a two-tailed paired t-test; None where the differences do not vary
    p: float | None


def paired_errors(table: Mapping[str, SetResults], first: str, second: str) -> np.ndarray:
    """The two measures' errors as (sets, 2), for the sets that both measures can take."""
    pairs = [[row.outcomes[name].error for name in (first, second)] for row in table.values()]
    return np.array([pair for pair in pairs if None not in pair], float).reshape(-1, 2)


def compare(table: Mapping[str, SetResults], columns: Sequence[str]) -> list[Comparison]:
    """The paper's pairs first, then all the other pairs of these columns."""
    from scipy.stats import ttest_rel

    pairs = [pair for pair in PANELS if set(pair) <= set(columns)]
    pairs += [pair for pair in combinations(columns, 2) if pair not in pairs and pair[::-1] not in pairs]
    found = []
    for pair in pairs:
        if len(errors := paired_errors(table, *pair)):
            differences = np.subtract(*errors.T).round(12)  # equal errors may have been summed in another order
            t, p = map(float, ttest_rel(*errors.T)) if np.ptp(differences) > 1e-9 else (None, None)
            wins = int((differences < 0).sum()), int((differences > 0).sum())
            found.append(Comparison(*pair, len(errors), *wins, float(differences.mean()), t, p))
    return found
