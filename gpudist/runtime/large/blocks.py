"""Computes a job's blocks, here or on a cluster, and puts them where the caller wants them."""

from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from gpudist.core import ieee, mapped
from gpudist.core.arrays import Array, on_gpu, to_host
from gpudist.core.collection import Collection
from gpudist.measures.registry import BUILT_IN, METRICS, lookup
from gpudist.runtime.checking import checked_job
from gpudist.runtime.dense import Layout, compute, fill_matrix
from gpudist.runtime.fallback import plain_download, survives_gpu_faults
from gpudist.runtime.job import Job
from gpudist.runtime.large import cluster
from gpudist.runtime.large.checkpoint import UnfinishedFile
from gpudist.runtime.large.grid import Block, BlockGrid
from gpudist.runtime.large.splitting import split_by_work
from gpudist.runtime.output import Output
from gpudist.runtime.progress import progress_bar
from gpudist.runtime.tiles import Tile

Result = TypeVar("Result")


def iterate(job: Job) -> Iterator[Block]:
    for tile, distances in _computed(job, BlockGrid.of(job).tiles()):
        mirror = distances.T.copy() if tile.mirrored else None  # the caller may change what it is given
        yield Block(tile.rows, tile.columns, distances)
        if mirror is not None:
            yield Block(tile.columns, tile.rows, mirror)


def needs_blocks(job: Job) -> bool:
    """Whether a result in memory must be made in blocks: to send them to a cluster, or to read a mapped file safely."""
    return bool(job.client) or any(mapped.was_opened_here(series.values) for series in (job.x, job.y))


def to_array(job: Job, layout: Layout, out: Any) -> Array:
    output = Output(job, layout.shape, out)
    files = {series.file for series in (job.x, job.y) if mapped.was_opened_here(series.values)}
    states = {file: mapped.file_state(file) for file in files if file}
    with job.on_input_gpu(), closing(_computed(job, BlockGrid.of(job).tiles())) as results:
        for tile, distances in results:
            if changed := [file for file, state in states.items() if mapped.file_state(file) != state]:
                raise mapped.changed_input(changed)
            values = ieee.cast(output.xp.asarray(distances), output.array.dtype)
            layout.put(output.array, tile.rows, tile.columns, values, tile.mirrored)
    return output.array


def to_file(job: Job, layout: Layout, path: Path) -> np.ndarray:
    with UnfinishedFile(path, job, layout) as file:
        results = _computed(job, file.missing_tiles(), file.finished_pairs)
        # One block is written while the next is computed. Leaving the pool waits for it, so Ctrl-C keeps it too.
        with ThreadPoolExecutor(1, "gpudist-write") as writer, closing(results):
            writing: Future[None] = writer.submit(lambda: None)
            for tile, distances in results:
                writing.result()
                writing = writer.submit(file.write, tile, distances)
            writing.result()
        return file.finish()


def _computed(job: Job, blocks: Iterable[Tile], done: int = 0) -> Generator[tuple[Tile, np.ndarray], None, None]:
    return results_of(job, _distances, split_by_work(job, blocks), done)


def results_of(
    job: Job, work: Callable[[Job, Tile], Result], tiles: Iterable[Tile], done: int = 0, total: int = 0
) -> Generator[tuple[Tile, Result], None, None]:
    """Each tile with its result, in any order. `done` and `total` count pairs, for the progress bar."""
    if job.client:
        results = cluster.spread(job.client, _PortableJob(job), partial(_on_worker, work), tiles)
    else:
        results = ((tile, work(job, tile)) for tile in tiles)
    with progress_bar(job.progress, total or job.pairs, initial=done) as advance, closing(results):
        for tile, result in results:
            advance(tile.pairs)
            yield tile, result


class _PortableJob:
    """What a Dask worker needs in order to set up the same job. Compiled code and devices cannot be pickled."""

    def __init__(self, job: Job) -> None:
        self._x = replace(job.x, values=mapped.read(to_host(job.x.values)))
        self._y = None if job.y is job.x else replace(job.y, values=mapped.read(to_host(job.y.values)))
        self._measure, self._needs_selves = lookup(job.metric), job.needs_selves
        # Dask runs a task on each of a worker's threads, so one thread for each task keeps the cores busy.
        self._options = job.options | {"threads": job.options.get("threads") or 1}

    def __getstate__(self) -> dict[str, Any]:
        """Leaves out the job, since Dask may copy this from a worker that has already set it up."""
        return {name: value for name, value in vars(self).items() if name != "job"}

    @cached_property
    def job(self) -> Job:
        name = self._measure.name
        if name not in BUILT_IN:
            METRICS[name] = self._measure
        job = checked_job(self._x, self._y, name, self._options)
        job.needs_selves = self._needs_selves
        return job


def _on_worker(work: Callable[[Job, Tile], Result], portable: _PortableJob, tile: Tile) -> Result:
    return work(portable.job, tile)


@partial(survives_gpu_faults, gives_gpu_arrays=False)
def _distances(job: Job, tile: Tile) -> np.ndarray:
    block = job.block(tile.rows, tile.columns)
    x = _in_memory(block, block.x)
    block.x, block.y = x, x if block.y is block.x else _in_memory(block, block.y)
    return fill_matrix(block, compute, np.empty(tile.shape, job.dtype))


def _in_memory(job: Job, series: Collection) -> Collection:
    """The kernels must not read a mapped file themselves, since another program may cut it short meanwhile."""
    if on_gpu(series.values) and job.engine.xp is np:  # the card may have failed, so sort the series on the host
        return replace(series, values=plain_download(series.values))
    return replace(series, values=mapped.read(series.values))
