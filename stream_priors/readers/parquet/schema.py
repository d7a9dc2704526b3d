"""A Parquet schema as a list of leaves. The numbers of fields and types are those of parquet.thrift."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from stream_priors.errors import DataError, damage_error
from stream_priors.kernels.parquet.footer import decode_schema
from stream_priors.messages import quote_some
from stream_priors.model.files import TableColumn
from stream_priors.rules.columns import MAP, VARIANT, ColumnPath
from stream_priors.rules.values import ColumnType, Storage

Element = dict[int, Any]
TYPE, LENGTH, REPETITION, NAME, CHILDREN, CONVERTED, SCALE, PRECISION, FIELD_ID, LOGICAL = range(1, 11)
BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTE_ARRAY, FIXED = range(8)
REQUIRED, REPEATED = 0, 2
WIDTHS = {BOOLEAN: -1, INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8, BYTE_ARRAY: 0}
DEEPEST = 100
WIDEST_VALUE = 1 << 24
MOST_DIGITS = 300

AS_MAP, AS_LIST, DECIMAL, DATE, TIME, TIMESTAMP, INTEGER, UUID, FLOAT16 = 2, 3, 5, 6, 7, 8, 10, 14, 15
REFUSALS = {AS_MAP: MAP, 16: VARIANT}  # by logical type
HOLDERS = {DATE: [INT32], TIME: [INT32, INT64], TIMESTAMP: [INT64, INT96], INTEGER: [INT32, INT64]}
# Old writers give only a "converted type". Each stands for a logical one.
LOGICAL_TYPES: dict[int, Element] = {
    1: {AS_MAP: {}},
    2: {AS_MAP: {}},
    3: {AS_LIST: {}},
    6: {DATE: {}},
    7: {TIME: {2: {1: {}}}},
    8: {TIME: {2: {2: {}}}},
    9: {TIMESTAMP: {1: True, 2: {1: {}}}},
    10: {TIMESTAMP: {1: True, 2: {2: {}}}},
    **{converted: {INTEGER: {2: False}} for converted in (11, 12, 13, 14)},
}


class Leaf(NamedTuple):
    path: ColumnPath = ()
    ids: tuple[int, ...] = ()  # of the fields on the way to it, where the file has them
    defined: int = 0  # the definition level of a value
    lists: tuple[int, ...] = ()  # and of an empty list, for each that it is in, from the outermost
    refusal: str | None = None
    element: Element = {}  # noqa: RUF012

    @property
    def width(self) -> int:
        """Of a value in bytes: 0 if that varies, and -1 for a bit."""
        return int(self.element[LENGTH] if self.element[TYPE] == FIXED else WIDTHS[self.element[TYPE]])


class Node(NamedTuple):
    element: Element
    children: list[Node]


def read_leaves(schema: bytes) -> list[Leaf]:
    try:
        root = tree(iter(decode_schema(schema)), 0)
        return [leaf for child in root.children for leaf in leaves_below(child, Leaf(), True, None)]
    except StopIteration, TypeError, KeyError, AttributeError:
        raise damage_error("its schema makes no sense") from None


def tree(elements: Iterator[Element], depth: int) -> Node:
    if depth > DEEPEST:
        raise DataError(f"its schema is nested more than {DEEPEST} deep")
    element = next(elements)
    return Node(element, [tree(elements, depth + 1) for _ in range(element.get(CHILDREN, 0))])


def logical_type(element: Element) -> Element:
    if len(element.get(LOGICAL, [None])) != 1:
        raise damage_error("its schema makes no sense")
    if element.get(CONVERTED) == 5 and LOGICAL not in element:
        return {DECIMAL: {1: element.get(SCALE, 0), 2: element.get(PRECISION, 0)}}
    return element.get(LOGICAL) or LOGICAL_TYPES.get(element.get(CONVERTED, 0), {})


def leaves_below(node: Node, above: Leaf, is_named: bool, list_name: bytes | None) -> list[Leaf]:
    """`list_name` is that of the list whose repeated field this is."""
    element, children = node
    path, ids, defined, lists, refusal, _ = above
    name, repetition = element[NAME], element.get(REPETITION, REQUIRED)
    logical = logical_type(element) if children else {}
    here = Leaf(
        (*path, name.decode(errors="replace")) if is_named else path,
        (*ids, element[FIELD_ID]) if FIELD_ID in element else ids,
        defined + (repetition != REQUIRED),
        (*lists, defined) if repetition == REPEATED else lists,
        next((REFUSALS[kind] for kind in logical if kind in REFUSALS), refusal),
        element,
    )
    if not children:
        return [here] if TYPE in element else []
    if REFUSALS.keys() & logical:
        parts = [leaf for child in children for leaf in leaves_below(child, here, True, None)]
        return [leaf._replace(path=here.path) for leaf in parts[:1]] + parts[1:]  # so that its name finds the refusal
    if len(children) == 1 and AS_LIST in logical and children[0].element.get(REPETITION) == REPEATED:
        return leaves_below(children[0], here, False, name)
    # A list's repeated field wraps its item, unless an old writer's name for it says that it is the item.
    wraps = len(children) == 1 and list_name is not None and name not in (b"array", list_name + b"_tuple")
    return [leaf for child in children for leaf in leaves_below(child, here, not wraps, None)]


def find_stored(stored: TableColumn, leaves: Sequence[Leaf]) -> int | None:
    """A table's names are exact. Its values may lie deeper in a file, below an old writer's names for list items."""

    def named(spell: Callable[[str], str]) -> list[int]:
        steps = [set(map(spell, names)) for names in stored.names]
        deep = (at for at, leaf in enumerate(leaves) if 0 < len(steps) <= len(leaf.path))
        return [at for at in deep if all(map(set.__contains__, steps, map(spell, leaves[at].path), strict=False))]

    if stored.field_id is not None and any(leaf.ids for leaf in leaves):
        found = [at for at, leaf in enumerate(leaves) if stored.field_id in leaf.ids]
    else:
        found = named(str) or (named(str.lower) if stored.ignores_case else [])
    if len(found) > 1:
        twins = quote_some([".".join(leaves[at].path) for at in found])
        raise DataError(f"it has {twins} where its table has one column of values; restore the file")
    return found[0] if found else None


def column_type(leaf: Leaf) -> ColumnType:
    try:
        physical, logical = leaf.element[TYPE], logical_type(leaf.element)
        if (physical != FIXED or 0 < leaf.width <= WIDEST_VALUE) and fits(physical, leaf.width, logical):
            return type_of(physical, leaf.width, logical)
    except TypeError, ValueError, KeyError, AttributeError:
        pass
    raise damage_error("its schema makes no sense")


def fits(physical: int, width: int, logical: Element) -> bool:
    """Whether values of a physical type can be of a logical one."""
    if DECIMAL in logical:
        scale, digits = logical[DECIMAL].get(1, 0), logical[DECIMAL][2]
        is_sound = 0 <= scale <= digits and 0 < digits <= MOST_DIGITS and physical in (INT32, INT64, BYTE_ARRAY, FIXED)
        return bool(is_sound and (width == 0 or (10**digits - 1).bit_length() < 8 * width))
    return all(physical in HOLDERS[kind] for kind in logical if kind in HOLDERS)


def type_of(physical: int, width: int, logical: Element) -> ColumnType:
    if physical == BOOLEAN:
        return ColumnType("boolean", "boolean", "unsigned")
    if physical == INT96:
        return ColumnType("string", "timestamp", "int96", 9, may_be_zoned=True)
    if physical in (FLOAT, DOUBLE) or (FLOAT16 in logical and width == 2):
        return ColumnType("float", "float", "half" if width == 2 else "float")
    storage: Storage = "signed" if physical in (INT32, INT64) else "big_endian"
    if DECIMAL in logical:
        return ColumnType("string", "decimal", storage, logical[DECIMAL].get(1, 0))
    if storage == "big_endian":
        return ColumnType("string", "uuid" if UUID in logical and width == 16 else "text")
    if DATE in logical:
        return ColumnType("string", "date", storage)
    if clock := logical.get(TIME) or logical.get(TIMESTAMP):
        scale = {1: 3, 2: 6, 3: 9}[next(iter(clock[2]), 0)]
        if TIME in logical:
            return ColumnType("string", "time", storage, scale)
        return ColumnType("string", "timestamp", storage, scale, bool(clock.get(1)))
    return ColumnType("integer", "integer", storage if logical.get(INTEGER, {}).get(2, True) else "unsigned")
