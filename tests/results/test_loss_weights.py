import numpy as np
import pytest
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
    ],
)
def test_refusals(labels, options, message):
    with pytest.raises(sp.UsageError, match=message):
        result(labels).loss_weights(**options)


def test_scale_pos_weight_needs_two_classes():
    assert result([False] * 9 + [True] * 2).scale_pos_weight == result(Y[:90]).scale_pos_weight + 1 == 4.5
    assert result(Y[:90], classes=[1, 0]).scale_pos_weight == 3.5
    assert not hasattr(result(Y), "scale_pos_weight")


def test_to_pandas():
    assert result(Y).to_pandas().set_index("label")["count"].to_dict() == {0: 70, 1: 20, 3: 10}
