"""Counts rows in the plainest way, to hold the kernels to."""

import operator
import warnings
from collections import Counter

import stream_priors as sp

TESTS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MISSING, TOTAL = "missing rows", "labelled rows"


def plain_count(rows, by=(), weight=None, count=None, where=()):
    """The counts and the weights by (group, label). Rows are dicts, with the label in `y`."""
    counts, weights = Counter(), Counter()
    for row in rows:
        if not all(row[name] is not None and TESTS[sign](row[name], value) for name, sign, value in where):
            continue
        key, label, times = tuple(row[name] for name in by), row["y"], row[count] if count else 1
        if label is None:
            counts[key, MISSING] += times
            continue
        for one in (set(label) - {None} if isinstance(label, list) else {label}) | {TOTAL}:
            counts[key, one] += times
            weights[key, one] += row[weight] if weight else 0
    return +counts, +weights


def our_count(source, by=(), where=(), **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sp.StreamPriorsWarning)
        tests = [" ".join(map(str, test)) for test in where]
        result = sp.estimate(source, label="y", by=by, where=tests, min_rows=0, **options)
    counts, weights = Counter(), Counter()
    for group in result.groups if by else [result]:
        key = tuple(group.key.values()) if by else ()
        counts[key, MISSING], counts[key, TOTAL] = group.missing, group.total
        weights[key, TOTAL] = group.total_weight or 0
        for at, label in enumerate(group.classes):
            counts[key, label], weights[key, label] = group.counts[at], group.weights[at] if group.weights else 0
    return +counts, +weights
