"""Tables with one series a line, such as the UCR archive's text files of any vintage."""

import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from gpudist.files.contents import Contents
from gpudist.files.labels import Label, label_in
from gpudist.files.layout import (
    LABEL_HEADINGS,
    SUSPICIOUS_COUNT,
    Choices,
    Layout,
    doubt_about,
    ends_in_digit,
    rises_evenly,
)
from gpudist.files.padding import without_padding
from gpudist.files.table import NumberReader, Row

SUMMARY_LABELS = frozenset(("total", "totals", "sum"))
_LONG_TABLE_RISES = 10  # by chance, the first samples of a class rise so often in a row once in a thousand at most


def read_wide(
    header: Row | None, rows: Iterable[Row], layout: Layout, choices: Choices, *, top_is_settled: bool
) -> Contents:
    numbers, widths, labels, ids = NumberReader(), [], [], []
    series: list[np.ndarray] = []
    for row in rows:
        if not series:
            first = row
        advice = f". If this line is a title or header, pass skip_rows={row.line}" if row is first else ""
        series.append(numbers.read(row, _sample_positions(row, layout, header), advice))
        widths.append(len(series[-1]) + (0 if layout.values else row.width - len(row.cells)))
        if np.isnan(series[-1]).all():
            raise row.error(f"no values{f' follow {reprlib.repr(row.cells[0])}' if layout.label == 0 else ''}{advice}")
        if layout.label is not None:
            labels.append(_label(row, layout))
        if layout.id is not None:
            ids.append(row.cell(layout.id))
    numbers.check_decimal_mark()
    if not top_is_settled and _might_be_header(without_padding(series[0]), series, labels):
        raise doubt_about(first)
    for names in (list(map(str, labels)), ids):
        if names and names[-1].lower() in SUMMARY_LABELS and names.count(names[-1]) == 1:
            raise row.error(f"{names[-1]!r} looks like a summary of the rows above; delete this line or rename it")
    numbered = not header or all(ends_in_digit(header.cell(at)) for at in layout.values or ())
    if choices.by_column is None and (not numbered or max(map(len, series)) < SUSPICIOUS_COUNT + 3):
        _refuse_long_table(header or first, layout, series, labels, ids)
    if choices.labelled is None and not choices.columns and (layout.label is None or layout.guessed):
        _refuse_labels_as_samples(header or first, _sample_positions(first, layout, header), series)

    longest = max(map(len, series))
    for index, (values, width) in enumerate(zip(series, widths, strict=True)):
        if len(values) < longest <= width:  # its last cells are empty
            series[index] = np.append(values, np.full(longest - len(values), np.nan))
    return Contents(series, labels, ids)


def _sample_positions(row: Row, layout: Layout, header: Row | None) -> Sequence[int]:
    if header and row.cells == header.cells:
        raise row.error("the header is repeated; delete this line")
    if header and len(row.cells) > len(header.cells):
        raise row.error(f"has {len(row.cells)} columns, but the header has {len(header.cells)}")
    if layout.values is not None:
        return layout.values
    if layout.label:
        return [at for at in range(len(row.cells)) if at != layout.label]
    return range(layout.label == 0, len(row.cells))


def _label(row: Row, layout: Layout) -> Label:
    text = row.cell(layout.label or 0)
    label = label_in(text, row)
    if layout.guessed and isinstance(label, float):
        raise row.error(
            f"the first column holds {text}, but a class is a whole number or a word. If the file has no labels, pass "
            "labelled=False; if they are elsewhere, label_column='last'; if these are the labels, labelled=True"
        )
    return label


def _refuse_long_table(top: Row, layout: Layout, series: list[np.ndarray], labels: list[Label], ids: list[str]) -> None:
    """A table of (id, time, value) with no telling header would read as a series for each step."""
    if ids and (repeated := Counter(ids).most_common(1)[0])[1] > 1:
        raise top.error(
            f"the id {repeated[0]!r} is on {repeated[1]} rows. If each is one step of a series, "
            f"pass id_column={(layout.id or 0) + 1}; if these are labels, label_column={(layout.id or 0) + 1}; "
            "if each is a series, by_column=False"
        )
    latest: dict[Label, float] = {}
    for label, values in zip(labels if layout.guessed else (), series, strict=False):
        if not values[0] > latest.get(label, -np.inf):
            return
        latest[label] = values[0]
    if latest and len(series) - len(latest) >= _LONG_TABLE_RISES:
        raise top.error(
            "the second column rises like the times of a long table. If it is one, pass id_column=1 and "
            "time_column=2; if each line is a series, labelled=True"
        )


def _refuse_labels_as_samples(top: Row, positions: Sequence[int], series: list[np.ndarray]) -> None:
    """R and pandas head a column of classes like any other: V1, V2, ... or 0, 1, ..."""
    if len(series) < SUSPICIOUS_COUNT or min(map(len, series)) < 2:
        return
    for end, inner in (0, 1), (-1, -2):
        column, beside = (np.array([values[at] for values in series]) for at in (end, inner))
        classes = np.unique(column)
        are_whole = np.isfinite(classes).all() and (classes == classes.round()).all()
        if are_whole and 1 < len(classes) < len(column) and np.mean(abs(beside) > abs(np.trunc(beside))) > 0.5:
            raise top.error(
                f"column {positions[end] + 1} holds only whole numbers, unlike the samples beside it. Pass "
                f"label_column={positions[end] + 1} if they are labels, or else labelled=True or labelled=False"
            )


def _might_be_header(values: np.ndarray, series: list[np.ndarray], labels: list[Label]) -> bool:
    """Whether the first row, though it reads as a series, has the look of column numbers or of a title."""
    if len(series) < 2:
        return False
    if not labels or not isinstance(labels[0], str):
        return rises_evenly(np.append(labels[:1], values))
    label, *others = labels
    if label in others:
        return False
    return (
        str(label).lower() in LABEL_HEADINGS
        or not any(isinstance(other, str) for other in others)
        or len(values) == 1 < len(series[-1])
        or rises_evenly(values)
    )
