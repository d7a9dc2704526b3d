"""Reads a Parquet schema as a list of leaves, and works out their types.

The numbers of fields and types are those of parquet.thrift.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from stream_priors.errors import DataError, damage_error
from stream_priors.kernels.parquet.footer import decode_schema
from stream_priors.messages import quote_some
from stream_priors.model.files import TableColumn
from stream_priors.rules.columns import MAP_REASON, VARIANT_REASON, ColumnPath
from stream_priors.rules.values import ColumnType, ValueLayout

Element = dict[int, Any]  # a Thrift struct: its fields by their numbers

# The fields of a SchemaElement.
TYPE, LENGTH, REPETITION, NAME, CHILDREN, CONVERTED, SCALE, PRECISION, FIELD_ID, LOGICAL = range(1, 11)
# The physical types, and the repetitions.
BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, FIXED = range(8)
REQUIRED, REPEATED = 0, 2
# The bytes in a value of each physical type. The kernel has two special widths.
ONE_BIT, VARIABLE_WIDTH = -1, 0
WIDTHS = {BOOLEAN: ONE_BIT, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8, BYTE_ARRAY: VARIABLE_WIDTH}

# Limits on what a schema may declare.
MOST_DEPTH = 100
WIDEST_VALUE = 1 << 24
MOST_DIGITS = 300

# The logical types. Each is a field of a union, and holds a struct with the fields that follow.
AS_MAP, AS_LIST, DECIMAL, DATE, TIME, TIMESTAMP, INTEGER, UUID, FLOAT16, AS_VARIANT = 2, 3, 5, 6, 7, 8, 10, 14, 15, 16
DECIMAL_SCALE, DECIMAL_PRECISION = 1, 2
IS_UTC, UNIT = 1, 2  # of a time or a timestamp
IS_SIGNED = 2  # of an integer
MILLIS, MICROS, NANOS = 1, 2, 3  # the units
UNIT_DIGITS = {MILLIS: 3, MICROS: 6, NANOS: 9}

REFUSALS = {AS_MAP: MAP_REASON, AS_VARIANT: VARIANT_REASON}  # why a column of this logical type cannot be counted
# The physical types in which a logical one can be stored.
PHYSICAL_TYPES = {DATE: [INT32], TIME: [INT32, INT64], TIMESTAMP: [INT64, INT96], INTEGER: [INT32, INT64]}

# Old writers give only a "converted type". Each stands for a logical one.
CONVERTED_DECIMAL = 5  # its scale and precision are fields of the SchemaElement
LOGICAL_TYPES: dict[int, Element] = {
    1: {AS_MAP: {}},
    2: {AS_MAP: {}},
    3: {AS_LIST: {}},
    6: {DATE: {}},
    7: {TIME: {UNIT: {MILLIS: {}}}},
    8: {TIME: {UNIT: {MICROS: {}}}},
    9: {TIMESTAMP: {IS_UTC: True, UNIT: {MILLIS: {}}}},
    10: {TIMESTAMP: {IS_UTC: True, UNIT: {MICROS: {}}}},
    **{converted: {INTEGER: {IS_SIGNED: False}} for converted in (11, 12, 13, 14)},
}


class Leaf(NamedTuple):
    """A column of values at the end of a path through structs and lists."""

    path: ColumnPath = ()
    ids: tuple[int, ...] = ()  # of the fields on the way to it, where the file has them
    definition_level: int = 0  # of a value that is not null
    list_levels: tuple[int, ...] = ()  # the definition level of an empty list, for each list around it, outermost first
    refusal: str | None = None  # why it cannot be counted
    element: Element = {}  # noqa: RUF012

    @property
    def width(self) -> int:
        """The bytes in a value, or else ONE_BIT or VARIABLE_WIDTH."""
        return int(self.element[LENGTH] if self.element[TYPE] == FIXED else WIDTHS[self.element[TYPE]])


class Node(NamedTuple):
    """An element of the schema, with those that it contains."""

    element: Element
    children: list[Node]


def read_leaves(schema: bytes) -> list[Leaf]:
    """Return the leaves of an encoded schema, in the file's order. Raise if it is damaged."""
    try:
        root = build_tree(iter(decode_schema(schema)), 0)
        return [leaf for child in root.children for leaf in collect_leaves(child, Leaf())]
    except StopIteration, TypeError, KeyError, AttributeError:
        raise damage_error("its schema makes no sense") from None


def build_tree(elements: Iterator[Element], depth: int) -> Node:
    """Take one node and all its descendants from `elements`, which lists them depth first."""
    if depth > MOST_DEPTH:
        raise DataError(f"its schema is nested more than {MOST_DEPTH} deep")
    element = next(elements)
    return Node(element, [build_tree(elements, depth + 1) for _ in range(element.get(CHILDREN, 0))])


def logical_type(element: Element) -> Element:
    """Return an element's logical type as a dict with one key, or an empty dict if it has none."""
    if LOGICAL in element and len(element[LOGICAL]) != 1:  # a union has exactly one field
        raise damage_error("its schema makes no sense")
    if element.get(CONVERTED) == CONVERTED_DECIMAL and LOGICAL not in element:
        return {DECIMAL: {DECIMAL_SCALE: element.get(SCALE, 0), DECIMAL_PRECISION: element.get(PRECISION, 0)}}
    return element.get(LOGICAL) or LOGICAL_TYPES.get(element.get(CONVERTED, 0), {})


