"""The calls of `gpudist.padded` as torch operators, which autograd and torch.compile treat as single steps.

Each takes two padded batches, their lengths, and the options. `names` has a line for each option: "name=text", or
"name:type", whose value is the next of `numbers`.
"""

import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from gpudist import padded

NUMBER_TYPES = {"bool": bool, "int": int, "float": float}
_SECOND_DERIVATIVE = "gpudist.torch has first derivatives only, so its gradient cannot be differentiated again"


def _operator(function: Callable[..., Any]) -> Any:
    # A CUDA graph cannot hold a step that waits for the GPU, as the checks of results do.
    tags = [torch.Tag.cudagraph_unsafe]
    return torch.library.custom_op(f"gpudist::{function.__name__}", function, mutates_args=(), tags=tags)


def _run(call: Callable[..., Any], names: str, numbers: Tensor, *tensors: Tensor | None) -> Any:
    first = tensors[0]
    assert first is not None
    # Tensors on a GPU choose it for themselves.
    defaults = {"device": "cpu", "threads": torch.get_num_threads()} if first.is_cpu else {}
    options, remaining = {"progress": False, **defaults}, iter(numbers.tolist())
    for line in names.splitlines():
        name, mark, text = re.split("([=:])", line, maxsplit=1)
        options[name] = text if mark == "=" else NUMBER_TYPES[text](next(remaining))
    return call(*(None if tensor is None else tensor.detach() for tensor in tensors), options)


@_operator
def paired(
    x: Tensor, y: Tensor, x_lengths: Tensor | None, y_lengths: Tensor | None, names: str, numbers: Tensor
) -> Tensor:
    return _run(padded.paired, names, numbers, x, y, x_lengths, y_lengths)


@paired.register_fake
def _paired_shape(x: Tensor, *_: Any) -> Tensor:
    return x.new_empty(x.shape[0])


@_operator
def paired_with_gradients(
    x: Tensor,
    y: Tensor | None,
    x_lengths: Tensor | None,
    y_lengths: Tensor | None,
    names: str,
    numbers: Tensor,
) -> tuple[Tensor, Tensor, Tensor]:
    """A pair's gradient takes no more memory than its series, so it is computed along with the distance."""
    if y is None:
        distances, of_costs = _run(padded.gradient_in_costs, names, numbers, x, x_lengths, y_lengths)
        return distances, of_costs, x.new_empty(0)
    return _run(padded.gradient, names, numbers, x, y, x_lengths, y_lengths)


@paired_with_gradients.register_fake
def _paired_with_gradients_shapes(x: Tensor, y: Tensor | None, *_: Any) -> tuple[Tensor, Tensor, Tensor]:
    return x.new_empty(x.shape[0]), x.new_empty(x.shape), x.new_empty(0 if y is None else y.shape)


def _keep_gradients(ctx: Any, inputs: Any, output: Any) -> None:
    ctx.save_for_backward(*output[1:])
    ctx.set_materialize_grads(False)


def _paired_backward(ctx: Any, upstream: Tensor | None, *of_gradients: Tensor | None) -> tuple[Tensor | None, ...]:
    if any(part is not None for part in of_gradients):
        raise NotImplementedError(_SECOND_DERIVATIVE)
    sides = zip(ctx.saved_tensors, ctx.needs_input_grad, strict=False)
    found = (upstream[:, None, None] * side if needed and upstream is not None else None for side, needed in sides)
    return *found, None, None, None, None


paired_with_gradients.register_autograd(_paired_backward, setup_context=_keep_gradients)


@_operator
def cdist(
    x: Tensor,
    y: Tensor | None,
    x_lengths: Tensor | None,
    y_lengths: Tensor | None,
    names: str,
    numbers: Tensor,
) -> Tensor:
    return _run(padded.cdist, names, numbers, x, y, x_lengths, y_lengths).contiguous()


@cdist.register_fake
def _cdist_shape(x: Tensor, y: Tensor | None, *_: Any) -> Tensor:
    return x.new_empty(x.shape[0], (x if y is None else y).shape[0])


@_operator
def cdist_gradients(
    x: Tensor,
    y: Tensor | None,
    x_lengths: Tensor | None,
    y_lengths: Tensor | None,
    names: str,
    numbers: Tensor,
    upstream: Tensor,
) -> tuple[Tensor, Tensor]:
    """The gradients of all pairs would not fit in memory, so they wait until their weights are known."""
    found = _run(padded.gradient_of_matrix, names, numbers, x, y, x_lengths, y_lengths, upstream)
    return found[0], x.new_empty(0) if y is None else found[1]


@cdist_gradients.register_fake
def _cdist_gradients_shapes(x: Tensor, y: Tensor | None, *_: Any) -> tuple[Tensor, Tensor]:
    return x.new_empty(x.shape), x.new_empty(0 if y is None else y.shape)


def _keep_inputs(ctx: Any, inputs: Any, output: Any) -> None:
    *batches, ctx.names, numbers = inputs
    ctx.save_for_backward(*batches, numbers)


def _cdist_backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
    *batches, numbers = ctx.saved_tensors
    of_x, of_y = cdist_gradients(*batches, ctx.names, numbers, upstream)
    return of_x, of_y if ctx.needs_input_grad[1] else None, None, None, None, None


def _refuse(*_: Any) -> None:
    raise NotImplementedError(_SECOND_DERIVATIVE)


cdist.register_autograd(_cdist_backward, setup_context=_keep_inputs)
cdist_gradients.register_autograd(_refuse)
