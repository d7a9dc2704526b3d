"""These functions apply the formulas of docs/method.md to arrays of classes.

Each reads its arguments and returns new arrays, in which NaN stands for a value that does not exist.
"""

from typing import Any

import cython
from cython.cimports.libc.math import INFINITY, NAN, isnan, sqrt
from cython.cimports.stream_priors.kernels.base.bits import i64
from cython.cimports.stream_priors.kernels.base.views import F64View, I64View

from stream_priors.kernels.result.collate import zeros

EXACT = cython.declare(cython.double, 2.0**53)  # a double holds every whole number below it


def count_seen_classes(counts: I64View, starts: I64View) -> Any:
    """Return, for each class of each group, how many classes have rows in that group."""
    result = zeros("q", len(counts))
    seen: I64View = result
    for group in range(len(starts) - 1):
        found: i64 = 0
        for i in range(starts[group], starts[group + 1]):
            found += counts[i] > 0
        for i in range(starts[group], starts[group + 1]):
            seen[i] = found
    return result


def priors_and_weights(
    masses: Any, totals: Any, sizes: I64View, seen: I64View, alpha: Any, multi_label: cython.bint
) -> Any:
    """Return each class's prior, and its class weight or, with `multi_label`, its positive weight.

    `masses`, `totals` and `sizes` have each class's N_k, N and K. The first two are both counts or both weights.
    `alpha` is the smoothing that is added to each class. The K of a class weight is `seen`: the classes with rows.
    """
    result = zeros("d", len(sizes)), zeros("d", len(sizes))
    priors: F64View = result[0]
    balances: F64View = result[1]
    parts: F64View = as_doubles(masses)
    wholes: F64View = as_doubles(totals)
    added: cython.double = alpha
    for i in range(len(sizes)):
        part, whole = parts[i], wholes[i]
        outcomes: i64 = 2 if multi_label else sizes[i]
        smoothed = whole + added * outcomes
        if smoothed < EXACT:
            priors[i] = (part + added) / smoothed if smoothed else NAN
        else:  # Python divides whole numbers of any size with one rounding
            priors[i] = (masses[i] + alpha) / (totals[i] + alpha * outcomes)
        if part > whole:  # sums of weights can round past their total
            priors[i] = 1
        balance = max(whole - part, 0.0) / part if multi_label else whole / (seen[i] * part)
        balances[i] = balance if part and balance < INFINITY else NAN
    return result


def wilson(counts: I64View, totals: I64View, z_score: cython.double, effects: F64View = None) -> Any:
    """Return the lower and upper ends of the Wilson score interval of each count over its total.

    `effects` has each one's design effect, unless the rows are independent.
    """
    result = zeros("d", len(counts)), zeros("d", len(counts))
    lowers: F64View = result[0]
    uppers: F64View = result[1]
    for i in range(len(counts)):
        z = z_score if effects is None else z_score * sqrt(effects[i])  # the same as dividing both counts by the effect
        square = z * z
        count: cython.double = counts[i]
        total: cython.double = totals[i]
        if not total or isnan(z):
            lowers[i] = uppers[i] = NAN
            continue
        centre, spread = count + square / 2, z * sqrt(count * (totals[i] - counts[i]) / total + square / 4)
        share: cython.double = count / total
        if total >= EXACT:
            share = cython.cast(object, counts[i]) / cython.cast(object, totals[i])
        lower, upper = (centre - spread) / (total + square), (centre + spread) / (total + square)
        # Rounding can leave the share just outside its own interval, or an end just outside 0 to 1.
        lowers[i] = lower if 0 < lower < share else share
        if upper < share:
            uppers[i] = share
        else:
            uppers[i] = upper if upper < 1 else 1.0
    return result


def as_doubles(numbers: Any) -> Any:
    """Return an array of int64 or of doubles as an array of doubles."""
    if numbers.typecode == "d":
        return numbers
    result = zeros("d", len(numbers))
    integers: I64View = numbers
    doubles: F64View = result
    for i in range(len(integers)):
        doubles[i] = integers[i]
    return result
