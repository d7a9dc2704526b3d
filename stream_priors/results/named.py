"""Estimates as the commands on results take them, and the checks that their counts mean the same thing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.messages import Text, option
from stream_priors.model.counts import CountTable
from stream_priors.model.options import Options
from stream_priors.results.estimate import Estimate

LABEL_OPTIONS = ("missing", "map", "label_separator", "lists")
MOST_PAIRS = Options._field_defaults["max_classes"]  # of group and class, where a command lists more than it was given
SHOWN = 80  # characters of an option's value in a message


class NamedEstimate(NamedTuple):
    """An estimate, and what messages call it."""

    name: str
    estimate: Estimate


def tables_of(parts: Sequence[NamedEstimate]) -> list[tuple[str, CountTable]]:
    return [(name, estimate.table) for name, estimate in parts]


def differences(one: NamedEstimate, other: NamedEstimate, options: Sequence[str]) -> Iterator[Text]:
    settings = [{"label": part.estimate.label, **part.estimate.options} for part in (one, other)]
    for side in settings:
        if side.get("lists") == "set":  # which is what a list is anyway
            del side["lists"]
    for name in ("label", *options):
        if settings[0].get(name) != settings[1].get(name):
            values = " and ".join(repr(side[name])[:SHOWN] if name in side else "none" for side in settings)
            yield t"{one.name} and {other.name} differ in {option(name)} ({values})"


def check_same_kind(parts: Sequence[NamedEstimate]) -> None:
    """A column of one name can hold lists in one place and single labels in another."""
    for kind in "multi_label", "weighted":
        names = {getattr(table, kind): name for name, table in tables_of(parts) if table.overall.totals[0]}
        if len(names) > 1:
            kind = kind.replace("_", "-")
            raise DataError(f"{names[True]} is {kind} and {names[False]} is not, so their counts mean different things")


def refuse_weighted(part: NamedEstimate, purpose: str) -> None:
    if part.estimate.table.weighted:
        raise DataError(
            t"{part.name} is sample-weighted, and {purpose} needs counts of rows; "
            t"estimate it without {option('weight')}, or with {option('count')} if its rows are aggregated"
        )
