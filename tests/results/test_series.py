"""`compare --each` on days and hours that vary as real ones do."""

import csv
import json
from datetime import date, datetime, timedelta

import numpy as np
import pytest
from helpers import run_cli

import stream_priors as sp

USUAL = np.array([0.5, 0.3, 0.19, 0.01])
MONDAY = datetime(2026, 1, 5)


def day(number):
    return f"{MONDAY + timedelta(int(number)):%Y-%m-%d}"


def hour(number):
    return f"{MONDAY + timedelta(hours=int(number)):%Y-%m-%dT%H}"


def series(counts, spell=day, first=0):
    """A result by `t`, from a row of class counts for each time. A time with no rows is absent."""
    times, classes = np.nonzero(counts)
    columns = {"t": [spell(first + at) for at in times], "y": classes, "n": counts[times, classes]}
    return sp.estimate(columns, "y", by="t", count="n")


def alarms(*results, **options):
    return [value.key["t"] for value in sp.compare(*results, each="t", **options).each if value.drifted]


def wobble(random, shares, rows, spread=0.15):
    """Counts whose odds and whose size vary by more than sampling explains."""
    odds = shares * np.exp(random.normal(0, spread, len(shares)))
    return random.multinomial(int(rows * np.exp(random.normal(0, spread / 2))), odds / odds.sum())


def weeks(random, days, spread=0.15):
    """Weekends have 30% of the rows, and 2.5 times the last class's share."""
    weekend, weekday = (USUAL * [1, 1, 1, 2.5], 30_000), (USUAL, 100_000)
    return np.array([wobble(random, *(weekend if at % 7 > 4 else weekday), spread) for at in range(days)])


def steady(days, seed=0):
    return np.random.default_rng(seed).multinomial(100_000, USUAL, days)


@pytest.mark.parametrize("days", [7, 8, 14, 30, 90])
def test_one_bad_day_blames_no_other(days):
    for bad in range(7):
        counts = steady(days)
        counts[bad] = [0, 0, 0, 100_000]
        assert alarms(series(counts)) == [day(bad)]


def test_a_bad_week_is_found_whole_and_a_lasting_change_on_its_first_days():
    counts = steady(70)
    counts[20:27, 3] *= 4
    assert alarms(series(counts)) == list(map(day, range(20, 27)))
    counts = steady(84)
    counts[40:, 3] *= 4
    assert alarms(series(counts)) == list(map(day, range(40, 47)))


