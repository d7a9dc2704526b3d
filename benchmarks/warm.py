"""Sides that are timed inside one warm process: a setup, then a statement run again and again."""

import sys
from typing import NamedTuple

from benchmarks.job import Side

_PROGRAM = """\
import csv, statistics, sys, time
{setup}
times = []
for _ in range({runs} + 1):
    start = time.perf_counter()
    for _ in range({calls}):
        out = {statement}
    times.append((time.perf_counter() - start) / {calls})
csv.writer(sys.stdout).writerows([["label", "count"], *({pairs})])
print(statistics.median(times[1:]), file=sys.stderr)
"""
_OURS = "import stream_priors as sp\n"
_RESULT = "zip(out.classes, out.counts)"


class Warm(NamedTuple):
    name: str
    setup: str  # may use `path`, the input file
    statement: str
    pairs: str  # (label, count) pairs from the statement's `out`
    ours: bool = False
    calls: int = 1

    def side(self, path: str, runs: int) -> Side:
        code = _PROGRAM.format(**self._replace(setup=f"path = {path!r}\n{self.setup}")._asdict(), runs=runs)
        return Side(self.name, [sys.executable, "-c", code], self.ours, self_timed=True, once=True)


_CONNECT = (
    "import duckdb; con = duckdb.connect(); con.execute('SET enable_progress_bar = false')\n"
    "con.read_parquet(path).create_view('t')"
)


def our_sql(query: str) -> Warm:
    """`t` is a view of the file."""
    setup = f"{_OURS}{_CONNECT}; sp.register(con)"
    statement = f"con.execute({query!r}, {'[path]' if '?' in query else ''}).to_arrow_table()"
    return Warm("SQL", setup, statement, "zip(*out.to_pydict().values())", ours=True)


def group_by(query: str = "SELECT y, count(*) FROM t GROUP BY y") -> Warm:
    statement = f"con.execute({query!r}).to_arrow_table()"
    return Warm("DuckDB", _CONNECT, statement, "zip(*out.to_pydict().values())")


_READ = "import pyarrow.parquet as pq; y = pq.read_table(path, columns=['y'])['y']\n"
_UPDATE = "def count(y):\n    counts = sp.Counts(); counts.update(y); return counts\n"
_COUNTED = "zip(out.estimate().classes, out.estimate().counts)"
COLUMN_COUNTERS = (
    Warm("Counts", f"{_OURS}{_READ}y = y.to_pandas()\n{_UPDATE}", "count(y)", _COUNTED, ours=True),
    Warm("pandas", f"{_READ}y = y.to_pandas()", "y.value_counts(sort=False)", "out.items()"),
    Warm("Polars", f"{_READ}import polars as pl; y = pl.Series(y)", "y.value_counts()", "out.rows()"),
)


def small_batches(kind: str) -> Warm:
    """One accumulator fed the first 256 labels over and over, as a `list` or a NumPy `array`."""
    batch = "y[:256].to_pylist()" if kind == "list" else "y[:256].to_numpy()"
    setup = f"{_OURS}{_READ}y = {batch}; counts = sp.Counts()\n{_UPDATE}"
    return Warm(kind, setup, "counts.update(y)", _COUNTED.replace("out", "count(y)"), ours=True, calls=2000)


ARROW_STREAM = Warm(
    "Arrow stream",
    f"{_OURS}import pyarrow as pa, pyarrow.parquet as pq\n"
    "file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)",
    "sp.estimate(pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches()), label='y')",
    _RESULT,
    ours=True,
)
