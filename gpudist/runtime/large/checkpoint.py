"""A result on its way to being a .npy file, which survives any interruption. docs/large-jobs.md gives the format."""

import errno
import glob
import io
import logging
import math
import os
import shutil
import struct
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import BinaryIO

import numpy as np

from gpudist.core import mapped
from gpudist.runtime.dense import Layout
from gpudist.runtime.job import Job
from gpudist.runtime.large import digests
from gpudist.runtime.large.grid import BlockGrid
from gpudist.runtime.large.locks import opened_alone
from gpudist.runtime.large.splitting import without
from gpudist.runtime.output import ALTERNATIVES, gigabytes, input_mapped_from
from gpudist.runtime.tiles import Tile

FORMAT_VERSION = 2

_DIGESTS = {1: digests.format_1, 2: digests.format_2}
_MAGIC = b"gpudist partial\n"
_RECORD = struct.Struct("<16sI32sQQ")  # magic, version, digest, and the blocks' height and width
_CORNERS = struct.Struct("<4Q")  # the first row of a part of a block, its end, and the same for its columns
_ENTRY_BYTES = _CORNERS.size + 4  # with a checksum
_HEADER_BYTES = 128  # of a .npy file of one or two axes

_results_written: set[tuple[int, ...] | None] = set()  # the state of each file that this process has finished


