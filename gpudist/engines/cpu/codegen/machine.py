"""The processor that sweeps are compiled for, and the compiler."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cache, cached_property, wraps
from typing import TypeVar

import numpy as np
from llvmlite import binding, ir
from numba.core import config
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock

Code = TypeVar("Code")

_loaded: list[binding.ExecutionEngine] = []  # Code is freed with its engine, and callers hold only addresses.

if hasattr(os, "register_at_fork"):  # a fork must wait for the compiler, or the child would inherit a held lock
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


@dataclass(frozen=True)
class Machine:
    triple: str
    cpu: str
    features: str  # LLVM's list, such as "+avx2,-avx512f"
    # Twice the lanes and half the rows. Each cell of a column waits for the one above, so two vectors run faster.
    # A heavy cell waits so long that it pays to double twice.
    doubled: int = False

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @cached_property
    def vector_bytes(self) -> int:
        """One AVX-512 or AVX2 register, or two of NEON's, unless doubled."""
        return (64 if self.has("avx512f") else 32) << self.doubled

    def lanes(self, dtype: np.dtype) -> int:
        return self.vector_bytes // dtype.itemsize

    @property
    def rows(self) -> int:
        """Table rows swept together: enough to hide the latency of a cell, few enough to stay in registers."""
        return (8 if self.has("avx512f") else 6) >> self.doubled

    @property
    def heavy_rows(self) -> int:
        """The same for cells that fill most of the registers by themselves."""
        return min(self.rows, 2 if self.has("avx512f") or not self.doubled else 1)

    def optimise(self, module: ir.Module) -> tuple[binding.ModuleRef, binding.TargetMachine]:
        binding.initialize_all_targets()
        binding.initialize_all_asmprinters()
        target = binding.Target.from_triple(self.triple).create_target_machine(self.cpu, self.features, jit=True)
        module.triple, module.data_layout = self.triple, str(target.target_data)
        parsed = binding.parse_assembly(str(module))
        parsed.verify()
        tuning = binding.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_vectorization = tuning.slp_vectorization = False
        passes = binding.create_pass_builder(target, tuning)
        passes.getModulePassManager().run(parsed, passes)
        return parsed, target

    def load(self, module: ir.Module, name: str) -> int:
        """Compiles into this process for good, and gives the address of one function."""
        with global_compiler_lock:  # Numba shares LLVM's global context with us
            _loaded.append(engine := binding.create_mcjit_compiler(*self.optimise(module)))
            engine.finalize_object()
            return engine.get_function_address(name)


@cache
def this_machine(doubled: int = False) -> Machine:
    """The host, or the older processor that NUMBA_CPU_NAME and NUMBA_CPU_FEATURES describe."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return Machine(binding.get_process_triple(), config.CPU_NAME or binding.get_host_cpu_name(), features, doubled)


def compiled_once(build: Callable[..., Code]) -> Callable[..., Code]:
    """Like functools.cache, but threads that ask at the same time wait for one build."""
    kept: dict[Hashable, Code] = {}

    @wraps(build)
    def lookup(*arguments: Hashable, **keywords: Hashable) -> Code:
        if (code := kept.get(key := (*arguments, *keywords.items()))) is not None:
            return code
        with global_compiler_lock:
            if key not in kept:
                kept[key] = build(*arguments, **keywords)
            return kept[key]

    return lookup
