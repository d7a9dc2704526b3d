"""Adds finished tables up, by any of their keys. Labels and keys match as they would in one scan of all the inputs."""

from array import array
from collections.abc import Sequence
from itertools import compress
from operator import eq

from stream_priors.kernels.result.collate import group_of_each_class, make_range, where_counted, zeros
from stream_priors.model.counts import CountTable, GroupCounts, Key
from stream_priors.results.align import align_columns, select_key, select_labels
from stream_priors.results.entries import Entries, KeyColumn, build_table
from stream_priors.rules.kinds import SpelledColumn

SIDE = "\0side"  # a key that no column has: the position of the table that a count came from


def regroup(tables: Sequence[tuple[str, CountTable]], by: tuple[str, ...]) -> CountTable:
    """Add the tables up into one that is grouped by `by`, which may include SIDE to keep them apart.

    Each table comes with its name, for messages. A key that one of them lacks is missing in all of its rows.
    """
    parts = [table for _, table in tables]
    counts = [table.groups if set(by) & set(table.by) else table.overall for table in parts]
    labels, label_info = align_columns([select_labels(source, table) for source, table in tables])
    keys, key_info = [], {}
    for key in by:
        columns = []
        for at, ((source, table), groups) in enumerate(zip(tables, counts, strict=True)):
            if key in table.by:
                values = groups.keys[table.by.index(key)]
            else:
                values = [at if key == SIDE else None] * groups.size
            columns.append(select_key(source, table, key, values))
        aligned, key_info[key] = align_columns(columns)
        keys.append(aligned)

    entries = [make_entries(groups, labels[at], [key[at] for key in keys]) for at, groups in enumerate(counts)]
    multi_label = any(table.multi_label for table in parts)
    weighted = all(table.weighted for table in parts)
    has_missing_cells = any(groups.class_missing is not None for groups in counts)
    has_length_sums = any(groups.length_sums is not None for groups in counts)
    if has_length_sums:  # in a table of single labels, each row has the length 1
        entries = [part._replace(length_sums=part.length_sums or array("d", part.counts)) for part in entries]
    table, _ = build_table(entries, label_info, key_info, multi_label, weighted, has_missing_cells, has_length_sums)
    return table


def match_sides(table: CountTable) -> tuple[list[int], list[Key], list[Key]]:
    """Find the groups that two results share. `table` holds both, with SIDE as its last key.

    Return the positions of the first result's shared groups, each of which is followed by the second's. Also return the
    keys that only the first result has, and those that only the second has.
    """
    *columns, sides = table.groups.keys
    keys = list(zip(*columns, strict=True))
    shared = list(compress(range(len(keys)), map(eq, keys, keys[1:], strict=False)))
    alone = sorted(set(range(len(keys))).difference(shared, [at + 1 for at in shared]))
    only_first = [dict(zip(table.by, keys[at], strict=False)) for at in alone if sides[at] == 0]
    only_second = [dict(zip(table.by, keys[at], strict=False)) for at in alone if sides[at] == 1]
    return shared, only_first, only_second


def make_entries(groups: GroupCounts, labels: SpelledColumn, keys: Sequence[SpelledColumn]) -> Entries:
    """Turn a table's counts back into entries.

    They come in four runs: each class's count, each group's missing rows, each group's labelled rows, and each class's
    missing cells if the table has those.
    """
    size, class_groups, each_group = len(labels.texts), group_of_each_class(groups.starts), make_range(groups.size)
    missing_rows, labelled_rows, first_cell = size, size + 1, size + 2  # their positions after the labels
    texts = [*labels.texts, None, None]
    # If every group lists every class, drop the classes with no rows, by adding their 0 to the missing rows.
    lists_all = len(groups.classes) == size * groups.size
    classes = where_counted(groups.classes, groups.counts, missing_rows) if lists_all else groups.classes

    positions = classes + array("I", [missing_rows]) * groups.size + array("I", [labelled_rows]) * groups.size
    entry_groups = class_groups + each_group + each_group
    counts = groups.counts + groups.missing + groups.totals
    weights = array("d")
    if groups.weights is not None and groups.total_weights is not None:
        weights = groups.weights + zeros("d", groups.size) + groups.total_weights
        weights += groups.class_missing_weights or array("d")
    length_sums = array("d")
    if groups.length_sums is not None and groups.missing_length_sums is not None:
        length_sums = groups.length_sums + groups.missing_length_sums + zeros("d", groups.size)
    if groups.class_missing is not None:
        texts += labels.texts
        positions += array("I", [first_cell + position for position in groups.classes])
        entry_groups += class_groups
        counts += groups.class_missing
    return Entries(
        groups=[KeyColumn(key, entry_groups) for key in keys],
        label=KeyColumn(SpelledColumn(labels.kind, texts), positions),
        counts=counts,
        weights=weights,
        missing_rows=missing_rows,
        labelled_rows=labelled_rows,
        missing_cells=range(first_cell, len(texts)),
        length_sums=length_sums,
    )
