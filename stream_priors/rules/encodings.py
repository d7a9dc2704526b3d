"""Gives a value the same spelling in files that encode it in different ways.

For example, a decimal may have more places in one file than in another, and an INT96 timestamp does not say its zone.
"""

import re
from collections.abc import Collection, Iterable, Sequence

from stream_priors.model.counts import Encoding
from stream_priors.rules.kinds import SpelledColumn, drop_missing
from stream_priors.rules.values import ColumnType

DECIMAL, TIME = r"-?[0-9]+(\.[0-9]+)?", r"[-+0-9]+T[0-9:.]+"


def apply_table_type(stored: ColumnType, table_type: str) -> ColumnType:
    """Return the type of a file's column as its Delta or Iceberg table reads it.

    `table_type` is as in `TableColumn`.
    """
    is_integer = stored.meaning == "integer"
    if table_type == "double" and (is_integer or stored.meaning == "float"):
        return stored._replace(kind="float", widened=True)
    if table_type.startswith("decimal") and (is_integer or stored.meaning == "decimal"):
        places = int(table_type.partition(",")[2].rstrip(")"))  # from "decimal(precision, places)"
        return stored._replace(kind="string", meaning="decimal", places=places)
    if table_type in ("timestamp", "timestamptz") and stored.meaning in ("date", "timestamp"):
        return stored._replace(zoned=table_type == "timestamptz", may_be_zoned=False, widened=stored.meaning == "date")
    if (table_type, stored.meaning) in (("uuid", "text"), ("date", "integer")):  # a file need not annotate these
        return stored._replace(kind="string", meaning="uuid" if table_type == "uuid" else "date")
    return stored


def reconcile_type(own: ColumnType, others: Collection[ColumnType]) -> ColumnType:
    """Adjust a file's column type to agree with `others`, the column's types in all the files of a scan.

    An INT96 timestamp is in UTC if any other is, and a decimal gets the most places that any has.
    """
    if own.may_be_zoned:
        return own._replace(zoned=any(other.zoned for other in others))
    if own.meaning == "decimal":
        return own._replace(places=max(max(one.scale, one.places) for one in others if one.meaning == "decimal"))
    return own


def find_encoding(stored: ColumnType) -> Encoding | None:
    """Return what a result must record of this type, so that `reconcile_spellings` can match it with others."""
    if stored.meaning == "timestamp" and stored.zoned:
        return "utc"
    if stored.meaning == "timestamp" and stored.may_be_zoned:
        return "int96"
    return "decimal" if stored.meaning == "decimal" else None


def common_encoding(encodings: Iterable[Encoding | None]) -> Encoding | None:
    """Return the encoding of a column that combines columns with these encodings, or None if they disagree."""
    found = set(encodings)
    if found == {"int96", "utc"}:
        return "utc"
    return found.pop() if len(found) == 1 else None


def reconcile_spellings(columns: Sequence[SpelledColumn], encodings: Sequence[Encoding | None]) -> list[SpelledColumn]:
    """Respell the columns of finished results to agree, as `reconcile_type` would have made them in one scan.

    A label that does not have its encoding's form came from `--map`, and stays as it is.
    """
    pairs = list(zip(columns, encodings, strict=True))
    decimals = [text for column, encoding in pairs if encoding == "decimal" for text in drop_missing(column.texts)]
    places = max((len(text.partition(".")[2]) for text in decimals if re.fullmatch(DECIMAL, text)), default=0)

    def respell(text: str, encoding: Encoding) -> str:
        if encoding == "decimal" and places and re.fullmatch(DECIMAL, text):
            whole, _, fraction = text.partition(".")
            return f"{whole}.{fraction:0<{places}}"
        if encoding == "int96" and "utc" in encodings and re.fullmatch(TIME, text):
            return text + "+00:00"
        return text

    return [
        column._replace(texts=[text and respell(text, encoding) for text in column.texts]) if encoding else column
        for column, encoding in pairs
    ]
