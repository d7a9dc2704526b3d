"""`correct` as users meet it: which labels match, what is refused, and its outputs."""

import csv
import json
import math

import datasets
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from helpers import run_cli

import stream_priors as sp

pytestmark = pytest.mark.filterwarnings("error::stream_priors.StreamPriorsWarning", "error::RuntimeWarning")
METHODS = pytest.mark.parametrize("method", ["sample", "validation"])
# The data's shares are those of the checked rows, so both methods give 0.75 and 0.25.
PREDICTED, TRUTH = [0] * 27 + [1] * 3 + [0] + [1] * 9, [0] * 30 + [1] * 10
PRIORS, COUNTED = pytest.approx([0.75, 0.25]), pytest.approx([0.7, 0.3])


def spelt(ids, names=("ham", "spam")):
    return [names[id] for id in ids]


def checked(predicted=(), truth=()):
    return {"y": [*spelt(PREDICTED), *predicted], "t": [*spelt(TRUTH), *truth]}


def result(*more, **options):
    return sp.estimate({"y": [*spelt(PREDICTED) * 25, *more]}, "y", **options)


def write_csv(path, columns):
    pl.DataFrame(columns).write_csv(path)
    return path


def class_labels(**columns):
    features = {name: datasets.ClassLabel(names=names) for name, (_, names) in columns.items()}
    return datasets.Dataset.from_dict({name: ids for name, (ids, _) in columns.items()}, datasets.Features(features))


@METHODS
@pytest.mark.parametrize("frame", [dict, pl.DataFrame, pd.DataFrame])
def test_frames(method, frame):
    found = sp.correct(result(None, alpha=5, confidence=0.9), truth="t", **{method: frame(checked())})
    assert (found.classes, found.priors, found.uncorrected) == (["ham", "spam"], PRIORS, COUNTED)
    assert (found.method, found.confidence, found.groups) == (method, 0.9, [])


@pytest.mark.parametrize(
    ("counted", "cells"),
    [((0, 1), ("0.0", "1.0")), ((0.0, 1.0), "01"), ("01", "01"), ((False, True), ("False", "True"))],
)
def test_labels_match_across_types(counted, cells, tmp_path):
    path = write_csv(tmp_path / "checked.csv", {"model": spelt(PREDICTED, cells), "t": spelt(TRUTH, cells)})
    found = sp.correct(sp.estimate({"y": spelt(PREDICTED, counted)}, "y"), sample=path, truth="t", predicted="model")
    assert (found.priors, found.uncorrected) == (PRIORS, COUNTED)


@METHODS
def test_predictions_may_be_finer_and_have_other_names(method):
    rows = {"y": spelt(PREDICTED, "ab") + spelt(PREDICTED, "ac"), "t": spelt(TRUTH * 2)}
    found = sp.correct(sp.estimate(rows, "y"), truth="t", **{method: rows})
    assert (found.classes, found.priors, found.uncorrected) == (["ham", "spam"], PRIORS, [None, None])


def test_a_sample_can_have_more_classes_than_predictions():
    rows = checked(["spam"] * 10, ["scam"] * 10)
    found = sp.correct(sp.estimate(rows, "y"), sample=rows, truth="t")
    assert (found.priors, found.uncorrected) == (pytest.approx([0.6, 0.2, 0.2]), pytest.approx([0.56, 0, 0.44]))
    with pytest.raises(sp.DataError, match=r"fewer values \(2\) than there are classes \(3\).*use sample="):
        sp.correct(result(), validation=rows, truth="t")


@METHODS
def test_the_results_label_options_apply_to_the_checked_predictions(method, tmp_path):
    raw = [*spelt(PREDICTED, ("0.0", "junk")), "?"]
    path = write_csv(tmp_path / "checked.csv", {"y": raw, "t": [*TRUTH, 1]})
    counted = sp.estimate(path, "y", missing="?", map={"junk": 1})
    found = sp.correct(counted.to_dict(), truth="t", **{method: path})
    assert (found.classes, found.priors, found.uncorrected) == ([0, 1], pytest.approx([30 / 41, 11 / 41]), COUNTED)


def test_missing_predictions_that_were_given_a_name_are_a_prediction():
    rows = checked([None] * 10, ["spam"] * 10)
    found = sp.correct(sp.estimate(rows, "y", map={"": "unsure"}), sample=rows, truth="t", classes=["spam", "ham"])
    assert (found.classes, found.priors) == (["spam", "ham"], pytest.approx([0.4, 0.6]))


