"""Every case and its target. A case's full name is `suite/name`."""

from typing import Any, NamedTuple

from benchmarks import inputs as i
from benchmarks import trials as t
from benchmarks import warm as w
from benchmarks.trials import race, tenfold, threads, under, warm_race


class Case(NamedTuple):
    name: str
    title: str
    trial: t.Trial


HEADLINE = [
    Case("pyarrow", "1B rows, 10 strings, written by pyarrow", race(i.STRINGS, 8, under(120))),
    Case("polars", "the same, written by Polars", race(i.BY_POLARS, 5, under(120))),
    Case(
        "spark",
        "500M rows in Spark's layout: v1 pages, checksums, 24 strings, 5% null",
        race(i.AS_SPARK, 5, under(120)),
    ),
    Case("binary", "1B integers, 1% positive", race(i.BINARY, 5, under(120))),
    Case("csv", "CSV, 1.5 GB, five short columns", race(i.CSV, 4, under(50))),
    Case("csv-text", "CSV, 1 GB, long quoted text with line breaks", race(i.CSV_TEXT, 2.5, under(50))),
]

KINDS = [
    Case("duckdb", "1B rows, 10 strings, written by DuckDB", race(i.BY_DUCKDB, 4)),
    Case("zstd", "500M rows, 1,000 integer classes, zstd", race(i.ZSTD, 3)),
    Case("classes", "100M rows, 200,000 string classes, JSON out", race(i.CLASSES_200K, 2, t.leanest)),
    Case("lake", "4,000 files of 50,000 rows and 11 columns, in partition folders", race(i.LAKE, 2)),
    Case("by", "200M rows, `--by` a column of 20 values", race(i.EVENTS, 3, by="region")),
    Case("weight", "200M rows, float32 `--weight`", race(i.EVENTS, 2, weight="w")),
    Case("lists", "50M rows of lists, 0 to 4 of 80 tags", race(i.LISTS, 3, lists=True)),
    Case("csv-by", "CSV, 1.5 GB, `--by`", race(i.CSV, 2, by="region")),
    Case("csv-gzip", "gzipped CSV, 600 MB unpacked", race(i.CSV_GZIP, 1.5)),
    Case("small", "100,000 rows", race(i.SMALL, 1)),
    Case("crumbs", "100,000 files of 100 rows, under `ulimit -n 256`", race(i.CRUMBS, 1, under(250), open_files=256)),
    Case("state", "`--state`, 1 of 1,000 files of 1M rows changed", t.nightly(i.NIGHTLY, 10)),
]

_SHAPES: list[tuple[str, str, i.Input, dict[str, Any]]] = [
    ("sorted", "1B rows, sorted labels", i.SORTED, {}),
    ("wide", "200,000 rows, 2,000 columns", i.WIDE, {}),
    ("tiny-row-groups", "30,000 row groups of 1,000 rows", i.TINY_GROUPS, {}),
    ("huge-row-groups", "6 row groups of 64M rows", i.HUGE_GROUPS, {}),
    ("long-labels", "300M rows, 100 long non-ASCII labels", i.LONG_LABELS, {}),
    ("floats", "200M rows, 20 float labels", i.FLOATS, {}),
    ("dates", "300M rows, 365 date labels", i.DATES, {}),
    ("where-string", "200M rows, `--where` on 20 strings", i.EVENTS, {"where": ("region", "=", "r1")}),
    ("where-time", "100M rows, `--where` on unique timestamps", i.TIMED, {"where": ("time", ">=", "2026-07-01")}),
    ("groups", "30M rows, 100,000 groups", i.GROUPS_100K, {"by": "shop"}),
    ("csv-quoted", "CSV, 20M rows, every cell quoted", i.CSV_QUOTED, {}),
    ("csv-crlf", "CSV, 20M rows, CRLF", i.CSV_CRLF, {}),
    ("csv-stray", "CSV, 15M rows, frequent stray quotes", i.CSV_STRAY, {}),
    ("csv-wide", "CSV, 100,000 rows, 2,000 columns", i.CSV_WIDE, {}),
    ("csv-long-labels", "CSV, 6M rows, long non-ASCII labels", i.CSV_LONG_LABELS, {}),
    ("csv-many", "5,000 CSV files of 2,000 rows", i.CSV_LAKE, {}),
    ("stdin", "CSV, 1.5 GB, piped to standard input", i.CSV, {"stdin": True}),
]


def _shapes(factor: float) -> list[Case]:
    return [
        Case(
            name,
            title,
            race(source.scaled(factor), doors=("CLI",) if "stdin" in ask else ("CLI", "Python", "SQL"), **ask),
        )
        for name, title, source, ask in _SHAPES
    ]


_LATENCY = "1,000 small files on S3, 30 ms a request"
LAKES = [
    Case("s3-polars", _LATENCY, race(i.BUCKET, 1, rivals=("Polars",), delay=0.03)),
    Case("s3-serial", _LATENCY, race(i.BUCKET, 16, rivals=("one request at a time",), delay=0.03)),
    Case("delta", "Delta, 500M rows", race(i.DELTA, 2, rivals=("Polars",))),
    Case("iceberg", "Iceberg, 500M rows", race(i.ICEBERG, 2, rivals=("Polars",))),
]

_PRIORS = "SELECT label, count FROM (SELECT unnest(priors(y), recursive := true) FROM t)"
_TABLE_PRIORS = "SELECT label, count FROM table_priors('t', y)"
_SCAN_PRIORS = "SELECT label, count FROM scan_priors(?, 'y')"
_GROUPED = "SELECT shop || label, count FROM (SELECT shop, unnest(priors(y), recursive := true) FROM t GROUP BY shop)"
_GROUP_BY = "SELECT shop || y, count(*) FROM t GROUP BY shop, y"


