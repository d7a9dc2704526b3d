"""What a state file of format 1 still has to offer. Its counts were made under rules that have since been mended."""

import json
from collections.abc import Iterable, Iterator
from typing import Any
from zlib import crc32

from stream_priors.scan.cache.encoding import SIZE_BYTES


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
