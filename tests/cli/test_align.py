"""`gpudist align` and `gpudist study fastdtw`."""

import argparse
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

import gpudist as gd
from gpudist.cli.align import add_arguments
from gpudist.cli.inputs import read_pair
from gpudist.plots.alignment import plot_alignment
from tests.cases import walks

X, Y = [3, 5, 1, 3, 4, 2, 0], [2, 3, 4, 1, 0, 5]
TWO_CHANNELS = [[1.5, 4], [2.5, 6], [0.5, 5]]
PNG = b"\x89PNG"


@pytest.fixture
def command(request):
    runner = request.getfixturevalue("run")
    np.savetxt("a.csv", X)
    np.save("b.npy", Y)
    return runner


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1.5\n2.5\n0.5\n", [1.5, 2.5, 0.5]),
        ("level\r\n1.5\r\n2.5\r\n0.5\r\n", [1.5, 2.5, 0.5]),
        ("1.5,2.5,0.5", [1.5, 2.5, 0.5]),
        (",0\n0,1.5\n1,2.5\n2,0.5\n", [1.5, 2.5, 0.5]),
        ("Date;Level\n2024-01-01;1,5\n2024-01-02;2,5\n2024-01-03;0,5\n", [1.5, 2.5, 0.5]),
        ("1.5 4\n2.5 6\n0.5 5\n", TWO_CHANNELS),
        ("time\tx\ty\n0.1\t1.5\t4\n0.2\t2.5\t6\n0.3\t0.5\t5\n", TWO_CHANNELS),
        ("My report\n\nlevel\n1.5\n2.5\n0.5\n", [1.5, 2.5, 0.5]),
        ("water level\n1.5\n2.5\n0.5\n", [1.5, 2.5, 0.5]),
        ("date,close\n2024-01-03,0.5\n2024-01-02,2.5\n\n2024-01-01,1.5\n", [1.5, 2.5, 0.5]),
        ("2024-01-03,0.5\n2024-01-02,2.5\n2024-01-01,1.5\n", [1.5, 2.5, 0.5]),
        ("date,v\n01/04/2024,0.5\n01/03/2024,2.5\n01/02/2024,1.5\n", [1.5, 2.5, 0.5]),
        ("date,time,v\n2024-01-01,23:58,1.5\n2024-01-01,23:59,2.5\n2024-01-02,00:00,0.5\n", [1.5, 2.5, 0.5]),
        ("time,v\nMon,1.5\nTue,2.5\nWed,0.5\n", [1.5, 2.5, 0.5]),
        ("date,target\n2024-01-01,1.5\n2024-01-02,2.5\n2024-01-03,0.5\n", [1.5, 2.5, 0.5]),
        ("x,y,id,time\n1.5,4,501,0\n2.5,6,502,1\n0.5,5,503,2\n", TWO_CHANNELS),
        ("who,x,y,year\nann,1.5,4,2001\nann,2.5,6,2002\nann,0.5,5,2003\n", TWO_CHANNELS),
        ("date,T,RH\n2024-01-01,1.5,4\n2024-01-02,2.5,6\n2024-01-03,0.5,5\n", TWO_CHANNELS),
        pytest.param(",".join(["1.5", "2.5", "0.5"] * 4000), [1.5, 2.5, 0.5] * 4000, id="a very long row"),
    ],
)
def test_one_series_as_people_save_it(command, text, expected):
    Path("series.csv").write_bytes(text.encode())
    np.save("expected.npy", expected)
    found = command("align series.csv expected.npy --band 0 --json").json
    assert (found["distance"], found["steps"]) == (0, len(expected))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x\n", "holds no series"),
        ("time,x\n10:00,1\n10:01,2\nTotal,3\n", "line 4: 'Total' looks like a summary"),
        ("1\n2\n\n3\n", "line 4: follows an empty line"),
        ("x\n#DIV/0!\n1\n2\n", "line 2: '#DIV/0!' in column 'x' is not a number"),
        ('x\n""\n1\n2\n', "line 2: is empty"),
        ("1,2\nNaN,3\n", "line 2: a value is missing"),
        ("1,2\n3\n4,5\n", "line 2: has 1 columns"),
        ("0,1\n0.5,2.0\n0.7,3.0\n", "could be a header"),
        ("0,7\n10,3\n20,5\n30,1\n40,2\n", "runs like times.*--time-column 1"),
    ],
)
def test_what_could_be_misread_is_refused(command, text, message):
    Path("series.csv").write_text(text)
    assert re.search(message, command("align series.csv a.csv").err)


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("time,v\n23:59,1.5\n00:00,2.5\n", "--no-time-column", [1.5, 2.5]),
        ("time,v\n10:01,1.5\n10:00,2.5\n", "--time-column time", [2.5, 1.5]),
        ("T,RH\n2.5,6\n1.5,4\n", "--columns T,RH", [[2.5, 6], [1.5, 4]]),
        ("date,v\n01/02/2024,1.5\n02/01/2024,2.5\n", "--day-first", [2.5, 1.5]),
        ("date,v\n01/02/2024,1.5\n02/01/2024,2.5\n", "--no-day-first", [1.5, 2.5]),
        ("level\n1,5\n2,5\n", "--decimal ,", [1.5, 2.5]),
        ("level\n1,5\n2,5\n", "--skip-rows 1", [[1, 5], [2, 5]]),
        ("lap_id,my speed\n1,1.5\n1,2.5\n2,0.5\n", "--columns 'my speed'", [1.5, 2.5, 0.5]),
        ("x,class\n1.5,1\n2.5,2\n", "--columns x", [1.5, 2.5]),
    ],
)
def test_the_flag_that_a_refusal_names_settles_it(command, text, flags, expected):
    Path("series.csv").write_text(text)
    assert flags in command("align series.csv series.csv").err
    np.testing.assert_equal(read_pair(parsed(flags))[0].series.values, np.reshape(expected, (len(expected), -1)))


