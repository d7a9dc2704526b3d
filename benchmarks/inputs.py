"""Every input of the suite, and how one comes to be on disk. The label is always the column `y`."""

import shutil
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks import columns as c
from benchmarks import writers as w

K, M, B = 10**3, 10**6, 10**9


class Input(NamedTuple):
    name: str  # its suffix is the format, for a folder too
    rows: int  # in each file
    columns: dict[str, c.Column]
    write: w.Writer = w.parquet()
    files: int = 1
    batch_rows: int = 1 << 20

    @property
    def format(self) -> str:
        return self.name.split(".")[1]

    def scaled(self, factor: float) -> "Input":
        """A lake changes its number of files, and a file its number of rows."""
        if self.files > 1:
            return self._replace(files=max(2, round(self.files * factor)))
        return self._replace(rows=max(100, round(self.rows * factor)))


class Store(NamedTuple):
    """The folder of generated inputs. Delete an input's own folder to have it made again."""

    root: Path
    scale: float

    def path(self, source: Input) -> Path:
        """The input's file or folder, generated on first use."""
        source = source.scaled(self.scale)
        stem = source.name.split(".")[0]
        folder = self.root / f"{stem}-{source.files}x{source.rows}"
        path = folder / (stem if source.files > 1 or source.format in ("delta", "iceberg") else source.name)
        # Iceberg records absolute paths, so an input is committed by a mark, not by renaming it.
        mark = folder / "complete"
        if not mark.exists():
            print(f"generating {path}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            _generate(source, path)
            mark.touch()
        return path


def _generate(source: Input, path: Path) -> None:
    rng = np.random.default_rng(zlib.crc32(source.name.encode()))

    def batches() -> Iterator[pa.Table]:
        for start in range(0, source.rows, source.batch_rows):
            rows = min(source.batch_rows, source.rows - start)
            yield pa.table({name: column(rng, start, rows) for name, column in source.columns.items()})

    for number in range(source.files):
        file = path if source.files == 1 else path / f"day={number // 40:04}" / f"part-{number:06}.{source.format}"
        file.parent.mkdir(parents=True, exist_ok=True)
        source.write(file, batches())


def _fillers(count: int) -> dict[str, c.Column]:
    return {f"x{number}": c.integers(10) for number in range(count)}


_ANIMALS = pa.array(["cat", "dog", "bird", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"])
_LABEL = {"y": c.coded(_ANIMALS)}
_PLAIN_LABEL = {"y": c.zipf(_ANIMALS)}
_REGION = {"region": c.coded(c.names("r", 20))}
_FIVE = {"id": c.row_numbers, **_REGION, "score": c.scores, **_LABEL, "visits": c.integers(100 * K)}
_NOTES = pa.array(["plain", 'a 5" disk', '"boxed, new"', "used", 'the 27" and 32" screens'])
_LONG = {"y": c.coded(c.names("Électroménager › Машины для кухни › 調理家電とキッチン用品 › κατηγορία ", 100))}
_DAYS = pa.array(np.datetime64("2026-01-01") + np.arange(365))
_SPARK = w.parquet(data_page_version="1.0", write_page_checksum=True, max_rows_per_page=20 * K)

STRINGS = Input("strings.parquet", B, _LABEL)
BY_POLARS = Input("by-polars.parquet", B, _LABEL, w.polars_parquet)
BY_DUCKDB = Input("by-duckdb.parquet", B, _LABEL, w.duckdb_parquet)
AS_SPARK = Input("as-spark.parquet", 500 * M, {"y": c.coded(c.names("topic_", 24), 0.05)}, _SPARK, batch_rows=20 * M)
BINARY = Input("binary.parquet", B, {"y": c.flags(0.01)})
ZSTD = Input("zstd.parquet", 500 * M, {"y": c.zipf(pa.array(range(K)))}, w.parquet(compression="zstd"))
CLASSES_20K = Input("classes-20k.parquet", 100 * M, {"y": c.zipf(c.names("product_", 20 * K))})
CLASSES_200K = Input("classes-200k.parquet", 100 * M, {"y": c.zipf(c.names("product_", 200 * K))})
LAKE = Input("lake.parquet", 50 * K, {**_fillers(8), **_LABEL, **_REGION, "w": c.weights}, files=4 * K)
EVENTS = Input("events.parquet", 200 * M, {**_LABEL, **_REGION, "w": c.weights})
LISTS = Input("lists.parquet", 50 * M, {"y": c.tags(c.names("tag_", 80), 4)})
SMALL = Input("small.parquet", 100 * K, _LABEL)
NIGHTLY = Input("nightly.parquet", M, _LABEL, files=K)
CRUMBS = Input("crumbs.parquet", 100, _LABEL, files=100 * K)
IDS = Input("ids.parquet", 60 * M, {"y": c.unique_ids})

SORTED = Input("sorted.parquet", B, {"y": c.in_order(_ANIMALS)})
WIDE = Input("wide.parquet", 200 * K, {**_fillers(1999), **_LABEL}, w.parquet(row_group_rows=2 * K), batch_rows=20 * K)
TINY_GROUPS = Input("tiny-row-groups.parquet", 30 * M, _LABEL, w.parquet(row_group_rows=K), batch_rows=M)
HUGE_GROUPS = Input("huge-row-groups.parquet", 384 * M, _LABEL, batch_rows=64 * M)
LONG_LABELS = Input("long-labels.parquet", 300 * M, _LONG)
FLOATS = Input("floats.parquet", 200 * M, {"y": c.zipf(pa.array(np.arange(1, 21) / 4))})
DATES = Input("dates.parquet", 300 * M, {"y": c.zipf(_DAYS)})
TIMED = Input("timed.parquet", 100 * M, {**_LABEL, "time": c.timestamps})
GROUPS_10K = Input("groups-10k.parquet", 30 * M, {**_LABEL, "shop": c.zipf(c.names("s", 10 * K))})
GROUPS_100K = Input("groups-100k.parquet", 30 * M, {**_LABEL, "shop": c.zipf(c.names("s", 100 * K))})

CSV = Input("short.csv", 53 * M, _FIVE, w.csv())
CSV_TEXT = Input("text.csv", 2 * M, {"id": c.row_numbers, "text": c.prose, **_LABEL}, w.csv(), batch_rows=100 * K)
CSV_GZIP = Input("gzipped.csv.gz", 21_500 * K, _FIVE, w.csv())
CSV_QUOTED = Input("quoted.csv", 20 * M, _FIVE, w.csv(quote_style="always"))
CSV_CRLF = Input("crlf.csv", 20 * M, _FIVE, w.csv(line_terminator="\r\n"))
CSV_STRAY = Input("stray.csv", 15 * M, {"note": c.coded(_NOTES), **_FIVE}, w.csv(quote_style="never"))
CSV_WIDE = Input("wide-text.csv", 100 * K, WIDE.columns, w.csv(), batch_rows=20 * K)
CSV_LONG_LABELS = Input("long-labels-text.csv", 6 * M, {"id": c.row_numbers, **_LONG}, w.csv())
CSV_LAKE = Input("many.csv", 2 * K, _FIVE, w.csv(), files=5 * K)

FIFTY_COLUMNS = Input("fifty.parquet", M, {**_fillers(49), **_LABEL}, files=4, batch_rows=250 * K)
BUCKET = Input("bucket.parquet", 10 * K, {**_LABEL, **_REGION}, files=K)
DELTA = Input("delta.delta", 500 * M, _PLAIN_LABEL, w.delta, batch_rows=20 * M)
ICEBERG = Input("iceberg.iceberg", 500 * M, _PLAIN_LABEL, w.iceberg, batch_rows=20 * M)
