"""Finds rows that two results both counted, from the files and tables that each result lists."""

import os
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from stream_priors.errors import DataError, UsageError
from stream_priors.messages import option
from stream_priors.results.estimate import Estimate
from stream_priors.rules.conditions import parse_condition
from stream_priors.rules.filters import PASSES, cached_filter_rule
from stream_priors.rules.values import ColumnType
from stream_priors.sources.disk import version_fields

Filters = tuple[str, ...]


def check_overlaps(parts: Sequence[tuple[str, Estimate]]) -> list[str]:
    """Raise if some rows were surely counted twice. Return warnings of those that may have been."""
    seen: dict[Hashable, dict[Filters, int]] = {}  # for each input, the first result to count it under each filter
    first_by_path: dict[str, int] = {}
    other_filters: set[str] = set()
    other_versions: set[str] = set()
    for at, (name, estimate) in enumerate(parts):
        for identity, path, filters in identify_inputs(name, estimate):
            earlier = seen.setdefault(identity, {})
            for others, owner in earlier.items():
                if owner != at and (is_within(filters, others) or is_within(others, filters)):
                    both = f"{parts[owner][0]} and {name} both counted {path}" if path else f"{name} is given twice"
                    advice = t"leave one out, or give {option('allow_overlap', True)}", "leave one out"
                    raise DataError(f"{both}, so its rows would count twice", advice)
            is_file = isinstance(identity, tuple)
            if is_file and first_by_path.setdefault(path, at) != at:
                if earlier:
                    other_filters.add(path)
                else:
                    other_versions.add(path)
            earlier.setdefault(filters, at)
    doubts = {"under different filters": other_filters, "in different versions": other_versions - other_filters}
    return [describe_overlap(paths, how) for how, paths in doubts.items() if paths]


def describe_overlap(paths: set[str], how: str) -> str:
    more = f" (and {len(paths) - 1:,} more files)" if len(paths) > 1 else ""
    return f"several results counted {min(paths)}{more} {how}; where those overlap, rows count twice"


def identify_inputs(name: str, estimate: Estimate) -> Iterator[tuple[Hashable, str, Filters]]:
    """Yield an identity, a name for messages, and the filters, for each table and file that an estimate counted.

    Equal identities stand for the same rows in any result. A file's identity is a tuple, and a local file has two. The
    result itself comes last, with an empty name.
    """
    if not estimate.table.overall.rows():
        return
    for table in estimate.table_versions:  # in any version: a rewrite moves old rows to new files
        yield table.path, f"the table {table.path}", table.filters
    for path, version, filters in estimate.inputs:
        if path.startswith("/") and len(fields := version_fields(version)) >= 4:
            # The change time is left out, as chmod alters it. The inode finds a file that was moved.
            size, modified, _, inode = fields[:4]
            yield (path, size, modified), path, filters
            yield (inode, size, modified), path, filters
        elif version:  # or else a pipe, which holds new rows each time
            yield (path, version), path, filters
    # A result of a pipe or a frame lists no file, so a repeat shows only by the result's own path or object.
    yield os.path.realpath(name) + "\0", "", ()
    yield id(estimate), "", ()


@lru_cache(maxsize=1024)
def is_within(narrow: Filters, wide: Filters) -> bool:
    """Return whether every row that passes the first filters surely passes the second."""
    return all(test in narrow or any(implies(other, test) for other in narrow) for test in wide)


def implies(one: str, other: str) -> bool:
    """Return whether every value that passes the first test surely passes the second."""
    try:
        narrow, wide = parse_condition(one), parse_condition(other)
    except UsageError:  # a stored filter need not read back
        return False
    if narrow.column != wide.column:
        return False
    is_same_direction = narrow.orders and narrow.operator[0] == wide.operator[0]
    if not (narrow.operator in ("=", "in") or is_same_direction):
        return False
    if narrow.operator + "=" == wide.operator and narrow.operands == wide.operands:  # x < 5 implies x <= 5
        return True
    rule = cached_filter_rule(wide, ColumnType("cell"))
    return {rule.judge_text(operand.text) for operand in narrow.operands} == {PASSES}
