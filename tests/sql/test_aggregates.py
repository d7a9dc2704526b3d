"""`priors` and `table_priors`."""

from collections import Counter

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stream_priors as sp

FIELDS = ["label", "count", "prior", "lower", "upper", "class_weight"]
EVERY_WAY = [
    "SELECT unnest(priors(y{}), recursive := true) FROM v",
    "FROM table_priors('v', y{})",
    "FROM table_priors('v', y, count := 1{})",
    "FROM table_priors('v', y, weight := 0.5{})",
]


def rows(con, query, *parameters):
    return con.execute(query, parameters).fetchall()


def counted(con, way, values, options=""):
    con.execute(f"CREATE OR REPLACE VIEW v AS SELECT unnest({values}) AS y")
    return rows(con, f"SELECT label, count FROM ({way.format(options)})")


def test_each_group_has_its_own_classes(con):
    found = dict(rows(con, "SELECT region, priors(y) FROM t GROUP BY region"))
    assert list(found["eu"][0]) == FIELDS
    assert [(c["label"], c["prior"], c["class_weight"]) for c in found["eu"]] == [
        ("cat", 2 / 3, 0.75),
        ("dog", 1 / 3, 1.5),
    ]
    assert [(c["label"], c["prior"], c["class_weight"]) for c in found["us"]] == [("dog", 1, 1)]
    assert found["za"] == []


def test_classes_give_every_group_one_order_and_one_k(con):
    found = dict(rows(con, "SELECT region, priors(y, alpha := 1, classes := ['dog', 'eel', 'cat']) FROM t GROUP BY 1"))
    assert [(c["label"], c["count"], c["prior"]) for c in found["us"]] == [
        ("dog", 1, 0.5),
        ("eel", 0, 0.25),
        ("cat", 0, 0.25),
    ]
    assert [(c["prior"], c["lower"], c["class_weight"]) for c in found["za"]] == [(1 / 3, None, None)] * 3


def test_options_may_differ_between_groups(con):
    query = (
        "SELECT region, priors(y, alpha := (region = 'us')::INT, classes := ['cat', 'dog'])[1].prior FROM t GROUP BY 1"
    )
    assert dict(rows(con, query)) == {"eu": 2 / 3, "us": 1 / 3, "za": None}


def test_an_alias_can_be_used_again(con):
    assert rows(con, "SELECT region, priors(y) AS p, len(p) FROM t GROUP BY 1 HAVING len(p) > 1")[0][::2] == ("eu", 2)


def test_more_groups_than_duckdb_hands_over_at_once(con):
    con.execute("CREATE TABLE big AS SELECT i % 5003 AS g, 'c' || hash(i) % 7 AS y FROM range(40000) r(i)")
    ours = "SELECT g, label, count, prior FROM (SELECT g, unnest(priors(y), recursive := true) FROM big GROUP BY g)"
    plain = "SELECT g, y, count(*), count(*) / sum(count(*)) OVER (PARTITION BY g) FROM big GROUP BY g, y"
    assert sorted(rows(con, ours)) == sorted(rows(con, plain))


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["é", "e\u0301", "f", "e", "", None])), min_size=1))
def test_a_group_has_what_counts_gives_for_its_labels(pairs):
    with duckdb.connect() as con:
        sp.register(con)
        con.register("v", pa.table({"g": [g for g, _ in pairs], "y": pa.array([y for _, y in pairs], pa.string())}))
        for group, classes in rows(con, "SELECT g, priors(y, alpha := 0.5, confidence := 0.9) FROM v GROUP BY g"):
            counts = sp.Counts().update([y for g, y in pairs if g == group])
            expected = counts.estimate(alpha=0.5, confidence=0.9, min_rows=0).to_dict()["classes"]
            assert classes == expected


@pytest.mark.parametrize("way", EVERY_WAY)
@pytest.mark.parametrize(
    ("kind", "low", "high"),
    [
        ("BOOLEAN", "false", "true"),
        ("TINYINT", "9", "10"),
        ("UBIGINT", "9", "18446744073709551615"),
        ("HUGEINT", "-1", "170141183460469231731687303715884105727"),
        ("FLOAT", "0.1", "3e38"),
        ("DOUBLE", "0.30000000000000004", "inf"),
        ("DECIMAL(6, 2)", "9.50", "10"),
        ("DATE", "2026-01-01", "infinity"),
        ("TIMESTAMP_NS", "2026-01-01", "2026-01-01 00:00:00.000000001"),
        ("TIMESTAMPTZ", "2026-01-01 00:00:00+05", "2026-01-01 00:00:00+00"),
        ("INTERVAL", "2 days", "10 days"),
        ("BLOB", r"a\x00", r"\xFF"),
        ("VARCHAR", "", "NULL"),
    ],
)
def test_labels_keep_their_type_and_its_order(con, way, kind, low, high):
    con.execute(f"CREATE VIEW v AS SELECT unnest(['{high}', NULL, '{low}', '{high}'])::{kind} AS y")
    found = rows(
        con, f"SELECT typeof(label), label = '{low}'::{kind}, label = '{high}'::{kind}, count FROM ({way.format('')})"
    )
    [(own,)] = rows(con, "SELECT DISTINCT typeof(y) FROM v")
    assert found == [(own, True, False, 1), (own, False, True, 2)]


