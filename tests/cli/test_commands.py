"""The command line, as people and scripts use it."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import cpu_ref
import gpudist
from gpudist.cli import COMMANDS
from gpudist.engines.cpu import CpuEngine
from gpudist.measures import METRICS, OPTIONS
from tests.cli.samples import FILES, SERIES


def test_help_lists_every_command(run):
    assert run("--help").status == 0
    assert all(name in run("").err for name in COMMANDS)


@pytest.mark.parametrize("command", sorted(set(COMMANDS) - {"info", "study", "cluster"}))
def test_help_lists_every_measure_and_option(run, command):
    status, out, _ = run(command, "--help")
    assert status == 0
    assert all(measure.summary in out for measure in METRICS.values())
    assert all(f"--{name.replace('_', '-')}" in out for name in OPTIONS)


def test_info(run):
    report = run("info --json").json
    assert report["versions"]["numpy"] == np.__version__
    assert report["devices"] == [device._asdict() for device in gpudist.devices()]
    assert all(device.detail in run("info").out for device in gpudist.devices())


def test_demo(run):
    report = run("demo --series 90 --device cpu --band 0 --json").json
    assert (report["device"], report["series"]) == ("cpu", 90)
    assert report["cells_per_second"] == pytest.approx(90 * 90 * 128 / report["seconds"])
    assert 0.7 < report["accuracy"] < run("demo --series 90 --json").json["accuracy"]
    assert all(word in run("demo --series 9").out for word in ("device", "accuracy", "cells/s"))


def test_classify_matches_labels_across_spellings(run):
    report = run("classify train.tsv test.tsv --json").json
    assert (report["predictions"], report["correct"], report["error"]) == ([1, 2, 2, 1], 2, 0.5)
    out = run("classify train.tsv test.tsv").out
    assert "0.5000 (2 of 4 correct)" in out
    assert "2 series of length 3 to 4, 1 channel, 2 labels (1, 2)" in out
    assert "no training series has these labels: other" in out


def test_classify_gives_the_archives_error(run, data_folder):
    files = [str(data_folder / "ucr" / "GunPoint" / f"GunPoint_{part}.tsv") for part in ("TRAIN", "TEST")]
    assert "0.0933 (136 of 150 correct)" in run("classify", *files).out


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--no-root --band 1 --threads 1", {"root": False, "band": 1}),
        ("--cost absolute --itakura 2", {"cost": "absolute", "itakura": 2}),
        ("--metric erp --gap -0.5 --band-fraction 0.1", {"metric": "erp", "gap": -0.5, "band_fraction": 0.1}),
        ("--metric edr --epsilon 0.5 --per-length", {"metric": "edr", "epsilon": 0.5, "per_length": True}),
        ("--metric msm --c 0.25", {"metric": "msm", "c": 0.25}),
    ],
)
def test_matrix_passes_its_options_on(run, flags, options):
    assert run(f"matrix data.npy -o out.npy {flags}").status == 0
    np.testing.assert_allclose(np.load("out.npy"), cpu_ref.cdist(SERIES, **options), rtol=1e-12)


@pytest.mark.parametrize("output", ["out.npy", "out.csv", "out.tsv"])
def test_matrix_of_two_files_keeps_every_bit(run, output):
    assert run(f"matrix data.npy plain.csv --no-labels -o {output} --json").json["shape"] == [5, 2]
    options = {} if output.endswith(".npy") else {"labelled": False}
    np.testing.assert_array_equal(gpudist.load(output, **options).series, gpudist.cdist(SERIES, [[0.5, 1], [2, 3]]))


@pytest.mark.parametrize("output", ["out.npy", "out.csv"])
def test_matrix_condensed(run, output):
    assert run(f"matrix data.npy --condensed -o {output} --json").json["shape"] == [10]
    written = np.load(output) if output.endswith("npy") else np.loadtxt(output)
    np.testing.assert_array_equal(written, gpudist.pdist(np.load("data.npy")))
    assert "one file" in run("matrix data.npy data.npy --condensed -o out.npy").err


def test_matrix_of_float32_channels(run):
    series = SERIES.reshape(5, 2, 6).astype(np.float32)
    np.save("single.npy", series)
    assert "length 6" in run("matrix single.npy -o out.npy --channels-first --metric erp --gap 1,2").out
    expected = gpudist.cdist(series, metric="erp", gap=(1, 2), channels_first=True)
    np.testing.assert_array_equal(np.load("out.npy"), expected, strict=True)


def test_flags_for_tables_leave_other_formats_alone(run):
    assert run("matrix data.npy plain.csv --no-labels --skip-rows 1 --no-by-column -o out.npy").status == 0
    np.testing.assert_array_equal(np.load("out.npy"), gpudist.cdist(SERIES, [[2, 3]]))
    assert run("check data.npy --no-labels --skip-rows 1").status == 0


def test_matrix_never_overwrites_an_input(run):
    Path("link.tsv").symlink_to("train.tsv")
    for output in ("train.tsv", "link.tsv"):
        status, _, err = run(f"matrix data.npy train.tsv -o {output}")
        assert (status, Path("train.tsv").read_text()) == (2, FILES["train.tsv"])
        assert "is also an input" in err


def test_check_passes_on_working_engines(run):
    outcome = run("check data.npy --metric lcss --epsilon 0.5 --json")
    assert (outcome.status, outcome.json["ok"]) == (0, True)
    assert "cpu" in [engine["name"] for engine in outcome.json["engines"]]


@pytest.mark.parametrize("factor", [1.001, np.nan])
def test_check_fails_on_a_wrong_engine(run, monkeypatch, factor):
    cross = CpuEngine.cross
    monkeypatch.setattr(CpuEngine, "cross", lambda *arguments: cross(*arguments) * factor)
    outcome = run("check data.npy --json")
    assert (outcome.status, outcome.json["ok"]) == (1, False)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("check missing.tsv", "missing.tsv: No such file"),
        ("check .", "Is a directory"),
        ("check plain.csv", "Pass --no-labels"),
        ("check data.npy --metric lcss", "--metric lcss needs --epsilon"),
        ("check data.npy --epsilon 1", "--epsilon does not apply to --metric dtw"),
        ("check data.npy --band 0.1", "use --band-fraction"),
        ("check data.npy --band-fraction 10", "--band-fraction must be between 0 and 1"),
        ("check data.npy --band 1 --itakura 2", "not allowed with"),
        ("check data.npy --bnad 1", "--bnad"),
        ("check data.npy --device cuda:99", "cuda:99"),
        ("check data.npy --skip-rows -1", "--skip-rows must be at least 0"),
        ("check data.npy --columns 1,2", "data.npy: --columns must be left out"),
        ("matrix data.npy --by-column -o out.npy", "data.npy: --by-column must be left out"),
        ("check gap.tsv", "series 1 of gap.tsv"),
        ("classify gap.tsv test.tsv", "series 1 of gap.tsv"),
        ("classify train.tsv gap.tsv", "series 1 of gap.tsv"),
        ("classify train.tsv words.tsv", "words.tsv: shares no label"),
        ("classify data.npy test.tsv", "data.npy: has no labels"),
        ("matrix train.tsv gap.tsv -o out.npy", "series 1 of gap.tsv"),
        ("matrix data.npy -o out.txt", "must end in one of .npy, .csv, .tsv"),
        ("matrix data.npy -o nowhere/out.npy", "there is no folder nowhere"),
        ("check data.npy --cost absolute --root", "--root applies only to --cost squared"),
        ("demo --series 0", "--series must be at least 1"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(run, line, expected):
    before = set(Path().iterdir())
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert expected in err
    assert set(Path().iterdir()) == before


def test_messages_keep_the_users_own_words(run):
    message = "gpudist check: X title.tsv, line 2: 'X and band=2' in column 2 is not a number\n"
    assert run("check", "X title.tsv").err == message


def test_channels_of_two_files_are_matched_by_heading(run):
    Path("xy.csv").write_text("id,t,label,x,y\na,0,east,1,9\na,1,east,2,9\nb,0,north,9,1\nb,1,north,9,2\n")
    Path("yx.csv").write_text("id,t,label,Y,X\na,0,east,9,1\na,1,east,9,2\nb,0,north,1,9\nb,1,north,2,9\n")
    Path("yz.csv").write_text(Path("yx.csv").read_text().replace("X", "z"))
    assert run("classify xy.csv yx.csv --json").json["error"] == 0
    assert run("matrix xy.csv yx.csv -o out.npy").status == 0
    assert np.load("out.npy").diagonal().tolist() == [0, 0]
    assert "the channel 'y' is in one place in xy.csv and in another in yz.csv" in run("classify xy.csv yz.csv").err


@pytest.mark.parametrize(
    "line",
    [
        "classify a.csv a.csv",
        "matrix a.csv -o out.npy",
        "check a.csv",
        "study measures a.csv -o out --measures DTW --folds 2",
    ],
)
def test_every_command_says_what_it_read(run, line):
    rows = (f"{name},{t},{name % 2},{t * t},{name - t},ok\n" for name in range(4) for t in range(3 + name))
    Path("a.csv").write_text("id,t,label,x,y,note\n" + "".join(rows))
    read = "4 series of length 3 to 6, 2 channels ('x', 'y'), 2 labels (0, 1); ignored 'note'"
    assert read in run(line).out
    assert read in run(line, "--json").json["read"][0]


@pytest.mark.parametrize(
    "line",
    [
        "classify a.ts a.ts --fill-gaps",
        "matrix a.ts -o out.npy",
        "check a.ts",
        "study measures a.ts -o out --measures DTW --folds 2",
    ],
)
def test_a_format_settles_the_layout_of_short_series_with_many_channels(run, line):
    rows = (":".join(f"{name},{channel}" for channel in range(3)) + f":{name % 2}\n" for name in range(4))
    Path("a.ts").write_text("@classLabel true 0 1\n@data\n" + "".join(rows))
    status, out, _ = run(line)
    assert (status, "4 series of length 2, 3 channels" in out, "channels_first" in out) == (0, True, False)


def test_classify_takes_a_test_file_of_one_class(run):
    Path("one.tsv").write_text("2\t0\t-5\t0\n")
    assert run("classify train.tsv one.tsv --json").json["error"] == 0


def test_labels_are_printed_in_any_locale(run):
    Path("names.csv").write_text("label,t0,t1\nZoë,1,2\nb,3,4\n", "utf-8")
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-m", "gpudist", "classify", "names.csv", "names.csv", "--device", "cpu"]
    assert b"2 of 2 correct" in subprocess.run(command, env=os.environ | locale, capture_output=True).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_an_interrupted_matrix_leaves_no_result(tmp_path, stop):
    np.save(tmp_path / "long.npy", np.random.default_rng(0).normal(size=(1000, 2000)))
    command = [sys.executable, "-m", "gpudist", "matrix", "long.npy", "-o", "out.npy", "--device", "cpu"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits "ignore".
    ) as process:
        try:
            while process.poll() is None and not any(draft.stat().st_size for draft in tmp_path.glob("*.partial")):
                time.sleep(0.01)
            process.send_signal(stop)
            _, err = process.communicate(timeout=120)
        finally:
            process.kill()
    assert (process.returncode, err) == (130, "gpudist matrix: interrupted\n")
    assert [path.name for path in tmp_path.glob("*.npy")] == ["long.npy"]
