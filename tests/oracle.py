"""Counts rows in the plainest way, for any shape of label and any options, to hold the product to.

Both `plain_count` and `summarise` give a Counter by (group, what, field), with no zeros. The group () is all rows.
"""

import operator
import warnings
from collections import Counter
from fnmatch import fnmatchcase

import stream_priors as sp

TESTS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
MISSING, TOTAL = "missing rows", "labelled rows"


def plain_count(rows, by=(), where=(), computed=None, **options):
    """Rows are dicts, and the options are those of `estimate`. The label is `y` unless they name another.

    A test is (column, sign, value), or text. `computed` has a function of a row for each such text and derived column.
    """

    def value(row, name):
        return computed[name](row) if name in (computed or ()) else row[name]

    def passes(row, test):
        if isinstance(test, str):
            return value(row, test)
        name, sign, limit = test
        return row[name] is not None and TESTS[sign](row[name], limit)

    sums = Counter()
    for row in rows:
        if not all(passes(row, test) for test in as_list(where)):
            continue
        times = row[options["count"]] if options.get("count") else 1
        cell = row if "label_columns" in options else value(row, options.get("label", "y"))
        for group in {(), tuple(value(row, name) for name in as_list(by))}:
            for observation in observe(cell, options):
                if observation is None:
                    sums[group, MISSING, "count"] += times
                    continue
                present, unknown = observation
                weight = row[options["weight"]] if options.get("weight") else 0
                for label in TOTAL, *present:
                    sums[group, label, "count"] += times
                    sums[group, label, "weight"] += weight
                for label in unknown:
                    sums[group, label, "missing"] += times
                    sums[group, label, "missing_weight"] += weight
    if not options.get("alpha"):
        add_priors(sums, *(("weight", "missing_weight") if options.get("weight") else ("count", "missing")))
    return +sums


def add_priors(sums, mass, unknown):
    for group, label, field in list(+sums):
        if field == mass and label not in (MISSING, TOTAL):
            prior = sums[group, label, mass] / (sums[group, TOTAL, mass] - sums[group, label, unknown])
            sums[group, label, "prior"] = round(prior, 9)


def observe(cell, options):
    """A row's observations. Each is None if it is missing, or else the classes that it has and that it leaves open."""

    def relabel(label):
        renames = {None if old == "" else old: new for old, new in options.get("map", {}).items()}
        if label == options.get("missing") or (mode == "items" and label == -100):
            label = None
        return renames.get(label, label)

    mode = options.get("lists") or ("set" if isinstance(cell, list) else None)
    if "label_columns" in options:
        cells = {name: relabel(cell[name]) for name in cell if fnmatchcase(name, options["label_columns"])}
    elif mode is None or mode == "items":
        labels = map(relabel, [cell] if mode is None else leaves(cell or []))
        return [None if label is None else ([label], []) for label in labels]
    elif cell is None:
        return [None]
    elif mode == "set":
        return [(set(map(relabel, leaves(cell))) - {None}, [])]
    else:
        cells = dict(zip(options.get("classes", range(len(cell))), map(relabel, cell), strict=True))
    return [([name for name in cells if cells[name]], [name for name in cells if cells[name] is None])]


class Nested(list):
    """A list of lists, in which None is a null list and not a null item."""


def leaves(items):
    for item in items:
        if isinstance(item, list):
            yield from leaves(item)
        elif item is not None or not isinstance(items, Nested):
            yield item


def as_list(value):
    return [value] if isinstance(value, str) else value


def summarise(result):
    """A result in the form of `plain_count`."""
    document, sums = result if isinstance(result, dict) else result.to_dict(), Counter()
    for one in document, *document["groups"]:
        group = tuple(one.get("key", {}).values())
        sums[group, MISSING, "count"], sums[group, TOTAL, "count"] = one["missing"], one["total"]
        sums[group, TOTAL, "weight"] = one.get("total_weight") or 0
        for entry in one["classes"]:
            for field in "count", "weight", "missing", "missing_weight":
                sums[group, entry["label"], field] = entry.get(field, 0)
            sums[group, entry["label"], "prior"] = 0 if document["alpha"] else round(entry["prior"] or 0, 9)
    return +sums


def our_count(source, by=(), where=(), **options):
    """The product's answer to the same question, for the label `y` and tests that are (column, sign, value)."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sp.StreamPriorsWarning)
        tests = [" ".join(map(str, test)) for test in where]
        return summarise(sp.estimate(source, label="y", by=by, where=tests, min_rows=0, **options))
