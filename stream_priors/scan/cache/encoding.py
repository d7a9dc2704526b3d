"""Encodes a file's counts, and the options behind them, for the state file.

An entry has three encoded parts. Its `recipe` is JSON of all that decides the counts. Its `about` is JSON of the
FileCounts without the tallies' contents, which most files of a lake have in common. Its `counts` are the tallies.

Fields are stored by name, so renaming a stored field of `Request` or `FileCounts` needs a new format version.
"""

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import cycle
from types import UnionType
from typing import Any, get_args, get_type_hints
from zlib import crc32

from stream_priors.kernels.count.tally import tally_from_bytes
from stream_priors.readers.request import Request, narrow_request
from stream_priors.readers.tasks import FileCounts, KeyTypes
from stream_priors.rules.columns import fold_name

SIZE_BYTES = 8  # of the size that stands before each stored tally


def to_json_value(value: Any) -> Any:
    """Convert named tuples to dicts, without the fields that are at their defaults, and other tuples to lists."""
    if hasattr(value, "_fields"):
        defaults = value._field_defaults
        return {
            name: to_json_value(field)
            for name, field in value._asdict().items()
            if name not in defaults or field != defaults[name]
        }
    return list(map(to_json_value, value)) if isinstance(value, tuple) else value


def from_json_value(value: Any, hint: Any) -> Any:
    """Undo `to_json_value`, where `hint` is the annotation of the value's type."""
    if not isinstance(value, dict | list):
        return value
    if isinstance(hint, UnionType):
        hint = get_args(hint)[0]  # the X of `X | None`
    if isinstance(value, list):
        item_hints = [item for item in get_args(hint) if item is not ...]
        return tuple(map(from_json_value, value, cycle(item_hints)))  # `tuple[X, ...]` has one hint for all its items
    hints = get_type_hints(hint)
    return hint(**{name: from_json_value(field, hints[name]) for name, field in value.items()})


@lru_cache(maxsize=1024)
def make_recipe(format: str, request: Request, own_keys: tuple[str, ...]) -> str:
    """Return, as JSON, all that decides the counts of a file that has these folder keys as columns."""
    request = narrow_request(request, own_keys)
    request = request._replace(folder_keys=tuple(sorted(map(fold_name, request.folder_keys))))
    sums = {"length_sums": True} if request.spec.has_length_sums else {}  # so that no entry without them is reused
    return json.dumps({"format": format, **to_json_value(request), **sums}, sort_keys=True)


def encode_counts(counts: FileCounts) -> tuple[str, bytes]:
    """Return an entry's `about`, and its `counts`: the bytes of each tally, each preceded by its size."""
    tallies = (tally.to_bytes() for tally in counts.tallies.values())
    packed = b"".join(len(tally).to_bytes(SIZE_BYTES, "little") + tally for tally in tallies)
    return encode_about(counts._replace(tallies=tuple(counts.tallies), bytes_read=None)), packed  # type: ignore[arg-type]


@lru_cache(maxsize=64)
def encode_about(counts: FileCounts) -> str:
    """Return an entry's `about`. In `counts`, `tallies` must be a tuple of only the key types."""
    return json.dumps({name: value for name, value in to_json_value(counts).items() if name != "bytes_read"})


def decode_counts(about: str, packed: bytes, max_classes: int) -> FileCounts:
    """Undo `encode_counts`."""
    found, tallies, end = decode_about(about), {}, 0
    for key_types in found.tallies:
        start = end + SIZE_BYTES
        end = start + int.from_bytes(packed[end:start], "little")
        tallies[key_types] = tally_from_bytes(packed[start:end], max_classes)
    return found._replace(tallies=tallies)


@lru_cache(maxsize=64)
def decode_about(about: str) -> FileCounts:
    """Undo `encode_about`. In the result, `tallies` is a tuple of only the key types."""
    fields = json.loads(about)
    counts: FileCounts = from_json_value({**fields, "tallies": None, "bytes_read": None}, FileCounts)
    return counts._replace(tallies=from_json_value(fields["tallies"], tuple[KeyTypes, ...]))


def upgrade_format_1(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[tuple[str, str, str, str, bytes], int]]:
    """Yield the fields of each format 1 entry that is still valid, in today's form, with the day of its last use.

    A damaged entry is dropped.
    """
    for row in rows:
        if tuple(map(type, row)) != (bytes, str, str, str, bytes, int, int):
            continue
        path, recipe, version, about, counts, checksum, used_on = row
        if crc32(b"\0".join([path, recipe.encode(), version.encode(), about.encode()]) + counts) != checksum:
            continue
        key_types = json.loads(about)["layouts"]
        # Format 1 let a key=value folder hide a column, and let two web URLs share a name, so those entries go.
        if b"=" not in path and not path.startswith(b"http") and is_still_valid(json.loads(recipe), key_types):
            about = json.dumps({"tallies": key_types})
            counts = len(counts).to_bytes(SIZE_BYTES, "little") + counts
            yield (path.decode(errors="surrogateescape"), recipe, version, about, counts), used_on


def is_still_valid(recipe: dict[str, Any], key_types: list[dict[str, Any]]) -> bool:
    """Return whether a format 1 entry is too simple for any counting rule to have shaped it.

    That is so for a histogram of single text, integer or boolean values, from a Parquet file that is not in a table.
    """
    if recipe.keys() != {"format", "spec"} or recipe["format"] != "parquet" or recipe["spec"].keys() - {"label", "by"}:
        return False
    if len(key_types) != 1:
        return False
    [types] = key_types
    if types["multi_label"]:
        return False
    columns = types["label"], *(column for _, column in types["groups"])
    return all(column.get("meaning", "text") in ("text", "integer", "boolean") for column in columns)
