"""`table_priors` with `group_by`."""

import duckdb
import pytest
from helpers import write_parquet


@pytest.mark.parametrize("options", ["", ", alpha := 1", ", classes := ['10', '9', '2', '0']"])
@pytest.mark.parametrize("keys", ["['region']", "['day', 'region']", "'day'"])
def test_stored_counts_roll_up_to_what_a_scan_gives(con, tmp_path, keys, options):
    columns = {"y": [10, 2, 2, 9, None, 10], "day": list("aabbcb"), "region": ["eu", "eu", None, "us", "za", "eu"]}
    scan = f"scan_priors('{write_parquet(tmp_path / 'a.parquet', columns)}', 'y', group_by := "
    con.execute(f"CREATE TABLE daily AS FROM {scan} ['day', 'region'])")
    rolled = con.sql(f"FROM table_priors('daily', label, count := count, group_by := {keys}{options})")
    scanned = con.sql(f"FROM {scan} {keys}{options})")
    assert rolled.columns == scanned.columns
    # A group that has only missing labels left no stored count.
    assert rolled.fetchall() == [row for row in scanned.fetchall() if not {"c", "za"} & set(row[:2])]


@pytest.mark.parametrize("keys", [["-1", "2", "10", None], ["10", "2", "x"], ["01", "10", "2"]])
def test_text_keys_come_in_numeric_order_if_all_are_integers(con, keys):
    con.execute("CREATE TABLE v AS SELECT unnest(?) AS k, 'a' AS y", [keys[::-1]])
    found = con.sql("SELECT k FROM table_priors('v', y, group_by := ['k'])").fetchall()
    assert found == [(key,) for key in keys]


def test_keys_and_labels_keep_their_types_and_order(con):
    columns = 'i % 3 * 5 AS "it\'s ""g""", to_days(2 + i::INT % 2 * 8) AS y, i AS w'
    con.execute(f"CREATE TABLE v AS SELECT {columns} FROM range(6) r(i)")
    found = con.execute("FROM table_priors('v', y, weight := w, group_by := ?)", [['it\'s "g"']]).fetchall()
    assert [(key, label.days, weight) for key, label, _, weight, *_ in found] == [
        *[(0, 2, 0), (0, 10, 3), (5, 2, 4), (5, 10, 1), (10, 2, 2), (10, 10, 5)]
    ]


def test_a_stream_is_read_once_and_no_rows_give_no_groups(con):
    con.register("stream", con.table("t").to_arrow_table().to_reader(1))
    found = con.sql("SELECT region, label, count FROM table_priors('stream', y, group_by := ['region'])").fetchall()
    assert found == [("eu", "cat", 2), ("eu", "dog", 1), ("us", "dog", 1)]
    con.execute("DELETE FROM t")
    assert con.sql("FROM table_priors('t', y, group_by := 'region', min_rows := 0, classes := ['a'])").fetchall() == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [("['n', 'n']", "group_by names a column twice"), ("['Count']", "group key 'Count' has"), ("['x']", '"x" not')],
)
def test_refusals(con, keys, message):
    con.execute("ALTER TABLE t ADD count INT")
    with pytest.raises(duckdb.Error, match=message):
        con.execute(f"FROM table_priors('t', y, group_by := {keys})")
