import json
import os
import signal
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest
from helpers import run_cli, write_parquet

from stream_priors import DataError, UsageError
from stream_priors.sql.connection import run_query


def test_a_scan_as_csv_is_the_estimate_as_csv(pets):
    ran = run_cli("sql", f"FROM scan_priors('{pets}', 'y', group_by := ['region'])", "--format", "csv")
    assert (ran.stdout, ran.stderr) == (
        run_cli("estimate", pets, "-l", "y", "--by", "region", "--format", "csv").stdout,
        "",
    )


def test_no_function_loads_pandas(pets, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    query = (
        f"SELECT now(), * FROM scan_priors('{pets}', 'y', group_by := ['region']),"
        f" table_priors('{pets}', y, weight := w), (SELECT priors(y) FROM '{pets}')"
    )
    ran = run_cli("sql", query, "--format", "json")
    assert len(json.loads(ran.stdout)) == 6
    assert "duckdb" in ran.stderr and "pandas" not in ran.stderr


def test_times_are_iso_text_at_any_depth():
    query = "SELECT '2026-01-02 03:04:05.123456789'::TIMESTAMP_NS a,"
    query += " [{d: DATE '12026-01-01'}, NULL] b, INTERVAL 90 MINUTE c"
    assert json.loads(run_cli("sql", query, "--format", "json").stdout) == [
        {"a": "2026-01-02T03:04:05.123456789", "b": [{"d": "12026-01-01"}, None], "c": "P0M0DT5400S"}
    ]


def test_repeated_names_and_warnings(tmp_path):
    path = write_parquet(tmp_path / "a.parquet", {"y": ["Spam", "spam"]})
    ran = run_cli("sql", f"SELECT label, label FROM scan_priors('{path}', 'y')", "-o", tmp_path / "out.parquet")
    assert ran.stderr.count("\n") == 1 and "look alike" in ran.stderr
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == {
        "label": ["Spam", "spam"],
        "label_1": ["Spam", "spam"],
    }


@pytest.mark.parametrize(
    ("query", "kind", "message"),
    [
        (" ; ", UsageError, "the query is empty"),
        ("SELEC 1", UsageError, "Parser Error: syntax error"),
        ("FROM absent", DataError, "Catalog Error: Table with name absent"),
        ("FROM scan_priors('absent.csv', 'y')", DataError, "absent.csv: "),
        ("FROM scan_priors('a', 'y', alpha := -1)", UsageError, "alpha must be"),
        ("FROM scan_priors('a', 'y', filters := 'x')", UsageError, "filters := 'x' is not"),
        ("SELECT priors('y')", UsageError, "'y' is a piece of text"),
        ("SELECT priors(i, classes := [0]) FROM range(2) r(i)", DataError, "the data has '1'"),
    ],
)
def test_errors_keep_their_kind_and_fit_on_a_line(query, kind, message):
    with pytest.raises(kind, match=f"^{message}[^\n]*$"):
        run_query(query)


def test_the_output_cannot_be_an_input_of_a_scan(tmp_path):
    write_parquet(tmp_path / "lake/a.parquet", {"y": [1]})
    query = f"FROM scan_priors('{tmp_path}/lake', 'y')"
    assert len(run_query(query, f"{tmp_path}/it's.parquet")) == 1
    with pytest.raises(UsageError, match="would become, an input"):
        run_query(query, f"{tmp_path}/lake/out.parquet")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_query_that_has_no_scan(tmp_path, number):
    os.mkfifo(started := tmp_path / "started.csv")
    query = f"COPY (SELECT 1) TO '{started}'; SELECT sum(i % 3) FROM range(1_000_000_000_000) t(i)"
    with subprocess.Popen([sys.executable, "-m", "stream_priors", "sql", query], stderr=subprocess.DEVNULL) as process:
        try:
            started.read_text()
            time.sleep(0.2)  # so that the signal is likely to come in the middle of the second statement
            process.send_signal(number)
            assert process.wait(30) == 130
        finally:
            process.kill()
