"""Reads a JSON result back. Only its counts and settings are read: the rest is worked out from them again."""

import json
from collections.abc import Sequence
from math import fsum, isclose
from operator import itemgetter
from typing import Any, NoReturn

from stream_priors.errors import DataError, UsageError
from stream_priors.model.counts import Input, Label, ScanStats, Stratum, Table
from stream_priors.results.estimate import FORMAT, MOST_WEIGHT, VERSION, Estimate
from stream_priors.rules.option_checks import fraction, smoothing, text

LABEL_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "float": (float, int),  # tools such as jq write 1.0 as 1
    "boolean": (bool,),
}
NULL = type(None)
MOST_ROWS = 2**63 - 1
HEAD = 4096


class Damaged(Exception):
    """Its text says what is wrong with the document."""


def read_estimate(path: str) -> Estimate:
    document = read_json(path)
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise not_a_result(path)
    try:
        version = member(document, "version", int)
        if version > VERSION:
            raise DataError(f"{path}: result format version {version} is newer than {VERSION}; upgrade stream-priors")
        require(version == VERSION, "'version' is unknown")
        return parse_estimate(document)
    except (Damaged, UsageError, UnicodeEncodeError, OverflowError) as error:
        raise DataError(f"{path}: the result is damaged ({error}); estimate it again") from None


def read_json(path: str) -> Any:
    try:
        with open(path, "rb") as file:
            head = file.read(HEAD)
            # A data file given by mistake may not fit in memory.
            if not head.decode(json.detect_encoding(head), "ignore").lstrip().startswith("{"):
                raise not_a_result(path)
            return json.loads(head + file.read(), parse_constant=not_strict)
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from None
    except RecursionError:
        raise DataError(f"{path}: the JSON is nested too deeply to be a stream-priors result") from None
    except ValueError as error:
        raise DataError(f"{path}: the JSON is damaged or cut short ({error}); estimate it again") from None


def not_strict(constant: str) -> NoReturn:
    raise ValueError(f"it holds {constant}")


def not_a_result(path: str) -> DataError:
    return DataError(f"{path} is not a stream-priors result; make one with 'stream-priors estimate ... -o FILE.json'")


def parse_estimate(document: dict[str, Any]) -> Estimate:
    options = parse_options(member(document, "options", dict))
    inputs, scan = items(document, "inputs", dict), member(document, "scan", dict)
    estimate = Estimate(
        text("label", member(document, "label", str)),
        smoothing("--alpha", member(document, "alpha", int, float)),
        fraction("--confidence", member(document, "confidence", float)),
        options,
        parse_table(document, tuple(options.get("by", ()))),
        [Input(member(i, "path", str), member(i, "version", str), tuple(items(i, "filters", str))) for i in inputs],
        ScanStats(*(member(scan, name, int) for name in ScanStats._fields)),
        items(document, "warnings", str),
    )
    if estimate.lists_unseen:  # a merge may be asked to list only the classes that each group has seen
        return estimate._replace(table=estimate.table._replace(groups=list(map(seen_only, estimate.table.groups))))
    return estimate


