"""Figures, drawn with matplotlib from the `plot` extra. No window opens, and pyplot's state is left alone."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

SUFFIXES = (".png", ".pdf", ".svg")


def require_matplotlib() -> None:
    """Call it before long work whose result is to be drawn."""
    if find_spec("matplotlib") is None:
        raise ModuleNotFoundError(
            'plots need matplotlib. Install the plot extra: pip install ".[plot]" in the project\'s folder.',
            name="matplotlib",
        )


def check_figure_path(path: Path) -> None:
    require_matplotlib()
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"{path}: a figure's name must end in one of {', '.join(SUFFIXES)}")
    if not path.parent.is_dir():
        raise ValueError(f"{path}: there is no folder {path.parent}")


def new_figure(width: float, height: float) -> Any:
    """The size is in inches."""
    require_matplotlib()
    from matplotlib.figure import Figure

    return Figure((width, height), dpi=130, layout="constrained")
