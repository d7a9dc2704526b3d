"""`priors` and `table_priors`: DuckDB has counted, and these turn its counts into lists of classes."""

import json
from array import array
from collections.abc import Sequence
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from stream_priors.errors import DataError, count_overflow
from stream_priors.kernels.result.collate import sum_each
from stream_priors.model.counts import GroupCounts
from stream_priors.render.arrays import from_numbers, from_texts, in_lists, to_numbers
from stream_priors.render.arrow import arrow_column
from stream_priors.results.entries import exact_sum
from stream_priors.results.estimate import check_enough
from stream_priors.results.formulas import class_fields
from stream_priors.rules.amounts import AmountRule
from stream_priors.rules.mistakes import likely_mistakes
from stream_priors.rules.values import ColumnType
from stream_priors.sql.classes import Call, Classes, Integers, find_classes, read_call
from stream_priors.sql.macros import FIELDS, WEIGHTED

Column: TypeAlias = pa.ChunkedArray


def group_priors(settings: Column, names: Column, values: Column, counts: Column) -> pa.Array:
    """A list of classes for each of a few thousand groups. The options may differ between them."""
    parts, start = [], 0
    for text, run in groupby(settings.to_pylist()):
        size = len(list(run))
        call = read_call(text, names[0].as_py())
        amounts = to_numbers(counts.slice(start, size).combine_chunks().flatten(), 0)
        lists = values.slice(start, size).combine_chunks()
        classes = find_classes(call, lists.flatten(), amounts, to_numbers(lists.value_lengths(), 0))
        parts.append(class_lists(call, classes, grouped(classes, classes.add_up(amounts)), list(FIELDS)))
        start += size
    return pa.concat_arrays(parts)


def class_lists(call: Call, classes: Classes, groups: GroupCounts, names: list[str]) -> pa.Array:
    found = class_fields(groups, array("q", classes.sizes.tobytes()), call.options.alpha, call.options.confidence)
    fields = [
        arrow_column(found[name]) if name in found else pa.nulls(len(groups.counts), pa.float64()) for name in names[1:]
    ]
    labels = from_texts(classes.texts).take(from_numbers(classes.labels))
    return in_lists(pa.StructArray.from_arrays([labels, *fields], names), classes.sizes)


def grouped(classes: Classes, counts: Integers, weights: Any = None, missing: int = 0) -> GroupCounts:
    starts = array("q", np.concatenate([[0], classes.sizes.cumsum()]).tobytes())
    sums, masses = array("q", counts.tobytes()), None if weights is None else array("d", weights.tobytes())
    total_weights = None if masses is None else array("d", [exact_sum(masses)])
    return GroupCounts(
        (), sum_each(starts, sums), array("q", [missing]), total_weights, starts, array("I"), sums, masses
    )


def whole_priors(settings: Column, names: Column, groups: Column) -> pa.Array:
    """The classes of a whole table, from the sums for each of its distinct values."""
    call = read_call(settings[0].as_py(), **dict(json.loads(names[0].as_py())))
    values, rows, counts, weights, unfit = groups.combine_chunks().flatten().flatten()
    check_amounts(call, values, unfit)
    options, amounts = call.options, to_numbers(counts, -1)  # null if it overflowed
    classes = find_classes(call, values, amounts, np.array([len(values)]))
    total = sum(amounts[classes.kept].tolist())
    if total >= 2**63 or (amounts[classes.kept] < 0).any():
        raise count_overflow()
    masses = None if options.read.weight is None else classes.add_up(to_numbers(weights, 0))
    overall = grouped(classes, classes.add_up(amounts), masses, int(to_numbers(rows, 0)[~classes.kept].sum()))
    check_enough(overall, options.read.label, options.min_rows)
    if call.is_text and options.read.amount is not None:
        refuse_total_row([classes.texts[at] for at in classes.labels], overall)
    return class_lists(call, classes, overall, list(WEIGHTED))


def check_amounts(call: Call, values: pa.Array, unfit: pa.Array) -> None:
    """An unfit amount is its text after an equals sign, or nothing if it was NULL."""
    if unfit.null_count < len(unfit):
        for value, amount in zip(values.to_pylist(), unfit.to_pylist(), strict=True):
            if amount is not None and call.identity(value) is not None:
                rule = AmountRule(call.options.read, ColumnType("string"), "plain")
                raise DataError(rule.complaint(amount[1:].encode() if amount else None))


def refuse_total_row(labels: Sequence[str], overall: GroupCounts) -> None:
    try:
        likely_mistakes(labels, overall.counts, overall.counts, overall, 0)
    except DataError as error:
        raise DataError(f"{str(error).partition('. Pass')[0]}. Filter it out in a view") from None
