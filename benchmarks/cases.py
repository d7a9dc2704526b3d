"""Every case and its target. A case's full name is `suite/name`."""

from typing import NamedTuple

from benchmarks import inputs as i
from benchmarks import ours
from benchmarks import trials as t
from benchmarks import warm as w
from benchmarks.trials import on_objects, on_results, race, tenfold, threads, under, warm_race


class Case(NamedTuple):
    name: str
    title: str
    trial: t.Trial


_SHARDS = "24 image shards, 6,000 row groups of 100 rows"
_FEATURES = "60 files of 41 columns, 20 row groups each"
_LAKE = "4,000 files of 50,000 rows and 11 columns"
_CSV = "CSV, 1.5 GB, five short columns"
_CSV_TEXT = "CSV, 1 GB, long quoted text with line breaks"
_SINCE_JULY = "time", ">=", "2026-07-01"

S3 = [
    Case("shards", _SHARDS, race(i.SHARDS, 1.2, delay=0.03)),
    Case("features", _FEATURES, race(i.FEATURES, 2, delay=0.03)),
    Case("small-files", "1,000 files of 10,000 rows", race(i.BUCKET, delay=0.03)),
]

COLD = [
    Case("shards", _SHARDS, race(i.SHARDS, 2.5, cold=True)),
    Case("features", _FEATURES, race(i.FEATURES, 3, cold=True)),
    Case("lake", _LAKE, race(i.LAKE, 3, cold=True)),
    Case("csv", _CSV, race(i.CSV, 3, cold=True)),
    Case("csv-text", _CSV_TEXT, race(i.CSV_TEXT, 3, cold=True)),
]

PARQUET = [
    Case("pyarrow", "1B rows, 10 strings, written by pyarrow", race(i.STRINGS, 20, under(120))),
    Case("polars", "the same, written by Polars", race(i.BY_POLARS, 10, under(120))),
    Case("duckdb", "the same, written by DuckDB", race(i.BY_DUCKDB, 9, under(120))),
    Case("spark", "500M rows in Spark's layout, 24 strings, 5% null", race(i.AS_SPARK, 11, under(120))),
    Case("binary", "1B integers, 1% positive", race(i.BINARY, 12, under(120))),
    Case("zstd", "500M rows, 1,000 integer classes, zstd", race(i.ZSTD, 3.5)),
    Case("classes", "100M rows, 200,000 string classes", race(i.CLASSES_200K, 2, t.leanest)),
    Case("one-row-group", "one row group of 300M rows, written by Polars", race(i.ONE_GROUP, 3)),
    Case("tiny-row-groups", "30,000 row groups of 1,000 rows", race(i.TINY_GROUPS)),
    Case("wide", "200,000 rows, 2,000 columns", race(i.WIDE)),
    Case("small", "100,000 rows", race(i.SMALL, 4)),
    Case("small-python", "the same, through Python", race(i.SMALL, through=ours.python)),
    Case("small-sql", "the same, through `stream-priors sql`", race(i.SMALL, through=ours.sql)),
    Case("lake", _LAKE, race(i.LAKE, 6)),
    Case("tiny-files", "50,000 files of 100 rows, `ulimit -n 256`", race(i.CRUMBS, 3, under(250), open_files=256)),
    Case("state", "`--state`, 1 of 1,000 files of 1M rows changed", t.nightly(i.NIGHTLY, 10)),
    Case("delta", "Delta, 500M rows", race(i.DELTA, 2)),
    Case("iceberg", "Iceberg, 500M rows", race(i.ICEBERG, 2)),
]

