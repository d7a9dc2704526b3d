"""Ways to write batches of rows, each through the library whose files it stands for."""

import gzip
import shutil
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

Writer = Callable[[Path, Iterator[pa.Table]], None]


def parquet(row_group_rows: int | None = None, **options: Any) -> Writer:
    """By pyarrow, a row group a batch unless told. With no Arrow schema stored, coded strings read as strings."""

    def write(path: Path, batches: Iterator[pa.Table]) -> None:
        first = next(batches)
        with pq.ParquetWriter(path, first.schema, store_schema=False, **options) as writer:
            for batch in chain([first], batches):
                writer.write_table(batch, row_group_rows or len(batch))

    return write


def _through_parquet(rewrite: Callable[[Path, Path], object]) -> Writer:
    def write(path: Path, batches: Iterator[pa.Table]) -> None:
        draft = path.with_suffix(".draft")
        parquet()(draft, batches)
        rewrite(draft, path)
        draft.unlink()

    return write


def polars_parquet(**options: Any) -> Writer:
    return _through_parquet(lambda draft, path: pl.scan_parquet(draft).sink_parquet(path, **options))


def _rewrite_with_spark(draft: Path, path: Path) -> None:
    from pyspark.sql import SparkSession

    settings: dict[str, Any] = {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": False}
    with SparkSession.builder.master("local[1]").config(map=settings).getOrCreate() as spark:
        folder = path.with_suffix(".spark")
        spark.read.parquet(str(draft)).coalesce(1).write.parquet(str(folder))
    next(folder.glob("part-*.parquet")).rename(path)
    shutil.rmtree(folder)


duckdb_parquet = _through_parquet(lambda draft, path: duckdb.read_parquet(str(draft)).write_parquet(str(path)))
spark_parquet = _through_parquet(_rewrite_with_spark)


def csv(**options: Any) -> Writer:
    def write(path: Path, batches: Iterator[pa.Table]) -> None:
        with gzip.open(path, "wb", compresslevel=6) if path.suffix == ".gz" else path.open("wb") as file:
            for number, batch in enumerate(batches):
                file.write(pl.DataFrame(batch).write_csv(include_header=number == 0, **options).encode())

    return write


def json_lines(path: Path, batches: Iterator[pa.Table]) -> None:
    with path.open("wb") as file:
        for batch in batches:
            pl.DataFrame(batch).write_ndjson(file)


def arrow_ipc(path: Path, batches: Iterator[pa.Table]) -> None:
    first = next(batches)
    with pa.ipc.new_file(path, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch, 10_000)


def delta(path: Path, batches: Iterator[pa.Table]) -> None:
    from deltalake import write_deltalake

    for batch in batches:
        write_deltalake(path, batch, mode="append")


def iceberg(path: Path, batches: Iterator[pa.Table]) -> None:
    from pyiceberg.catalog.memory import InMemoryCatalog

    catalog = InMemoryCatalog("bench", warehouse=path.parent.as_uri())
    catalog.create_namespace("bench")
    for batch in batches:
        catalog.create_table_if_not_exists("bench.labels", batch.schema, location=path.as_uri()).append(batch)
