import os
import signal
import subprocess
import sys
from threading import Thread

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import write_parquet

import stream_priors as sp


def test_integers_that_are_stored_as_text_come_in_numeric_order(con, tmp_path):
    rows = [(n, key, label) for n in (2, 10) for key in ("-1", "2", "10", None) for label in ("2", "10")]
    path = write_parquet(tmp_path / "a.parquet", dict(zip("nky", zip(*rows, strict=True), strict=True)))
    scan = f"SELECT n::INT, k, label FROM scan_priors('{path}', 'y', group_by := ['n', 'k']"
    assert con.sql(scan + ")").fetchall() == rows
    assert con.sql(scan + ", classes := ['10', '2'])").fetchall() == [rows[at ^ 1] for at in range(len(rows))]
    assert con.sql(f"SELECT label FROM scan_priors('{path}', 'k')").fetchall() == [("-1",), ("2",), ("10",)]


def test_keys_and_labels_are_text_under_their_own_names(con, tmp_path):
    write_parquet(tmp_path / "day=1/a.parquet", {"y": [1.0, 2.5], "vip": [True, None]})
    write_parquet(tmp_path / "day=2/a.parquet", {"y": [1.0], "vip": [False]})
    rows = con.sql(f"FROM scan_priors('{tmp_path}', 'y', group_by := ['day', 'vip'])")
    assert rows.columns == ["day", "vip", "label", "count", "prior", "lower", "upper", "class_weight"]
    assert [row[:4] for row in rows.fetchall()] == [
        ("1", "true", "1", 1),
        ("1", None, "2.5", 1),
        ("2", "false", "1", 1),
    ]


def test_options_go_by_name(con, tmp_path):
    (tmp_path / "a.csv").write_text("Spam|1,5|x\nspam|1|x\n?|1|x\nham|2|x\nham|9|z\n")
    query = (
        "SELECT label, count, weight FROM scan_priors([?], 1, no_header := true, delimiter := '|', \"decimal\" := ',',"
        " weight := 2, filters := ['3 = x'], missing := '?', map := MAP {'Spam': 'spam'}, classes := ['spam', 'ham'])"
    )
    assert con.execute(query, [str(tmp_path / "a.csv")]).fetchall() == [("spam", 2, 2.5), ("ham", 1, 2)]


def test_multi_label_and_class_names(con, tmp_path):
    path = str(write_parquet(tmp_path / "a.parquet", {"y": [["a"], [], ["a", "b"]], "text": ["a;b", "a", None]}))
    query = "SELECT label, class_weight, pos_weight FROM scan_priors(?, {})"
    assert con.execute(query.format("'y', pos_weight := true"), [path]).fetchall() == [("a", None, 0.5), ("b", None, 2)]
    assert con.execute(query.format("'text', label_separator := ';'"), [path]).fetchall()[1] == ("b", None, 1)


def test_hugging_face_names(con, tmp_path):

    features = '{"info": {"features": {"y": {"_type": "ClassLabel", "names": ["neg", "pos"]}}}}'
    pq.write_table(pa.table({"y": [1]}, metadata={"huggingface": features}), tmp_path / "a.parquet")
    found = con.execute("SELECT label, name, count FROM scan_priors(?, 'y', names := true)", [str(tmp_path)])
    assert found.fetchall() == [("0", "neg", 0), ("1", "pos", 1)]


def test_quotes_in_paths_and_names_stay_text(con, tmp_path):
    key, label = 'a" FROM t; --', "it's \\ {y}"
    path = write_parquet(tmp_path / 'o\'brien "1"); --' / "é.parquet", {key: ["'"], label: ['"']})
    found = con.execute("FROM scan_priors(?, ?, group_by := ?, filters := ?)", [str(path), label, [key], []])
    assert (found.description[0][0], found.fetchall()[0][:3]) == (key, ("'", '"', 1))


def test_views_and_prepared_statements_read_when_they_run(con, tmp_path):
    call = f"SELECT label FROM scan_priors('{tmp_path}/a.parquet', 'y')"
    con.execute(f"CREATE VIEW v AS {call}; PREPARE p AS {call}; DESCRIBE v; EXPLAIN FROM v")
    for label in "ab":
        write_parquet(tmp_path / "a.parquet", {"y": [label]})
        assert con.execute("FROM v").fetchall() == con.execute("EXECUTE p").fetchall() == [(label,)]


