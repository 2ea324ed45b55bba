"""`gpudist study measures`: its tables, going on after a kill, and Table 2 of Ding et al. (2008)."""

import csv
import json
import math
import signal
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

import gpudist as gd
from gpudist.cli import main
from gpudist.datasets import cbf
from gpudist.plots.measures import plot_comparisons
from gpudist.study import cells, measures
from gpudist.study.comparisons import PANELS, compare
from gpudist.study.sets import find_sets
from tests.published import NAMES, published

QUICK = ("--measures", "ED", "DTW", "DTW_c")
RENORMALISED = ("Beef", "Coffee", "OliveOil")  # since 2008


def write(path, series, labels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "".join("\t".join(map(str, [label, *one])) + "\n" for one, label in zip(series, labels, strict=True))
    )
    return path


def write_set(folder, name, series, labels):
    for part, span in ("TRAIN", slice(12)), ("TEST", slice(12, None)):
        write(folder / name / f"{name}_{part}.tsv", series[span], labels[span])


@pytest.fixture
def archive(tmp_path):
    for seed, name in enumerate(["Beef", "=1+1", "Own"]):
        write_set(tmp_path / "archive", name, *cbf(30, seed, length=16))
    return tmp_path / "archive"


@pytest.fixture
def study(tmp_path, capsys):
    def run(source, *flags, status=0):
        assert main(["study", "measures", str(source), "-o", str(tmp_path / "out"), *flags]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in flags else out

    return run


@pytest.fixture
def computed(monkeypatch):
    """The metric of each cell that is computed and not read."""
    metrics, compute = [], measures.compute
    monkeypatch.setattr(measures, "compute", lambda cell: metrics.append(cell.column.metric) or compute(cell))
    return metrics


def rows_of(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_tables_figure_and_t_tests(archive, study, tmp_path):
    found = study(archive, *QUICK, "--folds", "3", "--seed", "4", "--json")
    rows = rows_of(tmp_path / "out" / "measures-errors.csv")
    assert [(row["name"], row["folds"]) for row in rows] == [("'=1+1", "3"), ("Beef", "2"), ("Own", "3")]
    series, labels = cbf(30, 2, length=16)
    expected = gd.evaluate(series / np.ptp(series, axis=1).max(), labels, folds=3, tune="band", seed=4)
    assert float(rows[2]["DTW_c"]) == pytest.approx(expected.error, abs=1e-6)
    assert float(rows_of(tmp_path / "out" / "measures-std.csv")[2]["DTW_c"]) == pytest.approx(expected.std, abs=1e-6)
    assert found["sets"]["Own"]["columns"]["DTW_c"]["parameters"] == expected.parameters

    first, *others = rows_of(tmp_path / "out" / "measures-t-tests.csv")
    differences = np.array([float(row["ED"]) - float(row["DTW"]) for row in rows])
    t = differences.mean() / differences.std(ddof=1) * math.sqrt(3)
    assert (first["first"], first["second"], len(others)) == ("ED", "DTW", 2)
    assert int(first["first_wins"]) == (differences < 0).sum()
    assert (float(first["t"]), float(first["p"])) == pytest.approx((t, 2 * stats.t.sf(abs(t), 2)), rel=1e-3)
    assert (tmp_path / "out" / "measures-scatter.png").read_bytes().startswith(b"\x89PNG")


def test_one_file_gets_all_13_measures_ranked(study, tmp_path):
    lines = study(write(tmp_path / "Beef.tsv", *cbf(18, length=12)), "--folds", "3").splitlines()
    assert "on Beef over 3 folds" in lines[0]
    ranked = {line.split()[0]: float(line.split()[1]) for line in lines[2:15]}
    assert set(ranked) == set(measures.COLUMNS)
    assert list(ranked.values()) == sorted(ranked.values())


def test_the_19_panels_put_the_first_measure_across():
    outcomes = {name: cells.Outcome(place / 20) for place, name in enumerate(measures.COLUMNS)}
    table = {"one": measures.SetResults(2, outcomes), "same": measures.SetResults(2, outcomes)}
    comparisons = compare(table, list(measures.COLUMNS))
    assert (len(set(PANELS)), len(comparisons), comparisons[0].p) == (19, 13 * 12 // 2, None)
    for axes, pair in zip(plot_comparisons(table, comparisons[:19]).axes, PANELS, strict=True):
        assert (axes.get_xlabel(), axes.get_ylabel()) == pair
        assert axes.lines[1].get_xydata()[0].tolist() == [outcomes[name].error for name in pair]


def test_what_cannot_be_evaluated_is_named_and_the_rest_goes_on(archive, study, tmp_path):
    series, labels = cbf(30, length=16)
    write_set(archive, "Ragged", [one[: 10 + index % 5] for index, one in enumerate(series)], labels)
    series[3, 5] = math.nan
    write_set(archive, "Gap", series, labels)
    text = study(archive, *QUICK)
    assert "Left out Gap: series 3 at position 5 is NaN" in text
    assert "No ED for Ragged" in text
    ragged = rows_of(tmp_path / "out" / "measures-errors.csv")[-1]
    assert (ragged["name"], ragged["ED"], bool(ragged["DTW"])) == ("Ragged", "", True)
    assert "is NaN" in study(archive / "Gap", *QUICK, status=2)
    assert "on Gap over 5 folds" in study(archive / "Gap", *QUICK, "--fill-gaps")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--sets", "Pork"], "no set named 'Pork'"),
        (["--folds", "1"], "--folds must be at least 2"),
        (["--folds", "31", "--no-paper-folds"], "only 30 series"),
        (["--device", "abacus"], "unknown device"),
        (["--measures", "ED", "--without", "ED"], "leaves no measure"),
    ],
)
def test_bad_arguments(archive, study, flags, message):
    assert message in study(archive, *flags, status=2)


def test_sources_without_labelled_sets(study, tmp_path):
    np.save(tmp_path / "plain.npy", np.eye(4))
    assert "has no labels" in study(tmp_path / "plain.npy", status=2)
    assert "holds no data sets" in study(tmp_path, status=2)
    assert "No such file" in study(tmp_path / "nowhere", status=2)


@pytest.mark.skipif(sys.platform == "win32", reason="there is no SIGKILL")
def test_a_killed_run_goes_on_from_its_finished_cells(archive, study, computed, tmp_path):
    script = """if True:
        import itertools, os, signal, sys
        from gpudist.cli import main
        from gpudist.study import measures
        compute, turn = measures.compute, itertools.count()
        measures.compute = lambda cell: compute(cell) if next(turn) < 4 else os.kill(os.getpid(), signal.SIGKILL)
        main(sys.argv[1:])
    """
    command = [sys.executable, "-c", script, "study", "measures", archive, "-o", tmp_path / "out", *QUICK]
    assert subprocess.run(command).returncode == -signal.SIGKILL
    resumed = study(archive, *QUICK)
    assert len(computed) == 9 - 4
    for index, cell in enumerate((tmp_path / "out" / "measures-cells").iterdir()):
        cell.write_bytes([b"", b"[]", b"\xff{"][index % 3])
    assert study(archive, *QUICK) == resumed
    assert len(computed) == 5 + 9


def test_cells_of_other_data_or_settings_are_never_used(study, computed, tmp_path, monkeypatch):
    series, labels = cbf(18, length=12)

    def is_computed(*flags, series=series, labels=labels):
        computed.clear()
        study(write(tmp_path / "mine.tsv", series, labels), "--measures", "ED", *flags)
        return bool(computed)

    assert [is_computed(), is_computed(), is_computed("--threads", "1")] == [True, False, False]
    for flags in ["--seed", "1"], ["--folds", "3"], ["--raw"], ["--dtype", "float32"]:
        assert is_computed(*flags)
    assert is_computed(series=series[:, ::-1])
    assert is_computed(labels=np.roll(labels, 1))
    monkeypatch.setattr(cells, "FORMAT", cells.FORMAT + 1)
    assert is_computed()
    monkeypatch.setattr(cells, "RESULTS_VERSION", "99.0")
    assert is_computed()


def test_preparing_normalises_each_series_and_scales_all_alike():
    short, long, flat = measures.prepared([[5, 7], [0, 0, 0, 0, 10], [3, 3]])
    assert (*short, *long, *flat) == pytest.approx((-0.4, 0.4, -0.2, -0.2, -0.2, -0.2, 0.8, 0, 0))


def test_the_paper_s_folds(data_folder):
    rows = published(data_folder, "ding2008_table2.csv")
    assert {row["ucr2018_name"]: int(row["crosses"]) for row in rows} == measures.PAPER_FOLDS


@pytest.mark.parametrize("column", ["ED", "L1", "Linf", "DISSIM", "DTW", "ERP"])
def test_table_2(data_folder, column):
    # The two largest sets take most of the time of an elastic measure. `python -m bench study` has them.
    left_out = (*RENORMALISED, *(("Symbols", "WordSynonyms") if column in ("DTW", "ERP") else ()))
    differences = []
    for name, load in find_sets(data_folder / "ucr", [name for name in NAMES if name not in left_out]).items():
        (row,) = published(data_folder, "ding2008_table2.csv", ucr2018_name=name)
        cell = measures.cells_of(load(), [column], int(row["crosses"]), device="cpu")[column]
        differences.append(abs(measures.compute(cell).error - float(row[column])))
    assert np.mean(differences) <= 0.03
