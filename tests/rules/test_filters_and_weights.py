from datetime import UTC, date, datetime
from decimal import Decimal
from math import inf, nan

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from helpers import write_parquet
from rules.columns import class_labels, estimate, pairs, write_files

import stream_priors as sp

TIMES = ["2026-01-01", "2026-01-01 10:00", "2026-01-02T01:00:00+02:00", "2026-01-02T00:00:00Z"]


def as_csv(name, values, mark=","):
    return f"y{mark}{name}\n" + "".join(f'{at}{mark}"{value}"\n' for at, value in enumerate(values))


@pytest.mark.parametrize(
    ("values", "test", "kept"),
    [
        (["01", "1", "1.0", "2", ""], "= 1", [0, 1, 2]),
        (["01", "1", "1.0"], "= '1'", [1]),
        (["1", "2", "x", ""], "!= 1", [1, 2]),
        (["9", "10", ""], "< 10", [0]),
        (["9007199254740992", "9007199254740993"], "> 9007199254740992", [1]),
        (["e\u0301", "e"], "= é", [0]),
        (["t", "f", "Yes", "0", "TRUE", "half-true", ""], "!= true", [1, 3, 5]),
        (["t", "true", "True"], "= 'true'", [1]),
        (["true", "false", "1"], "!= 1", [1]),
        (["a", "b", "c, d", "it's", ""], "in (a, 'c, d', 'it''s')", [0, 2, 3]),
        (["a", "b", "e\u0301", ""], "NOT  IN(a,é)", [1]),
        (["01", "2", "3.0", "x", "5"], "in (1, 3, 9)", [0, 2]),
        (["01", "1", "2", "02", "x"], "in ('01', 2, x)", [0, 2, 3, 4]),
        (["0,1", "0", "1"], "!= '0,1'", [1, 2]),
        (["0000-00-00", "2026-01-01"], "!= 0000-00-00", [1]),
        (["2025-12", "2026-01", "2026-01-02"], ">= 2026-01", [1, 2]),
        (TIMES, "in (2026-01-01, 2026-01-02)", [0, 3]),
        (pa.array([0.1, 0.2, 0.3, inf], pa.float32()), "not in (0.1, 0.3, inf)", [1]),
        (pa.array([1, 2]), "= '01'", [0]),
        (pa.array([True, False]), "in (1)", [0]),
        (TIMES, "<= 2026-01-01", [0]),
        (TIMES, "< 2026-01-02", [0, 1, 2]),
        (TIMES, "= 2026-01-01T23:00", [2]),
        (pa.array(["01", "", None]), "!= 2", [0, 1]),
        (pa.array([1.0, nan, None, inf]), "!= 2", [0, 3]),
        (pa.array([0.1, 0.2], pa.float32()), "= 0.1", [0]),
        (pa.array([0.1, 0.2], pa.float32()), "> 0.1", [1]),
        (pa.array([0.6, 0.7], pa.float32()), ">= 0.7", [1]),
        (pa.array([0.1, 0.10000000149011612]), "<= 0.1", [0]),
        (pa.array([2**63, 2**63 + 1], pa.uint64()), f"> {2**63}", [1]),
        (pa.array([Decimal("1.50"), Decimal("1.51")]), "= 1.5", [0]),
        (pa.array([True, False, None]), "= False", [1]),
        (pa.array([date(2026, 1, 1), date(2026, 1, 2)]), "> 2026-01-01T12:00", [1]),
        (pa.array([datetime(2026, 1, 1, hour, tzinfo=UTC) for hour in (0, 1)]), "= 2026-01-01", [0]),
    ],
    ids=lambda value: " ".join(str(value).split())[:30],
)
def test_where(tmp_path, values, test, kept):
    content = as_csv("x", values) if isinstance(values, list) else {"y": range(len(values)), "x": values}
    result = estimate(write_files(tmp_path, content), where=f"x {test}")
    assert (pairs(result), result["rows"]) == ([(at, 1) for at in kept], len(kept))


@pytest.mark.parametrize(("cell", "test"), [("n/a", "x > 1"), ("01/02/2026", "x < 2026-01-01")])
def test_an_ordering_quotes_the_cell_that_has_no_order(tmp_path, cell, test):
    with pytest.raises(sp.StreamPriorsError, match=f"line 2: .*'{cell}'"):
        estimate(write_files(tmp_path, as_csv("x", [cell])), where=test)


def test_tests_of_one_column_all_apply(tmp_path):
    for path in write_files(tmp_path, {"y": range(5000), "x": range(5000)}, as_csv("x", range(5000))):
        assert pairs(estimate(path, where=["x >= 4095", "x < 4098", "x != 4096"])) == [(4095, 1), (4097, 1)]


def test_a_long_list_of_values(tmp_path):
    wanted, ids = range(0, 30_000, 7), range(20_000)
    [path] = write_files(tmp_path, {"y": [id % 7 for id in ids], "id": ids, "name": [f"customer-{id}" for id in ids]})
    for column, spell in ("id", str), ("name", "customer-{}".format):
        listed = ", ".join(map(spell, wanted))
        assert pairs(estimate(path, where=f"{column} in ({listed})")) == [(0, 2858)]
        assert estimate(path, where=f"{column} not in ({listed})")["rows"] == 20_000 - 2858


