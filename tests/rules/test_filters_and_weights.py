from datetime import UTC, date, datetime
from decimal import Decimal
from math import inf, nan

import pyarrow as pa
import pytest
from rules.columns import estimate, pairs, write_files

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
