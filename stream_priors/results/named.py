"""Defines NamedEstimate, which the commands on results take, and checks that several mean the same thing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.messages import Text, option
from stream_priors.model.counts import CountTable
from stream_priors.model.options import Options
from stream_priors.results.estimate import Estimate

LABEL_OPTIONS = ("missing", "map", "label_separator", "lists")  # those that change what a label is
# The most pairs of group and class that a command may list, where that is more than its results had.
MOST_PAIRS = Options._field_defaults["max_classes"]
SHOWN = 80  # characters of an option's value in a message


class NamedEstimate(NamedTuple):
    """An estimate, and what messages call it."""

    name: str
    estimate: Estimate


def named_tables(parts: Sequence[NamedEstimate]) -> list[tuple[str, CountTable]]:
    return [(name, estimate.table) for name, estimate in parts]


def describe_differences(one: NamedEstimate, other: NamedEstimate, options: Sequence[str]) -> Iterator[Text]:
    """Yield a sentence for the label, and for each of these options, on which the two estimates differ."""
    settings = [{"label": part.estimate.label, **part.estimate.options} for part in (one, other)]
    for side in settings:
        if side.get("lists") == "set":  # the default for lists, so the same as no option
            del side["lists"]
    for name in ("label", *options):
        if settings[0].get(name) != settings[1].get(name):
            values = " and ".join(repr(side[name])[:SHOWN] if name in side else "none" for side in settings)
            yield t"{one.name} and {other.name} differ in {option(name)} ({values})"


def check_same_kind(parts: Sequence[NamedEstimate]) -> None:
    """Raise if only some of the estimates are multi-label, or only some are weighted.

    Equal options do not rule that out: a column can hold lists in one place and single labels in another.
    """
    for kind in "multi_label", "weighted":
        names = {getattr(table, kind): name for name, table in named_tables(parts) if table.overall.totals[0]}
        if len(names) > 1:
            kind = kind.replace("_", "-")
            raise DataError(f"{names[True]} is {kind} and {names[False]} is not, so their counts mean different things")


def require_draws(part: NamedEstimate, purpose: str) -> None:
    """Raise unless the estimate says how many independent draws it rests on. `purpose` names what needs that."""
    if part.estimate.table.overall.lacks_length_sums:
        raise DataError(
            f"{part.name} counts items but does not say how they lie in rows, which {purpose} needs",
            "estimate it again",
        )
    if part.estimate.table.weighted:
        raise DataError(
            t"{part.name} is sample-weighted, and {purpose} needs counts of rows; "
            t"estimate it without {option('weight')}, or with {option('count')} if its rows are aggregated"
        )
