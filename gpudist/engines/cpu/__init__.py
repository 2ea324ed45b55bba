"""The CPU engine, which drives cpu_ref.kernels."""

from gpudist.engines.cpu.engine import CpuEngine

__all__ = ["CpuEngine"]