class UnfinishedFile:
    """A checkpoint. Its values lie where the .npy file will have them; the header and the final name come last."""

    def __init__(self, path: Path, job: Job, layout: Layout) -> None:
        self._job, self._layout, self._dtype, self._grid = job, layout, job.dtype, BlockGrid.of(job)
        self._end = _HEADER_BYTES + math.prod(layout.shape) * job.dtype.itemsize
        self._target = _destination(path, job, self._end)
        self._input_states = {file: mapped.file_state(file) for file in (job.x.file, job.y.file) if file}
        self._done = bytearray()  # 1 for each finished block
        self._parts: dict[int, list[Tile]] = {}  # the finished parts of the other blocks, by the block's number
        self._entries = 0  # in the file's list of parts

        present = _checkpoints_of(self._target)
        self._version, self._digest, self.path = self._named(FORMAT_VERSION)
        if present and self.path not in present and (older := self._named(1))[2] in present:
            self._version, self._digest, self.path = older
        for other in sorted(present - {self.path}):
            _report(other)

    def _named(self, version: int) -> tuple[int, bytes, Path]:
        """The name holds the job's digest, so a call with a mistyped option neither reuses nor destroys the file."""
        digest = _DIGESTS[version](self._job, self._layout)
        return version, digest, self._target.with_name(f"{self._target.name}.{digest.hex()[:12]}.partial")

    def __enter__(self) -> "UnfinishedFile":
        with ExitStack() as stack, self._naming_the_result():
            self._file = stack.enter_context(opened_alone(self.path))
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
        whole = sum(tile.pairs for tile in compress(self._grid.tiles(), self._done)) if 1 in self._done else 0
        return whole + sum(part.pairs for parts in self._parts.values() for part in parts)

    def missing_tiles(self) -> Iterator[Tile]:
        """The blocks that are not finished, less their parts that are."""
        for number, (block, done) in enumerate(zip(self._grid.tiles(), self._done, strict=True)):
            if not done:
                yield from without(block, list(self._parts.get(number, ())))

    def write(self, tile: Tile, distances: np.ndarray) -> None:
        """Stores a block, or a part of one."""
        self._refuse_changed_input()
        number = self._grid.number(tile)
        parts = [*self._parts.get(number, ()), tile]
        completes_block = sum(part.pairs for part in parts) == self._grid.block_around(tile).pairs
        with self._naming_the_result():
            for position, values in self._layout.stretches(tile.rows, tile.columns, distances, tile.mirrored):
                self._write(_HEADER_BYTES + position * self._dtype.itemsize, values.data)
            self._sync()  # Values are recorded as finished only once they would survive a power cut.
            marks = self._end + _RECORD.size
            if completes_block:
                self._write(marks + number, b"\1")
            elif self._version > 1:  # Format 1 has no list of parts.
                self._write(marks + len(self._done) + self._entries * _ENTRY_BYTES, _part_entry(tile))
                self._entries += 1
            self._file.flush()
        if completes_block:
            self._done[number] = 1
            self._parts.pop(number, None)
        else:
            self._parts[number] = parts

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
            # The record of finished blocks is cut off only once the new name is on the disk. So a crash leaves either
            # a checkpoint, or a result with a tail that readers ignore.
            if sys.platform == "win32":  # which renames no open file
                self._file.close()
                self.path.replace(self._target)
                os.truncate(self._target, self._end)
                source: Path | BinaryIO = self._target
            else:  # map the open file, since another job may replace the one of that name
                self.path.replace(self._target)
                _sync_folder(self._target.parent)
                self._file.truncate(self._end)
                source = self._file
            result = np.memmap(source, self._dtype, "r", _HEADER_BYTES, self._layout.shape)
        result.filename = str(self._target)  # type: ignore[misc]
        _results_written.add(mapped.file_state(self._target))
        return result

    @property
    def _holds_work(self) -> bool:
        return 1 in self._done or self._entries > 0

    def _refuse_changed_input(self) -> None:
        """Raises if another program has written other values to a mapped input since the job began."""
        states = {file: mapped.file_state(file) for file in self._input_states}
        if states != self._input_states:
            if _DIGESTS[self._version](self._job, self._layout) != self._digest:
                raise mapped.changed_input(states)
            self._input_states = states

    def _discard_if_empty(self) -> None:
        if self._done and not self._holds_work:
            if sys.platform == "win32":  # which deletes no open file
                self._file.close()
            self.path.unlink(missing_ok=True)

    def _check_room(self) -> None:
        """Raises unless the rest fits the disk. Without sparse files, the file already has all the room it needs."""
        held, free = _bytes_held(os.fstat(self._file.fileno())), shutil.disk_usage(self.path.parent).free
        missing = min(self._end - held, self._end * self._done.count(0) // len(self._done))
        if missing > free:
            needs = f"needs {gigabytes(missing)}{' more' * self._holds_work}, and its disk has {gigabytes(free)} free"
            raise OSError(errno.ENOSPC, f"the result {needs}. Make room, choose another disk, or {ALTERNATIVES}")

    def _resume(self) -> bool:
        if os.fstat(self._file.fileno()).st_size < self._end + _RECORD.size:
            return False
        self._file.seek(self._end)
        record = self._file.read(_RECORD.size)
        if not record.startswith(_MAGIC):
            return False
        _, version, digest, height, width = _RECORD.unpack(record)
        if version > FORMAT_VERSION:
            raise ValueError(f"{self.path} has format version {version}: finish it with a newer gpudist, or delete it")
        if (version, digest) != (self._version, self._digest) or not height or not width:
            return False
        grid, rest = replace(self._grid, height=height, width=width), self._file.read()
        marks = rest[: len(grid)]
        if marks.count(0) + marks.count(1) != len(grid):
            return False
        self._grid, self._done = grid, bytearray(marks)
        self._read_parts(rest[len(grid) :])
        return True

    def _read_parts(self, entries: bytes) -> None:
        """An entry that a power cut left incomplete fails its checksum, and its part is computed again."""
        self._entries = len(entries) // _ENTRY_BYTES
        for start in range(0, self._entries * _ENTRY_BYTES, _ENTRY_BYTES):
            top, bottom, left, right = _CORNERS.unpack_from(entries, start)
            part = Tile(slice(top, bottom), slice(left, right), self._grid.symmetric)
            if entries.startswith(_part_entry(part), start) and not self._done[number := self._grid.number(part)]:
                self._parts.setdefault(number, []).append(part)

    def _begin(self) -> None:
        self._done = bytearray(len(self._grid))
        self._file.truncate(0)
        self._check_room()
        record = _RECORD.pack(_MAGIC, self._version, self._digest, self._grid.height, self._grid.width)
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
            kept = ". The same call goes on from the finished blocks" if self._holds_work else ""
            raise OSError(error.errno, f"{error.strerror}{kept}", str(self._target)) from error


def _destination(path: Path, job: Job, size: int) -> Path:
    if path.suffix.lower() != ".npy":
        raise ValueError(f"out names a .npy file, so it must end in .npy, not {path.name!r}")
    target = path.resolve()  # a link keeps pointing at the result
    if not target.parent.is_dir():
        raise FileNotFoundError(errno.ENOENT, "there is no such folder", str(path.parent))
    if not target.exists():
        return target
    if not target.is_file():
        raise ValueError(f"{path} exists and is not an ordinary file")
    if name := input_mapped_from(job, target):
        raise ValueError(f"{path} holds {name}; choose another name for the result")
    # A copy such as `m * 2` does not lead back to the map `m`. So any mapped file may be the input, unless it is a
    # result of this process or has the size of this result.
    is_earlier_result = mapped.file_state(target) in _results_written or target.stat().st_size == size
    if not is_earlier_result and mapped.is_open_as_map(target):
        raise ValueError(
            f"{path} is open as a memory map, so it may hold the input. "
            "Choose another name for the result, or delete the file first."
        )
    return target


def _checkpoints_of(target: Path) -> set[Path]:
    return set(target.parent.glob(f"{glob.escape(target.name)}.{'[0-9a-f]' * 12}.partial"))


def _report(other: Path) -> None:
    from tqdm import tqdm  # slow to import

    with suppress(FileNotFoundError):  # That job may have just finished.
        logging.getLogger("gpudist").warning(
            "%s (%s) holds another job's unfinished work, and is kept. Repeat that job's call, or delete the file.",
            other,
            tqdm.format_sizeof(_bytes_held(other.stat()), "B"),
        )


def _bytes_held(status: os.stat_result) -> int:
    """The values that have not been written are a hole, which takes no room on most file systems."""
    return status.st_blocks * 512 if hasattr(status, "st_blocks") else status.st_size


def _part_entry(part: Tile) -> bytes:
    corners = _CORNERS.pack(part.rows.start, part.rows.stop, part.columns.start, part.columns.stop)
    return corners + zlib.crc32(corners).to_bytes(4, "little")


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # not every system can
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
