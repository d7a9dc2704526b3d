"""These loops sort, add up and rearrange a result's counts. Each reads its arguments and returns new arrays.

An entry is a count under a group's key and a slot. Class k has slot 2k, and its missing cells have slot 2k + 1. After
the classes' slots come those of the missing rows, of the labelled rows, and of entries that add to nothing.

Groups' classes lie end to end in one array. `starts` has where each group's begin, and then where the last one's end.
"""

from array import array
from collections.abc import Sequence
from typing import Any

import cython
from cython.cimports.stream_priors.kernels.base.bits import add_overflows, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.base.views import F64View, I64View, U32View

from stream_priors.errors import count_overflow


def zeros(code: str, size: int) -> Any:
    """Return an array of `size` zeros with the type `code`."""
    return array(code, [0]) * size


def make_range(size: i64, step: i64 = 1, start: i64 = 0) -> Any:
    """Return an array of `size` numbers that go up from `start` by `step`."""
    result = zeros("I", size)
    values: U32View = result
    for i in range(size):
        values[i] = start + i * step
    return result


def take(values: Any, positions: U32View) -> Any:
    """Return the items of `values` at `positions`. `values` is an array of type "I", or of 8-byte numbers."""
    result = zeros(values.typecode, len(positions))
    if values.typecode == "I":
        narrow: U32View = values
        narrow_taken: U32View = result
        for i in range(len(positions)):
            narrow_taken[i] = narrow[positions[i]]
    else:
        wide: I64View = as_words(values)
        wide_taken: I64View = as_words(result)
        for i in range(len(positions)):
            wide_taken[i] = wide[positions[i]]
    return result


def as_words(numbers: Any) -> Any:
    """View an array of 8-byte numbers as int64, so that one loop can copy both counts and weights."""
    return memoryview(numbers).cast("B").cast("q") if len(numbers) else array("q")


def group_of_each_class(starts: I64View, first: i64 = 0) -> Any:
    """Return the group that each class belongs to, with the groups numbered from `first`."""
    result = zeros("I", starts[len(starts) - 1])
    groups: U32View = result
    for group in range(len(starts) - 1):
        for i in range(starts[group], starts[group + 1]):
            groups[i] = first + group
    return result


def add_by_slot(size: int, slots: U32View, counts: I64View, weights: F64View) -> tuple[Any, Any]:
    """Return the sums of `counts` and of `weights` in each of `size` slots, added in the order given.

    `weights` may be empty.
    """
    sums = zeros("q", size), zeros("d", size)
    count_sums: I64View = sums[0]
    weight_sums: F64View = sums[1]
    for i in range(len(slots)):
        if add_overflows(count_sums[slots[i]], counts[i], cython.address(count_sums[slots[i]])):
            raise count_overflow()
    for i in range(len(weights)):
        weight_sums[slots[i]] += weights[i]
    return sums


def sort_by_rank(ranks: U32View, order: U32View) -> Any:
    """Return the positions in `order`, sorted by their `ranks`. This is a stable counting sort."""
    highest: i64 = 0
    for i in range(len(ranks)):
        highest = max(highest, ranks[i])
    starts: I64View = zeros("q", highest + 2)
    for i in range(len(ranks)):
        starts[ranks[i] + 1] += 1
    for i in range(highest):
        starts[i + 1] += starts[i]
    keys: U32View = take(ranks.base, order)
    result = zeros("I", len(order))
    places: U32View = result
    for i in range(len(order)):
        places[starts[keys[i]]] = order[i]
        starts[keys[i]] += 1
    return result


def sort_groups(keys: Sequence[Any], slots: Any) -> tuple[Any, Any]:
    """Sort the entries by the ranks in `keys` and then by slot. Return their order, and where each group starts."""
    size: i64 = len(slots)
    order = make_range(size)
    for column in [slots, *reversed(keys)]:
        order = sort_by_rank(column, order)
    opens_group: U32View = zeros("I", size)
    for column in keys:
        ranks: U32View = take(column, order)
        for i in range(1, size):
            opens_group[i] |= ranks[i] != ranks[i - 1]
    return order, array("I", [i for i in range(size) if opens_group[i] or i == 0])


