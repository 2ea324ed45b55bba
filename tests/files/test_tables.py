"""How a table becomes series: what is decided, what is refused, and whether the advice is right."""

import os
import shlex
import sys
import threading
import tracemalloc
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpudist as gd
from gpudist.cli import main

NAN = np.nan


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.csv"

    def read(content, **options):
        path.write_bytes(content.encode())
        return gd.load(path, **options)

    return read


def text_of(rows, header=""):
    return header + "\n" * bool(header) + "".join(",".join(map(str, row)) + "\n" for row in rows)


COUNTS = [[512, 498, 503], [470, 515, 488], [501, 490, 509], [495, 507, 483], [520, 476, 499], [489, 502, 511]]
CLASSED = [[1 + at % 2, *row] for at, row in enumerate(COUNTS)]
PRICES = [[start, start + 0.5, start - 0.25] for start in (100, 250, 37, 980, 55)]
LEVELS = [0.5, 0.7, 0.2, 0.1, 0.9, 0.4]
PANEL = "firm,sales,year,cost\nA,1,2001,2\nA,3,2002,5\nB,5,2011,6\nB,7,2012,9\n"
ACTIVITY = "id,time,v,activity\n1,0,0.5,2\n1,1,0.7,2\n2,0,0.9,1\n2,1,0.3,1\n"
HOURS = "id,hour,v\na,23,1\na,0,2\n"