@METHODS
@pytest.mark.parametrize(
    ("none", "options"),
    [(None, {}), ("", {"missing": ""}), ("?", {"missing": "?"}), ("?", {"map": {"?": "NA"}, "missing": "NA"})],
)
def test_no_prediction_is_one_more_prediction(method, none, options):
    rows = checked([none] * 10, ["spam"] * 10)
    found = sp.correct(sp.estimate(rows, "y", **options), truth="t", **{method: rows})
    assert (found.priors, found.uncorrected, found.checked) == (pytest.approx([0.6, 0.4]), COUNTED, [30, 20])


def test_each_group_has_its_own_rows_with_no_prediction():
    rows = checked([None] * 10, ["spam"] * 10)
    more_spam = rows["y"] + rows["y"][30:] * 2
    counted = sp.estimate({"y": rows["y"] + more_spam, "day": [1] * 50 + [2] * 90}, "y", by="day")
    found = sp.correct(counted, validation=rows, truth="t")
    assert [one.priors[1] for one in (found, *found.groups)] == pytest.approx([80 / 140, 20 / 50, 60 / 90])


@METHODS
def test_rows_with_no_prediction_in_the_data_alone_may_be_of_any_class(method):
    plain = sp.correct(result(), truth="t", **{method: checked()})
    with pytest.warns(sp.StreamPriorsWarning, match="20% of the data have no prediction"):
        found = sp.correct(result(*[None] * 250), truth="t", **{method: checked()})
    assert (found.priors, found.uncorrected) == (PRIORS, COUNTED)
    assert (found.lower[1], found.upper[1]) == pytest.approx((plain.lower[1] * 0.8, plain.upper[1] * 0.8 + 0.2))


@METHODS
def test_rows_with_no_prediction_in_the_checked_set_alone_are_left_out(method):
    with pytest.warns(sp.StreamPriorsWarning, match="left out"):
        found = sp.correct(result(), truth="t", **{method: checked([None] * 9, ["spam"] * 9)})
    assert (found.priors, found.checked) == (PRIORS, [30, 10])


@METHODS
def test_items_must_be_drawn_one_by_one_and_padding_is_no_abstention(method):
    rows = {"y": PREDICTED, "t": TRUTH}
    padded = sp.estimate({"y": [[one, -100] for one in PREDICTED]}, "y", lists="items")
    found, plain = (sp.correct(one, truth="t", **{method: rows}) for one in (padded, sp.estimate(rows, "y")))
    assert (found.priors, found.upper) == (PRIORS, plain.upper)
    assert "one by one" in found.assumption and "one by one" not in plain.assumption
    abstaining = sp.estimate({"y": [PREDICTED + [None] * 10]}, "y", lists="items")
    with pytest.warns(sp.StreamPriorsWarning, match="wrong if some of them are padding"):
        found = sp.correct(abstaining, truth="t", **{method: {"y": PREDICTED + [None] * 10, "t": TRUTH + [1] * 10}})
    assert found.priors == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize(("method", "words"), [("sample", "at random"), ("validation", "at the same rates")])
def test_the_outputs_state_the_assumption(method, words, tmp_path):
    found = sp.correct(result(), truth="t", **{method: checked()})
    found.save(tmp_path / "out.html")
    page = (tmp_path / "out.html").read_text("utf-8").split("</svg>")[1]
    assert words in found.assumption
    for output in repr(found), found._repr_html_(), page, found.to_dict()["assumption"], found.plot().get_supxlabel():
        assert found.assumption in output


def test_the_true_classes_have_their_own_options():
    rows = {"y": spelt(PREDICTED) + ["ham"] * 2, "t": [*TRUTH, 9, None]}
    with pytest.warns(sp.StreamPriorsWarning, match="2 of 42 checked rows lack"):
        found = sp.correct(result(), sample=rows, truth="t", missing=9, map={0: "ham", 1: "spam"})
    assert (found.classes, found.priors, found.uncorrected) == (["ham", "spam"], PRIORS, COUNTED)


def test_a_filtered_result_needs_a_filtered_sample():
    rows = checked(["ham"] * 9, ["spam"] * 9) | {"day": [1] * 40 + [2] * 9}
    counted = sp.estimate(rows, "y", where="day = 1")
    with pytest.warns(sp.StreamPriorsWarning, match="only rows with 'day = 1'"):
        sp.correct(counted, sample=rows, truth="t")
    assert sp.correct(counted, sample=rows, truth="t", where="day = 1").priors == PRIORS


