"""Folders that say which of their files are data: Spark streaming sinks, and datasets that Hugging Face saved."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import Any

from stream_priors.errors import DataError
from stream_priors.sources.dataset_splits import DATASET_DICT
from stream_priors.sources.partitions import keys_in
from stream_priors.sources.tree import SINK, SINK_LOG, Tree
from stream_priors.sources.walk import Folder


class Manifests:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._sink_files = cache(self._read_sink)
        self._look = cache(tree.look)

    def apply(self, folders: Sequence[Folder]) -> Iterator[Folder]:
        """The folders, less the files that their manifests leave out."""
        roots = {folder.path: folder.path + DATASET_DICT for folder in folders if DATASET_DICT in folder.names}
        splits = {root: _fields(path, self._read(path), "splits")[0] for root, path in roots.items()}
        for folder in folders:
            if folder.table and folder.table.format == SINK:
                yield from self._in_sink(folder, folder.table.root)
            elif any(map(str.endswith, folder.names, repeat(".arrow"))):
                yield from self._in_dataset(folder, splits)
            else:
                yield folder

    def _read(self, path: str) -> bytes:
        from stream_priors.sources.peek import read

        return read(self._tree, path)

    def _in_sink(self, folder: Folder, root: str) -> Iterator[Folder]:
        committed = self._sink_files(root)
        if folder.is_whole_table:
            for below, names in committed.items():
                yield Folder(root + below, folder.keys | keys_in(below), None, sorted(names), is_listed=True)
        else:
            names = committed.get(folder.path.removeprefix(root), set())
            yield folder._replace(table=None, names=[name for name in folder.names if name in names])

    def _read_sink(self, root: str) -> dict[str, set[str]]:
        """The committed files, by their folder below the root."""
        from urllib.parse import unquote

        keys = {name.partition("=")[0] for name in self._look(root)[0] if "=" in name}
        files: dict[str, set[str]] = defaultdict(set)
        for name in _batches(root + SINK_LOG, self._look(f"{root}{SINK_LOG}/")[1]):
            path = f"{root}{SINK_LOG}/{name}"
            version, *lines = self._read(path).splitlines() or [b""]
            if version != b"v1":
                raise DataError(f"{path} is not a batch of a Spark sink's log in version v1; restore it")
            for line in lines:
                file, action = _fields(path, line, "path", "action")
                # The log has the paths that the files were written at. Only their partition folders still hold.
                *above, file = unquote(file, errors="surrogateescape").split("/")
                tails = (above[at:] for at, part in enumerate(above) if part.partition("=")[0] in keys)
                below = next((tail for tail in tails if all("=" in part for part in tail)), [])
                names = files["".join(part + "/" for part in below)]
                names.discard(file) if action == "delete" else names.add(file)
        return files

    def _in_dataset(self, folder: Folder, splits: Mapping[str, list[str]]) -> Iterator[Folder]:
        beside = self._look(folder.path)[1]
        if "dataset_info.json" not in beside:
            yield folder
            return
        if "state.json" not in beside:  # the library's own cache
            yield folder._replace(names=[name for name in folder.names if not name.startswith("cache-")])
            return
        path = folder.path + "state.json"
        files, indices = _fields(path, self._read(path), "_data_files", "_indices_data_files")
        if indices:
            raise DataError(f"{path}: the dataset was saved with indices that pick its rows; load it and save it again")
        try:
            saved = [file["filename"].rpartition("/")[2] for file in files]
        except TypeError, KeyError, AttributeError:
            raise _damaged(path) from None
        above, name, _ = folder.path.rsplit("/", 2)
        if (root := above + "/") in splits and name not in splits[root]:  # left over from an earlier save
            return
        names = [name for name in folder.names if name in saved] if folder.matched else saved
        yield folder._replace(names=names, is_listed=True, split=name)


def _batches(log: str, names: Collection[str]) -> list[str]:
    """The last file that sums up all batches before it, and those after it."""
    batches = {int(number): name for name in sorted(names) if (number := name.removesuffix(".compact")).isdecimal()}
    first = max((number for number, name in batches.items() if name.endswith(".compact")), default=0)
    numbers = range(first, max(batches, default=-1) + 1)
    if (lost := next((number for number in numbers if number not in batches), None)) is not None:
        raise DataError(f"{log} lacks batch {lost}, so the sink's files are not known; restore it")
    return [batches[number] for number in numbers]


def _fields(path: str, text: bytes, *names: str) -> list[Any]:
    import json

    try:
        document = json.loads(text)
        return [document[names[0]], *map(document.get, names[1:])]
    except ValueError, TypeError, KeyError, RecursionError:
        raise _damaged(path) from None


def _damaged(path: str) -> DataError:
    return DataError(f"{path} is damaged, so its folder's files are not known; restore it")