# Each file can be read in several ways. Its message must name each of the options, which give the series beside them.
DOUBTS = {
    "walks from zero": (
        "0.0,0.4,1.1\n0.0,-0.3,-0.9\n",
        {"labelled=False": [[0, 0.4, 1.1], [0, -0.3, -0.9]], "labelled=True": [[0.4, 1.1], [-0.3, -0.9]]},
    ),
    "prices from 100": ("100,101.5,99\n100,98,97.5\n", {"labelled=False": [[100, 101.5, 99], [100, 98, 97.5]]}),
    "prices from whole numbers": (text_of(PRICES), {"labelled=False": PRICES}),
    "words last": ("0.5,1,up\n2,3,down\n", {"label_column=3": [[0.5, 1], [2, 3]]}),
    "a header of equal words": ("a,b,b\n1,2,3\n2,4,5\nc,6,7\n", {"skip_rows=1": [[2, 3], [4, 5], [6, 7]]}),
    "a fraction first": ("0.25,1,2\n", {"labelled=False": [[0.25, 1, 2]], "label_column='last'": [[0.25, 1]]}),
    "months for headings": (
        "Jan,Feb,Mar\n1,7,3\n2,4,5\n",
        {
            "labelled=False": [[1, 7, 3], [2, 4, 5]],
            "labelled=True": [[7, 3], [4, 5]],
            "by_column=True": [[1, 2], [7, 4], [3, 5]],
        },
    ),
    "a class among counts": (text_of(CLASSED, "V1,V2,V3,V4"), {"label_column='V1'": COUNTS, "labelled=False": CLASSED}),
    "a class after counts": (text_of([*row[1:], row[0]] for row in CLASSED), {"label_column=4": COUNTS}),
    "a class among fractions": ("V1,V2,V3\n" + "1,0.5,1.5\n2,0.5,1.5\n" * 3, {"label_column='V1'": [[0.5, 1.5]] * 6}),
    "column numbers": (
        "0,1,2,3,4\n1,5,5,5,5\n2,6,6,6,6\n",
        {"skip_rows=1": [[5] * 4, [6] * 4], "skip_rows=0": [[1, 2, 3, 4], [5] * 4, [6] * 4]},
    ),
    "an odd heading": (
        "x0,x1,x2,y\n1,2,3,1\n",
        {"label_column='y'": [[1, 2, 3]], "columns=['x0', 'x1', 'x2']": [[1, 2, 3]]},
    ),
    "an odd heading among many": (
        text_of([range(9)], "x0,x1,x2,x3,age,x4,x5,x6,x7"),
        {"columns=['1-4', '6-9']": [[0, 1, 2, 3, 5, 6, 7, 8]]},
    ),
    "headings sorted as text": (
        "x1,x10,x2\n1,2,3\n",
        {"columns=['x1', 'x2', 'x10']": [[1, 3, 2]], "columns=['x1', 'x10', 'x2']": [[1, 2, 3]]},
    ),
    "steps and values": (text_of(enumerate(LEVELS, 1)), {"time_column=1 and by_column=True": [LEVELS]}),
    "uneven steps and two values": (
        text_of((at * at, level, -level) for at, level in enumerate(LEVELS)),
        {"time_column=1 and by_column=True": [LEVELS, np.negative(LEVELS)]},
    ),
    "names and values": ("a,1\na,2\nb,3\nb,4\n", {"id_column=1": [[1, 2], [3, 4]]}),
    "a long table with no header": (
        text_of((name, t, level) for name in (1, 2) for t, level in enumerate(LEVELS)),
        {"id_column=1 and time_column=2": [LEVELS] * 2},
    ),
    "quarters": (
        "quarter,income,savings\n2020 Q2,1,2\n2020 Q1,3,4\n",
        {"by_column=True": [[3, 1], [4, 2]], "by_column=False": [[1, 2], [3, 4]]},
    ),
    "months by name": (
        "month,north,south\nJan,1,2\nFeb,3,4\n",
        {"by_column=True": [[1, 3], [2, 4]], "labelled=True": [[1, 2], [3, 4]]},
    ),
    "years by month": (
        "year,jan,feb\n2001,1.5,2.5\n2002,3.5,2\n",
        {
            "id_column='year' and by_column=False": [[1.5, 2.5], [3.5, 2]],
            "time_column='year' and by_column=True": [[1.5, 3.5], [2.5, 2]],
        },
    ),
    "dates in pandas' index": (
        ",a,b\n2024-01-02,1,2\n2024-01-01,3,4\n",
        {"by_column=True": [[3, 1], [4, 2]], "by_column=False": [[1, 2], [3, 4]]},
    ),
    "an unknown id": (
        "time,sensor,value\n0,p,5\n1,p,6\n2,q,7\n3,q,8\n",
        {"id_column='sensor'": [[5, 6], [7, 8]], "columns=['value']": [[5, 6, 7, 8]]},
    ),
    "an unknown id with shared times": (
        "time,sensor,value\n0,p,5\n1,p,6\n0,q,7\n1,q,8\n",
        {"id_column='sensor'": [[5, 6], [7, 8]]},
    ),
    "an unknown id of numbers": (
        "sensor,time,value\n1,0,5\n1,1,6\n2,0,7\n2,1,8\n",
        {"id_column='sensor'": [[5, 6], [7, 8]]},
    ),
    "a panel by year": (
        PANEL,
        {
            "id_column='firm'": [[[1, 2], [3, 5]], [[5, 6], [7, 9]]],
            "columns=['sales', 'cost']": [[1, 2], [3, 5], [5, 6], [7, 9]],
        },
    ),
    "a repeated id": (
        "id,a,b\n1,2,3\n1,4,5\n",
        {"id_column='id'": [[[2, 3], [4, 5]]], "by_column=False": [[2, 3], [4, 5]]},
    ),
    "two ids": (
        "shop_id,item_id,t,v\n1,1,0,5\n1,1,1,6\n1,2,0,7\n1,2,1,8\n",
        {"id_column=['shop_id', 'item_id']": [[5, 6], [7, 8]]},
    ),
    "an id for each step": ("lat,lon,id,time\n48,11,1,0\n49,12,2,1\n", {"by_column=True": [[48, 49], [11, 12]]}),
    "days of hours": (
        "id,date,h0,h1,h2,h3,h4\n1,2024-01-01,1,2,3,4,5\n",
        {"by_column=False": [[1, 2, 3, 4, 5]], "id_column='id'": [[[1, 2, 3, 4, 5]]]},
    ),
    "a class in a long table": (
        ACTIVITY,
        {
            "label_column='activity'": [[0.5, 0.7], [0.9, 0.3]],
            "columns=['v']": [[0.5, 0.7], [0.9, 0.3]],
            "columns=['v', 'activity']": [[[0.5, 2], [0.7, 2]], [[0.9, 1], [0.3, 1]]],
        },
    ),
    "variables in rows": (
        "id,t,name,v\na,0,x,1\na,0,y,2\na,1,x,3\na,1,y,4\n",
        {"id_column=['id', 'name']": [[1, 3], [2, 4]]},
    ),
    "two times": ("id,step,time,v\na,1,0.7,1\na,0,0.5,2\n", {"time_column='step'": [[2, 1]]}),
    "dates that repeat": ("when,sensor,v\n2024-01-01,a,5\n2024-01-01,b,6\n", {"id_column='sensor'": [[5], [6]]}),
    "a time twice": ("id,t,v\na,0,1\na,0,2\n", {"time_column=False": [[1, 2]]}),
    "day or month first": (
        "date,v\n01/02/2024,1\n02/01/2024,2\n",
        {"day_first=True": [[2, 1]], "day_first=False": [[1, 2]]},
    ),
    "the day of each recording": (
        "label,taken,t0,t1,t2,t3,t4\nup,2024-01-01,5,4,3,2,1\n",
        {"by_column=False": [[5, 4, 3, 2, 1]]},
    ),
    "a place before dates": (
        "name,Lat,1/30/20,1/31/20,2/1/20\na,33.9,0,1,2\n",
        {"columns=['1/30/20', '1/31/20', '2/1/20']": [[0, 1, 2]]},
    ),
    "a total after months": ("name,Jan,Feb,Total\na,1,2,3\n", {"columns=['Jan', 'Feb']": [[1, 2]]}),
    "points for thousands": (
        "date;sales\n30.01.2024;1.234\n31.01.2024;987\n",
        {"decimal=','": [[1234, 987]], "decimal='.'": [[1.234, 987]]},
    ),
    "decimals or thousands": (
        "a\t1,234\t5\nb\t6\t7\n",
        {"decimal=','": [[1.234, 5], [6, 7]], "decimal='.'": [[1234, 5], [6, 7]]},
    ),
}


