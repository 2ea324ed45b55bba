"""Instructions per cell of the kernels that the CUDA engine picks on an H100. Needs the `test` extra, but no GPU.

Run it as `python -m bench.instructions`.
"""

import re
import subprocess
import tempfile
from importlib.metadata import files
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from cuda.bindings import nvrtc

from gpudist.core.window import window_from
from gpudist.engines.card import Card
from gpudist.engines.cuda import gradients
from gpudist.engines.cuda.choice import choose
from gpudist.engines.cuda.costs import BatchShape, Plan, TileShape
from gpudist.engines.cuda.source import OPTIONS, Variant
from gpudist.measures import configure
from gpudist.measures.derivatives import gradient_rule
from gpudist.measures.record import Space

H100 = Card("H100", (9, 0), 132, 1_980_000, 2, 80 << 30)
CELLS_PER_TILE = 10**12  # a fraction of a second, and enough pairs to fill the card
MOST_SERIES = 4096


class Job(NamedTuple):
    metric: str
    length: int
    dtype: str = "float32"
    channels: int = 1
    band: int | None = None
    paired: bool = False
    count: int | None = None  # of series on each side; by default, enough for a large tile
    options: tuple[tuple[str, Any], ...] = ()

    def plan(self, card: Card = H100) -> Plan:
        options = {"epsilon": 0.25} if self.metric in ("edr", "lcss") else {}
        rule = configure(self.metric, self.channels, self.dtype, options | dict(self.options)).rule
        count = self.count or min(MOST_SERIES, int((CELLS_PER_TILE / self.cells) ** 0.5))
        side = BatchShape(count**2 if self.paired else count, self.length, self.length)
        itemsize = np.dtype(self.dtype).itemsize
        return choose(TileShape(rule, window_from(self.band), itemsize, side, side, self.paired, card))[0]

    @property
    def cells(self) -> int:
        return window_from(self.band).cells(self.length, self.length)


PATTERNS = [
    (("steps", "symmetric2"),),
    (("open_begin", True), ("open_end", True)),
    (("open_begin", 20), ("open_end", 20)),
    (("steps", "symmetric2"), ("open_end", True), ("per_length", True)),
]
JOBS = [
    *(Job("dtw", length) for length in (127, 255, 511, 1023, 2047)),
    *(Job("dtw", length) for length in (24, 45, 83, 301, 1301, 5003, 20_000)),
    *(Job("dtw", n, band=band) for n, band in ((128, 7), (128, 13), (511, 26), (511, 52), (1301, 131), (20_000, 2000))),
    Job("dtw", 512, band=0),
    *(Job("dtw", length, "float64") for length in (301, 512)),
    *(Job("dtw", length, options=options) for options in PATTERNS for length in (511, 2047)),
    Job("dtw", 511, band=52, options=PATTERNS[0]),
    *(Job("dtw", 511, options=(("steps", name),)) for name in ("asymmetric", "symmetricP1", "symmetricP05")),
    Job("erp", 512),
    *(Job("soft_dtw", 1024, dtype) for dtype in ("float32", "float64")),
    Job("soft_dtw", 1024, paired=True, count=16),
    *(Job(metric, length) for metric in ("lcss", "edr") for length in (24, 128, 301, 512, 2000)),
    *(Job(metric, 512, "float64") for metric in ("lcss", "edr")),
    *(Job(metric, n, band=band) for metric in ("lcss", "edr") for n, band in ((512, 5), (512, 52), (5003, 500))),
    *(Job("dtw", 512, channels=channels) for channels in (3, 6, 16)),
    *(Job("dtw", n, band=band, paired=True) for n, band in ((24, None), (128, 6), (128, 12), (256, 26))),
]


def compile_variant(variant: Variant, architecture: int) -> bytes:
    """Compiles with the options that CuPy would give NVRTC."""
    options = [*OPTIONS, "-ftz=true", "--device-as-default-execution-space", f"-arch=sm_{architecture}"]
    program = _checked(nvrtc.nvrtcCreateProgram(variant.source().encode(), b"kernel.cu", 0, [], []))
    try:
        (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options])
        if status:
            log = bytearray(_checked(nvrtc.nvrtcGetProgramLogSize(program)))
            nvrtc.nvrtcGetProgramLog(program, log)
            raise RuntimeError(log.decode())
        cubin = bytearray(_checked(nvrtc.nvrtcGetCUBINSize(program)))
        nvrtc.nvrtcGetCUBIN(program, cubin)
        return bytes(cubin)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _checked(answer: tuple[Any, Any]) -> Any:
    status, value = answer
    if status:
        raise RuntimeError(f"NVRTC failed: {status!r}")
    return value


