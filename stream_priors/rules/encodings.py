"""Makes one value the same label in files that encode it in different ways."""

import re
from collections.abc import Collection, Iterable, Sequence

from stream_priors.model.counts import Encoding
from stream_priors.rules.kinds import SpelledColumn, drop_missing
from stream_priors.rules.values import ColumnType

DECIMAL, TIME = r"-?[0-9]+(\.[0-9]+)?", r"[-+0-9]+T[0-9:.]+"


def apply_table_type(stored: ColumnType, table_type: str) -> ColumnType:
    """A file's column as its table reads it. `table_type` is as in `TableColumn`."""
    is_integer = stored.meaning == "integer"
    if table_type == "double" and (is_integer or stored.meaning == "float"):
        return stored._replace(kind="float", widened=True)
    if table_type.startswith("decimal") and (is_integer or stored.meaning == "decimal"):
        return stored._replace(kind="string", meaning="decimal", places=int(table_type.partition(",")[2].rstrip(")")))
    if table_type in ("timestamp", "timestamptz") and stored.meaning in ("date", "timestamp"):
        return stored._replace(zoned=table_type == "timestamptz", may_be_zoned=False, widened=stored.meaning == "date")
    if (table_type, stored.meaning) in (("uuid", "text"), ("date", "integer")):  # a file need not annotate these
        return stored._replace(kind="string", meaning="uuid" if table_type == "uuid" else "date")
    return stored


def reconcile_type(own: ColumnType, others: Collection[ColumnType]) -> ColumnType:
    """A file's column, beside the same column in all the files of a scan."""
    if own.may_be_zoned:
        return own._replace(zoned=any(other.zoned for other in others))
    if own.meaning == "decimal":
        return own._replace(places=max(max(one.scale, one.places) for one in others if one.meaning == "decimal"))
    return own


def encoding_of(stored: ColumnType) -> Encoding | None:
    if stored.meaning == "timestamp":
        return "utc" if stored.zoned else "int96" if stored.may_be_zoned else None
    return "decimal" if stored.meaning == "decimal" else None


def common_encoding(encodings: Iterable[Encoding | None]) -> Encoding | None:
    """That of a column which is added up from these."""
    found = set(encodings)
    return "utc" if found == {"int96", "utc"} else found.pop() if len(found) == 1 else None


def reconcile_spellings(columns: Sequence[SpelledColumn], encodings: Sequence[Encoding | None]) -> list[SpelledColumn]:
    """As `reconcile_type`, for the columns of finished results. A label of another form came from `--map`, and stays."""
    pairs = list(zip(columns, encodings, strict=True))
    decimals = [text for column, encoding in pairs if encoding == "decimal" for text in drop_missing(column.texts)]
    places = max((len(text.partition(".")[2]) for text in decimals if re.fullmatch(DECIMAL, text)), default=0)

    def respell(text: str, encoding: Encoding) -> str:
        if encoding == "decimal" and places and re.fullmatch(DECIMAL, text):
            whole, _, fraction = text.partition(".")
            return f"{whole}.{fraction:0<{places}}"
        return text + "+00:00" if encoding == "int96" and "utc" in encodings and re.fullmatch(TIME, text) else text

    return [
        column._replace(texts=[text and respell(text, encoding) for text in column.texts]) if encoding else column
        for column, encoding in pairs
    ]
