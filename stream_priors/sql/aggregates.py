"""`priors` and `table_priors`: DuckDB has counted, and these turn its counts into lists of classes."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from stream_priors.errors import DataError, count_overflow
from stream_priors.model.counts import Stratum
from stream_priors.render.arrays import from_floats, from_numbers, from_texts, in_lists, to_numbers
from stream_priors.render.arrow import float_columns
from stream_priors.results.estimate import check_enough
from stream_priors.results.formulas import Formulas
from stream_priors.rules.amounts import AmountRule
from stream_priors.rules.mistakes import likely_mistakes
from stream_priors.rules.strata import exact_sum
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
        sums = classes.add_up(amounts)
        parts.append(class_lists(classes, [from_numbers(sums), *shares(call, sums, classes.sizes)], list(FIELDS)))
        start += size
    return pa.concat_arrays(parts)


def class_lists(classes: Classes, fields: Sequence[pa.Array], names: list[str]) -> pa.Array:
    labels = from_texts(classes.texts).take(from_numbers(classes.labels))
    return in_lists(pa.StructArray.from_arrays([labels, *fields], names), classes.sizes)


def shares(call: Call, counts: Integers, sizes: Integers) -> list[pa.Array]:
    """The fields after the count. They follow from N_k, N and K, so each such triple is worked out once."""
    running, ends = np.concatenate([[0], counts.cumsum()]), sizes.cumsum()
    totals = running[ends] - running[ends - sizes]
    known: dict[tuple[int, int], int] = {}
    kinds = [known.setdefault(kind, len(known)) for kind in zip(totals.tolist(), sizes.tolist(), strict=True)]
    distinct, ranks = np.unique(counts, return_inverse=True)
    triples, order = np.unique(ranks * len(known) + np.repeat(kinds, sizes), return_inverse=True)
    formulas = {k: Formulas(k, call.options.alpha, call.options.confidence) for k in set(sizes.tolist())}
    ways = [(formulas[k].fields, total) for total, k in known]
    wanted = zip(distinct[triples // len(known)].tolist(), (triples % len(known)).tolist(), strict=True)
    return float_columns([ways[kind][0](count, ways[kind][1]) for count, kind in wanted], len(FIELDS) - 1, order)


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
    sums, masses, total_weight = classes.add_up(amounts).tolist(), None, None
    if options.read.weight is not None:
        masses = classes.add_up(to_numbers(weights, 0)).tolist()
        total_weight = exact_sum(masses)
    missing = int(to_numbers(rows, 0)[~classes.kept].sum())
    overall = Stratum((), total, missing, total_weight, range(len(sums)), sums, masses)
    check_enough(overall, options.read.label, options.min_rows)
    if call.is_text and options.read.amount is not None:
        refuse_total_row([classes.texts[at] for at in classes.labels], overall)
    formulas = Formulas(len(sums), options.alpha, options.confidence, weighted=masses is not None)
    columns = formulas.columns(sums, total, masses, total_weight)
    fields = [from_floats(columns.get(name, [None] * len(sums))) for name in list(WEIGHTED)[2:]]
    return class_lists(classes, [from_numbers(np.array(sums, np.int64)), *fields], list(WEIGHTED))


def check_amounts(call: Call, values: pa.Array, unfit: pa.Array) -> None:
    """An unfit amount is its text after an equals sign, or nothing if it was NULL."""
    if unfit.null_count < len(unfit):
        for value, amount in zip(values.to_pylist(), unfit.to_pylist(), strict=True):
            if amount is not None and call.identity(value) is not None:
                rule = AmountRule(call.options.read, ColumnType("string"), "plain")
                raise DataError(rule.complaint(amount[1:].encode() if amount else None))


def refuse_total_row(labels: Sequence[str], overall: Stratum) -> None:
    try:
        likely_mistakes(labels, overall.counts, overall.counts, overall, 0)
    except DataError as error:
        raise DataError(f"{str(error).partition('. Pass')[0]}. Filter it out in a view") from None