@METHODS
def test_hugging_face_ids_match_their_names(method):
    names = ["ham", "spam"]
    with_ids = sp.estimate(class_labels(y=(PREDICTED, names)), "y")
    for counted, rows in [
        (with_ids, checked()),
        (with_ids, {"y": PREDICTED, "t": TRUTH}),
        (result(), class_labels(y=(PREDICTED, names), t=(TRUTH, names))),
    ]:
        found = sp.correct(counted, truth="t", **{method: rows})
        assert (found.priors, found.uncorrected) == (PRIORS, COUNTED)
    rows = class_labels(y=([*PREDICTED, -1], names), t=([1 - id for id in [*TRUTH, 0]], ["spam", "ham", "unused"]))
    with pytest.warns(sp.StreamPriorsWarning, match="1 of 41"):
        found = sp.correct(with_ids, truth="t", **{method: rows})
    assert (found.names[:2], found.priors[1::-1], found.uncorrected[1::-1]) == (["spam", "ham"], PRIORS, COUNTED)
    with pytest.raises(sp.DataError, match="number their class names differently"):
        sp.correct(with_ids, truth="t", **{method: class_labels(y=(PREDICTED, names[::-1]), t=(TRUTH, names))})


@METHODS
def test_a_prediction_that_was_never_checked(method):
    with pytest.raises(sp.DataError, match=r"predicted as 'other', as 9.09% of the data are; label some rows"):
        sp.correct(result(*["other"] * 100), truth="t", **{method: checked()})
    plain = sp.correct(result(), truth="t", **{method: checked()})
    with pytest.warns(sp.StreamPriorsWarning, match="the intervals allow for any class there"):
        found = sp.correct(result(*["other"] * 10), truth="t", classes="ham,spam", **{method: checked()})
    assert found.priors == PRIORS
    assert found.upper[1] == pytest.approx((plain.upper[1] * 1000 + 10) / 1010)
    assert found.lower[1] == pytest.approx(plain.lower[1] * 1000 / 1010)


def test_a_class_that_no_checked_row_has():
    rows = checked(["scam"], ["spam"])
    with pytest.warns(sp.StreamPriorsWarning, match="predicts 'scam', but no checked row is of such a class"):
        assert sp.correct(result("scam"), sample=rows, truth="t").classes == ["ham", "spam"]
    found = sp.correct(result("scam"), sample=rows, truth="t", classes="ham,spam,scam")
    assert found.priors[2] == 0 and 0.05 < found.upper[2] < 0.15
    with pytest.raises(sp.DataError, match=r"no checked row is of class 'scam'.*label some"):
        sp.correct(result("scam"), validation=rows, truth="t", classes="ham,spam,scam")


def test_checked_rows_that_do_not_fit_the_data_are_told():
    with pytest.warns(sp.StreamPriorsWarning, match="no row predicted as 'eggs'"):
        assert sp.correct(result(), sample=checked(["eggs"], ["ham"]), truth="t").priors == PRIORS
    often = {name: column * 100 for name, column in checked().items()}
    with pytest.warns(sp.StreamPriorsWarning, match="no priors explain how often the model predicts .*'spam'"):
        assert sp.correct(sp.estimate({"y": ["ham"] * 5000}, "y"), validation=often, truth="t").priors == [1, 0]


