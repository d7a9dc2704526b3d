"""Detects an output path that the same scan would read as input."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from stream_priors.model.formats import FORMATS
from stream_priors.model.options import Options
from stream_priors.sources import kinds
from stream_priors.sources.disk import Disk, is_stream, real_folder
from stream_priors.sources.tree import SPARK_SINK_LOG
from stream_priors.sources.urls import is_url, local_path, source_covers
from stream_priors.sources.walk import Folder, walk


def would_read(path: str, sources: Sequence[str], options: Options) -> bool:
    """Return whether a file written at `path` would be this scan's input, or would stop it as another format."""
    if is_url(path):
        return any(
            _covers_object(source.partition("://")[2], path.partition("://")[2]) for source in sources if is_url(source)
        )
    disk = _DiskWithOutput(path)
    for source in map(local_path, sources):
        if is_url(source) or (is_stream(source) and source != "-"):
            continue
        with suppress(OSError):  # the listing reports a source that cannot be read
            if source == "-":
                if os.path.isfile(path) and os.path.samestat(os.fstat(0), os.stat(path)):
                    return True
            elif (place := disk.locate(source)).name is not None:
                if disk.is_output(place.folder + place.name):
                    return True
            elif any(_includes_output(folder, disk, options) for folder in walk(place)):
                return True
    return False


def _covers_object(source: str, key: str) -> bool:
    """Return whether a source in a bucket would include this object, judging by names alone."""
    name = key.rpartition("/")[2]
    is_data = kinds.kind_by_name(name) != kinds.NOTE and not name.startswith((".", "_"))
    return key == source or (is_data and source_covers(source, key))


class _DiskWithOutput(Disk):
    """The disk as it will be once the output is written, so that the rules of the real walk apply to it."""

    def __init__(self, output: str) -> None:
        super().__init__()
        folder, name = os.path.split(output)
        self.paths = {real_folder(folder) + name, os.path.realpath(output)}
        self._folders_and_names = [(path[: path.rindex("/") + 1], os.path.basename(path)) for path in self.paths]
        self._status = os.stat(output) if os.path.isfile(output) else None

    def list_folder(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        subfolders, files = super().list_folder(folder) if os.path.isdir(folder) else ({}, [])
        for output_folder, name in self._folders_and_names:
            if output_folder == folder:
                files = [*files, name]
            elif output_folder.startswith(folder) and not os.path.isdir(output_folder):
                child = output_folder[len(folder) :].partition("/")[0]
                subfolders = {child: f"{folder}{child}/", **subfolders}
        return subfolders, files

    def is_output(self, path: str) -> bool:
        """Return whether a path is the output, or a link to it."""
        if path in self.paths:
            return True
        return self._status is not None and os.path.exists(path) and os.path.samestat(self._status, os.stat(path))


def _includes_output(folder: Folder, disk: _DiskWithOutput, options: Options) -> bool:
    """Return whether the output would be one of the folder's data files, or a part of its table."""
    if folder.is_whole_table:
        logs = f"{folder.path}_delta_log/", f"{folder.path}metadata/", f"{folder.path}{SPARK_SINK_LOG}/"
        inside = [path for path in disk.paths if path.startswith(folder.path)]
        return any(path.startswith(logs) or kinds.kind_by_name(path) == "parquet" for path in inside)
    return any(disk.is_output(folder.path + name) and _is_input(folder, name, options) for name in folder.names)


def _is_input(folder: Folder, name: str, options: Options) -> bool:
    """Return whether a file of this name could be taken for data."""
    kind, wanted = kinds.kind_by_name(name), options.input_format
    if kind == kinds.TEXT:
        return FORMATS[wanted].is_text if wanted else folder.is_glob_match
    if kind not in FORMATS:
        return kind == kinds.UNKNOWN  # its content would decide
    return wanted in (None, kind)
