"""Which leaves of a Parquet file a request needs. A lake's files share a schema, so this is worked out once."""

from functools import lru_cache
from typing import NamedTuple

from stream_priors.readers.count_plan import CountPlan, Shape
from stream_priors.readers.parquet.schema import TYPE, column_type, find_stored, read_leaves
from stream_priors.readers.request import Request
from stream_priors.rules.class_names import apply_metadata
from stream_priors.rules.columns import ColumnPath, find_path, uncountable_error


class Chosen(NamedTuple):
    place: int  # among the wanted leaves
    path: ColumnPath
    width: int
    defined: int
    lists: tuple[int, ...]


class Selection(NamedTuple):
    leaf_count: int  # of the file
    wanted: list[tuple[int, int]]  # each leaf's number and physical type
    columns: dict[str, Chosen]
    shapes: dict[str, Shape]
    own_keys: tuple[str, ...]  # as in FileCounts


@lru_cache(maxsize=32)
def select(schema: bytes, request: Request) -> Selection:
    leaves, stored = read_leaves(schema), dict(request.stored)
    paths = [leaf.path for leaf in leaves]
    names = list(stored) or [".".join(path) for path in paths]
    numbers: dict[int, int] = {}
    columns, shapes = {}, {}
    for name in request.columns_among(names):
        number = find_stored(stored[name], leaves) if name in stored else find_path(name, paths)
        if number is None:
            continue
        leaf = leaves[number]
        if leaf.refusal:
            raise uncountable_error(name, leaf.refusal)
        shapes[name] = Shape(column_type(leaf), len(leaf.lists))
        place = numbers.setdefault(number, len(numbers))
        columns[name] = Chosen(place, leaf.path, leaf.width, leaf.defined, leaf.lists)
    wanted = [(number, leaves[number].element[TYPE]) for number in numbers]
    return Selection(len(leaves), wanted, columns, shapes, request.own_keys(names))


@lru_cache(maxsize=32)
def count_plan_for(schema: bytes, request: Request, annotations: bytes | None) -> CountPlan:
    selection = select(schema, request)
    shapes = {
        name: shape._replace(type=apply_metadata(shape.type, annotations, selection.columns[name].path))
        for name, shape in selection.shapes.items()
    }
    return CountPlan(request, shapes)
