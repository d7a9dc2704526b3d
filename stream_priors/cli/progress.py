"""Shows a progress bar during a scan. A short run never shows one, nor pays for loading it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

DELAY = 0.3  # seconds before the bar appears


@contextmanager
def progress_bar(quiet: bool) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a function to call with the bytes done and their total, which is 0 if it is unknown.

    Yield None if `quiet` is set or stderr is not a terminal.
    """
    due = monotonic() + DELAY
    bar: Progress | None = None

    def advance(done: int, total: int) -> None:
        nonlocal bar
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total or None)
        elif monotonic() >= due and not 0 < total <= done:
            bar = make_bar()
            bar.add_task("counting", completed=done, total=total or None)
            bar.start()

    try:
        yield advance if not quiet and sys.stderr and sys.stderr.isatty() else None
    finally:
        if bar is not None:
            bar.stop()


def make_bar() -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = "counting", BarColumn(), TaskProgressColumn(), DownloadColumn(), TimeRemainingColumn()
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
