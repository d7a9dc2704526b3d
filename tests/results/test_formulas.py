"""The formulas, against values that SciPy, scikit-learn and exact fractions work out on their own."""

from array import array
from fractions import Fraction

import numpy as np
import pytest
from helpers import write_parquet
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.class_weight import compute_class_weight

import stream_priors as sp
from stream_priors.model.counts import GroupCounts
from stream_priors.results.formulas import class_fields

RANDOM = np.random.default_rng(0)
LABELS = RANDOM.choice([-3, 2, 10, 11], 2000, p=[0.6, 0.3, 0.09, 0.01])
WEIGHTS = RANDOM.exponential(size=2000)
COUNTS = np.unique(LABELS, return_counts=True)[1]


def fields(counts, alpha=0, confidence=0.95):
    totals, starts = array("q", [sum(counts)]), array("q", [0, len(counts)])
    group = GroupCounts((), totals, None, None, starts, None, array("q", counts), None)
    return {name: column.to_list() for name, column in class_fields(group, len(counts), alpha, confidence).items()}


@pytest.fixture
def estimate(tmp_path):
    return lambda columns, **options: sp.estimate(write_parquet(tmp_path / "data.parquet", columns), "y", **options)


@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_agreement_with_scikit_learn(estimate, weights):
    result = estimate({"y": LABELS, "w": WEIGHTS}, weight=None if weights is None else "w")
    model = GaussianNB().fit(WEIGHTS[:, None], LABELS, sample_weight=weights)
    balanced = compute_class_weight("balanced", classes=model.classes_, y=LABELS, sample_weight=weights)
    loss = log_loss(LABELS, np.tile(model.class_prior_, (2000, 1)), normalize=False, sample_weight=weights)
    assert (result.classes, result.counts) == (list(model.classes_), list(COUNTS))
    assert result.priors == pytest.approx(model.class_prior_, rel=1e-12)
    assert list(result.class_weight.values()) == pytest.approx(balanced, rel=1e-12)
    assert result.log_likelihood == pytest.approx(-loss, rel=1e-12)
    assert result.entropy == pytest.approx(stats.entropy(model.class_prior_), rel=1e-12)
    assert result.imbalance == pytest.approx(model.class_count_.max() / model.class_count_.min(), rel=1e-12)
    assert (result.lower == result.upper == [None] * 4) == (weights is not None)


def test_no_other_priors_are_more_likely(estimate):
    result = estimate({"y": LABELS})
    rivals = np.random.default_rng(1).dirichlet(COUNTS, 1000)
    assert 0 < result.log_likelihood - (np.log(rivals) @ COUNTS).max() < 0.1


@pytest.mark.parametrize("confidence", [0.5, 0.95, 0.9999])
@pytest.mark.parametrize(("count", "total"), [(0, 10), (10, 10), (7, 10), (1, 1), (1, 10**9), (2**33, 2**34)])
def test_the_wilson_interval(count, total, confidence):
    z, share = stats.norm.isf((1 - confidence) / 2), count / total
    # The ends are the shares from which the one that was seen is z standard errors away.
    ends = sorted(np.roots([1 + z * z / total, -(2 * share + z * z / total), share * share]))
    columns = fields([count, total - count], confidence=confidence)
    lower, upper = columns["lower"][0], columns["upper"][0]
    assert [lower, upper] == pytest.approx(ends, rel=1e-9, abs=0)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 2**60), min_size=1, max_size=6).filter(any), st.integers(0, 3))
def test_priors_are_rounded_once_however_large_the_counts(counts, alpha):
    k, total = len(counts), sum(counts)
    columns = fields(counts, alpha)
    assert columns["prior"] == [float(Fraction(count + alpha, total + k * alpha)) for count in counts]
    for count, lower, upper in zip(counts, columns["lower"], columns["upper"], strict=True):
        assert 0 <= lower <= count / total <= upper <= 1


def test_smoothing_gives_an_unseen_class_a_prior(estimate):
    result = estimate({"y": ["a", "a", "a", "b"]}, alpha=0.5, classes="c,a,b")
    assert result.priors == [1 / 11, 7 / 11, 3 / 11]
    assert result.class_weight == {"c": None, "a": 4 / 6, "b": 2}
    assert result.log_likelihood == pytest.approx(3 * np.log(7 / 11) + np.log(3 / 11))
    assert (result.imbalance, result.lower[0]) == (3, 0)
    assert result.upper[1] == pytest.approx(stats.binomtest(3, 4).proportion_ci(method="wilson").high)


@pytest.mark.parametrize("alpha", [0, 1])
def test_each_of_several_labels_is_a_coin_of_its_own(estimate, alpha):
    result = estimate({"y": [["a", "b", "a"], ["a"], ["a"], [], None]}, alpha=alpha)
    coins = stats.bernoulli((np.array([3, 1]) + alpha) / (4 + 2 * alpha))
    assert (result.total, result.missing, result.pos_weight) == (4, 1, {"a": 1 / 3, "b": 3})
    assert result.priors == pytest.approx(coins.mean())
    assert result.log_likelihood == pytest.approx(coins.logpmf([[1, 1], [1, 0], [1, 0], [0, 0]]).sum())
    assert result.entropy == pytest.approx(coins.entropy().sum())


def test_a_group_is_smoothed_over_all_classes_and_weighted_over_its_own(estimate):
    columns = {"y": ["a", "a", "b", "c", None], "g": [1, 1, 1, 2, 3]}
    first, _, empty = estimate(columns, by="g").groups
    assert (first.class_weight, empty.classes) == ({"a": 0.75, "b": 1.5}, [])
    first, _, empty = estimate(columns, by="g", alpha=1).groups
    assert (first.priors, empty.priors, empty.lower) == ([3 / 6, 2 / 6, 1 / 6], [1 / 3] * 3, [None] * 3)


def test_aggregated_rows_count_past_32_bits(estimate):
    result = estimate({"y": ["a", "a", "b"], "n": [2**53, 1, 2**32]}, count="n")
    assert (result.counts, result.total) == ([2**53 + 1, 2**32], 2**53 + 1 + 2**32)
    assert result.lower[1] < result.priors[1] < result.upper[1]
