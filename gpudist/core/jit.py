"""Numba, set up for this project: no GIL, and a disk cache that is never stale and never required."""

import ctypes
import hashlib
import inspect
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

_WORD = ir.IntType(64)


def kernel(function: Callable[..., Any], *, calls: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Compiles a function that Python calls. `calls` names a function that it uses from another folder."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(_renamed(function, calls))
    with suppress(RuntimeError):  # no folder is writable
        dispatcher.enable_caching()
    return dispatcher


def callback(function: Callable[..., Any], signature: str) -> Any:
    """Compiles a function that generated code calls, at the `address` of the result, for as long as that is kept."""
    compile_it = partial(numba.cfunc, signature, error_model="numpy")
    try:
        return compile_it(cache=True)(_renamed(function))
    except RuntimeError:  # no folder is writable
        return compile_it()(function)


def _renamed(function: Callable[..., Any], calls: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Numba's cache notices edits only to a function's own file, so the name gets a digest of what it may call."""
    folders = {Path(__file__).parent, *(Path(inspect.getfile(used)).parent for used in (function, calls) if used)}
    function.__qualname__ += "_" + "".join(_digest(folder) for folder in sorted(folders))
    return function


# For functions that only kernels call. They allocate nothing, which spares them Numba's reference counting.
helper: Callable[[Callable[..., Any]], Callable[..., Any]] = register_jitable(
    _nrt=False, forceinline=True, error_model="numpy"
)


@cache
def _digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:8]


def call(address: int, arguments: tuple[Any, ...]) -> int:
    """Calls generated code, from a kernel or from Python, which releases the GIL.

    Each argument is an integer, a C-contiguous array, which is passed as its address, or a tuple of such arguments.
    """
    words = _words(arguments)
    return _prototype(len(words))(address)(*words)


def _words(arguments: tuple[Any, ...]) -> list[int]:
    words: list[int] = []
    for each in arguments:
        if isinstance(each, np.ndarray):
            assert each.flags.c_contiguous
            words.append(each.ctypes.data)
        else:
            words += _words(each) if isinstance(each, tuple) else (int(each),)
    return words


@cache
def _prototype(count: int) -> Any:
    return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * count)


@lower_builtin(call, types.Integer, types.BaseTuple)
def _lower_call(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    def as_words(value: ir.Value, kind: types.Type) -> list[ir.Value]:
        if isinstance(kind, types.BaseTuple):
            return [word for words in map(as_words, cgutils.unpack_tuple(builder, value), kind) for word in words]
        if isinstance(kind, types.Array):
            assert kind.layout == "C"
            return [builder.ptrtoint(context.make_array(kind)(context, builder, value).data, _WORD)]
        return [context.cast(builder, value, kind, types.int64)]

    words = as_words(values[1], signature.args[1])
    return builder.call(builder.inttoptr(values[0], ir.FunctionType(_WORD, [_WORD] * len(words)).as_pointer()), words)


@type_callable(call)
def _type_call(_context: Any) -> Callable[..., Any]:
    return lambda address, arguments: types.int64
