import duckdb
import pytest

import stream_priors as sp


@pytest.fixture
def con():
    with duckdb.connect() as connection:
        sp.register(connection)
        connection.execute(
            "CREATE TABLE t AS FROM (VALUES ('eu', 'cat', 1.0, 2), ('eu', 'cat', 2.0, 3), ('eu', 'dog', 1.0, 5),"
            " ('us', 'dog', 4.0, 10), ('us', NULL, NULL, NULL), ('za', NULL, 1.0, 1)) v(region, y, w, n)"
        )
        yield connection


@pytest.fixture
def pets(con, tmp_path):
    path = str(tmp_path / "pets.parquet")
    con.table("t").write_parquet(path)
    return path
