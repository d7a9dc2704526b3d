"""Gives a label or key column the same spellings in several results, so that equal values are equal text.

Results can differ in the column's type, its encoding, and whether it holds class ids or class names.
"""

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


def select_labels(source: str, table: CountTable) -> ResultColumn:
    return ResultColumn(source, table.labels, table.label_info)


def select_key(source: str, table: CountTable, key: str, values: Sequence[Label | None]) -> ResultColumn:
    return ResultColumn(source, values, table.key_info.get(key, ColumnInfo()))


def align_columns(columns: Sequence[ResultColumn]) -> tuple[list[SpelledColumn], ColumnInfo]:
    """Spell the values of all the columns alike. Also return the description of the combined column.

    Raise if some hold class ids and others hold labels that cannot be matched to those ids or to their names.
    """
    texts = reconcile_spellings(restore_cells(columns), [column.info.encoding for column in columns])
    encoding = common_encoding(
        column.info.encoding for column in columns if any(one is not None for one in column.values)
    )
    namings = [column.info.class_names or {} for column in columns]
    names = merge_class_names((column.source, naming.items()) for column, naming in zip(columns, namings, strict=True))
    unnamed = [  # the values of the columns that lack class names, if others have them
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


def restore_cells(columns: Sequence[ResultColumn]) -> list[SpelledColumn]:
    """Spell the columns, turning values that were typed from cells back into the cells' text.

    They can then be typed again beside the other results' values, as one scan of all the inputs would have done.
    """
    found = [spell_column(column.values) for column in columns]
    if all(column.info.spellings is None for column in columns):
        return found
    # If any column has text that is neither integers nor booleans, all the cells stay text.
    word_columns = [
        drop_missing(texts) for kind, texts in found if kind == "string" and infer_kind(drop_missing(texts)) == "string"
    ]
    for at, column in enumerate(columns):
        if column.info.spellings is None:
            continue
        kind, texts = found[at]
        originals = column.info.spellings.by_plain
        if not column.info.spellings.are_known:  # guess that they were spelled as in the other results
            words = {text for word_column in word_columns for text in word_column}
            originals = {
                plain: text for text in sorted(words) if (plain := spell_as(text, kind)) and plain not in words
            }
        if originals:
            texts = [text and originals.get(text, text) for text in texts]
        found[at] = SpelledColumn("string" if word_columns else "cell", texts)
    return found


def spell_column(values: Sequence[Label | None]) -> SpelledColumn:
    """Return the plain spellings of a result's values, with the kind that their Python types give."""
    found = {KINDS[kind] for kind in set(map(type, values)) if kind in KINDS}
    if found <= {"string"}:
        return SpelledColumn("string", values)  # type: ignore[arg-type]
    kind = found.pop() if len(found) == 1 else "float"  # tools such as jq write 1.0 as 1
    spell = str if kind == "integer" else spell_label
    return SpelledColumn(kind, [None if value is None else spell(value) for value in values])
