"""Brings a caller's tensors and options into the one form that the operators take."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeGuard

import numpy as np
import torch
from torch import Tensor
from torch.autograd.forward_ad import unpack_dual
from torch.nn.functional import pad

from gpudist.core.scalars import flag, one_of
from gpudist.measures.derivatives import COSTS_WITH_GRADIENTS
from gpudist.measures.options import PATTERN_OPTIONS, SHARED_OPTIONS
from gpudist.measures.registry import METRICS, WITH_GRADIENTS
from gpudist.runtime.checking import check_option_names, refuse_metric_as_y
from gpudist.torch import operators

Series: TypeAlias = Tensor | Sequence[Tensor]
Lengths: TypeAlias = Tensor | Sequence[int] | None

_LISTS = list, tuple  # The compiler of torch 2.8 cannot follow `list | tuple`.
_OPTIONS_OF = {
    metric: [name for name in (*METRICS[metric].defaults, *SHARED_OPTIONS) if name not in ("dtype", *PATTERN_OPTIONS)]
    for metric in WITH_GRADIENTS
}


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
        x_lengths: the length of each series of a padded X, or each matrix's rows. Padding may hold anything.
        y_lengths: the same for Y, or each matrix's columns.
        channels_first: whether series with channels are (channels, time).
        options: those of `gpudist.gradient`, such as `gamma`, `band` and `cost`, but not `dtype`.
    """
    refuse_metric_as_y("paired", Y)
    settings = encoded(metric, options)
    if Y is None:
        x, x_lengths, y_lengths = _matrices(X, x_lengths, y_lengths)
        x, y = _working(x)[0], None
    else:
        x, x_lengths = _batch("X", X, x_lengths, channels_first)
        y, y_lengths = _batch("Y", Y, y_lengths, channels_first)
        x, y = _working(x, y)
    if not len(x) and (y is None or not len(y)):
        return _totals(x) if y is None else _totals(x) + _totals(y)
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
    refuse_metric_as_y("cdist", Y)
    settings = encoded(metric, options)
    x, x_lengths = _batch("X", X, x_lengths, channels_first)
    if Y is not None:
        y, y_lengths = _batch("Y", Y, y_lengths, channels_first)
        x, y = _working(x, y)
    elif y_lengths is None:
        x, y = _working(x)[0], None
    else:
        raise ValueError("y_lengths needs Y")
    if not len(x) or (y is not None and not len(y)):
        return _totals(x)[:, None] + _totals(x if y is None else y)
    return operators.cdist(x, y, x_lengths, y_lengths, *settings)


def encoded(metric: str, options: dict[str, Any]) -> tuple[str, Tensor]:
    """The options as the operators take them.

    torch.compile compiles again for each value of a float, unless all that it does with it is arithmetic on a tensor.
    """
    lines, numbers = [f"metric={one_of('metric', metric, WITH_GRADIENTS)}"], []
    one = torch.ones(1, dtype=torch.float64, device="cpu")
    for name, value in options.items():
        if value is None:
            continue
        if name == "dtype":
            raise TypeError("the tensors decide the dtype; convert them with .float() or .double()")
        if name in PATTERN_OPTIONS:
            raise TypeError(f"there is no gradient with the option {name!r}")
        check_option_names(metric, [name], _OPTIONS_OF[metric])
        if name == "cost" and value not in COSTS_WITH_GRADIENTS:
            known = ", ".join(COSTS_WITH_GRADIENTS)
            raise ValueError(f"cost={value!r} has no gradient here; choose from {known}, or pass matrices of costs")
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, str):
            lines.append(f"{name}={value}")
        elif kinds := [text for text, kind in operators.NUMBER_TYPES.items() if isinstance(value, kind)]:
            lines.append(f"{name}:{kinds[0]}")
            numbers.append(one * value)
        else:
            raise TypeError(f"{name} must be a plain number or text, not {type(value).__name__}: it cannot be learnt")
    return "\n".join(lines), torch.cat(numbers) if numbers else one.new_empty(0)


