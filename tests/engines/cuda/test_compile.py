"""What only NVIDIA's compiler can show."""

import pytest

from gpudist.engines.cuda.source import Variant
from tests.cards import RTX_4090, T4

nvrtc = pytest.importorskip("cuda.bindings.nvrtc")

from bench.instructions import H100, PATTERNS, Job, compile_variant, count, disassemble, hot_loop  # noqa: E402

NEWEST = RTX_4090._replace(name="newest", capability=divmod(max(nvrtc.nvrtcGetSupportedArchs()[1]), 10))
FAMILIES = [
    Job("erp", 100),
    Job("dtw", 3000, "float64"),
    Job("dtw", 9000, band=2000),
    Job("lcss", 100),
    Job("dtw", 24, paired=True),
    Job("wdtw", 100),
    Job("wdtw", 100, band=4),
    Job("dtw", 100, channels=2, band=4, paired=True),
    Job("edr", 9000, "float64", band=2000),
    Job("erp", 100, channels=20),
    Job("dtw", 100, channels=20, band=30, options=PATTERNS[2]),
    Job("edr", 100, band=4),
    Job("dtw", 300, channels=3, band=20),
    Job("dtw", 100, band=0),
    Job("dtw", 100, "float64", channels=20, band=0),
]


@pytest.mark.parametrize("architecture", [75, 90, max(nvrtc.nvrtcGetSupportedArchs()[1])])
def test_every_kernel_family_compiles(architecture):
    variants = [Variant("interleave", 4), *(job.plan().variant for job in FAMILIES)]
    assert {variant.kernel for variant in variants} == {"interleave", "wavefront", "band", "lockstep", "edits"}
    for variant in variants:
        assert variant.kernel.encode() in compile_variant(variant, architecture)


@pytest.mark.parametrize(
    ("job", "most_per_cell"),
    [
        (Job("dtw", 127), 3.4),
        (Job("dtw", 2047), 3.4),
        (Job("dtw", 24), 3.8),
        (Job("dtw", 20_000), 3.8),
        (Job("dtw", 511, band=52), 3.8),
        (Job("dtw", 20_000, band=2000), 3.8),
        (Job("dtw", 128, band=12, paired=True), 4.2),
        (Job("dtw", 512, "float64"), 8.6),
        (Job("adtw", 512, "float64"), 10.5),
        (Job("adtw", 3000, "float64"), 10.5),
        *((Job("dtw", 2047, options=options), 4.6) for options in PATTERNS),
        (Job("dtw", 511, band=52, options=PATTERNS[0]), 4.6),
        (Job("dtw", 511, options=(("steps", "symmetricP1"),)), 6.2),
        (Job("erp", 512), 5.7),
        (Job("soft_dtw", 1024), 32),
        (Job("edr", 512), 0.8),
        (Job("lcss", 512), 0.5),
    ],
    ids=str,
)
def test_hot_loops_are_short_and_spill_nothing(job, most_per_cell):
    per_cell, _, spills = count(job.plan())
    assert most_per_cell / 2 < per_cell <= most_per_cell
    assert spills == 0


@pytest.mark.parametrize("card", [T4, NEWEST], ids=lambda card: card.name)
@pytest.mark.parametrize(
    "job",
    [
        *(Job("dtw", length) for length in (24, 301, 2047, 20_000)),
        Job("dtw", 511, band=52),
        Job("dtw", 20_000, band=2000),
        Job("dtw", 256, band=26, paired=True),
        Job("dtw", 512, band=0),
        Job("dtw", 512, channels=6),
        Job("dtw", 10**6, count=1),
        Job("dtw", 512, channels=3),
        Job("dtw", 512, channels=40),
        Job("dtw", 128, "float64"),
        Job("dtw", 3000, "float64"),
        Job("dtw", 512, "float64", band=52),
        Job("adtw", 3000, "float64"),
        *(Job(metric, 512) for metric in ("erp", "edr", "lcss")),
    ],
    ids=str,
)
def test_hot_loops_spill_nothing_on_the_oldest_and_newest_targets(job, card):
    assert count(job.plan(card)).spills == 0


@pytest.mark.parametrize("card", [T4, RTX_4090, NEWEST], ids=lambda card: card.name)
def test_cards_with_few_float64_lanes_find_minima_on_their_integer_lanes(card):
    plan = Job("dtw", 3000, "float64").plan(card)
    opcodes = hot_loop(disassemble(compile_variant(plan.variant, int("{}{}".format(*card.capability)))), plan)
    on_float64_lanes = sum(opcode.startswith("D") for opcode in opcodes)
    assert (
        on_float64_lanes == 2 * plan.cells_per_turn == plan.tile.arithmetic(plan.tile.rule.cell) * plan.cells_per_turn
    )


@pytest.mark.parametrize("card", [T4, H100, NEWEST], ids=lambda card: card.name)
def test_twe_loops_over_many_channels_for_both_of_its_costs(card):
    plan = Job("twe", 200, channels=64).plan(card)
    assert plan.variant.rule.cell.operations < 20
    assert count(plan).spills == 0


def test_sorting_for_edits_keeps_subnormals():
    listing = disassemble(compile_variant(Job("lcss", 512).plan().variant, 90))
    comparisons = [word for word in listing[: listing.rindex("BAR.SYNC")].split() if word.startswith("FSETP")]
    assert comparisons
    assert not [word for word in comparisons if "FTZ" in word]


@pytest.mark.parametrize(("metric", "channels"), [("dtw", 2), ("erp", 1), ("edr", 2), ("edr", 1)])
def test_cells_keep_subnormals_although_cupy_asks_to_flush_them(metric, channels):
    plan = Job(metric, 100, channels=channels).plan()
    opcodes = hot_loop(disassemble(compile_variant(plan.variant, 90)), plan)
    assert "FADD" in opcodes
    assert not [opcode for opcode in opcodes if "FTZ" in opcode]
