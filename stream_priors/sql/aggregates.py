"""`priors` and `table_priors`: DuckDB has counted, and its counts take the same way to priors as a scan's do."""

import json
import re
from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from operator import sub
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_priors.errors import DataError, UsageError, count_overflow, too_many_classes
from stream_priors.kernels.result.collate import owners
from stream_priors.messages import option, quote
from stream_priors.model.counts import ColumnInfo, CountTable, GroupCounts
from stream_priors.model.files import Kind
from stream_priors.model.options import Options
from stream_priors.render.arrow import from_numbers, from_texts, to_arrow_column, to_numbers, wrap_in_lists
from stream_priors.results.class_order import apply_class_list
from stream_priors.results.entries import Entries, KeyColumn, build_table
from stream_priors.results.formulas import class_fields
from stream_priors.results.tabulate import finish_table
from stream_priors.rules.amounts import AmountRule
from stream_priors.rules.kinds import SpelledColumn, are_integers, spell_as
from stream_priors.rules.option_checks import class_set
from stream_priors.rules.options import make_options
from stream_priors.rules.values import ColumnType, normalize_text, spell_value
from stream_priors.sql.macros import FIELDS, GROUPED

NESTED = re.compile(r"(STRUCT|TUPLE|MAP|UNION|VARIANT)\b")

type Argument = pa.ChunkedArray
Numbers = NDArray[Any]


class Call(NamedTuple):
    """Labels are spelled as DuckDB casts them to text, so that it can cast them back."""

    type: str
    options: Options

    @property
    def is_text(self) -> bool:
        return self.type == "VARCHAR"

    @property
    def is_integer(self) -> bool:
        return self.type.endswith(("INT", "INTEGER"))

    def identity(self, text: str | None) -> str | None:
        """None for a missing label."""
        if text is None or self.type not in ("FLOAT", "DOUBLE"):
            return text and normalize_text(text) if self.is_text else text
        return spell_value(float(text))


def column_name(aggregate: str) -> str:
    """The argument of an aggregate, from DuckDB's spelling of the call."""
    name = aggregate.partition("(")[2][:-1]
    if name.startswith("'"):
        raise UsageError(f"{name} is a piece of text, not a column; write the name bare, or in double quotes")
    return name[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', name) else name


@lru_cache(maxsize=8)
def read_call(settings: str, y: str, **amounts: str) -> Call:
    """`y` and the `amounts` are aggregates of those columns, as DuckDB spells them."""
    given, name = json.loads(settings), column_name(y)
    kind, written, cast = given.pop("type"), given.pop("classes"), given.pop("cast_classes")
    if kind.endswith("]"):
        raise DataError(f"column {quote(name)} holds lists; count them with scan_priors")
    if NESTED.match(kind):
        raise DataError(f"column {quote(name)} is a {kind}; give one of its fields as the label")
    given.update({option: column_name(aggregate) for option, aggregate in amounts.items()})
    if "weight" in given and given["count"] == "NULL":
        del given["count"]
    call = Call(kind, make_options(name, **given))
    if written is None:
        return call
    for before, after in zip(written, cast, strict=True):
        if before is not None and not call.is_text and was_rounded(before, after):
            raise UsageError(f"classes lists {before}, which a {kind} label cannot be")
    return call._replace(
        options=call.options._replace(classes=class_set(option("classes"), list(map(call.identity, cast))))
    )


def was_rounded(before: str, after: str) -> bool:
    numbers = spell_as(before, "float"), spell_as(after, "float")
    return None not in numbers and numbers[0] != numbers[1]


class Labels(NamedTuple):
    """The label of each count that DuckDB made."""

    column: KeyColumn
    texts: Sequence[str | None] | None  # if `column` holds only positions in these

    def spelled(self, table: CountTable) -> pa.Array:
        return from_texts([str(one) if self.texts is None else self.texts[int(one)] for one in table.labels])


def read_labels(call: Call, values: pa.Array, is_sorted: bool) -> Labels:
    """`values` are in the order of their type: all of them if `is_sorted`, or else each group's."""
    has_own_order = not (call.is_text or call.is_integer or call.type == "BOOLEAN" or call.options.classes)
    if has_own_order and not is_sorted:
        distinct, codes = values, np.arange(len(values))
    else:
        encoded = values.dictionary_encode()
        distinct, codes = encoded.dictionary, to_numbers(encoded.indices, len(encoded.dictionary))
    texts, positions = [*map(call.identity, distinct.to_pylist()), None], as_array("I", codes)
    if has_own_order:  # only DuckDB knows it, so each label goes by its position
        firsts: dict[str, int] = {}
        places = [
            None if text is None else str(firsts.setdefault(text, at) if is_sorted else at)
            for at, text in enumerate(texts)
        ]
        return Labels(KeyColumn(SpelledColumn("integer", places), positions), texts)
    # `scan_priors` gives integer labels as text, and they keep their order when its counts are added up.
    is_integer = call.is_integer or (is_sorted and are_integers(texts))
    kind: Kind = "integer" if is_integer and not call.options.classes else "string"
    return Labels(KeyColumn(SpelledColumn(kind, texts), positions), None)


def as_array(code: str, numbers: Numbers) -> array[Any]:
    return array(code, numbers.astype(code, copy=False).tobytes())


def table_of(
    call: Call, label: KeyColumn, groups: Numbers | None, counts: Numbers, weights: Numbers
) -> tuple[CountTable, Sequence[float]]:
    """`groups` numbers each count's group from 0 up."""
    keys = []
    if groups is not None:
        numbers = SpelledColumn("integer", list(map(str, range(groups.max(initial=-1) + 1))))
        keys.append(KeyColumn(numbers, as_array("I", groups)))
    entries = Entries(keys, label, as_array("q", counts), as_array("d", weights), None, None)
    key_info = {"group": ColumnInfo()} if keys else {}
    return build_table(
        [entries], ColumnInfo(), key_info, multi_label=False, weighted=call.options.read.weight is not None
    )


def class_structs(
    call: Call, labels: pa.Array, groups: GroupCounts, k: int | array[int], names: Sequence[str]
) -> pa.Array:
    found = class_fields(groups, k, call.options.alpha, call.options.confidence)
    arrays = {name: to_arrow_column(column) for name, column in found.items()}
    arrays["label"] = labels.take(from_numbers(np.asarray(groups.classes)))
    arrays["group"] = from_numbers(np.asarray(owners(groups.starts)))
    arrays.setdefault("weight", pa.nulls(len(groups.counts), pa.float64()))
    return pa.StructArray.from_arrays([arrays[name] for name in names], names)


def group_priors(settings: Argument, names: Argument, values: Argument, counts: Argument) -> pa.Array:
    """A list of classes for each of a few thousand groups. The options may differ between them."""
    kinds = to_numbers(settings.combine_chunks().dictionary_encode().indices, 0)
    parts = []
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(kinds)) + 1).tolist(), len(kinds)]):
        call = read_call(settings[start].as_py(), names[0].as_py())
        parts.append(lists_of(call, values[start:end].combine_chunks(), counts[start:end].combine_chunks()))
    return pa.concat_arrays(parts)


