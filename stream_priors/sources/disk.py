"""Lists local folders and files, through the `Tree` interface."""

import errno
import os
from collections.abc import Collection, Mapping, Sequence
from stat import S_ISDIR

from stream_priors.kernels.base.status import stat_file
from stream_priors.rules.columns import is_pattern
from stream_priors.sources.tree import (
    FORMAT_MAGIC_BYTES,
    TABLE_MARKERS,
    Place,
    TableRoot,
    detect_table_format,
    parent_folder,
)


def version_fields(version: str) -> list[str]:
    """Split a local file's version into its size, mtime, ctime and inode, and a digest of its deletes if any.

    The sign of a negative time is dropped.
    """
    return version.replace("--", "-").split("-")


def changed_at(version: str) -> int:
    """Return the ctime in a local file's version, in nanoseconds."""
    return int(version_fields(version)[2])


def real_folder(path: str) -> str:
    """Return a folder's absolute path, with links resolved and a final slash."""
    return os.path.join(os.path.realpath(path), "")


def is_stream(source: str) -> bool:
    """Return whether a source is standard input, a pipe or a device."""
    return source == "-" or (os.path.exists(source) and not os.path.isfile(source) and not os.path.isdir(source))


class Disk:
    """The local file system as a `Tree`."""

    remote = None

    def __init__(self) -> None:
        self._tables: dict[str, TableRoot | None] = {}

    def locate(self, source: str) -> Place:
        """Return where a path or a glob points. Raise OSError for a path that does not exist."""
        path = source if os.path.lexists(source) else os.path.expanduser(source)
        name = None
        pattern: list[str] = []
        is_glob = is_pattern(path) and not os.path.lexists(path)
        if not is_glob and not S_ISDIR(os.stat(path).st_mode):
            path, name = os.path.split(path)
        # The part of a glob that exists is taken as it stands, whatever brackets it holds.
        while is_pattern(path) and not os.path.isdir(path):
            path, part = os.path.split(path)
            pattern.insert(0, part)
        return Place(self, real_folder(path), os.path.abspath(path), name, tuple(pattern))

    def list_folder(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        subfolders, files = {}, []
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    files.append(entry.name)
                elif entry.is_dir(follow_symlinks=False):
                    subfolders[entry.name] = entry.path + "/"
                elif os.path.isdir(entry.path):
                    subfolders[entry.name] = real_folder(entry.path)
                elif not _is_link_loop(entry.path):
                    files.append(entry.name)  # a broken link too, which may stand for data
        return subfolders, files

    stat = staticmethod(stat_file)

    def read_magic(self, paths: Sequence[str]) -> list[bytes]:
        return [_read_magic(path) for path in paths]

    def find_table(self, folder: str) -> TableRoot | None:
        if folder not in self._tables:
            markers = [name for name in TABLE_MARKERS if os.access(f"{folder}{name}/", os.R_OK)]
            if found := detect_table_format(markers, lambda name: os.listdir(folder + name)):
                self._tables[folder] = TableRoot(found, folder)
            elif folder == "/":
                self._tables[folder] = None
            else:
                self._tables[folder] = self.find_table(parent_folder(folder))
        return self._tables[folder]


def _is_link_loop(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def _read_magic(path: str) -> bytes:
    if is_stream(path):  # opening it would wait for a writer
        return b""
    with open(path, "rb", buffering=0) as file:
        return file.read(FORMAT_MAGIC_BYTES)
