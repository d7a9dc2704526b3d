"""The class fields of an estimate, a batch at a time. Most counts repeat, so each is worked out and formatted once."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Generic, TypeVar

from stream_priors.errors import UsageError
from stream_priors.estimates import Estimate
from stream_priors.priors import Fields, Formulas
from stream_priors.table import Stratum

T = TypeVar("T")
BATCH = 4096  # classes in one piece of output
MOST_REMEMBERED = 250_000
WORTH_AN_IMPORT = 20_000


class FieldCache(Generic[T]):
    """Gives what `convert` makes of the fields of each class, for a batch of strata end to end."""

    def __init__(self, formulas: Formulas, convert: Callable[[list[Fields]], Iterable[T]]) -> None:
        self.formulas, self.convert = formulas, convert
        self.by_total: dict[int, dict[int, T]] = {}
        self.remembered = 0

    def __call__(self, strata: Sequence[Stratum]) -> Iterator[T]:
        if self.formulas.weighted:  # sums of weights hardly ever repeat
            fields = self.formulas.weighted_fields
            rows = [map(fields, s.counts, s.weights or (), repeat(s.total_weight or 0.0)) for s in strata]
            return self.converted(list(chain.from_iterable(rows)))
        if self.remembered > MOST_REMEMBERED:
            self.by_total, self.remembered = {}, 0
        self.learn(strata)
        return chain.from_iterable([map(self.by_total[s.total].__getitem__, s.counts) for s in strata])

    def converted(self, rows: list[Fields]) -> Iterator[T]:
        return iter(self.convert(rows) if rows else ())

    def learn(self, strata: Sequence[Stratum]) -> None:
        wanted: dict[int, set[int]] = {stratum.total: set() for stratum in strata}
        for stratum in strata:
            wanted[stratum.total].update(stratum.counts)
        new = {total: counts.difference(self.by_total.setdefault(total, {})) for total, counts in wanted.items()}
        rows = [self.formulas.fields(count, total) for total, counts in new.items() for count in counts]
        converted = self.converted(rows)
        for total, counts in new.items():
            self.by_total[total].update(zip(counts, converted, strict=False))
        self.remembered += len(rows)


def number_writer(estimate: Estimate) -> Callable[[list[Fields]], str]:
    """Writes rows of fields in full, as a JSON array of arrays without spaces."""
    table = estimate.table
    distinct = len(table.labels) * (len(table.groups) + estimate.weighted)  # at most, and roughly
    if distinct < WORTH_AN_IMPORT or table.overall.total >= 2**63:
        return json.JSONEncoder(separators=(",", ":")).encode
    import orjson  # seven times as fast on floats, but slow to load, and limited to 64-bit counts

    return lambda rows: orjson.dumps(rows).decode()


def blocks(stratum: Stratum) -> Iterator[Stratum]:
    """A stratum in slices, so that its text is never all in memory."""
    for start in range(0, len(stratum.counts), BATCH):
        part = slice(start, start + BATCH)
        weights = None if stratum.weights is None else stratum.weights[part]
        yield stratum._replace(classes=stratum.classes[part], counts=stratum.counts[part], weights=weights)


def batches(strata: Iterable[Stratum], classes: int = BATCH) -> Iterator[list[Stratum]]:
    """At least one batch, even of nothing."""
    batch: list[Stratum] = []
    size = 0
    for stratum in strata:
        if size >= classes:
            yield batch
            batch, size = [], 0
        batch.append(stratum)
        size += len(stratum.counts)
    yield batch


def column_names(estimate: Estimate) -> list[str]:
    """The columns of the formats that have a row for each class."""
    fields = ["label", *(() if estimate.table.names is None else ["name"]), *estimate.formulas().names]
    check_keys(estimate.table.by, fields)
    return [*estimate.table.by, *fields]


def check_keys(by: Sequence[str], fields: Sequence[str]) -> None:
    for key in by:
        if key in fields:
            raise UsageError(f"--by {key!r} has the name of an output column; rename that column, or use --format json")
