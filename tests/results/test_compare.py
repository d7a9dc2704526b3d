import csv
import json
from itertools import count

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import run_cli, write_parquet
from scipy.spatial.distance import jensenshannon
from scipy.stats import binomtest

import stream_priors as sp


@pytest.fixture
def result(tmp_path):
    """A result with these counts, by label or by (group, label). The label None is missing."""
    paths = (tmp_path / f"{at}.parquet" for at in count())

    def result(counts, **options):
        groups, labels = zip(*(key if isinstance(key, tuple) else (None, key) for key in counts), strict=True)
        path = write_parquet(next(paths), {"y": labels, "g": groups, "n": list(counts.values())})
        return sp.estimate(path, "y", by=["g"] * any(groups), **{"count": "n", **options})

    return result


def drifted(changes):
    return [change.label for change in changes if change.drifted]


@pytest.mark.parametrize(
    ("before", "after", "moved"),
    [
        ({"ok": 999_000, "rare": 1000}, {"ok": 995_000, "rare": 5000}, ["rare"]),
        ({"ok": 999_000, "rare": 1000}, {"ok": 1_000_000}, ["rare"]),
        ({"a": 500_000_000, "b": 500_000_000}, {"a": 501_000_000, "b": 499_000_000}, []),
        ({"a": 5, "b": 5}, {"a": 9, "b": 1}, []),
        ({"a": 10**6}, {"a": 10**6, "new": 2}, []),
        ({"a": 600, "b": 400}, {"a": 600_000, "b": 400_000}, []),
        ({"a": 500_000, "b": 500_000}, {"a": 550_000, "b": 450_000}, ["a", "b"]),
        ({"a": 500_000, "b": 500_000}, {"a": 549_999, "b": 450_001}, []),
        ({"a": 980_000, "b": 20_000}, {"a": 970_000, "b": 30_000}, ["b"]),
        ({"a": 980_000, "b": 20_000}, {"a": 970_001, "b": 29_999}, []),
        ({1: 5000, 2: 5000}, {"1": 5000, "2": 5000}, []),
    ],
)
def test_the_default_thresholds(result, before, after, moved):
    sides = result(before), result(after)
    for comparison in sp.compare(*sides), sp.compare(*sides[::-1]):
        assert (drifted(comparison.classes), comparison.drifted) == (moved, bool(moved))


def test_a_large_change_in_few_rows_is_not_called_all_clear(result):
    comparison = sp.compare(result({"a": 900, "b": 100}), result({"a": 80, "b": 20}))
    assert (comparison.drifted, [change.too_few_rows for change in comparison.classes]) == (False, [True, True])
    assert repr(comparison).endswith("no drift; 2 large changes with too few rows to tell")
    assert repr(sp.compare(result({"a": 900, "b": 100}), result({"a": 89, "b": 11}))).endswith("no drift")


def test_labels_that_turn_null(result):
    comparison = sp.compare(result({"a": 5000, "b": 5000}), result({"a": 500, "b": 500, None: 9000}))
    assert (comparison.drifted, drifted(comparison.classes)) == (True, [])
    assert (comparison.missing.drifted, comparison.missing.current_share) == (True, 0.9)
    with pytest.warns(sp.StreamPriorsWarning, match="no labelled rows"):
        comparison = sp.compare(result({"a": 5000}), result({None: 5000}, min_rows=0))
    assert (comparison.drifted, comparison.to_dict()["psi"]) == (True, None)


def test_resamples_of_many_rare_classes_hardly_ever_alarm():
    shares = 1 / np.arange(1, 1001)
    random = np.random.default_rng(0)

    def sample():
        counts = sp.Counts()
        counts.update(random.choice(1000, 5000, p=shares / shares.sum()))
        return counts.estimate()

    pool = [sample() for _ in range(200)]
    assert sum(sp.compare(pool[at], pool[at - step]).drifted for at in range(200) for step in range(1, 6)) <= 2


def test_groups_that_move_while_the_whole_does_not(result):
    same = {("us", "a"): 500, ("us", "b"): 500}
    before = result({**same, ("eu", "a"): 900, ("eu", "b"): 100, ("old", "b"): 800})
    after = result({**same, ("eu", "a"): 100, ("eu", "b"): 900, ("new", "a"): 800})
    comparison = sp.compare(before, after)
    assert (comparison.drifted, drifted(comparison.classes)) == (True, [])
    assert [(group.key["g"], group.drifted) for group in comparison.groups] == [("eu", True), ("us", False)]
    assert (comparison.new_groups, comparison.vanished_groups) == ([{"g": "new"}], [{"g": "old"}])
    assert "g = eu" in repr(comparison) and "g = us" not in repr(comparison)


