"""Finds rows that two results both counted, from the files and tables that they list."""

import os
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from stream_priors.errors import DataError, UsageError
from stream_priors.messages import option
from stream_priors.results.estimate import Estimate
from stream_priors.rules.conditions import parse_condition
from stream_priors.rules.filters import PASSES, filter_rule
from stream_priors.rules.values import ColumnType
from stream_priors.sources.disk import version_fields

Filters = tuple[str, ...]


def check_overlaps(parts: Sequence[tuple[str, Estimate]]) -> list[str]:
    """Refuses rows that were surely counted twice, and warns of those that may have been."""
    seen: dict[Hashable, dict[Filters, int]] = {}
    first_seen: dict[str, int] = {}
    doubts: dict[str, set[str]] = {"under different filters": set(), "in different versions": set()}
    for at, (name, estimate) in enumerate(parts):
        for identity, path, filters in identities(name, estimate):
            earlier = seen.setdefault(identity, {})
            for others, owner in earlier.items():
                if owner != at and (is_within(filters, others) or is_within(others, filters)):
                    both = f"{parts[owner][0]} and {name} both counted {path}" if path else f"{name} is given twice"
                    advice = t"leave one out, or give {option('allow_overlap', True)}", "leave one out"
                    raise DataError(f"{both}, so its rows would count twice", advice)
            if isinstance(identity, tuple) and first_seen.setdefault(path, at) != at:
                doubts["under different filters" if earlier else "in different versions"].add(path)
            earlier.setdefault(filters, at)
    doubts["in different versions"] -= doubts["under different filters"]
    return [
        f"several results counted {min(paths)}{f' (and {len(paths) - 1:,} more files)' * (len(paths) > 1)} {how}; "
        "where those overlap, rows count twice"
        for how, paths in doubts.items()
        if paths
    ]


def identities(name: str, estimate: Estimate) -> Iterator[tuple[Hashable, str, Filters]]:
    """What stands for the same rows in any result; with its name, and the filters that chose among them."""
    if not estimate.table.overall.rows():
        return
    for table in estimate.table_versions:  # in any version: a rewrite moves old rows to new files
        yield table.path, f"the table {table.path}", table.filters
    for path, version, filters in estimate.inputs:
        if path.startswith("/") and len(fields := version_fields(version)) >= 4:
            size, modified, _, inode = fields[:4]  # chmod changes only the third, and a move also the path
            yield (path, size, modified), path, filters
            yield (inode, size, modified), path, filters
        elif version:  # or else a pipe, which holds new rows each time
            yield (path, version), path, filters
    # A result of a pipe or a frame lists no file that would give a repeat away.
    yield os.path.realpath(name) + "\0", "", ()
    yield id(estimate), "", ()


@lru_cache(maxsize=1024)
def is_within(narrow: Filters, wide: Filters) -> bool:
    """Whether every row that passes the first filters passes the second."""
    return all(test in narrow or any(implies(other, test) for other in narrow) for test in wide)


def implies(one: str, other: str) -> bool:
    try:
        narrow, wide = parse_condition(one), parse_condition(other)
    except UsageError:  # a stored filter need not read back
        return False
    values = [operand.text for operand in narrow.operands]
    is_same_way = narrow.operator in ("=", "in") or narrow.operator[0] == wide.operator[0] in "<>"
    judge = filter_rule(wide, ColumnType("cell")).judge_text
    is_stricter = narrow.operator + "=" == wide.operator and narrow.operands == wide.operands
    return narrow.column == wide.column and is_same_way and (is_stricter or {*map(judge, values)} == {PASSES})
