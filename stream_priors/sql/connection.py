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
from stream_priors.sql.messages import in_sql_words, last_error
from stream_priors.threads import fork_safe_lock

_registering = fork_safe_lock()


def register(connection: duckdb.DuckDBPyConnection) -> None:
    """Adds `priors`, `scan_priors` and `table_priors` to a connection or a cursor. Nothing is stored in its file."""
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
    """All connections to a database share its functions. Asked on a cursor, since an error aborts a transaction."""
    try:
        cursor.execute(f"DESCRIBE SELECT {macros.PREFIX}scan_query('')")
    except duckdb.CatalogException:
        return False
    return True


def add_functions(connection: duckdb.DuckDBPyConnection) -> None:
    def add(function: Callable[..., Any], arguments: Any, result: Any, **options: Any) -> None:
        options["null_handling"] = "special"
        worded = in_sql_words(function, is_scan=function.__module__ == scanning.__name__)
        connection.create_function(macros.PREFIX + function.__name__, worded, arguments, result, **options)

    counted = ["VARCHAR", "VARCHAR", "VARCHAR[]", "BIGINT[]"]
    summed = ["VARCHAR", "VARCHAR", macros.list_of(macros.SUMS)]
    add(aggregates.group_priors, counted, macros.list_of(macros.FIELDS), type="arrow")
    add(aggregates.whole_priors, summed, macros.list_of(macros.GROUPED), type="arrow")
    for write_query in macros.sums_query, macros.classes_query:
        add(write_query, ["VARCHAR", "VARCHAR"], "VARCHAR")
    # Side effects keep the optimiser from running a scan early, or more than once.
    rows = macros.list_of(scanning.COLUMNS)
    add(scanning.scan_rows, ["VARCHAR", "BOOLEAN", "VARCHAR"], rows, type="arrow", side_effects=True)
    add(scanning.scan_query, ["VARCHAR"], "VARCHAR")


def run_query(query: str, output: str | None = None) -> pa.Table:
    """Runs a query on a new database in memory. No scan in it may read the path `output`."""
    if not query.strip("; \t\r\n"):
        raise UsageError("the query is empty")
    interrupts.listen()
    with duckdb.connect() as connection, ThreadPoolExecutor(1) as thread:
        connection.execute("SET enable_progress_bar = false")
        if output is not None:
            connection.execute(f"SET VARIABLE {scanning.OUTPUT} = {macros.literal(json.dumps(output))}")
        register(connection)
        running = thread.submit(rows_of, connection, query)  # the thread that runs a query may never look for signals
        try:
            return running.result()
        finally:
            while not running.done():
                connection.interrupt()
                wait([running], 0.05)


def rows_of(connection: duckdb.DuckDBPyConnection, query: str) -> pa.Table:
    last_error.clear()
    try:
        rows = connection.sql(query)  # None for a statement such as COPY
        return pa.table({}) if rows is None else rows.to_arrow_table()
    except (duckdb.Error, RuntimeError, OSError) as error:
        raise as_our_error(error) from None


def as_our_error(error: Exception) -> StreamPriorsError:
    """The error of ours that stopped a query, or else DuckDB's own, without its picture of the query."""
    if last_error:
        return last_error.pop()
    message = str(error).partition("\n\nLINE ")[0]
    return (UsageError if isinstance(error, duckdb.ParserException) else DataError)(" ".join(message.split()))
