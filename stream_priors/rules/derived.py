"""Columns that are worked out from another: a period such as `day(ts)`, or a test such as `score >= 0.5`.

A name is read so only where there is no column of that very name.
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
from stream_priors.rules.conditions import bare_name, parse_condition
from stream_priors.rules.filters import judge_partition_value
from stream_priors.rules.values import PERIODS, ColumnType, iso_hour

UNITS: dict[str, Meaning] = {"hour": "hour", "day": "date", "month": "month", "year": "year"}


class Period(NamedTuple):
    column: str
    unit: str  # a key of UNITS

    def complaint(self, text: str | bytes | None) -> str:
        return f"{self.unit}() needs dates, timestamps or ISO text, but column {quote(self.column)} has {quote(text)}"


@lru_cache(maxsize=1024)
def parse_derivation(name: str) -> Period | Condition | None:
    if any(mark in name for mark in "=<>("):  # spares a plain name the regular expressions
        with suppress(UsageError):
            return parse_condition(name)
        if found := re.fullmatch(rf"(?is)\s*({'|'.join(UNITS)})\s*\((.+)\)\s*", name):
            return Period(bare_name(found[2].strip()), found[1].lower())
    return None


def derived_type(how: Period | Condition) -> ColumnType:
    if isinstance(how, Period):
        return ColumnType("string", UNITS[how.unit], "signed")
    return ColumnType("boolean", "boolean", "unsigned")


def lineage(name: str) -> list[str]:
    """The name, the one that it would derive from, and so on."""
    names = [name]
    while how := parse_derivation(names[-1]):
        names.append(how.column)
    return names


def add_source_columns(wanted: Iterable[str]) -> tuple[str, ...]:
    """Every name that may have to be read."""
    return tuple(dict.fromkeys(source for name in wanted for source in lineage(name)))


def stored_names(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """What to read among the columns called `names`: each wanted one itself, or else the one that it derives from.

    A pattern stands for the columns that it matches.
    """

    def stored(name: str) -> str:
        *derived, root = lineage(name)
        return next((one for one in derived if fold_name(one) in map(fold_name, names)), root)

    return list(expand_patterns(map(stored, wanted), names))


def find_derivations(wanted: Iterable[str], stored: Container[str]) -> dict[str, Period | Condition]:
    """How to get the wanted columns from those that `stored_names` chose."""
    found = {}
    for name in wanted:
        while name not in stored and (how := parse_derivation(name)):
            found[name], name = how, how.column
    return found


def derive_partition_value(name: str, constants: Mapping[str, PartitionValue]) -> PartitionValue | None:
    """The value of a name in a file with these partition keys; None if they do not settle it."""
    how = parse_derivation(name)
    if name in constants or how is None or (source := derive_partition_value(how.column, constants)) is None:
        return constants.get(name)
    if isinstance(how, Condition):
        passes = judge_partition_value(how, source)
        return PartitionValue(name, None if passes is None else str(passes).lower(), "boolean")
    moment = exact_moment(source.text or "")
    if source.text and not (moment and moment[1]):
        raise DataError(how.complaint(source.text))
    text = moment and iso_hour(moment[0] // (3600 * 10**9))[: PERIODS.get(how.unit, len("2026-01-31"))]
    return PartitionValue(name, text, "string", UNITS[how.unit])


@lru_cache(maxsize=4096)
def partition_passes(tests: tuple[Condition, ...], partition: PartitionValues) -> bool:
    """Whether these partition values pass each test that they settle.

    A value that does not fit its test is an error, unless another test fails.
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
