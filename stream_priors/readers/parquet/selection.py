"""Chooses the leaves of a Parquet file that a request needs.

The files of a lake mostly share a schema, so the results are cached by the schema's bytes.
"""

from functools import lru_cache
from typing import NamedTuple

from stream_priors.readers.count_plan import CountPlan, Shape
from stream_priors.readers.parquet.schema import TYPE, column_type, find_table_column, read_leaves
from stream_priors.readers.request import Request
from stream_priors.rules.class_names import apply_metadata
from stream_priors.rules.columns import ColumnPath, find_path, uncountable_error


class SelectedLeaf(NamedTuple):
    """What the kernel needs to know to read one requested column."""

    place: int  # among the wanted leaves
    path: ColumnPath
    width: int  # this and the fields below are as in Leaf
    definition_level: int
    list_levels: tuple[int, ...]


class Selection(NamedTuple):
    """The leaves to read from a file, with the requested columns by name."""

    leaf_count: int  # in the whole file
    wanted: list[tuple[int, int]]  # each leaf's number and physical type
    columns: dict[str, SelectedLeaf]
    shapes: dict[str, Shape]
    own_keys: tuple[str, ...]  # as in FileCounts


@lru_cache(maxsize=32)
def select_leaves(schema: bytes, request: Request) -> Selection:
    """Find each requested column in an encoded schema. Raise if one is unknown or cannot be counted."""
    leaves, stored = read_leaves(schema), dict(request.stored)
    paths = [leaf.path for leaf in leaves]
    names = list(stored) or [".".join(path) for path in paths]
    places: dict[int, int] = {}  # by a leaf's number in the file. Two names may mean one leaf
    columns, shapes = {}, {}
    for name in request.columns_to_read(names):
        number = find_table_column(stored[name], leaves) if name in stored else find_path(name, paths)
        if number is None:  # the table has the column, but this file does not
            continue
        leaf = leaves[number]
        if leaf.refusal:
            raise uncountable_error(name, leaf.refusal)
        shapes[name] = Shape(column_type(leaf), len(leaf.list_levels))
        place = places.setdefault(number, len(places))
        columns[name] = SelectedLeaf(place, leaf.path, leaf.width, leaf.definition_level, leaf.list_levels)
    wanted = [(number, leaves[number].element[TYPE]) for number in places]
    return Selection(len(leaves), wanted, columns, shapes, request.own_keys(names))


@lru_cache(maxsize=32)
def count_plan_for(schema: bytes, request: Request, annotations: bytes | None) -> CountPlan:
    """Return the CountPlan for a schema. `annotations` is the footer's metadata, which may name the classes."""
    selection = select_leaves(schema, request)
    shapes = {
        name: shape._replace(type=apply_metadata(shape.type, annotations, selection.columns[name].path))
        for name, shape in selection.shapes.items()
    }
    return CountPlan(request, shapes)
