"""Runs tasks on an executor, a bounded number at a time, and hands their results on in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

from stream_priors.errors import DataError, needs_extra
from stream_priors.threads import Threads

POLL = 0.1  # seconds
CONNECT_WITHIN = 10


class Pending(Protocol):
    """As much of a `concurrent.futures.Future` as a scan needs."""

    def done(self) -> bool: ...

    def result(self, timeout: float | None = None) -> Any: ...

    def cancel(self) -> bool: ...


class Runner(Protocol):
    def submit(self, task: Callable[..., Any], /, *arguments: Any) -> Pending: ...


def usable_cores() -> int:
    cores = os.process_cpu_count() or 1
    try:
        with open("/sys/fs/cgroup/cpu.max", "rb") as limit:  # a container may be allowed fewer than it can see
            quota, period = map(int, limit.read().split())
    except OSError, ValueError:
        return cores
    return min(cores, -(-quota // period))


class Workers(NamedTuple):
    runner: Runner
    size: int  # how many tasks it runs at once

    def in_order[T](
        self, tasks: Iterable[tuple[T, Callable[[], Any] | None]], poll: Callable[[], object]
    ) -> Generator[tuple[T, Any]]:
        """Each tag with its task's result. A tag with no task only keeps its place."""
        queue: deque[tuple[T, Pending | None]] = deque()
        try:
            for tag, task in tasks:
                queue.append((tag, task and self.runner.submit(task)))
                while queue and (len(queue) > 2 * self.size or queue[0][1] is None or queue[0][1].done()):
                    yield queue[0][0], wait(queue[0][1], poll)
                    queue.popleft()
            while queue:
                yield queue[0][0], wait(queue[0][1], poll)
                queue.popleft()
        finally:
            for _, pending in queue:
                if pending is not None:
                    pending.cancel()


def wait(pending: Pending | None, poll: Callable[[], object]) -> Any:
    while pending is not None:
        poll()
        try:
            return pending.result(POLL)
        except TimeoutError:
            if pending.done():
                return pending.result()
    return None


@contextmanager
def thread_workers(size: int) -> Iterator[Workers]:
    with Threads(size) as threads:
        yield Workers(threads, size)


@contextmanager
def dask_workers(address: str) -> Iterator[Workers]:
    with needs_extra("dask", "reading on a Dask cluster"):
        from distributed import Client, KilledWorker
    from concurrent.futures import CancelledError

    try:
        client = Client(address, timeout=CONNECT_WITHIN, set_as_default=False)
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
