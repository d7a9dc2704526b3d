"""`compare --each`, and the test of the rare classes together."""

import json

import numpy as np
import pytest
from helpers import run_cli

import stream_priors as sp

ZIPF = 1 / np.arange(1, 1001) / (1 / np.arange(1, 1001)).sum()


def result(counts, **options):
    """From a count for each class, or a row of them for each day."""
    day, label = np.indices(np.atleast_2d(counts).shape).reshape(2, -1)
    by = ["day"] * (np.ndim(counts) == 2)
    return sp.estimate({"y": label, "day": day, "n": np.ravel(counts)}, "y", count="n", by=by, **options)


def drifted(comparison):
    return [
        (day.key["day"], [one.label for one in day.classes if one.drifted]) for day in comparison.each if day.drifted
    ]


def test_unchanged_years_alarm_no_more_often_than_the_significance():
    random, alarms = np.random.default_rng(0), 0
    for rows in [500, 5000, 50_000, 5000] * 3:
        year, baseline = result(random.multinomial(rows, ZIPF, 365)), result(random.multinomial(30 * rows, ZIPF))
        alarms += sp.compare(baseline, year, each="day", significance=0.05).drifted
        alarms += sp.compare(year, each="day", significance=0.05).drifted
    assert alarms <= 0.05 * 24


def test_the_day_on_which_a_class_triples_is_found():
    random, rare = np.random.default_rng(1), int(np.argmin(abs(ZIPF - 0.01)))
    days, tripled = random.multinomial(20_000, ZIPF, 365), ZIPF * np.where(np.arange(1000) == rare, 3, 1)
    days[200] = random.multinomial(20_000, tripled / tripled.sum())
    year = result(days)
    assert drifted(sp.compare(result(random.multinomial(600_000, ZIPF)), year, each="day")) == [(200, [rare])]
    assert drifted(sp.compare(year, each="day")) == [(200, [rare])]


def test_a_few_values_are_held_to_the_largest():
    columns = {"y": [*"abab", None], "split": ["train", "train", "test", "test", "test"], "g": [1, 2, 1, 2, 2]}
    counted = sp.estimate({**columns, "n": [9000, 1000, 500, 500, 7]}, "y", by=["g", "split"], count="n")
    comparison = sp.compare(counted, each="split")
    test, train = comparison.each
    assert (test.key, test.classes[0][:5], test.missing[:3], test.rows) == (
        {"split": "test"},
        ("a", 9000, 500, 0.9, 0.5),
        (None, 0, 7),
        (None, 1007, False),
    )
    assert (test.drifted, train.drifted) == (True, False)
    assert "the largest, split = train; with fewer than 7 values, no usual variation" in repr(comparison)
    with pytest.raises(sp.DataError, match="no group key 'day' for each=; its keys are 'g', 'split'"):
        sp.compare(counted, each="day")
    with pytest.raises(sp.UsageError, match="two results"):
        sp.compare(counted)


def test_small_groups_do_not_decide_what_is_usual_for_large_ones():
    """In most of these groups a rare class has no row, so its median share is 0."""
    random = np.random.default_rng(4)
    for groups in 9, 20, 300:
        sizes = np.r_[[200_000, 100_000], 30_000 // np.arange(3, groups + 1) ** 3 + 1]
        counts = random.multinomial(sizes, ZIPF)
        assert drifted(sp.compare(result(counts), each="day")) == []
    counts[3, 0] *= 9
    assert [day for day, _ in drifted(sp.compare(result(counts), each="day"))] == [3]


@pytest.mark.parametrize("rows", [1, 100_000])
def test_sparse_groups_list_few_classes(rows):
    columns = {"y": range(2000), "g": range(2000), "n": [rows] * 2000}
    groups, whole = sp.estimate(columns, "y", by="g", count="n"), sp.estimate(columns, "y", count="n")
    for sides, most in ([groups], 1), ([groups, groups], 1), ([whole, groups], 101):
        assert max(len(group.classes) for group in sp.compare(*sides, each="g").each) <= most


def test_label_columns_leave_out_their_own_missing_cells():
    random = np.random.default_rng(5)
    flags = (random.random((2, 20_000)) < [[0.3], [0.1]]).astype(float)
    day = np.arange(20_000) // 2000
    flags[0, (day == 2) & (np.arange(20_000) % 4 > 0)] = np.nan
    flags[1, day == 6] = random.random(2000) < 0.3
    counted = sp.estimate({"a": flags[0], "b": flags[1], "day": day}, label_columns="a,b", by="day")
    assert drifted(sp.compare(counted, each="day")) == [(6, ["b"])]


def test_the_command_says_which_day_broke(tmp_path):
    result([9900, 100]).save(tmp_path / "usual.json")
    result([[9900, 100], [9600, 400], [9890, 110]]).save(tmp_path / "days.json")

    def compare(*options):
        run = run_cli("compare", "usual.json", "days.json", *options, cwd=tmp_path)
        assert run.returncode == 3
        return run.stdout

    assert "1 of 3 groups (day = 1)" in compare("--each", "day")
    assert compare().endswith("; 3 groups not tested\n")
    each = json.loads(compare("--each", "day", "--format", "json"))["each"]
    assert [(one["key"], one["drifted"], one["missing"]["drifted"]) for one in each] == [
        ({"day": day}, day == 1, False) for day in range(3)
    ]
    assert [line[:17] for line in compare("--each", "day", "--format", "csv").splitlines() if "true" in line] == [
        "all,,1,100,610,0.",
        "each,1,1,100,400,",
    ]


@pytest.mark.parametrize("rows_now", [20_000, 4000])
def test_a_change_spread_over_many_rare_classes_is_drift(rows_now):
    random = np.random.default_rng(2)
    shifted = np.tile([1.5, 0.5], 1000) / 2000
    before, after = random.multinomial(20_000, [1 / 2000] * 2000), random.multinomial(rows_now, shifted)
    comparison = sp.compare(result(before), result(after))
    assert comparison.drifted and not any(change.drifted for change in comparison.classes)
    assert "rare classes together" in repr(comparison)


@pytest.mark.parametrize(("classes", "rows", "rows_now"), [(30, 300, 300), (300, 3000, 150), (2000, 1500, 1500)])
def test_the_bound_for_rare_classes_holds(classes, rows, rows_now):
    """Over many groups that did not change, no more p-values are small than should be."""
    random = np.random.default_rng(3)
    sides = [result(random.multinomial(size, [1 / classes] * classes, 200_000 // classes)) for size in (rows, rows_now)]
    p_values = np.array([group["rare_classes"]["p_value"] for group in sp.compare(*sides).to_dict()["groups"]])
    assert all((p_values <= level).mean() <= level for level in (0.001, 0.01, 0.1))


def test_rare_tags_that_always_come_together_are_no_drift_but_a_new_set_is():
    together = [f"t{at}" for at in range(50)]
    sides = [sp.estimate({"y": [["a"]] * 1000 + [together] * rows}, "y") for rows in (1, 8)]
    assert not sp.compare(*sides).drifted
    disjoint = [sp.estimate({"y": [[f"{stem}{at % 2000}"] for at in range(20_000)]}, "y") for stem in "ab"]
    assert sp.compare(*disjoint).drifted


def test_a_result_with_no_rows_is_drift():
    empty = sp.Counts("y").estimate(min_rows=0)
    with pytest.warns(sp.StreamPriorsWarning, match="no labelled rows"):
        comparison = sp.compare(result([5, 5]), empty)
    assert comparison.drifted and repr(comparison).endswith("which has no labelled rows")
