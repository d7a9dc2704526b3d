"""Finds the files below a folder, or those that a glob matches. It stops at tables, and opens no file."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from stream_priors.sources.partitions import FolderKeys, add_folder_key, parse_folder_keys
from stream_priors.sources.tree import Place, TableFormat, TableRoot, Tree, detect_table_format

NO_PATTERN: tuple[str, ...] = ()  # takes everything below a folder


class Folder(NamedTuple):
    """A folder that a walk reached, with the files that it found there."""

    path: str
    keys: FolderKeys  # from the `key=value` folders on the way to it
    table: TableRoot | None  # the table that it is the root of, or lies in
    names: Sequence[str] = ()  # the files reached in it
    is_glob_match: bool = False  # whether a glob picked those files out
    is_from_manifest: bool = False  # whether a manifest gave them, so that they may be gone
    split: str | None = None  # the dataset split, if this is a dataset that Hugging Face saved

    @property
    def is_whole_table(self) -> bool:
        """Whether this stands for a whole table. A walk yields no other folder without file names."""
        return self.table is not None and not self.names


def walk(place: Place) -> Iterator[Folder]:
    """Yield each folder that holds files which the source reaches, and each whole table that it reaches."""
    tree = place.tree
    start = Folder(place.folder, parse_folder_keys(place.folder, place.given_folder), tree.find_table(place.folder))
    if start.table and start.table.root == start.path and not place.pattern:
        yield start
        return
    pending = [(start, place.pattern)]
    seen = set()
    while pending:
        folder, pattern = pending.pop()
        if pattern == ("",):  # a glob that ends in a slash has matched this folder
            pattern = NO_PATTERN
        visit = folder.path, pattern, tuple(folder.keys.items())
        if visit in seen:
            continue
        seen.add(visit)
        subfolders, files = tree.list_folder(folder.path)
        if subfolders and (found := _table_format(tree, subfolders)):
            folder = folder._replace(table=TableRoot(found, folder.path))
            if pattern in (NO_PATTERN, ("**",)):
                yield folder
                continue
        if len(pattern) > 1 and pattern[0] == "**":
            pending.append((folder, pattern[1:]))  # `**` may match no folder at all
        elif len(pattern) <= 1:
            part = pattern[0] if pattern else "*"
            matches = _match_names(part, files)
            # The first test saves a call for nearly every file.
            names = [name for name in matches if name[0] not in "._" or _is_visible(name, part, is_folder=False)]
            if names:
                yield Folder(folder.path, folder.keys, folder.table, names, is_glob_match=bool(pattern))
        if subfolders:
            pending.extend(_subfolders_to_enter(tree, folder, subfolders, pattern))


def _table_format(tree: Tree, subfolders: Mapping[str, str]) -> TableFormat | None:
    return detect_table_format(subfolders, lambda name: tree.list_folder(subfolders[name])[1])


def _subfolders_to_enter(
    tree: Tree, folder: Folder, subfolders: Mapping[str, str], pattern: tuple[str, ...]
) -> Iterator[tuple[Folder, tuple[str, ...]]]:
    """Yield the subfolders that match the pattern's first part, each with the rest of the pattern."""
    part = pattern[0] if pattern else "*"
    rest = pattern if part == "**" and len(pattern) > 1 else pattern[1:]
    for name in _match_names(part, subfolders):
        path = subfolders[name]
        leads_back_up = folder.path.startswith(path)
        if _is_visible(name, part, is_folder=True) and not leads_back_up:
            is_link = path != f"{folder.path}{name}/"
            table = tree.find_table(path) if is_link else folder.table
            yield Folder(path, add_folder_key(folder.keys, name), table), rest


def _match_names(part: str, names: Collection[str]) -> Iterable[str]:
    """Return the names that one part of a glob matches."""
    if part in ("*", "**"):
        return names
    if part in names:  # a name that exists is never read as a pattern
        return [part]
    import fnmatch

    return fnmatch.filter(names, part)


def _is_visible(name: str, part: str, is_folder: bool) -> bool:
    """Return whether one part of a glob may match this name.

    Names that start with `.` or `_` are hidden, except for `_key=value` folders. As in a shell, a pattern reaches a
    hidden name only by spelling out its first character.
    """
    return name[0] not in "._" or name[0] == part[0] or (is_folder and name[0] == "_" and "=" in name)
