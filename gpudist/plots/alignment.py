"""Two series, the points that an alignment matches, and its path."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from gpudist.plots import new_figure

_MOST_LINKS = 120  # more would merge into a grey block
_MOST_CHANNELS = 4


def plot_alignment(x: np.ndarray, y: np.ndarray, path: np.ndarray, names: Sequence[str], title: str) -> Any:
    """The series are (time, channels). Gives a matplotlib Figure."""
    channels = x.shape[1]
    shown = min(channels, _MOST_CHANNELS)
    figure = new_figure(12, max(4.5, 2.2 * shown))
    grid = figure.add_gridspec(shown, 2, width_ratios=(2, 1))
    figure.suptitle(title, parse_math=False)

    paths = [path] if path.shape[1] == 2 else [path[path[:, 2] == channel, :2] for channel in range(shown)]
    for channel, own in zip(range(shown), cycle(paths)):
        matched = own[(own >= 0).all(axis=1)]
        links = matched[np.linspace(0, len(matched) - 1, min(len(matched), _MOST_LINKS)).round().astype(int)]
        axes = figure.add_subplot(grid[channel, 0])
        lines = _draw_matching(axes, x[:, channel].astype(float), y[:, channel].astype(float), links)
        axes.set_ylabel(f"channel {channel + 1} of {channels}" if channels > 1 else "value, shifted apart")
    axes.set_xlabel("position")
    for label in figure.legend(lines, names, loc="outside lower left", ncols=2, frameon=False).get_texts():
        label.set_parse_math(False)

    axes = figure.add_subplot(grid[:, 1])
    axes.plot([0, len(y) - 1], [0, len(x) - 1], color="0.7", linestyle=":", linewidth=1)
    _draw_paths(axes, paths)
    axes.set_title("path")
    axes.set_xlabel(f"position in {names[1]}", color="C1", parse_math=False)
    axes.set_ylabel(f"position in {names[0]}", color="C0", parse_math=False)
    axes.locator_params(nbins=5)
    return figure


def _draw_paths(axes: Any, paths: Sequence[np.ndarray]) -> None:
    """One path, or one for each channel."""
    for channel, path in enumerate(paths):
        cells = np.maximum.accumulate(path).clip(0)  # in a gap, the other series stays where it is
        color = f"C{channel + 2}" if len(paths) > 1 else "black"
        axes.plot(cells[:, 1], cells[:, 0], color=color, linewidth=1.2, label=f"channel {channel + 1}")
    if len(paths) > 1:
        axes.legend(frameon=False)


def _draw_matching(axes: Any, x: np.ndarray, y: np.ndarray, links: np.ndarray) -> list[Any]:
    space = 0.25 * max(np.ptp(x), np.ptp(y)) or 1
    upper, lower = x - x.min() + space, y - y.max()
    axes.plot(links.T, [upper[links[:, 0]], lower[links[:, 1]]], color="0.7", linewidth=0.5)
    axes.set_yticks([])
    return [*axes.plot(upper, color="C0", linewidth=1.2), *axes.plot(lower, color="C1", linewidth=1.2)]
