"""The .ts format of aeon and sktime, whose own readers come only with those whole toolkits."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from gpudist.files.contents import Contents
from gpudist.files.labels import label_in
from gpudist.files.long import time_in
from gpudist.files.table import NumberReader, Row, lines_of

_STAMPED_VALUE = re.compile(r"\(([^(),]*),([^(),]*)\)")
_SWITCHES = ("timestamps", "univariate", "equallength", "classlabel", "targetlabel")
_COUNTS = ("dimension", "dimensions", "serieslength")


def read_ts(path: Path) -> Contents:
    lines = ((number, line.strip()) for number, line in enumerate(lines_of(path), 1))
    rows = (Row(path, number, [line]) for number, line in lines if line and line[0] not in "#%")
    tags: dict[str, int] = {}
    classes: set[str] = set()
    for row in rows:
        tag, *words = row.cells[0].split()
        if (tag := tag.lower()) == "@data":
            break
        if not tag.startswith("@"):
            raise row.error("expected a tag such as @classLabel; the series of a .ts file follow a line with @data")
        if tag[1:] in _SWITCHES + _COUNTS:
            tags[tag[1:]] = _setting(row, tag, words[0].lower() if words else "")
        if tag == "@classlabel":
            classes = {str(label_in(word, row)).lower() for word in words[1:]}

    channels = 1 if tags.get("univariate") else tags.get("dimensions") or tags.get("dimension")
    length = tags.get("serieslength") if tags.get("equallength") else None
    series, labels, numbers = [], [], NumberReader()
    for row in rows:
        parts = (_without_stamps(row, numbers) if tags.get("timestamps") else row.cells[0]).split(":")
        if tags.get("classlabel") or tags.get("targetlabel"):
            if len(parts) == 1 or "," in parts[-1]:
                raise row.error("the label is missing; it belongs after the last colon")
            labels.append(label_in(parts.pop(), row))
            if classes and str(labels[-1]).lower() not in classes:
                raise row.error(f"the label {labels[-1]!r} is not among those of @classLabel")
        channels = channels or len(parts)
        if len(parts) != channels:
            raise row.error(f"has {len(parts)} channels between its colons, where the file has {channels}")
        series.append(_series(row, parts, numbers))
        if tags.get("equallength") and len(series[-1]) != (length := length or len(series[-1])):
            raise row.error(f"has {len(series[-1])} points, but @equalLength is true and the length is {length}")
    if not series:
        raise ValueError(f"{path}: holds no series; they belong after a line with @data")
    return Contents(series, labels, padded=False if tags.get("equallength") else None)


def _without_stamps(row: Row, numbers: NumberReader) -> str:
    """Only the order of the values is kept, so it must be the order of their times, and the same in every channel."""
    first, *others = (
        [stamp for stamp, _ in _STAMPED_VALUE.findall(part)] for part in re.split(r"(?<=\))\s*:", row.cells[0])
    )
    if any(stamps and stamps != first for stamps in others):
        raise row.error("its channels have different time stamps; resample them to the same times")
    times = [time_in(row._replace(cells=first), position, numbers) for position in range(len(first))]
    if any(earlier >= later for earlier, later in pairwise(times)):
        raise row.error("its time stamps do not rise; put the values in order of time")
    return _STAMPED_VALUE.sub(r"\2", row.cells[0])


def _setting(row: Row, tag: str, word: str) -> int:
    if tag[1:] in _SWITCHES and word in ("true", "false"):
        return word == "true"
    if tag[1:] in _COUNTS and re.fullmatch("[0-9]{1,18}", word):
        return int(word)
    raise row.error(f"{tag} must be followed by {'a count' if tag[1:] in _COUNTS else 'true or false'}")


def _series(row: Row, parts: list[str], numbers: NumberReader) -> np.ndarray:
    cells = [part.split(",") for part in parts]
    if len(lengths := set(map(len, cells))) > 1:
        raise row.error(f"its channels have {min(lengths)} to {max(lengths)} points; they must be of one length")
    flat = [cell for channel in cells for cell in channel]
    values = numbers.read(row._replace(cells=flat), range(len(flat)))
    return values if len(cells) == 1 else np.ascontiguousarray(values.reshape(len(cells), -1).T)
