"""Weka's .arff, read by SciPy: an attribute for each step, or a relational one with a row for each channel."""

import csv
import io
import re
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from gpudist.files.contents import Contents
from gpudist.files.labels import label_in
from gpudist.files.layout import LABEL_HEADINGS, keyword, unlike_the_samples
from gpudist.files.table import Row, lines_of

# What SciPy lets through from a malformed file, besides its own error.
_MALFORMED = (ValueError, IndexError, NotImplementedError, AssertionError, csv.Error, re.error)


def read_arff(path: Path) -> Contents:
    from scipy.io import arff  # slow to import

    lines = lines_of(path)
    text = io.StringIO("".join(lines))
    try:
        data, meta = arff.loadarff(text)
    except StopIteration:
        raise ValueError(f"{path}: ends before a line with @data; it is not a complete .arff file") from None
    except UnicodeEncodeError:
        raise ValueError(f"{path}: the labels of an .arff file must be ASCII") from None
    except (arff.ArffError, *_MALFORMED) as error:
        line = text.getvalue().count("\n", 0, max(0, text.tell() - 1)) + 1
        cause = "too few values" if isinstance(error, IndexError) else str(error).strip()[:200]
        raise Row(path, line, []).error(f"cannot be read as .arff: {cause}") from None
    if not len(data):
        raise ValueError(f"{path}: holds no series")

    names, kinds = meta.names(), meta.types()
    headings = [name.strip("'") for name in names]
    odd = unlike_the_samples(headings)
    has_label = bool(names) and (
        kinds[-1] == "nominal" or keyword(headings[-1]) in LABEL_HEADINGS or headings[-1] in odd
    )
    if odd and odd[0] != headings[-1]:
        raise ValueError(f"{path}: the attribute {odd[0]!r} is not named like the samples; remove or rename it")
    samples = names[:-1] if has_label else names
    if kinds[: len(samples)] == ["relational"]:
        tables = list(data[samples[0]])
        if len(set(map(len, tables))) > 1 or not _all_numbers(tables[0]):
            raise ValueError(f"{path}: {samples[0]} must hold numbers, and the same number of channels in each series")
        series = np.stack([structured_to_unstructured(table).T for table in tables])
    elif samples and _all_numbers(data[samples]):
        series = structured_to_unstructured(data[samples])
    else:
        raise ValueError(f"{path}: expected numeric attributes or one relational attribute, and then the class")

    rows = _data_rows(path, lines)
    for row in rows:  # SciPy drops values beyond the last attribute without a word
        if (count := _values_in(row.cells[0], series, has_label)) > series[0].size:
            raise row.error(f"has {count} values, but the attributes declare {series[0].size}")
    labels = map(label_in, data[names[-1]].astype(str).tolist(), rows) if has_label else ()
    return Contents(np.ascontiguousarray(series[..., 0] if series.shape[2:] == (1,) else series), list(labels))


def _all_numbers(table: np.ndarray) -> bool:
    return bool(table.dtype.names) and all(table.dtype[name] == np.float64 for name in table.dtype.names or ())


def _data_rows(path: Path, lines: list[str]) -> list[Row]:
    start = next(number for number, line in enumerate(lines, 1) if line.lower().startswith("@data"))
    numbered = enumerate(lines[start:], start + 1)
    return [Row(path, number, [line]) for number, line in numbered if line.strip() and line[0] != "%"]


def _values_in(line: str, series: np.ndarray, has_label: bool) -> int:
    text = line.strip().rstrip(",")
    if has_label and text.endswith(("'", '"')):  # a quoted label may hold commas
        text = text[: text.rfind(text[-1], 0, -1)]
    breaks = text.count("," if "," in text else "\t") + (text.count("\\n") if series.ndim == 3 else 0)
    return breaks + 1 - has_label
