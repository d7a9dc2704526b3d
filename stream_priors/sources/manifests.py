"""Applies the manifests of folders that list their own data files.

Two writers leave such folders: Spark's streaming file sink, and Hugging Face's `save_to_disk`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import Any

from stream_priors.errors import DataError
from stream_priors.sources.dataset_splits import DATASET_DICT
from stream_priors.sources.partitions import parse_folder_keys
from stream_priors.sources.tree import SPARK_SINK, SPARK_SINK_LOG, Tree
from stream_priors.sources.walk import Folder


class Manifests:
    """The manifests in one tree. Each sink's log is read only once."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._sink_files = cache(self._read_sink_log)
        self._list_folder = cache(tree.list_folder)

    def apply(self, folders: Sequence[Folder]) -> Iterator[Folder]:
        """Yield the folders without the files that their manifests leave out."""
        roots = {folder.path: folder.path + DATASET_DICT for folder in folders if DATASET_DICT in folder.names}
        splits = {root: _parse_fields(path, self._read(path), "splits")[0] for root, path in roots.items()}
        for folder in folders:
            if folder.table and folder.table.format == SPARK_SINK:
                yield from self._apply_sink_log(folder, folder.table.root)
            elif any(map(str.endswith, folder.names, repeat(".arrow"))):
                yield from self._apply_dataset_state(folder, splits)
            else:
                yield folder

    def _read(self, path: str) -> bytes:
        from stream_priors.sources.peek import read_file

        return read_file(self._tree, path)

    def _apply_sink_log(self, folder: Folder, root: str) -> Iterator[Folder]:
        """Yield the committed files of a whole Spark sink, or of one folder in it."""
        committed = self._sink_files(root)
        if folder.is_whole_table:
            for below, names in committed.items():
                yield Folder(
                    root + below, folder.keys | parse_folder_keys(below), None, sorted(names), is_from_manifest=True
                )
        else:
            names = committed.get(folder.path.removeprefix(root), set())
            yield folder._replace(table=None, names=[name for name in folder.names if name in names])

    def _read_sink_log(self, root: str) -> dict[str, set[str]]:
        """Return the names of a sink's committed files, by their folder relative to the root."""
        from urllib.parse import unquote

        keys = {name.partition("=")[0] for name in self._list_folder(root)[0] if "=" in name}
        files: dict[str, set[str]] = defaultdict(set)
        for name in _current_batches(root + SPARK_SINK_LOG, self._list_folder(f"{root}{SPARK_SINK_LOG}/")[1]):
            path = f"{root}{SPARK_SINK_LOG}/{name}"
            version, *lines = self._read(path).splitlines() or [b""]
            if version != b"v1":
                raise DataError(f"{path} is not a batch of a Spark sink's log in version v1; restore it")
            for line in lines:
                url, action = _parse_fields(path, line, "path", "action")
                *folder_names, file_name = unquote(url, errors="surrogateescape").split("/")
                names = files[_partition_path(folder_names, keys)]
                if action == "delete":
                    names.discard(file_name)
                else:
                    names.add(file_name)
        return files

    def _apply_dataset_state(self, folder: Folder, splits: Mapping[str, list[str]]) -> Iterator[Folder]:
        """Yield a folder of Arrow files, with only the current ones if Hugging Face wrote it.

        `splits` has the split names of each saved `DatasetDict`, by its folder. A split that is not among them yields
        nothing.
        """
        all_names = self._list_folder(folder.path)[1]
        if "dataset_info.json" not in all_names:
            yield folder
            return
        if "state.json" not in all_names:  # the library's own cache
            yield folder._replace(names=[name for name in folder.names if not name.startswith("cache-")])
            return
        path = folder.path + "state.json"
        files, indices = _parse_fields(path, self._read(path), "_data_files", "_indices_data_files")
        if indices:
            raise DataError(f"{path}: the dataset was saved with indices that pick its rows; load it and save it again")
        try:
            saved = [file["filename"].rpartition("/")[2] for file in files]
        except TypeError, KeyError, AttributeError:
            raise _damaged_error(path) from None
        above, name, _ = folder.path.rsplit("/", 2)
        if (root := above + "/") in splits and name not in splits[root]:  # left over from an earlier save
            return
        names = [name for name in folder.names if name in saved] if folder.is_glob_match else saved
        yield folder._replace(names=names, is_from_manifest=True, split=name)


def _partition_path(folder_names: Sequence[str], keys: Collection[str]) -> str:
    """Return the `key=value/` folders that end a logged file's folder path, starting at one of `keys`.

    The log has the paths that the files were written at. The sink may have moved since, so only this part still holds.
    """
    for at, name in enumerate(folder_names):
        if name.partition("=")[0] in keys and all("=" in part for part in folder_names[at:]):
            return "".join(part + "/" for part in folder_names[at:])
    return ""


def _current_batches(log: str, names: Collection[str]) -> list[str]:
    """Return the log files to replay: the last compacted one, which sums up all before it, and those after it."""
    batches = {int(number): name for name in sorted(names) if (number := name.removesuffix(".compact")).isdecimal()}
    first = max((number for number, name in batches.items() if name.endswith(".compact")), default=0)
    numbers = range(first, max(batches, default=-1) + 1)
    if (lost := next((number for number in numbers if number not in batches), None)) is not None:
        raise DataError(f"{log} lacks batch {lost}, so the sink's files are not known; restore it")
    return [batches[number] for number in numbers]


def _parse_fields(path: str, text: bytes, required: str, *optional: str) -> list[Any]:
    """Parse a JSON object from the file at `path`, and return the named fields. An absent optional one is None."""
    import json

    try:
        document = json.loads(text)
        return [document[required], *map(document.get, optional)]
    except ValueError, TypeError, KeyError, RecursionError:
        raise _damaged_error(path) from None


def _damaged_error(path: str) -> DataError:
    return DataError(f"{path} is damaged, so its folder's files are not known; restore it")
