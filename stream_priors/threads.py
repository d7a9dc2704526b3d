"""The thread pool that the whole package uses, and locks that are safe to hold while another thread forks."""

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
    """A function call that is made once, by the first thread to call `run`."""

    _value: T

    def __init__(self, function: Callable[..., T], *arguments: Any) -> None:
        self._unclaimed = [(function, arguments)]  # a list, because `pop` lets one thread claim it atomically
        self._error: BaseException | None = None
        self._unfinished = Lock()  # held until the call has finished
        self._unfinished.acquire()

    def run(self) -> None:
        """Make the call on this thread, unless it has already been started or cancelled."""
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
        """Prevent the call, and return False if it is too late. A cancelled task never has a result."""
        try:
            self._unclaimed.pop()
        except IndexError:
            return False
        return True

    def done(self) -> bool:
        return not self._unfinished.locked()

    def result(self, timeout: float | None = None) -> T:
        """Wait for the call to finish, and return its value or raise its exception."""
        if not self._unfinished.acquire(timeout=-1 if timeout is None else timeout):
            raise TimeoutError
        self._unfinished.release()
        if self._error is not None:
            raise self._error
        return self._value


class Threads:
    """A pool of at most `size` threads, which are started as tasks arrive.

    Unlike `ThreadPoolExecutor`, it is quick to import, and an interrupted program does not wait for its threads.
    """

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
        """Tell each thread to stop after the queued tasks, without waiting for it."""
        for _ in range(self._started):
            self._tasks.put(None)


_fork_safe_locks: set[ref[RLock]] = set()
_held_for_fork: dict[int, list[RLock]] = {}  # by the thread that forks


def fork_safe_lock() -> AbstractContextManager[bool]:
    """Return a reentrant lock that a fork waits for.

    A child process thus never finds the lock held, or the data that it guards half changed.
    """
    from weakref import ref

    lock = RLock()
    _fork_safe_locks.add(ref(lock, _fork_safe_locks.discard))
    return lock


def _before_fork() -> None:
    held = _held_for_fork[get_ident()] = []
    for reference in sorted(_fork_safe_locks, key=id):
        if (lock := reference()) is not None and lock.acquire():
            held.append(lock)


def _after_fork() -> None:
    for lock in _held_for_fork.pop(get_ident(), ()):
        lock.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
