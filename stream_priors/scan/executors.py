"""Runs tasks on an executor, a bounded number at a time, and hands their results on in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Lock, Thread
from typing import Any, NamedTuple, Protocol, TypeVar

from stream_priors.errors import DataError, missing_extra

T = TypeVar("T")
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
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    try:
        with open("/sys/fs/cgroup/cpu.max", "rb") as limit:  # a container may be allowed fewer than it can see
            quota, period = map(int, limit.read().split())
    except (OSError, ValueError):
        return cores
    return min(cores, -(-quota // period))


class Task:
    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._call: tuple[Callable[..., Any], tuple[Any, ...]] | None = function, arguments
        self._value: Any = None
        self._error: BaseException | None = None
        self._unfinished = Lock()
        self._unfinished.acquire()

    def run(self) -> None:
        call, self._call = self._call, None
        try:
            self._value = call and call[0](*call[1])
        except BaseException as error:
            self._error = error
        self._unfinished.release()

    def done(self) -> bool:
        return not self._unfinished.locked()

    def result(self, timeout: float | None = None) -> Any:
        if not self._unfinished.acquire(timeout=-1 if timeout is None else timeout):
            raise TimeoutError
        self._unfinished.release()
        if self._error is not None:
            raise self._error
        return self._value

    def cancel(self) -> bool:
        self._call = None
        return True


class Threads:
    """Unlike a ThreadPoolExecutor, it loads at once, and an interrupted program does not wait for it."""

    def __init__(self, size: int) -> None:
        self._size, self._started = size, 0
        self._tasks: SimpleQueue[Task | None] = SimpleQueue()

    def submit(self, function: Callable[..., Any], /, *arguments: Any) -> Task:
        task = Task(function, arguments)
        self._tasks.put(task)
        if self._started < self._size:
            self._started += 1
            Thread(target=self._work, name="stream-priors", daemon=True).start()
        return task

    def _work(self) -> None:
        while (task := self._tasks.get()) is not None:
            task.run()

    def __enter__(self) -> "Threads":
        return self

    def __exit__(self, *error: object) -> None:
        for _ in range(self._started):
            self._tasks.put(None)


class Workers(NamedTuple):
    runner: Runner
    size: int  # how many tasks it runs at once

    def in_order(
        self, tasks: Iterable[tuple[T, Callable[[], Any] | None]], poll: Callable[[], object]
    ) -> Generator[tuple[T, Any], None, None]:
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
def dask_workers(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise missing_extra("dask", "--dask") from None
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
