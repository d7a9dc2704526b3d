"""The formulas: from counts to priors, intervals, class weights and the figures that sum a result up."""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from math import fsum, inf, log, sqrt
from typing import Any, NamedTuple

Fields = tuple[float | None, ...]

Z_95 = 1.9599639845400536


class Summary(NamedTuple):
    log_likelihood: float
    entropy: float
    imbalance: float | None


class Formulas:
    """The formulas for K classes. They take plain numbers, so any group, or SQL, can use them."""

    def __init__(
        self, k: int, alpha: float = 0, confidence: float = 0.95, *, multi_label: bool = False, weighted: bool = False
    ) -> None:
        self.k, self.alpha, self.multi_label, self.weighted = k, alpha, multi_label, weighted
        self.pseudo_total = alpha * (2 if multi_label else k)
        self.z = normal_quantile(confidence)
        self.names = (
            *(("count", "weight") if weighted else ("count",)),
            *("prior", "lower", "upper", "pos_weight" if multi_label else "class_weight"),
        )

    def prior(self, mass: float, total: float) -> float | None:
        """`mass` is a class's count, or its weight. A group with nothing in it has no prior unless it is smoothed."""
        whole = total + self.pseudo_total
        if not whole:
            return None
        return (mass + self.alpha) / whole if mass <= total else 1.0  # sums of weights can round past their total

    def balance(self, mass: float, total: float) -> float | None:
        """The class weight, or the positive weight of one label among several."""
        if not mass:
            return None
        weight = max(total - mass, 0) / mass if self.multi_label else total / (self.k * mass)
        return weight if weight < inf else None

    def fields(self, count: int, total: int) -> Fields:
        """One class's values for `names`."""
        lower, upper = wilson(count, total, self.z) if total else (None, None)
        return count, self.prior(count, total), lower, upper, self.balance(count, total)

    def weighted_fields(self, count: int, weight: float, total_weight: float) -> Fields:
        return count, weight, self.prior(weight, total_weight), None, None, self.balance(weight, total_weight)

    def columns(
        self,
        counts: Sequence[int],
        total: int,
        weights: Sequence[float] | None = None,
        total_weight: float | None = None,
    ) -> dict[str, list[Any]]:
        """A list for each of `names`, aligned with `counts`."""
        if weights is None or total_weight is None:
            distinct = {count: self.fields(count, total) for count in set(counts)}
            rows = list(map(distinct.__getitem__, counts))
        else:
            rows = list(map(self.weighted_fields, counts, weights, repeat(total_weight)))
        return {name: [row[at] for row in rows] for at, name in enumerate(self.names)}

    def summary(self, masses: Sequence[float], total: float) -> Summary:
        """`fsum` rounds once, so the order of the classes cannot change a bit of these."""
        repeats = Counter(masses)
        seen = repeats.keys() - {0}
        imbalance = max(seen) / min(seen) if seen else inf
        outcomes = list(repeats.items())
        if self.multi_label:
            outcomes += [(max(total - mass, 0), times) for mass, times in repeats.items()]
        terms = [(mass, prior, times * log(prior)) for mass, times in outcomes if (prior := self.prior(mass, total))]
        return Summary(
            log_likelihood=fsum([mass * logs for mass, _, logs in terms]) + 0.0,
            entropy=0.0 - fsum([prior * logs for _, prior, logs in terms]),
            imbalance=imbalance if imbalance < inf else None,
        )


def wilson(count: int, total: int, z: float) -> tuple[float, float]:
    """The Wilson score interval of count / total."""
    square = z * z
    centre = count + square / 2
    spread = z * sqrt(count * (total - count) / total + square / 4)
    share, lower, upper = count / total, (centre - spread) / (total + square), (centre + spread) / (total + square)
    # Rounding can leave the share just outside its own interval, or an end just outside 0 to 1.
    return lower if 0 < lower < share else share, share if upper < share else upper if upper < 1 else 1.0


def normal_quantile(confidence: float) -> float:
    """The z that leaves `confidence` of a standard normal between -z and z."""
    if confidence == 0.95:  # importing `statistics` takes longer than counting a small file
        return Z_95
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - confidence) / 2)
