"""The question that every side of a comparison answers, and one side's way of answering it."""

from collections.abc import Callable
from typing import NamedTuple


class Job(NamedTuple):
    """Count `y`, or with `flags` the ones in every column."""

    path: str  # a file, a folder or an s3:// prefix
    format: str  # parquet, csv, jsonl, arrow, delta or iceberg
    types: dict[str, str]  # of every column, in order
    lake: bool = False  # the files are one folder below the path
    stdin: bool = False
    by: str | None = None
    daily: bool = False  # group by the day of the timestamps in `by`
    weight: str | None = None
    where: tuple[str, str, str] | None = None  # column, operator, value
    lists: str | None = None  # set or items
    flags: bool = False
    parquet_out: bool = False

    @property
    def remote(self) -> bool:
        return self.path.startswith("s3://")

    @property
    def pattern(self) -> str:
        if self.stdin:
            return "/dev/stdin"
        return f"{self.path}/*/*.{self.format}" if self.lake else self.path

    @property
    def multiline(self) -> bool:
        """Whether cells hold line breaks."""
        return "text" in self.types

    @property
    def keys(self) -> list[str]:
        return [self.by, "y"] if self.by else ["y"]

    @property
    def columns(self) -> list[str]:
        if self.flags:
            return list(self.types)
        return [name for name in (*self.keys, self.weight, self.where and self.where[0]) if name]


class Side(NamedTuple):
    """A process that prints its answer: our JSON, or a table of the keys, `count` and perhaps `weight`."""

    name: str
    command: list[str]
    ours: bool = False
    stdin: str | None = None  # a file to pipe in
    output: str | None = "stdout"  # the file in its working folder that takes the answer, if it is counts
    self_timed: bool = False  # the last line of its stderr is its time
    once: bool = False  # it repeats itself, or is there only to check the answer
    open_files: int | None = None
    prepare: Callable[[], object] | None = None  # before each run, off the clock


def sql_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
