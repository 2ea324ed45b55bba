"""Compiling and starting kernels."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from gpudist.core.arrays import Array, module_of
from gpudist.engines.cuda.source import OPTIONS, Variant


def launch(variant: Variant, blocks: int, *arguments: Array) -> None:
    """Starts a kernel on the current stream. CuPy checks no argument, so scalars must be NumPy's, of the exact type."""
    _kernel(module_of(arguments[0]), variant)((blocks,), (variant.threads,), arguments)


def launcher(variant: Variant, cupy: Any) -> Callable[..., None]:
    """`launch` for one variant, which is then looked up only once."""
    kernel, threads = _kernel(cupy, variant), (variant.threads,)
    return lambda blocks, *arguments: kernel((blocks,), threads, arguments)


@lru_cache(maxsize=1024)
def _kernel(cupy: Any, variant: Variant) -> Any:
    return cupy.RawKernel(variant.source(), variant.kernel, options=OPTIONS)
