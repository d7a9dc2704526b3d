"""Sorts counts under their spelled keys into a Table."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import fsum, inf
from typing import Any, NamedTuple

from stream_priors.errors import DataError, count_overflow
from stream_priors.kernels.result.collate import add_by_rank, collate, sort_groups, sum_each, take
from stream_priors.model.counts import Strata, Stratum, Table
from stream_priors.rules.kinds import Ranked, Spelled, rank


class Field(NamedTuple):
    values: Spelled
    positions: Sequence[int]  # in `values.texts`, for each entry


class Entries(NamedTuple):
    """Counts, side by side with their keys."""

    groups: Sequence[Field]  # in the order of `by`
    label: Field
    counts: Sequence[int]
    weights: Sequence[float]
    # Which of the label's values stand for whole rows, not for a label. Their texts are None.
    missing_rows: int | None
    labelled_rows: int | None


def joined(code: str, parts: Iterable[Sequence[Any]]) -> "array[Any]":
    whole = array(code)
    for part in parts:
        whole.extend(part)
    return whole


def entry_ranks(ranked: Ranked, fields: Iterable[Field]) -> "array[int]":
    pairs = zip(ranked.ranks, fields, strict=True)
    return joined("I", (take(array("I", ranks), array("I", field.positions)) for ranks, field in pairs))


def build_table(
    parts: Sequence[Entries], by: tuple[str, ...], multi_label: bool, weighted: bool
) -> tuple[Table, list[float]]:
    """Also returns each class's sum of weights, whatever they stand for."""
    labels = rank([part.label.values for part in parts])
    size = len(labels.values)
    for part, ranks in zip(parts, labels.ranks, strict=True):
        if multi_label:  # a missing label in a list is only left out; the row is counted apart
            ranks[:] = [size + 2 if at == size else at for at in ranks]
        if part.missing_rows is not None:
            ranks[part.missing_rows] = size
        if part.labelled_rows is not None:
            ranks[part.labelled_rows] = size + 1
    label_ranks = entry_ranks(labels, (part.label for part in parts))
    amounts = joined("q", (part.counts for part in parts)), joined("d", (part.weights for part in parts))
    counts, weights = (sums.tolist() for sums in add_by_rank(size + 3, label_ranks, *amounts))
    (missing, total, _), (_, total_weight, _) = counts[size:], weights[size:]
    del counts[size:], weights[size:]
    if not multi_label:
        total, total_weight = sum(counts), exact_sum(weights) if weighted else 0
    if total + missing >= 2**63:
        raise count_overflow()
    if weighted and not total_weight < inf:
        raise DataError("the weights add up to more than a float64 can hold; scale them down")
    overall = Stratum((), total, missing, None, range(size), counts, None)
    overall = overall._replace(total_weight=total_weight, weights=weights) if weighted else overall
    table = Table(labels.values, labels.type, multi_label, overall, by)
    return table._replace(groups=build_groups(table, parts, label_ranks, amounts)) if by else table, weights


def build_groups(
    table: Table, parts: Sequence[Entries], label_ranks: Sequence[int], amounts: tuple[Any, Any]
) -> Strata:
    """No sum can overflow here, as none did over all of the groups."""
    keys = [rank([part.groups[at].values for part in parts]) for at in range(len(table.by))]
    key_ranks = [entry_ranks(key, (part.groups[at] for part in parts)) for at, key in enumerate(keys)]
    order, firsts = sort_groups(key_ranks, label_ranks)
    columns, whole_rows = collate(order, firsts, label_ranks, *amounts, len(table.labels))
    (starts, classes, counts, weights), (missing, totals, total_weights) = columns, whole_rows
    if not table.multi_label:
        totals = sum_each(starts, counts)
    if table.overall.weights is None:
        weights = total_weights = None
    elif not table.multi_label:
        total_weights = array("d", (exact_sum(weights[start:end]) for start, end in pairwise(starts)))
    members = take(order, firsts)
    key_columns = [
        list(map([*key.values, None].__getitem__, take(ranks, members)))
        for key, ranks in zip(keys, key_ranks, strict=True)
    ]
    return Strata(key_columns, (totals, missing, total_weights), (starts, classes, counts, weights))


def exact_sum(weights: Iterable[float]) -> float:
    try:
        return fsum(weights)
    except OverflowError:
        return inf


def filled(seen: Stratum, size: int) -> Stratum:
    """With a zero for each class that it lacks."""
    if len(seen.classes) == size:
        return seen._replace(classes=range(size))
    counts, weights = [0] * size, [0.0] * size
    for at, position in enumerate(seen.classes):
        counts[position], weights[position] = seen.counts[at], seen.weights[at] if seen.weights else 0.0
    return seen._replace(classes=range(size), counts=counts, weights=None if seen.weights is None else weights)
