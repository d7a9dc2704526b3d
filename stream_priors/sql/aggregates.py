"""Implements `priors` and `table_priors`. DuckDB does the counting, and a scan's code turns its counts into priors."""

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
from stream_priors.kernels.result.collate import group_of_each_class
from stream_priors.messages import option, quote
from stream_priors.model.counts import ColumnInfo, CountTable, GroupCounts
from stream_priors.model.files import Kind
from stream_priors.model.options import Options
from stream_priors.render.arrow import from_numbers, from_texts, to_arrow_column, to_numbers, wrap_in_lists
from stream_priors.results.class_order import apply_class_list
from stream_priors.results.entries import Entries, KeyColumn, build_table
from stream_priors.results.formulas import class_fields
from stream_priors.results.tabulate import finish_table
from stream_priors.rules import option_checks as check
from stream_priors.rules.amounts import AmountRule
from stream_priors.rules.kinds import SpelledColumn, are_integers, spell_as
from stream_priors.rules.options import make_options
from stream_priors.rules.values import ColumnType, normalize_text, spell_value
from stream_priors.sql.macros import CLASS_FIELDS, GROUPED_FIELDS

NESTED = re.compile(r"(STRUCT|TUPLE|MAP|UNION|VARIANT)\b")

type Argument = pa.ChunkedArray
Numbers = NDArray[Any]


class Call(NamedTuple):
    """The SQL type of a call's labels, and its options.

    Labels are spelled as DuckDB casts them to text, so that it can cast them back.
    """

    type: str
    options: Options

    @property
    def is_text(self) -> bool:
        return self.type == "VARCHAR"

    @property
    def is_integer(self) -> bool:
        return self.type.endswith(("INT", "INTEGER"))

    def normalize_label(self, text: str | None) -> str | None:
        """Return the one spelling that equal labels share, or None for a missing label."""
        if text is None:
            return None
        if self.type in ("FLOAT", "DOUBLE"):
            return spell_value(float(text))
        if self.is_text and text:
            return normalize_text(text)
        return text


