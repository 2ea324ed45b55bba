"""The measured time of single tiles on a GPU, beside the planner's estimate, for fitting its constants."""

from bench.harness import duration
from bench.trials import Outcome, Trial, describe, table_rows
from gpudist.engines.cuda import CudaEngine
from gpudist.engines.cuda.choice import plans, rank
from gpudist.engines.cuda.costs import BatchShape


def tile(kernel, counts, length, metric="dtw", *, paired=False, **options):
    """Times the plan that the planner likes best among those of one kernel."""

    def run(gpu):
        engine = CudaEngine()
        table, x, y = gpu.tile(metric, counts, length, **options)
        offers = list(plans(engine.tile(table, BatchShape.of(x), BatchShape.of(y), paired=paired)))
        own = [plan for plan in offers if plan.variant.kernel == kernel]
        plan = min(own if gpu.is_real else own or offers, key=rank)  # a tiny tile does not suit every kernel
        out = gpu.xp.empty(x.size if paired else (x.size, y.size), table.parameters.dtype)
        taken, estimate = gpu.seconds(lambda: list(plan.launches(table, x, y, out))), plan.cycles() / engine.card.hertz
        return Outcome(f"{plan}: {duration(taken)}, estimated {duration(estimate)}, {taken / estimate:.2f}x")

    size = f"{counts[0]:,} pairs" if paired else f"{counts[0]:,} x {counts[1]:,}"
    return Trial(f"{kernel}: {size}, {describe(metric, length, **options)}", "", run)


# Between them, these are limited by instructions, float64 lanes, cache lines, memory, latency and idle multiprocessors.
TRIALS = [
    tile("wavefront", (1024, 1024), 512),
    tile("wavefront", (512, 512), 512, dtype="float64"),
    tile("band", (2048, 2048), 512, band=25),
    tile("edits", (2048, 2048), 512, "lcss"),
    tile("lockstep", (8192, 8192), 512, band=0),
    tile("long_pair", (1, 1), 180_000),
    *(tile("wavefront", (count, count), 512) for count in (1, 16, 64, 256)),
    tile("wavefront", (8192, 8192), 24),
    tile("wavefront", (128, 128), 5003),
    tile("wavefront", (2048, 2048), 512, band=25),
    tile("wavefront", (128, 128), 9001, band=900),
    tile("wavefront", (1024, 1024), 512, "erp"),
    tile("wavefront", (512, 512), 512, channels=6),
    tile("wavefront", (256, 256), 256, channels=40),
    tile("wavefront", (1, 100_000), 128),
    *(tile("wavefront", (10**6, 10**6), length, paired=True) for length in (24, 128)),
    tile("band", (4096, 4096), 128, band=6),
    tile("band", (512, 512), 2048, band=200),
    tile("band", (1024, 1024), 512, dtype="float64", band=25),
    tile("band", (10**6, 10**6), 128, paired=True, band=12),
    tile("edits", (4096, 4096), 128, "edr"),
    tile("edits", (512, 512), 5003, "edr", band=500),
    tile("lockstep", (256, 256), 4096, band=0),
    *(tile(kernel, (8, 8), 20_000) for kernel in ("wavefront", "long_pair")),
    tile("long_pair", (1, 1), 10_240),
    tile("long_pair", (1, 1), 1_000_000, band=5000),
    tile("long_pair", (4, 4), 72_000, dtype="float64"),
]


def rows():
    return table_rows(TRIALS)