@pytest.mark.parametrize(("days", "least_found"), [(10, 36), (21, 40), (56, 46)])
def test_weekends_are_usual_and_faults_are_not(days, least_found):
    random, false, found = np.random.default_rng(days), 0, np.zeros(4)
    for _ in range(50):
        counts = weeks(random, days)
        false += len(alarms(series(counts)))
        for kind, bad in enumerate([wobble(random, USUAL * [1, 1, 1, 4], 100_000), counts[2] // 2, counts[2] * 2, 0]):
            broken = counts.copy()
            broken[2] = bad
            found[kind] += day(2) in alarms(series(broken))
    assert false <= 0.005 * 50 * days
    assert found.min() >= least_found


@pytest.mark.parametrize("history", [7, 14, 56])
def test_the_nightly_check_seldom_rings_for_nothing(history):
    counts = weeks(np.random.default_rng(history), history + 200)
    nights = [alarms(series(counts[at : at + history + 1], first=at), since=day(at + history)) for at in range(200)]
    assert sum(map(len, nights)) <= 3


def test_hours_are_held_to_the_same_hour():
    random, hours = np.random.default_rng(0), np.arange(24 * 15)
    is_night = (hours % 24 < 6) | (hours // 24 % 7 > 4)
    night, noon = (USUAL * [1, 1, 1, 5], 1000), (USUAL, 20_000)
    counts = np.array([wobble(random, *(night if dark else noon), 0.1) for dark in is_night])
    counts[hours % 24 == 3] = 0  # the nightly downtime
    assert alarms(series(counts, hour)) == []
    counts[60], counts[84], counts[108] = wobble(random, *night), wobble(random, night[0], 20_000), 0
    assert alarms(series(counts, hour)) == [hour(60), hour(84), hour(108)]


def test_among_many_unruly_classes_a_day_must_stand_out():
    """Every day some of these classes close, or do something that a normal distribution never would."""
    random, size, false = np.random.default_rng(0), 2000, 0
    for _ in range(4):
        means, spreads = 30 * np.exp(random.normal(0, 1.2, size)), np.exp(random.normal(-2, 0.5, size))
        noise = np.clip(spreads * random.standard_t(4, (28, size)), -3, 3)
        counts = random.poisson(means * np.exp(noise) * (random.random((28, size)) > 0.003))
        false += len(alarms(series(counts)))
        counts[9] = counts[9, random.permutation(size)]
        counts[17, 0] += counts[17].sum() // 5
        assert {day(9), day(17)} <= set(alarms(series(counts)))
    assert false <= 5


@pytest.mark.parametrize("rows_each", [1, 20])
def test_a_day_of_stray_labels_blames_no_other(rows_each):
    counts = np.hstack([weeks(np.random.default_rng(0), 35), np.zeros((35, 500), int)])
    counts[16, 4:] = rows_each
    assert alarms(series(counts)) == [day(16)]


def test_a_class_that_comes_in_bursts_is_usual_if_they_are_many():
    counts = np.hstack([steady(90), np.zeros((90, 1), int)])
    counts[[10, 50], 4] = 3000
    assert alarms(series(counts)) == [day(10), day(50)]
    counts[::5, 4] = 3000
    assert alarms(series(counts)) == []


@pytest.mark.parametrize(
    "spell",
    [
        day,
        hour,
        lambda at: int(day(at).replace("-", "")),
        lambda at: day(at).replace("-", "/"),
        lambda at: day(7 * at),
        lambda at: f"{2025 + at // 12}-{at % 12 + 1:02}",
        lambda at: f"{2025 + at // 12}-{at % 12 + 1:02}-01",
        lambda at: f"{hour(6 * at)}:00:00+00:00",
        lambda at: f"{day(at)}T18:30:00+00:00",
        lambda at: f"{day(at)}T0{4 if 9 < at < 20 else 5}:00:00+00:00",
        lambda at: f"2026-W{at + 1:02}",
    ],
)
def test_an_absent_time_has_no_rows(spell):
    counts = steady(30)
    counts[27] = 0
    [absent] = [value for value in sp.compare(series(counts, spell), each="t").each if value.drifted]
    assert (absent.key, absent.rows, absent.classes) == ({"t": spell(27)}, (100_000, 0, True), [])


@pytest.mark.parametrize("days", [12, 19, 54])
def test_days_that_are_always_absent_are_no_drift(days):
    counts = steady(days) * (np.arange(days) % 7 < 5)[:, None]
    comparison = sp.compare(series(counts), each="t")
    assert (comparison.drifted, comparison.each[5].rows) == (False, (0, 0, False))
    counts[2] = 0
    assert alarms(series(counts)) == [day(2)]


def test_a_long_gap_is_drift_throughout_and_a_stray_date_makes_none():
    counts = steady(100)
    counts[30:70] = 0
    assert alarms(series(counts)) == list(map(day, range(30, 70)))
    for strays in {0: "1900-01-01", 29: "9999-12-31"}, {0: "2025-01-01"}:
        comparison = sp.compare(series(steady(30), lambda at, strays=strays: strays.get(at, day(at))), each="t")
        assert (len(comparison.each), comparison.drifted) == (30, False)


@pytest.mark.parametrize("junk", ["unknown", "0000-00-00"])
def test_a_key_that_is_no_time_turns_no_test_off(junk):
    counts = steady(31)
    counts[10], counts[20], counts[30] = 0, counts[20] // 2, [2, 1, 0, 0]
    counted = series(counts, lambda at: junk if at == 30 else day(at))
    assert alarms(counted) == [day(10), day(20)]
    assert [sp.compare(counted, each="t", since=day(at)).drifted for at in (29, 30)] == [False, True]


def test_months_may_be_named_by_their_last_day():
    counted = series(steady(24), lambda at: str(date(2025 + (at + 1) // 12, (at + 1) % 12 + 1, 1) - timedelta(1)))
    assert len(sp.compare(counted, each="t").each) == 24
    assert [value.key["t"] for value in sp.compare(counted, each="t", since="2026-12-31").each] == ["2026-12-31"]


@pytest.mark.parametrize("days", [28, 35, 42])
def test_two_bad_wednesdays_blame_no_other(days):
    counts = weeks(np.random.default_rng(0), days + 3, 0.05)
    counts[[2, 9], 3] *= 5
    assert alarms(series(counts[:days])) == [day(2), day(9)]
    assert alarms(series(counts[: days - 4]), since=day(days - 5)) == []


@pytest.mark.parametrize("daily_growth", [0.01, 0.02, -0.02])
def test_steady_growth_is_usual_and_hides_no_half_load(daily_growth):
    counts = (weeks(np.random.default_rng(0), 90, 0.1) * (1 + daily_growth) ** np.arange(90)[:, None]).astype(int)
    assert alarms(series(counts)) == alarms(series(counts), since=day(85)) == []
    counts[-1] //= 2
    assert alarms(series(counts)) == alarms(series(counts), since=day(85)) == [day(89)]


@pytest.mark.parametrize("days", [2, 3])
def test_a_days_hours_are_held_to_those_of_a_short_history(days):
    counts = (steady(24 * days) * (1.1 + np.sin(np.arange(24 * days) * np.pi / 12))[:, None]).astype(int)
    assert alarms(series(counts, hour), since=day(days - 1)) == []


def test_a_week_that_lacks_a_day_still_has_a_weekend():
    counts = weeks(np.random.default_rng(0), 7, 0.05)
    counts[2] = 0
    assert alarms(series(counts)) == [day(2)]


def test_among_a_few_days_the_one_that_was_loaded_twice_drifts():
    counts = steady(4)
    counts[1] *= 2
    assert alarms(series(counts)) == [day(1)]


def test_rows_with_no_time_and_values_that_are_no_times_have_no_usual_number():
    counts = steady(10)
    counts[9] //= 10
    for spell in lambda at: None if at == 9 else day(at), int:
        comparison = sp.compare(series(counts, spell), each="t")
        assert (comparison.drifted, comparison.each[-1].rows.current) == (False, counts[9].sum())


def test_an_old_incident_rings_once(tmp_path):
    counts = steady(30)
    counts[10, 3] *= 50
    series(counts).save(tmp_path / "days.json")
    series(steady(1)).save(tmp_path / "usual.json")
    for sides in ["days.json"], ["usual.json", "days.json"]:
        runs = [run_cli("compare", *sides, "--each", "t", "--since", day(at), cwd=tmp_path) for at in (10, 11, 29, 30)]
        assert [run.returncode for run in runs] == [3, 0, 0, 3]
        assert runs[-1].stdout == f"drift: no rows have t from {day(30)} on\n"


def test_a_lasting_change_rings_for_a_week():
    counts = steady(90)
    counts[50:, 3] *= 3
    assert [at for at in range(40, 90) if alarms(series(counts[: at + 1]), since=day(at))] == list(range(50, 57))
    assert alarms(series(counts), since=day(50)) == list(map(day, range(50, 90)))  # tested days are no history


def test_since_takes_a_value_of_the_keys_kind():
    counts = steady(12)
    counts[[2, 10], 3] *= 5
    assert alarms(series(counts, int), since=9) == [10]
    assert alarms(series(counts, "v{:02}".format), since="v09") == ["v10"]
    assert alarms(series(counts), since=date(2026, 1, 14)) == [day(10)]
    assert alarms(series(counts[8:11], int), since=2) == [2]  # though it is the largest
    with pytest.raises(sp.UsageError, match="since= needs a time such as '2026-01-16', not 'yesterday'"):
        alarms(series(counts), since="yesterday")
    with pytest.raises(sp.UsageError, match="since= needs a number"):
        alarms(series(counts, int), since="x")
    with pytest.raises(sp.UsageError, match="since= needs each="):
        sp.compare(series(counts), series(counts), since=3)


@pytest.mark.parametrize("by", [["t"], []], ids=["its own days", "no days"])
def test_a_baseline_is_the_reference(by):
    random, false, found = np.random.default_rng(0), 0, 0
    for _ in range(20):
        before, now = weeks(random, 56), weeks(random, 28)
        baseline = series(before) if by else sp.estimate({"y": range(4), "n": before.sum(axis=0)}, "y", count="n")
        false += len(alarms(baseline, series(now, first=56)))
        now[:, 2] //= 5  # on every day, so only the baseline shows it
        found += len(alarms(baseline, series(now, first=56)))
    assert false <= 4 and found >= 0.9 * 20 * 28


def test_a_baseline_shows_a_change_however_long_it_has_lasted():
    baseline = sp.estimate({"y": range(4), "n": steady(1)[0]}, "y", count="n")
    for first in range(1, 30):
        counts = steady(30)
        counts[first:, 3] *= 4
        assert alarms(baseline, series(counts), since=day(29)) == [day(29)], first


def test_a_baseline_of_another_period_is_taken_whole():
    for baseline in series(steady(100), hour), series(steady(10), lambda at: day(7 * at)), series(steady(10), int):
        assert len(sp.compare(baseline, series(steady(10) * 9, first=100), each="t").each) == 10
        assert alarms(baseline, series(steady(10) * 9, first=100)) == []


def test_every_output_has_the_rows(tmp_path):
    counts = steady(10)
    counts[3], counts[6] = counts[3] * 2, 0
    series(counts).save(tmp_path / "days.json")

    def compare(format):
        return run_cli("compare", "days.json", "--each", "t", "--format", format, cwd=tmp_path).stdout

    document = json.loads(compare("json"))
    assert [value["rows"] for value in document["each"] if value["drifted"]] == [
        {"usual": 100_000, "current": 200_000, "drifted": True},
        {"usual": 100_000, "current": 0, "drifted": True},
    ]
    assert document["each_method"]["reference"] == "typical"
    rows = [row for row in csv.DictReader(compare("csv").splitlines()) if row["rows_drifted"] == "true"]
    assert {(row["t"], row["rows_current"]) for row in rows} == {(day(3), "200000"), (day(6), "0")}
    assert [line.split()[3:] for line in compare("table").splitlines() if "number of rows" in line] == [
        ["+100.0%", "DRIFT", "100,000", "200,000"],
        ["absent", "DRIFT", "100,000", "0"],
    ]
