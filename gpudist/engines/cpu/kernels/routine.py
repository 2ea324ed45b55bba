"""Runs a routine's function of one pair on many pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy import ndarray

from gpudist.core.jit import helper, kernel
from gpudist.engines.cpu.codegen.machine import compiled_once


@compiled_once
def on_pairs(function: Callable[..., float]) -> Callable[..., None]:
    helper(function)

    def pairs(xs: Any, ys: Any, settings: tuple[float, ...], columns: int, out: ndarray, stop: ndarray) -> None:
        (x, x_starts, x_lengths), (y, y_starts, y_lengths) = xs, ys
        features, x_flat, y_flat = x.shape[1], x.reshape(-1), y.reshape(-1)
        for a in range(len(x_starts)):
            own, n = x_flat[x_starts[a] * features :], np.int64(x_lengths[a])
            for b in range(0 if columns else a, columns if columns else a + 1):
                if stop[0]:
                    return
                other, m = y_flat[y_starts[b] * features :], np.int64(y_lengths[b])
                # With a constant in place of `features`, the usual case compiles to simpler loops.
                if features == 1:
                    out[a * columns + b] = function(own, n, other, m, 1, settings)
                else:
                    out[a * columns + b] = function(own, n, other, m, features, settings)

    pairs.__qualname__ = f"pairs_of_{function.__name__}"
    return kernel(pairs, calls=function)