@pytest.mark.parametrize("way", EVERY_WAY)
def test_label_rules(con, way):
    assert counted(con, way, "['nan', '-nan', '-0.0', '0', '1', NULL]::DOUBLE[]") == [(0, 2), (1, 1)]
    assert counted(con, way, "['1', 'nan', '2', 'nan']::FLOAT[]") == [(1, 1), (2, 1)]
    assert counted(con, way, "['e\u0301', 'f', 'é', 'nan']") == [("f", 1), ("nan", 1), ("é", 2)]
    assert counted(con, way, "['e\u0301', 'z']::ENUM('e\u0301', 'z')[]") == [("z", 1), ("é", 1)]
    assert counted(con, way, "['é']", ", classes := ['x', 'e\u0301']") == [("x", 0), ("é", 1)]
    assert counted(con, way, "[1.0, 2.0]::DOUBLE[]", ", classes := [2, 1]") == [(2, 1), (1, 1)]


@pytest.mark.parametrize("way", EVERY_WAY)
def test_a_collation_merges_no_labels(con, way):
    con.execute("CREATE TABLE v (y VARCHAR COLLATE nocase); INSERT INTO v VALUES ('a'), ('A'), ('a')")
    assert rows(con, f"SELECT label, count FROM ({way.format('')})") == [("A", 1), ("a", 2)]


@pytest.mark.parametrize("way", EVERY_WAY)
@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ("[[1], [2]]", "", "column 'y' holds lists"),
        ("[{a: 1}]", "", "give one of its fields"),
        ("[1, 2]", ", classes := [1]", "the data has '2', which classes does not list"),
        ("[1, 2]", ", classes := [1, 1.5]", "classes lists 1.5"),
        ("[1, 2]", ", classes := [1, 2, 1]", "twice"),
        ("[1, 2]", ", alpha := -1", "alpha must be between"),
        ("[1, 2, 3]", ", max_classes := 2", "more than 2 classes"),
    ],
)
def test_refusals(con, way, values, options, message):
    con.execute(f"CREATE VIEW v AS SELECT unnest({values}) AS y")
    with pytest.raises(duckdb.Error, match=message):
        rows(con, way.format(options))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT priors('y') FROM t",
        "SELECT region, priors('y') AS p FROM t GROUP BY region",
        "FROM table_priors('t', 'y')",
        "FROM table_priors('t', y, count := 'n')",
        "FROM table_priors('t', y, weight := 'w')",
    ],
)
def test_a_quoted_name_is_refused(con, query):
    with pytest.raises(duckdb.Error, match="is a piece of text, not a column"):
        rows(con, query)


def test_weight_is_a_column_only_when_asked_for(con):
    counts = con.sql("FROM table_priors('t', y, count := n)")
    assert (counts.columns, [row[:3] for row in counts.fetchall()]) == (FIELDS, [("cat", 5, 0.25), ("dog", 15, 0.75)])
    weights = con.sql("FROM table_priors('t', y, weight := w)")
    assert weights.columns == [*FIELDS[:2], "weight", *FIELDS[2:]]
    assert weights.fetchall() == [("cat", 2, 3, 3 / 8, None, None, 8 / 6), ("dog", 2, 5, 5 / 8, None, None, 8 / 10)]


@pytest.mark.parametrize("option", ["weight", "count"])
@pytest.mark.parametrize("amount", ["NULL::INT", "-1", "'inf'::DOUBLE", "'nan'::DOUBLE", "'many'", "DATE '2026-01-01'"])
def test_an_unfit_amount_matters_only_on_a_labelled_row(con, option, amount):
    con.execute(f"CREATE TABLE v AS SELECT unnest(['1', NULL, 'nan']::DOUBLE[]) AS y, {amount} AS a")
    with pytest.raises(duckdb.Error, match=f"{option} := 'a' is .* on a labelled row"):
        rows(con, f"FROM table_priors('v', y, {option} := a)")
    con.execute("DELETE FROM v WHERE y = 1")
    assert rows(con, f"FROM table_priors('v', y, {option} := a, min_rows := 0)") == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("y, count := w / 2", "is '0.5' on a labelled row"),
        ("y, count := 9223372036854775807", r"passes 2\^63"),
        ("region, count := 3000000000000000000", r"passes 2\^63"),
        ("y, count := n, weight := w", "not both"),
        ("y, weight := 0", "are all 0"),
        ("y, weight := 1e308", "scale them down"),
        ("y, min_rows := 5", "only 4 rows have a label in 'y'"),
        ("nullif(y, y)", "missing in all 6 rows"),
        ("if(n = 10, 'Total', y), count := n", "it is a total row. Filter it out"),
    ],
)
def test_table_refusals(con, arguments, message):
    with pytest.raises(duckdb.Error, match=message):
        rows(con, f"FROM table_priors('t', {arguments})")


def test_counts_stay_exact_past_53_bits(con):
    assert rows(con, f"SELECT count FROM table_priors('t', y, count := {2**53 + 1})") == [(2**54 + 2,)] * 2


@pytest.mark.parametrize("name", ["count", "weight", "label", "alpha", "source", "classes", 'it\'s "odd"'])
def test_a_column_may_have_any_name(con, name):
    column = '"' + name.replace('"', '""') + '"'
    con.execute(f'CREATE TABLE "it\'s" AS SELECT n AS {column} FROM t WHERE n > 4')
    for amount, expected in ("count", [(5, 5), (10, 10)]), ("weight", [(5, 1), (10, 1)]):
        assert (
            rows(con, f"SELECT label, count FROM table_priors(?, {column}, {amount} := {column})", "it's") == expected
        )
    assert len(rows(con, f'SELECT priors({column}) FROM "it\'s"')[0][0]) == 2


def test_a_stream_is_read_once(con):
    con.register("stream", pa.table({"y": list("aab")}).to_reader(1))
    assert dict(rows(con, "SELECT label, count FROM table_priors('stream', y)")) == Counter("aab")
