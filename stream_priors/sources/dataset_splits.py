"""Infers a dataset's splits (train, test) and shards from the names of its files and folders, and checks them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain

from stream_priors.errors import DataError
from stream_priors.messages import Message, Text, option, quote_some
from stream_priors.sources.tree import parent_folder, quote_paths
from stream_priors.sources.walk import Folder

SPLIT_COLUMN = "split"  # the column that a user requests to get each file's split
DATASET_DICT = "dataset_dict.json"  # marks a folder whose subfolders are splits
SPLIT_NAMES = ("train", "training", "test", "testing", "validation", "valid", "val", "dev", "eval", "evaluation")
SPLIT_WORD = rf"(?<![^-._ 0-9])({'|'.join(SPLIT_NAMES)})(?![^-._ 0-9])"
# A name such as `train-00001-of-00004.parquet`. The Hugging Face Hub once put a hash after the numbers.
SHARD = r"(?s)(?P<stem>.*?)[-._]?(?P<number>\d{3,9})-of-(?P<total>\d{3,9})(?:-[0-9a-f]{16})?(?P<rest>[^.]*)"


def guess_split(folder: Folder, name: str, top: str) -> str | None:
    """Return the dataset split that a file's path suggests, if any.

    `top` is the source's own folder. The names above it, such as `/home/dev`, say nothing about the data.
    """
    if folder.split:
        return folder.split
    shard = re.match(SHARD, name)
    stem = shard["stem"] if shard else ""
    if stem.startswith(SPLIT_NAMES) and stem.isidentifier():
        return stem
    parts = [name]  # of the path, from the file upwards
    if folder.path.startswith(top):
        parts += reversed(folder.path.removeprefix(top).split("/"))
    if (top_name := _folder_name(top)) in SPLIT_NAMES:
        parts.append(top_name)
    for part in parts:
        if "=" not in part and (word := re.search(SPLIT_WORD, part)):
            return word[1]
    if re.fullmatch(r"\d{4}\.parquet", name):  # the Hub's own conversions have a folder for each split
        return _folder_name(folder.path)
    return stem if stem.isidentifier() and stem not in ("data", "part") else None


def _folder_name(path: str) -> str:
    return path.rsplit("/", 2)[-2]


def check_splits(source: str, walked: Sequence[Folder], folders: Sequence[Folder], warnings: list[Text]) -> None:
    """Raise if a source clearly holds several dataset splits, and warn if its names only suggest so.

    Priors over the training and test sets together are seldom what anyone meant. `walked` has all the source's files,
    and `folders` only its data files.
    """
    for root in (folder.path for folder in walked if DATASET_DICT in folder.names):
        saved = {folder.split: folder.path for folder in folders if folder.split and parent_folder(folder.path) == root}
        if len(saved) > 1:
            raise _several_splits_error(source, saved)
    shards: dict[str, str] = {}  # a glob for each split
    other_names = set()
    for folder in folders:
        if folder.is_glob_match:
            continue
        other_names.add(_folder_name(folder.path))
        for name in [name for name in folder.names if name.startswith(SPLIT_NAMES) or "-of-" in name]:
            split, dash, rest = name.partition("-")
            if dash and (split in SPLIT_NAMES or rest[5:9] == "-of-"):  # as in `00001-of-00004`
                shards[split] = f"{folder.path}{split}-*"
            else:
                other_names.add(name.partition(".")[0])
    if len(shards) > 1 and any(split.startswith(SPLIT_NAMES) for split in shards):
        raise _several_splits_error(source, shards)
    if len(splits := sorted(other_names.intersection(SPLIT_NAMES))) > 1:
        advice = t"name one, or pass {option('by', SPLIT_COLUMN)}", "name one"
        warnings.append(Message(f"{source} holds the splits {quote_some(splits)}, counted together", advice))


def _several_splits_error(source: str, sources: Mapping[str, str]) -> DataError:
    """Return the error for a source with several splits. `sources` has a path or a glob for each split."""
    example = sources.get("train", min(sources.values()))
    name_one = f"name one, as {example!r}"
    return DataError(
        f"{source} holds several splits ({quote_some(sorted(sources))})",
        (t"pass {option('by', SPLIT_COLUMN)}, or {name_one}", name_one),
    )


def check_shards(folders: Sequence[Folder]) -> None:
    """Raise if a folder mixes two sets of a split's shards, or lacks a shard. A glob may pick only some of one set."""
    shard_sets: dict[tuple[str, str, str], list[tuple[re.Match[str], Folder]]] = defaultdict(list)
    for folder in folders:
        for shard in filter(None, [re.match(SHARD, name) for name in folder.names if "-of-" in name]):
            shard_sets[folder.path, shard["stem"], shard["rest"]].append((shard, folder))
    numbers_in_all_folders: dict[tuple[str, str], list[int]] = defaultdict(list)
    for shard, _ in chain.from_iterable(shard_sets.values()):
        numbers_in_all_folders[shard["stem"], shard["total"]].append(int(shard["number"]))

    for (path, stem, _), shards in sorted(shard_sets.items()):
        if not any(shard["number"].startswith("0") for shard, _ in shards):  # `2025-of-2026` is no shard
            continue
        first, folder = shards[0]
        total, numbers = int(first["total"]), {int(shard["number"]) for shard, _ in shards}
        if len(numbers) < len(shards) or any(shard["total"] != first["total"] for shard, _ in shards):
            names = quote_paths([shard.string for shard, _ in shards])
            raise DataError(f"{path} holds more than one set of shards ({names}); remove the stale one")
        if folder.is_glob_match or len(numbers) >= total:
            continue
        all_numbers = numbers_in_all_folders[stem, first["total"]]
        if total == len(all_numbers) == len(set(all_numbers)):  # a large set may fill several folders
            continue
        lowest = 1 if total in numbers else 0  # some writers count from 1
        absent = next(number for number in range(lowest, total + 1) if number not in numbers)
        prefix, digits = first.string[: first.start("number")], len(first["number"])
        name = f"{prefix}{absent:0{digits}}-of-{first['total']}"
        raise DataError(f"{path} lacks the shard {name!r}; restore it, or count the others with a glob")
