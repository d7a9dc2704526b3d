"""Decides which of the files below one source are its data."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from stream_priors.errors import DataError
from stream_priors.rules.names import listed
from stream_priors.sources import kinds
from stream_priors.sources.tree import Tree, some_paths
from stream_priors.sources.walk import Folder

Format = Literal["parquet", "csv"]
Named = tuple[Folder, str]

SPLITS = ("train", "test", "validation", "valid", "val", "dev", "eval")


def choose(
    source: str, tree: Tree, folders: Sequence[Folder], wanted: Format | None, warnings: list[str]
) -> tuple[Format, list[Named]]:
    by_kind = _sort_out(tree, folders)
    held = {kind: _paths(files[:1])[0] for kind, files in by_kind.items() if kind not in kinds.NOT_DATA}
    held.update((kinds.PARQUET, folder.path) for folder in folders if folder.names is None)
    if wanted is None and len(held) > 1:
        mixture = " and ".join(f"{kind} ({path!r})" for kind, path in sorted(held.items()))
        raise DataError(f"{source} mixes {mixture}; choose with --input-format parquet or csv, or use a glob")
    format = wanted or ("parquet" if kinds.PARQUET in held else "csv")
    chosen = by_kind.pop(kinds.FORMATS[format], [])
    # Text with no telling suffix is data only if the user said so: by the format, or by a glob that picks it out.
    for kind in (kinds.UNKNOWN, kinds.TEXT):
        if wanted == "csv" and not (chosen and kind == kinds.TEXT):
            chosen += by_kind.pop(kind, [])
        elif not wanted and not held and all(folder.matched for folder, _ in by_kind[kind]):
            chosen += by_kind.pop(kind)
    doubtful = _paths(by_kind[kinds.UNKNOWN] + by_kind[kinds.TEXT] + by_kind[kinds.LEFTOVER])
    if not chosen and kinds.FORMATS[format] not in held:
        raise _nothing_in(source, wanted, sorted(held), doubtful)
    if doubtful:
        warnings.append(f"skipped {some_paths(doubtful)}: not known to be data; name a file as a source to count it")
    _check_splits(source, chosen, warnings)
    return format, chosen


def _sort_out(tree: Tree, folders: Sequence[Folder]) -> defaultdict[str, list[Named]]:
    by_kind = defaultdict(list)
    for folder in folders:
        for name in folder.names or ():
            by_kind[kinds.kind_by_name(name)].append((folder, name))
    unknown = by_kind.pop(kinds.UNKNOWN, [])
    for file, start in zip(unknown, tree.magic([folder.path + name for folder, name in unknown]), strict=True):
        by_kind[kinds.kind_by_magic(start)].append(file)
    return by_kind


def _paths(files: Sequence[Named]) -> list[str]:
    return [folder.path + name for folder, name in files]


def _nothing_in(source: str, wanted: Format | None, held: Sequence[str], doubtful: Sequence[str]) -> DataError:
    message = f"{source} matches no {kinds.FORMATS[wanted] if wanted else 'Parquet or CSV'} files"
    if held:
        return DataError(f"{message}, only {' and '.join(held)}; check --input-format, or convert them to Parquet")
    if doubtful and not wanted:
        return DataError(f"{message}; if {some_paths(doubtful, 1)} is CSV, pass --input-format csv")
    return DataError(f"{message}; check the path (names that start with . or _ are skipped)")


def _check_splits(source: str, files: Sequence[Named], warnings: list[str]) -> None:
    """Priors over the training and test sets together are seldom what anyone meant."""
    shards: dict[str, str] = {}  # a glob for each split
    others = set()
    last = None
    for folder, name in files:
        if folder.matched:
            continue
        split, dash, rest = name.partition("-")
        if dash and (split in SPLITS or rest[5:9] == "-of-"):
            shards[split] = f"{folder.path}{split}-*"
        elif name.startswith(SPLITS):
            others.add(name.partition(".")[0])
        if folder is not last:
            others.add(folder.path.rsplit("/", 2)[1])
            last = folder
    if len(shards) > 1 and any(split.startswith(SPLITS) for split in shards):
        example = shards.get("train", min(shards.values()))
        raise DataError(f"{source} holds several splits ({listed(sorted(shards))}); choose with a glob, as {example!r}")
    if len(splits := sorted(others.intersection(SPLITS))) > 1:
        warnings.append(f"{source} holds the splits {listed(splits)}, counted together; name one to count it alone")
