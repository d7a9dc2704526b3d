"""The program on a pseudo-terminal."""

import os
import select
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from helpers import write_parquet
from rich.cells import cell_len

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


@contextmanager
def on_terminal(*arguments, width=80):
    """The process, and a function that reads the screen: up to some text, or else to the end."""
    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, width))
    seen = bytearray()

    def read(until=None):
        with suppress(OSError):  # Linux reports the end as an error
            while not (until and until.encode() in seen) and select.select([ours], [], [], 60)[0]:
                if not (piece := os.read(ours, 4096)):
                    break
                seen.extend(piece)
        return seen.decode(errors="replace").replace("\r\n", "\n")

    command, environment = [sys.executable, "-m", "stream_priors", *arguments], {**os.environ, "TERM": "xterm"}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=theirs, stderr=theirs, env=environment) as process:
        os.close(theirs)
        try:
            yield process, read
        finally:
            process.kill()
            os.close(ours)


@pytest.mark.parametrize("width", [50, 80, 200])
def test_the_table_fits_and_keeps_its_numbers(width):
    labels = ["a" * 300 + "end", "猫" * 100, "short", "short"]
    write_parquet(Path("long.parquet"), {"y": labels, "g": labels})
    with on_terminal("estimate", "long.parquet", "-l", "y", "--by", "g", "-q", width=width) as (_, read):
        lines = read().splitlines()
    assert max(map(cell_len, lines)) == width
    assert lines[1].split()[:3] == ["short", "2", "0.5000"]
    assert lines[2].split()[0].endswith("aend")


def test_csv_cannot_steer_a_terminal_and_parquet_is_refused():
    Path("odd.csv").write_text("y\n\x1b[2Ja\n")
    with on_terminal("estimate", "odd.csv", "-l", "y", "--format", "csv") as (_, read):
        assert read().splitlines()[1].startswith(r"\x1b[2Ja,1,")
    with on_terminal("estimate", "odd.csv", "-l", "y", "--format", "parquet") as (process, read):
        assert "not for a terminal" in read() and process.wait() == 2


@pytest.mark.parametrize(("stop", "status", "last"), [(False, 0, "1 labelled row"), (True, 130, "interrupted")])
def test_the_progress_bar_gives_the_cursor_back(stop, status, last):
    with on_terminal("estimate", "-", "-l", "y") as (process, read):
        assert HIDE_CURSOR in read(until="counting")
        if stop:
            process.terminate()
        else:
            process.communicate(b"y\na\n")
        before, _, after = read().rpartition(SHOW_CURSOR)
        assert (process.wait(), "counting" in before, "counting" in after, last in after) == (status, True, False, True)
