"""The --scheduler flag."""

import argparse
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

_CONNECT_SECONDS = 10


def add_scheduler_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="spread the work over a Dask cluster: tcp://HOST:8786")


@contextmanager
def connected(arguments: argparse.Namespace) -> Iterator[Any]:
    """A Dask client, or None where no scheduler was named."""
    if arguments.scheduler is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError('--scheduler needs the dask extra: pip install ".[dask]"') from error
    with Client(arguments.scheduler, timeout=_CONNECT_SECONDS, set_as_default=False) as client:
        try:
            yield client
        except (CancelledError, KilledWorker) as error:
            raise ConnectionError(f"the cluster gave up on the job: {error}") from error
