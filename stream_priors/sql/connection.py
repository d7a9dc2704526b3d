"""Adds the SQL functions to a DuckDB connection, and runs the queries of `stream-priors sql`."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

import duckdb
import pyarrow as pa

from stream_priors.errors import DataError, StreamPriorsError, UsageError
from stream_priors.sql import aggregates, interrupts, macros, scanning
from stream_priors.sql.messages import AGGREGATE_WORDING, SCAN_WORDING, last_error, wrap_for_sql
from stream_priors.threads import fork_safe_lock

_registering = fork_safe_lock()


def register(connection: duckdb.DuckDBPyConnection) -> None:
    """Add `priors`, `scan_priors` and `table_priors` to a connection or a cursor. Nothing is stored in its file."""
    if not isinstance(connection, duckdb.DuckDBPyConnection):
        raise UsageError(f"register needs a DuckDB connection, not a {type(connection).__name__}")
    with _registering, connection.cursor() as cursor:
        if not has_functions(cursor):
            try:
                add_functions(connection)
            except duckdb.NotImplementedException:  # it has added them, in a transaction that is open or rolled back
                with suppress(duckdb.TransactionException):
                    add_functions(cursor)
    connection.execute(macros.DEFINITIONS)


def has_functions(cursor: duckdb.DuckDBPyConnection) -> bool:
    """Return whether the database has our Python functions, which all of its connections share.

    It takes a cursor, because the failing query would abort a transaction on the user's connection.
    """
    try:
        cursor.execute(f"DESCRIBE SELECT {macros.PREFIX}scan_query('')")
    except duckdb.CatalogException:
        return False
    return True


def add_functions(connection: duckdb.DuckDBPyConnection) -> None:
    """Add the Python functions that the macros call."""

    def add(name: str, function: Callable[..., Any], arguments: Any, result: Any, **options: Any) -> None:
        wording = SCAN_WORDING if name.startswith("scan_") else AGGREGATE_WORDING
        options["null_handling"] = "special"  # call the function even if an argument is NULL
        connection.create_function(macros.PREFIX + name, wrap_for_sql(function, wording), arguments, result, **options)

    counts = ["VARCHAR", "VARCHAR", "VARCHAR[]", "BIGINT[]"]
    sums = ["VARCHAR", "VARCHAR", macros.write_list_type(macros.SUM_FIELDS)]
    classes = macros.write_list_type(macros.CLASS_FIELDS)
    grouped_classes = macros.write_list_type(macros.GROUPED_FIELDS)
    add("group_priors", aggregates.estimate_from_histograms, counts, classes, type="arrow")
    add("whole_priors", aggregates.estimate_from_sums, sums, grouped_classes, type="arrow")
    add("sums_query", macros.write_sums_query, ["VARCHAR", "VARCHAR"], "VARCHAR")
    add("classes_query", macros.write_classes_query, ["VARCHAR", "VARCHAR"], "VARCHAR")
    # Side effects keep the optimiser from running a scan early, or more than once.
    rows = macros.write_list_type(scanning.COLUMNS)
    add("scan_rows", scanning.run_scan, ["VARCHAR", "BOOLEAN", "VARCHAR"], rows, type="arrow", side_effects=True)
    add("scan_query", scanning.write_scan_query, ["VARCHAR"], "VARCHAR")


def run_query(query: str, output: str | None = None) -> pa.Table:
    """Run a query on a new database in memory, and return its rows. No scan in it may read the path `output`."""
    if not query.strip("; \t\r\n"):
        raise UsageError("the query is empty")
    interrupts.install_relay()
    with duckdb.connect() as connection, ThreadPoolExecutor(1) as thread:
        connection.execute("SET enable_progress_bar = false")
        if output is not None:
            connection.execute(f"SET VARIABLE {scanning.OUTPUT} = {macros.quote_literal(json.dumps(output))}")
        register(connection)
        # The query runs on another thread, because the thread that runs it may never look for signals.
        running = thread.submit(fetch_rows, connection, query)
        try:
            return running.result()
        finally:
            while not running.done():
                connection.interrupt()
                wait([running], 0.05)


def fetch_rows(connection: duckdb.DuckDBPyConnection, query: str) -> pa.Table:
    last_error.clear()
    try:
        rows = connection.sql(query)  # None for a statement such as COPY
        return pa.table({}) if rows is None else rows.to_arrow_table()
    except (duckdb.Error, RuntimeError, OSError) as error:
        raise convert_error(error) from None


def convert_error(error: Exception) -> StreamPriorsError:
    """Return the error of ours that stopped a query, or else DuckDB's own, without its excerpt of the query."""
    if last_error:
        return last_error.pop()
    message = str(error).partition("\n\nLINE ")[0]
    kind = UsageError if isinstance(error, duckdb.ParserException) else DataError
    return kind(" ".join(message.split()))
