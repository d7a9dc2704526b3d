"""Spells a label or key column of several results alike, so that equal values are equal text."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.model.counts import CellSpellings, CountTable, Encoding, Label
from stream_priors.rules.class_names import agreed_names, numbered
from stream_priors.rules.columns import quoted
from stream_priors.rules.encodings import respelled, shared
from stream_priors.rules.kinds import Spelled, kind_of, plain, present
from stream_priors.rules.values import KINDS, spelling

Naming = Mapping[str, str]  # each id's class name


class ResultColumn(NamedTuple):
    """The labels of a result, or its values of one group key."""

    source: str  # for messages
    values: Sequence[Label | None]
    cells: CellSpellings | None  # None unless the values were typed from text
    encoding: Encoding | None
    naming: Naming


def labels_of(source: str, table: CountTable) -> ResultColumn:
    return ResultColumn(source, table.labels, table.label_spellings, table.label_encoding, class_names(table))


def key_of(source: str, table: CountTable, key: str, values: Sequence[Label | None]) -> ResultColumn:
    naming = dict(numbered(table.key_names.get(key)))
    return ResultColumn(source, values, table.key_spellings.get(key), table.key_encodings.get(key), naming)


def class_names(table: CountTable) -> Naming:
    return {spelling(id): name for id, name in zip(table.labels, table.names or (), strict=False) if name is not None}


def align(columns: Sequence[ResultColumn]) -> tuple[list[Spelled], Naming]:
    """Also returns the names of the ids, unless the names have had to take their place."""
    texts = respelled(as_counted(columns), [column.encoding for column in columns])
    names = agreed_names((column.source, column.naming.items()) for column in columns)
    unnamed = [
        (column.source, text)
        for column, own in zip(columns, texts, strict=True)
        if names and not column.naming
        for text in present(own.texts)
    ]
    if all(text in names for _, text in unnamed):
        return texts, names
    # Some results have class names where others have ids, so the names become the labels.
    known = set(names.values())
    for source, text in unnamed:
        if len(known) < len(names) or (text not in known and plain(text, "integer")):
            raise DataError(
                f"{source} has {quoted(text)}, which cannot be matched to the class ids and names of "
                f"{next(column.source for column in columns if column.naming)}; count it again with --map"
            )
    return [
        Spelled("string", [text and column.naming.get(text, text) for text in own.texts])
        for column, own in zip(columns, texts, strict=True)
    ], {}


def shared_encoding(columns: Sequence[ResultColumn]) -> Encoding | None:
    return shared(column.encoding for column in columns if any(value is not None for value in column.values))


def as_counted(columns: Sequence[ResultColumn]) -> list[Spelled]:
    """Values that were typed from text become that text again, to be typed anew beside the others."""
    found = [spelled(column.values) for column in columns]
    if all(column.cells is None for column in columns):
        return found
    words = [present(texts) for kind, texts in found if kind == "string" and kind_of(present(texts)) == "string"]
    for at, column in enumerate(columns):
        if column.cells is None:
            continue
        (kind, texts), lost = found[at], column.cells.by_plain
        if not column.cells.are_known:  # the spelling beside it is the likeliest
            others = {text for own in words for text in own}
            lost = {same: text for text in sorted(others) if (same := plain(text, kind)) and same not in others}
        texts = [text and lost.get(text, text) for text in texts] if lost else texts
        found[at] = Spelled("string" if words else "cell", texts)
    return found


def spelled(values: Sequence[Label | None]) -> Spelled:
    found = {KINDS[kind] for kind in set(map(type, values)) if kind in KINDS}
    if found <= {"string"}:
        return Spelled("string", values)  # type: ignore[arg-type]
    kind = found.pop() if len(found) == 1 else "float"  # tools such as jq write 1.0 as 1
    spell = str if kind == "integer" else spelling
    return Spelled(kind, [None if value is None else spell(value) for value in values])
