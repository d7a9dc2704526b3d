"""A bucket of S3, Google Cloud Storage or Azure as a Tree."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import obstore

from stream_priors.errors import DataError, UsageError
from stream_priors.sources.cloud.client import Client, DeniedError, NotFoundError, explained, in_parallel, version_of
from stream_priors.sources.tree import MAGIC_BYTES, MARKERS, Facts, Place, TableRoot, is_pattern, parent, table_format
from stream_priors.sources.urls import public

if TYPE_CHECKING:
    from obstore import ObjectMeta

# Each scheme's one spelling, so that an object has one path.
SCHEMES = {"s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs", "gcs": "gs", "az": "az", "azure": "az"}
SCHEMES |= {"abfs": "abfss", "abfss": "abfss"}
PAGE = 1000  # keys in a reply


def split_url(url: str) -> tuple[str, str]:
    """The bucket's URL, which ends in a slash, and the key."""
    scheme, _, rest = url.partition("://")
    bucket, _, key = rest.partition("/")
    if public(url) != url:
        raise UsageError(f"{public(url)}: give credentials in the environment, not in the URL")
    if scheme.lower() not in SCHEMES or not bucket or is_pattern(bucket):
        raise UsageError(f"{url}: a URL starts with s3://, gs:// or az:// and a bucket's name, or with http(s)://")
    return f"{SCHEMES[scheme.lower()]}://{bucket}/", key


class Bucket:
    def __init__(self, root: str) -> None:
        self.remote = Client(root)
        self._root = root
        self._objects: dict[str, tuple[int, str]] = {}  # size and version, by path
        self._folders: dict[str, tuple[dict[str, str], list[str]]] = {}
        self._tables: dict[str, TableRoot | None] = {}

    def locate(self, url: str) -> Place:
        path = self._root + split_url(url)[1]
        if not path.endswith("/"):
            # Without the right to list, an absent key is denied too; the listing will say which it is.
            with suppress(NotFoundError, DeniedError):
                if self.facts(path)[0] or not self._first_names(path + "/"):  # an empty object may mark a folder
                    return Place(self, parent(path), parent(path), path.rpartition("/")[2])
            path += "/"
        pattern: list[str] = []
        while is_pattern(path) and not self._first_names(path):
            pattern.insert(0, path[len(parent(path)) : -1])
            path = parent(path)
        return Place(self, path, path, None, (*pattern, "") if pattern and url.endswith("/") else tuple(pattern))

    def look(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        if folder not in self._folders:
            self._list_below(folder)
        return self._folders[folder]

    def facts(self, path: str) -> Facts:
        if path not in self._objects:
            with explained(path):
                meta = obstore.head(self.remote.store, self.remote.key(path))
            self._objects[path] = meta["size"], version_of(meta)
        return *self._objects[path], path

    def magic(self, paths: Sequence[str]) -> list[bytes]:
        return in_parallel(lambda path: self._read(path, MAGIC_BYTES), paths)

    def table_around(self, folder: str) -> TableRoot | None:
        unknown = [above for above in self._upwards(folder) if above not in self._tables]
        probes = [f"{above}{marker}/" for above in unknown for marker in MARKERS]
        names = dict(zip(probes, in_parallel(self._first_names, probes), strict=True))
        for above in unknown:
            markers = {marker: found for marker in MARKERS if (found := names[f"{above}{marker}/"])}
            format = table_format(markers, markers.__getitem__)
            self._tables[above] = TableRoot(format, above) if format else None
        return next(filter(None, map(self._tables.get, self._upwards(folder))), None)

    def _upwards(self, folder: str) -> Iterator[str]:
        while folder != self._root:
            yield folder
            folder = parent(folder)
        yield folder

    def _read(self, path: str, most: int) -> bytes:
        size, version, _ = self.facts(path)
        try:
            return bytes(self.remote.fetcher(path, size, version)(0, min(size, most))) if size else b""
        except DataError as error:
            raise DataError(f"{path}: {error}") from None

    def _pages(self, folder: str) -> Iterator[Sequence[ObjectMeta]]:
        """A prefix is matched by whole names, so `t` does not list `t2`."""
        with explained(folder):
            yield from obstore.list(self.remote.store, self.remote.key(folder), chunk_size=PAGE)

    def _first_names(self, folder: str) -> list[str]:
        """Enough to tell whether a folder exists. Credentials are often limited to the data's own prefix."""
        with suppress(DeniedError):
            return [(self._root + meta["path"])[len(folder) :] for meta in next(self._pages(folder), ())]
        return []

    def _list_below(self, top: str) -> None:
        """One flat listing takes a request for each thousand keys; a walk would take one for each folder."""
        folders: dict[str, tuple[dict[str, str], list[str]]] = {top: ({}, [])}
        pages = self._pages(top)
        while page := in_parallel(lambda pages: next(pages, None), [pages])[0]:
            for meta in page:
                path = self._root + meta["path"]
                name = path.rpartition("/")[2]
                # Consoles and Hadoop mark a folder with an empty object.
                if path.startswith(top) and (meta["size"] or ("." in name and "=" not in name)):
                    self._objects[path] = meta["size"], version_of(meta)
                    _folder_in(folders, parent(path))[1].append(name)
        self._folders.update(folders)


def _folder_in(folders: dict[str, tuple[dict[str, str], list[str]]], path: str) -> tuple[dict[str, str], list[str]]:
    if path not in folders:
        above = parent(path)
        _folder_in(folders, above)[0][path[len(above) : -1]] = path
        folders[path] = {}, []
    return folders[path]
