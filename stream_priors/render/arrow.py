"""Arrow tables and Parquet, with a row for each class."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from stream_priors.estimates import Estimate
from stream_priors.priors import Fields, Formulas
from stream_priors.render.fields import FieldCache, batches, blocks, column_names
from stream_priors.table import Stratum

ROW_GROUP = 262_144
TYPES = {"string": pa.string(), "integer": pa.int64(), "float": pa.float64(), "boolean": pa.bool_()}


def column(values: Sequence[Any], if_empty: pa.DataType = TYPES["string"]) -> pa.Array:
    """Integers take the first type that holds them all: a CSV label can have any number of digits."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds != {int}:
        return pa.array(values, None if kinds else if_empty)
    present = [value for value in values if value is not None]
    low, high = min(present), max(present)
    for kind, least, bound in (pa.int64(), -(2**63), 2**63), (pa.uint64(), 0, 2**64):
        if least <= low and high < bound:
            return pa.array(values, kind)
    if max(-low, high) < 10**38:
        return pa.array(values, pa.decimal128(38))
    return pa.array([None if value is None else str(value) for value in values])


def estimate_batches(estimate: Estimate) -> Iterator[pa.RecordBatch]:
    """At least one batch, so that there is always a schema."""
    table, formulas, names = estimate.table, estimate.formulas(), column_names(estimate)
    keys = [column([group.key[at] for group in table.groups]) for at in range(len(table.by))]
    heads = [column(table.labels, TYPES[table.label_type]), *([] if table.names is None else [column(table.names)])]
    types = [column([table.overall.total]).type, *[pa.float64()] * (len(formulas.names) - 1)]
    done = 0
    for strata in batches(estimate.groups() if table.by else blocks(table.overall), ROW_GROUP):
        groups = np.arange(done, done + len(strata)).repeat([len(stratum.counts) for stratum in strata])
        classes = np.fromiter(chain.from_iterable([stratum.classes for stratum in strata]), np.int64)
        values = field_columns(formulas, strata, types)
        yield pa.record_batch([*(key.take(groups) for key in keys), *(h.take(classes) for h in heads), *values], names)
        done += len(strata)


def field_columns(formulas: Formulas, strata: Sequence[Stratum], types: Sequence[pa.DataType]) -> list[pa.Array]:
    distinct: list[Fields] = []

    def positions(rows: list[Fields]) -> range:
        distinct.extend(rows)
        return range(len(rows))

    order = np.fromiter(FieldCache(formulas, positions)(strata), np.int64)
    return [pa.array(list(map(itemgetter(at), distinct)), kind).take(order) for at, kind in enumerate(types)]


def rows_table(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> pa.Table:
    return pa.table([column([row[at] for row in rows]) for at in range(len(names))], names=list(names))


def parquet(parts: Iterable[pa.RecordBatch | pa.Table]) -> Iterator[bytes]:
    import pyarrow.parquet as pq

    parts, sink = iter(parts), pa.BufferOutputStream()
    first = next(parts)
    with pq.ParquetWriter(sink, first.schema) as writer:
        for part in chain([first], parts):
            writer.write(part)
    yield sink.getvalue().to_pybytes()
