"""Spells a label or key column of several results alike, so that equal values are equal text."""

from collections.abc import Sequence
from typing import NamedTuple

from stream_priors.errors import DataError
from stream_priors.messages import option, quote
from stream_priors.model.counts import ColumnInfo, CountTable, Label
from stream_priors.rules.class_names import merge_class_names
from stream_priors.rules.encodings import common_encoding, reconcile_spellings
from stream_priors.rules.kinds import SpelledColumn, drop_missing, infer_kind, spell_as
from stream_priors.rules.values import KINDS, spell_label


class ResultColumn(NamedTuple):
    """The labels of a result, or its values of one group key."""

    source: str  # for messages
    values: Sequence[Label | None]
    info: ColumnInfo


def labels_of(source: str, table: CountTable) -> ResultColumn:
    return ResultColumn(source, table.labels, table.label_info)


def key_of(source: str, table: CountTable, key: str, values: Sequence[Label | None]) -> ResultColumn:
    return ResultColumn(source, values, table.key_info.get(key, ColumnInfo()))


def align(columns: Sequence[ResultColumn]) -> tuple[list[SpelledColumn], ColumnInfo]:
    """Spells the values of all the columns alike, and describes the column that they add up to."""
    texts = reconcile_spellings(as_counted(columns), [column.info.encoding for column in columns])
    encoding = common_encoding(
        column.info.encoding for column in columns if any(one is not None for one in column.values)
    )
    namings = [column.info.class_names or {} for column in columns]
    names = merge_class_names((column.source, naming.items()) for column, naming in zip(columns, namings, strict=True))
    unnamed = [
        (column.source, text)
        for column, own in zip(columns, texts, strict=True)
        if names and not column.info.class_names
        for text in drop_missing(own.texts)
    ]
    if all(text in names for _, text in unnamed):
        return texts, ColumnInfo(names or None, encoding=encoding)
    # Some results have class names where others have ids, so the names become the labels.
    known = set(names.values())
    for source, text in unnamed:
        if len(known) < len(names) or (text not in known and spell_as(text, "integer")):
            other = next(column.source for column in columns if column.info.class_names)
            raise DataError(
                t"{source} has {quote(text)}, which cannot be matched to the class ids and names of {other};"
                t" estimate it again with {option('map')}"
            )
    by_name = [
        SpelledColumn("string", [text and naming.get(text, text) for text in own.texts])
        for naming, own in zip(namings, texts, strict=True)
    ]
    return by_name, ColumnInfo(encoding=encoding)


def as_counted(columns: Sequence[ResultColumn]) -> list[SpelledColumn]:
    """Values that were typed from text become that text again, to be typed anew beside the others."""
    found = [spelled(column.values) for column in columns]
    if all(column.info.spellings is None for column in columns):
        return found
    words = [
        drop_missing(texts) for kind, texts in found if kind == "string" and infer_kind(drop_missing(texts)) == "string"
    ]
    for at, column in enumerate(columns):
        if column.info.spellings is None:
            continue
        (kind, texts), lost = found[at], column.info.spellings.by_plain
        if not column.info.spellings.are_known:  # the spelling beside it is the likeliest
            others = {text for own in words for text in own}
            lost = {same: text for text in sorted(others) if (same := spell_as(text, kind)) and same not in others}
        texts = [text and lost.get(text, text) for text in texts] if lost else texts
        found[at] = SpelledColumn("string" if words else "cell", texts)
    return found


def spelled(values: Sequence[Label | None]) -> SpelledColumn:
    found = {KINDS[kind] for kind in set(map(type, values)) if kind in KINDS}
    if found <= {"string"}:
        return SpelledColumn("string", values)  # type: ignore[arg-type]
    kind = found.pop() if len(found) == 1 else "float"  # tools such as jq write 1.0 as 1
    spell = str if kind == "integer" else spell_label
    return SpelledColumn(kind, [None if value is None else spell(value) for value in values])
