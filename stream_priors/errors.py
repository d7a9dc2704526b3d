"""The errors and warnings that users see. Each error holds its facts as values, in a Message."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from stream_priors.messages import Advice, Message, Text, Wording, option


class StreamPriorsError(Exception):
    """The base of every error that this package raises on purpose. Its text is written for the user."""

    def __init__(self, cause: Text, *advice: Advice, path: str | None = None) -> None:
        self._set(Message(cause, *advice, path=path))

    def _set(self, message: Message) -> Self:
        self.message, self.args = message, (str(message),)
        return self

    def in_file(self, path: str) -> Self:
        """Says which file the error is about. A file that it names already stays in its cause."""
        if self.message.path in (None, path):
            return self._set(Message(self.message, path=path))
        return self._set(Message(t"{self.message}", path=path))

    def with_advice(self, advice: Advice) -> Self:
        return self._set(Message(self.message, advice))

    def __reduce__(self) -> tuple[Any, ...]:
        """Unpickles without `__init__`, whose arguments differ between the subclasses."""
        return Exception.__new__, (type(self), *self.args), self.__dict__


class DataError(StreamPriorsError):
    """The input is damaged, ambiguous, past a limit or out of reach."""


class UsageError(StreamPriorsError, ValueError):
    """The options make no sense, whatever the data."""


class StreamPriorsWarning(UserWarning):
    """The result stands, but the data holds a likely mistake."""


class UnknownColumn(DataError):
    """A file lacks the requested `column`. `columns` are those that it has, if they are known."""

    def __init__(self, cause: Text, *advice: Advice, column: str, columns: Sequence[str] = ()) -> None:
        super().__init__(cause, *advice)
        self.column, self.columns = column, columns


class RowError(DataError):
    """A fault in one row of a split. Only the code that knows where the split starts can give the row's number."""

    def __init__(self, cause: Text, offset: int) -> None:
        super().__init__(cause)
        self.offset = offset  # the rows (Parquet) or lines (CSV) of the split before this one

    def at(self, unit: str, before: int = 0) -> DataError:
        """The error with its place in the file. `before` rows or lines come before the split."""
        return DataError(self.message.after(f"{unit} {before + self.offset + 1}: "))


class NotForKernel(Exception):
    """A Parquet encoding or codec that the kernel leaves to pyarrow. It never reaches the user."""


@contextmanager
def reword_errors(wording: Wording) -> Iterator[Wording]:
    """Words the errors raised in this block for the interface that the user called."""
    try:
        yield wording
    except StreamPriorsError as error:
        error.args = (wording.word(error.message),)
        raise


def damage_error(sign: str) -> DataError:
    return DataError(f"the file is damaged: {sign}")


def not_a_set(column: str, sign: str) -> DataError:
    return DataError(
        f"the lists in column {column} do not look like sets of tags: {sign}",
        t"Say what a row's list is: {option('lists', 'set')} (its tags; each counts once),"
        t" {option('lists', 'items')} (observations, such as token tags, boxes or pixels; every element counts)"
        t" or {option('lists', 'vector')} (multi-hot; position k is class k)",
    )


def too_many_classes(limit: int) -> DataError:
    return DataError(
        f"more than {limit:,} classes (or pairs of group and class). Is the label an id column?",
        t"If not, raise {option('max_classes')}",
    )


def count_overflow() -> DataError:
    return DataError("a count passes 2^63 - 1", t"check the {option('count')} column")


@contextmanager
def needs_extra(extra: str, purpose: Text) -> Iterator[None]:
    """Names the extra to install if an import inside this block finds no library."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise DataError(
            t"{purpose} needs the '{extra}' extra: in a clone of stream-priors, run pip install '.[{extra}]'"
        ) from error
