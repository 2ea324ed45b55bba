"""Spreads tasks over the workers of a Dask client. Dask schedules them; this only bounds what is in flight."""

import logging
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from itertools import chain, islice
from typing import Any, TypeVar

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Result = TypeVar("Result")

_TASKS_PER_THREAD = 2  # one running and one waiting, so that no worker idles while its result travels
_MOST_LOSSES = 3  # times that the shared data is sent again; more would suggest that it is what kills the workers
_QUIET_SECONDS = 5  # before warning that there is no worker; one started with the call usually joins sooner


def thread_count(client: Any) -> int:
    return max(1, sum(client.nthreads().values()))


def spread(
    client: Any, shared: Shared, work: Callable[[Shared, Task], Result], tasks: Iterable[Task]
) -> Generator[tuple[Task, Result], None, None]:
    """Each task with its result, as they finish. `shared` travels once, and again only if every copy is lost.

    With no client, the tasks are done here, in order.
    """
    if client is None:
        yield from ((task, work(shared, task)) for task in tasks)
        return
    from distributed import as_completed

    remaining, running, finished = iter(tasks), {}, as_completed(loop=client.loop)
    if not (first := list(islice(remaining, 1))):
        return
    remaining, copies = chain(first, remaining), [_send(client, shared)]
    holders: list[Any] = []

    def submit(task: Task) -> None:
        future = client.submit(_run, work, copies[-1], _Opaque(task), pure=False)
        running[future] = task, copies[-1]
        finished.add(future)

    def fill() -> None:
        """Tops up the tasks in flight. It counts the workers each time, since they may come and go."""
        threads = client.nthreads()
        holders.extend(_hold(client, copies[-1]) for _ in range(len(threads) - len(holders)))
        for task in islice(remaining, max(0, _TASKS_PER_THREAD * max(1, sum(threads.values())) - len(running))):
            submit(task)

    try:
        fill()
        for future in finished:
            task, copy = running.pop(future)
            try:
                result = future.result()
            except CancelledError:
                if copy.status == "finished" or len(copies) > _MOST_LOSSES:
                    raise
                if copy is copies[-1]:
                    copies.append(_send(client, shared))
                    holders.clear()  # They were cancelled with the lost copy.
                submit(task)
                continue
            future.release()
            fill()
            yield task, result
    finally:
        if client.status == "running":
            client.cancel([*running, *holders, *copies])


class _Opaque:
    """Keeps Dask from looking inside a value for tasks and futures."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _await_worker(client: Any) -> None:
    """Waits with a task, since a cluster that scales on demand starts no worker without one."""
    if client.nthreads():
        return
    dummy_task = client.submit(int, pure=False)
    try:
        dummy_task.result(_QUIET_SECONDS)
    except TimeoutError:
        logging.getLogger("gpudist").warning("waiting for a worker to join %s", client.scheduler.address)
        dummy_task.result()
    finally:
        dummy_task.release()


def _send(client: Any, shared: Any) -> Any:
    _await_worker(client)
    return client.scatter(_Opaque(shared), broadcast=True, hash=False)


def _hold(client: Any, copy: Any) -> Any:
    """Keeps the shared data on one more worker, by means of a task that needs it and can never start.

    Dask's default memory policy keeps only as many replicas as there are waiting tasks. While the caller is busy with
    a result there may be none, and the data would then travel again and again.
    """
    return client.submit(id, copy, resources={"gpudist-never-available": 1}, pure=False)


def _run(work: Callable[[Any, Any], Any], shared: _Opaque, task: _Opaque) -> Any:
    return work(shared.value, task.value)
