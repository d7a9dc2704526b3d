"""A file's counts, and the options behind them, as each format version of the state file holds them.

Fields are stored by name, so to rename a field of `Request` or `FileCounts` makes a new format version.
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

SIZE_BYTES = 8


def named(value: Any) -> Any:
    """With names for the fields of tuples, and without the fields that are at their defaults."""
    if hasattr(value, "_fields"):
        fields = value._asdict().items()
        return {name: named(field) for name, field in fields if field != value._field_defaults.get(name, ...)}
    return list(map(named, value)) if isinstance(value, tuple) else value


def restored(value: Any, hint: Any) -> Any:
    """The inverse of `named`, led by the fields' annotations."""
    if not isinstance(value, dict | list):
        return value
    if isinstance(hint, UnionType):
        hint = get_args(hint)[0]
    if isinstance(value, list):
        return tuple(map(restored, value, cycle(item for item in get_args(hint) if item is not ...)))
    hints = get_type_hints(hint)
    return hint(**{name: restored(field, hints[name]) for name, field in value.items()})


@lru_cache(maxsize=1024)
def recipe_of(format: str, request: Request, own_keys: tuple[str, ...]) -> str:
    """All that decides the counts of a file that has these folder keys as columns, as JSON."""
    request = narrow_request(request, own_keys)
    request = request._replace(folder_keys=tuple(sorted(map(fold_name, request.folder_keys))))
    return json.dumps({"format": format, **named(request)}, sort_keys=True)


def encode_counts(counts: FileCounts) -> tuple[str, bytes]:
    """JSON that most files of a lake have in common, and the tallies, each after its size."""
    tallies = (tally.to_bytes() for tally in counts.tallies.values())
    packed = b"".join(len(tally).to_bytes(SIZE_BYTES, "little") + tally for tally in tallies)
    return describe(counts._replace(tallies=tuple(counts.tallies), bytes_read=None)), packed  # type: ignore[arg-type]


@lru_cache(maxsize=64)
def describe(counts: FileCounts) -> str:
    """`counts` has only the key types of its tallies."""
    return json.dumps({name: value for name, value in named(counts).items() if name != "bytes_read"})


def decode_counts(about: str, packed: bytes, max_classes: int) -> FileCounts:
    """The inverse of `encode_counts`."""
    found, tallies, end = read_about(about), {}, 0
    for key_types in found.tallies:
        start = end + SIZE_BYTES
        end = start + int.from_bytes(packed[end:start], "little")
        tallies[key_types] = tally_from_bytes(packed[start:end], max_classes)
    return found._replace(tallies=tallies)


@lru_cache(maxsize=64)
def read_about(about: str) -> FileCounts:
    """The inverse of `describe`: it has only the key types of its tallies."""
    fields = json.loads(about)
    counts: FileCounts = restored({**fields, "tallies": None, "bytes_read": None}, FileCounts)
    return counts._replace(tallies=restored(fields["tallies"], tuple[KeyTypes, ...]))


def from_format_1(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[tuple[str, str, str, str, bytes], int]]:
    """The fields of each entry that is worth keeping, and the day of its last use. A damaged one is dropped."""
    for row in rows:
        if tuple(map(type, row)) != (bytes, str, str, str, bytes, int, int):
            continue
        path, recipe, version, about, counts, checksum, used_on = row
        if crc32(b"\0".join([path, recipe.encode(), version.encode(), about.encode()]) + counts) != checksum:
            continue
        key_types = json.loads(about)["layouts"]
        # A key=value folder could hide a column, and two web URLs could share a name.
        if b"=" not in path and not path.startswith(b"http") and is_plain(json.loads(recipe), key_types):
            about, counts = json.dumps({"tallies": key_types}), len(counts).to_bytes(SIZE_BYTES, "little") + counts
            yield (path.decode(errors="surrogateescape"), recipe, version, about, counts), used_on


def is_plain(recipe: dict[str, Any], key_types: list[dict[str, Any]]) -> bool:
    """Whether it is a loose Parquet file's histogram of single text, integer or boolean values: no rule shaped that."""
    if recipe.keys() != {"format", "spec"} or recipe["format"] != "parquet" or recipe["spec"].keys() - {"label", "by"}:
        return False
    if len(key_types) != 1 or key_types[0]["multi_label"]:
        return False
    columns = key_types[0]["label"], *(column for _, column in key_types[0]["groups"])
    return all(column.get("meaning", "text") in ("text", "integer", "boolean") for column in columns)
