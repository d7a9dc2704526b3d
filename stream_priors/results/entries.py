"""Sorts and adds up entries into a CountTable. Scans, merges and comparisons all end here.

An entry is a count under a group's key and a label, both spelled as text.
"""

from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from math import fsum, inf
from typing import Any, NamedTuple

from stream_priors.errors import count_overflow
from stream_priors.kernels.result.collate import add_by_slot, collate, fill, make_range, sort_groups, sum_each, take
from stream_priors.model.counts import CellSpellings, ColumnInfo, CountTable, GroupCounts
from stream_priors.rules.kinds import RankedColumn, SpelledColumn, rank_values
from stream_priors.rules.values import spell_label


class KeyColumn(NamedTuple):
    """The label or one group key of some entries: its distinct values, and which of them each entry has."""

    values: SpelledColumn
    positions: Sequence[int]  # in `values.texts`, for each entry


class Entries(NamedTuple):
    """Counts in any order, side by side with their keys. Equal keys may come many times."""

    groups: Sequence[KeyColumn]  # in the order of `by`
    label: KeyColumn
    counts: Sequence[int]
    weights: Sequence[float]  # may be empty without sample weights
    # The rest are positions in `label.values.texts`, of values that stand for something other than a label.
    missing_rows: int | None  # the rows with no label; its text is None, unless `--map =NEW` gave them one
    labelled_rows: int | None  # the rows that have labels, where a row can have several; its text is None
    missing_cells: Sequence[int] = ()  # each stands for the missing cells of the 0/1 column that its text names
    length_sums: Sequence[float] = ()  # only for items: see `GroupCounts`


def concatenate(code: str, parts: Iterable[Any]) -> Any:
    """Join arrays with this type code end to end. A single array is returned as it is, not copied."""
    arrays = list(parts)
    if len(arrays) == 1:
        return arrays[0]
    if len(arrays) == 2:
        return arrays[0] + arrays[1]
    return array(code, b"".join(map(bytes, arrays)))


def rank_entries(ranks: Iterable[Iterable[int]], columns: Iterable[KeyColumn]) -> Any:
    """Return the rank of each entry of all the columns, given the rank of each column's values."""
    return concatenate(
        "I", (take(array("I", own), column.positions) for own, column in zip(ranks, columns, strict=True))
    )


