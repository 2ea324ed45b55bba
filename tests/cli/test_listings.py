"""The commands whose result is a table, and ids in CSV output."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import cpu_ref
import gpudist
from gpudist.estimators import KMeans, KNeighborsClassifier
from gpudist.files.output import inert
from tests.cli.samples import SERIES

IDS = ["=1+1", "007", "north, east", "Zürich", "12"]
WRITTEN_IDS = ["'=1+1", "'007", "north, east", "Zürich", "12"]


@pytest.fixture
def named(run):
    """SERIES with IDS, as long.csv."""
    steps = np.tile(np.arange(12), 5)
    pd.DataFrame({"id": np.repeat(IDS, 12), "time": steps, "value": SERIES.ravel()}).to_csv("long.csv", index=False)


def rows_of(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    "text",
    ["=A1", "+1", "-x", "@x", " =1", "007", "1e5", "1-2", "1.10", "MAR1", "Sept-2", "true", "'a", "9" * 12],
)
def test_text_that_a_spreadsheet_would_change_is_marked(text):
    assert inert(text) == f"'{text}"


@pytest.mark.parametrize(
    ("text", "written"), [("a;=1", "a;'=1"), ("a\n @x", "a\n' @x"), ("\t=1", "'\t'=1"), ("a;b", "a;b")]
)
def test_no_formula_appears_where_a_spreadsheet_splits_at_another_delimiter(text, written):
    assert inert(text) == written


@pytest.mark.parametrize("text", ["", "0", "-1", "12", "pump 3", "May", "Émile", "a=b"])
def test_other_text_is_left_alone(text):
    assert inert(text) == text


def test_matrix_heads_rows_and_columns_with_ids(run, named):
    assert run("matrix long.csv data.npy -o out.csv").status == 0
    header, *rows = rows_of("out.csv")
    assert (header, [row[0] for row in rows]) == (["id", *"01234"], WRITTEN_IDS)
    expected = gpudist.cdist(gpudist.load("long.csv").series, SERIES)
    np.testing.assert_array_equal([list(map(float, row[1:])) for row in rows], expected)
    run("matrix long.csv data.npy --no-ids -o out.csv")
    np.testing.assert_array_equal(np.loadtxt("out.csv", delimiter=","), expected)
    assert "needs a .csv" in run("matrix long.csv --ids -o out.npy").err


def test_a_condensed_matrix_names_each_pair(run, named):
    run("matrix long.csv --condensed -o out.csv")
    header, *rows = rows_of("out.csv")
    matrix = cpu_ref.cdist(SERIES)
    assert (header, len(rows)) == (["first", "second", "distance"], 10)
    for first, second, distance in rows:
        assert float(distance) == pytest.approx(matrix[WRITTEN_IDS.index(first), WRITTEN_IDS.index(second)])


def test_knn_within_one_file(run, named):
    assert run("knn long.csv -k 2 --band 1 -o out.csv").status == 0
    header, *rows = rows_of("out.csv")
    matrix = cpu_ref.cdist(SERIES, band=1) + np.diag([np.inf] * 5)
    assert header == ["query", "rank", "neighbour", "distance"]
    nearest = [(query, rank, other) for query in range(5) for rank, other in enumerate(matrix[query].argsort()[:2], 1)]
    assert [row[:3] for row in rows] == [[WRITTEN_IDS[i], str(rank), WRITTEN_IDS[j]] for i, rank, j in nearest]
    assert [float(row[3]) for row in rows] == pytest.approx([matrix[i, j] for i, _, j in nearest])


def test_knn_prints_its_rows_with_labels(run):
    columns = run("knn test.tsv train.tsv --json").json["columns"]
    assert (columns["neighbour"], columns["neighbour_label"]) == ([0, 1, 1, 0], ["1", "2", "2", "1"])
    assert "first 20 follow" in run("knn data.npy data.npy -k 5").out


def test_classify_votes_like_the_estimator(run):
    random = np.random.default_rng(1)
    series, labels = random.normal(size=(60, 8)), random.choice(["c", "a", "b"], 60)
    for name, part in ("a.csv", slice(30)), ("b.csv", slice(30, None)):
        pd.DataFrame(series[part], index=labels[part]).to_csv(name, header=False)
    expected = KNeighborsClassifier(4).fit(series[:30], labels[:30]).predict(series[30:])
    assert run("classify a.csv b.csv -k 4 --json").json["predictions"] == expected.tolist()


def test_znormalize(run):
    assert "z-normalised" in run("matrix data.npy train.tsv --znormalize -o out.npy").out
    other = gpudist.znormalize(gpudist.load("train.tsv").series)
    np.testing.assert_array_equal(np.load("out.npy"), gpudist.cdist(gpudist.znormalize(SERIES), other))
    np.save("a.npy", SERIES[0])
    np.save("b.npy", 4 * SERIES[0] + 16)
    assert run("align a.npy b.npy --znormalize --json").json["distance"] == pytest.approx(0, abs=1e-12)


def test_cluster(run, named):
    report = run("cluster long.csv -k 2 --band 2 --seed 3 --centres centres.npy --json").json
    model = KMeans(2, band=2, random_state=3).fit(gpudist.load("long.csv").series)
    assert report["columns"] == {"series": IDS, "cluster": model.labels_.tolist()}
    assert (report["inertia"], report["sizes"]) == (model.inertia_, np.bincount(model.labels_).tolist())
    np.testing.assert_array_equal(np.load("centres.npy"), model.cluster_centers_)


@pytest.mark.filterwarnings("always")
def test_a_warning_is_one_line_in_the_commands_terms(run):
    np.save("same.npy", np.ones((5, 8)))
    status, _, err = run("cluster same.npy -k 3")
    assert (status, err.count("\n")) == (0, 1)
    assert err.startswith("gpudist cluster: warning: same.npy holds only 1 series")
    assert err.endswith("fewer than -k 3\n")


def test_centres_of_unequal_lengths_load_again(run):
    assert run("cluster train.tsv -k 2 --centres centres.npy").status == 0
    assert sorted(map(list, gpudist.load("centres.npy").series)) == [[0, -5, 0], [0, 0, 5, 0]]


def test_search(run):
    series = np.random.default_rng(2).normal(size=200)
    series[50:62], series[120:132] = SERIES[0], 3 * SERIES[0] + 1
    series[100] = np.nan
    np.savetxt("query.csv", SERIES[0])
    np.savetxt("series.csv", series)
    columns = run("search query.csv series.csv -k 2 --json").json["columns"]
    assert sorted(zip(columns["start"], columns["stop"], strict=True)) == [(50, 62), (120, 132)]
    assert run("search query.csv series.csv --radius 0.001 --json").json["columns"] == columns
    assert run("search query.csv series.csv --no-znormalize -o out.csv").status == 0
    assert rows_of("out.csv") == [["start", "stop", "distance"], ["50", "62", "0.0"]]
    np.savetxt("slow.csv", series.repeat(2))
    columns = run("search query.csv slow.csv --any-length --json").json["columns"]
    assert columns == {"start": [101], "stop": [123], "distance": [0]}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("knn data.npy -k 5", "-k 5, but data.npy has only 4 series"),
        ("knn one.npy", "name it as a second file"),
        ("search one.npy one.npy --any-length --znormalize", "search: --any-length compares"),
        ("knn data.npy -k 0", "-k must"),
        ("knn data.npy -o out.npy", "must end in one of .csv, .tsv"),
        ("knn data.npy train.tsv -o train.tsv", "is also an input"),
        ("knn data.npy --znormalize --cost haversine", "--znormalize would change"),
        ("cluster data.npy -k 6", "holds only 5 series"),
        ("cluster data.npy -k 2 --centres data.npy", "is also an input"),
    ],
)
def test_bad_input(run, line, expected):
    np.save("one.npy", SERIES[:1])
    status, _, err = run(line)
    assert status == 2
    assert expected in err


def test_json_gives_null_for_a_neighbour_with_no_path(run):
    Path("ragged.csv").write_text("0.5,2,3\n1.5,2,3,4,5,6,7,8\n0.5,2,3\n")
    found = run("knn ragged.csv -k 2 --steps asymmetric --no-labels --json").json
    assert found["columns"]["distance"][:2] == [0, None]
