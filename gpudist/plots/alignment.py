"""Two series, the points that an alignment matches, its path and its table."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from gpudist.plots import new_figure

_MOST_LINKS = 120  # more would merge into a grey block
_MOST_CHANNELS = 4
_MOST_PIXELS = 1000  # along a side of a table; a larger one is sampled


def plot_table(table: np.ndarray, path: np.ndarray, names: Sequence[str] = ("x", "y"), title: str = "") -> Any:
    """A table, or a matrix of costs, with the path on top. Gives a matplotlib Figure."""
    figure = new_figure(7, 5)
    figure.suptitle(title, parse_math=False)
    _draw_paths(figure.add_subplot(), _paths_of(path), names, table)
    return figure


def plot_alignment(
    x: np.ndarray, y: np.ndarray, path: np.ndarray, names: Sequence[str], title: str, table: np.ndarray | None = None
) -> Any:
    """The series are (time, channels). Any `table` is drawn under the path. Gives a matplotlib Figure."""
    channels = x.shape[1]
    shown = min(channels, _MOST_CHANNELS)
    figure = new_figure(12, max(4.5, 2.2 * shown))
    grid = figure.add_gridspec(shown, 2, width_ratios=(2, 1))
    figure.suptitle(title, parse_math=False)

    paths = _paths_of(path)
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
    _draw_paths(axes, paths, names, table)
    axes.set_title("path")
    axes.xaxis.label.set_color("C1")
    axes.yaxis.label.set_color("C0")
    return figure


def _paths_of(path: np.ndarray) -> list[np.ndarray]:
    """One path, or those of the first few channels."""
    if path.shape[1] == 2:
        return [path]
    return [path[path[:, 2] == channel, :2] for channel in range(min(path[-1, 2] + 1, _MOST_CHANNELS))]


def _draw_paths(axes: Any, paths: Sequence[np.ndarray], names: Sequence[str], table: np.ndarray | None) -> None:
    if table is not None:
        _draw_table(axes, table)
    for channel, path in enumerate(paths):
        cells = np.maximum.accumulate(path).clip(0)  # in a gap, the other series stays where it is
        color = f"C{channel + 2}" if len(paths) > 1 else "black" if table is None else "C3"
        axes.plot(cells[:, 1], cells[:, 0], color=color, linewidth=1.2, label=f"channel {channel + 1}")
    if len(paths) > 1:
        axes.legend()
    axes.set_xlabel(f"position in {names[1]}", parse_math=False)
    axes.set_ylabel(f"position in {names[0]}", parse_math=False)
    axes.locator_params(nbins=5, integer=True)


def _draw_table(axes: Any, table: np.ndarray) -> None:
    """Infinite cells stay white. Where each channel has a table, this draws their sum."""
    n, m = table.shape[:2]
    sample = np.atleast_3d(table[:: -(-n // _MOST_PIXELS), :: -(-m // _MOST_PIXELS)]).sum(axis=2, dtype=float)
    extent = -0.5, m - 0.5, -0.5, n - 0.5
    image = axes.imshow(sample, cmap="cividis", origin="lower", aspect="auto", extent=extent, interpolation="nearest")
    axes.figure.colorbar(image, ax=axes)


def _draw_matching(axes: Any, x: np.ndarray, y: np.ndarray, links: np.ndarray) -> list[Any]:
    space = 0.25 * max(np.ptp(x), np.ptp(y)) or 1
    upper, lower = x - x.min() + space, y - y.max()
    axes.plot(links.T, [upper[links[:, 0]], lower[links[:, 1]]], color="0.7", linewidth=0.5)
    axes.set_yticks([])
    return [*axes.plot(upper, color="C0", linewidth=1.2), *axes.plot(lower, color="C1", linewidth=1.2)]
