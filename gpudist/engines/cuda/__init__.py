"""The tuned GPU engine: CuPy raw kernels, generated from a rule. docs/gpu-kernels.md says which runs when."""

from gpudist.engines.cuda.engine import CudaEngine

__all__ = ["CudaEngine"]
