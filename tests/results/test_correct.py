"""`correct`'s estimates and intervals, against their formulas, a general optimiser and simulations."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import binomtest

import stream_priors as sp
from benchmarks.correction import DESIGNS, Setting, compare_with_random, coverage, digit_errors
from stream_priors.results.correct.sample import solve_by_sample
from stream_priors.results.correct.validation import ErrorRates
from stream_priors.results.formulas import Z_95

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def result_of(counts):
    return sp.estimate({"y": np.arange(len(counts)), "n": counts}, "y", count="n")


def correct(counts, method, confusion, **options):
    """`confusion[j][k]` rows of class k are predicted as j."""
    predicted, truth = np.nonzero(confusion)
    rows = {"y": predicted, "t": truth, "n": np.array(confusion)[predicted, truth]}
    return sp.correct(result_of(counts), truth="t", count="n", **{method: rows}, **options)


def noisy_confusion(random, predictions, classes, rows=100):
    rates = 0.6 * np.eye(classes, predictions) + 0.4 * random.dirichlet(np.ones(predictions), classes)
    return random.multinomial(rows, rates).T


@pytest.mark.parametrize("positives", [0, 50, 87, 400, 930, 1000])
def test_two_classes_follow_rogan_and_gladen(positives):
    sensitivity, specificity = 0.9, 0.93
    expected = np.clip((positives / 1000 + specificity - 1) / (sensitivity + specificity - 1), 0, 1)
    found = correct([1000 - positives, positives], "validation", [[93, 5], [7, 45]])
    assert found.priors == pytest.approx([1 - expected, expected], abs=1e-12)
    assert found.uncorrected == pytest.approx([1 - positives / 1000, positives / 1000])
    assert found.lower[0] == pytest.approx(1 - found.upper[1])
    assert found.upper[1] - found.lower[1] > 0.03


@pytest.mark.parametrize("classes", [3, 7, 20])
def test_inside_the_simplex_it_is_the_adjusted_count(classes):
    random = np.random.default_rng(classes)
    confusion = noisy_confusion(random, classes, classes)
    rates = confusion / confusion.sum(axis=0)
    counts = random.multinomial(10**6, rates @ random.dirichlet(np.full(classes, 9)))
    expected = np.linalg.solve(rates, counts / 10**6)
    assert correct(counts, "validation", confusion).priors == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("predictions", "classes"), [(3, 3), (8, 8), (6, 2), (12, 5)])
def test_no_optimiser_finds_likelier_priors(predictions, classes):
    random = np.random.default_rng(predictions)
    confusion = noisy_confusion(random, predictions, classes, 1000)
    rates = confusion / confusion.sum(axis=0)
    counted = np.array([random.multinomial(n, random.dirichlet(np.full(predictions, 0.5))) for n in (1, 3, 50, 10**9)])
    found = ErrorRates(confusion.astype(float)).solve(counted.astype(float), Z_95)
    assert (found.prior == 0).any()
    assert (found.lower <= found.prior).all() and (found.prior <= found.upper).all()
    for prior, counts in zip(found.prior, counted, strict=True):

        def loss(theta, shares=counts / counts.sum()):  # noqa: B008
            return -shares @ np.log(rates @ theta / theta.sum() + 1e-300)

        other = minimize(loss, np.full(classes, 1 / classes), bounds=[(1e-12, 1)] * classes, tol=1e-14)
        assert prior.min() >= 0 and prior.sum() == pytest.approx(1)
        assert loss(prior) <= other.fun + 1e-12


def test_a_class_of_one_in_a_billion_is_not_rounded_away():
    found = correct([10**9, 0, 1], "validation", [[9, 1, 0], [1, 9, 0], [0, 0, 10]])
    assert found.priors == pytest.approx([1, 0, 1e-9], rel=1e-5)


def test_a_sample_weighs_each_prediction_by_its_share():
    found = correct([900, 60, 40], "sample", [[48, 2], [10, 40], [0, 5]], classes=[0, 1])
    assert found.priors[1] == pytest.approx(0.9 * 2 / 50 + 0.06 * 40 / 50 + 0.04)
    assert sum(found.priors) == pytest.approx(1)
    assert found.checked == [58, 47]


@pytest.mark.parametrize("confidence", [0.8, 0.99])
def test_a_constant_prediction_leaves_wilsons_interval(confidence):
    found = correct([10**6], "sample", [[4900, 100, 0]], classes=[0, 1, 2], confidence=confidence)
    for at, rows in enumerate([4900, 100, 0]):
        expected = binomtest(rows, 5000).proportion_ci(confidence, "wilson")
        assert (found.lower[at], found.upper[at]) == pytest.approx(expected, rel=1e-4, abs=1e-12)


@pytest.mark.parametrize("method", ["sample", "validation"])
def test_a_perfect_model_leaves_the_noise_of_the_count(method):
    found, counted = correct([700, 300], method, np.eye(2, dtype=int) * 10**7), result_of([700, 300])
    assert found.priors == pytest.approx(counted.priors)
    assert found.lower + found.upper == pytest.approx(counted.lower + counted.upper, abs=0.001)


def test_one_row_for_each_prediction_is_no_better_than_a_random_sample():
    found = solve_by_sample(np.eye(2)[[0] * 140 + [1] * 60], np.full(200, 1e6), Z_95)
    assert (found.lower[0, 1], found.upper[0, 1]) == pytest.approx(
        binomtest(60, 200).proportion_ci(0.95, "wilson"), 0.01
    )


def test_a_model_near_chance_gets_wide_intervals():
    found = correct([505, 495], "validation", [[52, 49], [48, 51]])
    assert (found.lower, found.upper) == ([0, 0], [1, 1])


def test_chance_among_many_predictions_does_not_pass_for_skill():
    random, rates = np.random.default_rng(0), np.repeat([[0.75, 0.25], [0.25, 0.75]], 15, axis=0) / 15
    counted, covered = 1e6 * rates @ [[0.98], [0.02]], 0
    for _ in range(100):
        found = ErrorRates(random.multinomial(250, rates.T).T.astype(float)).solve(counted.T, Z_95)
        covered += found.lower[0, 1] <= 0.02 <= found.upper[0, 1]
    assert covered >= 90


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize(("classes", "checked"), [(2, 5000), (20, 500)])
def test_the_intervals_cover_the_truth(design, classes, checked):
    covered, width = coverage(Setting(design, classes, 500 if design == "sparse" else checked, 0.8), 300)
    assert covered.mean() >= 0.93
    assert covered.min() >= 0.9
    if design in ("random", "strata", "recipe"):
        assert width < 1


@pytest.mark.parametrize("classes", [2, 5, 20])
def test_the_recipe_loses_to_random_rows_on_no_class(classes):
    assert compare_with_random(Setting("recipe", classes, 500, 0.8), 10_000).max() < 1.03  # the trials' own noise


def make_joint(classes, prior=None):
    """Return the chance of each prediction and class, for a model that is 90% right. By default, classes are skewed."""
    prior = 0.6 ** np.arange(classes) * ([5] + [1] * (classes - 1)) if prior is None else prior
    return (0.9 * np.eye(classes) + 0.1 * (1 - np.eye(classes)) / (classes - 1)) * prior / prior.sum()


def is_refused(joint, confusion):
    try:
        correct((10**6 * joint.sum(axis=1)).astype(int), "sample", confusion)
    except sp.DataError as error:
        assert "equally many rows of each true class" in str(error) and "use validation=" in str(error)
        return True
    return False


@pytest.mark.parametrize("rows", [[500] * 2, [300] * 3, [334, 333, 333], [50] * 10], ids=str)
def test_a_set_that_is_balanced_by_class_never_passes_silently(rows, recwarn):
    random, joint = np.random.default_rng(0), make_joint(len(rows))
    refused = sum(is_refused(joint, random.multinomial(rows, (joint / joint.sum(axis=0)).T).T) for _ in range(40))
    assert refused >= 35
    assert refused + sum("and of each prediction" in str(warning.message) for warning in recwarn) == 40


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
@pytest.mark.parametrize("classes", [2, 3, 10])
def test_a_balanced_sample_of_balanced_data_passes(classes):
    random, joint = np.random.default_rng(0), make_joint(classes, np.ones(classes))
    assert not any(is_refused(joint, random.multinomial(100, classes * joint.T).T) for _ in range(40))


def test_a_quota_of_each_prediction_that_happens_to_be_balanced_passes():
    with pytest.warns(sp.StreamPriorsWarning, match="and of each prediction.*validation="):
        assert correct([9000, 1000], "sample", [[90, 10], [10, 90]]).priors == pytest.approx([0.82, 0.18])
    with pytest.warns(sp.StreamPriorsWarning, match="and of each prediction"):  # the data have only 20 of the last
        correct([9000, 1000, 20], "sample", [[90, 10], [10, 90], [10, 10]], classes=[0, 1])
    rows = {"y": [0, 0, 1, 1, 1], "t": [0, 1, 0, 1, None], "n": [93, 7, 5, 91, 4]}  # four could not be labelled
    with pytest.warns(sp.StreamPriorsWarning):
        assert sp.correct(result_of([9000, 1000]), sample=rows, truth="t", count="n").checked == [98, 98]


@pytest.mark.parametrize("method", ["sample", "validation"])
def test_the_intervals_cover_all_rows_when_the_model_abstains_on_the_rare_class(method):
    random, found = np.random.default_rng(0), []
    rates = np.array([[0.89, 0.03], [0.06, 0.37], [0.05, 0.6]])
    joint, predictions = rates * [0.95, 0.05], [0, 1, None]
    for _ in range(100):
        counted = sp.estimate({"y": predictions, "n": random.multinomial(10**5, joint.sum(axis=1))}, "y", count="n")
        cells = random.multinomial(3000, (joint if method == "sample" else rates / 2).ravel())
        rows = {"y": [0, 0, 1, 1, None, None], "t": [0, 1] * 3, "n": cells}
        found.append(sp.correct(counted, truth="t", count="n", **{method: rows}))
    assert np.mean([one.priors[1] for one in found]) == pytest.approx(0.05, abs=0.002)
    assert sum(one.lower[1] <= 0.05 <= one.upper[1] < 0.08 for one in found) >= 90


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
def test_it_halves_the_error_of_counting_on_digits_with_a_skewed_mix():
    errors = digit_errors(600, 0.2, 10)
    assert max(errors["sample"], errors["validation"]) < errors["counting"] / 2


def test_a_thousand_classes_reach_the_maximum():
    random = np.random.default_rng(0)
    confusion = noisy_confusion(random, 1000, 1000, 30)
    rates, counts = confusion / 30, random.multinomial(10**7, random.dirichlet(np.ones(1000)))
    prior = ErrorRates(confusion.astype(float)).solve(counts[None].astype(float), Z_95).prior[0]
    gradient = counts / 10**7 / (rates @ prior) @ rates
    assert gradient[prior > 0] == pytest.approx(1) and (prior == 0).any() and gradient.max() < 1 + 1e-6


@pytest.mark.parametrize(("method", "classes"), [("validation", 1600), ("sample", 2300)])
def test_too_many_classes_are_refused(method, classes):
    rows = {"y": np.arange(classes), "t": np.arange(classes)}
    with pytest.raises(sp.DataError, match=f"{classes:,} classes are too many: the limit"):
        sp.correct(sp.estimate(rows, "y"), truth="t", **{method: rows})
