"""Sorts counts under their spelled keys into a Table."""

from array import array
from collections.abc import Iterable, Sequence
from math import fsum, inf
from typing import Any, NamedTuple

from stream_priors.errors import DataError, count_overflow
from stream_priors.kernels.collate import collate
from stream_priors.rules.kinds import Ranked, Spelled, rank
from stream_priors.table import Label, Stratum, Table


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


def joined(code: str, parts: Iterable[Iterable[float]]) -> "array[int]":
    whole = array(code)
    for part in parts:
        whole.extend(part)  # type: ignore[arg-type]
    return whole


def entry_ranks(ranked: Ranked, fields: Iterable[Field]) -> "array[int]":
    pairs = zip(ranked.ranks, fields, strict=True)
    return joined("I", (map(ranks.__getitem__, field.positions) for ranks, field in pairs))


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
    counts, weights = joined("q", (part.counts for part in parts)), joined("d", (part.weights for part in parts))
    _, _, *columns = collate([], label_ranks, counts, weights)
    overall = filled(stratum((), columns, 0, len(columns[0]), size, multi_label, True), size)
    if overall.rows >= 2**63:
        raise count_overflow()
    if weighted and not (overall.total_weight or 0) < inf:
        raise DataError("the weights add up to more than a float64 can hold; scale them down")
    groups = []
    if by:
        keys = [rank([part.groups[at].values for part in parts]) for at in range(len(by))]
        key_ranks = [entry_ranks(key, (part.groups[at] for part in parts)) for at, key in enumerate(keys)]
        members, starts, *columns = collate(key_ranks, label_ranks, counts, weights)
        key_columns = (
            map([*key.values, None].__getitem__, map(ranks.__getitem__, members))
            for key, ranks in zip(keys, key_ranks, strict=True)
        )
        groups = [
            stratum(key, columns, start, end, size, multi_label, weighted)
            for key, start, end in zip(
                zip(*key_columns, strict=True), starts, [*starts[1:], len(columns[0])], strict=False
            )
        ]
    class_weights = list(overall.weights or ())
    if not weighted:
        overall = overall._replace(total_weight=None, weights=None)
    return Table(labels.values, labels.type, multi_label, overall, by, groups), class_weights


def stratum(
    key: tuple[Label | None, ...],
    columns: Sequence[Any],
    start: int,
    end: int,
    size: int,
    multi_label: bool,
    weighted: bool,
) -> Stratum:
    """`columns` are collated ranks, counts and weights. After the `size` classes come the ranks for whole rows."""
    ranks, counts, weights = columns
    missing, total, total_weight = 0, 0, 0.0
    while end > start and ranks[end - 1] >= size:
        end -= 1
        if ranks[end] == size:
            missing = counts[end]
        elif ranks[end] == size + 1:
            total, total_weight = counts[end], weights[end]
    class_counts = counts[start:end]
    total = total if multi_label else sum(class_counts)
    if not weighted:
        return Stratum(key, total, missing, None, ranks[start:end], class_counts, None)
    class_weights = weights[start:end]
    total_weight = total_weight if multi_label else exact_sum(class_weights)
    return Stratum(key, total, missing, total_weight, ranks[start:end], class_counts, class_weights)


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
