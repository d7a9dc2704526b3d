"""The figures of docs/correct.md: how often `correct`'s intervals hold the truth, and its error on real data.

Usage: OPENBLAS_NUM_THREADS=1 python -m benchmarks.correction [TRIALS]
"""

import sys
import warnings
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import stream_priors as sp
from stream_priors.results.correct.sample import Floats, Shares, solve_by_sample
from stream_priors.results.correct.validation import ErrorRates
from stream_priors.results.formulas import Z_95

RARE = 0.02
DESIGNS = {
    "random": "`--sample`, at random",
    "strata": "`--sample`, so many for each prediction",
    "sparse": "`--sample`, two rows for each of many predictions",
    "balanced": "`--validation`, equal classes",
    "reversed": "`--validation`, the class mix reversed",
    "small": "`--validation`, a group of 100 rows",
    "finer": "`--validation`, five predictions for each class",
    "recipe": "`--sample`, by the recipe",
}


class Setting(NamedTuple):
    design: str
    classes: int
    checked: int
    accuracy: float


class Coverage(NamedTuple):
    covered: Floats  # for each class, the share of the trials
    width: float  # the mean, over that of Wilson intervals on as many random checked rows alone


def population(setting: Setting, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Priors with one rare class and none rarer, and the rates of a model whose errors are uneven."""
    k = setting.classes
    prior = np.sort(RARE + (1 - k * RARE) * np.append(0, random.dirichlet(np.full(k - 1, 0.5))))
    rates = np.eye(k) * setting.accuracy
    rates.T[~np.eye(k, dtype=bool)] = (1 - setting.accuracy) * random.dirichlet(np.ones(k - 1), k).ravel()
    if parts := {"finer": 5, "sparse": setting.checked // 2 // k}.get(setting.design):
        rates = (rates[:, None] * random.dirichlet(np.full(parts, 5), (k, k)).transpose(0, 2, 1)).reshape(-1, k)
    return prior, rates


def allot_rows(setting: Setting, shares: Floats) -> NDArray[np.int64]:
    """Return the rows to check for each prediction: its share of them by the page's recipe, or else equally many."""
    if setting.design == "recipe":
        return np.ceil(setting.checked * shares).astype(np.int64)
    return np.full(len(shares), setting.checked // len(shares))


def trial(setting: Setting, prior: Floats, rates: Floats, random: np.random.Generator) -> Shares | None:
    """None where the checked rows leave out a class or a prediction, or cannot tell two classes apart."""
    design, classes, checked, _ = setting
    joint = rates * prior
    counted = random.multinomial(100 if design == "small" else 10**6, joint.sum(axis=1)).astype(float)
    if design in ("strata", "sparse", "recipe"):
        confusion = random.multinomial(allot_rows(setting, joint.sum(axis=1)), joint / joint.sum(axis=1, keepdims=True))
    else:
        mix = {"random": prior, "reversed": prior[::-1]}.get(design, 1 / classes)
        confusion = random.multinomial(checked, (rates * mix).ravel()).reshape(rates.shape)
    if not confusion.any(axis=1).all():
        return None
    if "--sample" in DESIGNS[design]:
        return solve_by_sample(confusion[counted > 0].astype(float), counted[counted > 0], Z_95)
    if not confusion.any(axis=0).all() or len((model := ErrorRates(confusion.astype(float))).confounded):
        return None
    return model.solve(counted[None], Z_95)


def coverage(setting: Setting, trials: int) -> Coverage:
    random = np.random.default_rng([list(DESIGNS).index(setting.design), *setting[1:3], int(setting.accuracy * 100)])
    prior, rates = population(setting, random)
    found = filter(None, (trial(setting, prior, rates, random) for _ in range(trials)))
    _, lower, upper = map(np.concatenate, zip(*found, strict=True))
    n = setting.checked
    alone = 2 * Z_95 * np.sqrt(n * prior * (1 - prior) + Z_95**2 / 4) / (n + Z_95**2)
    return Coverage(((lower <= prior) & (prior <= upper)).mean(axis=0), (upper - lower).mean() / alone.mean())


def compare_with_random(setting: Setting, trials: int) -> Floats:
    """Return each class's root mean square error when rows are drawn by prediction, over that of as many random rows.

    Both samples are corrected as `--sample` does it.
    """
    random = np.random.default_rng([*setting[1:3], int(setting.accuracy * 100)])
    prior, rates = population(setting, random)
    joint = rates * prior
    shares = joint.sum(axis=1, keepdims=True)
    rows = allot_rows(setting, shares[:, 0])

    def measure_error(confusions: NDArray[np.int64]) -> Floats:
        checked = confusions.sum(axis=2, keepdims=True)
        weights = shares * (checked > 0)
        found = (weights * confusions / checked.clip(min=1)).sum(axis=1) / weights.sum(axis=1)
        return np.sqrt(((found - prior) ** 2).mean(axis=0))

    by_prediction = random.multinomial(rows, joint / shares, (trials, len(rows)))
    at_random = random.multinomial(rows.sum(), joint.ravel(), trials).reshape(by_prediction.shape)
    return measure_error(by_prediction) / measure_error(at_random)


def list_settings(design: str) -> list[Setting]:
    return [Setting(design, *rest) for rest in product((2, 5, 20), (500, 5000), (0.8, 0.95))]


def recipe_table(trials: int) -> Iterator[str]:
    yield "| Checked rows | Error, mean | Best class | Worst class |\n|---|---|---|---|"
    for design in "recipe", "strata":
        ratios = np.concatenate([compare_with_random(setting, trials) for setting in list_settings(design)])
        yield f"| {DESIGNS[design]} | {ratios.mean():.2f} | {ratios.min():.2f} | {ratios.max():.2f} |"


def digit_errors(training: int, evenness: float, trials: int) -> dict[str, float]:
    """The mean absolute error of a prior. Of the images that do not train, half validate and half are the data."""
    from sklearn.datasets import load_digits
    from sklearn.naive_bayes import GaussianNB

    images, digits = load_digits(return_X_y=True)
    random = np.random.default_rng(0)
    errors: dict[str, list[float]] = {"accuracy": [], "counting": [], "validation": [], "sample": []}
    for _ in range(trials):
        train, held_out, pool = np.split(random.permutation(len(digits)), [training, (training + len(digits)) // 2])
        predicted = GaussianNB().fit(images[train], digits[train]).predict(images)
        chances = (random.dirichlet(np.full(10, evenness)) / np.bincount(digits[pool]))[digits[pool]]
        data = random.choice(pool, 20_000, p=chances)
        truth, result = np.bincount(digits[data], minlength=10) / len(data), sp.estimate({"y": predicted[data]}, "y")
        for name, rows in ("validation", held_out), ("sample", data[: len(held_out)]):
            checked = {name: {"y": predicted[rows], "digit": digits[rows]}}
            errors[name].append(
                abs(sp.correct(result, truth="digit", classes=range(10), **checked).priors - truth).mean()
            )
        errors["accuracy"].append((predicted[pool] == digits[pool]).mean())
        errors["counting"].append(abs(np.bincount(predicted[data], minlength=10) / len(data) - truth).mean())
    return {name: float(np.mean(own)) for name, own in errors.items()}


def table(trials: int) -> Iterator[str]:
    yield "| Checked rows | Mean coverage | Worst setting | Worst class | Width at 80% |\n|---|---|---|---|---|"
    for design, title in DESIGNS.items():
        found = {setting: coverage(setting, trials) for setting in list_settings(design)}
        means = [one.covered.mean() for one in found.values()]
        widths = [one.width for setting, one in found.items() if setting.accuracy == 0.8]
        worst = min(one.covered.min() for one in found.values())
        width = f"{min(widths):.2f} to {max(widths):.2f}" if "--sample" in title else ""
        yield f"| {title} | {np.mean(means):.1%} | {min(means):.1%} | {worst:.1%} | {width} |"


if __name__ == "__main__":
    for line in table(int(sys.argv[1]) if len(sys.argv) > 1 else 1000):
        print(line, flush=True)
    print("", *recipe_table(50_000), sep="\n")
    warnings.simplefilter("ignore", sp.StreamPriorsWarning)
    print("\n| Training images | Dirichlet | Accuracy | Counting | `--validation` | `--sample` |")
    print("|---" * 6 + "|")
    for training, evenness in (200, 1), (600, 1), (600, 0.2):
        accuracy, *errors = digit_errors(training, evenness, 50).values()
        print(f"| {training} | {evenness} | {accuracy:.0%} |", *(f"{error:.4f} |" for error in errors))
