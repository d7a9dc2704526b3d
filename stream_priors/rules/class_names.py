"""Reads the metadata that gives a column's integers a meaning: Hugging Face's class names, or pandas' periods.

A naming is a sequence of (id, name) pairs, with each id as text.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from stream_priors.errors import DataError
from stream_priors.messages import quote
from stream_priors.model.counts import ColumnInfo, CountTable, Label
from stream_priors.model.files import Meaning
from stream_priors.rules.kinds import spell_as
from stream_priors.rules.values import ColumnType, spell_label

# The frequencies whose periods can be spelled without pandas.
BUILT_IN_FREQUENCIES: dict[str, Meaning] = {"D": "date", "M": "month", "Y-DEC": "year", "A-DEC": "year"}


def enumerate_names(names: Sequence[str] | None) -> list[tuple[str, str]]:
    """Return the naming in which each name's id is its position."""
    return [(str(id), name) for id, name in enumerate(names or ())]


def ids_by_name(naming: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each class name to its id, so that options can take either. Leave out names that look like ids."""
    return {name: id for id, name in naming if spell_as(name, "integer") is None}


def merge_class_names(namings: Iterable[tuple[str, Iterable[tuple[str, str]]]]) -> dict[str, str]:
    """Return the name of each id, given each source and its naming. Raise if two sources name an id differently."""
    agreed: dict[str, tuple[str, str]] = {}
    for source, naming in namings:
        for id, name in naming:
            first_source, first_name = agreed.setdefault(id, (source, name))
            if name != first_name:
                raise DataError(
                    f"{first_source} and {source} number their class names differently: {id} is {quote(first_name)} in"
                    f" one and {quote(name)} in the other. Count them apart, or rewrite one with the other's ids"
                )
    return {id: name for id, (_, name) in agreed.items()}


@lru_cache(maxsize=16)
def apply_metadata(column_type: ColumnType, metadata: bytes | None, path: Sequence[str]) -> ColumnType:
    """Return an integer column's type with the class names or period frequency that its file's metadata gives it.

    `path` is the column's name and then its struct fields.
    """
    if metadata is None or column_type.kind != "integer":
        return column_type
    import json

    try:
        document = json.loads(metadata)
    except ValueError, RecursionError:
        raise DataError("its Hugging Face or pandas metadata is not valid JSON, so its labels are unknown") from None
    return apply_class_names(apply_pandas_period(column_type, document, path), document, path)


def apply_pandas_period(column_type: ColumnType, document: Any, path: Sequence[str]) -> ColumnType:
    """Return a period type if pandas' metadata says that the column holds periods, or else `column_type`."""
    columns = document.get("columns") if isinstance(document, dict) else None
    if not isinstance(columns, list) or len(path) != 1:
        return column_type
    for column in columns:
        if isinstance(column, dict) and column.get("field_name") == path[0]:
            dtype = str(column.get("numpy_type"))
            if dtype.startswith("period["):
                frequency = dtype.removeprefix("period[").removesuffix("]")
                meaning = BUILT_IN_FREQUENCIES.get(frequency, "period")
                return ColumnType("string", meaning, "signed", frequency=frequency)
    return column_type


def apply_class_names(column_type: ColumnType, feature: Any, path: Sequence[str]) -> ColumnType:
    """Return the type with the names of its Hugging Face ClassLabel, if it has one. `feature` is the metadata."""
    for name in ("info", "features", *path):
        feature = feature.get(name) if isinstance(feature, dict) else None
        # A list adds no name to the path, so step down to its elements.
        while isinstance(feature, list) or (isinstance(feature, dict) and "feature" in feature and "_type" in feature):
            feature = feature["feature"] if isinstance(feature, dict) else next(iter(feature), None)
    names = feature.get("names") if isinstance(feature, dict) else None
    if not isinstance(names, list) or not names:
        return column_type
    return column_type._replace(names=tuple(str(name).encode(errors="replace").decode() for name in names))


def find_class_name(info: ColumnInfo, value: Label | None) -> str | None:
    """Return the class name of an id in a result, if it has one."""
    return None if info.class_names is None or value is None else info.class_names.get(spell_label(value))


def list_class_names(table: CountTable) -> list[str | None] | None:
    """Return the class name of each label, or None if the labels are not Hugging Face ids."""
    if table.label_info.class_names is None:
        return None
    return [find_class_name(table.label_info, label) for label in table.labels]