def options_in(advice):
    return eval(f"dict({advice.replace(' and ', ', ')})")


@pytest.mark.parametrize(("content", "readings"), DOUBTS.values(), ids=DOUBTS)
def test_following_the_advice_gives_each_reading(read, content, readings):
    with pytest.raises(ValueError, match=r"data\.csv") as refusal:
        read(content)
    for advice, expected in readings.items():
        assert advice in str(refusal.value)
        np.testing.assert_equal(list(read(content, **options_in(advice)).series), expected)


def flags_for(advice):
    for name, value in options_in(advice).items():
        flag = name.replace("labelled", "labels").replace("_", "-")
        text = shlex.quote(",".join(value) if isinstance(value, list) else str(value))
        yield f"--{flag}" if value is True else f"--no-{flag}" if value is False else f"--{flag} {text}"


@pytest.mark.parametrize(("content", "readings"), DOUBTS.values(), ids=DOUBTS)
def test_the_command_line_gives_the_same_advice_as_flags(tmp_path, monkeypatch, capsys, content, readings):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text(content)
    assert main(["check", "data.csv"]) == 2
    message = capsys.readouterr().err
    for advice, expected in readings.items():
        assert " and ".join(flags_for(advice)) in message
        assert main(shlex.split(f"matrix data.csv -o d.npy --device cpu {' '.join(flags_for(advice))}")) == 0
        np.testing.assert_equal(np.load("d.npy"), gd.cdist(expected, channels_first=False))