def assign_slots(part: Entries, ranks: Sequence[int], size: int, multi_label: bool) -> list[int]:
    """Return the slot of each of the label's values, as kernels/result/collate.py numbers them for `size` classes."""
    missing_slot, labelled_slot, ignored_slot = 2 * size, 2 * size + 1, 2 * size + 2
    no_label = ignored_slot if multi_label else missing_slot  # a missing label in a list is not a missing row
    slots = [2 * rank if rank < size else no_label for rank in ranks]
    for at in part.missing_cells:
        if ranks[at] < size:
            slots[at] += 1
    for marker, slot in (part.missing_rows, missing_slot), (part.labelled_rows, labelled_slot):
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
    has_length_sums: bool = False,
) -> tuple[CountTable, Sequence[float]]:
    """Add the entries up by group and label. `key_info` has the group keys, in order.

    Also return each class's sum of weights. Under `--count`, that is the number of its stored rows.
    """
    by = tuple(key_info)
    label_column = [part.label for part in parts]
    key_columns = [[part.groups[at] for part in parts] for at in range(len(by))]
    labels = rank_values([column.values for column in label_column])
    keys = [rank_values([column.values for column in columns]) for columns in key_columns]
    size = len(labels.values)
    part_slots = (assign_slots(part, ranks, size, multi_label) for part, ranks in zip(parts, labels.ranks, strict=True))
    slots = rank_entries(part_slots, label_column)
    counts = concatenate("q", (part.counts for part in parts))
    weights = concatenate("d", (part.weights for part in parts))

    def add_up(firsts: Sequence[int], slots: Any, counts: Any, weights: Any) -> GroupCounts:
        """Add up sorted entries. Each group's entries start at one of `firsts`."""
        *columns, missing_weights = collate(firsts, slots, counts, weights, size, has_missing_cells)
        found = GroupCounts((), *columns)
        if has_length_sums:
            found = found._replace(length_sums=found.weights, missing_length_sums=missing_weights)
        if not multi_label:
            found = found._replace(totals=sum_each(found.starts, found.counts))
        if weighted and not multi_label:
            sums = (exact_sum((found.weights or ())[start:end]) for start, end in pairwise(found.starts))
            found = found._replace(total_weights=array("d", sums))
        if not weighted:
            found = found._replace(total_weights=None, weights=None, class_missing_weights=None)
        if not has_missing_cells:
            found = found._replace(class_missing=None, class_missing_weights=None)
        return found

    slot_count, no_weights = 2 * size + 3, array("d")
    count_sums, weight_sums = add_by_slot(slot_count, slots, counts, weights)
    stored_weights = weight_sums[: 2 * size : 2]  # class k has slot 2k
    if has_length_sums:  # they add up as weights do, and a table never has both
        weights = concatenate("d", (part.length_sums for part in parts))
        _, weight_sums = add_by_slot(slot_count, slots, counts, weights)
    has_floats = weighted or has_length_sums
    overall = add_up(array("I", [0]), make_range(slot_count), count_sums, weight_sums if has_floats else no_weights)
    if overall.rows() >= 2**63:
        raise count_overflow()

    key_ranks = [rank_entries(key.ranks, columns) for columns, key in zip(key_columns, keys, strict=True)]
    order, firsts = sort_groups(key_ranks, slots if by else array("I"))
    groups = add_up(firsts, take(slots, order), take(counts, order), take(weights, order) if has_floats else no_weights)
    first_entries = take(order, firsts)
    key_values = []
    for key, ranks in zip(keys, key_ranks, strict=True):
        by_rank = [*key.values, None]
        key_values.append(list(map(by_rank.__getitem__, take(ranks, first_entries))))

    label_info = label_info._replace(spellings=find_cell_spellings(label_column, labels))
    key_info = {
        name: key_info[name]._replace(spellings=find_cell_spellings(columns, ranked))
        for name, columns, ranked in zip(by, key_columns, keys, strict=True)
    }
    overall, groups = fill_classes(overall, size), groups._replace(keys=key_values)
    if overall.lacks_length_sums:  # one part without them is enough
        overall, groups = overall.without_length_sums(), groups.without_length_sums()
    table = CountTable(labels.values, labels.type, multi_label, overall, by, groups, label_info, key_info)
    return table, stored_weights


def find_cell_spellings(columns: Sequence[KeyColumn], ranked: RankedColumn) -> CellSpellings | None:
    """Return how a column's cells were written, where typing them lost that: `1.0` for 1, or `TRUE` for true.

    Return None if the column is text, or if any of its values had a declared type.
    """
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
    """Return the correctly rounded sum, or infinity if it overflows."""
    try:
        return fsum(weights)
    except OverflowError:
        return inf


def fill_classes(groups: GroupCounts, size: int, moves: Sequence[int] | None = None) -> GroupCounts:
    """Return the groups with all `size` classes in each, and zeros for those that it lacked.

    `moves` gives each class a new position. A class that is moved past the end is dropped.
    """
    places = make_range(size) if moves is None else array("I", moves)

    def fill_column(column: array[Any] | None) -> Any:
        return None if column is None else fill(groups.starts, groups.classes, places, size, column)

    filled = groups._replace(
        starts=array("q", [group * size for group in range(groups.size + 1)]),
        classes=make_range(size) * groups.size,
        counts=fill_column(groups.counts),
        weights=fill_column(groups.weights),
        class_missing=fill_column(groups.class_missing),
        class_missing_weights=fill_column(groups.class_missing_weights),
        length_sums=fill_column(groups.length_sums),
    )
    return filled.without_length_sums() if groups.lacks_length_sums else filled
