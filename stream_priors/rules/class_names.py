"""What a writer's metadata calls the integers of a column: Hugging Face's class names, or pandas' periods."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from stream_priors.errors import DataError
from stream_priors.messages import quote
from stream_priors.model.counts import ColumnInfo, CountTable, Label
from stream_priors.model.files import Meaning
from stream_priors.rules.kinds import spell_as
from stream_priors.rules.values import ColumnType, spell_label

CALENDAR: dict[str, Meaning] = {"D": "date", "M": "month", "Y-DEC": "year", "A-DEC": "year"}  # these need no pandas


def enumerate_names(names: Sequence[str] | None) -> list[tuple[str, str]]:
    return [(str(id), name) for id, name in enumerate(names or ())]


def ids_by_name(naming: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For options, which take a class's name in place of its id, unless that name could be an id."""
    return {name: id for id, name in naming if spell_as(name, "integer") is None}


def merge_class_names(namings: Iterable[tuple[str, Iterable[tuple[str, str]]]]) -> dict[str, str]:
    """The name of each id, from each source's (id, name) pairs. One source may name more ids, but not others."""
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
    """`path` is the column's name and then its struct fields."""
    if metadata is None or column_type.kind != "integer":
        return column_type
    import json

    try:
        about = json.loads(metadata)
    except ValueError, RecursionError:
        raise DataError("its Hugging Face or pandas metadata is not valid JSON, so its labels are unknown") from None
    return with_names(as_period(column_type, about, path), about, path)


def as_period(column_type: ColumnType, about: Any, path: Sequence[str]) -> ColumnType:
    columns = about.get("columns") if isinstance(about, dict) else None
    for column in columns if isinstance(columns, list) and len(path) == 1 else ():
        is_it = isinstance(column, dict) and column.get("field_name") == path[0]
        if is_it and (dtype := str(column.get("numpy_type"))).startswith("period["):
            frequency = dtype.removeprefix("period[").removesuffix("]")
            return ColumnType("string", CALENDAR.get(frequency, "period"), "signed", frequency=frequency)
    return column_type


def with_names(column_type: ColumnType, feature: Any, path: Sequence[str]) -> ColumnType:
    for name in ("info", "features", *path):
        feature = feature.get(name) if isinstance(feature, dict) else None
        while isinstance(feature, list) or (isinstance(feature, dict) and "feature" in feature and "_type" in feature):
            feature = feature["feature"] if isinstance(feature, dict) else next(iter(feature), None)
    names = feature.get("names") if isinstance(feature, dict) else None
    if not isinstance(names, list) or not names:
        return column_type
    return column_type._replace(names=tuple(str(name).encode(errors="replace").decode() for name in names))


def name_of_value(info: ColumnInfo, value: Label | None) -> str | None:
    """The class name of an id in a result, if it has one."""
    return None if info.class_names is None or value is None else info.class_names.get(spell_label(value))


def names_of_labels(table: CountTable) -> list[str | None] | None:
    """The class name of each label. None if the labels are not Hugging Face ids."""
    if table.label_info.class_names is None:
        return None
    return [name_of_value(table.label_info, label) for label in table.labels]
