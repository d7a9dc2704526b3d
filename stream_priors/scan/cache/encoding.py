"""A file's counts, and the options behind them, as the state file holds them. A change here is a new format version."""

import json
from functools import lru_cache
from typing import Any

from stream_priors.kernels.count.tally import tally_from_bytes
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileCounts
from stream_priors.rules.totals import KeyTypes
from stream_priors.rules.values import ColumnType


def named(value: Any) -> Any:
    """With names for the fields of tuples, and without the fields that are at their defaults."""
    if hasattr(value, "_fields"):
        fields = value._asdict().items()
        return {name: named(field) for name, field in fields if field != value._field_defaults.get(name, ...)}
    return list(map(named, value)) if isinstance(value, tuple) else value


@lru_cache(maxsize=1024)
def recipe_of(format: str, request: Request) -> str:
    return json.dumps({"format": format, **named(request)}, sort_keys=True)


def encode_counts(counts: FileCounts) -> tuple[str, bytes]:
    """JSON about the tallies, and the tallies end to end."""
    tallies = [tally.to_bytes() for tally in counts.tallies.values()]
    about = describe(tuple(counts.tallies), tuple(map(len, tallies)), counts.warnings, counts.bad_rows)
    return about, b"".join(tallies)


@lru_cache(maxsize=64)
def describe(layouts: tuple[KeyTypes, ...], sizes: tuple[int, ...], warnings: tuple[str, ...], bad_rows: int) -> str:
    return json.dumps({"layouts": named(layouts), "sizes": sizes, "warnings": warnings, "bad_rows": bad_rows})


def decode_counts(about: str, packed: bytes, max_classes: int) -> FileCounts:
    sizes, warnings, bad_rows = read_about(about)
    tallies, start = {}, 0
    for layout, size in sizes:
        tallies[layout] = tally_from_bytes(packed[start : start + size], max_classes)
        start += size
    return FileCounts(tallies, 0, warnings, bad_rows)


@lru_cache(maxsize=64)
def read_about(about: str) -> tuple[list[tuple[KeyTypes, int]], tuple[str, ...], int]:
    fields = json.loads(about)
    sizes = list(zip(map(layout_of, fields["layouts"]), fields["sizes"], strict=True))
    return sizes, tuple(fields["warnings"]), fields["bad_rows"]


def layout_of(fields: dict[str, Any]) -> KeyTypes:
    groups = tuple((name, type_of(kind)) for name, kind in fields["groups"])
    return KeyTypes(groups, type_of(fields["label"]), fields["multi_label"], fields.get("from_csv", False))


def type_of(fields: dict[str, Any]) -> ColumnType:
    return ColumnType(**fields)._replace(names=tuple(fields["names"]) if "names" in fields else None)