def parse_column_name(aggregate: str) -> str:
    """Return the column's name from DuckDB's spelling of an aggregate, such as `count("my label")`."""
    name = aggregate.partition("(")[2][:-1]
    if name.startswith("'"):
        raise UsageError(f"{name} is a piece of text, not a column; write the name bare, or in double quotes")
    return name[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', name) else name


@lru_cache(maxsize=8)
def read_call(settings: str, y: str, **amounts: str) -> Call:
    """Check a call's settings, which are JSON, and return them as a `Call`.

    `y` and the `amounts` (count or weight) are aggregates of those columns, as DuckDB spells them.
    """
    given, name = json.loads(settings), parse_column_name(y)
    kind, written, cast = given.pop("type"), given.pop("classes"), given.pop("cast_classes")
    if kind.endswith("]"):
        raise DataError(f"column {quote(name)} holds lists; count them with scan_priors")
    if NESTED.match(kind):
        raise DataError(f"column {quote(name)} is a {kind}; give one of its fields as the label")
    given.update({keyword: parse_column_name(aggregate) for keyword, aggregate in amounts.items()})
    if "weight" in given and given["count"] == "NULL":
        del given["count"]
    call = Call(kind, make_options(name, **given))
    if written is None:
        return call
    for before, after in zip(written, cast, strict=True):
        if before is not None and not call.is_text and was_rounded(before, after):
            raise UsageError(f"classes lists {before}, which a {kind} label cannot be")
    classes = check.class_set(option("classes"), list(map(call.normalize_label, cast)))
    return call._replace(options=call.options._replace(classes=classes))


def was_rounded(before: str, after: str) -> bool:
    """Return whether a cast to the labels' type changed a number, as it would change 1.5 to the integer 2."""
    numbers = spell_as(before, "float"), spell_as(after, "float")
    return None not in numbers and numbers[0] != numbers[1]


class Labels(NamedTuple):
    """The label of each count that DuckDB made."""

    column: KeyColumn
    texts: Sequence[str | None] | None  # if `column` holds only positions in these

    def spell_classes(self, table: CountTable) -> pa.Array:
        """Return the text of each class in a table that was built from `column`."""
        if self.texts is None:
            return from_texts(list(map(str, table.labels)))
        return from_texts([self.texts[int(position)] for position in table.labels])


def read_labels(call: Call, values: pa.Array, is_sorted: bool) -> Labels:
    """Return the labels of DuckDB's counts, in a form that sorts into the order of their SQL type.

    `values` are in that order already: all of them if `is_sorted`, or else those of each group.
    """
    # Only DuckDB knows how to order types such as dates and decimals.
    has_own_order = not (call.is_text or call.is_integer or call.type == "BOOLEAN" or call.options.classes)
    if has_own_order and not is_sorted:
        distinct, codes = values, np.arange(len(values))
    else:
        encoded = values.dictionary_encode()
        distinct, codes = encoded.dictionary, to_numbers(encoded.indices, len(encoded.dictionary))
    texts, positions = [*map(call.normalize_label, distinct.to_pylist()), None], to_array("I", codes)
    if has_own_order:  # each label is replaced by its position, which sorts as it does
        first_places: dict[str, int] = {}
        places: list[str | None] = []
        for at, text in enumerate(texts):
            if text is None:
                places.append(None)
            else:
                places.append(str(first_places.setdefault(text, at) if is_sorted else at))
        return Labels(KeyColumn(SpelledColumn("integer", places), positions), texts)
    # `scan_priors` gives integer labels as text, and they keep their order when its counts are added up.
    is_integer = call.is_integer or (is_sorted and are_integers(texts))
    kind: Kind = "integer" if is_integer and not call.options.classes else "string"
    return Labels(KeyColumn(SpelledColumn(kind, texts), positions), None)


def to_array(code: str, numbers: Numbers) -> array[Any]:
    return array(code, numbers.astype(code, copy=False).tobytes())


def make_count_table(
    call: Call, label: KeyColumn, groups: Numbers | None, counts: Numbers, weights: Numbers
) -> tuple[CountTable, Sequence[float]]:
    """Add the counts up into a table, and return it with each class's sum of weights.

    `groups` has the group of each count, numbered from 0 up, or is None if there are no groups.
    """
    keys = []
    if groups is not None:
        numbers = SpelledColumn("integer", list(map(str, range(groups.max(initial=-1) + 1))))
        keys.append(KeyColumn(numbers, to_array("I", groups)))
    entries = Entries(keys, label, to_array("q", counts), to_array("d", weights), None, None)
    key_info = {"group": ColumnInfo()} if keys else {}
    return build_table(
        [entries], ColumnInfo(), key_info, multi_label=False, weighted=call.options.read.weight is not None
    )


def make_class_structs(
    call: Call, labels: pa.Array, groups: GroupCounts, k: int | array[int], names: Sequence[str]
) -> pa.Array:
    """Return a struct of the fields `names` for each class of each group.

    `k` is the number of classes, or that of each group.
    """
    found = class_fields(groups, k, call.options.alpha, call.options.confidence)
    arrays = {name: to_arrow_column(column) for name, column in found.items()}
    arrays["label"] = labels.take(from_numbers(np.asarray(groups.classes)))
    arrays["group"] = from_numbers(np.asarray(group_of_each_class(groups.starts)))
    arrays.setdefault("weight", pa.nulls(len(groups.counts), pa.float64()))
    return pa.StructArray.from_arrays([arrays[name] for name in names], names)


def estimate_from_histograms(settings: Argument, names: Argument, values: Argument, counts: Argument) -> pa.Array:
    """Return the list of classes for each row, which is one group's histogram. This is the Python side of `priors`.

    DuckDB passes a few thousand groups at a time. Each run of groups with the same settings is estimated in one go.
    """
    setting_codes = to_numbers(settings.combine_chunks().dictionary_encode().indices, 0)
    changes = (np.flatnonzero(np.diff(setting_codes)) + 1).tolist()
    parts = []
    for start, end in pairwise([0, *changes, len(setting_codes)]):
        call = read_call(settings[start].as_py(), names[0].as_py())
        parts.append(estimate_each_group(call, values[start:end].combine_chunks(), counts[start:end].combine_chunks()))
    return pa.concat_arrays(parts)


def estimate_each_group(call: Call, values: pa.Array, counts: pa.Array) -> pa.Array:
    """Return a list of classes for each group, which is estimated without regard to the others."""
    size, options = len(values), call.options
    # Each group also gets a missing label with a count of 0, so that an empty group is not lost.
    all_values = pa.concat_arrays([values.flatten(), pa.nulls(size, values.type.value_type)])
    labels = read_labels(call, all_values, is_sorted=False)
    groups = np.concatenate([np.arange(size).repeat(to_numbers(values.value_lengths(), 0)), np.arange(size)])
    amounts = np.concatenate([to_numbers(counts.flatten(), 0), np.zeros(size, np.int64)])
    table, _ = make_count_table(call, labels.column, groups, amounts, np.zeros(0))
    if options.classes is not None:
        table = apply_class_list(table, options.classes, size * options.max_classes)
    sizes = array("q", map(sub, table.groups.starts[1:], table.groups.starts, strict=False))
    if max(sizes) > options.max_classes:
        raise too_many_classes(options.max_classes)
    return wrap_in_lists(
        make_class_structs(call, labels.spell_classes(table), table.groups, sizes, list(CLASS_FIELDS)), sizes
    )


def estimate_from_sums(settings: Argument, names: Argument, sums: Argument) -> pa.Array:
    """Return one list of the classes of a table, or of all its groups. This is the Python side of `table_priors`.

    `sums` is one list, with the SUM_FIELDS of each distinct value in each group.
    """
    call = read_call(settings[0].as_py(), **dict(json.loads(names[0].as_py())))
    options = call.options
    groups, values, row_sums, count_sums, weight_sums, unfit = sums.combine_chunks().flatten().flatten()
    check_amounts(call, values, unfit)
    labels, rows = read_labels(call, values, is_sorted=True), to_numbers(row_sums, 0)
    is_missing = np.array([text is None for text in labels.column.values.texts], bool)[labels.column.positions]
    counts = np.where(is_missing, rows, to_numbers(count_sums, if_null=-1))  # a sum is null if it overflowed
    if (counts < 0).any():
        raise count_overflow()
    weights = rows if options.read.weight is None else to_numbers(weight_sums, 0)
    numbers = None if groups.null_count else to_numbers(groups, 0)
    table, label_weights = make_count_table(call, labels.column, numbers, counts, weights)
    table, _ = finish_table(table, label_weights, options)
    counted = table.groups if table.groups.size else table.overall
    classes = make_class_structs(call, labels.spell_classes(table), counted, len(table.labels), list(GROUPED_FIELDS))
    return wrap_in_lists(classes, [len(classes)])


def check_amounts(call: Call, values: pa.Array, unfit: pa.Array) -> None:
    """Raise if a labelled row has an unfit count or weight.

    For each value, `unfit` is null if all of its amounts are fit. Otherwise it holds one of the unfit amounts: "=" and
    its text, or empty text if the amount was NULL.
    """
    if unfit.null_count < len(unfit):
        for value, amount in zip(values.to_pylist(), unfit.to_pylist(), strict=True):
            if amount is not None and call.normalize_label(value) is not None:
                rule = AmountRule(call.options.read, ColumnType("string"), "plain")
                raise DataError(rule.describe_error(amount[1:].encode() if amount else None))
