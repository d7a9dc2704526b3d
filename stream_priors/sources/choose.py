"""Decides which of the files below one source are its data."""

from collections import defaultdict
from collections.abc import Sequence

from stream_priors.errors import DataError
from stream_priors.model.formats import FORMATS, READABLE
from stream_priors.sources import kinds
from stream_priors.sources.peek import leading_objects
from stream_priors.sources.tree import Tree, some_paths
from stream_priors.sources.walk import Folder, Named


def choose(
    source: str, tree: Tree, folders: Sequence[Folder], wanted: str | None, warnings: list[str]
) -> tuple[str, list[Named]]:
    """The source's format, and its files."""
    by_kind = _sort_out(tree, folders, wanted)
    held = {kind: _paths(files[:1])[0] for kind, files in by_kind.items() if kind in FORMATS}
    held.update(("parquet", folder.path) for folder in folders if folder.names is None)
    if wanted is None and len(held) > 1:
        mixture = " and ".join(f"{FORMATS[kind].title} ({path!r})" for kind, path in sorted(held.items()))
        choices = " or ".join(kind for kind in READABLE if kind in held)
        raise DataError(f"{source} mixes {mixture}; choose with --input-format {choices}, or use a glob")
    is_json = by_kind[kinds.JSON] and not by_kind[kinds.UNKNOWN] and not by_kind[kinds.TEXT]
    format = wanted or next(iter(held), "jsonl" if is_json else "csv")
    chosen = by_kind.pop(format, [])
    # Text with no telling name is data only if the user said so: by the format, or by a glob that picks it out.
    unsure = [kinds.UNKNOWN, kinds.TEXT, *[kinds.JSON] * (format == "jsonl")]
    for kind in unsure if FORMATS[format].is_text else ():
        is_picked = not held and all(folder.matched for folder, _ in by_kind[kind])
        if (not chosen or kind == kinds.UNKNOWN) if wanted else is_picked:
            chosen += by_kind.pop(kind, [])
    doubtful = _paths([file for kind in (*unsure, kinds.LEFTOVER) for file in by_kind[kind]])
    if format not in READABLE or (not chosen and format not in held):
        raise _nothing_in(source, wanted, sorted(held), doubtful)
    if doubtful:
        warnings.append(f"skipped {some_paths(doubtful)}: not known to be data; name a file as a source to count it")
    return format, chosen


def _sort_out(tree: Tree, folders: Sequence[Folder], wanted: str | None) -> defaultdict[str, list[Named]]:
    """What is left as JSON is a single object on one line, or was picked out by a glob."""
    by_kind = defaultdict(list)
    for folder in folders:
        for name in folder.names or ():
            by_kind[kinds.kind_by_name(name)].append((folder, name))
    unknown, documents = by_kind.pop(kinds.UNKNOWN, []), by_kind.pop(kinds.JSON, [])
    if unknown:  # `a.csv.sig` is about `a.csv`, while `a.csv.1` is more of it
        data = {path for kind in FORMATS.keys() & by_kind for path in _paths(by_kind[kind])}
        parts = (path.rpartition(".") for path in _paths(unknown))
        is_sidecar = (stem in data and suffix[:1].isalpha() for stem, _, suffix in parts)
        unknown = [file for file, is_about in zip(unknown, is_sidecar, strict=True) if not is_about]
    for file, start in zip(unknown, tree.magic(_paths(unknown)), strict=True):
        by_kind[kinds.kind_by_magic(start)].append(file)
    if wanted in (None, "jsonl"):
        for file, objects in zip(documents, (leading_objects(tree, path) for path in _paths(documents)), strict=True):
            by_kind["jsonl" if objects == 2 else kinds.JSON if objects or file[0].matched else kinds.NOTE].append(file)
    return by_kind


def _paths(files: Sequence[Named]) -> list[str]:
    return [folder.path + name for folder, name in files]


def _nothing_in(source: str, wanted: str | None, held: Sequence[str], doubtful: Sequence[str]) -> DataError:
    message = f"{source} matches no {f'{FORMATS[wanted].title} files' if wanted else 'files that can be read'}"
    if held:
        titles = " and ".join(FORMATS[kind].title for kind in held)
        return DataError(f"{message}, only {titles}; check --input-format, or convert them to Parquet")
    if doubtful and not wanted:
        return DataError(f"{message}; if {some_paths(doubtful, 1)} is data, pass --input-format csv or jsonl")
    return DataError(f"{message}; check the path (names that start with . or _ are skipped, as are JSON documents)")
