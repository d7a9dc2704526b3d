"""Implements `scan_priors`, which scans files. DuckDB gets its columns as it binds a query, and its rows later."""

import json
from collections.abc import Sequence
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from stream_priors.api.messages import warn
from stream_priors.errors import DataError, UsageError
from stream_priors.model.options import Options
from stream_priors.render.arrow import from_numbers, spell_labels, to_record_batches, wrap_in_lists
from stream_priors.render.estimate import EstimateReport
from stream_priors.render.report import refuse_output_names
from stream_priors.results.estimate import Estimate
from stream_priors.rules import option_checks as check
from stream_priors.rules.kinds import are_integers
from stream_priors.rules.option_checks import as_list
from stream_priors.rules.options import make_options
from stream_priors.sql import interrupts
from stream_priors.sql.macros import (
    CLASS_FIELDS,
    PREFIX,
    RENAMED,
    SCAN_OPTIONS,
    WEIGHTED_FIELDS,
    quote_identifier,
    quote_literal,
)
from stream_priors.sql.messages import SCAN_WORDING

COLUMNS = {"keys": "VARCHAR[]", "name": "VARCHAR", **WEIGHTED_FIELDS, "pos_weight": "DOUBLE", "missing": "BIGINT"}
OUTPUT = PREFIX + "output"  # a variable that holds the command line's -o, as JSON


def read_arguments(given: dict[str, Any]) -> tuple[list[str], Options]:
    """Check the arguments of a call, and return its sources and its options."""
    sources = [check.text("the source of scan_priors", source) for source in as_list(given["source"])]
    if not sources:
        raise UsageError("the list of sources is empty")
    keywords: Any = {RENAMED.get(name, name): given[name] for name in SCAN_OPTIONS}
    return sources, make_options(given["label"], **keywords)


def write_scan_query(arguments: str) -> str:
    """Return the query that a call expands to, from its arguments as JSON.

    A Python function has one result type, so `run_scan` gives all of COLUMNS, and this query picks and names some.
    """
    interrupts.install_relay()  # binding runs on the caller's thread
    given = json.loads(arguments)
    _, options = read_arguments(given)
    spec = options.read
    names = list(CLASS_FIELDS if spec.weight is None else WEIGHTED_FIELDS)
    if given["names"]:
        names.insert(names.index("label") + 1, "name")
    if given["pos_weight"] or spec.label_columns or spec.list_mode in ("set", "vector"):
        names.append("pos_weight")
    if spec.label_columns:
        names.append("missing")
    refuse_output_names(spec.by, names, in_sql=True)
    columns = [f"class.keys[{at}] AS {quote_identifier(key)}" for at, key in enumerate(spec.by, 1)]
    columns += [f'class."{name}" AS "{name}"' for name in names]
    may_read, output = "current_setting('enable_external_access')", f"getvariable('{OUTPUT}')"
    rows = f"{PREFIX}scan_rows({quote_literal(arguments)}, {may_read}, {output})"
    return f"SELECT {', '.join(columns)} FROM (SELECT unnest({rows}) AS class)"


def run_scan(arguments: pa.ChunkedArray, may_read: pa.ChunkedArray, output: pa.ChunkedArray) -> pa.Array:
    """Scan the files of one call, and return its classes as one list. Each argument has a single row."""
    from stream_priors.scan.files import scan
    from stream_priors.sources.outputs import would_read

    def check_interrupt(_done: int, _total: int) -> None:
        if was_interrupted():
            raise KeyboardInterrupt

    was_interrupted = interrupts.watch_for_interrupt()
    if not may_read[0].as_py():
        raise UsageError("scan_priors reads files, which this database forbids: enable_external_access is false")
    sources, options = read_arguments(json.loads(arguments[0].as_py()))
    if (path := json.loads(output[0].as_py() or "null")) and would_read(path, sources, options):
        raise UsageError(f"-o {path} is, or would become, an input of scan_priors; write it somewhere else")
    try:
        estimate = scan(sources, options, progress=check_interrupt)
    except OSError as error:
        raise DataError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
    warn(estimate.warnings, SCAN_WORDING)
    return make_class_list(estimate, bool(options.classes or options.read.label_columns))


def make_class_list(estimate: Estimate, is_users_order: bool) -> pa.Array:
    """Return one list of all the classes, with labels and keys as text, and nulls in columns that do not apply.

    `is_users_order` says that the user chose the order of the classes, which is then kept.
    """
    by = estimate.table.by
    keys = tuple(map(str, range(len(by))))  # numbered, because a key may have the name of a column that is not shown
    groups = estimate.table.groups._replace(keys=list(map(spell_labels, estimate.table.groups.keys)))
    as_text = estimate.table._replace(
        labels=spell_labels(estimate.table.labels), label_type="string", by=keys, groups=groups
    )
    batch = pa.concat_batches(to_record_batches(EstimateReport(estimate._replace(table=as_text)).make_rows()))
    sort_values = list(estimate.table.groups.keys)
    if not is_users_order:
        sort_values.append(estimate.table.labels)
    batch = sort_integer_text(batch, sort_values)
    found = dict(zip(batch.schema.names, batch.columns, strict=True))
    if by:
        found["keys"] = make_key_lists(batch.columns[: len(by)])
    kinds = {"name": pa.string(), "keys": pa.list_(pa.string()), "missing": pa.int64()}
    columns = {
        name: found[name] if name in found else pa.nulls(len(batch), kinds.get(name, pa.float64())) for name in COLUMNS
    }
    return wrap_in_lists(pa.StructArray.from_arrays(list(columns.values()), list(columns)), [len(batch)])


def sort_integer_text(batch: pa.RecordBatch, values: Sequence[Sequence[Any]]) -> pa.RecordBatch:
    """Sort the rows so that text that is all integers is in numeric order, since in SQL it looks like integers.

    `values` are those of the first columns, before they became text. The rows are sorted by them already.
    """
    as_integers = [set(map(type, typed)) - {NoneType} == {str} and are_integers(typed) for typed in values]
    if not any(as_integers):
        return batch
    ranks = []
    for typed, is_integer, column in zip(values, as_integers, batch.columns, strict=False):
        distinct: list[Any] = sorted(set(typed) - {None}, key=int if is_integer else None)
        places = {text: at for at, text in enumerate([*spell_labels(distinct), None])}
        ranks.append([places[text] for text in column.to_pylist()])
    return batch.take(from_numbers(np.lexsort(ranks[::-1])))


def make_key_lists(keys: Sequence[pa.Array]) -> pa.Array:
    """Turn a column for each key into one column that lists each row's keys."""
    rows = len(keys[0])
    by_row = np.arange(rows * len(keys)).reshape(len(keys), rows).T.ravel()
    return wrap_in_lists(pa.concat_arrays(keys).take(from_numbers(by_row)), np.full(rows, len(keys)))
