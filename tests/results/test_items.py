"""Intervals for items that come in rows."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import write_parquet

import stream_priors as sp
from benchmarks.items import SETTINGS, measure
from stream_priors.results.design_effects import class_design_effects, missing_design_effects, unlisted_design_effects
from stream_priors.results.load import read_estimate

OLD = Path(__file__).parents[1] / "golden" / "result-1-items.json"  # version 0.2 wrote it, from ROWS by "g"
ROWS = {"y": [[0, 0, 1, -100], [1], [0, 2, 2, 2], [-100, -100]], "g": ["a", "a", "b", "c"]}


def count_items(columns, **options):
    return sp.estimate(columns, "y", lists="items", **options)


def list_intervals(result):
    document = result.to_dict()
    return [(one["lower"], one["upper"]) for group in (document, *document["groups"]) for one in group["classes"]]


@pytest.mark.parametrize(
    ("name", "widest"), [("masks", 2), ("boxes", 1.5), ("tokens", 2.2), ("padded", 2.2), ("whole rows", 1.15)]
)
def test_intervals_cover_clustered_items(name, widest):
    figures = measure(SETTINGS[name], trials=200)
    assert figures.covered >= 0.93  # 95%, less the chance of so few trials
    assert figures.width <= widest
    assert figures.covered_if_independent < 0.75


def test_an_interval_is_wilsons_at_the_implied_number_of_draws():
    result = count_items({"y": [[1] * 6, [0, 0], [0, 1], [0]]})
    n, p, own_sum, all_sums = 11, 7 / 11, 6 * 6 + 2, 36 + 4 + 4 + 1
    draws = min(p * (1 - p) * n**2 / ((1 - 2 * p) * own_sum + p**2 * all_sums), n**2 / all_sums)
    for end in result.lower[1], result.upper[1]:
        assert (p - end) ** 2 == pytest.approx(1.959964**2 * end * (1 - end) / draws)


def test_rows_of_one_item_give_the_intervals_of_single_labels():
    random = np.random.default_rng(0)
    columns = {"y": random.integers(4, size=300), "g": random.integers(9, size=300), "n": random.integers(9, size=300)}
    options = {"by": "g", "count": "n", "missing": 3, "classes": [0, 1, 2, 7], "confidence": 0.9}
    padded = columns | {"y": [[-100, label] for label in columns["y"]]}
    assert list_intervals(count_items(padded, **options)) == list_intervals(sp.estimate(columns, "y", **options))


def test_the_design_effects_of_groups():
    groups = read_estimate("", count_items(ROWS, by="g").to_dict()).table.groups
    classes, missing = class_design_effects(groups), missing_design_effects(groups)
    # In "a", the items of class 0 are in a row of 3, and those of class 1 in rows of 3 and 1.
    assert list(classes) == [2.5, 2.5, 4, 4]
    assert list(missing) == pytest.approx([(10 + 1) / 5, 4, 2])
    assert list(unlisted_design_effects(groups)) == [2.5, 4, 1]
    independent = read_estimate("", sp.estimate(ROWS, "g").to_dict()).table.overall
    assert class_design_effects(independent) is missing_design_effects(independent) is None


def test_merge_and_state_give_what_one_scan_does(tmp_path):
    for day in 1, 2:
        write_parquet(
            tmp_path / "lake" / f"day={day}" / "part.parquet", {"y": ROWS["y"][day - 1 :], "g": ROWS["g"][: 5 - day]}
        )
    options = {"by": ["g", "day"], "map": {2: 1}, "classes": [1, 5, 0]}
    whole = count_items(tmp_path / "lake", **options).to_dict()
    assert [one["length_sum"] for one in whole["classes"]] == [29, 0, 14]
    days = [count_items(tmp_path / "lake", where=f"day = {day}", **options).to_dict() for day in (1, 2)]
    cached = [count_items(tmp_path / "lake", state=tmp_path / "state.db", **options) for _ in range(2)]
    assert cached[1].scan.files_read == 0
    for result in sp.merge(days), *cached:
        for member in "classes", "groups", "missing_length_sum":
            assert result.to_dict()[member] == whole[member]


def test_weights_leave_no_sums_and_no_intervals():
    counts = sp.Counts(lists="items").update([[0, 1]]).update([[1, 1]], weights=[2])
    document = counts.estimate().to_dict()
    assert [(one["weight"], one["lower"]) for one in document["classes"]] == [(1, None), (5, None)]
    assert "length_sum" not in json.dumps(document)


def test_a_result_without_sums_has_priors_but_no_intervals():
    new = count_items(ROWS | {"g": list("abde")}, by="g")
    stored = sp.merge([OLD, new], alpha=1).to_dict()
    assert sp.load(OLD).priors == new.priors
    for result in sp.load(OLD), sp.merge([new, OLD]), sp.load(stored):
        assert set(list_intervals(result)) == {(None, None)}
        assert "length_sum" not in json.dumps(result.to_dict())
        assert "no intervals" in str(result)


@pytest.mark.parametrize("length_sum", [None, -1, 2, 1e300])
def test_a_length_sum_that_cannot_be_is_damage(length_sum):
    document = count_items(ROWS).to_dict()
    del document["classes"][0]["length_sum"]
    document["classes"][0] |= {} if length_sum is None else {"length_sum": length_sum}
    with pytest.raises(sp.DataError, match="damaged"):
        sp.load(document)


def draw_masks(random, images, with_object=0.3, padded=0.2):
    """Some have an object, and some are half padding."""
    pixels = np.arange(256)
    areas = (random.random(images) < with_object) * random.integers(5, 120, images)
    masks = (pixels < areas[:, None]).astype(np.int64)
    return np.where((random.random(images) < padded)[:, None] & (pixels >= 128), -100, masks)


def test_drift_allows_for_the_rows_of_items():
    random = np.random.default_rng(0)

    def sample(images, **options):
        return sp.Counts(lists="items").update(draw_masks(random, images, **options)).estimate()

    assert not any(sp.compare(sample(60), sample(60)).drifted for _ in range(100))
    assert sp.compare(sample(3000), sample(3000, with_object=0.08)).classes[1].drifted
    assert sp.compare(sample(3000), sample(3000, padded=0.6)).missing.drifted


@pytest.mark.parametrize("days", [4, 14])
def test_each_day_of_items_is_judged_by_its_rows(days):
    random = np.random.default_rng(0)

    def alarms(masks):
        keys = [f"2026-01-{day + 1:02}" for day, own in enumerate(masks) for _ in own]
        result = count_items({"y": np.vstack(masks).tolist(), "day": keys}, by="day")
        return [value.key["day"] for value in sp.compare(result, each="day").each if value.drifted]

    assert alarms([draw_masks(random, random.poisson(12)) for _ in range(days)]) == []
    assert alarms([draw_masks(random, 500 - day, 0.9 if day == 2 else 0.1) for day in range(days)]) == ["2026-01-03"]


def test_a_result_with_no_length_sums_must_be_estimated_again_to_be_tested():
    new, checked = count_items(ROWS, by="g"), {"y": [0, 1, 2], "t": [0, 1, 2]}
    for work in (
        lambda: sp.compare(OLD, new),
        lambda: sp.compare(new, OLD),
        lambda: sp.compare(OLD, each="g"),
        lambda: sp.correct(OLD, sample=checked, truth="t"),
    ):
        with pytest.raises(sp.DataError, match=r"result-1-items\.json counts items.*estimate it again"):
            work()


def test_lists_with_no_items_are_named_as_the_cause(tmp_path):
    path = write_parquet(tmp_path / "a.parquet", {"y": [[], None, [1]], "g": [1, 1, 2]})
    with pytest.raises(sp.DataError, match="'y' is null or empty in all"):
        count_items(path, where="g = 1")