def collate(firsts: U32View, slots: U32View, counts: I64View, weights: F64View, size: i64, has_cells: bool) -> Any:
    """Add sorted entries up by group and class, and return the columns of the sums.

    Those are the fields of GroupCounts from `totals` to `class_missing_weights`, and then each group's missing weight.
    `firsts` has each group's first entry, and `size` is the number of classes. `weights` is empty without sample
    weights. `has_cells` says whether missing cells are counted. The totals come from the labelled rows' slot.
    """
    entries, groups = len(slots), len(firsts)
    weighted: cython.bint = len(weights) > 0
    of_groups = zeros("q", groups), zeros("q", groups), zeros("d", groups), zeros("q", groups + 1)
    of_classes = [
        zeros("I", entries),
        zeros("q", entries),
        zeros("d", entries if weighted else 0),
        zeros("q", entries if has_cells else 0),
        zeros("d", entries if has_cells and weighted else 0),
    ]
    totals: I64View = of_groups[0]
    missing: I64View = of_groups[1]
    total_weights: F64View = of_groups[2]
    starts: I64View = of_groups[3]
    classes: U32View = of_classes[0]
    class_counts: I64View = of_classes[1]
    class_weights: F64View = of_classes[2]
    cell_counts: I64View = of_classes[3]
    cell_weights: F64View = of_classes[4]
    missing_weights: F64View = zeros("d", groups)
    kept: i64 = 0
    for group in range(groups):
        for i in range(firsts[group], firsts[group + 1] if group + 1 < groups else entries):
            if slots[i] == 2 * size:  # the missing rows
                missing[group] += counts[i]
                missing_weights[group] += weights[i] if weighted else 0
            elif slots[i] == 2 * size + 1:  # the labelled rows
                totals[group] += counts[i]
                total_weights[group] += weights[i] if weighted else 0
            elif slots[i] < 2 * size and (has_cells or not slots[i] & 1):  # a class, or if odd its missing cells
                if kept == starts[group] or classes[kept - 1] != slots[i] >> 1:
                    classes[kept] = slots[i] >> 1
                    kept += 1
                if slots[i] & 1:
                    cell_counts[kept - 1] += counts[i]
                else:
                    class_counts[kept - 1] += counts[i]
                if weighted and slots[i] & 1:
                    cell_weights[kept - 1] += weights[i]
                elif weighted:
                    class_weights[kept - 1] += weights[i]
        starts[group + 1] = kept
    classes = class_counts = class_weights = cell_counts = cell_weights = None  # a viewed array cannot shrink
    for column in of_classes:
        del column[kept:]
    return [*of_groups, *of_classes, missing_weights.base]


def fill(starts: I64View, classes: U32View, moves: U32View, size: i64, column: Any) -> Any:
    """Return `column` with exactly `size` items for each group, and zeros for the classes that a group lacks.

    The item of class k goes to position `moves[k]` in its group, or is dropped if that is `size` or more.
    """
    result = zeros(column.typecode, size * (len(starts) - 1))
    values: I64View = as_words(column)
    filled: I64View = as_words(result)
    for group in range(len(starts) - 1):
        for i in range(starts[group], starts[group + 1]):
            if moves[classes[i]] < size:
                filled[group * size + moves[classes[i]]] = values[i]
    return result


def where_counted(classes: U32View, counts: I64View, otherwise: i64) -> Any:
    """Return `classes`, with `otherwise` in place of each one whose count is 0."""
    result = zeros("I", len(classes))
    kept: U32View = result
    for i in range(len(classes)):
        kept[i] = classes[i] if counts[i] else otherwise
    return result


def sum_each(starts: I64View, counts: I64View) -> Any:
    """Return the sum of each group's `counts`. Raise if one overflows."""
    result = zeros("q", len(starts) - 1)
    sums: I64View = result
    for group in range(len(sums)):
        for i in range(starts[group], starts[group + 1]):
            if add_overflows(sums[group], counts[i], cython.address(sums[group])):
                raise count_overflow()
    return result


def distinct_rows(columns: Sequence[Any]) -> tuple[list[Any], Any]:
    """Return the distinct rows of `columns`, as columns again, and each row's position among them.

    The columns are arrays of 8-byte numbers, all of one length.
    """
    size: i64 = len(columns[0])
    width: i64 = len(columns)
    rows: Buffer = Buffer(8 * width * size + 1)
    for at in range(width):
        values: I64View = as_words(columns[at])
        for i in range(size):
            rows.i64s[i * width + at] = values[i]
    keys: Keys = Keys()
    result = zeros("I", size + 1)
    places: U32View = result
    keys.intern_fixed(rows.u8s, 8 * width, size, cython.address(places[0]))
    examples = zeros("I", keys.size - 1)
    example_rows: U32View = examples
    for i in range(size):
        places[i] -= 1
        example_rows[places[i]] = i
    return [take(column, examples) for column in columns], result[:size]
