"""A result on its way to being a .npy file, which survives any interruption. docs/large-jobs.md gives the format."""

import errno
import glob
import hashlib
import io
import math
import os
import shutil
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gpudist.calls.dense import Layout
from gpudist.calls.job import Job
from gpudist.calls.large.grid import Grid
from gpudist.calls.output import ALTERNATIVES, gigabytes
from gpudist.calls.tiles import Tile
from gpudist.core.arrays import to_host
from gpudist.measures import checked_options, lookup

FORMAT_VERSION = 1

_MAGIC = b"gpudist partial\n"
_RECORD = struct.Struct("<16sI32sQQ")  # magic, version, fingerprint, and the blocks' height and width
_HEADER_BYTES = 128  # of a .npy file of one or two axes
_BYTES_AT_A_TIME = 2**26


class UnfinishedFile:
    """The values lie where the .npy file will have them, but its header is written last and its name given last."""

    def __init__(self, path: Path, job: Job, layout: Layout, grid: Grid) -> None:
        self._target, self._layout, self._dtype, self._grid = _destination(path, job), layout, job.dtype, grid
        self._end = _HEADER_BYTES + math.prod(layout.shape) * job.dtype.itemsize
        self._fingerprint = fingerprint(job, layout)
        # Another job's checkpoint has another name, so a mistyped option neither reuses nor destroys it.
        self.path = self._target.with_name(f"{self._target.name}.{self._fingerprint.hex()[:12]}.partial")
        self._done = bytearray()

    def __enter__(self) -> "UnfinishedFile":
        self._file = _opened_alone(self.path)
        try:
            with self._naming_the_result():
                if not self._resume():
                    self._begin()
                missing = self._end * self._done.count(0) // len(self._done)
                if missing > (free := shutil.disk_usage(self.path.parent).free):
                    raise OSError(
                        errno.ENOSPC,
                        f"the result needs {gigabytes(missing)}, and its disk has {gigabytes(free)} free. "
                        f"Choose another disk, or {ALTERNATIVES}",
                    )
        except BaseException:
            self.__exit__()
            raise
        self._numbers = {(tile.rows.start, tile.columns.start): number for number, tile in self._numbered(done=False)}
        return self

    def __exit__(self, *_: object) -> None:
        if not self._file.closed:
            with suppress(OSError):  # what it could not write was never marked as done
                self._file.close()
            if self._done and not any(self._done):
                self.path.unlink(missing_ok=True)

    @property
    def finished_pairs(self) -> int:
        return sum(tile.pairs for _, tile in self._numbered(done=True))

    def missing_tiles(self) -> Iterator[Tile]:
        return (tile for _, tile in self._numbered(done=False))

    def write(self, tile: Tile, distances: np.ndarray) -> None:
        number = self._numbers.pop((tile.rows.start, tile.columns.start))
        with self._naming_the_result():
            for position, values in self._layout.runs(tile.rows, tile.columns, distances, tile.mirrored):
                self._write(_HEADER_BYTES + position * self._dtype.itemsize, values.data)
            self._sync()  # a block is marked only once it would survive a power cut
            self._write(self._end + _RECORD.size + number, b"\1")
            self._file.flush()
        self._done[number] = 1

    def finish(self) -> None:
        header = io.BytesIO()
        description = {"descr": self._dtype.str, "fortran_order": False, "shape": self._layout.shape}
        np.lib.format.write_array_header_1_0(header, description)
        assert header.tell() == _HEADER_BYTES
        with self._naming_the_result():
            self._write(0, header.getvalue())
            self._sync()
            if sys.platform == "win32":  # which renames no open file
                self._file.close()
            if self._target.exists():
                shutil.copymode(self._target, self.path)
            self.path.replace(self._target)
            # In this order, a crash leaves either a checkpoint, or a result with a tail that readers ignore.
            os.truncate(self._target, self._end)
            self._file.close()
        for stale in self._target.parent.glob(f"{glob.escape(self._target.name)}.{'[0-9a-f]' * 12}.partial"):
            with suppress(OSError), _opened_alone(stale):  # unless its job is running
                stale.unlink()

    def _numbered(self, *, done: bool) -> Iterator[tuple[int, Tile]]:
        return ((number, tile) for number, tile in enumerate(self._grid.tiles()) if self._done[number] == done)

    def _resume(self) -> bool:
        if os.fstat(self._file.fileno()).st_size < self._end + _RECORD.size:
            return False
        self._file.seek(self._end)
        record, marks = self._file.read(_RECORD.size), self._file.read()
        if not record.startswith(_MAGIC):
            return False
        _, version, found, height, width = _RECORD.unpack(record)
        if version != FORMAT_VERSION:
            raise ValueError(f"{self.path} has format version {version}: finish it with a newer gpudist, or delete it")
        if found != self._fingerprint or not height or not width:
            return False
        grid = replace(self._grid, height=height, width=width)
        if len(marks) != len(grid) or set(marks) - {0, 1}:
            return False
        self._grid, self._done = grid, bytearray(marks)
        return True

    def _begin(self) -> None:
        self._done = bytearray(len(self._grid))
        if self._end <= shutil.disk_usage(self.path.parent).free:  # not every file system has holes
            self._file.truncate(0)
            record = _RECORD.pack(_MAGIC, FORMAT_VERSION, self._fingerprint, self._grid.height, self._grid.width)
            self._write(self._end, record + self._done)
            self._sync()

    def _write(self, position: int, data: bytes | memoryview) -> None:
        self._file.seek(position)
        self._file.write(data)

    def _sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())

    @contextmanager
    def _naming_the_result(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            kept = ". The same call goes on from the finished blocks" if any(self._done) else ""
            raise OSError(error.errno, f"{error.strerror}{kept}", str(self._target)) from error


def fingerprint(job: Job, layout: Layout) -> bytes:
    """A digest of everything that decides the result's bits, and of nothing else, such as the device."""
    rule = job.table.rule
    formulas = [expression.assignments() for expression in (rule.cell, rule.finish)]
    defaults = lookup(job.metric).defaults
    given = checked_options(job.metric, {name: value for name, value in job.options.items() if name in defaults})
    measure = job.metric, sorted((name, value) for name, value in given if value != defaults[name])
    summary = (layout.shape, job.dtype.str, measure, tuple(job.table.window), formulas, job.halved)
    digest = hashlib.sha256(repr(summary).encode() + job.table.parameters.tobytes())
    for series in (job.x,) if job.y is job.x else (job.x, job.y):
        digest.update(repr((series.values.shape, series.values.dtype.str)).encode() + series.offsets.tobytes())
        values = series.values.reshape(-1)
        step = _BYTES_AT_A_TIME // values.itemsize
        for start in range(0, len(values), step):
            digest.update(to_host(values[start : start + step]).data)
    return digest.digest()


def _destination(path: Path, job: Job) -> Path:
    if path.suffix.lower() != ".npy":
        raise ValueError(f"out names a .npy file, so it must end in .npy, not {path.name!r}")
    target = path.resolve()  # a link keeps pointing at the result
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", str(path.parent))
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} exists and is not an ordinary file")
    for series in (job.x, job.y):
        if series.file and target.exists() and os.path.exists(series.file) and target.samefile(series.file):
            raise ValueError(f"{path} holds {series.name}; choose another name for the result")
    return target


def _opened_alone(path: Path) -> BinaryIO:
    """Opens or creates a file, with a lock that dies with the process."""
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666), "r+b")
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            raise BlockingIOError(errno.EAGAIN, "another call is writing this same result", str(path)) from None
    return file
