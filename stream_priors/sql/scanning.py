"""`scan_priors`: the scanner as a table. Its columns are settled when a query is bound, and it reads when that runs."""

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
from stream_priors.rules.kinds import are_integers
from stream_priors.rules.option_checks import as_list, text
from stream_priors.rules.options import make_options
from stream_priors.sql import interrupts
from stream_priors.sql.macros import (
    FIELDS,
    PREFIX,
    RENAMED,
    SCAN_OPTIONS,
    WEIGHTED,
    identifier,
    literal,
)
from stream_priors.sql.messages import SCAN_WORDING

COLUMNS = {"keys": "VARCHAR[]", "name": "VARCHAR", **WEIGHTED, "pos_weight": "DOUBLE", "missing": "BIGINT"}
OUTPUT = PREFIX + "output"  # a variable that holds the command line's -o, as JSON


def read_arguments(given: dict[str, Any]) -> tuple[list[str], Options]:
    sources = [text("the source of scan_priors", source) for source in as_list(given["source"])]
    if not sources:
        raise UsageError("the list of sources is empty")
    keywords: Any = {RENAMED.get(name, name): given[name] for name in SCAN_OPTIONS}
    return sources, make_options(given["label"], **keywords)


def scan_query(arguments: str) -> str:
    """The query that stands for a call. A function has one result type, so this is how columns get their names."""
    interrupts.listen()  # binding runs on the caller's thread
    given = json.loads(arguments)
    spec = read_arguments(given)[1].read
    label, *fields = FIELDS if spec.weight is None else WEIGHTED
    names = [label, *["name"] * bool(given["names"]), *fields]
    names += ["pos_weight"] * bool(given["pos_weight"] or spec.label_columns or spec.list_mode in ("set", "vector"))
    names += ["missing"] * bool(spec.label_columns)
    refuse_output_names(spec.by, names, in_sql=True)
    columns = [f"class.keys[{at}] AS {identifier(key)}" for at, key in enumerate(spec.by, 1)]
    columns += [f'class."{name}" AS "{name}"' for name in names]
    rows = (
        f"{PREFIX}scan_rows({literal(arguments)}, current_setting('enable_external_access'), getvariable('{OUTPUT}'))"
    )
    return f"SELECT {', '.join(columns)} FROM (SELECT unnest({rows}) AS class)"


def scan_rows(arguments: pa.ChunkedArray, may_read: pa.ChunkedArray, output: pa.ChunkedArray) -> pa.Array:
    from stream_priors.scan.files import scan
    from stream_priors.sources.outputs import would_read

    def check_interrupt(_done: int, _total: int) -> None:
        if was_interrupted():
            raise KeyboardInterrupt

    was_interrupted = interrupts.since_now()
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
    return class_list(estimate, bool(options.classes or options.read.label_columns))


def class_list(estimate: Estimate, is_users_order: bool) -> pa.Array:
    """One list of all the classes, with nulls in the columns that do not apply."""
    by = estimate.table.by
    keys = tuple(map(str, range(len(by))))  # a key may be named like an unused column
    groups = estimate.table.groups._replace(keys=list(map(spell_labels, estimate.table.groups.keys)))
    as_text = estimate.table._replace(
        labels=spell_labels(estimate.table.labels), label_type="string", by=keys, groups=groups
    )
    batch = pa.concat_batches(to_record_batches(EstimateReport(estimate._replace(table=as_text)).make_rows()))
    values = [*estimate.table.groups.keys, estimate.table.labels][: len(by) + (not is_users_order)]
    batch = in_numeric_order(batch, values)
    found = {**dict(zip(batch.schema.names, batch.columns, strict=True)), "keys": key_lists(batch.columns[: len(by)])}
    kinds = {"name": pa.string(), "keys": pa.list_(pa.string()), "missing": pa.int64()}
    columns = {
        name: pa.nulls(len(batch), kinds.get(name, pa.float64())) if found.get(name) is None else found[name]
        for name in COLUMNS
    }
    return wrap_in_lists(pa.StructArray.from_arrays(list(columns.values()), list(columns)), [len(batch)])


def in_numeric_order(batch: pa.RecordBatch, values: Sequence[Sequence[Any]]) -> pa.RecordBatch:
    """Text that is all integers looks in SQL as integers do, so it is sorted as they are.

    `values` are those of the first columns, with their types. The rows are sorted by them already.
    """
    as_integers = [set(map(type, own)) - {NoneType} == {str} and are_integers(own) for own in values]
    if not any(as_integers):
        return batch
    ranks = []
    for own, is_integer, column in zip(values, as_integers, batch.columns, strict=False):
        distinct: list[Any] = sorted(set(own) - {None}, key=int if is_integer else None)
        places = {text: at for at, text in enumerate([*spell_labels(distinct), None])}
        ranks.append([places[text] for text in column.to_pylist()])
    return batch.take(from_numbers(np.lexsort(ranks[::-1])))


def key_lists(keys: Sequence[pa.Array]) -> pa.Array | None:
    if not keys:
        return None
    rows = len(keys[0])
    by_row = np.arange(rows * len(keys)).reshape(len(keys), rows).T.ravel()
    return wrap_in_lists(pa.concat_arrays(keys).take(from_numbers(by_row)), np.full(rows, len(keys)))
