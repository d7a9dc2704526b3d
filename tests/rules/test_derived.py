import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta, timezone

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from helpers import counts_of, write_parquet
from rules.columns import estimate, pairs, write_files

import stream_priors as sp

LENGTHS = {"hour": 13, "day": 10, "month": 7, "year": 4}
EAST = timezone(timedelta(hours=5, minutes=30))


def some_times(days, in_order):
    """On either side of 1970, of midnight and of the hour, with a few nulls."""
    draw = random.Random(days)
    hours = [draw.randrange(-12 * days, 12 * days) for _ in range(7000)]
    start = datetime(1970, 1, 1, tzinfo=UTC)
    times = [start + timedelta(hours=hour, seconds=draw.choice([0, -1, 77])) for hour in hours]
    return [None if draw.random() < 0.01 else time for time in (sorted(times) if in_order else times)]


def periods(times, unit):
    return Counter(time.isoformat()[: LENGTHS[unit]] for time in times if time)


@pytest.mark.parametrize("unit", LENGTHS)
@pytest.mark.parametrize(("days", "in_order"), [(3, False), (900, True), (900, False), (400_000, False)])
def test_periods_of_every_kind_of_time(tmp_path, unit, days, in_order):
    times = some_times(days, in_order)
    texts = [time and time.astimezone(EAST).isoformat() for time in times]
    typed = [pa.array(times, pa.timestamp(size, "UTC")) for size in ("s", "ms", "us", "ns")[: 3 + (days < 1000)]]
    sources = [
        *(pa.table({"t": column}) for column in typed),
        write_parquet(tmp_path / "plain.parquet", {"t": typed[2]}, use_dictionary=False),
        write_parquet(tmp_path / "coded.parquet", {"t": typed[1]}, row_group_size=3000),
        write_parquet(tmp_path / "int96.parquet", {"t": typed[2]}, use_deprecated_int96_timestamps=True),
        *write_files(tmp_path, {"t": texts}, "i,t\n" + "".join(f"1,{text or ''}\n" for text in texts)),
    ]
    for source in sources:
        assert counts_of(source, f"{unit}(t)") == periods(times, unit)


@pytest.mark.parametrize("unit", LENGTHS)
def test_periods_of_dates_and_of_the_last_nanosecond(unit):
    days = [date(1900, 2, 28) + timedelta(step) for step in range(0, 60_000, 7)]
    midnights = [datetime(day.year, day.month, day.day) for day in days]
    assert counts_of(pa.table({"d": days}), f"{unit}(d)") == periods(midnights, unit)
    last = pa.array([1_798_761_600 * 10**9 - 1], pa.timestamp("ns"))
    assert counts_of(pa.table({"t": last}), f"{unit}(t)") == {"2026-12-31T23"[: LENGTHS[unit]]: 1}


def test_derived_groups_work_with_weights_and_filters(tmp_path):
    times = some_times(40, False)
    rows = [{"y": at % 3, "t": time, "w": at % 5, "s": at % 7 / 7} for at, time in enumerate(times)]
    path = write_parquet(tmp_path / "a.parquet", pa.Table.from_pylist(rows), use_dictionary=["y"])
    want = Counter()
    for row in rows:
        if row["t"] and row["t"].year == 1970:
            want[row["t"].date().isoformat(), row["s"] >= 0.5, row["y"]] += row["w"]
    for where in "year(t) = 1970", "month(t) >= 1970-01", "day(t) > 1969-12-31", "hour(t) >= 1970-01-01T00":
        groups = estimate(path, by=["day(t)", "s >= 0.5"], count="w", where=where)["groups"]
        found = {(*group["key"].values(), label): count for group in groups for label, count in pairs(group)}
        assert +Counter(found) == +want


def test_a_test_as_the_label_is_missing_where_its_column_is(tmp_path):
    scores = pa.array([0.2, 0.5, 0.7, None, float("nan")], pa.float32())
    for path in write_files(tmp_path, {"s": scores}, "i,s\n1,0.2\n1,0.5\n1,0.7\n1,\n1,\n"):
        result = estimate(path, "s >= 0.5")
        assert (pairs(result), result["missing"]) == ([(False, 1), (True, 2)], 2)
        assert counts_of(path, "s in (0.2, 0.7)", map={True: "in", False: "out"}) == {"in": 2, "out": 1}


def test_a_column_of_that_very_name_wins(tmp_path):
    columns = {"t": ["2026-01-02"], "day(t)": ["own"], "a>1": ["own"]}
    write_deltalake(tmp_path / "delta", pa.table(columns))
    for source in columns, tmp_path / "delta", *write_files(tmp_path, columns, "t,day(t),a>1\n2026-01-02,own,own\n"):
        assert counts_of(source, "day(t)") == counts_of(source, "a>1") == {"own": 1}
        assert counts_of(source, "month(t)") == {"2026-01": 1}