def _batch(name: str, series: Series, lengths: Lengths, channels_first: bool) -> tuple[Tensor, Tensor | None]:
    """A tensor of shape (batch, time, channels), and the series' lengths if it is padded."""
    channels_first = flag("channels_first", channels_first)
    if not _is_dense(series):
        items = _listed(name, series, lengths is not None, (1, 2))
        items = [item[:, None] if item.ndim == 1 else item.T if channels_first else item for item in items]
        if any(item.shape[1] != items[0].shape[1] for item in items):
            raise ValueError(f"the series of {name} differ in their number of channels")
        return _stacked(items), _as_lengths([len(item) for item in items])
    if series.ndim not in (2, 3):
        raise ValueError(f"{name} must be (batch, time) or (batch, time, channels), not shape {tuple(series.shape)}")
    return series[:, :, None] if series.ndim == 2 else series.mT if channels_first else series, _as_lengths(lengths)


def _matrices(costs: Series, rows: Lengths, columns: Lengths) -> tuple[Tensor, Tensor | None, Tensor | None]:
    if not _is_dense(costs):
        items = _listed("X", costs, rows is not None or columns is not None, (2,))
        costs, rows, columns = _stacked(items), [item.shape[0] for item in items], [item.shape[1] for item in items]
    if costs.ndim != 3:
        raise ValueError(f"without Y, X must be matrices of costs, (batch, n, m), not shape {tuple(costs.shape)}")
    return costs, _as_lengths(rows), _as_lengths(columns)


def _is_dense(value: Any) -> TypeGuard[Tensor]:
    return isinstance(value, Tensor) and value.layout == torch.strided and not value.is_nested


def _listed(name: str, items: Any, has_lengths: bool, axes: tuple[int, ...]) -> list[Tensor]:
    if not isinstance(items, _LISTS) or not items or not all(_is_dense(item) for item in items):
        raise TypeError(f"{name} must be a dense tensor, or a list of one or more, not this {type(items).__name__}")
    if has_lengths:
        raise ValueError(f"{name} is a list, so it has its own lengths; lengths are for a padded tensor")
    for index, item in enumerate(items):
        if item.ndim not in axes:
            raise ValueError(f"item {index} of {name} has {item.ndim} axes, not {' or '.join(map(str, axes))}")
        if not item.numel():
            raise ValueError(f"item {index} of {name} is empty")
    return list(items)


def _stacked(items: list[Tensor]) -> Tensor:
    """Pads both axes. torch's `pad_sequence` keeps only the first dtype, and its backward pass takes quadratic time."""
    n, m = max([item.shape[0] for item in items]), max([item.shape[1] for item in items])
    return torch.stack([pad(item, (0, m - item.shape[1], 0, n - item.shape[0])) for item in _working(*items)])


def _as_lengths(lengths: Lengths) -> Tensor | None:
    """On the host, which plans the launches."""
    if isinstance(lengths, _LISTS):  # With `as_tensor`, torch.compile would compile again for each list.
        return torch.tensor(lengths, device="cpu")
    return None if lengths is None else torch.as_tensor(lengths, device="cpu")


def _working(*tensors: Tensor) -> list[Tensor]:
    """The tensors in one dtype, which is float32 at least. Autocast's half precision cannot hold a sum of costs."""
    for tensor in tensors:
        if tensor.device != tensors[0].device:
            raise ValueError(f"the tensors are on {tensors[0].device} and on {tensor.device}; move them to one device")
        if tensor.is_complex():
            raise TypeError("complex tensors are not supported; pass torch.view_as_real(tensor)")
        if unpack_dual(tensor).tangent is not None:  # torch would take an operator's derivative to be 0
            raise NotImplementedError("gpudist.torch has no forward-mode derivatives; use backward()")
    dtype = torch.float64 if any(tensor.dtype == torch.float64 for tensor in tensors) else torch.float32
    return [tensor.to(dtype) for tensor in tensors]


def _totals(batch: Tensor) -> Tensor:
    """A number for each series. An empty result is made from these, so that autograd can pass through it."""
    return batch.sum(dim=(1, 2))
