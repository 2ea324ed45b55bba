"""The one place that imports Numba CUDA."""

import importlib

import numpy as np
from numba import cuda
from numba.cuda import libdevice

__all__ = ["cuda", "libdevice"]

# numba-cuda 0.30 names np.row_stack, which NumPy 2.5 removed, in a module that it loads at its first compile.
if not hasattr(np, "row_stack"):
    vars(np)["row_stack"] = lambda arrays: np.vstack(arrays)
    try:
        importlib.import_module("numba.cuda.np.arrayobj")
    finally:
        del vars(np)["row_stack"]
