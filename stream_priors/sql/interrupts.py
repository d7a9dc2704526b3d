"""Lets a scan on one of DuckDB's threads learn of Ctrl-C.

Python runs signal handlers on the main thread only, and DuckDB waits for a running function before it gives up a query.
"""

import signal
from collections.abc import Callable
from threading import current_thread, main_thread
from types import FrameType
from typing import Any


class Relay:
    """A signal handler that calls the one that it replaced, and counts the times that that one raised."""

    interrupts = 0

    def __init__(self, handler: Callable[[int, FrameType | None], Any]) -> None:
        self.handler = handler

    def __call__(self, number: int, frame: FrameType | None) -> None:
        try:
            self.handler(number, frame)
        except BaseException:
            Relay.interrupts += 1
            raise


def install_relay() -> None:
    """Wrap the handlers of SIGINT and SIGTERM in a `Relay`, if this is the main thread.

    Each query must call this, because notebooks put their own handler back before each cell.
    """
    if current_thread() is main_thread():
        for number in signal.SIGINT, signal.SIGTERM:
            handler = signal.getsignal(number)
            if callable(handler) and not isinstance(handler, Relay):
                signal.signal(number, Relay(handler))


def watch_for_interrupt() -> Callable[[], bool]:
    """Return a function that says whether the program has been interrupted since this call."""
    install_relay()
    before = Relay.interrupts
    return lambda: Relay.interrupts != before
