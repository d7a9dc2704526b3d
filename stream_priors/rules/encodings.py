"""Makes one value the same label in files that encode it in different ways."""

from collections.abc import Collection

from stream_priors.rules.values import ColumnType


def in_table(stored: ColumnType, table_type: str) -> ColumnType:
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


def among(own: ColumnType, others: Collection[ColumnType]) -> ColumnType:
    """A file's column, beside the same column in all the files of a scan."""
    if own.may_be_zoned:
        return own._replace(zoned=any(other.zoned for other in others))
    if own.meaning == "decimal":
        return own._replace(places=max(max(one.scale, one.places) for one in others if one.meaning == "decimal"))
    return own
