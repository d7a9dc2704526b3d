"""Defines columns that are derived from another: a period such as `day(ts)`, or a test such as `score >= 0.5`.

A name is read as a derivation only if no column has that name.
"""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from stream_priors.errors import DataError, UsageError
from stream_priors.kernels.text.values import exact_moment
from stream_priors.messages import quote
from stream_priors.model.files import Meaning, PartitionValue, PartitionValues
from stream_priors.model.options import Condition
from stream_priors.rules.columns import expand_patterns, fold_name
from stream_priors.rules.conditions import parse_condition, unquote_name
from stream_priors.rules.filters import judge_partition_value
from stream_priors.rules.values import PERIODS, ColumnType, format_hour

UNITS: dict[str, Meaning] = {"hour": "hour", "day": "date", "month": "month", "year": "year"}


class Period(NamedTuple):
    """The hour, day, month or year of a column of dates or timestamps."""

    column: str
    unit: str  # a key of UNITS

    def describe_error(self, text: str | bytes | None) -> str:
        """Describe a value of the column that is not a date."""
        return f"{self.unit}() needs dates, timestamps or ISO text, but column {quote(self.column)} has {quote(text)}"


@lru_cache(maxsize=1024)
def parse_derivation(name: str) -> Period | Condition | None:
    """Return the period or the test that a name spells, or None for a plain name."""
    if any(mark in name for mark in "=<>("):  # so that a plain name compiles no regular expression
        with suppress(UsageError):
            return parse_condition(name)
        if found := re.fullmatch(rf"(?is)\s*({'|'.join(UNITS)})\s*\((.+)\)\s*", name):
            return Period(unquote_name(found[2].strip()), found[1].lower())
    return None


def derived_type(derivation: Period | Condition) -> ColumnType:
    """Return the type of a derived column."""
    if isinstance(derivation, Period):
        return ColumnType("string", UNITS[derivation.unit], "signed")
    return ColumnType("boolean", "boolean", "unsigned")


def lineage(name: str) -> list[str]:
    """Return the name, the name that it would derive from, and so on down to a plain name."""
    names = [name]
    while derivation := parse_derivation(names[-1]):
        names.append(derivation.column)
    return names


def add_source_columns(wanted: Iterable[str]) -> tuple[str, ...]:
    """Return the wanted names and all that they may derive from: every column that may have to be read."""
    return tuple(dict.fromkeys(source for name in wanted for source in lineage(name)))


def choose_stored_columns(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """Return the columns to read from a file whose columns are `names`.

    For each wanted name, that is the first in its lineage that the file has, or else the last. A pattern stands for the
    columns that it matches.
    """

    def find_stored(name: str) -> str:
        *derived, root = lineage(name)
        return next((one for one in derived if fold_name(one) in map(fold_name, names)), root)

    return list(expand_patterns(map(find_stored, wanted), names))


def find_derivations(wanted: Iterable[str], stored: Container[str]) -> dict[str, Period | Condition]:
    """Return how to derive each column that is needed but not stored. `stored` is from `choose_stored_columns`."""
    found = {}
    for name in wanted:
        while name not in stored and (derivation := parse_derivation(name)):
            found[name] = derivation
            name = derivation.column
    return found


def derive_partition_value(name: str, partition: Mapping[str, PartitionValue]) -> PartitionValue | None:
    """Return the value of a column in a file with these partition values, or None if it depends on the rows."""
    derivation = parse_derivation(name)
    if (
        name in partition
        or derivation is None
        or (source := derive_partition_value(derivation.column, partition)) is None
    ):
        return partition.get(name)
    if isinstance(derivation, Condition):
        passes = judge_partition_value(derivation, source)
        return PartitionValue(name, None if passes is None else str(passes).lower(), "boolean")
    moment = exact_moment(source.text or "")
    has_date = moment is not None and moment[1]
    if source.text and not has_date:
        raise DataError(derivation.describe_error(source.text))
    text = None
    if moment is not None:
        nanoseconds, _ = moment
        length = PERIODS.get(derivation.unit, len("2026-01-31"))  # a longer period is a prefix of the hour's text
        text = format_hour(nanoseconds // (3600 * 10**9))[:length]
    return PartitionValue(name, text, "string", UNITS[derivation.unit])


@lru_cache(maxsize=4096)
def partition_passes(tests: tuple[Condition, ...], partition: PartitionValues) -> bool:
    """Return whether a file's partition values pass every test that depends on them alone.

    Raise if a value does not fit its test, unless another test rules the file out.
    """
    unfit = None
    for test in tests:
        try:
            value = derive_partition_value(test.column, dict(partition))
            if value is not None and not judge_partition_value(test, value):
                return False
        except DataError as error:
            unfit = error
    if unfit:
        raise unfit
    return True
