"""Adds finished tables up, by any of their keys. Labels and keys meet as they would in one scan of all the inputs."""

from array import array
from collections.abc import Sequence

from stream_priors.kernels.result.collate import ascending, owners, where_counted, zeros
from stream_priors.model.counts import CountTable, GroupCounts
from stream_priors.results.align import align, key_of, labels_of
from stream_priors.results.entries import Entries, KeyColumn, build_table
from stream_priors.rules.kinds import SpelledColumn

SIDE = "\0side"  # a key that no column has: the position of the table that a count came from


def regroup(tables: Sequence[tuple[str, CountTable]], by: tuple[str, ...]) -> CountTable:
    """The tables come with their names, for messages. A key that one of them lacks is missing in all of its rows."""
    parts = [table for _, table in tables]
    counts = [table.groups if set(by) & set(table.by) else table.overall for table in parts]
    labels, label_info = align([labels_of(source, table) for source, table in tables])
    keys, key_info = [], {}
    for key in by:
        values = [
            own.keys[table.by.index(key)] if key in table.by else [at if key == SIDE else None] * own.size
            for at, (table, own) in enumerate(zip(parts, counts, strict=True))
        ]
        column, key_info[key] = align([key_of(*table, key, own) for table, own in zip(tables, values, strict=True)])
        keys.append(column)

    entries = [entries_of(own, labels[at], [key[at] for key in keys]) for at, own in enumerate(counts)]
    multi_label, has_cells = any(t.multi_label for t in parts), any(own.class_missing is not None for own in counts)
    weighted = all(table.weighted for table in parts)
    return build_table(entries, label_info, key_info, multi_label, weighted, has_cells)[0]


def entries_of(own: GroupCounts, labels: SpelledColumn, keys: Sequence[SpelledColumn]) -> Entries:
    """End to end: each class's count, each group's missing rows, its labelled rows, and any class's missing cells."""
    kind, texts = labels
    size, of_classes = len(texts), owners(own.starts)
    missing_rows, labelled_rows, first_cell = size, size + 1, size + 2  # their positions after the labels
    # A class that a group lists only because it lists them all adds its 0 to the missing rows, and so is gone.
    lists_all = len(own.classes) == size * own.size
    classes = where_counted(own.classes, own.counts, missing_rows) if lists_all else own.classes
    positions = classes + array("I", [missing_rows]) * own.size + array("I", [labelled_rows]) * own.size
    groups, values = of_classes + ascending(own.size) * 2, [*texts, None, None]
    sums, weights = own.counts + own.missing + own.totals, array("d")
    if own.weights is not None and own.total_weights is not None:
        weights = own.weights + zeros("d", own.size) + own.total_weights + (own.class_missing_weights or weights)
    if own.class_missing is not None:
        groups, sums, values = groups + of_classes, sums + own.class_missing, [*values, *texts]
        positions += array("I", [first_cell + position for position in own.classes])
    label, cells = KeyColumn(SpelledColumn(kind, values), positions), range(first_cell, len(values))
    return Entries([KeyColumn(key, groups) for key in keys], label, sums, weights, missing_rows, labelled_rows, cells)