def parsed(flags):
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    return parser.parse_args(["series.csv", "series.csv", *shlex.split(flags)])


def test_it_says_what_it_read(command):
    Path("track.csv").write_text("lat,lon,id,time\n48.1,11.5,1,0\n48.2,11.6,2,1\n")
    assert (
        "1 series of length 2, 2 channels ('lat', 'lon'), no labels; ignored 'id'"
        in command("align track.csv track.csv").out
    )


def test_it_writes_and_draws_the_path(command):
    outcome = command("align a.csv b.npy --metric erp --band 2 -o path.csv --plot figure.png --json")
    expected = gd.align(X, Y, "erp", band=2)
    assert outcome.json["distance"] == expected.distance
    assert np.loadtxt("path.csv", int, delimiter=",").tolist() == expected.path.tolist()
    assert Path("figure.png").read_bytes().startswith(PNG)


def test_fast_says_that_it_is_approximate(command):
    out = command("align a.csv b.npy --fast 0 --cost absolute -o path.npy").out
    assert "approximated by FastDTW" in out
    assert "distance  12\n" in out
    assert np.load("path.npy").tolist() == gd.fastdtw(X, Y, radius=0, cost="absolute").path.tolist()


def test_channels_with_the_same_headings_are_matched_in_any_order(command):
    Path("c.csv").write_text("time,x,y,z\n0,1,5,7\n1,2,9,7\n2,0,3,8\n")
    Path("d.csv").write_text("Y,Z,time,X\n5,7,0,1\n9,7,1,2\n3,8,2,0\n")
    assert command("align c.csv d.csv --json").json["distance"] == 0


def test_columns_are_picked_by_heading_or_number(command):
    Path("c.csv").write_text("who,x,y\nann,1,5\nann,2,9\n")
    Path("d.csv").write_text("who,x,y\nbob,4,5\nbob,6,9\n")
    assert command("align c.csv d.csv --columns x,3 --band 0 --json").json["distance"] == 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.csv b.npy --fast 1 --band 2", "--fast applies only"),
        ("a.csv b.npy --fast -1", "--fast must be at least 0"),
        ("a.csv b.npy -o a.csv", "also an input"),
        ("a.csv b.npy --plot figure.doc", "must end in"),
        ("a.csv plain.csv", "a.csv has 1 channels and plain.csv has 2"),
        ("a.csv data.npy", "--channels-first"),
    ],
)
def test_bad_input_is_named(command, line, message):
    status, _, err = command(f"align {line}")
    assert status == 2
    assert message in err


