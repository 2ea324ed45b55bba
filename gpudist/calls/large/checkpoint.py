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
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gpudist.calls.dense import Layout
from gpudist.calls.job import Job
from gpudist.calls.large.grid import Grid
from gpudist.calls.output import ALTERNATIVES, gigabytes, is_mapped_from
from gpudist.calls.tiles import Tile
from gpudist.core.arrays import to_host
from gpudist.measures import checked_options, lookup
from gpudist.measures.registry import BUILT_IN

FORMAT_VERSION = 1

_MAGIC = b"gpudist partial\n"
_RECORD = struct.Struct("<16sI32sQQ")  # magic, version, fingerprint, and the blocks' height and width
_HEADER_BYTES = 128  # of a .npy file of one or two axes
_BYTES_AT_A_TIME = 2**26
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # as some network file systems answer


class UnfinishedFile:
    """The values lie where the .npy file will have them, but its header is written last and its name given last."""

    def __init__(self, path: Path, job: Job, layout: Layout, grid: Grid) -> None:
        self._target, self._layout, self._dtype, self._grid = _destination(path, job), layout, job.dtype, grid
        self._end = _HEADER_BYTES + math.prod(layout.shape) * job.dtype.itemsize
        self._job, self._inputs_written = job, _last_written(job)
        self._fingerprint = fingerprint(job, layout)
        # Another job's checkpoint has another name, so a mistyped option neither reuses nor destroys it.
        self.path = self._target.with_name(f"{self._target.name}.{self._fingerprint.hex()[:12]}.partial")
        self._done = bytearray()

    def __enter__(self) -> "UnfinishedFile":
        with ExitStack() as stack, self._naming_the_result():
            self._file = stack.enter_context(_opened_alone(self.path))
            stack.callback(self._discard_if_empty)
            if self._resume():
                self._check_room()
            else:
                self._begin()
            self._closing = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    @property
    def finished_pairs(self) -> int:
        return sum(tile.pairs for tile in compress(self._grid.tiles(), self._done)) if 1 in self._done else 0

    def missing_tiles(self) -> Iterator[Tile]:
        return (tile for tile, done in zip(self._grid.tiles(), self._done, strict=True) if not done)

    def write(self, tile: Tile, distances: np.ndarray) -> None:
        self._refuse_changed_input()
        number = self._grid.number(tile)
        with self._naming_the_result():
            for position, values in self._layout.runs(tile.rows, tile.columns, distances, tile.mirrored):
                self._write(_HEADER_BYTES + position * self._dtype.itemsize, values.data)
            self._sync()  # a block is marked only once it would survive a power cut
            self._write(self._end + _RECORD.size + number, b"\1")
            self._file.flush()
        self._done[number] = 1

    def finish(self) -> np.ndarray:
        if 0 in self._done:
            raise RuntimeError(f"{self._done.count(0):,} blocks of {self._target} never came; make the same call again")
        header = io.BytesIO()
        description = {"descr": self._dtype.str, "fortran_order": False, "shape": self._layout.shape}
        np.lib.format.write_array_header_1_0(header, description)
        assert header.tell() == _HEADER_BYTES
        with self._naming_the_result():
            self._write(0, header.getvalue())
            self._sync()
            if self._target.exists():
                shutil.copymode(self._target, self.path)
            # Until the new name is on the disk, the marks stay. So a crash leaves either a checkpoint, or a result
            # with a tail that readers ignore.
            if sys.platform == "win32":  # which renames no open file
                self._file.close()
                self.path.replace(self._target)
                os.truncate(self._target, self._end)
                source: Path | BinaryIO = self._target
            else:  # by now the name may be another job's
                self.path.replace(self._target)
                _sync_folder(self._target.parent)
                self._file.truncate(self._end)
                source = self._file
            result = np.memmap(source, self._dtype, "r", _HEADER_BYTES, self._layout.shape)
        result.filename = str(self._target)  # type: ignore[misc]
        self._delete_superseded()
        return result

    def _refuse_changed_input(self) -> None:
        """Another program may write a mapped file during the hours of a job. The time of that is only a hint."""
        if (written := _last_written(self._job)) != self._inputs_written:
            if fingerprint(self._job, self._layout) != self._fingerprint:
                raise ValueError(f"{' or '.join(written)} was changed while its distances were being computed")
            self._inputs_written = written

    def _delete_superseded(self) -> None:
        """Other jobs' checkpoints go, unless they are running or much larger: a trial must not cost the real job."""
        largest = 2 * (self._end + _RECORD.size + len(self._done))
        for other in self._target.parent.glob(f"{glob.escape(self._target.name)}.{'[0-9a-f]' * 12}.partial"):
            with suppress(OSError), _opened_alone(other) as file:
                if other.stat().st_size <= largest:
                    _delete(other, file)

    def _discard_if_empty(self) -> None:
        if self._done and 1 not in self._done:
            _delete(self.path, self._file)

    def _check_room(self) -> None:
        """A file system with no holes has already given the file all its room."""
        status, free = os.fstat(self._file.fileno()), shutil.disk_usage(self.path.parent).free
        held = status.st_blocks * 512 if hasattr(status, "st_blocks") else status.st_size
        missing = min(self._end - held, self._end * self._done.count(0) // len(self._done))
        if missing > free:
            needs = f"needs {gigabytes(missing)}{' more' * (1 in self._done)}, and its disk has {gigabytes(free)} free"
            raise OSError(errno.ENOSPC, f"the result {needs}. Make room, choose another disk, or {ALTERNATIVES}")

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
        if len(marks) != len(grid) or marks.count(0) + marks.count(1) != len(marks):
            return False
        self._grid, self._done = grid, bytearray(marks)
        return True

    def _begin(self) -> None:
        self._done = bytearray(len(self._grid))
        self._file.truncate(0)
        self._check_room()
        record = _RECORD.pack(_MAGIC, FORMAT_VERSION, self._fingerprint, self._grid.height, self._grid.width)
        self._write(self._end, record + self._done)
        self._sync()
        _sync_folder(self.path.parent)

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
            kept = ". The same call goes on from the finished blocks" if 1 in self._done else ""
            raise OSError(error.errno, f"{error.strerror}{kept}", str(self._target)) from error


def fingerprint(job: Job, layout: Layout) -> bytes:
    """A digest of everything that decides the result's bits, and of nothing else, such as the device."""
    rule = job.table.rule
    formulas = [expression.assignments() for expression in (rule.cell, rule.finish)]
    if job.metric not in BUILT_IN:  # whose name says nothing of the rest of the rule
        rest = filter(None, (rule.top_border, rule.left_border, rule.fold))
        formulas += [expression.assignments() for expression in rest]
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


def _last_written(job: Job) -> dict[str, int]:
    times = {}
    for file in filter(None, (job.x.file, job.y.file)):
        with suppress(OSError):  # a map outlives its file's name
            times[str(file)] = os.stat(file).st_mtime_ns
    return times


def _destination(path: Path, job: Job) -> Path:
    if path.suffix.lower() != ".npy":
        raise ValueError(f"out names a .npy file, so it must end in .npy, not {path.name!r}")
    target = path.resolve()  # a link keeps pointing at the result
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", str(path.parent))
    if target.exists() and not target.is_file():
        raise ValueError(f"{path} exists and is not an ordinary file")
    for series in (job.x, job.y):
        if is_mapped_from(series, target):
            raise ValueError(f"{path} holds {series.name}; choose another name for the result")
    return target


@contextmanager
def _opened_alone(path: Path) -> Iterator[BinaryIO]:
    """Opens or creates a file, with a lock that dies with the process."""
    file = os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o666), "r+b")
    try:
        with _locked(path, file):
            yield file
    finally:
        with suppress(OSError):  # what it could not write was never marked as done
            file.close()


@contextmanager
def _locked(path: Path, file: BinaryIO) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # Between the opening and the lock, another call may have made this very file its result.
        taken = not os.path.samestat(os.fstat(file.fileno()), path.stat())
    except (BlockingIOError, FileNotFoundError):
        taken = True
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        taken = False
    if taken:
        raise BlockingIOError(errno.EAGAIN, "another call is writing this same result")
    try:
        yield
    finally:
        with suppress(OSError):  # closing would not do, while a memory map or a forked child shares the file
            fcntl.flock(file, fcntl.LOCK_UN)


def _delete(path: Path, file: BinaryIO) -> None:
    if sys.platform == "win32":  # which deletes no open file
        file.close()
    path.unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # not every system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
