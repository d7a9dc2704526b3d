"""The local file system as a Tree."""

import errno
import os
import stat
from collections.abc import Collection, Mapping, Sequence

from stream_priors.kernels.base.status import file_facts
from stream_priors.rules.columns import is_pattern
from stream_priors.sources.tree import MAGIC_BYTES, MARKERS, Place, TableRoot, parent, table_format


def version_fields(version: str) -> list[str]:
    """Of a local file: its size, mtime, ctime and inode, and perhaps then a digest of its deletes."""
    return version.replace("--", "-").split("-")


def changed_at(version: str) -> int:
    return int(version_fields(version)[2])


def real_folder(path: str) -> str:
    return os.path.join(os.path.realpath(path), "")


def is_stream(source: str) -> bool:
    return source == "-" or (os.path.exists(source) and not os.path.isfile(source) and not os.path.isdir(source))


class Disk:
    remote = None

    def __init__(self) -> None:
        self._tables: dict[str, TableRoot | None] = {}

    def locate(self, source: str) -> Place:
        path = source if os.path.lexists(source) else os.path.expanduser(source)
        name = None
        pattern: list[str] = []
        if not (is_pattern(path) and not os.path.lexists(path)) and not stat.S_ISDIR(os.stat(path).st_mode):
            path, name = os.path.split(path)
        # The part of a glob that exists is taken as it stands, whatever brackets it holds.
        while is_pattern(path) and not os.path.isdir(path):
            path, part = os.path.split(path)
            pattern.insert(0, part)
        return Place(self, real_folder(path), os.path.abspath(path), name, tuple(pattern))

    def look(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        subfolders, files = {}, []
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    files.append(entry.name)
                elif entry.is_dir(follow_symlinks=False):
                    subfolders[entry.name] = entry.path + "/"
                elif os.path.isdir(entry.path):
                    subfolders[entry.name] = real_folder(entry.path)
                elif not _is_loop(entry.path):
                    files.append(entry.name)  # a broken link too, which may stand for data
        return subfolders, files

    facts = staticmethod(file_facts)

    def magic(self, paths: Sequence[str]) -> list[bytes]:
        return [_first_bytes(path) for path in paths]

    def table_around(self, folder: str) -> TableRoot | None:
        if folder not in self._tables:
            markers = [name for name in MARKERS if os.access(f"{folder}{name}/", os.R_OK)]
            if found := table_format(markers, lambda name: os.listdir(folder + name)):
                self._tables[folder] = TableRoot(found, folder)
            else:
                self._tables[folder] = None if folder == "/" else self.table_around(parent(folder))
        return self._tables[folder]


def _is_loop(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return error.errno == errno.ELOOP
    return False


def _first_bytes(path: str) -> bytes:
    if is_stream(path):  # opening it would wait for a writer
        return b""
    with open(path, "rb", buffering=0) as file:
        return file.read(MAGIC_BYTES)
