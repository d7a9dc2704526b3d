"""The figures of "Items" in docs/method.md: how often the intervals of `--lists items` hold the truth, and their width.

Usage: python -m benchmarks.items [TRIALS]
"""

import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.stats import binomtest

import stream_priors as sp
from stream_priors.results.formulas import Z_95


class Setting(NamedTuple):
    title: str
    draw: Callable[[Generator], Any]  # the rows of one sample
    truth: float  # the prior of class 1


class Figures(NamedTuple):
    covered: float
    width: float  # the mean, over the width that the estimates' true spread calls for
    covered_if_independent: float  # by Wilson's interval on the items


def masks(random: Generator, images: int = 200, chance: float = 0.3) -> Any:
    """Images of 1,024 pixels. With this `chance`, an object covers 20 to 599 of them."""
    areas = (random.random(images) < chance) * random.integers(20, 600, images)
    return (np.arange(1024) < areas[:, None]).astype(np.uint8)


def boxes(random: Generator, images: int = 1000) -> Any:
    """Four cars in an image on average, and in one image of 50 a flock of 5 to 39 birds."""
    cars, birds = random.poisson(4, images), (random.random(images) < 0.02) * random.integers(5, 40, images)
    return [[0] * car_count + [1] * bird_count for car_count, bird_count in zip(cars, birds, strict=True)]


def tokens(random: Generator, is_clustered: bool = True, padded_to: int = 62, sentences: int = 500) -> Any:
    """Sentences of 5 to 62 tags, padded with -100. A tenth are 1; if `is_clustered`, each sentence has its own rate."""
    rates = random.beta(0.3, 2.7, (sentences, 1)) if is_clustered else 0.1
    tags = np.full((sentences, padded_to), -100, np.int8)
    is_tag = np.arange(62) < random.integers(5, 63, (sentences, 1))
    tags[:, :62] = np.where(is_tag, random.random((sentences, 62)) < rates, -100)
    return tags


def whole_rows(random: Generator, rows: int = 300) -> Any:
    """Rows of 1 to 99 items, all of one class. The bound has no slack here."""
    sizes, classes = random.integers(1, 100, (rows, 1)), random.random((rows, 1)) < 0.2
    return np.where(np.arange(99) < sizes, classes, -100)


SETTINGS = {
    "masks": Setting("200 masks, an object in 30%", masks, 0.3 * 309.5 / 1024),
    "rare masks": Setting("200 masks, an object in 1%", lambda random: masks(random, chance=0.01), 3.095 / 1024),
    "boxes": Setting("1,000 images of boxes, a flock in 2%", boxes, 0.44 / 4.44),
    "tokens": Setting("500 sentences, each with its own rate", tokens, 0.1),
    "padded": Setting("the same, padded to 512 with −100", lambda random: tokens(random, padded_to=512), 0.1),
    "independent": Setting("500 sentences of independent tags", lambda random: tokens(random, False), 0.1),
    "whole rows": Setting("300 rows, each all of one class", whole_rows, 0.2),
}


def measure(setting: Setting, trials: int) -> Figures:
    random, found = np.random.default_rng(0), []
    for _ in range(trials):
        result = sp.Counts(lists="items").update(setting.draw(random)).estimate(classes=[0, 1])
        plain = binomtest(result.counts[1], result.total).proportion_ci(method="wilson")
        found.append((result.priors[1], result.lower[1], result.upper[1], plain.low, plain.high))
    priors, lower, upper, plain_lower, plain_upper = np.array(found).T
    return Figures(
        ((lower <= setting.truth) & (setting.truth <= upper)).mean(),
        (upper - lower).mean() / (2 * Z_95 * priors.std()),
        ((plain_lower <= setting.truth) & (setting.truth <= plain_upper)).mean(),
    )


if __name__ == "__main__":
    print("| Rows | Coverage | Width | Coverage if items were independent |\n|---|---|---|---|")
    for setting in SETTINGS.values():
        figures = measure(setting, int(sys.argv[1]) if len(sys.argv) > 1 else 2000)
        print(f"| {setting.title} | {figures[0]:.1%} | {figures[1]:.1f} | {figures[2]:.1%} |", flush=True)