def parse_options(stored: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for name in stored:
        if name in ("by", "where", "missing", "classes"):
            options[name] = items(stored, name, str)
        elif name in ("weight", "count", "label_separator"):
            options[name] = member(stored, name, str)
        else:
            require(name == "map", f"the option {name[:40]!r} is unknown")
            options[name] = member(stored, name, dict)
            check_types(name, list(options[name].values()), str)
    check_distinct("by", options.get("by", ()))
    return options


def parse_table(document: dict[str, Any], by: tuple[str, ...]) -> Table:
    label_type, multi_label = member(document, "label_type", str), member(document, "multi_label", bool)
    require(label_type in LABEL_TYPES, "'label_type' is unknown")
    classes = items(document, "classes", dict)
    labels = column(classes, "label", *LABEL_TYPES[label_type])
    if label_type == "float":
        labels = list(map(float, labels))
    check_distinct("label", labels)
    names = column(classes, "name", str, NULL) if classes and "name" in classes[0] else None
    weighted = member(document, "total_weight", int, float, NULL) is not None
    overall = parse_stratum(document, (), range(len(labels)), weighted, multi_label)
    table = Table(labels, label_type, multi_label, overall, by, (), names)
    groups = parse_groups(items(document, "groups", dict), table)
    keys = [value for group in groups for value in group.key]
    "".join([item for item in (*labels, *by, *keys, *(names or ())) if type(item) is str]).encode()  # no surrogates
    return table._replace(groups=groups)


def parse_groups(stored: list[dict[str, Any]], table: Table) -> list[Stratum]:
    require(bool(table.by or not stored), "there are groups but no 'by' option")
    position = {label: at for at, label in enumerate(table.labels)}
    groups, sums = [], [0] * len(position)
    for entry in stored:
        key = member(entry, "key", dict)
        values = tuple([member(key, name, str, int, float, bool, NULL) for name in table.by])
        labels = column(items(entry, "classes", dict), "label", *LABEL_TYPES[table.label_type])
        classes = [position.get(label, -1) for label in labels]
        require(classes == sorted(set(classes) - {-1}), "a group's classes are not those of the result")
        group = parse_stratum(entry, values, classes, table.overall.weights is not None, table.multi_label)
        for at, count in zip(classes, group.counts, strict=True):
            sums[at] += count
        groups.append(group)
    check_distinct("key", [group.key for group in groups])
    for values in zip(*(group.key for group in groups), strict=True):
        kinds = set(map(type, values)) - {NULL}
        require(len(kinds) <= 1 or kinds == {int, float}, "a group key mixes types")
    found = sums, sum(group.total for group in groups), sum(group.missing for group in groups)
    expected = table.overall.counts, table.overall.total, table.overall.missing
    require(not table.by or found == expected, "the groups do not add up to the whole")
    return groups


def parse_stratum(
    entry: dict[str, Any], key: tuple[Label | None, ...], classes: Sequence[int], weighted: bool, multi_label: bool
) -> Stratum:
    total, missing = member(entry, "total", int), member(entry, "missing", int)
    require(min(total, missing) >= 0, "a count is negative")
    require(total + missing == member(entry, "rows", int) <= MOST_ROWS, "'rows' is not 'total' plus 'missing'")
    counts = column(entry["classes"], "count", int)
    require(min(counts, default=0) >= 0, "a count is negative")
    require(max(counts, default=0) <= total if multi_label else sum(counts) == total, "the counts do not fit 'total'")
    if not weighted:
        return Stratum(key, total, missing, None, classes, counts, None)
    total_weight = float(member(entry, "total_weight", int, float))
    weights = list(map(float, column(entry["classes"], "weight", int, float)))
    require(all(0 <= weight <= MOST_WEIGHT for weight in (total_weight, *weights)), "a weight is out of range")
    needed = max([total_weight, *weights]) if multi_label else fsum(weights)
    require(isclose(needed, total_weight, rel_tol=1e-4), "the weights do not fit 'total_weight'")
    return Stratum(key, total, missing, total_weight, classes, counts, weights)


def seen_only(group: Stratum) -> Stratum:
    def seen(values: Sequence[Any]) -> list[Any]:
        return [value for value, count in zip(values, group.counts, strict=True) if count]

    weights = None if group.weights is None else seen(group.weights)
    return group._replace(classes=seen(group.classes), counts=seen(group.counts), weights=weights)


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise Damaged(problem)


def member(entry: dict[str, Any], name: str, *types: type) -> Any:
    if type(value := entry.get(name, ...)) not in types:
        raise Damaged(f"{name!r} is absent or of the wrong type")
    return value


def items(entry: dict[str, Any], name: str, *types: type) -> list[Any]:
    return check_types(name, member(entry, name, list), *types)


def column(entries: list[dict[str, Any]], name: str, *types: type) -> list[Any]:
    try:
        return check_types(name, list(map(itemgetter(name), entries)), *types)
    except KeyError:
        raise Damaged(f"a class has no {name!r}") from None


def check_types(name: str, values: list[Any], *types: type) -> list[Any]:
    if not set(map(type, values)).issubset(types):
        raise Damaged(f"a value of {name!r} is of the wrong type")
    return values


def check_distinct(name: str, values: Sequence[object]) -> None:
    require(len(set(values)) == len(values), f"a value of {name!r} stands twice")