@pytest.mark.parametrize(
    ("content", "readings"),
    [
        (
            HOURS,
            {
                "time_column='hour'": [[2, 1]],
                "time_column=False": [[1, 2]],
                "columns=['hour', 'v']": [[[23, 1], [0, 2]]],
            },
        ),
        (
            text_of((("a", level, 5 - t) for t, level in enumerate(LEVELS)), "id,v,n"),
            {"time_column='n'": [LEVELS[::-1]], "columns=['v']": [LEVELS]},
        ),
        ("id,at,v\na,1700000000,1\na,1700000062,2\na,1700000121,3\n", {"time_column='at'": [[1, 2, 3]]}),
        ("id,year,month,v\na,2001,12,1\na,2002,1,2\n", {"columns=['v']": [[1, 2]]}),
        ("id,kind,v\na,x,1\na,y,2\na,x,3\n", {"columns=['v']": [[1, 2, 3]]}),
    ],
)
def test_advice_on_long_tables_holds_for_files_and_frames(read, content, readings):
    frame = pd.DataFrame([line.split(",") for line in content.split()[1:]], columns=content.split()[0].split(","))
    for advice, expected in readings.items():
        own = advice.replace("time_column", "time").replace("columns", "values")
        for call, words in (
            (lambda **more: read(content, id_column="id", **more), advice),
            (lambda **more: gd.from_long(frame, id="id", **more), own),
        ):
            with pytest.raises(ValueError, match="Pass") as refusal:
                call()
            assert words in str(refusal.value)
            np.testing.assert_equal(list(call(**options_in(words)).series), expected)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("date,price\n2024-01-03,2.5\n2024-01-02,1.5\n", {}, [[1.5, 2.5]]),
        ("2024-01-03,2.5\n2024-01-02,1.5\n", {}, [[1.5, 2.5]]),
        ("country,code,2001,2002,2003\nNorland,NOR,1,2,3\nSudland,SUD,4,5,6\n", {}, [[1, 2, 3], [4, 5, 6]]),
        ('id,t,note,v\na,0,"first\nsecond",1.5\na,1,ok,2.5\n', {}, [[1.5, 2.5]]),
        ("t10,t2,t1,label\n3,2,1,up\n", {}, [[1, 2, 3]]),
        ("ID,T,V\na,1,5\na,0,4\nb,0,6\nb,1,7\n", {}, [[4, 5], [6, 7]]),
        ('id t v w\na 0 1 ""\na 1 2 3 \n', {"columns": "v"}, [[1, 2]]),
        ("id,when,T,RH\na,0,9,1\na,1,8,2\n", {"time_column": "when"}, [[[9, 1], [8, 2]]]),
        ("id,born,v\na,1990-01-01,2\na,1990-01-01,1\n", {"id_column": "id", "columns": "v"}, [[2, 1]]),
        ("id|t|v\na|1|5\na|0|4\n", {}, [[4, 5]]),
        ("1,05\n-2,5\n3\n", {}, [[1.05, -2.5, 3]]),
        ("x;y\n48.123;11.456\n48.124;11.457\n", {"by_column": True}, [[48.123, 48.124], [11.456, 11.457]]),
        ("Report\r\rlabel;t0;t1;\ra;1;2;\rb;3;4;\r", {}, [[1, 2], [3, 4]]),
        ("  1 0.5 2\r  2 3.5 4\r", {}, [[0.5, 2], [3.5, 4]]),
        ('# a 2" pipe\nlabel,t0,t1\na,1,2\n"b",3,4\n', {}, [[1, 2], [3, 4]]),
        ("price\n1.5\n2.5\n", {}, [[1.5, 2.5]]),
        ("Year,Sunspots\n1700,5\n1701,11\n", {}, [[5, 11]]),
        ("Time,Date,v\n09:00,14/01/2024,3\n11:00,13/01/2024,2\n9:30,13/01/2024,1\n", {}, [[1, 2, 3]]),
        ("id,t,v,Remarks\na,0,1,\na,1,2,\n", {}, [[1, 2]]),
        ("item_id,timestamp,target\na,1,5\na,0,4\n", {}, [[4, 5]]),
        ("id,when,v\na,2024-01-02,5\na,2024-01-01,4\n", {}, [[4, 5]]),
        ("id,t,v\nNA,0,1\nNA,1,2\ntrue,0,3\nTRUE,0,4\n", {}, [[1, 2], [3], [4]]),
        ("id,t,v\ntrue,0,1\ntrue,1,2\nTRUE,0,4\n", {}, [[1, 2], [4]]),
        ("id,t,v\nLe Caf\u00e9,0,1\nLe\u00a0Cafe\u0301,1,2\n", {}, [[1, 2]]),
        ("id,t,v\n a,0,1\na ,1,2\n", {}, [[1, 2]]),
        (f"id,t,v\n1,{2**60 + 1},2\n,,\n1,{2**60},3\n", {}, [[3, 2]]),
        ("date,101,205\n2024-01-01,1,2\n2024-01-02,3,4\n", {"by_column": True}, [[1, 3], [2, 4]]),
        ("day,a\n1,5\n2,7\n", {"by_column": True}, [[5, 7]]),
        ("firm,sales,year\nA,3,2001\nA,4,2002\nB,3,2011\nB,4,2012\n", {"id_column": "firm"}, [[3, 4], [3, 4]]),
        ('a,"1,234.5",2\nb,3,4\n', {}, [[1234.5, 2], [3, 4]]),
        ("a;1.234,5;2\nb;3;4\n", {}, [[1234.5, 2], [3, 4]]),
        ("a;1;2\n" * 40 + "b;0,5;1\n", {}, [[1, 2]] * 40 + [[0.5, 1]]),
        ("a,1,2\n" * 40 + "b,1,2,3\n", {}, [[1, 2]] * 40 + [[1, 2, 3]]),
        ("0,1,2,up\n5,6,7,up\n", {"label_column": "last"}, [[0, 1, 2], [5, 6, 7]]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_the_data_decides_needs_no_advice(read, content, options, expected):
    assert [series.tolist() for series in read(content, **options).series] == expected


def test_a_file_of_the_archive_has_labels_even_if_they_are_all_one(tmp_path):
    (tmp_path / "Set_TEST.tsv").write_text("1\t0.5\t2\n1\t3\t4\n")
    assert gd.load(tmp_path / "Set_TEST.tsv").labels.tolist() == [1, 1]


DAYS = [datetime(2024, 5, 13), datetime(2023, 12, 31), datetime(2024, 6, 2)]
MONTHS, HOURS_LATER = [day.replace(day=1) for day in DAYS], [day + timedelta(hours=13, minutes=5) for day in DAYS]
SPELLINGS = {
    **dict.fromkeys(
        ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%d.%m.%Y", "%d.%m.%y"], DAYS
    ),
    **dict.fromkeys(["%d-%m-%Y", "%d %b %Y", "%d %B %Y", "%B %d, %Y", "%d-%b-%Y", "%G-W%V-%u"], DAYS),
    **dict.fromkeys(["%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%B %Y"], MONTHS),
    **dict.fromkeys(
        ["%Y-%m-%dT%H:%M", "%Y%m%dT%H%M%S", "%Y-%m-%d %H:%M:%SZ", "%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p"], HOURS_LATER
    ),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_dates_in_any_spelling_that_the_file_settles(read, spelling):
    dates = SPELLINGS[spelling]
    data = read("date,v\n" + "".join(f'"{date:{spelling}}",{at}\n' for at, date in enumerate(dates)))
    assert data.series.tolist() == [[1, 0, 2]]
    np.testing.assert_equal(data.times[0], np.array(sorted(dates), "M8[us]"))


def test_times_with_zones_are_in_order_of_their_instants(read):
    assert read("time,v\n2024-10-27T02:30+01:00,1\n2024-10-27T02:45+02:00,2\n").series.tolist() == [[2, 1]]


def long_text(times_by_id, spell=str):
    return text_of(((name, spell(t), t) for name, times in enumerate(times_by_id) for t in times), "id,time,v")


def as_date(day):
    return np.datetime64("2024-01-01") + np.timedelta64(day, "D")


@pytest.mark.parametrize("spell", [str, as_date])
def test_a_time_that_only_other_series_have_is_a_gap(read, spell):
    text = long_text([[1, 2, 3, 5, 6], [1, 3, 4, 5, 6], [5, 6, 7]], spell)
    data = read(text)
    np.testing.assert_equal(data.series, [[1, 2, 3, NAN, 5, 6], [1, NAN, 3, 4, 5, 6], [5, 6, 7]])
    assert str(data.times[0][3]).startswith(str(spell(4)))
    assert list(map(len, read(text, calendar=False).series)) == [5, 5, 3]


def test_weekends_that_all_series_lack_are_no_gaps(read):
    data = read(long_text([[3, 4, 7, 8], [3, 7, 8]], as_date))
    np.testing.assert_equal(data.series, [[3, 4, 7, 8], [3, NAN, 7, 8]])


@pytest.mark.parametrize(("spell", "longest_pause"), [(str, 3), (str, 9), (as_date, 30)])
def test_series_that_share_no_calendar_stay_as_they_are(read, spell, longest_pause):
    fixes = np.random.default_rng(0).integers(1, longest_pause + 1, (6, 50)).cumsum(axis=1)
    np.testing.assert_equal(read(long_text(fixes, spell)).series, fixes)
    assert np.isnan(read(long_text(fixes, spell), calendar=True).series[0]).any()


@pytest.mark.parametrize("spell", [str, as_date])
def test_series_of_different_rates_lack_no_rows(read, spell):
    times = [list(range(0, 20, 2)), list(range(20))]
    np.testing.assert_equal(read(long_text(times, spell)).series, times)


@pytest.mark.parametrize(("spell", "longest_pause"), [(str, 2), (as_date, 2), (as_date, 5)])
def test_series_that_share_only_some_of_their_times_are_refused(read, spell, longest_pause):
    times = np.random.default_rng(0).integers(1, longest_pause + 1, (6, 50)).cumsum(axis=1)
    with pytest.raises(ValueError, match=r"share only \d+% .* calendar=True .* calendar=False"):
        read(long_text(times, spell))
    np.testing.assert_equal(read(long_text(times, spell), calendar=False).series, times)
    spread = read(long_text(times, spell), calendar=True).series[0]
    assert np.isnan(spread).any()
    np.testing.assert_equal(spread[~np.isnan(spread)], times[0])


def test_a_row_of_missing_values_is_no_blank_row(read):
    np.testing.assert_equal(read("1,2\nNaN,NaN\n3,4\n\n", by_column=True).series, [[1, NAN, 3], [2, NAN, 4]])


def test_pandas_index_names_the_series_whatever_blank_rows_follow(read):
    assert read(",t0,t1\n0,1,2\n1,3,4\n\n").ids.tolist() == ["0", "1"]


def test_a_short_row_is_a_short_series_among_rows_with_gaps(read):
    np.testing.assert_equal(
        read("a,1,,3,\na,4,5,6,\nb,7,8,,\nb,9,\nb,1,2,3,\n").series,
        [[1, NAN, 3], [4, 5, 6], [7, 8, NAN], [9], [1, 2, 3]],
    )


def test_no_column_of_fractions_is_offered_as_the_ids(read):
    with pytest.raises(ValueError, match="the rows have times") as refusal:
        read("date,north,south\n2024-01,1.5,2.5\n2024-02,2.5,3.5\n")
    assert "id_column" not in str(refusal.value)


@given(seed=st.integers(0, 999), separator=st.sampled_from(",;\t "), blank=st.sampled_from(["", "\n", "\n \n"]))
def test_any_order_of_rows_and_columns_gives_every_bit(read, seed, separator, blank):
    random = np.random.default_rng(seed)
    series = [random.standard_normal((length, 2)) * 10.0 ** random.integers(-20, 20) for length in (3, 5, 4)]
    steps = [{"id": name, "t": t, "x": x, "y": y} for name, one in enumerate(series) for t, (x, y) in enumerate(one)]
    frame = pd.DataFrame(steps).sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    text = frame.to_csv(index=False, sep=separator, decimal="," if separator == ";" else ".").replace(
        "\n", "\n" + blank, 3
    )
    for data in read(text), gd.from_long(frame, id="id", time="t"):
        order = [data.channels.index(name) for name in "xy"]
        np.testing.assert_equal([one[:, order] for one in data.series], [series[int(name)] for name in data.ids])


def test_the_result_says_what_was_read(read):
    data = read("id,date,x,y,class,note\nb,2024-01-02,1,2,up,ok\nb,2024-01-01,3,4,up,ok\na,2024-01-01,5,6,down,ok\n")
    assert str(data) == "<2 series of length 1 to 2, 2 channels ('x', 'y'), 2 labels ('up', 'down'); ignored 'note'>"
    assert (data.ids.tolist(), data.channels, data.ignored) == (["b", "a"], ["x", "y"], ["note"])
    assert [times.astype("M8[D]").astype(str).tolist() for times in data.times] == [
        ["2024-01-01", "2024-01-02"],
        ["2024-01-01"],
    ]
    assert [times.tolist() for times in read("t,a,b\n1,5,6\n2,7,\n", by_column=True).times] == [[1, 2], [1]]


@pytest.mark.parametrize(
    "content",
    [
        text_of((("x" * 2000 if name == 0 else name, t, 0.5) for name in range(10_000) for t in (0, 1)), "id,t,v"),
        text_of([["x" * 2000, 1, 2]] + [["a", 1, 2]] * 20_000),
        text_of([["a", 1, 2]] * 5000 + [["b", *[1] * 5000]]),
    ],
    ids=["one long id", "one long label", "one long series"],
)
def test_memory_is_in_proportion_to_the_file(read, content):
    read("a,1,2\n")  # This imports pandas.
    tracemalloc.start()
    try:
        read(content)
        assert tracemalloc.get_traced_memory()[1] < 100 * len(content)
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=["a,1,2\nb,3,4\n"], daemon=True).start()
    assert gd.load(tmp_path / "pipe").series.tolist() == [[1, 2], [3, 4]]


STEPS = {"city": ["b", "b", "a", "a"], "day": [1, 1, 1, 2], "t": [1, 0, 0, 0], "v": [1.5, None, 2.5, 3.5]}


@pytest.mark.parametrize(
    ("library", "make"), [("builtins", "dict"), ("pandas", "DataFrame"), ("polars", "DataFrame"), ("pyarrow", "table")]
)
def test_from_long_takes_any_frame_and_several_ids(library, make):
    data = gd.from_long(getattr(pytest.importorskip(library), make)(STEPS), id=["city", "day"], time="t")
    np.testing.assert_equal(data.series, [[NAN, 1.5], [2.5], [3.5]])
    assert data.ids.tolist() == [("b", 1), ("a", 1), ("a", 2)]


def test_from_long_takes_a_masked_value_for_a_gap():
    for values in np.ma.masked_equal([1.5, -999, 3], -999), np.ma.masked_equal([1, -999, 3], -999):
        np.testing.assert_equal(gd.from_long({"id": [1, 1, 1], "v": values}, id="id").series, [[values[0], NAN, 3]])
    with pytest.raises(ValueError, match="row 1: column 'id' has no value"):
        gd.from_long({"id": np.ma.masked_equal([1, 0], 0), "v": [1, 2]}, id="id")


def test_from_long_does_not_override_a_time_index():
    frame = pd.DataFrame({"id": "a", "v": [1, 2]}, pd.DatetimeIndex(["2024-01-02", "2024-01-01"], name="when"))
    with pytest.raises(ValueError, match="Pass time='when' to sort by it, time=False"):
        gd.from_long(frame, id="id")
    assert gd.from_long(frame, id="id", time="when").series.tolist() == [[2, 1]]
    assert gd.from_long(frame, id="id", time=False).series.tolist() == [[1, 2]]


def test_parquet_is_read_like_text(tmp_path):
    pytest.importorskip("pyarrow")
    days, path = pd.date_range("2024", periods=2, tz="UTC"), tmp_path / "data.parquet"
    wide = pd.DataFrame({"a": [1, 2], "b": [3, 4]}, days, dtype=np.float32)
    wide.to_parquet(path)
    with pytest.raises(ValueError, match="Pass by_column=True"):
        gd.load(path)
    np.testing.assert_array_equal(gd.load(path, by_column=True).series, wide.to_numpy().T, strict=True)
    wide.rename_axis(index="date", columns="id").stack().to_frame("v").to_parquet(path)
    assert (gd.load(path).series.tolist(), gd.load(path).ids.tolist()) == ([[1, 2], [3, 4]], ["a", "b"])
    pd.DataFrame({"label": ["up", "down"], "t0": [1, 3], "t1": [2, 4]}).to_parquet(path)
    assert (gd.load(path).series.tolist(), gd.load(path).labels.tolist()) == ([[1, 2], [3, 4]], ["up", "down"])
    path.write_text("a,b\n")
    with pytest.raises(ValueError, match=r"data\.parquet: cannot be read as Parquet"):
        gd.load(path)
