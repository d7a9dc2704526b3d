"""Strict JSON in ASCII, with a line for each class, written as a stream."""

from collections.abc import Iterator, Mapping, Sequence
from json.encoder import encode_basestring_ascii as string
from math import isfinite, isnan
from typing import Any

from stream_priors.model.columns import Coded, Objects, Runs
from stream_priors.render.templates import all_rows, template


def value(item: object) -> str:
    if isinstance(item, str):
        return string(item)
    if type(item) is int:
        return str(item)
    if isinstance(item, float) and isfinite(item):
        return float.__repr__(item)
    if isinstance(item, float):
        # JSON has no word for infinity, but parsers round these numbers to it.
        return "null" if isnan(item) else "1e999" if item > 0 else "-1e999"
    if isinstance(item, dict):
        return "{" + ", ".join([f"{string(str(key))}: {value(inner)}" for key, inner in item.items()]) + "}"
    if isinstance(item, list | tuple):
        return "[" + ", ".join(map(value, item)) + "]"
    if item is None or isinstance(item, bool):
        return "null" if item is None else "true" if item else "false"
    from numbers import Number

    return plain(item) if isinstance(item, Number) else string(plain(item))


def plain(item: Any) -> str:
    """Any value as text. A query can return dates, decimals, bytes and nested values."""
    if isinstance(item, bool | dict | list | tuple):
        return value(item)
    if isinstance(item, bytes):
        return repr(item)[2:-1]
    return str(item.isoformat() if hasattr(item, "isoformat") else item)


def values(items: Sequence[Any]) -> list[str]:
    kinds = set(map(type, items))
    return list(map(string if kinds == {str} else str if kinds == {int} else value, items))


def document(members: Mapping[str, Any]) -> Iterator[bytes]:
    """An object with a line for each member."""
    for at, (name, member) in enumerate(members.items()):
        yield f"{',' if at else '{'}\n  {string(name)}: ".encode()
        yield from objects(member, "\n  ") if isinstance(member, Objects) else [value(member).encode()]
    yield b"\n}\n"


def objects(listed: Objects, indent: str) -> Iterator[bytes]:
    """An array with a line for each object."""
    opening, between = f"[{indent}  ", f",{indent}  "
    for members in listed.batches:
        *parts, last = object_parts(members)
        inner = list(members.values())[-1]
        size = len(inner.starts) - 1 if isinstance(inner, Runs) else next(p.size for p in parts if isinstance(p, Coded))
        if not size:
            continue
        if isinstance(inner, Runs):
            yield opening.encode()
            rows = template([f"{indent}    ", *object_parts(inner.columns)], values, "null")
            yield from rows.runs(inner.starts, template(parts, values, "null"), b",", b"]}", between.encode())
        else:
            yield from all_rows(template([*parts, last], values, "null"), size, opening, between)
        opening = between
    yield f"{indent}]".encode() if opening is between else b"[]"


def object_parts(members: Mapping[str, Any]) -> list[Any]:
    parts: list[Any] = ["{"]
    for at, (name, member) in enumerate(members.items()):
        parts[-1] += f"{', ' * (at > 0)}{string(name)}: "
        first, *rest = (
            ["", member, ""]
            if isinstance(member, Coded)
            else ["[", ""]
            if isinstance(member, Runs)
            else object_parts(member)
        )
        parts[-1] += first
        parts += rest
    parts[-1] += "}"
    return parts