def _aggregate(query: str, stored: bool) -> t.Trial:
    return warm_race(i.EVENTS, 1 / 1.5, w.our_sql(query, stored), w.group_by(stored=stored))


def _batch(source: i.Input, kind: str) -> t.Trial:
    return warm_race(source.scaled(0.001), None, w.small_batches(kind), limits=t.within(50e-6))


WARM_SQL = [
    Case("scan-priors", "`scan_priors`, 1B rows", warm_race(i.STRINGS, 8, w.our_sql(_SCAN_PRIORS), w.group_by())),
    Case("priors", "`priors(y)`, 200M rows of Parquet", _aggregate(_PRIORS, stored=False)),
    Case("priors-stored", "`priors(y)`, 200M rows of a table", _aggregate(_PRIORS, stored=True)),
    Case("table-priors", "`table_priors`, 200M rows of Parquet", _aggregate(_TABLE_PRIORS, stored=False)),
    Case("table-priors-stored", "`table_priors`, 200M rows of a table", _aggregate(_TABLE_PRIORS, stored=True)),
    Case(
        "groups",
        "`priors(y)`, 100,000 groups",
        warm_race(i.GROUPS_100K, None, w.our_sql(_GROUPED), w.group_by(_GROUP_BY)),
    ),
]

WARM_COUNTS = [
    Case("integers", "100M integers", warm_race(i.ZSTD.scaled(0.2), 1, *w.column_counters())),
    Case("strings", "100M strings", warm_race(i.STRINGS.scaled(0.1), 1, *w.column_counters())),
    Case("batch-integer-array", "a batch of 256 integers", _batch(i.ZSTD, "array")),
    Case("batch-integer-list", "a batch of 256 integers", _batch(i.ZSTD, "list")),
    Case("batch-string-list", "a batch of 256 strings", _batch(i.STRINGS, "list")),
]

THREADS = [
    Case("pyarrow", "1B rows, written by pyarrow", threads(i.STRINGS, 1.7)),
    Case("polars", "1B rows, written by Polars", threads(i.BY_POLARS, 1.7)),
    Case("duckdb", "1B rows, written by DuckDB", threads(i.BY_DUCKDB, 1.7)),
    Case("spark", "500M rows in Spark's layout", threads(i.AS_SPARK, 1.7)),
    Case("binary", "1B integers", threads(i.BINARY, 1.7)),
    Case("zstd", "1,000 classes, zstd", threads(i.ZSTD, 1.7)),
    Case("classes", "200,000 classes, writing the result included", threads(i.CLASSES_200K, 1.7)),
    Case("lake", "4,000 files", threads(i.LAKE, 1.7)),
    Case("by", "`--by`", threads(i.EVENTS, 1.7, by="region")),
    Case("weight", "`--weight`", threads(i.EVENTS, 1.7, weight="w")),
    Case("lists", "lists", threads(i.LISTS, 1.7, lists=True)),
    Case("csv", "CSV, short columns", threads(i.CSV, 1.7)),
    Case("csv-text", "CSV, long text", threads(i.CSV_TEXT, 1.7)),
    Case("csv-by", "CSV, `--by`", threads(i.CSV, 1.7, by="region")),
]

SCALING = [
    Case("rows", "1B rows", tenfold(i.STRINGS)),
    Case("row-group", "a row group of 64M rows", tenfold(i.HUGE_GROUPS._replace(rows=64 * i.M))),
    Case("csv-rows", "CSV, 53M rows", tenfold(i.CSV)),
    Case("where", "`--where` on 100M unique timestamps", tenfold(i.TIMED, where=("time", ">=", "2026-07-01"))),
    Case("files", "100,000 files", tenfold(i.CRUMBS)),
    Case("groups", "100,000 groups", tenfold(i.GROUPS_100K, i.GROUPS_10K, by="shop")),
    Case("classes", "200,000 classes", tenfold(i.CLASSES_200K, i.CLASSES_20K)),
    Case("priors", "`priors(y)`, 200M rows", tenfold(i.EVENTS, warm=w.our_sql(_PRIORS))),
    Case("table-priors", "`table_priors`, 200M rows", tenfold(i.EVENTS, warm=w.our_sql(_TABLE_PRIORS))),
    Case("lazy-frame", "a LazyFrame of 1B rows", tenfold(i.STRINGS, warm=w.LAZY_FRAME)),
    Case("arrow-stream", "an Arrow stream of 1B rows", tenfold(i.STRINGS, warm=w.ARROW_STREAM)),
]

LIMITS = [
    Case("state-first", "the first run with `--state`, against one without", t.first_night(i.NIGHTLY, 0.2)),
    Case("s3-bytes", "bytes fetched from a 50-column table", t.bytes_fetched(i.FIFTY_COLUMNS, 1.2)),
    Case("ids", "60M unique ids given as the label", t.refusal(i.IDS, 15, 1500)),
]

SUITES: dict[str, tuple[str, list[Case]]] = {
    "headline": ("Parquet and CSV", HEADLINE),
    "kinds": ("Other kinds of input", KINDS),
    "shapes": ("Awkward shapes", _shapes(1)),
    "small-shapes": ("The same shapes, at a hundredth of the size", _shapes(0.01)),
    "lakes": ("Object stores and tables", LAKES),
    "sql": ("SQL, in a warm process", WARM_SQL),
    "counts": ("`Counts.update`, in a warm process", WARM_COUNTS),
    "threads": ("One thread and two", THREADS),
    "scaling": ("Ten times the input", SCALING),
    "limits": ("Overheads and limits", LIMITS),
}
