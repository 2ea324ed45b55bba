"""Brings a caller's tensors and options into the one form that the operators take."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from gpudist.core.scalars import flag, one_of
from gpudist.measures.options import PATTERN_OPTIONS
from gpudist.measures.registry import WITH_GRADIENTS
from gpudist.torch import operators

Series: TypeAlias = Tensor | Sequence[Tensor]
Lengths: TypeAlias = Tensor | Sequence[int] | None


def paired(
    X: Series,
    Y: Series | None = None,
    metric: str = "soft_dtw",
    *,
    x_lengths: Lengths = None,
    y_lengths: Lengths = None,
    channels_first: bool = False,
    **options: Any,
) -> Tensor:
    """The distance of X[i] to Y[i] for each i, as a tensor that autograd can differentiate once.

    Parameters:
        X: a tensor of shape (batch, time) or (batch, time, channels), or a list of series of any lengths.
        Y: as many series. Without it, X holds matrices of costs: (batch, n, m), or a list.
        metric: "soft_dtw", "soft_dtw_divergence", "gak" or "dtw".
        x_lengths: the length of each series of a padded X, or each matrix's rows. Padding is never read.
        y_lengths: the same for Y, or each matrix's columns.
        channels_first: whether series with channels are (channels, time).
        options: those of `gpudist.gradient`, such as `gamma`, `band` and `cost`, but not `dtype`.
    """
    settings = _encoded(metric, options)
    if Y is None:
        x, x_lengths, y_lengths = _matrices(X, x_lengths, y_lengths)
        x, y = x.to(_working_dtype(x, x)), None
    else:
        x, y, x_lengths, y_lengths = _two_batches(X, Y, x_lengths, y_lengths, channels_first)
    if y is None or (torch.is_grad_enabled() and (x.requires_grad or y.requires_grad)):
        return operators.paired_with_gradients(x, y, x_lengths, y_lengths, *settings)[0]
    return operators.paired(x, y, x_lengths, y_lengths, *settings)


def cdist(
    X: Series,
    Y: Series | None = None,
    metric: str = "soft_dtw",
    *,
    x_lengths: Lengths = None,
    y_lengths: Lengths = None,
    channels_first: bool = False,
    **options: Any,
) -> Tensor:
    """The distance of every series of X to every series of Y, which is X by default. The rest is as for `paired`."""
    settings = _encoded(metric, options)
    if Y is None and y_lengths is not None:
        raise ValueError("y_lengths needs Y")
    sides = (X, X, x_lengths, x_lengths) if Y is None else (X, Y, x_lengths, y_lengths)
    return operators.cdist(*_two_batches(*sides, channels_first), *settings)


def _encoded(metric: str, options: dict[str, Any]) -> tuple[str, list[Any]]:
    """The options as the operators take them. Numbers stay apart from text, since torch.compile may let them vary."""
    lines, numbers = [f"metric={one_of('metric', metric, WITH_GRADIENTS)}"], []
    for name, value in options.items():
        if value is None:
            continue
        if name == "dtype":
            raise TypeError("the tensors decide the dtype; convert them with .float() or .double()")
        if name in PATTERN_OPTIONS:
            raise TypeError(f"there is no gradient with the option {name!r}")
        if isinstance(value, str):
            lines.append(f"{name}={value}")
        elif isinstance(value, (int, float, np.number, np.bool_)):
            lines.append(name)
            numbers.append(value.item() if isinstance(value, np.generic) else value)
        else:
            raise TypeError(f"{name} must be a plain number or text, not {type(value).__name__}: it cannot be learnt")
    return "\n".join(lines), numbers


def _two_batches(
    X: Series, Y: Series, x_lengths: Lengths, y_lengths: Lengths, channels_first: bool
) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None]:
    channels_first = flag("channels_first", channels_first)
    x, of_x = _batch("X", X, x_lengths, channels_first)
    y, of_y = _batch("Y", Y, y_lengths, channels_first)
    if x.device != y.device:
        raise ValueError(f"X is on {x.device} and Y is on {y.device}; move one of them")
    dtype = _working_dtype(x, y)
    return x.to(dtype), y.to(dtype), of_x, of_y


def _batch(name: str, series: Series, lengths: Lengths, channels_first: bool) -> tuple[Tensor, Tensor | None]:
    """A tensor of shape (batch, time, channels), and the series' lengths if it is padded."""
    if not isinstance(series, Tensor):
        items = _listed(name, series, lengths is not None, (1, 2))
        items = [item[:, None] if item.ndim == 1 else item.T if channels_first else item for item in items]
        if any(item.shape[1] != items[0].shape[1] for item in items):
            raise ValueError(f"the series of {name} differ in their number of channels")
        return pad_sequence(items, batch_first=True), _as_lengths([len(item) for item in items])
    if series.ndim not in (2, 3):
        raise ValueError(f"{name} must be (batch, time) or (batch, time, channels), not shape {tuple(series.shape)}")
    return series[:, :, None] if series.ndim == 2 else series.mT if channels_first else series, _as_lengths(lengths)


def _matrices(costs: Series, rows: Lengths, columns: Lengths) -> tuple[Tensor, Tensor | None, Tensor | None]:
    if not isinstance(costs, Tensor):
        items = _listed("X", costs, rows is not None or columns is not None, (2,))
        rows, columns = [item.shape[0] for item in items], [item.shape[1] for item in items]
        costs = pad_sequence([pad(item, (0, max(columns) - item.shape[1])) for item in items], batch_first=True)
    if costs.ndim != 3:
        raise ValueError(f"without Y, X must be matrices of costs, (batch, n, m), not shape {tuple(costs.shape)}")
    return costs, _as_lengths(rows), _as_lengths(columns)


def _listed(name: str, items: Any, has_lengths: bool, axes: tuple[int, ...]) -> list[Tensor]:
    if not isinstance(items, list | tuple) or not items or not all(isinstance(item, Tensor) for item in items):
        raise TypeError(f"{name} must be a tensor, or a list of one or more tensors")
    if has_lengths:
        raise ValueError(f"{name} is a list, so it has its own lengths; lengths are for a padded tensor")
    for index, item in enumerate(items):
        if item.ndim not in axes:
            raise ValueError(f"item {index} of {name} has {item.ndim} axes, not {' or '.join(map(str, axes))}")
    return list(items)


def _as_lengths(lengths: Lengths) -> Tensor | None:
    """On the host, which plans the launches."""
    return None if lengths is None else torch.as_tensor(lengths, device="cpu")


def _working_dtype(x: Tensor, y: Tensor) -> torch.dtype:
    """Half precision, as autocast gives it, cannot hold a sum of costs."""
    if x.is_complex() or y.is_complex():
        raise TypeError("complex tensors are not supported; pass torch.view_as_real(tensor)")
    return torch.float64 if torch.float64 in (x.dtype, y.dtype) else torch.float32
