import datasets
import duckdb
import numpy as np
import pytest
from helpers import write_parquet
from sklearn.utils.class_weight import compute_class_weight

import stream_priors as sp

Y = np.repeat([0, 1, 3], [70, 20, 10])


def result(labels, weights=None, **options):
    return sp.Counts().update(labels, weights).estimate(**options)


@pytest.mark.parametrize("weights", [None, np.random.default_rng(0).random(100)], ids=["plain", "weighted"])
def test_balanced_weights_are_scikit_learns_at_their_ids(weights):
    balanced = compute_class_weight("balanced", classes=np.unique(Y), y=Y, sample_weight=weights)
    for counted in result(Y, weights), result(Y, weights, classes=[3, 2, 1, 0]):
        vector = counted.loss_weights(size=6)
        np.testing.assert_allclose(vector, [*balanced[:2], 0, balanced[2], 0, 0])
        assert (vector.dtype, len(counted.loss_weights())) == (np.float64, 4)


def test_ids_that_a_null_made_floats_keep_their_positions():
    assert result(np.array([0, 0, 2, np.nan])).loss_weights(size=4).tolist() == [0.75, 0, 1.5, 0]
    assert result([0, 0, 2.5]).loss_weights().tolist() == [0.75, 1.5]


@pytest.mark.parametrize("scheme", ["balanced", "effective", "median"])
def test_the_ignore_index_is_left_out(scheme):
    padded, expected = np.append(Y, [-100] * 500), result(Y).loss_weights(scheme, size=5).tolist()
    for counted in result(padded), result(padded * 1.0), result(padded, classes=[3, -100, 0, 1, 2]):
        assert counted.loss_weights(scheme, size=5).tolist() == expected
    assert result([-100, -1, 1, 1]).loss_weights(scheme).tolist() == result([-1, 1, 1]).loss_weights(scheme).tolist()
    assert result([-100]).loss_weights(scheme, size=2).tolist() == [0, 0]
    sets = result([[0, -100], [0, 2], [-100]]).loss_weights(scheme)
    assert sets.tolist() == result([[0], [0, 2], []]).loss_weights(scheme).tolist()


def test_booleans_stand_at_0_and_1():
    assert result([True, True, False], classes=[True, False]).loss_weights().tolist() == [1.5, 0.75]
    assert result([True]).loss_weights().tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore:divide by zero")
def test_a_class_whose_rows_weigh_nothing_is_in_k():
    weights = (Y < 3) * 1.0
    balanced = compute_class_weight("balanced", classes=np.unique(Y), y=Y, sample_weight=weights)[:2]
    counted = result(Y, weights)
    assert counted.loss_weights()[:2].tolist() == list(counted.class_weight.values())[:2] == pytest.approx(balanced)


@pytest.mark.parametrize("options", [{}, {"alpha": 1}, {"classes": [0, 1, 2, 3]}], ids=str)
def test_each_groups_class_weights_are_scikit_learns_in_every_output(options, tmp_path):
    groups, expected = np.arange(100) // 40, {}
    for group in range(3):
        own = Y[groups == group]
        balanced = compute_class_weight("balanced", classes=np.unique(own), y=own)
        expected |= {(group, label): weight for label, weight in zip(np.unique(own), balanced, strict=True)}
    path = str(write_parquet(tmp_path / "rows.parquet", {"y": Y, "g": groups}))
    counted, con = sp.estimate(path, "y", by="g", **options), duckdb.connect()
    sp.register(con)
    con.execute(f"CREATE TABLE t AS FROM '{path}'")
    more = "".join(f", {name} := {value}" for name, value in options.items())
    outputs = [
        [(group.key["g"], *pair) for group in counted.groups for pair in group.class_weight.items()],
        [(g["key"]["g"], c["label"], c["class_weight"]) for g in counted.to_dict()["groups"] for c in g["classes"]],
        counted.to_polars()["g", "label", "class_weight"].rows(),
    ]
    for source in [
        f"scan_priors('{path}', 'y', group_by := 'g'{more})",
        f"table_priors('t', y, group_by := 'g'{more})",
        f"(SELECT g, unnest(priors(y{more}), recursive := true) FROM t GROUP BY g)",
    ]:
        outputs.append(con.execute(f"SELECT g::INT, label::INT, class_weight FROM {source}").fetchall())
    for rows in outputs:
        assert {(group, label): weight for group, label, weight in rows if weight} == pytest.approx(expected)
    assert [weight or 0 for weight in counted.class_weight.values()] == counted.loss_weights()[counted.classes].tolist()