def test_the_distances(result):
    p, q = np.array([0.7, 0.2, 0.1]), np.array([0.4, 0.4, 0.2])
    comparison = sp.compare(result({"a": 70, "b": 20, "c": 10}, alpha=5), result({"a": 20, "b": 20, "c": 10}))
    assert comparison.psi == pytest.approx(((q - p) * np.log(q / p)).sum())
    assert comparison.js_distance == pytest.approx(jensenshannon(p, q))
    assert comparison.l_infinity == pytest.approx(0.3)
    apart = sp.compare(result({"a": 10}), result({"b": 10}))
    assert [change.status for change in apart.classes] == ["vanished", "new"]
    assert (apart.js_distance, apart.l_infinity) == (pytest.approx(np.log(2) ** 0.5), 1)
    assert np.isfinite(apart.psi)


@pytest.mark.parametrize(("before", "after"), [(0, 30), (10, 60), (100, 500), (40, 3)])
def test_the_p_value_bounds_the_exact_test_closely(result, before, after):
    comparison = sp.compare(result({"a": before, "b": 1000 - before}), result({"a": after, "b": 3000 - after}))
    exact = 2 * min(binomtest(after, before + after, 0.75, side).pvalue for side in ("less", "greater"))
    assert exact * 0.999 <= comparison.classes[0].p_value <= 30 * exact


def test_each_threshold_can_be_set(result):
    sides = result({"a": 90_000, "b": 10_000}), result({"a": 88_000, "b": 12_000})
    assert drifted(sp.compare(*sides).classes) == []
    assert drifted(sp.compare(*sides, ratio=1.1).classes) == ["b"]
    assert drifted(sp.compare(*sides, difference=0.01).classes) == ["a", "b"]
    p_value = sp.compare(*sides).classes[1].p_value  # two classes and the missing share make three tests
    assert [sp.compare(*sides, ratio=1.1, significance=p_value * times).drifted for times in (2.9, 3.1)] == [0, 1]
    for bad in {"ratio": 0.5}, {"difference": 5}, {"significance": 0}:
        with pytest.raises(sp.UsageError, match=next(iter(bad))):
            sp.compare(*sides, **bad)


def test_sample_weights_are_refused(result):
    with pytest.raises(sp.DataError, match="sample-weighted"):
        sp.compare(result({"a": 1}), result({"a": 1}, count=None, weight="n"))


def test_the_command(result, tmp_path):
    result({"ok": 9900, "gone": 100}).save(tmp_path / "a.json")
    result({"ok": 9800, "=new": 200, None: 1}).save(tmp_path / "b.json")

    def compare(*arguments, status=3):
        run = run_cli("compare", *arguments, cwd=tmp_path)
        assert (run.returncode, run.stderr) == (status, "")
        return run.stdout

    assert compare("a.json", "a.json", status=0).endswith("no drift\n")
    assert [line.split() for line in compare("a.json", "b.json").splitlines()[1:5]] == [
        ["=new", "0.0000", "0.0200", "new", "DRIFT", "0", "200"],
        ["gone", "0.0100", "0.0000", "vanished", "DRIFT", "100", "0"],
        ["ok", "0.9900", "0.9800", "-1.0%", "9,900", "9,800"],
        ["(missing)", "0.0000", "1.00e-04", "new", "too", "few", "rows", "0", "1"],
    ]
    document = json.loads(compare("a.json", "b.json", "--format", "json"))
    assert (document["drifted"], document["missing"]["drifted"], document["groups"]) == (True, False, [])
    assert [entry["drifted"] for entry in document["classes"]] == [True, True, False]
    rows = csv.DictReader(compare("a.json", "b.json", "--format", "csv").splitlines())
    assert [row["label"] for row in rows] == ["'=new", "gone", "ok", ""]
    compare("a.json", "b.json", "-o", "drift.parquet")
    assert pq.read_table(tmp_path / "drift.parquet")["drifted"].to_pylist() == [True, True, False, False]
