"""Adds finished tables up, by any of their keys. Labels and keys meet as they would in one scan of all the inputs."""

from array import array
from collections.abc import Mapping, Sequence

from stream_priors.errors import DataError
from stream_priors.kernels.result.collate import ascending, owners, where_counted, zeros
from stream_priors.model.counts import Label, Table
from stream_priors.results.entries import Entries, KeyColumn, build_table
from stream_priors.rules.class_names import agreed_names, named, numbered
from stream_priors.rules.kinds import Spelled, kind_of, plain, present
from stream_priors.rules.names import quoted
from stream_priors.rules.values import KINDS, spelling

SIDE = "\0side"  # a key that no column has: the position of the table that a count came from
Naming = Mapping[str, str]  # each id's class name


def regroup(tables: Sequence[tuple[str, Table]], by: tuple[str, ...]) -> Table:
    """The tables come with their names, for messages. A key that one of them lacks is missing in all of its rows."""
    sources, parts = zip(*tables, strict=True)
    counts = [table.groups if set(by) & set(table.by) else table.overall for table in parts]
    labels, names = met(
        sources,
        [table.labels for table in parts],
        [table.spellings.get("", False) for table in parts],
        [class_names(table) for table in parts],
    )
    keys, key_names = [], {}
    for key in by:
        values = [
            own.keys[table.by.index(key)] if key in table.by else [at if key == SIDE else None] * own.size
            for at, (table, own) in enumerate(zip(parts, counts, strict=True))
        ]
        namings = [dict(numbered(table.key_names.get(key))) for table in parts]
        column, naming = met(sources, values, [table.spellings.get(key, False) for table in parts], namings)
        keys.append(column)
        key_names.update({key: list(naming.values())} if naming else {})

    entries = []
    for at, (own, (kind, texts)) in enumerate(zip(counts, labels, strict=True)):
        size, of_classes, has_cells = len(texts), owners(own.starts), own.class_missing is not None
        groups = of_classes + ascending(own.size) * 2
        # A class that a group lists only because it lists them all adds its 0 to the missing rows, and so is gone.
        classes = where_counted(own.classes, own.counts, size) if len(own.classes) == size * own.size else own.classes
        positions = classes + array("I", [size]) * own.size + array("I", [size + 1]) * own.size
        sums, weights = own.counts + own.missing + own.totals, array("d")
        if own.weights is not None and own.total_weights is not None:
            weights = own.weights + zeros("d", own.size) + own.total_weights + (own.class_missing_weights or weights)
        if own.class_missing is not None:
            groups, sums = groups + of_classes, sums + own.class_missing
            positions += array("I", [position + size + 2 for position in own.classes])
        label = KeyColumn(Spelled(kind, [*texts, None, None, *(texts if has_cells else ())]), positions)
        cells = range(size + 2, len(label.values.texts))
        entries.append(
            Entries([KeyColumn(key[at], groups) for key in keys], label, sums, weights, size, size + 1, cells)
        )
    multi_label, has_cells = any(t.multi_label for t in parts), any(own.class_missing is not None for own in counts)
    table, _ = build_table(entries, by, multi_label, all(table.weighted for table in parts), has_cells)
    return named(table, dict(names))._replace(key_names=key_names)


def class_names(table: Table) -> Naming:
    return {spelling(id): name for id, name in zip(table.labels, table.names or (), strict=False) if name is not None}


def spelled(values: Sequence[Label | None]) -> Spelled:
    found = {KINDS[kind] for kind in set(map(type, values)) if kind in KINDS}
    if found <= {"string"}:
        return Spelled("string", values)  # type: ignore[arg-type]
    kind = found.pop() if len(found) == 1 else "float"  # tools such as jq write 1.0 as 1
    spell = str if kind == "integer" else spelling
    return Spelled(kind, [None if value is None else spell(value) for value in values])


def met(
    sources: Sequence[str],
    values: Sequence[Sequence[Label | None]],
    spellings: Sequence[Mapping[str, str] | bool | None],
    namings: Sequence[Naming],
) -> tuple[list[Spelled], Naming]:
    """One column of each table, spelled so that equal values are equal text; and the names of its ids.

    `spellings` are as in `Table.spellings`, or False for a column that has its own type.
    """
    columns = list(map(spelled, values))
    strings = [column for column in columns if column.kind == "string" and spellings.count(False) < len(spellings)]
    texts = [column for column in strings if kind_of(present(column.texts)) == "string"]
    for at, lost in enumerate(spellings):
        kind, own = columns[at]
        if lost is None:  # the spelling beside it is the likeliest
            others = {text for column in texts for text in present(column.texts)}
            lost = {same: text for text in sorted(others) if (same := plain(text, kind)) and same not in others}
        if not isinstance(lost, bool):
            own = [text and lost.get(text, text) for text in own] if lost else own
            columns[at] = Spelled("string" if texts else "cell", own)

    names = agreed_names(zip(sources, (naming.items() for naming in namings), strict=True))
    unnamed = [at for at, naming in enumerate(namings) if names and not naming]
    if all(text in names for at in unnamed for text in present(columns[at].texts)):
        return columns, names
    # Some results have class names where others have ids, so the names become the labels.
    known = set(names.values())
    for at in unnamed:
        for text in present(columns[at].texts):
            if len(known) < len(names) or (text not in known and plain(text, "integer")):
                raise DataError(
                    f"{sources[at]} has {quoted(text)}, which cannot be matched to the class ids and names of "
                    f"{sources[next(at for at, naming in enumerate(namings) if naming)]}; count it again with --map"
                )
    return [
        Spelled("string", [text and naming.get(text, text) for text in column.texts])
        for column, naming in zip(columns, namings, strict=True)
    ], {}
