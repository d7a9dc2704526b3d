"""Every input of the suite, and how one comes to be on disk. The label is the column `y`."""

import os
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
    copies: bool = False  # every file is a copy of the first, for a slow writer
    layout: str = "day={day:04}/part-{number:06}"  # a file's name in the folder

    @property
    def format(self) -> str:
        return self.name.split(".")[1]

    @property
    def types(self) -> dict[str, str]:
        """Each column's type as Arrow names it, which the peers are told; for a list, its elements'."""
        samples = {name: column(np.random.default_rng(0), 0, 1).type for name, column in self.columns.items()}
        return {name: str(getattr(kind, "value_type", kind)) for name, kind in samples.items()}

    def scaled(self, factor: float) -> Input:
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
            os.sync()  # dirty pages cannot be dropped from the cache
            mark.touch()
        return path


def _generate(source: Input, path: Path) -> None:
    rng = np.random.default_rng(zlib.crc32(source.name.encode()))

    def batches() -> Iterator[pa.Table]:
        for start in range(0, source.rows, source.batch_rows):
            rows = min(source.batch_rows, source.rows - start)
            yield pa.table({name: column(rng, start, rows) for name, column in source.columns.items()})

    for number in range(source.files):
        name = source.layout.format(day=number // 40, number=number, files=source.files)
        file = path if source.files == 1 else path / f"{name}.{source.format}"
        file.parent.mkdir(parents=True, exist_ok=True)
        if number and source.copies:
            shutil.copyfile(min(path.glob("*/*")), file)
        else:
            source.write(file, batches())


def _fillers(count: int) -> dict[str, c.Column]:
    return {f"x{number}": c.integers(10) for number in range(count)}


_ANIMALS = pa.array(["cat", "dog", "bird", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe"])
_LABEL = {"y": c.coded(_ANIMALS)}
_PLAIN_LABEL = {"y": c.zipf(_ANIMALS)}
_REGION = {"region": c.coded(c.names("r", 20))}
_FIVE = {"id": c.row_numbers, **_REGION, "score": c.scores, **_LABEL, "visits": c.integers(100 * K)}
_NOTES = pa.array(["plain", 'a 5" disk', '"boxed, new"', "used", 'the 27" and 32" screens'])
_REVIEWS = {"id": c.row_numbers, "text": c.prose, **_PLAIN_LABEL}
_WITH_NULLS = {"y": c.coded(_ANIMALS, 0.05), **_REGION}
_DAYS = pa.array(np.datetime64("2026-01-01") + np.arange(365))
_SPARK = w.parquet(data_page_version="1.0", write_page_checksum=True, max_rows_per_page=20 * K)

STRINGS = Input("strings.parquet", B, _LABEL)
BY_POLARS = Input("by-polars.parquet", B, _LABEL, w.polars_parquet())
BY_DUCKDB = Input("by-duckdb.parquet", B, _LABEL, w.duckdb_parquet)
AS_SPARK = Input("as-spark.parquet", 500 * M, {"y": c.coded(c.names("topic_", 24), 0.05)}, _SPARK, batch_rows=20 * M)
BINARY = Input("binary.parquet", B, {"y": c.flags(0.01)})
ZSTD = Input("zstd.parquet", 500 * M, {"y": c.zipf(pa.array(range(K)))}, w.parquet(compression="zstd"))
CLASSES_200K = Input("classes-200k.parquet", 100 * M, {"y": c.zipf(c.names("product_", 200 * K))})
LAKE = Input("lake.parquet", 50 * K, {**_fillers(8), **_LABEL, **_REGION, "w": c.weights}, files=4 * K)
EVENTS = Input("events.parquet", 200 * M, {**_LABEL, **_REGION, "w": c.weights})
LISTS = Input("lists.parquet", 50 * M, {"y": c.tags(c.names("tag_", 80), 4)})
SMALL = Input("small.parquet", 100 * K, _LABEL)
NIGHTLY = Input("nightly.parquet", M, _LABEL, files=K)
CRUMBS = Input("crumbs.parquet", 100, _LABEL, files=50 * K)
IDS = Input("ids.parquet", 60 * M, {"y": c.unique_ids})

WIDE = Input("wide.parquet", 200 * K, {**_fillers(1999), **_LABEL}, w.parquet(row_group_rows=2 * K), batch_rows=20 * K)
TINY_GROUPS = Input("tiny-row-groups.parquet", 30 * M, _LABEL, w.parquet(row_group_rows=K), batch_rows=M)
ONE_GROUP = Input(
    "one-row-group.parquet",
    300 * M,
    {"y": c.zipf(pa.array(range(100), pa.int32()))},
    w.polars_parquet(row_group_size=B),
)
NULLS = Input("nulls.parquet", 200 * M, _WITH_NULLS)
NULLS_BY_SPARK = Input("nulls-by-spark.parquet", 25 * M, _WITH_NULLS, w.spark_parquet, files=8, copies=True)
TOKENS = Input("tokens.parquet", 12 * M, {"y": c.token_tags}, batch_rows=100 * K)
FLAGS = Input("flags.parquet", 40 * M, {f"is_{number}": c.flags(0.3 / (number + 1)) for number in range(28)})
TIMED = Input("timed.parquet", 100 * M, {**_LABEL, "time": c.timestamps})
GROUPS_100K = Input("groups-100k.parquet", 30 * M, {**_LABEL, "shop": c.zipf(c.names("s", 100 * K))})

CSV = Input("short.csv", 53 * M, _FIVE, w.csv())
CSV_TEXT = Input("text.csv", 2 * M, _REVIEWS, w.csv(), batch_rows=100 * K)
CSV_GZIP = Input("gzipped.csv.gz", 21_500 * K, _FIVE, w.csv())
CSV_QUOTED = Input("quoted.csv", 20 * M, _FIVE, w.csv(quote_style="always"))
CSV_STRAY = Input("stray.csv", 15 * M, {"note": c.coded(_NOTES), **_FIVE}, w.csv(quote_style="never"))
CSV_LAKE = Input("many.csv", 2 * K, _FIVE, w.csv(), files=5 * K)

JSONL_TEXT = Input("reviews.jsonl", 2_200 * K, _REVIEWS, w.json_lines, batch_rows=100 * K)
JSONL = Input("fields.jsonl", 19 * M, {"id": c.row_numbers, **_REGION, "score": c.scores, **_LABEL}, w.json_lines)
IPC = Input("ipc.arrow", 2 * M, _REVIEWS, w.arrow_ipc, batch_rows=100 * K)

SHARDS = Input(
    "shards.parquet",
    25 * K,
    {"image": c.images, "y": c.zipf(pa.array(range(100)))},
    w.parquet(row_group_rows=100, use_dictionary=["y", "image.path"], write_page_index=True),
    files=24,
    batch_rows=5 * K,
    layout="data/train-{number:05}-of-{files:05}",
)
FEATURES = Input(
    "features.parquet",
    200 * K,
    {**{f"x{number}": c.weights for number in range(40)}, **_LABEL},
    w.parquet(row_group_rows=10 * K, use_dictionary=["y"]),
    files=60,
)
FIFTY_COLUMNS = Input("fifty.parquet", M, {**_fillers(49), **_LABEL}, files=4, batch_rows=250 * K)
BUCKET = Input("bucket.parquet", 10 * K, {**_LABEL, **_REGION}, files=K)
DELTA = Input("delta.delta", 500 * M, _PLAIN_LABEL, w.delta, batch_rows=20 * M)
ICEBERG = Input("iceberg.iceberg", 500 * M, _PLAIN_LABEL, w.iceberg, batch_rows=20 * M)

PAIRS = Input("pairs.parquet", 5 * M, {"y": c.uniform(_ANIMALS), "shop": c.uniform(c.names("s", 50 * K))}, files=2)
YEAR = Input("year.parquet", 10 * M, {"y": c.uniform(pa.array(range(K))), "date": c.uniform(_DAYS)})
YEAR_OF_20 = Input("year-of-20.parquet", 10 * M, {"y": c.uniform(pa.array(range(20))), "date": c.uniform(_DAYS)})
CHECKED = Input("checked.parquet", 50 * K, {"y": c.predictions(K, 0.8), "truth": c.predictions(K, 1)})
CHECKED_20 = Input("checked-20.parquet", 5 * K, {"y": c.predictions(20, 0.8), "truth": c.predictions(20, 1)})