def test_a_join_scans_once(con, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.csv")  # a second scan would find no writer
    Thread(target=pipe.write_text, args=["y\ncat\ndog\ndog\ndog\n"], daemon=True).start()
    query = "SELECT sum(prior), sum(count) FROM t JOIN scan_priors(?, 'y') ON label = y WHERE class_weight > 0"
    assert con.execute(query, [str(pipe)]).fetchall() == [(2, 8)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'why'", r"pets.parquet: no column 'why'"),
        ("'y', group_by := ['Count']", "has the name of an output column"),
        ("'y', confidence := 2", "must be above 0 and below 1"),
        ("'y', filters := ['n > 99']", "no rows to count"),
        ("NULL", "give either"),
    ],
)
def test_errors_are_ours(con, pets, arguments, message):
    with pytest.raises(duckdb.Error, match=message) as caught:
        con.execute(f"FROM scan_priors(?, {arguments})", [pets]).fetchall()
    assert ".py" not in str(caught.value)


def test_warnings_go_through_warnings(con, tmp_path):
    write_parquet(tmp_path / "a.parquet", {"y": ["Spam", "spam"]})
    with pytest.warns(sp.StreamPriorsWarning, match="look alike"):
        con.execute("FROM scan_priors(?, 'y')", [str(tmp_path)]).fetchall()


def test_a_database_that_may_not_read_files_cannot_scan(con, pets):
    con.execute("SET enable_external_access = false")
    with pytest.raises(duckdb.Error, match="enable_external_access is false"):
        con.execute("FROM scan_priors(?, 'y')", [pets]).fetchall()


SESSION = """
import signal, sys, duckdb, stream_priors as sp
con = duckdb.connect(config={"threads": 4})
sp.register(con)
for pipe in sys.argv[1:]:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # as a notebook does
    try:
        con.execute("FROM scan_priors(?, 'y')", [pipe]).fetchall()
    except (KeyboardInterrupt, RuntimeError, duckdb.Error):
        print(con.execute("SELECT 'stopped'").fetchone()[0])
"""


def interrupt_scans(command, pipes, number):
    """Signals the program as it opens each pipe. No pipe ever ends."""
    for pipe in pipes:
        os.mkfifo(pipe)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        writers = []

        def feed():
            for pipe in pipes:
                writers.append(os.open(pipe, os.O_WRONLY))
                process.send_signal(number)

        Thread(target=feed, daemon=True).start()
        try:
            return *process.communicate(timeout=30), process.returncode
        finally:
            process.kill()
            for writer in writers:
                os.close(writer)


def test_ctrl_c_stops_a_scan_on_whichever_thread_runs_it(tmp_path):
    pipes = [tmp_path / f"{at}.csv" for at in range(8)]
    assert interrupt_scans([sys.executable, "-c", SESSION, *pipes], pipes, signal.SIGINT) == ("stopped\n" * 8, "", 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_sql_command(tmp_path, number):
    command = [sys.executable, "-m", "stream_priors", "sql", f"FROM scan_priors('{tmp_path}/a.csv', 'y')"]
    assert interrupt_scans(command, [tmp_path / "a.csv"], number) == ("", "stream-priors: interrupted\n", 130)


def test_label_shapes_and_text_options_are_arguments(con, tmp_path):
    (tmp_path / "a.csv").write_text('# note\ntags,is_a,is_b,t\n"[10, 2, 2]",1,0,2026-01-02\n[2],NA,1,2026-02-03\n')
    query = f"SELECT {{}} FROM scan_priors('{tmp_path}/a.csv', {{}}, comment := '#', \"null\" := 'NA', escape := '\\')"
    for fields, arguments, expected in [
        ("label, count", "'tags', lists := 'items'", [("2", 3), ("10", 1)]),
        ("label, pos_weight", "'tags', lists := 'set'", [("2", 0), ("10", 1)]),
        ("label, prior, missing", "label_columns := ['is_*']", [("is_a", 1, 1), ("is_b", 0.5, 0)]),
        ('"month(t)", label', "'is_b > 0', group_by := 'month(t)', filters := 'is_a in (1)'", [("2026-01", "false")]),
    ]:
        assert con.execute(query.format(fields, arguments)).fetchall() == expected
