"""Sorts counts under their spelled keys into a CountTable. Scans, merges and comparisons all end here."""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import fsum, inf
from typing import Any, NamedTuple

from stream_priors.errors import count_overflow
from stream_priors.kernels.result.collate import add_by_slot, ascending, collate, fill, sort_groups, sum_each, take
from stream_priors.model.counts import CellSpellings, ColumnInfo, CountTable, GroupCounts
from stream_priors.rules.kinds import RankedColumn, SpelledColumn, rank_values
from stream_priors.rules.values import spell_label


class KeyColumn(NamedTuple):
    values: SpelledColumn
    positions: Sequence[int]  # in `values.texts`, for each entry


class Entries(NamedTuple):
    """Counts in any order, side by side with their keys. Equal keys may come many times."""

    groups: Sequence[KeyColumn]  # in the order of `by`
    label: KeyColumn
    counts: Sequence[int]
    weights: Sequence[float]  # may be empty without sample weights
    # Which of the label's values stand for whole rows, not for a label. Their texts are None.
    missing_rows: int | None
    labelled_rows: int | None
    missing_cells: Sequence[int] = ()  # and which stand for the missing cells of the label column that they name


def joined(code: str, parts: Iterable[Any]) -> Any:
    """Arrays of this type, end to end."""
    first, *rest = [*parts] or [array(code)]
    return sum(rest, first) if len(rest) < 2 else array(code, b"".join(map(bytes, [first, *rest])))


def entry_ranks(ranks: Iterable[Iterable[int]], columns: Iterable[KeyColumn]) -> Any:
    return joined("I", (take(array("I", own), column.positions) for own, column in zip(ranks, columns, strict=True)))


def slots_of(part: Entries, ranks: Sequence[int], size: int, multi_label: bool) -> list[int]:
    """The slot of each of the label's values, as kernels/result/collate.py numbers them."""
    no_label = 2 * size + 2 * multi_label  # a missing label in a list is only left out; the row is counted apart
    slots = [2 * at if at < size else no_label for at in ranks]
    for at in part.missing_cells:
        slots[at] += ranks[at] < size
    for marker, slot in (part.missing_rows, 2 * size), (part.labelled_rows, 2 * size + 1):
        if marker is not None and ranks[marker] == size:  # or else the rules gave those rows a label
            slots[marker] = slot
    return slots


def build_table(
    parts: Sequence[Entries],
    label_info: ColumnInfo,
    key_info: Mapping[str, ColumnInfo],
    multi_label: bool,
    weighted: bool,
    has_missing_cells: bool = False,
) -> tuple[CountTable, Sequence[float]]:
    """Adds the entries up by group and label. `key_info` has the group keys, in order.

    Also returns each class's sum of weights. Under `--count`, that is the number of its stored rows.
    """

    def grouped(firsts: Sequence[int], slots: Any, counts: Any, weights: Any) -> GroupCounts:
        found = GroupCounts((), *collate(firsts, slots, counts, weights, size, has_missing_cells))
        if not multi_label:
            found = found._replace(totals=sum_each(found.starts, found.counts))
        if weighted and not multi_label:
            sums = (exact_sum((found.weights or ())[start:end]) for start, end in pairwise(found.starts))
            found = found._replace(total_weights=array("d", sums))
        unused = [name for name in found._fields if ("weights" in name and not weighted)]
        unused += [name for name in found._fields if name.startswith("class_missing") and not has_missing_cells]
        return found._replace(**dict.fromkeys(unused))  # type: ignore[arg-type]

    by = tuple(key_info)
    label_column = [part.label for part in parts]
    key_columns = [[part.groups[at] for part in parts] for at in range(len(by))]
    labels, *keys = [rank_values([column.values for column in own]) for own in (label_column, *key_columns)]
    size = len(labels.values)
    own_slots = (slots_of(part, ranks, size, multi_label) for part, ranks in zip(parts, labels.ranks, strict=True))
    slots = entry_ranks(own_slots, label_column)
    counts, weights = joined("q", (part.counts for part in parts)), joined("d", (part.weights for part in parts))

    count_sums, weight_sums = add_by_slot(2 * size + 3, slots, counts, weights)
    overall = grouped(array("I", [0]), ascending(2 * size + 3), count_sums, weight_sums[: weighted * (2 * size + 3)])
    if overall.rows() >= 2**63:
        raise count_overflow()

    key_ranks = [entry_ranks(key.ranks, own) for own, key in zip(key_columns, keys, strict=True)]
    order, firsts = sort_groups(key_ranks, slots if by else array("I"))
    groups = grouped(firsts, take(slots, order), take(counts, order), take(weights, order) if weighted else weights[:0])
    members = take(order, firsts)
    values = [
        list(map([*key.values, None].__getitem__, take(r, members))) for key, r in zip(keys, key_ranks, strict=True)
    ]
    label_info = label_info._replace(spellings=lost_spellings(label_column, labels))
    key_info = {
        name: key_info[name]._replace(spellings=lost_spellings(columns, ranked))
        for name, columns, ranked in zip(by, key_columns, keys, strict=True)
    }
    overall, groups = fill_classes(overall, size), groups._replace(keys=values)
    table = CountTable(labels.values, labels.type, multi_label, overall, by, groups, label_info, key_info)
    return table, weight_sums[: 2 * size : 2]


def lost_spellings(columns: Sequence[KeyColumn], ranked: RankedColumn) -> CellSpellings | None:
    """None for a column that was not typed from its text. A part with no values has no say."""
    if ranked.type == "string" or any(kind != "cell" and any(texts) for (kind, texts), _ in columns):
        return None
    pairs = [
        (text, at)
        for column, ranks in zip(columns, ranked.ranks, strict=True)
        for text, at in zip(column.values.texts, ranks, strict=True)
        if text and (ranked.type == "boolean" or "." in text)
    ]
    texts = {text for column in columns for text in column.values.texts} if pairs else set()
    return CellSpellings(
        {plain: text for text, at in sorted(pairs) if (plain := spell_label(ranked.values[at])) not in texts}
    )


def exact_sum(weights: Iterable[float]) -> float:
    try:
        return fsum(weights)
    except OverflowError:
        return inf


def fill_classes(groups: GroupCounts, size: int, moves: Sequence[int] | None = None) -> GroupCounts:
    """With `size` classes in every group, and zeros for those that it lacked. `moves` gives each its new position."""
    places = ascending(size) if moves is None else array("I", moves)
    counts = [
        column if column is None else fill(groups.starts, groups.classes, places, size, column) for column in groups[6:]
    ]
    starts = array("q", [group * size for group in range(groups.size + 1)])
    return GroupCounts._make([*groups[:4], starts, ascending(size) * groups.size, *counts])
