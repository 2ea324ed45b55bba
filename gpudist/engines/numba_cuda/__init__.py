"""The general GPU engine, in Numba CUDA. Importing this package loads neither Numba CUDA nor CuPy."""

from gpudist.engines.numba_cuda.engines import NumbaCudaEngine, StandaloneEngine, numba_cuda_engine

__all__ = ["NumbaCudaEngine", "StandaloneEngine", "numba_cuda_engine"]