def test_a_missing_matplotlib_is_reported_before_any_work(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, _, err = command("align a.csv b.npy -o path.csv --plot figure.png")
    assert (status, Path("path.csv").exists()) == (2, False)
    assert "plot extra" in err


def test_the_figure_shows_each_channel_and_the_path():
    x, y = walks(0, [30, 40], 2)
    path = gd.align(x, y).path
    *channels, table = plot_alignment(x, y, path, ["a", "b"], "title").axes
    assert [len(axes.lines) for axes in channels] == [len(path) + 2] * 2
    assert table.lines[-1].get_xydata().tolist() == path[:, ::-1].tolist()


def test_the_study_gives_tables_and_figures(command):
    Path("sets/Small").mkdir(parents=True)
    for part, series in (("TRAIN", X), ("TEST", Y)):
        np.savetxt(f"sets/Small/Small_{part}.tsv", [[1, *series]], delimiter="\t")
    found = command("study fastdtw sets --sets Small --longest 200 -o figures --json").json
    assert found["errors"]["Small"]["fastdtw"] == pytest.approx([100 / 35, 0, 0, 0, 0])
    assert found["lengths"] == [10, 30, 100, 200]
    assert [Path(name).read_bytes()[:4] for name in found["figures"]] == [PNG, PNG]
    rows = [line.split() for line in command("study fastdtw sets --sets Small --longest 100").out.splitlines()]
    assert ["Band,", "Small", "60.0"] in [row[:3] for row in rows]
    assert "no set named 'GunPoint'" in command("study fastdtw sets").err
    assert command("study").status == 2


@pytest.mark.parametrize(
    ("flags", "distance"),
    [
        ("--steps asymmetric --open-begin true --open-end True --per-length", 1 / 3),
        ("--open-begin 0,3 --open-end 2", 1),
        ("--steps symmetric2 --open-end false", 11),
    ],
)
def test_step_patterns_and_open_ends(command, flags, distance):
    np.save("query.npy", [1.0, 3, 2])
    np.save("series.npy", [5.0, 0, 1, 1, 4, 2, 2, 6])
    assert command(f"align query.npy series.npy --cost absolute --json {flags}").json["distance"] == distance


@pytest.mark.parametrize("text", ["1,0,4\n2,inf,-1\n", "a;b;c\n1,0;0;4\n2;2;-1\n", ",0,1,2\n0,1,0,4\n1,2,2,-1\n"])
def test_a_matrix_of_costs(run, text):
    Path("costs.csv").write_text(text)
    assert run("align --costs costs.csv -o path.npy --json").json["distance"] == 0
    assert np.load("path.npy").tolist() == [[0, 0], [0, 1], [1, 2]]


@pytest.mark.parametrize(
    "line", ["--costs a.npy", "--costs a.npy --table", "a.npy a.npy --table", "a.npy a.npy --table --metric msm"]
)
def test_the_plot_has_the_table_under_the_path(run, line):
    np.save("a.npy", np.random.default_rng(0).random((9, 2)))
    assert run(f"align {line} --band 1 --plot plot.svg").status == 0
    assert "<image" in Path("plot.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("costs.csv", "give two series"),
        ("--costs costs.csv costs.csv", "one matrix with --costs"),
        ("--costs costs.csv --metric erp", "takes no --metric erp"),
        ("--costs costs.csv --fast 0", "--fast applies to series"),
        ("--costs costs.csv --table", "--table needs --plot"),
        ("--costs costs.csv", "costs.csv: row 2 of the matrix has no cost in column 2"),
    ],
)
def test_what_costs_refuses(run, line, message):
    Path("costs.csv").write_text("1,0,4\n2,,1\n")
    assert message in run(f"align {line}").err
