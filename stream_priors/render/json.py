"""Strict JSON in ASCII, with a line for each class, written as a stream."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice, starmap
from json import dumps
from json.encoder import encode_basestring_ascii as string
from math import isfinite, isnan
from numbers import Number
from operator import add
from typing import Any

from stream_priors.model.counts import Table
from stream_priors.render.fields import BATCH, FieldCache, batches, blocks, number_writer
from stream_priors.results.estimate import FORMAT, VERSION, Estimate
from stream_priors.results.formulas import Fields


def value(item: object) -> str:
    if isinstance(item, str):
        return string(item)
    if type(item) is int:
        return str(item)
    if isinstance(item, float) and not isfinite(item):
        # JSON has no word for infinity, but parsers round these numbers to it.
        return "null" if isnan(item) else "1e999" if item > 0 else "-1e999"
    if isinstance(item, dict):
        return "{" + ", ".join([f"{string(str(key))}: {value(inner)}" for key, inner in item.items()]) + "}"
    if isinstance(item, list | tuple):
        return "[" + ", ".join(map(value, item)) + "]"
    if item is None or isinstance(item, bool | float):
        return dumps(item)
    return plain(item) if isinstance(item, Number) else string(plain(item))


def plain(item: Any) -> str:
    """Any value as text. A query can return dates, decimals, bytes and nested values."""
    if isinstance(item, bool | dict | list | tuple):
        return value(item)
    if isinstance(item, bytes):
        return repr(item)[2:-1]
    return str(item.isoformat() if hasattr(item, "isoformat") else item)


def document(members: Mapping[str, Any]) -> Iterator[str]:
    """An object with a line for each member. A member that is an iterator is JSON text already."""
    for at, (name, member) in enumerate(members.items()):
        yield f"{',' if at else '{'}\n  {string(name)}: "
        yield from member if isinstance(member, Iterator) else [value(member)]
    yield "\n}\n"


def array(items: Iterable[str], indent: str = "  ", together: int = BATCH) -> Iterator[str]:
    """An array with a line for each item, `together` items to a piece."""
    items, opening, between = iter(items), f"[\n{indent}  ", f",\n{indent}  "
    while block := list(islice(items, together)):
        yield opening + between.join(block)
        opening = between
    yield f"\n{indent}]" if opening is between else "[]"


def estimate_json(estimate: Estimate) -> Iterator[str]:
    table, overall = estimate.table, estimate.table.overall
    tails = FieldCache(estimate.formulas(), members_writer(estimate))
    classes = (",\n    ".join(map(add, heads(table, block.classes), tails(block))) for block in blocks(overall))
    return document(
        {
            "format": FORMAT,
            "version": VERSION,
            "label": estimate.label,
            "label_type": table.label_type,
            "multi_label": table.multi_label,
            "alpha": estimate.alpha,
            "confidence": estimate.confidence,
            "options": estimate.options,
            "rows": overall.rows,
            "missing": overall.missing,
            "total": overall.total,
            "total_weight": overall.total_weight,
            **estimate.summary()._asdict(),
            "classes": array(classes, together=1),
            "groups": array(group_texts(estimate, tails), together=1),
            "inputs": array(starmap(input_text, estimate.inputs)),
            "scan": estimate.scan._asdict(),
            "warnings": array(map(string, estimate.warnings)),
        }
    )


def input_text(path: str, version: str, filters: Sequence[str]) -> str:
    return f'{{"path": {string(path)}, "version": {string(version)}, "filters": [{", ".join(map(string, filters))}]}}'


def members_writer(estimate: Estimate) -> Callable[[list[Fields]], list[str]]:
    """Writes each class's object from its count on."""
    template = "".join(f', "{name}": %s' for name in estimate.formulas().names) + "}\n"
    dump = number_writer(estimate)

    def write(rows: list[Fields]) -> list[str]:
        numbers = dump(rows)[2:-2].replace("],[", ",").split(",")
        return (template * len(rows) % tuple(numbers)).split("\n")[:-1]

    return write


def heads(table: Table, classes: Sequence[int]) -> list[str]:
    """Each class's object up to its count."""
    labels = encoded(list(map(table.labels.__getitem__, classes)))
    if table.names is None:
        return ['{"label": ' + label for label in labels]
    return [f'{{"label": {label}, "name": {value(table.names[at])}' for label, at in zip(labels, classes, strict=True)]


def encoded(values: Sequence[Any]) -> Iterable[str]:
    kinds = set(map(type, values))
    return map(string if kinds == {str} else str if kinds == {int} else value, values)


def group_texts(estimate: Estimate, tails: FieldCache) -> Iterator[str]:
    """A batch of groups at a time."""
    table = estimate.table
    if not table.groups:
        return
    lines = ["\n      " + text for text in heads(table, table.overall.classes)]
    key = ", ".join(string(name).replace("%", "%%") + ": %s" for name in table.by)
    weight = ', "total_weight": %r' * estimate.weighted
    closing = "]},\n    "
    opening = closing + '{"key": {' + key + '}, "rows": %d, "missing": %d, "total": %d' + weight + ', "classes": ['
    for batch in batches(estimate):
        numbers = [map(add, batch.totals, batch.missing), batch.missing, batch.totals, batch.total_weights]
        facts = zip(*map(encoded, batch.keys), *numbers[: 3 + estimate.weighted], strict=True)
        openings = list(map(opening.__mod__, facts))
        openings[0] = openings[0].removeprefix(closing)
        yield tails.of_groups(batch, lines, openings, separator=",") + "]}"