def test_partition_keys_give_periods_and_skip_files(tmp_path):
    days = [date(2026, 1, 30), date(2026, 1, 31), date(2026, 2, 1)]
    table = pa.table({"y": ["a", "a", "b"], "d": days})
    pq.write_to_dataset(table, tmp_path / "hive", ["d"])
    write_deltalake(tmp_path / "delta", table, partition_by="d")
    for lake in tmp_path / "hive", tmp_path / "delta":
        assert counts_of(lake, "month(d)") == {"2026-01": 2, "2026-02": 1}
        result = estimate(lake, by="d >= 2026-01-31", where="month(d) in (2026-01)")
        assert [list(group["key"].values()) for group in result["groups"]] == [[False], [True]]
        assert result["scan"]["files"] == 2
        with pytest.raises(sp.StreamPriorsError, match="'1' is not a month"):
            estimate(lake, where="month(d) != 1")


@pytest.mark.parametrize(
    ("content", "label", "message"),
    [
        ("i,t\n1,2026-01-01\n2,02/01/2026\n", "day(t)", "line 3: day.. needs dates.*'02/01/2026'"),
        ({"t": [None, 1_700_000_000]}, "year(t)", "row 2: year.. needs dates.*'1700000000'"),
        ("i,s\n1,1\n2,n/a\n", "s > 0", "line 3: .*needs a number.*'n/a'"),
        ({"t": [[date(2026, 1, 1)]]}, "day(t)", "'t' holds lists"),
        ({"t": [1]}, "week(t)", "no column 'week.t.'; the functions of a column are hour"),
        ({"time": [1]}, "day(tim)", "no column 'tim'; did you mean 'time'"),
    ],
)
def test_a_value_that_gives_none_is_an_error(tmp_path, content, label, message):
    with pytest.raises(sp.StreamPriorsError, match=message):
        estimate(write_files(tmp_path, content), label)


def write_with_unfit_rows(folder, kind):
    """Of 9,000 rows, those of the kind `test` have a time that is none."""
    rows = [{"t": f"2026-01-0{1 + at % 2}", "k": "real", "y": "ab"[at % 2], "w": 2} for at in range(9000)]
    for at in 0, 4501, 8998, 8999:
        rows[at] |= {"t": "n/a", "k": "test"}
    table, path = pa.Table.from_pylist(rows), folder / f"rows.{kind}"
    if kind == "parquet":
        pq.write_table(table, path)
    elif kind == "lake":
        for time in "2026-01-01", "2026-01-02", "n/a":
            part = table.filter([row["t"] == time for row in rows]).drop(["t"])
            (path / f"t={time.replace('/', '%2F')}").mkdir(parents=True)
            pq.write_table(part, path / f"t={time.replace('/', '%2F')}" / "0.parquet")
    elif kind == "csv":
        table.to_pandas().to_csv(path, index=False)
    else:
        table.to_pandas().to_json(path, orient="records", lines=True)
    return path


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "lake"])
def test_a_value_that_gives_none_is_no_error_in_a_row_that_is_dropped(tmp_path, kind):
    path = write_with_unfit_rows(tmp_path, kind)
    for drop in ["t != n/a"] if kind == "lake" else ["t != n/a", "k = real"]:
        assert pairs(estimate(path, "day(t)", where=drop)) == [("2026-01-01", 4498), ("2026-01-02", 4498)]
        assert pairs(estimate(path, "day(t) > 2026-01-01", where=drop)) == [(False, 4498), (True, 4498)]
        assert pairs(estimate(path, where=[drop, "day(t) = 2026-01-02"])) == [("b", 4498)]
        for weight in None, "w":
            [group] = estimate(path, by="month(t)", where=drop, weight=weight)["groups"]
            assert (group["key"], group["total"]) == ({"month(t)": "2026-01"}, 8996)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "parquet", "lake"])
@pytest.mark.parametrize(
    "options",
    [
        {"label": "day(t)"},
        {"label": "day(t) > 2026-01-01"},
        {"label": None, "label_columns": ["day(t) > 2026-01-01", "w > 1"]},
        {"by": "month(t)"},
        {"by": ["k", "month(t)"], "weight": "w"},
        {"where": ["y = b", "day(t) = 2026-01-02"]},
    ],
)
def test_a_value_that_gives_none_is_an_error_in_a_row_that_is_kept(tmp_path, kind, options):
    with pytest.raises(sp.DataError, match=r"needs dates.*'n/a'"):
        estimate(write_with_unfit_rows(tmp_path, kind), **{"where": "y = b", **options})


def test_the_error_names_the_first_such_row_that_is_kept(tmp_path):
    with pytest.raises(sp.DataError, match="line 4503: month"):
        estimate(write_with_unfit_rows(tmp_path, "csv"), by="month(t)", where="y = b")
