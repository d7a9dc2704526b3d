"""Writes strict JSON in ASCII as a stream, with a line for each class."""

from collections.abc import Iterator, Mapping, Sequence
from json.encoder import encode_basestring_ascii
from math import isfinite, isnan
from typing import Any

from stream_priors.model.columns import Coded, JsonObjects, NestedLists
from stream_priors.render.templates import make_template, render_rows


def encode_value(item: object) -> str:
    """Return a value as JSON on one line. NaN is null, and a value that JSON has no type for is a string."""
    if isinstance(item, str):
        return encode_basestring_ascii(item)
    if type(item) is int:
        return str(item)
    if isinstance(item, float):
        if isfinite(item):
            return float.__repr__(item)
        if isnan(item):
            return "null"
        return "1e999" if item > 0 else "-1e999"  # JSON has no word for infinity, but parsers round these to it
    if isinstance(item, dict):
        members = [f"{encode_basestring_ascii(str(key))}: {encode_value(inner)}" for key, inner in item.items()]
        return "{" + ", ".join(members) + "}"
    if isinstance(item, list | tuple):
        return "[" + ", ".join(map(encode_value, item)) + "]"
    if item is None:
        return "null"
    if isinstance(item, bool):
        return "true" if item else "false"
    from numbers import Number  # a plain run never gets this far

    text = value_to_text(item)
    return text if isinstance(item, Number) else encode_basestring_ascii(text)


def value_to_text(item: Any) -> str:
    """Return any value as text. A query can give dates, decimals, bytes and nested values."""
    if isinstance(item, bool | dict | list | tuple):
        return encode_value(item)
    if isinstance(item, bytes):
        return repr(item)[2:-1]  # without the b and the quotes
    return str(item.isoformat() if hasattr(item, "isoformat") else item)


def encode_values(items: Sequence[Any]) -> list[str]:
    """Return each item as JSON, with shortcuts for a column of strings and for one of integers."""
    kinds = set(map(type, items))
    if kinds == {str}:
        return list(map(encode_basestring_ascii, items))
    if kinds == {int}:
        return list(map(str, items))
    return list(map(encode_value, items))


def render_json(members: Mapping[str, Any]) -> Iterator[bytes]:
    """Yield a JSON object in which each member starts a line."""
    separator = "{"
    for name, member in members.items():
        yield f"{separator}\n  {encode_basestring_ascii(name)}: ".encode()
        if isinstance(member, JsonObjects):
            yield from render_objects(member, "\n  ")
        else:
            yield encode_value(member).encode()
        separator = ","
    yield b"\n}\n"


def render_objects(objects: JsonObjects, indent: str) -> Iterator[bytes]:
    """Yield a JSON array with a line for each object. `indent` is a line break and the array's own indentation."""
    between = f",{indent}  "
    is_open = False
    for members in objects.batches:
        opening = between if is_open else f"[{indent}  "
        parts = make_object_parts(members)
        last_member = list(members.values())[-1]
        if isinstance(last_member, NestedLists):  # each object ends in an array of inner objects
            if len(last_member.starts) == 1:
                continue
            outer = make_template(parts[:-1], encode_values, "null")  # up to the "[" of the inner array
            inner = make_template([f"{indent}    ", *make_object_parts(last_member.columns)], encode_values, "null")
            yield opening.encode()
            yield from inner.runs(last_member.starts, outer, b",", b"]}", between.encode())
        else:
            size = next(part.size for part in parts if isinstance(part, Coded))
            if not size:
                continue
            yield from render_rows(make_template(parts, encode_values, "null"), size, opening, between)
        is_open = True
    yield f"{indent}]".encode() if is_open else b"[]"


def make_object_parts(members: Mapping[str, Any]) -> list[Any]:
    """Return the template parts of an object: its columns, and the fixed text around them.

    The first and last parts are text. A member that is `NestedLists` gets only its opening "[", which ends a part.
    """
    parts: list[Any] = ["{"]
    for at, (name, member) in enumerate(members.items()):
        if at > 0:
            parts[-1] += ", "
        parts[-1] += f"{encode_basestring_ascii(name)}: "
        if isinstance(member, Coded):
            parts += [member, ""]
        elif isinstance(member, NestedLists):
            parts[-1] += "["
            parts.append("")
        else:
            opening, *rest = make_object_parts(member)
            parts[-1] += opening
            parts += rest
    parts[-1] += "}"
    return parts