def test_each_group_is_corrected_as_if_alone():
    days = {1: spelt(PREDICTED) * 25, 2: ["ham"] * 3, 3: [None], 4: ["other"], None: ["ham", "spam"]}
    rows = {"y": [y for own in days.values() for y in own], "day": [day for day, own in days.items() for _ in own]}
    counted = sp.estimate(rows, "y", by="day")
    with pytest.warns(sp.StreamPriorsWarning, match="'other'"):
        found = sp.correct(counted, validation=checked(), truth="t")
    assert [group.key for group in found.groups] == [{"day": day} for day in days]
    usual, tiny, empty, unchecked, keyless = found.groups
    for group in usual, tiny, keyless:
        alone = sp.correct(sp.estimate({"y": days[group.key["day"]]}, "y"), validation=checked(), truth="t")
        assert group.priors + group.lower + group.upper == pytest.approx(alone.priors + alone.lower + alone.upper)
    assert tiny.priors == [1, 0] and tiny.upper[1] > 0.5
    assert math.isnan(empty.priors[0]) and (empty.lower, empty.upper, empty.uncorrected) == ([0, 0], [1, 1], [None] * 2)
    assert math.isnan(unchecked.priors[0]) and (unchecked.lower, unchecked.upper) == ([0, 0], [1, 1])
    assert found.to_dict()["groups"][2]["classes"][0]["prior"] is None
    assert found.to_polars().filter(day=1)["prior"].to_list() == PRIORS
    assert "day = 3: 0 labelled rows" in repr(found)
    assert len(found.plot().axes) == 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"truth": "t"}, sp.UsageError, "either sample=.*or validation="),
        ({"truth": "t", "sample": checked(), "validation": checked()}, sp.UsageError, "either"),
        ({"sample": checked()}, sp.UsageError, "truth="),
        ({"truth": "y", "sample": checked()}, sp.UsageError, "both the truth and the prediction"),
        ({"truth": "t", "sample": checked(), "weight": "w"}, sp.UsageError, "no option 'weight'"),
        ({"truth": "t", "sample": {"t": ["ham"], "model": ["ham"]}}, sp.DataError, "'model'.*predicted="),
        ({"truth": "t", "sample": {"t": [["ham"]], "y": ["ham"]}}, sp.DataError, "checked set is multi-label"),
        ({"truth": "t", "sample": {"t": [None, "ham"], "y": ["ham", None]}}, sp.DataError, "no row of the checked set"),
        ({"truth": "t", "sample": {"t": [None], "y": ["ham"]}}, sp.DataError, "no row of the checked set"),
        ({"truth": "t", "validation": {"t": ["ham"] * 2, "y": ["ham", "spam"]}}, sp.DataError, "the other classes"),
        ({"truth": "t", "validation": {"t": list("aabb"), "y": ["ham", "spam"] * 2}}, sp.DataError, "'a', 'b' apart"),
    ],
)
def test_refusals(options, error, message):
    with pytest.raises(error, match=message):
        sp.correct(result(), **options)


def test_results_that_are_not_counts_of_single_labels_are_refused():
    for counted, message in [
        (sp.estimate({"y": ["ham"], "w": [0.5]}, "y", weight="w"), "sample-weighted"),
        (sp.estimate({"y": [["ham"]]}, "y"), "multi-label"),
        (sp.estimate({"y": [None]}, "y", min_rows=0), "no labelled rows"),
    ]:
        with pytest.raises(sp.DataError, match=message):
            sp.correct(counted, sample=checked(), truth="t")


def test_the_command_writes_every_format(tmp_path):
    sp.estimate(checked() | {"day": [1, 2] * 20}, "y", by="day").save(tmp_path / "all.json")
    path = write_csv(tmp_path / "checked.csv", checked())
    command = "correct", tmp_path / "all.json", "--validation", path, "--truth", "t"
    expected = sp.correct(tmp_path / "all.json", validation=path, truth="t")
    document = json.loads(run_cli(*command, "--format", "json").stdout)
    assert document == expected.to_dict() and document["format"] == "stream-priors-correction"
    assert [one["prior"] for one in document["classes"]] == PRIORS
    assert "0.7000  0.7500" in run_cli(*command).stdout
    for suffix in "csv", "parquet", "html", "png":
        expected.save(tmp_path / f"out.{suffix}")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert list(rows[0]) == ["day", "label", "prior", "lower", "upper", "uncorrected", "assumption"]
    assert [float(row["prior"]) for row in rows] == pq.read_table(tmp_path / "out.parquet")["prior"].to_pylist()
    assert "<svg" in (tmp_path / "out.html").read_text("utf-8")
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    for source in tmp_path / "all.json", path:
        before = source.read_bytes()
        assert (run_cli(*command, "-o", source).returncode, source.read_bytes()) == (2, before)


@METHODS
def test_the_datas_items_may_come_in_whole_rows(method):
    """Twenty images of one class each say little, however many pixels they have."""
    pixels = {"y": [[0] * 1000] * 14 + [[1] * 1000] * 6}
    rows = {method: {"y": PREDICTED * 100, "t": TRUTH * 100}, "truth": "t"}
    by_image = sp.correct(sp.estimate(pixels, "y", lists="items"), **rows)
    by_label = sp.correct(sp.estimate({"y": [0] * 14 + [1] * 6}, "y"), **rows)
    assert (by_image.lower, by_image.upper) == (pytest.approx(by_label.lower), pytest.approx(by_label.upper))
