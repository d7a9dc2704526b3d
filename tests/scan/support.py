"""What the tests of scheduled jobs share."""

import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

from helpers import write_parquet


def write_days(folder, days):
    """Day d has 10 rows of `a` and d + 1 of `b`."""
    for day in range(days):
        labels = ["a"] * 10 + ["b"] * (day + 1)
        write_parquet(folder / f"day={day}" / "part.parquet", {"y": labels, "n": range(len(labels))})
    return folder


def answer(result):
    """All of a result but how much was read to get it."""
    return {name: value for name, value in result.to_dict().items() if name != "scan"}


def execute(state, statement, *parameters):
    with closing(sqlite3.connect(state, isolation_level=None)) as connection:
        return connection.execute(statement, parameters).fetchall()


def cached_paths(state):
    with suppress(sqlite3.OperationalError):  # no table yet
        return sorted(path.decode() for (path,) in execute(state, "SELECT path FROM entries"))
    return []


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


@contextmanager
def running(*arguments, **options):
    command = [sys.executable, "-m", "stream_priors", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()
