"""The CPU engine. `engine.py` chooses among the kernels in `kernels`."""

from gpudist.engines.cpu.engine import CpuEngine

__all__ = ["CpuEngine"]
