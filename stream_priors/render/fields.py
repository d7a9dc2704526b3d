"""The class fields of an estimate as text. Most counts repeat, so each is worked out and formatted once."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Generic, TypeVar

from stream_priors.errors import UsageError
from stream_priors.estimates import Estimate
from stream_priors.priors import Fields, Formulas
from stream_priors.table import Stratum

T = TypeVar("T")
MOST_REMEMBERED = 250_000
BLOCK = 4096  # classes in one piece of output


class FieldCache(Generic[T]):
    """Gives `convert(fields)` for each class of a stratum."""

    def __init__(self, formulas: Formulas, convert: Callable[[Fields], T]) -> None:
        self.formulas, self.convert = formulas, convert
        self.by_total: dict[int, dict[int, T]] = {}
        self.remembered = 0

    def __call__(self, stratum: Stratum) -> Iterator[T]:
        if stratum.weights is not None:  # sums of weights hardly ever repeat
            totals = repeat(stratum.total_weight or 0.0)
            return map(self.convert, map(self.formulas.weighted_fields, stratum.counts, stratum.weights, totals))
        if self.remembered > MOST_REMEMBERED:
            self.by_total, self.remembered = {}, 0
        total = stratum.total
        known = self.by_total.setdefault(total, {})
        for count in set(stratum.counts).difference(known):
            known[count] = self.convert(self.formulas.fields(count, total))
            self.remembered += 1
        return map(known.__getitem__, stratum.counts)


def column_names(estimate: Estimate) -> list[str]:
    """The columns of the formats that have a row for each class."""
    fields = ["label", *(() if estimate.table.names is None else ["name"]), *estimate.formulas().names]
    check_keys(estimate.table.by, fields)
    return [*estimate.table.by, *fields]


def check_keys(by: Sequence[str], fields: Sequence[str]) -> None:
    for key in by:
        if key in fields:
            raise UsageError(f"--by {key!r} has the name of an output column; rename that column, or use --format json")


def blocks(stratum: Stratum) -> Iterator[Stratum]:
    """A stratum in slices, so that its text is never all in memory."""
    for start in range(0, len(stratum.counts), BLOCK):
        part = slice(start, start + BLOCK)
        weights = None if stratum.weights is None else stratum.weights[part]
        yield stratum._replace(classes=stratum.classes[part], counts=stratum.counts[part], weights=weights)