def collect_leaves(node: Node, parent: Leaf, is_named: bool = True, list_name: bytes | None = None) -> list[Leaf]:
    """Return the leaves at or below a node. `parent` has the path and the levels of the node above it.

    A list's inner fields are not `is_named`: their names are left out of the path. If the node is the repeated field
    of a list, `list_name` is that list's name.
    """
    element, children = node
    name, repetition = element[NAME], element.get(REPETITION, REQUIRED)
    logical = logical_type(element) if children else {}
    level = parent.definition_level
    here = Leaf(
        path=(*parent.path, name.decode(errors="replace")) if is_named else parent.path,
        ids=(*parent.ids, element[FIELD_ID]) if FIELD_ID in element else parent.ids,
        definition_level=level if repetition == REQUIRED else level + 1,
        list_levels=(*parent.list_levels, level) if repetition == REPEATED else parent.list_levels,
        refusal=next((REFUSALS[kind] for kind in logical if kind in REFUSALS), parent.refusal),
        element=element,
    )
    if not children:
        return [here] if TYPE in element else []
    if REFUSALS.keys() & logical:
        leaves = [leaf for child in children for leaf in collect_leaves(child, here)]
        if leaves:  # the first takes the path of the map or the variant, so that asking for that finds the refusal
            leaves[0] = leaves[0]._replace(path=here.path)
        return leaves
    if len(children) == 1 and AS_LIST in logical and children[0].element.get(REPETITION) == REPEATED:
        return collect_leaves(children[0], here, is_named=False, list_name=name)
    # A list's repeated field wraps its item, unless an old writer's name for it says that it is the item.
    wraps = len(children) == 1 and list_name is not None and name not in (b"array", list_name + b"_tuple")
    return [leaf for child in children for leaf in collect_leaves(child, here, is_named=not wraps)]


def find_table_column(stored: TableColumn, leaves: Sequence[Leaf]) -> int | None:
    """Return the number of the leaf that holds a table's column, or None if the file lacks it.

    It is found by its field id if both have ids, and otherwise by the table's exact names. Those need match only the
    start of a leaf's path, since the values may lie deeper, below an old writer's names for list items.
    """

    def match_by_name(fold: Callable[[str], str]) -> list[int]:
        allowed = [set(map(fold, names)) for names in stored.names]  # for each step of the path
        return [
            at
            for at, leaf in enumerate(leaves)
            if 0 < len(allowed) <= len(leaf.path)
            and all(fold(step) in names for names, step in zip(allowed, leaf.path, strict=False))
        ]

    if stored.field_id is not None and any(leaf.ids for leaf in leaves):
        found = [at for at, leaf in enumerate(leaves) if stored.field_id in leaf.ids]
    else:
        found = match_by_name(str)
        if not found and stored.ignores_case:
            found = match_by_name(str.lower)
    if len(found) > 1:
        matches = quote_some([".".join(leaves[at].path) for at in found])
        raise DataError(f"it has {matches} where its table has one column of values; restore the file")
    return found[0] if found else None


def column_type(leaf: Leaf) -> ColumnType:
    """Return the type of a leaf's values. Raise if the schema describes an impossible one."""
    try:
        physical, logical = leaf.element[TYPE], logical_type(leaf.element)
        if (physical != FIXED or 0 < leaf.width <= WIDEST_VALUE) and can_hold(physical, leaf.width, logical):
            return convert_type(physical, leaf.width, logical)
    except TypeError, ValueError, KeyError, AttributeError:
        pass
    raise damage_error("its schema makes no sense")


def can_hold(physical: int, width: int, logical: Element) -> bool:
    """Return whether a physical type of this width can store a logical type."""
    if DECIMAL in logical:
        scale, digits = logical[DECIMAL].get(DECIMAL_SCALE, 0), logical[DECIMAL][DECIMAL_PRECISION]
        is_sound = 0 <= scale <= digits and 0 < digits <= MOST_DIGITS and physical in (INT32, INT64, BYTE_ARRAY, FIXED)
        return bool(is_sound and (width == VARIABLE_WIDTH or (10**digits - 1).bit_length() < 8 * width))
    return all(physical in PHYSICAL_TYPES[kind] for kind in logical if kind in PHYSICAL_TYPES)


def convert_type(physical: int, width: int, logical: Element) -> ColumnType:
    """Return the ColumnType for a valid pair of a physical and a logical type."""
    if physical == BOOLEAN:
        return ColumnType("boolean", "boolean", "unsigned")
    if physical == INT96:
        return ColumnType("string", "timestamp", "int96", 9, may_be_zoned=True)
    if physical in (FLOAT, DOUBLE) or (FLOAT16 in logical and width == 2):
        return ColumnType("float", "float", "half" if width == 2 else "float")
    storage: ValueLayout = "signed" if physical in (INT32, INT64) else "big_endian"
    if DECIMAL in logical:
        return ColumnType("string", "decimal", storage, logical[DECIMAL].get(DECIMAL_SCALE, 0))
    if storage == "big_endian":
        return ColumnType("string", "uuid" if UUID in logical and width == 16 else "text")
    if DATE in logical:
        return ColumnType("string", "date", storage)
    if time_type := logical.get(TIME) or logical.get(TIMESTAMP):
        scale = UNIT_DIGITS[next(iter(time_type[UNIT]), 0)]
        if TIME in logical:
            return ColumnType("string", "time", storage, scale)
        return ColumnType("string", "timestamp", storage, scale, bool(time_type.get(IS_UTC)))
    is_signed = logical.get(INTEGER, {}).get(IS_SIGNED, True)
    return ColumnType("integer", "integer", storage if is_signed else "unsigned")