@pytest.mark.parametrize(
    "tests",
    [
        "x in ()",
        "x >=",
        "x in (a,,b)",
        "x in ('a)",
        "x in (a) and z in (b)",
        "x = 1 or z in (2)",
        ["x != 1"] * 101,
    ],
)
def test_a_test_that_cannot_be_read_is_refused_before_any_file_is(tests):
    with pytest.raises(ValueError, match="where"):
        estimate("absent.csv", where=tests)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ([date(2026, 1, 1), date(2026, 1, 2)], "2026/01/01"),
        ([date(2026, 1, 1), date(2026, 1, 2)], "20260101"),
        ([date(2026, 1, 1), date(2026, 1, 2)], "2026-01"),
        (["01/01/2026", "02/01/2026"], "2026-01-01"),
        ([True, False], "yes"),
        ([1, 2], "1,2"),
    ],
    ids=str,
)
def test_a_value_that_does_not_fit_its_column_is_an_error(tmp_path, column, value):
    table = pa.table({"y": ["a", "b"], "x": column})
    pq.write_to_dataset(table, tmp_path / "hive", ["x"])
    write_deltalake(tmp_path / "delta", table, partition_by="x")
    for source in tmp_path / "hive", tmp_path / "delta", *write_files(tmp_path, table, as_csv("x", column)):
        with pytest.raises(sp.StreamPriorsError, match=f"x != {value}"):
            estimate(source, where=f"x != {value}")


def test_a_misspelt_class_name_is_an_error_but_a_column_of_nulls_fits_any_value(tmp_path):
    with pytest.raises(sp.StreamPriorsError, match="'poss' is not one of its class names"):
        estimate(class_labels([0, 1], ["neg", "pos"]), where="y != poss")
    paths = write_files(tmp_path, {"y": [0], "x": [None]}, {"y": [1], "x": ["a"]})
    assert pairs(estimate(paths, where="x = a")) == [(1, 1)]


@pytest.mark.parametrize("kind", [pa.decimal128(38, 18), pa.decimal128(18, 3), pa.decimal256(60, 30)], ids=str)
def test_a_decimal_count_is_exact(tmp_path, kind):
    counts = [*range(0, 10**6, 997), 10**13 - 1, 10**14 + 1]
    path = write_parquet(
        tmp_path / "a.parquet", {"y": counts, "n": pa.array(map(Decimal, counts), kind)}, store_decimal_as_integer=True
    )
    assert pairs(estimate(path, count="n")) == list(zip(counts, counts, strict=True))
    with pytest.raises(sp.StreamPriorsError, match="whole number"):
        estimate({"y": [0], "n": pa.array([Decimal("7." + "1".zfill(kind.scale))], kind)}, count="n")


@pytest.mark.parametrize(("mark", "counts"), [(",", ["1.000", "500"]), (";", ["1,000", "500"]), (",", ["1.500", "7"])])
def test_a_mark_in_a_count_may_be_for_thousands(tmp_path, mark, counts):
    text, typed = write_files(tmp_path, as_csv("n", counts, mark), {"y": [0, 1], "n": counts})
    for path in text, typed:
        with pytest.raises(sp.StreamPriorsError, match="decimal"):
            estimate(path, count="n")
        assert pairs(estimate(path, count="n", decimal="," if mark == "," else "."))[0][1] >= 1000


def test_a_count_with_a_mark_that_is_surely_decimal_needs_no_option(tmp_path):
    assert pairs(estimate(write_files(tmp_path, as_csv("n", ["1.000", "2500.000"])), count="n")) == [(0, 1), (1, 2500)]


@pytest.mark.parametrize("weight", ["", "-1", "inf", "nan", "heavy", "0,5", None, -1.0, inf, nan])
def test_a_bad_weight_is_an_error_only_on_a_labelled_row_that_is_kept(tmp_path, weight):
    content = as_csv("w", ["2", weight]) if isinstance(weight, str) else {"y": [0, 1], "w": [2.0, weight]}
    paths = write_files(tmp_path, content)
    with pytest.raises(sp.StreamPriorsError, match=r"(line 3|row 2): weight='w'"):
        estimate(paths, weight="w")
    for options in ({"missing": "1"}, {"where": "y = 0"}):
        assert pairs(estimate(paths, weight="w", **options), "weight") == [(0, 2)]


def test_a_count_is_whole_and_exact(tmp_path):
    assert pairs(estimate(write_files(tmp_path, as_csv("n", [2**62 + 1, "2.0"])), count="n")) == [
        (0, 2**62 + 1),
        (1, 2),
    ]
    for content in (as_csv("n", ["1.5"]), {"y": [0], "n": [1.5]}):
        with pytest.raises(sp.StreamPriorsError, match=r"'1\.5'.*whole number"):
            estimate(write_files(tmp_path, content), count="n")


@pytest.mark.parametrize(
    ("weights", "decimal", "expected"),
    [
        (["0,5", "2"], None, [0.5, 2]),
        (["0.5", "1.250"], None, [0.5, 1.25]),
        (["0,5", "0.5"], None, None),
        (["1.250", "7"], None, None),
        (["1.250,5"], None, None),
        (["1.250", "1.250,5"], ",", [1250, 1250.5]),
        (["1.250", "1,250.5"], ".", [1.25, 1250.5]),
    ],
)
def test_decimal_marks_between_semicolons(tmp_path, weights, decimal, expected):
    paths = write_files(tmp_path, as_csv("w", weights, ";"))
    if expected is None:
        with pytest.raises(sp.StreamPriorsError, match="decimal="):
            estimate(paths, weight="w")
    else:
        assert pairs(estimate(paths, weight="w", decimal=decimal), "weight") == list(enumerate(expected))
