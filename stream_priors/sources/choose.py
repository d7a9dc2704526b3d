"""Decides which of the files below one source are its data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat

from stream_priors.errors import DataError
from stream_priors.messages import Text, any_of, option
from stream_priors.model.formats import FORMATS, READABLE
from stream_priors.sources import kinds
from stream_priors.sources.tree import Tree, quote_paths
from stream_priors.sources.walk import Folder

ByKind = defaultdict[str, list[Folder]]  # each folder with only its names of that kind


def choose(
    source: str, tree: Tree, folders: Sequence[Folder], wanted: str | None, warnings: list[Text]
) -> tuple[str, list[Folder]]:
    """The source's format, and the folders with only their data files."""
    by_kind = _sort_out(tree, folders, wanted)
    held = {kind: _paths(some[:1])[0] for kind, some in by_kind.items() if kind in FORMATS}
    held.update(("parquet", folder.path) for folder in folders if folder.is_whole_table)
    if wanted is None and len(held) > 1:
        mixture = " and ".join(f"{FORMATS[kind].title} ({path!r})" for kind, path in sorted(held.items()))
        choices = any_of(option("input_format", kind) for kind in READABLE if kind in held)
        raise DataError(f"{source} mixes {mixture}", t"choose with {choices}, or use a glob")
    is_json = by_kind[kinds.JSON] and not by_kind[kinds.UNKNOWN] and not by_kind[kinds.TEXT]
    format = wanted or next(iter(held), "jsonl" if is_json else "csv")
    chosen = by_kind.pop(format, [])
    # Text with no telling name is data only if the user said so: by the format, or by a glob that picks it out.
    unsure = [kinds.UNKNOWN, kinds.TEXT, *[kinds.JSON] * (format == "jsonl")]
    for kind in unsure if FORMATS[format].is_text else ():
        is_picked = not held and all(folder.matched for folder in by_kind[kind])
        if (not chosen or kind == kinds.UNKNOWN) if wanted else is_picked:
            chosen += by_kind.pop(kind, [])
    doubtful = _paths(folder for kind in (*unsure, kinds.LEFTOVER) for folder in by_kind[kind])
    if format not in READABLE or (not chosen and format not in held):
        raise _nothing_in(source, wanted, sorted(held), doubtful)
    if doubtful:
        warnings.append(f"skipped {quote_paths(doubtful)}: not known to be data; name a file as a source to count it")
    return format, chosen


def _sort_out(tree: Tree, folders: Sequence[Folder], wanted: str | None) -> ByKind:
    """What is left as JSON is an array or a single object on one line, or was picked out by a glob."""
    by_kind: ByKind = defaultdict(list)
    for folder in folders:
        if folder.names and all(map(str.endswith, folder.names, repeat(".parquet"))):  # as in most large lakes
            by_kind["parquet"].append(folder)
        else:
            _deal(by_kind, [folder], map(kinds.kind_by_name, folder.names))
    unknown, documents = by_kind.pop(kinds.UNKNOWN, []), by_kind.pop(kinds.JSON, [])
    if paths := _paths(unknown):
        near = {folder.path for folder in unknown}
        data = set(_paths(one for kind in FORMATS.keys() & by_kind for one in by_kind[kind] if one.path in near))
        found = zip(paths, map(kinds.kind_by_magic, tree.magic(paths)), strict=True)
        _deal(by_kind, unknown, (kinds.NOTE if _is_sidecar(path, data) else kind for path, kind in found))
    if documents and wanted in (None, "jsonl"):
        from stream_priors.sources.peek import leading_objects

        least = (int(folder.matched) for folder in documents for _ in folder.names)
        objects = map(max, least, leading_objects(tree, _paths(documents)), strict=True)
        _deal(by_kind, documents, ((kinds.NOTE, kinds.JSON, "jsonl")[count] for count in objects))
    return by_kind


def _deal(by_kind: ByKind, folders: Iterable[Folder], kind_of_each: Iterable[str]) -> None:
    remaining = iter(kind_of_each)
    for folder in folders:
        names = defaultdict(list)
        for name in folder.names:
            names[next(remaining)].append(name)
        for kind, some in names.items():
            by_kind[kind].append(folder._replace(names=some))


def _is_sidecar(path: str, data: set[str]) -> bool:
    """`a.csv.sig` is about `a.csv`, while `a.csv.1` is more of it."""
    stem, _, suffix = path.rpartition(".")
    return stem in data and suffix[:1].isalpha()


def _paths(folders: Iterable[Folder]) -> list[str]:
    return [folder.path + name for folder in folders for name in folder.names]


def _nothing_in(source: str, wanted: str | None, held: Sequence[str], doubtful: Sequence[str]) -> DataError:
    message = f"{source} matches no {f'{FORMATS[wanted].title} files' if wanted else 'files that can be read'}"
    if held:
        titles = " and ".join(FORMATS[kind].title for kind in held)
        return DataError(f"{message}, only {titles}", t"check {option('input_format')}, or convert them to Parquet")
    if doubtful and not wanted:
        choices = any_of(option("input_format", kind) for kind in ("csv", "jsonl"))
        return DataError(message, t"if {quote_paths(doubtful, 1)} is data, pass {choices}")
    return DataError(f"{message}; check the path (names that start with . or _ are skipped, as are JSON documents)")
