"""Says how many items count as one independent draw, in a result of `--lists items`.

A share's design effect is N divided by its effective number of draws, so it is 1 or more. Divide both N_k and N by it,
and the formulas for independent rows hold. docs/method.md gives the method, under "Items".

Each function returns None if the rows are independent, and NaNs if `groups.lacks_length_sums`.
"""

from array import array
from itertools import pairwise
from math import fsum
from operator import add

from stream_priors.kernels.result.collate import group_of_each_class, take, zeros
from stream_priors.kernels.result.draws import bound_effects
from stream_priors.model.counts import Floats, GroupCounts


def class_design_effects(groups: GroupCounts) -> Floats | None:
    """Return the design effect of each class in `groups.counts`."""
    if groups.length_sums is None:
        return None
    total_sums, owners = add_length_sums(groups.length_sums, groups), group_of_each_class(groups.starts)
    effects: Floats = bound_effects(
        groups.counts, groups.length_sums, take(groups.totals, owners), take(total_sums, owners)
    )
    return effects


def missing_design_effects(groups: GroupCounts) -> Floats | None:
    """Return the design effect of each group's share of missing items."""
    if groups.length_sums is None or groups.missing_length_sums is None:
        return None
    total_sums = add_length_sums(groups.length_sums, groups)
    all_sums = array("d", map(add, total_sums, groups.missing_length_sums, strict=True))
    effects: Floats = bound_effects(groups.missing, groups.missing_length_sums, groups.all_rows(), all_sums)
    return effects


def unlisted_design_effects(groups: GroupCounts) -> Floats | None:
    """Return each group's design effect for a class that has no items in it: W / N."""
    if groups.length_sums is None:
        return None
    total_sums = add_length_sums(groups.length_sums, groups)
    effects: Floats = bound_effects(zeros("q", groups.size), zeros("d", groups.size), groups.totals, total_sums)
    return effects


def add_length_sums(length_sums: Floats, groups: GroupCounts) -> Floats:
    """Return each group's W: the total of its classes' `length_sums`."""
    return array("d", (fsum(length_sums[start:end]) for start, end in pairwise(groups.starts)))