OPTIONS = [
    Case("by", "200M rows, `--by` 20 values", race(i.EVENTS, 3, by="region")),
    Case("by-nulls", "the same, 5% null labels", race(i.NULLS, 8, by="region")),
    Case("by-nulls-spark", "the same, written by Spark", race(i.NULLS_BY_SPARK, 5, by="region")),
    Case("by-day", "100M unique timestamps, `--by 'day(time)'`", race(i.TIMED, 2, under(60), by="time", daily=True)),
    Case("groups", "30M rows, 100,000 groups", race(i.GROUPS_100K, 1.2, by="shop")),
    Case("groups-parquet", "the same, all writing Parquet", race(i.GROUPS_100K, 2, by="shop", parquet_out=True)),
    Case("weight", "200M rows, float32 `--weight`", race(i.EVENTS, 3, weight="w")),
    Case("where", "200M rows, `--where` on 20 strings", race(i.EVENTS, where=("region", "=", "r1"))),
    Case("where-time", "100M unique timestamps, `--where`", race(i.TIMED, where=_SINCE_JULY)),
    Case("sets", "50M lists, 0 to 4 of 80 tags", race(i.LISTS, 3, lists="set")),
    Case("tokens", "400M token tags in 12M lists, 85% one class", race(i.TOKENS, 3, under(60), lists="items")),
    Case("label-columns", "40M rows, 28 columns of 0/1", race(i.FLAGS, 5, under(60), flags=True)),
]

FORMATS = [
    Case("csv", _CSV, race(i.CSV, 5, under(50))),
    Case("csv-by", "the same, `--by` 20 values", race(i.CSV, 4.5, by="region")),
    Case("csv-stdin", "the same, piped to standard input", race(i.CSV, stdin=True)),
    Case("csv-text", _CSV_TEXT, race(i.CSV_TEXT, 2.5, under(50))),
    Case("csv-gzip", "gzipped CSV, 600 MB unpacked", race(i.CSV_GZIP, 1.5)),
    Case("csv-quoted", "CSV, 20M rows, every cell quoted", race(i.CSV_QUOTED)),
    Case("csv-stray", "CSV, 15M rows, frequent stray quotes", race(i.CSV_STRAY)),
    Case("csv-many", "5,000 CSV files of 2,000 rows", race(i.CSV_LAKE)),
    Case("jsonl", "JSON Lines, 1 GB, four short fields", race(i.JSONL, 4, under(60))),
    Case("jsonl-text", "JSON Lines, 1.1 GB of long escaped text, the label last", race(i.JSONL_TEXT, 3, under(60))),
    Case("arrow", "Arrow IPC, 1 GB, with a long text column", race(i.IPC)),
]

_PRIORS = w.our_sql("SELECT label, count FROM (SELECT unnest(priors(y), recursive := true) FROM t)")
_TABLE_PRIORS = w.our_sql("SELECT label, count FROM table_priors('t', y)")
_SCAN_PRIORS = w.our_sql("SELECT label, count FROM scan_priors(?, 'y')")
_GROUPED = (
    w.our_sql(
        "SELECT shop || label, count FROM (SELECT shop, unnest(priors(y), recursive := true) FROM t GROUP BY shop)"
    ),
    w.group_by("SELECT shop || y, count(*) FROM t GROUP BY shop, y"),
)


def _batch(source: i.Input, kind: str) -> t.Trial:
    return warm_race(source, None, w.small_batches(kind), limits=t.within(50e-6))


IN_PROCESS = [
    Case("scan-priors", "`scan_priors`, 1B rows", warm_race(i.STRINGS, 8, _SCAN_PRIORS, w.group_by())),
    Case("priors", "`priors(y)`, 200M rows", warm_race(i.EVENTS, 1 / 1.5, _PRIORS, w.group_by())),
    Case("table-priors", "`table_priors`, 200M rows", warm_race(i.EVENTS, 1 / 1.5, _TABLE_PRIORS, w.group_by())),
    Case("priors-groups", "`priors(y)`, 100,000 groups", warm_race(i.GROUPS_100K, None, *_GROUPED)),
    Case("integers", "`Counts.update`, 50M integers", warm_race(i.ZSTD.scaled(0.1), 1, *w.COLUMN_COUNTERS)),
    Case("strings", "`Counts.update`, 30M strings in 30,000 chunks", warm_race(i.TINY_GROUPS, 1, *w.COLUMN_COUNTERS)),
    Case("integer-batch", "`Counts.update`, an array of 256 integers", _batch(i.CHECKED, "array")),
    Case("string-batch", "`Counts.update`, a list of 256 strings", _batch(i.SMALL, "list")),
]