def disassemble(cubin: bytes) -> str:
    nvdisasm = next(file for file in files("nvidia-cuda-nvdisasm") or () if file.name == "nvdisasm").locate()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "kernel.cubin")
        path.write_bytes(cubin)
        return subprocess.check_output([nvdisasm, "--no-dataflow", path], text=True)


def hot_loop(listing: str, plan: Plan) -> list[str]:
    """The opcodes of the shortest loop that subtracts points and is long enough to compute a turn's cells."""
    least = 0 if plan.variant.kernel == "edits" else 2 * plan.cells_per_turn
    if plan.tile.rule.is_heavy:  # a part of a turn can be as long as that
        least = int(0.9 * plan.tile.rule.cell.operations * plan.cells_per_turn)
    return min((loop for loop in loops_of(listing) if len(loop) >= least and {"FADD", "DADD"} & set(loop)), key=len)


def loops_of(listing: str) -> list[list[str]]:
    """The opcodes of each loop."""
    labels: dict[str, int] = {}
    opcodes, loops = [], []
    # Code after the last exit is reached only by warps that have diverged, and its jumps back are no loops.
    for line in listing[listing.index(".text.") : listing.rindex(" EXIT")].splitlines():
        if label := re.match(r"(\.L_x_\d+):", line):
            labels[label[1]] = len(opcodes)
        if opcode := re.match(r"\s+/\*\w+\*/\s+(?:@\S+\s+)?([A-Z][\w.]*)", line):
            opcodes.append(opcode[1])
            if (target := re.search(r"BRA.*\((\.L_x_\d+)\)", line)) and target[1] in labels:
                loops.append(opcodes[labels[target[1]] :])
    return loops


class Counts(NamedTuple):
    per_cell: float
    registers: int
    spills: int  # loads and stores of local memory in the hot loop


def count(plan: Plan) -> Counts:
    major, minor = plan.tile.card.capability
    listing = disassemble(compile_variant(plan.variant, 10 * major + minor))
    loop = hot_loop(listing, plan)
    registers = max(int(number) for number in re.findall(r"\bR(\d+)", listing)) + 1
    spills = sum(opcode.startswith(("LDL", "STL")) for opcode in loop)
    return Counts(len(loop) / plan.cells_per_turn, registers, spills)


def gradient_listing(metric: str, dtype: str, channels: int, threads: int, backward: bool, architecture: int) -> str:
    rule, parameters = gradient_rule(metric, Space(channels, np.dtype(dtype)), ())
    variant = gradients.variant(rule, parameters.itemsize, threads, backward=backward)
    return disassemble(compile_variant(variant, architecture))


def print_gradients() -> None:
    print("\n| Gradient | Down | Down again | Back | Registers | Spills |\n|---|--:|--:|--:|--:|--:|")
    for metric, dtype in ("soft_dtw", "float32"), ("soft_dtw", "float64"), ("dtw", "float32"):
        listings = [gradient_listing(metric, dtype, 1, 32, backward, 90) for backward in (False, True)]
        # A step of a sweep is a loop with one barrier.
        steps = [loop for each in listings for loop in loops_of(each) if sum("BAR" in opcode for opcode in loop) == 1]
        registers = max(int(number) for number in re.findall(r"\bR(\d+)", "".join(listings))) + 1
        spills = len(re.findall(r"\b(?:LDL|STL)", "".join(listings)))
        print("|", " | ".join(map(str, [f"{metric}, {dtype}", *map(len, steps), registers, spills])), "|", flush=True)


def main() -> None:
    print("| Measure | Length | Kernel | Hot loop | With padding | Registers | Spills |\n|---|--:|---|--:|--:|--:|--:|")
    for job in JOBS:
        plan = job.plan()
        per_cell, registers, spills = count(plan)
        details = [job.metric, *[job.dtype] * (job.dtype != "float32")]
        details += [f"{job.channels} channels"] * (job.channels > 1) + [f"band {job.band}"] * (job.band is not None)
        details += ["paired"] * job.paired + [f"{name}={value}" for name, value in job.options]
        charged = per_cell * plan.computed_cells / job.cells
        row = [", ".join(details), job.length, plan, f"{per_cell:.2f}", f"{charged:.2f}", registers, spills]
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print_gradients()


if __name__ == "__main__":
    main()
