"""Arrays that are memory maps: which file holds one, and how to read it while another program may change that file."""

import errno
import os
import sys
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

_VALUES_AT_A_TIME = 2**24  # bounds temporary arrays, and the wait for Ctrl-C on a slow disk
_SYSTEM_LIST = Path("/proc/self/maps")  # only Linux has it

_opened_here: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()  # by id, since arrays cannot be hashed


def open_npy(path: Path) -> np.ndarray:
    """Maps a file that the user only named. `in_parts` reads it safely, even if another program cuts it short."""
    array = np.lib.format.open_memmap(path, "r")
    _opened_here[id(array)] = array
    return np.asarray(array)


def was_opened_here(array: Any) -> bool:
    return bool(_opened_here) and id(_owner(array)) in _opened_here


def in_parts(array: Any) -> Iterable[tuple[int, Any]]:
    """Runs of an array's rows, each with the index of its first. Those of a file that was opened here are `read`."""
    copies = was_opened_here(array) and array.flags.c_contiguous
    if 0 < array.size <= _VALUES_AT_A_TIME and not copies:
        return ((0, array),)
    rows = max(1, _VALUES_AT_A_TIME * len(array) // max(1, array.size))
    parts = ((start, array[start : start + rows]) for start in range(0, len(array), rows))
    return ((start, read(part) if copies else part) for start, part in parts)


def file_of(array: Any) -> str | None:
    """The name that the file behind an array has now. It is None for ordinary memory, and for a deleted file."""
    return next(iter(files_of([array])), None)


def files_of(arrays: Iterable[Any]) -> set[str]:
    """The files behind some arrays. Anything that is not a NumPy array is passed over."""
    owners = {id(owner): owner for owner in map(_owner, arrays) if owner is not None and not owner.flags.owndata}
    if not owners:
        return set()
    if not _SYSTEM_LIST.exists():
        return {str(name) for owner in owners.values() if (name := getattr(owner, "filename", None))}
    addresses = sorted(owner.ctypes.data for owner in owners.values())
    return {name for start, stop, name in _maps() if bisect_left(addresses, start) < bisect_left(addresses, stop)}


def is_open_as_map(path: Path) -> bool:
    """Whether this process has the file mapped, for any purpose. It is False where the system does not say."""
    return _SYSTEM_LIST.exists() and any(name == str(path) for _, _, name in _maps())


def has_kept_its_file(array: np.memmap) -> bool | None:
    """Whether `array.filename` still names the file that was mapped. It is None where the system does not say."""
    if sys.platform == "win32":  # Windows refuses to replace a file that is mapped.
        return True
    return is_same_file(file_of(array), array.filename) if _SYSTEM_LIST.exists() else None


def is_same_file(first: str | Path | None, second: str | Path | None) -> bool:
    with suppress(OSError):  # Either may not exist.
        return bool(first and second and os.path.samefile(first, second))
    return False


def file_state(path: str | Path) -> tuple[int, ...] | None:
    """Numbers that change whenever a file is written or replaced, or None if there is no such file.

    A copy can be given any modification time, but the time of the last status change cannot be set.
    """
    with suppress(OSError):
        status = os.stat(path)
        return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def read(values: Any) -> Any:
    """A copy in memory of a C-contiguous array that is mapped from a file. Any other array is returned as it is.

    Touching a map beyond the end of a file that has shrunk kills the process with SIGBUS. When the system reads the
    same memory for a write to a pipe, it reports an error instead. So the copy is made through a pipe.
    """
    if sys.platform == "win32" or not (file := file_of(values)):  # Windows refuses to shrink a file that is mapped.
        return values
    copy = np.empty(values.shape, values.dtype)
    source, target, done = values.data.cast("B"), copy.data.cast("B"), 0
    with ExitStack() as stack:
        outlet, inlet = os.pipe()
        stack.callback(os.close, outlet)
        stack.callback(os.close, inlet)
        os.set_blocking(inlet, False)  # A write then takes as much as the pipe holds, and does not wait.
        try:
            while done < len(source):
                os.write(inlet, source[done:])
                done += os.readv(outlet, [target[done:]])
        except OSError as error:
            if error.errno != errno.EFAULT:
                raise
            raise changed_input([file]) from None
    return copy


def changed_input(files: Iterable[str]) -> ValueError:
    return ValueError(f"{' or '.join(files)} was changed while its distances were being computed")


def _owner(array: Any) -> np.ndarray | None:
    """The array that all the views lead back to."""
    owner = None
    while array is not None:
        owner = array if isinstance(array, np.ndarray) else owner
        # Between two arrays there may be a memoryview, or the helper object of NumPy's `as_strided`.
        array = array.obj if isinstance(array, memoryview) else None if owner is None else getattr(array, "base", None)
    return owner


def _maps() -> Iterator[tuple[int, int, str]]:
    """The first address, the end and the file of each of this process's maps. proc(5) describes the lines."""
    for line in os.fsdecode(_SYSTEM_LIST.read_bytes()).split("\n"):
        addresses, _, name = line.partition("/")
        if name and not name.endswith(" (deleted)"):
            start, stop = addresses.partition(" ")[0].split("-")
            yield int(start, 16), int(stop, 16), f"/{name}"
