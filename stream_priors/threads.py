"""The one way in which this package runs threads, and locks that are safe to fork under."""

import os
from _thread import start_new_thread
from collections.abc import Callable
from contextlib import AbstractContextManager
from queue import SimpleQueue
from threading import Lock, RLock, get_ident
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from weakref import ref


class Task[T]:
    """A call that is made once, by the first thread to `run` it."""

    _value: T

    def __init__(self, function: Callable[..., T], *arguments: Any) -> None:
        self._unclaimed = [(function, arguments)]  # `pop` is atomic
        self._error: BaseException | None = None
        self._unfinished = Lock()
        self._unfinished.acquire()

    def run(self) -> None:
        try:
            function, arguments = self._unclaimed.pop()
        except IndexError:
            return
        try:
            self._value = function(*arguments)
        except BaseException as error:
            self._error = error
        self._unfinished.release()

    def cancel(self) -> bool:
        """False if it has begun. A cancelled task never has a result."""
        try:
            return bool(self._unclaimed.pop())
        except IndexError:
            return False

    def done(self) -> bool:
        return not self._unfinished.locked()

    def result(self, timeout: float | None = None) -> T:
        if not self._unfinished.acquire(timeout=-1 if timeout is None else timeout):
            raise TimeoutError
        self._unfinished.release()
        if self._error is not None:
            raise self._error
        return self._value


class Threads:
    """Unlike a ThreadPoolExecutor, it loads at once, and an interrupted program does not wait for it."""

    def __init__(self, size: int) -> None:
        self._size, self._started = size, 0
        self._tasks: SimpleQueue[Task[Any] | None] = SimpleQueue()

    def submit[T](self, function: Callable[..., T], /, *arguments: Any) -> Task[T]:
        task = Task(function, *arguments)
        self._tasks.put(task)
        if self._started < self._size:
            self._started += 1
            start_new_thread(self._work, ())  # `Thread.start` would wait for it to get the GIL
        return task

    def _work(self) -> None:
        while (task := self._tasks.get()) is not None:
            task.run()
            del task  # or an idle thread would keep its result in memory

    def __enter__(self) -> Threads:
        return self

    def __exit__(self, *error: object) -> None:
        for _ in range(self._started):
            self._tasks.put(None)


_fork_safe: set[ref[RLock]] = set()
_held_for_fork: dict[int, list[RLock]] = {}  # by the thread that forks


def fork_safe_lock() -> AbstractContextManager[bool]:
    """A fork waits for it, so that a child never finds it held, nor what it guards half changed."""
    from weakref import ref

    lock = RLock()
    _fork_safe.add(ref(lock, _fork_safe.discard))
    return lock


def _before_fork() -> None:
    held = _held_for_fork[get_ident()] = []
    for reference in sorted(_fork_safe, key=id):
        if (lock := reference()) is not None and lock.acquire():
            held.append(lock)


def _after_fork() -> None:
    for lock in _held_for_fork.pop(get_ident(), ()):
        lock.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
