"""A dataset's splits (train, test) and shards, as the names of files and folders tell them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from stream_priors.errors import DataError
from stream_priors.messages import Message, Text, option, quote_some
from stream_priors.sources.tree import parent, quote_paths
from stream_priors.sources.walk import Folder

SPLIT = "split"  # the column
DATASET_DICT = "dataset_dict.json"  # marks a folder whose subfolders are splits
SPLITS = ("train", "training", "test", "testing", "validation", "valid", "val", "dev", "eval", "evaluation")
WORD = rf"(?<![^-._ 0-9])({'|'.join(SPLITS)})(?![^-._ 0-9])"
SHARD = r"(?s)(.*?)[-._]?(\d{3,9})-of-(\d{3,9})(?:-[0-9a-f]{16})?([^.]*)"  # the hub once put a hash after the numbers


def split_of(folder: Folder, name: str, top: str) -> str | None:
    """`top` is the source's own folder. The names above it, such as `/home/dev`, say nothing about the data."""
    if folder.split:
        return folder.split
    shard = re.match(SHARD, name)
    stem = shard[1] if shard else ""
    if stem.startswith(SPLITS) and stem.isidentifier():
        return stem
    own, below = top.rsplit("/", 2)[-2], folder.path[len(top) :] if folder.path.startswith(top) else ""
    for part in (name, *reversed(below.split("/")), own if own in SPLITS else ""):
        if "=" not in part and (word := re.search(WORD, part)):
            return word[1]
    if re.fullmatch(r"\d{4}\.parquet", name):  # the hub's own conversions have a folder for each split
        return folder.path.rsplit("/", 2)[-2]
    return stem if stem.isidentifier() and stem not in ("data", "part") else None


def check_splits(source: str, walked: Sequence[Folder], folders: Sequence[Folder], warnings: list[Text]) -> None:
    """Priors over the training and test sets together are seldom what anyone meant. `folders` hold the data."""
    for root in (folder.path for folder in walked if DATASET_DICT in folder.names):
        if len(saved := {one.split: one.path for one in folders if one.split and parent(one.path) == root}) > 1:
            raise _several(source, saved)
    shards: dict[str, str] = {}  # a glob for each split
    others = set()
    for folder in (folder for folder in folders if not folder.matched):
        others.add(folder.path.rsplit("/", 2)[-2])
        for name in [name for name in folder.names if name.startswith(SPLITS) or "-of-" in name]:
            split, dash, rest = name.partition("-")
            if dash and (split in SPLITS or rest[5:9] == "-of-"):
                shards[split] = f"{folder.path}{split}-*"
            else:
                others.add(name.partition(".")[0])
    if len(shards) > 1 and any(split.startswith(SPLITS) for split in shards):
        raise _several(source, shards)
    if len(splits := sorted(others.intersection(SPLITS))) > 1:
        advice = t"name one, or pass {option('by', SPLIT)}", "name one"
        warnings.append(Message(f"{source} holds the splits {quote_some(splits)}, counted together", advice))


def _several(source: str, sources: Mapping[str, str]) -> DataError:
    example = sources.get("train", min(sources.values()))
    name_one = f"name one, as {example!r}"
    return DataError(
        f"{source} holds several splits ({quote_some(sorted(sources))})",
        (t"pass {option('by', SPLIT)}, or {name_one}", name_one),
    )


def check_shards(folders: Sequence[Folder]) -> None:
    """A folder must hold one whole set of a split's shards. A glob may pick fewer, but not from two sets."""
    sets: dict[tuple[str, str, str], list[tuple[re.Match[str], Folder]]] = defaultdict(list)
    for folder in folders:
        for shard in filter(None, [re.match(SHARD, name) for name in folder.names if "-of-" in name]):
            sets[folder.path, shard[1], shard[4]].append((shard, folder))
    across: dict[tuple[str, str], list[int]] = defaultdict(list)
    for shard, _ in chain.from_iterable(sets.values()):
        across[shard[1], shard[3]].append(int(shard[2]))
    for (path, stem, _), shards in sorted(sets.items()):
        if not any(shard[2].startswith("0") for shard, _ in shards):  # `2025-of-2026` is no shard
            continue
        first, folder = shards[0]
        total, numbers = int(first[3]), {int(shard[2]) for shard, _ in shards}
        if len(numbers) < len(shards) or any(shard[3] != first[3] for shard, _ in shards):
            names = quote_paths([shard.string for shard, _ in shards])
            raise DataError(f"{path} holds more than one set of shards ({names}); remove the stale one")
        spread = across[stem, first[3]]  # a large set may fill several folders
        if not folder.matched and len(numbers) < total and not total == len(spread) == len(set(spread)):
            at = next(at for at in range(total in numbers, total + 1) if at not in numbers)  # some count from 1
            name = f"{first.string[: first.start(2)]}{at:0{len(first[2])}}-of-{first[3]}"
            raise DataError(f"{path} lacks the shard {name!r}; restore it, or count the others with a glob")
