"""A job as each peer does it best.

Peers are told the schema and the CSV dialect, only count, and write CSV or Parquet with their own native writer.
"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.job import Job, Side, sql_text

_SQL_TYPES = {"string": "VARCHAR", "int32": "INT", "int64": "BIGINT", "float": "FLOAT", "double": "DOUBLE"}


def _select(job: Job, source: str, label: str = "y") -> str:
    if job.flags:
        return f"SELECT {', '.join(f'sum({name}) AS {name}' for name in job.columns)} FROM {source}"
    groups = [f"CAST({job.by} AS DATE) AS day"] if job.daily else job.keys[:-1]
    total = f", sum({job.weight}) AS weight" if job.weight else ""
    where = " WHERE {} {} '{}'".format(*job.where) if job.where else ""
    return f'SELECT {", ".join([*groups, label])}, count(*) AS "count"{total} FROM {source}{where} GROUP BY ALL'


def _duckdb(job: Job) -> str:
    reader, options = "read_parquet", ""
    if job.format == "csv":
        dialect = """auto_detect = false, header = true, delim = ',', quote = '"', escape = '"'"""
        if job.multiline:  # its parallel reader starts inside a quoted cell, and fails
            dialect += ", parallel = false"
        reader, options = "read_csv", f", {dialect}, columns = {dict.fromkeys(job.types, 'VARCHAR')}"
    if job.format == "jsonl":
        reader, options = "read_ndjson", f", columns = {dict.fromkeys(job.columns, 'VARCHAR')}"
    source = f"{reader}({sql_text(job.pattern)}, hive_partitioning = false{options})"
    if job.lists:
        source = f"(SELECT unnest(y) AS y FROM {source})"
    output = f"'/dev/stdout' (FORMAT {'parquet' if job.parquet_out else 'csv'})"
    query = f"SET enable_progress_bar = false; COPY ({_select(job, source)}) TO {output}"
    return f"import duckdb; duckdb.execute({query!r})"


def _clickhouse_type(job: Job, name: str) -> str:
    """Without Nullable, which is slower: a missing label reads as ''."""
    kind = "VARCHAR" if job.format == "csv" else _SQL_TYPES.get(job.types[name], "DateTime64(6)")
    return f"Array({kind})" if job.lists else kind


def _clickhouse(job: Job) -> str:
    formats = {"parquet": "Parquet", "csv": "CSVWithNames", "jsonl": "JSONEachRow", "arrow": "Arrow"}
    structure = ", ".join(f"{name} {_clickhouse_type(job, name)}" for name in job.columns)
    described = f"{formats[job.format]}, '{structure}'"
    source = f"file({sql_text(job.pattern)}, {described})"
    settings = "use_hive_partitioning = 0, session_timezone = 'UTC'"
    if job.remote:
        url = job.pattern.replace("s3:/", os.environ["AWS_ENDPOINT_URL"])
        source = f"s3({sql_text(url)}, NOSIGN, {described})"
        settings += ", max_threads = 64, max_download_threads = 256"
    query = f"{_select(job, source, 'arrayJoin(y) AS tag' if job.lists else 'y')} SETTINGS {settings}"
    output = formats["parquet" if job.parquet_out else "csv"]
    return f"import chdb; sys.stdout.buffer.write(chdb.query({query!r}, {output!r}).bytes())"


def _polars_scan(job: Job) -> str:
    if job.format == "csv":
        return f"pl.scan_csv({'sys.stdin.buffer' if job.stdin else repr(job.pattern)}, infer_schema=False)"
    if job.format == "jsonl":
        return f"pl.scan_ndjson({job.pattern!r}, schema=dict.fromkeys({job.columns}, pl.String))"
    if job.format == "arrow":
        return f"pl.scan_ipc({job.pattern!r})"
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
    if job.daily:
        frame += f".with_columns(pl.col({job.by!r}).dt.date())"
    total = f", weight=pl.col({job.weight!r}).cast(pl.Float64).sum()" if job.weight else ""
    frame += ".sum()" if job.flags else f".group_by({job.keys}).agg(count=pl.len(){total})"
    write = "write_parquet" if job.parquet_out else "write_csv"
    return f"import datetime, polars as pl; {frame}.collect(engine='streaming').{write}(sys.stdout.buffer)"


_PROGRAMS: dict[str, Callable[[Job], str]] = {
    "Polars": _polars,
    "DuckDB": _duckdb,
    "ClickHouse": _clickhouse,
    "pyarrow": lambda job: f"from benchmarks.arrow_peer import *; count_files({job!r})",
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


def sides(job: Job) -> list[Side]:
    """The peers that can read the input. DuckDB would have to download an extension for some."""
    if job.format in ("delta", "iceberg"):
        return [peer("Polars", job)]
    return [peer(name, job) for name in _PROGRAMS if name != "DuckDB" or not (job.remote or job.format == "arrow")]
