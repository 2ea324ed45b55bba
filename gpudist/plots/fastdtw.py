"""The figures of the FastDTW study."""

from typing import Any

from gpudist.plots import new_figure
from gpudist.study.fastdtw import METHOD_NAMES, RADII, Errors, Timing


def plot_errors(errors: dict[str, Errors]) -> Any:
    figure = new_figure(max(6, 4.5 * len(errors)), 4)
    panels = figure.subplots(1, len(errors), sharey=True, squeeze=False)[0]
    for axes, (name, by_method) in zip(panels, errors.items(), strict=True):
        for (method, means), marker in zip(by_method.items(), "os^", strict=True):
            axes.plot(RADII, means, marker=marker, label=METHOD_NAMES[method])
        axes.set_yscale("symlog", linthresh=0.1, linscale=0.5)  # an error can be 0
        axes.set(title=name, xlabel="radius")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("mean excess over exact DTW (%)")
    panels[0].set_ylim(bottom=0)
    panels[0].yaxis.set_major_formatter("{x:,g}")
    panels[0].legend()
    return figure


def plot_timing(timing: Timing) -> Any:
    figure = new_figure(7, 4.5)
    axes = figure.subplots()
    for (name, seconds), marker in zip(timing.seconds.items(), "os^D", strict=True):
        axes.loglog(timing.lengths, seconds, marker=marker, label=f"{name} (final slope {timing.slope(name):.1f})")
    axes.set(title="Noisy sine waves, one CPU thread", xlabel="length", ylabel="seconds")
    axes.grid(alpha=0.3)
    axes.legend()
    return figure
