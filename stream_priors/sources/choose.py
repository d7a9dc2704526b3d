"""Decides which format a folder or a glob holds, and which of its files are data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat

from stream_priors.errors import DataError
from stream_priors.messages import Text, any_of, option
from stream_priors.model.formats import FORMATS, READABLE
from stream_priors.sources import kinds
from stream_priors.sources.tree import Tree, quote_paths
from stream_priors.sources.walk import Folder

ByKind = defaultdict[str, list[Folder]]  # each folder with only its names of that kind


def choose_data_files(
    source: str, tree: Tree, folders: Sequence[Folder], wanted: str | None, warnings: list[Text]
) -> tuple[str, list[Folder]]:
    """Return the source's format, and its folders with only their data files.

    `wanted` is the value of `--input-format`. Skipped files that might have been data are added to `warnings`.
    """
    by_kind = _classify(tree, folders, wanted)
    # Each format that was found, with one path to show as an example.
    found_formats = {kind: _paths(of_kind[:1])[0] for kind, of_kind in by_kind.items() if kind in FORMATS}
    found_formats.update(("parquet", folder.path) for folder in folders if folder.is_whole_table)
    if wanted is None and len(found_formats) > 1:
        mixture = " and ".join(f"{FORMATS[kind].title} ({path!r})" for kind, path in sorted(found_formats.items()))
        choices = any_of(option("input_format", kind) for kind in READABLE if kind in found_formats)
        raise DataError(f"{source} mixes {mixture}", t"choose with {choices}, or use a glob")

    is_json = by_kind[kinds.JSON] and not by_kind[kinds.UNKNOWN] and not by_kind[kinds.TEXT]
    format = wanted or next(iter(found_formats), "jsonl" if is_json else "csv")
    chosen = by_kind.pop(format, [])

    # A text file whose name does not show its format is data only if the user said so, by the format or by a glob.
    ambiguous_kinds = [kinds.UNKNOWN, kinds.TEXT]
    if format == "jsonl":
        ambiguous_kinds.append(kinds.JSON)
    if FORMATS[format].is_text:
        for kind in ambiguous_kinds:
            if wanted:
                is_data = not chosen or kind == kinds.UNKNOWN
            else:
                is_data = not found_formats and all(folder.is_glob_match for folder in by_kind[kind])
            if is_data:
                chosen += by_kind.pop(kind, [])

    skipped = _paths(folder for kind in (*ambiguous_kinds, kinds.LEFTOVER) for folder in by_kind[kind])
    if format not in READABLE or (not chosen and format not in found_formats):
        raise _no_data_error(source, wanted, sorted(found_formats), skipped)
    if skipped:
        warnings.append(f"skipped {quote_paths(skipped)}: not known to be data; name a file as a source to count it")
    return format, chosen


def _classify(tree: Tree, folders: Sequence[Folder], wanted: str | None) -> ByKind:
    """Group the files by kind: by name where that is enough, and otherwise by their first bytes."""
    by_kind: ByKind = defaultdict(list)
    for folder in folders:
        if folder.names and all(map(str.endswith, folder.names, repeat(".parquet"))):  # as in most large lakes
            by_kind["parquet"].append(folder)
        else:
            _add_by_kind(by_kind, [folder], map(kinds.kind_by_name, folder.names))
    unknown, json_folders = by_kind.pop(kinds.UNKNOWN, []), by_kind.pop(kinds.JSON, [])
    if paths := _paths(unknown):
        unknown_folders = {folder.path for folder in unknown}
        data_folders = (folder for kind in FORMATS.keys() & by_kind for folder in by_kind[kind])
        data_paths = set(_paths(folder for folder in data_folders if folder.path in unknown_folders))
        found = zip(paths, map(kinds.kind_by_magic, tree.read_magic(paths)), strict=True)
        _add_by_kind(by_kind, unknown, (kinds.NOTE if _is_sidecar(path, data_paths) else kind for path, kind in found))
    if json_folders and wanted in (None, "jsonl"):
        _add_by_kind(by_kind, json_folders, _classify_json_files(tree, json_folders))
    return by_kind


def _classify_json_files(tree: Tree, folders: Sequence[Folder]) -> Iterator[str]:
    """Yield the kind of each `.json` file, from its first lines. One that a glob matched is never taken for a note."""
    from stream_priors.sources.peek import detect_json_kinds

    glob_matches = (folder.is_glob_match for folder in folders for _ in folder.names)
    for kind, is_glob_match in zip(detect_json_kinds(tree, _paths(folders)), glob_matches, strict=True):
        yield kinds.JSON if kind == kinds.NOTE and is_glob_match else kind


def _add_by_kind(by_kind: ByKind, folders: Iterable[Folder], kind_of_each: Iterable[str]) -> None:
    """Add the folders' files to `by_kind`. `kind_of_each` has one kind for each file, in order."""
    remaining = iter(kind_of_each)
    for folder in folders:
        names = defaultdict(list)
        for name in folder.names:
            names[next(remaining)].append(name)
        for kind, names_of_kind in names.items():
            by_kind[kind].append(folder._replace(names=names_of_kind))


def _is_sidecar(path: str, data_paths: set[str]) -> bool:
    """Return whether a file only describes a data file, as `a.csv.sig` does. `a.csv.1` is more data instead."""
    stem, _, suffix = path.rpartition(".")
    return stem in data_paths and suffix[:1].isalpha()


def _paths(folders: Iterable[Folder]) -> list[str]:
    return [folder.path + name for folder in folders for name in folder.names]


def _no_data_error(source: str, wanted: str | None, found_formats: Sequence[str], skipped: Sequence[str]) -> DataError:
    """Return the error for a source without data files, with advice that fits what it does hold."""
    sought = f"{FORMATS[wanted].title} files" if wanted else "files that can be read"
    message = f"{source} matches no {sought}"
    if found_formats:
        titles = " and ".join(FORMATS[kind].title for kind in found_formats)
        return DataError(f"{message}, only {titles}", t"check {option('input_format')}, or convert them to Parquet")
    if skipped and not wanted:
        choices = any_of(option("input_format", kind) for kind in ("csv", "jsonl"))
        return DataError(message, t"if {quote_paths(skipped, 1)} is data, pass {choices}")
    return DataError(f"{message}; check the path (names that start with . or _ are skipped, as are JSON documents)")
