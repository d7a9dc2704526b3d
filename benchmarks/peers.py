"""A job as each peer does it best.

Peers are told the CSV dialect and header, only count, and write CSV with their own native writer.
"""

import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.job import Job, Side, sql_text

ENGINES = "DuckDB", "Polars", "ClickHouse", "pyarrow"


def _select(job: Job, source: str, label: str = "y") -> str:
    groups = ", ".join([*job.keys[:-1], label])
    total = f", sum({job.weight}) AS weight" if job.weight else ""
    where = " WHERE {} {} '{}'".format(*job.where) if job.where else ""
    return f'SELECT {groups}, count(*) AS "count"{total} FROM {source}{where} GROUP BY ALL'


def _duckdb(job: Job) -> str:
    source = f"read_parquet({sql_text(job.pattern)}, hive_partitioning = false)"
    if job.format == "csv":
        types = dict.fromkeys(job.header, "VARCHAR")
        dialect = """auto_detect = false, header = true, delim = ',', quote = '"', escape = '"'"""
        if job.multiline:  # its parallel reader starts inside a quoted cell, and fails
            dialect += ", parallel = false"
        source = f"read_csv({sql_text(job.pattern)}, {dialect}, hive_partitioning = false, columns = {types})"
    if job.lists:
        source = f"(SELECT unnest(y) AS y FROM {source})"
    query = f"SET enable_progress_bar = false; COPY ({_select(job, source)}) TO '/dev/stdout' (FORMAT csv)"
    return f"import duckdb; duckdb.execute({query!r})"


def _clickhouse(job: Job) -> str:
    source = f"file({sql_text(job.pattern)}, Parquet)"
    if job.format == "csv":
        structure = ", ".join(f"{name} String" for name in job.columns)
        source = f"file({sql_text(job.pattern)}, CSVWithNames, '{structure}')"
    query = _select(job, source, "arrayJoin(y) AS tag" if job.lists else "y")
    query += " SETTINGS use_hive_partitioning = 0, session_timezone = 'UTC'"
    return f"import chdb; sys.stdout.buffer.write(chdb.query({query!r}, 'CSVWithNames').bytes())"


def _polars_scan(job: Job) -> str:
    if job.format == "csv":
        return f"pl.scan_csv({'sys.stdin.buffer' if job.stdin else repr(job.pattern)}, infer_schema=False)"
    if job.format == "delta":
        return f"pl.scan_delta({job.path!r})"
    if job.format == "iceberg":
        return f"pl.scan_iceberg({str(max(Path(job.path).glob('metadata/*.metadata.json')))!r})"
    # With no provider, it takes S3 keys from the environment and does not import boto3.
    return f"pl.scan_parquet({job.pattern!r}, hive_partitioning=False, credential_provider=None)"


def _polars(job: Job) -> str:
    frame = _polars_scan(job)
    if job.where:
        column, operator, value = job.where
        literal = f"datetime.datetime.fromisoformat({value!r})" if column == "time" else repr(value)
        frame += f".filter(pl.col({column!r}) {'==' if operator == '=' else operator} {literal})"
    if job.lists:
        frame += ".select('y').explode('y')"
    total = f", weight=pl.col({job.weight!r}).cast(pl.Float64).sum()" if job.weight else ""
    frame += f".group_by({job.keys}).agg(count=pl.len(){total})"
    return f"import datetime, polars as pl; {frame}.collect(engine='streaming').write_csv(sys.stdout.buffer)"


def _pyarrow(function: str) -> Callable[[Job], str]:
    return lambda job: f"from benchmarks.arrow_peer import *; {function}({job!r})"


_PROGRAMS: dict[str, Callable[[Job], str]] = {
    "DuckDB": _duckdb,
    "Polars": _polars,
    "ClickHouse": _clickhouse,
    "pyarrow": _pyarrow("count_files"),
    "one request at a time": _pyarrow("count_objects_in_turn"),
}


# Peers import some packages merely because they are installed.
_WITHOUT = """\
import sys
class Absent:
    def find_spec(name, *_):
        if name in {}:
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
"""


def peer(name: str, job: Job) -> Side:
    needless = ["pandas", "pyarrow", "numpy"] if name == "Polars" and job.format != "iceberg" else ["pandas"]
    code = _WITHOUT.format(needless) + _PROGRAMS[name](job)
    return Side(name, [sys.executable, "-c", code], stdin=job.path if job.stdin else None)
