"""The scatter plots of the study of measures."""

from collections.abc import Mapping, Sequence
from typing import Any

from gpudist.plots import new_figure
from gpudist.study.comparisons import Comparison, paired_errors
from gpudist.study.measures import SetResults

_MOST_ACROSS = 5
_PANEL_INCHES = 2.3


def plot_comparisons(table: Mapping[str, SetResults], comparisons: Sequence[Comparison]) -> Any:
    """A panel for each comparison, with a dot for each data set."""
    across = min(len(comparisons), _MOST_ACROSS)
    down = -(-len(comparisons) // across)
    figure = new_figure(max(2, across) * _PANEL_INCHES, down * _PANEL_INCHES + 0.4)
    figure.suptitle("1-nearest-neighbour error on each data set")
    for place, (first, second, _, first_wins, second_wins, *_) in enumerate(comparisons, 1):
        axes = figure.add_subplot(down, across, place, aspect="equal")
        axes.plot([0, 1], [0, 1], color="0.6", linewidth=0.8)
        axes.plot(*paired_errors(table, first, second).T, "o", markersize=3.5, alpha=0.75, clip_on=False)
        axes.text(0.04, 0.96, f"{first} wins {first_wins}", va="top", size="small", color="0.3")
        axes.text(0.96, 0.04, f"{second} wins {second_wins}", ha="right", size="small", color="0.3")
        axes.set(xlabel=first, ylabel=second, xlim=(0, 1), ylim=(0, 1), xticks=(0, 0.5, 1), yticks=(0, 0.5, 1))
    return figure