def test_the_other_schemes():
    inverse = (1 - 0.9) / (1 - 0.9 ** np.array([70, 20, 10]))
    np.testing.assert_allclose(result(Y).loss_weights("effective", beta=0.9)[[0, 1, 3]], inverse / inverse.mean())
    assert result(Y).loss_weights("effective", beta=0).tolist() == [1, 1, 0, 1]
    assert result(Y).loss_weights("median").tolist() == [20 / 70, 1, 0, 2]


def test_other_labels_keep_the_order_of_classes():
    assert result(["b", "a", "a"], classes="b,c,a").loss_weights().tolist() == [1.5, 0, 0.75]
    assert result([-1, 1, 1]).loss_weights().tolist() == [1.5, 0.75]
    assert result([["a"], ["a", "b"], []], classes="a,b,c").loss_weights().tolist() == [0.5, 2, 0]


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (Y, {"scheme": "inverse"}, "scheme"),
        (Y, {"scheme": "effective", "beta": 1}, "beta"),
        (Y, {"size": 3}, "at least 4"),
        (["a"], {"size": 3}, "integers from 0"),
        ([2**40], {}, "too large"),
        ([-1, 0, 1], {}, "no position for -1.*missing=-1.*map="),
        ([-1.0, 0.0], {}, "missing=-1"),
        ([-100, -2, 1, 2], {"size": 3}, "no position for -2,"),
        (list(map(str, range(11))), {}, "position 2 would have the weight of '10'.*classes="),
        (["-100", "0", "1"], {}, "position 0 would have the weight of '-100'"),
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(sp.UsageError, match=message):
        result(labels).loss_weights(**options)


def test_scale_pos_weight_needs_two_classes():
    assert result([False] * 9 + [True] * 2).scale_pos_weight == result(Y[:90]).scale_pos_weight + 1 == 4.5
    assert result(Y[:90], classes=[1, 0]).scale_pos_weight == 3.5
    assert result([-100, 0, 0, 1]).scale_pos_weight == 2
    for counted in result(Y), result([0], classes=[0, 1]), result([["a"], ["b"]], classes="a,b"):
        assert not hasattr(counted, "scale_pos_weight")


def stored_and_merged(counted, tmp_path):
    counted.save(tmp_path / "result.json")
    return counted, sp.load(tmp_path / "result.json"), sp.merge([counted, counted], allow_overlap=True)


@pytest.mark.parametrize(("negative", "positive"), [(False, True), (0, 1), (0.0, 1.0), (-1, 1)])
def test_one_is_positive_in_any_order(negative, positive, tmp_path):
    for classes in None, [negative, positive], [positive, negative]:
        for counted in stored_and_merged(result([negative] * 9 + [positive], classes=classes), tmp_path):
            assert counted.scale_pos_weight == 9


@pytest.mark.parametrize(("negative", "positive"), [("legit", "fraud"), ("no", "yes"), (1, 2), (2, 1), (0.5, 1.5)])
def test_other_labels_must_say_which_is_positive(negative, positive, tmp_path):
    labels = [negative] * 9 + [positive]
    for counted in stored_and_merged(result(labels), tmp_path):
        with pytest.raises(sp.UsageError, match=r"is positive.*classes=\[negative, positive\]"):
            _ = counted.scale_pos_weight
    for counted in stored_and_merged(result(labels, classes=[negative, positive]), tmp_path):
        assert counted.scale_pos_weight == 9


def test_hugging_face_ids_say_which_is_positive_unless_names_are_listed(tmp_path):
    features = datasets.Features({"y": datasets.ClassLabel(names=["fraud", "legit"])})
    rows = datasets.Dataset.from_dict({"y": [1] * 9 + [0]}, features)
    for classes, expected in (None, 1 / 9), ([1, 0], 1 / 9), (["fraud", "legit"], 1 / 9), (["legit", "fraud"], 9):
        for counted in stored_and_merged(sp.estimate(rows, "y", classes=classes), tmp_path):
            assert counted.scale_pos_weight == expected


def test_to_pandas():
    assert result(Y).to_pandas().set_index("label")["count"].to_dict() == {0: 70, 1: 20, 3: 10}
