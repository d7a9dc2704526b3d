"""The class fields of an estimate, a batch at a time. Most counts repeat, so each is worked out and formatted once."""

import json
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, repeat

from stream_priors.errors import UsageError
from stream_priors.kernels.result.collate import Shares
from stream_priors.kernels.result.join import join_groups
from stream_priors.model.counts import Strata, Stratum
from stream_priors.results.estimate import Estimate
from stream_priors.results.formulas import Fields, Formulas

BATCH = 4096  # classes in one piece of output
MOST_REMEMBERED = 250_000
WORTH_AN_IMPORT = 10_000


class FieldCache:
    """Gives the text that `write` makes of the fields of each class, for a batch of strata end to end."""

    def __init__(self, formulas: Formulas, write: Callable[[list[Fields]], Iterable[str]]) -> None:
        self.formulas, self.write = formulas, write
        self.shares = Shares()
        self.known: list[str] = []

    def __call__(self, strata: Strata) -> list[str]:
        positions = self.learn(strata)
        return list(map(self.known.__getitem__, positions))

    def learn(self, strata: Strata) -> Sequence[int]:
        """The position of each class's text in `known`, until the next batch."""
        if len(self.known) > MOST_REMEMBERED or self.formulas.weighted:
            self.shares, self.known = Shares(), []
        rows, positions = new_fields(self.formulas, strata, self.shares)
        self.known += self.write(rows) if rows else ()
        return positions

    def of_groups(
        self,
        groups: Strata,
        heads: list[str],
        openings: Iterable[str] = (),
        prefixes: Iterable[str] = (),
        separator: str = "",
    ) -> str:
        """`heads` has a text for each label; `openings` and `prefixes` have one for each group, or none."""
        positions, blanks = self.learn(groups), [""] * len(groups)
        texts = list(openings) or blanks, list(prefixes) or blanks
        return join_groups(groups.starts, *texts, heads, groups.classes, self.known, positions, separator)


def new_fields(formulas: Formulas, strata: Strata, shares: Shares) -> tuple[list[Fields], Sequence[int]]:
    """The rows of fields that `shares` has not yet met, and each class's position among all that it has."""
    if strata.weights is not None:  # sums of weights hardly ever repeat
        wholes = chain.from_iterable(map(repeat, strata.total_weights or (), strata.sizes()))
        rows = list(map(formulas.weighted_fields, strata.counts, strata.weights, wholes))
        return rows, array("I", range(len(rows)))
    positions, counts, totals = shares.number(strata.starts, strata.counts, strata.totals)
    return list(map(formulas.fields, counts, totals)), positions


def number_writer(estimate: Estimate) -> Callable[[list[Fields]], str]:
    """Writes rows of fields in full, as a JSON array of arrays without spaces."""
    table = estimate.table
    if len(table.labels) * (len(table.groups) + estimate.weighted) < WORTH_AN_IMPORT:
        return json.JSONEncoder(separators=(",", ":")).encode
    import orjson  # seven times as fast on floats, but slow to load

    return lambda rows: orjson.dumps(rows).decode()


def blocks(stratum: Stratum) -> Iterator[Strata]:
    """A stratum in slices, so that its text is never all in memory."""
    for start in range(0, len(stratum.counts), BATCH):
        part = slice(start, start + BATCH)
        weights = None if stratum.weights is None else stratum.weights[part]
        yield Strata.of([stratum._replace(classes=stratum.classes[part], counts=stratum.counts[part], weights=weights)])


def batches(estimate: Estimate, classes: int = BATCH) -> Iterator[Strata]:
    """The groups, with the classes that they list."""
    groups, k = Strata.of(estimate.table.groups), len(estimate.table.labels)
    first = 0
    while first < len(groups):
        end = first + classes // (k + 1) + 1 if estimate.lists_unseen else groups.end_of_batch(first, classes)
        yield Strata.of(estimate.listed(groups.part(first, end)))
        first = end


def column_names(estimate: Estimate) -> list[str]:
    """The columns of the formats that have a row for each class."""
    fields = ["label", *(() if estimate.table.names is None else ["name"]), *estimate.formulas().names]
    check_keys(estimate.table.by, fields)
    return [*estimate.table.by, *fields]


def check_keys(by: Sequence[str], fields: Sequence[str]) -> None:
    for key in by:
        if key in fields:
            raise UsageError(f"--by {key!r} has the name of an output column; rename that column, or use --format json")
