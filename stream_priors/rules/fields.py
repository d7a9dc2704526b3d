"""Finds a requested column among nested ones. A path is the names of its structs and its own; lists add none."""

from collections.abc import Iterable, Sequence

from stream_priors.errors import DataError
from stream_priors.rules.names import find_column, loose, quoted, unknown_column

Path = tuple[str, ...]
MAP = "it holds maps; count a list of their keys or values instead"
VARIANT = "it holds variants; put the wanted field in a column of its own"


def has_column(wanted: str, names: Iterable[str]) -> bool:
    """`names` are dotted paths. A struct of that name counts too, so that it is refused and not taken for absent."""
    start = loose(wanted) + "."
    return any(f"{loose(name)}.".startswith(start) for name in names)


def find_path(wanted: str, paths: Sequence[Path]) -> int:
    if paths.count((wanted,)) == 1:  # a column of that very name wins over a struct's field
        return paths.index((wanted,))
    names = [".".join(path) for path in paths]
    if (at := find_column(wanted, names)) is not None:
        return at
    for name, path in zip(names, paths, strict=True):
        if len(path) > 1 and loose(name).startswith(loose(wanted) + "."):
            raise DataError(f"column {quoted(wanted)} is a struct; name one of its fields, as {quoted(name)}")
    raise unknown_column(wanted, names)


def uncountable(name: str, reason: str) -> DataError:
    return DataError(f"column {quoted(name)} cannot be counted: {reason}")
