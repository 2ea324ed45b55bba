"""Draws the guides' pictures, each from the variables of the examples above it: `python -m tools.figures [NAME ...]`.

It needs the `plot` and `sklearn` extras, and torch for `forecast`. Other pictures come from commands in their pages.
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from PIL import Image

from gpudist.plots import new_figure
from tools.examples import run_page

DOCS = Path(__file__).parents[1] / "docs"


def alignment(page: SimpleNamespace) -> Any:
    figure, (i, j) = new_figure(8, 3), page.path.T
    pairs, grid = figure.subplots(1, 2, width_ratios=(2, 1))
    upper, lower = np.add(page.x, 4), np.array(page.y)
    pairs.plot([i, j], [upper[i], lower[j]], "--", color="0.6", linewidth=1)
    for name, heights, values, shift in ("x", upper, page.x, 10), ("y", lower, page.y, -16):
        (line,) = pairs.plot(heights, "o-", label=name)
        for at, value in enumerate(values):
            place = {"xytext": (0, shift), "textcoords": "offset points", "ha": "center"}
            pairs.annotate(value, (at, heights[at]), color=line.get_color(), **place)
    pairs.set(title="paired points", xlabel="position", xticks=range(len(upper)), yticks=[], ymargin=0.15)
    pairs.legend(frameon=False)
    grid.plot(j, i, "s-", color="black")
    grid.set(title="the same pairs as a path", xlabel="position in y", ylabel="position in x")
    grid.locator_params(integer=True)
    grid.grid(color="0.9")
    return figure


def _series_with_centres(panels: Iterable[tuple[str, np.ndarray, np.ndarray]]) -> Any:
    figure = new_figure(8, 2.3)
    for axes, (title, series, centre) in zip(figure.subplots(1, 3, sharey=True), panels, strict=True):
        axes.plot(series.T, color="0.75", linewidth=0.4)
        axes.plot(centre, color="C3")
        axes.set(title=title, xlabel="position")
    return figure


def clusters(page: SimpleNamespace) -> Any:
    members = [page.X[page.model.labels_ == k] for k in range(page.model.n_clusters)]
    centres = page.model.cluster_centers_
    return _series_with_centres((f"cluster {k}: {len(own)} series", own, centres[k]) for k, own in enumerate(members))


def averages(page: SimpleNamespace) -> Any:
    centres = {"plain mean": page.bells.mean(axis=0), "DBA": page.average, "soft-DTW, gamma=1": page.smooth}
    return _series_with_centres((title, page.bells, centre) for title, centre in centres.items())


def gps(page: SimpleNamespace) -> Any:
    axes = new_figure(5.6, 3.4).add_subplot(xlabel="longitude", ylabel="latitude")
    for track, route in zip(page.tracks, page.routes, strict=True):
        axes.plot(track[:, 1], track[:, 0], color=f"C{route}", linewidth=0.6)
    return axes.figure


def anomalies(page: SimpleNamespace) -> Any:
    figure, start = new_figure(8, 3), page.odd.starts[0]
    series, distances = figure.subplots(2, sharex=True)
    series.plot(page.series, linewidth=0.6)
    series.axvspan(start, start + page.found.length, color="C3", alpha=0.3, linewidth=0)
    series.set(ylabel="series", xlim=(0, len(page.series)))
    distances.plot(page.found.distances, color="black", linewidth=0.6)
    distances.plot(start, page.odd.distances[0], "o", color="0.4")
    distances.set(xlabel="sample, or the start of a window", ylabel="distance", ylim=(0, 0.4))
    return figure


def forecast(page: SimpleNamespace) -> Any:
    axes, known = new_figure(5.8, 2.3).add_subplot(xlabel="step"), page.past.shape[1]
    axes.plot(page.series[0], color="0.5", label="true series")
    axes.plot(page.steps[known:], page.blurred[0], label="squared error")
    axes.plot(page.steps[known:], page.sharp[0], label="soft-DTW")
    axes.axvline(known - 0.5, color="0.7", linestyle=":")
    axes.legend()
    return axes.figure


PAGES: dict[Callable[[SimpleNamespace], Any], str] = {
    alignment: "alignment.md",
    clusters: "clustering.md",
    averages: "clustering.md",
    gps: "gps.md",
    anomalies: "anomalies.md",
    forecast: "torch.md",
}

if __name__ == "__main__":
    by_name = {draw.__name__: draw for draw in PAGES}
    for name in sys.argv[1:] or by_name:
        draw, file = by_name[name], f"figures/{name}.png"
        draw(SimpleNamespace(**run_page(DOCS / PAGES[draw], until=file))).savefig(DOCS / file, dpi=100)
        Image.open(DOCS / file).quantize(64).save(DOCS / file, optimize=True)  # a palette makes it far smaller