def lists_of(call: Call, values: pa.Array, counts: pa.Array) -> pa.Array:
    """Each group is estimated alone. Each also gets no rows of a missing label, so that an empty one is not lost."""
    size, options = len(values), call.options
    labels = read_labels(call, pa.concat_arrays([values.flatten(), pa.nulls(size, values.type.value_type)]), False)
    groups = np.concatenate([np.arange(size).repeat(to_numbers(values.value_lengths(), 0)), np.arange(size)])
    amounts = np.concatenate([to_numbers(counts.flatten(), 0), np.zeros(size, np.int64)])
    table, _ = table_of(call, labels.column, groups, amounts, np.zeros(0))
    if options.classes is not None:
        table = apply_class_list(table, options.classes, size * options.max_classes)
    sizes = array("q", map(sub, table.groups.starts[1:], table.groups.starts, strict=False))
    if max(sizes) > options.max_classes:
        raise too_many_classes(options.max_classes)
    return wrap_in_lists(class_structs(call, labels.spelled(table), table.groups, sizes, list(FIELDS)), sizes)


def whole_priors(settings: Argument, names: Argument, sums: Argument) -> pa.Array:
    """One list of the classes of a table, or of all its groups, from the sums for each distinct value in each group."""
    call = read_call(settings[0].as_py(), **dict(json.loads(names[0].as_py())))
    options, (groups, values, *amounts, unfit) = call.options, sums.combine_chunks().flatten().flatten()
    check_amounts(call, values, unfit)
    labels, rows = read_labels(call, values, True), to_numbers(amounts[0], 0)
    is_missing = np.array([text is None for text in labels.column.values.texts], bool)[labels.column.positions]
    counts = np.where(is_missing, rows, to_numbers(amounts[1], -1))  # null if it overflowed
    if (counts < 0).any():
        raise count_overflow()
    weights = rows if options.read.weight is None else to_numbers(amounts[2], 0)
    numbers = None if groups.null_count else to_numbers(groups, 0)
    table, label_weights = table_of(call, labels.column, numbers, counts, weights)
    table, _ = finish_table(table, label_weights, options)
    counted = table.groups if table.groups.size else table.overall
    classes = class_structs(call, labels.spelled(table), counted, len(table.labels), list(GROUPED))
    return wrap_in_lists(classes, [len(classes)])


def check_amounts(call: Call, values: pa.Array, unfit: pa.Array) -> None:
    """An unfit amount is its text after an equals sign, or nothing if it was NULL."""
    if unfit.null_count < len(unfit):
        for value, amount in zip(values.to_pylist(), unfit.to_pylist(), strict=True):
            if amount is not None and call.identity(value) is not None:
                rule = AmountRule(call.options.read, ColumnType("string"), "plain")
                raise DataError(rule.complaint(amount[1:].encode() if amount else None))
