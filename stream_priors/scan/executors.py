"""Runs tasks on threads, Dask or any executor, a bounded number at a time, and keeps results in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from stream_priors.errors import DataError, needs_extra
from stream_priors.threads import Threads

POLL_SECONDS = 0.1
CONNECT_SECONDS = 10


class Pending(Protocol):
    """As much of a `concurrent.futures.Future` as a scan needs."""

    def done(self) -> bool: ...

    def result(self, timeout: float | None = None) -> Any: ...

    def cancel(self) -> bool: ...


class Runner(Protocol):
    """As much of a `concurrent.futures.Executor` as a scan needs."""

    def submit(self, task: Callable[..., Any], /, *arguments: Any) -> Pending: ...


def usable_cores() -> int:
    """Return how many cores this process may use."""
    cores = os.process_cpu_count() or 1
    try:
        with open("/sys/fs/cgroup/cpu.max", "rb") as limit:  # a container may be allowed fewer than it can see
            quota, period = map(int, limit.read().split())
    except OSError, ValueError:
        return cores
    return min(cores, (quota + period - 1) // period)


class Workers(NamedTuple):
    """An executor, and how many tasks it runs at once."""

    runner: Runner
    size: int

    def run_in_order[T](
        self, tasks: Iterable[tuple[T, Callable[[], Any] | None]], poll: Callable[[], object]
    ) -> Generator[tuple[T, Any]]:
        """Run tagged tasks, and yield each tag with its task's result, in the order given.

        A tag with no task yields None in its turn. About two tasks for each worker are in flight at a time, and `poll`
        is called while waiting. Closing the generator cancels the tasks that have not begun.
        """
        queue: deque[tuple[T, Pending | None]] = deque()

        def is_first_ready() -> bool:
            _, pending = queue[0]
            return pending is None or pending.done()

        def wait_for_first() -> tuple[T, Any]:
            tag, pending = queue[0]  # it stays in the queue, so that it is cancelled if the wait is interrupted
            return tag, wait_for(pending, poll)

        try:
            for tag, task in tasks:
                queue.append((tag, None if task is None else self.runner.submit(task)))
                while queue and (len(queue) > 2 * self.size or is_first_ready()):
                    yield wait_for_first()
                    queue.popleft()
            while queue:
                yield wait_for_first()
                queue.popleft()
        finally:
            for _, pending in queue:
                if pending is not None:
                    pending.cancel()


def wait_for(pending: Pending | None, poll: Callable[[], object]) -> Any:
    """Return a task's result, or None if there is no task. Call `poll` at intervals until then."""
    if pending is None:
        return None
    while True:
        poll()
        try:
            return pending.result(POLL_SECONDS)
        except TimeoutError:
            if pending.done():  # it has just finished, or the TimeoutError is the task's own
                return pending.result()


@contextmanager
def thread_workers(size: int) -> Iterator[Workers]:
    """Give workers that are `size` threads of this process."""
    with Threads(size) as threads:
        yield Workers(threads, size)


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    """Give the workers of a Dask cluster, and turn the cluster's failures into DataErrors."""
    with needs_extra("dask", "reading on a Dask cluster"):
        from distributed import Client, KilledWorker
    from concurrent.futures import CancelledError

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"no Dask scheduler answers at {address} ({error}); check the address") from None
    with client:
        try:
            yield Workers(client.get_executor(pure=False, retries=1), max(sum(client.nthreads().values()), 2))
        except (KilledWorker, CancelledError) as error:
            cause = f" ({error})" if str(error) else ""
            raise DataError(f"the Dask cluster at {address} lost its workers or its scheduler{cause}") from None
        except ImportError as error:
            raise DataError(f"{error}; install the same stream-priors and extras on every Dask worker") from None
