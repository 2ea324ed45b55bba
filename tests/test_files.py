"""Reading UCR and .npy files, writing matrices, and the generated data sets."""

import csv
import shutil

import numpy as np
import pytest

import cpu_ref
from gpudist.datasets import cbf, two_patterns
from gpudist.files import load
from gpudist.files.output import matrix_file

CLEAN = "1\t0.5\t-1.25\t3\n2\t4\t5.5\t-6\n"
SERIES = [[0.5, -1.25, 3], [4, 5.5, -6]]
COMMAS = CLEAN.replace("\t", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, **options)

    return read


SAME_DATA = {
    "tabs": CLEAN,
    "commas": COMMAS,
    "commas and blanks": CLEAN.replace("\t", ", "),
    "blanks": "  1.0000000e+000  5.0e-001 -1.25e+000  3 \r\n  2.0000000e+000  4  5.5 -6 \r\n",
    "decimal commas": "1,0;0,5;-1,25;3\n2,0;4;5,5;-6\n",
    "quoted decimal commas": '1,"0,5","-1,25",3\n2,4,"5,5",-6\n',
    "quotes": '"1","0.5","-1.25","3"\n"2","4","5.5","-6"\n',
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "blank rows": "\n" + COMMAS.replace("\n", "\n  \n,,,\n"),
    "trailing separators": COMMAS.replace("\n", ",\n"),
    "header": "activity,t0,t1,t2\n" + COMMAS,
    "numbered header": "Label,0,1,2\n" + COMMAS,
    "padding on every row": CLEAN.replace("\n", "\tNaN\n"),
}


@pytest.mark.parametrize("content", SAME_DATA.values(), ids=SAME_DATA)
def test_every_spelling_gives_the_same_data(read, content):
    data = read(content)
    assert data.series.tolist() == SERIES
    assert data.labels.tolist() == [1, 2]
    assert data.labels.dtype == np.int64


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no series"),
        ("label,t0,t1\n", "holds no series"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("My report\n\n" + CLEAN, "line 1: no values follow 'My report'.*skip_rows=1"),
        ("Report 2024\n" + CLEAN.replace("\t", " "), "line 1: this could be a header"),
        ("0,1,2,3,4\n1,5,5,5,5\n", "line 1: this could be a header"),
        ("label,0.0,0.5,1.0\ncat,1,2,3\n", "line 1: this could be a header"),
        ("land,2001,2002,2003,2004,2005\nPeru,1,2,3,4,5\n", "line 1: this could be a header"),
        ("label,0,1\n1,2,3\nlabel,0,1\n1,2,3\n", "line 3: the header is repeated"),
        (",label,0,1\n0,1,2,3\n", "line 1: the first column is a row index"),
        ("t0,t1,class\n1,2,1\n", "line 1: column 3 is headed 'class'"),
        ("t0,t1,t2\n1,2,3\n", "line 1: .*labelled=False"),
        (COMMAS + "Total,4.5,4.25,-3\n", "line 3: 'Total' looks like a summary"),
        ("\n1,2,oops,4\n", "line 2: 'oops' in column 3 is not a number$"),
        ("cat,err,err\ndog,1,2\n", "line 1: 'err' in column 2"),
        ("0.25,1,2\n", "line 1: .*0.25.*labelled=False"),
        (CLEAN + "\t1\t2\n", "line 3: the label is missing"),
        (CLEAN + "3\tNaN\tNaN\n", "line 3: no values follow '3'"),
        (CLEAN + "3,1,2\n", "line 3: no values follow"),
        ("1 0,5\n", "line 1: '1 0' is split by blanks"),
        ('1,2,3\n"2,4,5\n"3,6,7\n', "line 2: .*quotes"),
        ("1\t1,234\t5\n", "line 1: the comma in '1,234' could mark decimals or thousands"),
        ("1;0,5\n2;1.234\n", "line 1: '0,5' has a comma, but line 2 has a point"),
    ],
)
def test_what_could_be_misread_is_refused_by_file_and_line(read, content, message):
    with pytest.raises(ValueError, match=rf"data\.txt.*{message}"):
        read(content)


def test_skip_rows_settles_what_the_top_lines_are(read):
    assert read("A title\nfrom; somewhere\nlabel,a,b,c\n" + COMMAS, skip_rows=2).series.tolist() == SERIES
    assert read("0,1,2,3,4\n1,5,5,5,5\n", skip_rows=0).labels.tolist() == [0, 1]
    with pytest.raises(ValueError, match="line 3: 'x'"):
        read("A title\n1,2,3\n1,x,3\n", skip_rows=1)


def test_a_file_without_labels(read):
    data = read("t0,t1,t2\n0.5,1,1\n2,3,3\n", labelled=False)
    assert (data.series.tolist(), data.labels) == ([[0.5, 1, 1], [2, 3, 3]], None)
    with pytest.raises(ValueError, match="headed 'label'"):
        read("label,t0\n1,2\n", labelled=False)


def test_padding_and_short_rows_are_ragged_and_gaps_stay(read):
    series = read("1,1,2,NaN,NaN\n1,3\n2,NaN,4,,5\n2,?,NA,6,,\n").series
    np.testing.assert_equal(series, [[1, 2], [3], [np.nan, 4, np.nan, 5], [np.nan, np.nan, 6]])


