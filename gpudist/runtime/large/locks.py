"""Opening a file so that no other call writes it at the same time."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # as some network file systems answer


@contextmanager
def opened_alone(path: Path) -> Iterator[BinaryIO]:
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
        with suppress(OSError):  # closing alone keeps the lock while a memory map or a forked child shares the file
            fcntl.flock(file, fcntl.LOCK_UN)
