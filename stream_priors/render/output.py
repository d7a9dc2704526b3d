"""Chooses the writer. Each loads only when it is asked for."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from stream_priors.render.text import Screen
from stream_priors.results.estimate import Estimate

if TYPE_CHECKING:
    import pyarrow

    from stream_priors.render.views import View
    from stream_priors.results.drift import Drift


def estimate_bytes(estimate: Estimate, format: str, screen: Screen) -> Iterator[bytes]:
    if format == "json":
        from stream_priors.render.json import estimate_json

        return encoded(estimate_json(estimate))
    if format == "csv":
        from stream_priors.render.csv import estimate_csv

        return encoded(estimate_csv(estimate))
    if format == "parquet":
        from stream_priors.render.arrow import estimate_batches, parquet

        return parquet(estimate_batches(estimate))
    from stream_priors.render.views import estimate_view

    return view_bytes(estimate_view(estimate, screen.top), screen)


def drift_bytes(drift: "Drift", format: str, screen: Screen) -> Iterator[bytes]:
    from stream_priors.render.comparison import drift_json, drift_rows, drift_view
    from stream_priors.render.csv import rows_csv

    if format == "json":
        return encoded(drift_json(drift))
    if format == "csv":
        return encoded(rows_csv(*drift_rows(drift)))
    if format == "parquet":
        from stream_priors.render.arrow import parquet, rows_table

        return parquet([rows_table(*drift_rows(drift))])
    return view_bytes(drift_view(drift, screen.top), screen)


def query_bytes(table: "pyarrow.Table", format: str, screen: Screen) -> Iterator[bytes]:
    from stream_priors.render.arrow import parquet
    from stream_priors.render.csv import columns_csv
    from stream_priors.render.query import query_batches, query_json, query_view, with_distinct_names

    table = with_distinct_names(table)
    if format == "json":
        return encoded(query_json(table))
    if format == "csv":
        return encoded(columns_csv(table.column_names, query_batches(table)))
    return parquet([table]) if format == "parquet" else view_bytes(query_view(table, screen.top), screen)


def view_bytes(view: "View", screen: Screen) -> Iterator[bytes]:
    from stream_priors.render.terminal import table_lines

    return iter(["".join(table_lines(view, screen)).encode(screen.encoding)])


def encoded(pieces: Iterable[str]) -> Iterator[bytes]:
    return map(str.encode, pieces)