def test_labels_can_be_words_or_long_integers(read):
    data = read('target,1.5,2\n"up; then down",3,4\n1.0e+00,5,6\ntarget,7,8\n')
    assert data.labels.tolist() == ["target", "up; then down", "1", "target"]
    assert read(f"{2**53},1\n{2**53 + 1},1\n").labels.tolist() == [2**53, 2**53 + 1]
    assert read("caf\u00e9,1\ncafe\u0301,2\n").labels.tolist() == ["caf\u00e9"] * 2


def test_the_archives_files_of_every_vintage(data_folder):
    with (data_folder / "formats" / "EXPECTED.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if not row["file"].endswith((".ts", ".arff"))]
    assert len(rows) == 6
    for row in rows:
        series, labels = load(data_folder / "formats" / row["file"])
        lengths = [len(one) for one in series]
        assert (len(series), max(lengths)) == (int(row["n_series"]), int(row["max_length"]))
        assert labels.tolist() == [float(label) for label in row["labels_as_written"].split()]
        assert series[0][0] == float(row["first_value"])
        assert sum(map(np.nansum, series)) == pytest.approx(float(row["nansum"]), abs=1e-6)
        padding = sum(max(lengths) - length for length in lengths)
        assert padding + sum(np.isnan(one).sum() for one in series) == int(row["n_nan_cells_in_file"])
        if "Dodger" not in row["file"]:  # whose missing values sometimes reach a series' end
            assert min(lengths) == int(row["min_length"])


def test_npy_keeps_its_dtype_and_loses_its_padding(tmp_path):
    array = np.ones((2, 3, 2), np.float32)
    np.save(tmp_path / "a.npy", array)
    data = load(tmp_path / "a.npy")
    np.testing.assert_array_equal(data.series, array, strict=True)
    assert data.labels is None
    array[0, 1:] = array[1, 2, 0] = np.nan
    np.save(tmp_path / "a.npy", array)
    np.testing.assert_equal(load(tmp_path / "a.npy").series, [array[0, :1], array[1]])


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([[1], [1, 2]], dtype=object), "not a complete .npy array of numbers"),
        (np.ones((2, 2), complex), "complex128"),
        (np.ones(3), r"shape \(3,\)"),
        (np.array([[1, 2], [np.nan, np.nan]]), "series 1 is all NaN"),
    ],
)
def test_unusable_npy_files_are_refused(tmp_path, array, message):
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(ValueError, match=rf"a\.npy.*{message}"):
        load(tmp_path / "a.npy")


def test_other_formats_are_refused_by_name():
    with pytest.raises(ValueError, match=r"\.xlsx files are not supported"):
        load("book.xlsx")


@pytest.mark.parametrize("name", ["m.npy", "m.csv", "m.tsv"])
class TestMatrixFile:
    @pytest.mark.parametrize("dtype", [np.float32, np.float64])
    def test_keeps_every_bit(self, tmp_path, name, dtype):
        values = np.random.default_rng(0).random((3, 4), dtype)
        with matrix_file(tmp_path / name, values.shape, values.dtype) as matrix:
            matrix[:] = values
        np.testing.assert_array_equal(load(tmp_path / name, labelled=False).series, values)

    def test_an_interruption_leaves_the_old_file(self, tmp_path, name):
        (tmp_path / name).write_text("old")
        with pytest.raises(KeyboardInterrupt), matrix_file(tmp_path / name, (2, 2), np.dtype(float)):
            raise KeyboardInterrupt
        assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


def test_a_matrix_larger_than_the_disk_is_refused(tmp_path):
    shape = (2, shutil.disk_usage(tmp_path).total)
    with pytest.raises(OSError, match="GB free"), matrix_file(tmp_path / "m.npy", shape, np.dtype(float)):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("generate", "classes"), [(cbf, 3), (two_patterns, 4)])
def test_generated_data_is_seeded_balanced_normalised_and_learnable(generate, classes):
    train, test = generate(120, 1), generate(60, 2)
    np.testing.assert_equal(train, generate(120, 1))
    assert train.series.shape == (120, 128)
    assert np.bincount(train.labels).tolist() == [0] + [120 // classes] * classes
    np.testing.assert_allclose(train.series.mean(axis=1), 0, atol=1e-12)
    np.testing.assert_allclose(train.series.std(axis=1), 1)
    _, nearest = cpu_ref.knn(test.series, train.series, band=12)
    assert 0.9 <= np.mean(train.labels[nearest[:, 0]] == test.labels) <= 1


def test_two_patterns_classes_name_their_steps():
    for series, label in zip(*two_patterns(40), strict=True):
        plateaus = series[1:][np.diff(series) == 0]  # noise never repeats a value
        first_rises, second_rises = plateaus[0] < 0, plateaus[-1] > 0
        assert label == 1 + first_rises + 2 * second_rises


def test_generated_cbf_has_the_archives_classes(data_folder):
    archive, generated = load(data_folder / "ucr" / "CBF" / "CBF_TRAIN.tsv"), cbf(150)
    _, nearest = cpu_ref.knn(archive.series, generated.series, band=12)
    assert np.mean(generated.labels[nearest[:, 0]] == archive.labels) >= 0.9
