import gc

import duckdb
import pytest

import stream_priors as sp


def every_function(con, pets):
    queries = [
        "SELECT unnest(priors(y, alpha := $alpha), recursive := true) FROM t",
        "FROM table_priors('t', y, alpha := $alpha)",
        f"FROM scan_priors('{pets}', 'y', alpha := $alpha)",
    ]
    return [[row[:3] for row in con.execute(query, {"alpha": 1}).fetchall()] for query in queries]


EXPECTED = [[("cat", 2, 0.5), ("dog", 2, 0.5)]] * 3


def test_registering_twice_and_on_cursors(con, pets):
    sp.register(con)
    cursor = con.cursor()
    sp.register(cursor)
    assert every_function(con, pets) == every_function(cursor, pets) == EXPECTED


def test_the_first_connection_may_close(tmp_path, pets):
    first, second = duckdb.connect(tmp_path / "a.db"), duckdb.connect(tmp_path / "a.db")
    first.read_parquet(pets).create("t")
    sp.register(first)
    sp.register(second)
    first.close()
    del first
    gc.collect()
    assert every_function(second, pets) == EXPECTED


def test_nothing_is_left_in_the_file_and_it_may_be_read_only(tmp_path, pets):
    path = tmp_path / "a.db"
    with duckdb.connect(path) as con:
        sp.register(con)
        con.read_parquet(pets).create("t")
        con.execute("CREATE VIEW v AS FROM table_priors('t', y)")
    with duckdb.connect(path, read_only=True) as con:
        assert con.sql("FROM duckdb_functions() WHERE function_name LIKE '%priors%'").fetchall() == []
        sp.register(con)
        assert every_function(con, pets) == EXPECTED
        assert con.sql("SELECT label FROM v").fetchall() == [("cat",), ("dog",)]


def test_an_open_transaction_goes_on(pets):
    with duckdb.connect() as con:
        con.execute(f"BEGIN; CREATE TABLE t AS FROM '{pets}'")
        sp.register(con)
        sp.register(con)
        assert every_function(con, pets) == EXPECTED
        con.execute("COMMIT")
        cursor = con.cursor()
        cursor.execute("BEGIN; CREATE TABLE u AS SELECT 1")
        sp.register(cursor)
        cursor.execute("COMMIT")
        assert (every_function(cursor, pets), con.sql("FROM u").fetchall()) == (EXPECTED, [(1,)])


def test_registering_again_after_a_rollback(pets):
    with duckdb.connect() as con:
        con.execute(f"CREATE TABLE t AS FROM '{pets}'; BEGIN")
        sp.register(con)
        con.execute("ROLLBACK")
        sp.register(con)
        assert every_function(con, pets) == EXPECTED


@pytest.mark.parametrize("setting", ["arrow_large_buffer_size", "produce_arrow_string_view", "arrow_output_list_view"])
def test_any_form_of_arrow(con, pets, setting):
    con.execute(f"SET arrow_output_version = '1.5'; SET {setting} = true")
    assert every_function(con, pets) == EXPECTED


def test_stored_counts_merge(con, pets, tmp_path):
    by_region = "SELECT region, unnest(priors(y), recursive := true) FROM t GROUP BY region"
    con.execute(f"COPY ({by_region}) TO '{tmp_path}/counts.parquet'")
    merged = con.sql(f"FROM table_priors('{tmp_path}/counts.parquet', label, count := count)").fetchall()
    assert merged == con.sql(f"FROM scan_priors('{pets}', 'y')").fetchall()


def test_only_a_connection_is_taken():
    with pytest.raises(sp.UsageError, match="needs a DuckDB connection"):
        sp.register("a.db")
