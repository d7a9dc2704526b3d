"""Matches the column names that users type to the columns that a file has.

A nested column has a path: the names of its structs, and then its own. Lists add no name.
"""

from collections.abc import Iterable, Sequence

from stream_priors.errors import DataError, UnknownColumn
from stream_priors.messages import quote, quote_some
from stream_priors.rules.values import normalize_text

MOST_LISTED = 30  # columns in one message
NO_COLUMN = "\0"  # stands for the label until the user names one

ColumnPath = tuple[str, ...]

# Reasons for `uncountable_error`.
MAP_REASON = "it holds maps; count a list of their keys or values instead"
VARIANT_REASON = "it holds variants; put the wanted field in a column of its own"


def fold_name(name: str) -> str:
    """Return the name without case, spaces or a byte order mark, for loose matching."""
    return "".join(normalize_text(name).lstrip("\ufeff").casefold().split())


def find_column(wanted: str, names: Sequence[str]) -> int | None:
    """Return the position of the exact match, or else of the match that ignores case and spaces.

    Return None if no name matches, and raise if several do.
    """
    found = [at for at, name in enumerate(names) if name == wanted]
    if not found:
        target = fold_name(wanted)
        found = [at for at, name in enumerate(names) if fold_name(name) == target]
    if len(found) > 1:
        both = " and ".join(repr(names[at]) for at in found[:2])
        raise DataError(f"{wanted!r} matches more than one column ({both}); rename one, or give its exact name")
    return found[0] if found else None


def is_pattern(name: str) -> bool:
    return "*" in name or "?" in name or "[" in name


def expand_patterns(wanted: Iterable[str], names: Sequence[str]) -> tuple[str, ...]:
    """Replace each pattern, such as `is_*`, with the columns that it matches, and drop repeated names.

    A pattern stays as it is if it matches nothing, or if a column has that name.
    """
    found: list[str] = []
    for name in wanted:
        matches = []
        if is_pattern(name) and fold_name(name) not in map(fold_name, names):
            from fnmatch import fnmatchcase

            matches = [one for one in names if fnmatchcase(one, name)]
            matches = matches or [one for one in names if fnmatchcase(fold_name(one), fold_name(name))]
        found += matches or [name]
    return tuple(dict.fromkeys(found))


def unknown_column(wanted: str, names: Sequence[str]) -> UnknownColumn:
    """Return the error for a column that is not among `names`. It suggests the nearest one."""
    from difflib import get_close_matches

    by_loose_name = {fold_name(name): name for name in names}
    function, bracket, argument = fold_name(wanted).partition("(")
    advice = [list_columns(names)]
    if function and bracket and argument.removesuffix(")") in by_loose_name:
        advice.insert(0, "the functions of a column are hour(), day(), month() and year()")
    elif nearest := get_close_matches(fold_name(wanted), by_loose_name, n=1, cutoff=0.5):
        advice.insert(0, f"did you mean {by_loose_name[nearest[0]]!r}?")
    return UnknownColumn(f"no column {wanted!r}", *advice, column=wanted, columns=names)


def list_columns(names: Sequence[str]) -> str:
    """Return a sentence that lists the columns, for a message."""
    return f"The columns are {quote_some(names, MOST_LISTED)}"


def has_column(wanted: str, names: Iterable[str]) -> bool:
    """Return whether `wanted` is a column or a struct among `names`, which are dotted paths.

    A struct counts so that it gets its own error, and is not taken for an absent column.
    """
    start = fold_name(wanted) + "."
    return any(f"{fold_name(name)}.".startswith(start) for name in names)


def find_path(wanted: str, paths: Sequence[ColumnPath]) -> int:
    """Return the position of the column with this dotted name. Raise if there is none, or if it is a struct."""
    if paths.count((wanted,)) == 1:  # a top-level column called `a.b` wins over field b of struct a
        return paths.index((wanted,))
    names = [".".join(path) for path in paths]
    if (at := find_column(wanted, names)) is not None:
        return at
    for name, path in zip(names, paths, strict=True):
        if len(path) > 1 and fold_name(name).startswith(fold_name(wanted) + "."):
            raise DataError(f"column {quote(wanted)} is a struct; name one of its fields, as {quote(name)}")
    raise unknown_column(wanted, names)


def uncountable_error(name: str, reason: str) -> DataError:
    return DataError(f"column {quote(name)} cannot be counted: {reason}")
