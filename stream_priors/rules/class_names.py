"""Hugging Face `ClassLabel` columns: integer ids whose names are in the file's metadata."""

from collections.abc import Iterable, Sequence

from stream_priors.errors import DataError
from stream_priors.model.counts import CountTable
from stream_priors.rules.kinds import plain
from stream_priors.rules.names import quoted
from stream_priors.rules.values import spelling


def numbered(names: Sequence[str] | None) -> list[tuple[str, str]]:
    return [(str(id), name) for id, name in enumerate(names or ())]


def ids_by_name(naming: Iterable[tuple[str, str]]) -> dict[str, str]:
    """For options, which take a class's name in place of its id, unless that name could be an id."""
    return {name: id for id, name in naming if plain(name, "integer") is None}


def agreed_names(namings: Iterable[tuple[str, Iterable[tuple[str, str]]]]) -> dict[str, str]:
    """The name of each id, from each source's (id, name) pairs. One source may name more ids, but not others."""
    agreed: dict[str, tuple[str, str]] = {}
    for source, naming in namings:
        for id, name in naming:
            first_source, first_name = agreed.setdefault(id, (source, name))
            if name != first_name:
                raise DataError(
                    f"{first_source} and {source} number their class names differently: {id} is {quoted(first_name)} in"
                    f" one and {quoted(name)} in the other. Count them apart, or rewrite one with the other's ids"
                )
    return {id: name for id, (_, name) in agreed.items()}


def named(table: CountTable, names: dict[str, str]) -> CountTable:
    return table._replace(names=[names.get(spelling(label)) for label in table.labels]) if names else table
