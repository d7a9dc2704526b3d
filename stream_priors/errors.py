"""The errors and warnings that users see."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal


class StreamPriorsError(Exception):
    """The base of every error that this package raises on purpose. Its text is written for the user."""


class DataError(StreamPriorsError):
    """The input is damaged, ambiguous, past a limit or out of reach."""


class UsageError(StreamPriorsError, ValueError):
    """The options make no sense, whatever the data."""


class StreamPriorsWarning(UserWarning):
    """The result stands, but the data holds a likely mistake."""


class UnknownColumn(DataError):
    """A file lacks a requested column."""


class TooManyClasses(DataError):
    """A count has passed `--max-classes`."""


class OwnColumn(Exception):
    """A file has a column that is named like a folder's key, so the scan starts again. It never reaches the user."""

    def __init__(self, names: tuple[str, ...], trust: Literal["copy", "default"]) -> None:
        super().__init__(names, trust)
        self.names, self.trust = names, trust  # how far those keys are still trusted


def missing_extra(extra: str, purpose: str) -> DataError:
    return DataError(f"{purpose} needs the '{extra}' extra: in a clone of stream-priors, run pip install '.[{extra}]'")


def not_a_set(column: str, sign: str) -> DataError:
    return DataError(
        f"the lists in column {column} do not look like sets of tags: {sign}. Say what a row's list is:"
        " --lists set (its tags; each counts once), --lists items (observations, such as token tags, boxes or pixels;"
        " every element counts) or --lists vector (multi-hot; position k is class k)"
    )


def too_many_classes(limit: int) -> DataError:
    return TooManyClasses(
        f"more than {limit:,} classes (or pairs of group and class). Is the label an id column?"
        " If not, raise --max-classes"
    )


def count_overflow() -> DataError:
    return DataError("a count passes 2^63 - 1; check the --count column")


class RowError(DataError):
    """A fault in one row of a split. Whoever knows where the split starts turns it into a DataError with the place."""

    def __init__(self, reason: str, offset: int) -> None:
        super().__init__(reason, offset)
        self.reason = reason
        self.offset = offset  # the rows (Parquet) or lines (CSV) of the split before this one

    def at(self, unit: str, before: int = 0) -> DataError:
        return DataError(f"{unit} {before + self.offset + 1}: {self.reason}")


def damaged(sign: str) -> DataError:
    return DataError(f"the file is damaged: {sign}")


class NotForKernel(Exception):
    """A Parquet encoding or codec that the kernel leaves to pyarrow. It never reaches the user."""


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(extra, purpose) from error
