"""Finds the names below a folder, or that a glob matches. It stops at tables, and opens no file."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from stream_priors.sources.partitions import Keys, keys_in, with_folder
from stream_priors.sources.tree import Place, TableFormat, TableRoot, Tree, table_format

EVERYTHING: tuple[str, ...] = ()


class Folder(NamedTuple):
    path: str
    keys: Keys
    table: TableRoot | None  # the table that it is the root of, or lies in
    names: Sequence[str] = ()  # the files reached in it
    matched: bool = False  # whether a glob picked those files out
    is_listed: bool = False  # whether a manifest gave them, so that they may be gone
    split: str | None = None  # if it is a dataset that Hugging Face saved

    @property
    def is_whole_table(self) -> bool:
        """A walk stops at a table, and gives no other folder without names."""
        return self.table is not None and not self.names


def walk(place: Place) -> Iterator[Folder]:
    tree = place.tree
    start = Folder(place.folder, keys_in(place.folder, place.spelled), tree.table_around(place.folder))
    if start.table and start.table.root == start.path and not place.pattern:
        yield start
        return
    pending = [(start, place.pattern)]
    seen = set()
    while pending:
        folder, pattern = pending.pop()
        pattern = EVERYTHING if pattern == ("",) else pattern  # a glob that ends in a slash has matched this folder
        visit = folder.path, pattern, tuple(folder.keys.items())
        if visit in seen:
            continue
        seen.add(visit)
        subfolders, files = tree.look(folder.path)
        if subfolders and (found := _table_format(tree, subfolders)):
            folder = folder._replace(table=TableRoot(found, folder.path))
            if pattern in (EVERYTHING, ("**",)):
                yield folder
                continue
        if len(pattern) > 1 and pattern[0] == "**":
            pending.append((folder, pattern[1:]))
        elif len(pattern) <= 1:
            part = pattern[0] if pattern else "*"
            if names := [
                name for name in _matching(part, files) if name[0] not in "._" or _is_visible(name, part, False)
            ]:
                yield Folder(folder.path, folder.keys, folder.table, names, bool(pattern))
        if subfolders:
            pending.extend(_steps(tree, folder, subfolders, pattern))


def _table_format(tree: Tree, subfolders: Mapping[str, str]) -> TableFormat | None:
    return table_format(subfolders, lambda name: tree.look(subfolders[name])[1])


def _steps(
    tree: Tree, folder: Folder, subfolders: Mapping[str, str], pattern: tuple[str, ...]
) -> Iterator[tuple[Folder, tuple[str, ...]]]:
    """The subfolders to enter, each with the rest of the pattern."""
    part = pattern[0] if pattern else "*"
    rest = pattern if part == "**" and len(pattern) > 1 else pattern[1:]
    for name in _matching(part, subfolders):
        path = subfolders[name]
        if _is_visible(name, part, True) and not folder.path.startswith(path):  # or else a link leads back up
            table = folder.table if path == f"{folder.path}{name}/" else tree.table_around(path)
            yield Folder(path, with_folder(folder.keys, name), table), rest


def _matching(part: str, names: Collection[str]) -> Iterable[str]:
    if part in ("*", "**"):
        return names
    if part in names:  # a name that exists is never read as a pattern
        return [part]
    import fnmatch

    return fnmatch.filter(names, part)


def _is_visible(name: str, part: str, is_folder: bool) -> bool:
    """As in a shell, a pattern reaches a hidden name only by spelling out its first character."""
    return name[0] not in "._" or name[0] == part[0] or (is_folder and name[0] == "_" and "=" in name)