_CORRECT = "stream-priors correct {0} --validation '{checked}' --truth truth"
RESULTS = [
    Case(
        "merge",
        "`sp.merge`, 500,000 (group, class) pairs each",
        on_objects(i.PAIRS, "sp.merge([a, b])", 1, "a.rows + b.rows"),
    ),
    Case("compare", "`sp.compare`, the same", on_objects(i.PAIRS, "sp.compare(a, b)", 1, "b.rows")),
    Case("load", "`sp.load`, the same", on_objects(i.PAIRS, "sp.load('a.json')", 3, "a.rows")),
    Case(
        "merge-files",
        "`stream-priors merge` of their two files",
        on_results(i.PAIRS, "shop", "stream-priors merge {0} {1} --format json"),
    ),
    Case(
        "compare-files",
        "`stream-priors compare`, the same",
        on_results(i.PAIRS, "shop", "stream-priors compare {0} {1}"),
    ),
    Case(
        "each",
        "`compare --each`, 365 days of 1,000 classes",
        on_results(i.YEAR, "date", "stream-priors compare {0} --each date", 1),
    ),
    Case("correct", "`correct`, 1,000 classes", on_results(i.YEAR, None, _CORRECT, 5, checked=i.CHECKED)),
    Case(
        "correct-groups",
        "`correct`, 365 groups of 20 classes",
        on_results(i.YEAR_OF_20, "date", _CORRECT, 1, checked=i.CHECKED_20),
    ),
]

THREADS = [
    Case("pyarrow", "1B rows, written by pyarrow", threads(i.STRINGS)),
    Case("classes", "200,000 classes", threads(i.CLASSES_200K)),
    Case("groups", "100,000 groups", threads(i.GROUPS_100K, by="shop", parquet_out=True)),
    Case("lake", _LAKE, threads(i.LAKE)),
    Case("csv", _CSV, threads(i.CSV)),
]

SCALING = [
    Case("rows", "1B rows", tenfold(i.STRINGS)),
    Case("csv", _CSV, tenfold(i.CSV)),
    Case("by-day", "100M unique timestamps, `--by 'day(time)'`", tenfold(i.TIMED, by="time", daily=True)),
    Case("arrow", "Arrow IPC, 1 GB", tenfold(i.IPC)),
    Case("arrow-stream", "an Arrow stream of 100M rows, in Python", tenfold(i.TIMED, w.ARROW_STREAM)),
    Case("files", "50,000 files", tenfold(i.CRUMBS)),
]

LIMITS = [
    Case("start-up", "100 rows", t.start_up(i.SMALL.scaled(0.001), 0.025)),
    Case("state-first", "the first run with `--state`, against one without", t.first_night(i.NIGHTLY, 0.2)),
    Case("s3-bytes", "bytes fetched from a 50-column table", t.bytes_fetched(i.FIFTY_COLUMNS, 1.2)),
    Case("ids", "60M unique ids given as the label", t.refusal(i.IDS, 15, 1500)),
]

SUITES: dict[str, tuple[str, list[Case]]] = {
    "s3": ("In a bucket, at 30 ms a request", S3),
    "cold": ("On a cold disk", COLD),
    "parquet": ("Parquet", PARQUET),
    "options": ("Groups, weights, filters and label shapes", OPTIONS),
    "formats": ("CSV, JSON Lines and Arrow", FORMATS),
    "results": ("Stored results", RESULTS),
    "in-process": ("Inside a running process", IN_PROCESS),
    "threads": ("One thread and two", THREADS),
    "scaling": ("Ten times the input", SCALING),
    "limits": ("Overheads and limits", LIMITS),
}
