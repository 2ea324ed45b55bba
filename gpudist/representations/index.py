"""Coefficients computed beforehand, and the proof that they belong to the series that are searched."""

import hashlib
import mmap
import os
import weakref
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gpudist.core.arrays import on_gpu
from gpudist.core.collection import Collection
from gpudist.core.values import Magnitudes
from gpudist.representations.rows import chunks

if TYPE_CHECKING:
    from gpudist.representations.base import Representation

Keys = tuple[np.ndarray, ...]  # what a bound needs to know of some series, a column for each

SAMPLED_SERIES = 16  # few enough to cost a search nothing, even from a disk


class Fingerprint:
    """Recognises a collection. The array or unchanged file that was last checked in full is only sampled."""

    def __init__(self, data: Any, series: Collection) -> None:
        self.shape = len(series), series.longest
        self._sample, self._whole = _digest(_sample(series)), _digest(series)
        self._remember(data)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_array": None}

    def check(self, data: Any, series: Collection) -> None:
        name, (count, length) = series.name, self.shape
        if (len(series), series.shortest, series.longest, series.channels) != (count, length, length, 1):
            raise ValueError(f"the filter is an index of other data than {name}: {count:,} series of {length:,} points")
        known = self._knows(data)
        if _digest(_sample(series)) != self._sample or (not known and _digest(series) != self._whole):
            raise ValueError(f"the filter is an index of other data, or {name} has changed since; build it again")
        if not known:
            self._remember(data)

    def _remember(self, data: Any) -> None:
        self._array = weakref.ref(data) if isinstance(data, np.ndarray) or on_gpu(data) else None
        self._file = _file_stamp(data)

    def _knows(self, data: Any) -> bool:
        same_array = self._array is not None and self._array() is data
        return _file_stamp(data) == self._file and (same_array or self._file is not None)


@dataclass(frozen=True, eq=False, repr=False)
class Index:
    """The filter of an exact Euclidean search. It holds none of the series themselves, and can be pickled."""

    representation: "Representation"
    keys: Keys
    magnitudes: Magnitudes  # found while building, so that a search need not read everything to check it
    fingerprint: Fingerprint

    def __repr__(self) -> str:
        return f"<index of {self.fingerprint.shape[0]:,} series by {self.representation!r}>"


def _file_stamp(data: Any) -> tuple[Any, ...] | None:
    """Tells which part of which version of a file an array maps, if it is such a one."""
    whole = data
    while isinstance(getattr(whole, "base", None), np.ndarray):
        whole = whole.base
    if isinstance(whole, np.memmap) and isinstance(whole.base, mmap.mmap) and whole.filename and whole.mode != "c":
        with suppress(FileNotFoundError):  # a map outlives its file's name
            status = os.stat(whole.filename)
            start = whole.offset + data.ctypes.data - whole.ctypes.data
            return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, start, data.strides, data.dtype.str
    return None


def _sample(series: Collection) -> Collection:
    return series.take(np.linspace(0, len(series) - 1, SAMPLED_SERIES).astype(np.int64))


def _digest(series: Collection) -> bytes:
    digest = hashlib.sha256()
    for _, rows in chunks(series):
        digest.update(rows.data)
    return digest.digest()
