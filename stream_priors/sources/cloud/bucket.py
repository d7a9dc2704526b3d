"""A bucket of S3, Google Cloud Storage or Azure as a Tree."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress
from threading import current_thread, main_thread
from typing import TYPE_CHECKING

import obstore

from stream_priors.errors import DataError, UsageError
from stream_priors.rules.columns import is_pattern
from stream_priors.sources.cloud.client import BucketObject, Client, explained
from stream_priors.sources.cloud.network import DeniedError, NotFoundError, in_parallel, pool, version_of
from stream_priors.sources.tree import MAGIC_BYTES, MARKERS, Facts, Place, TableRoot, parent, table_format
from stream_priors.sources.urls import redact_url
from stream_priors.threads import Task

if TYPE_CHECKING:
    from obstore import ObjectMeta
    from obstore.store import ObjectStore

Page = Sequence["ObjectMeta"]

# Each scheme's one spelling, so that an object has one path.
SCHEMES = {"s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs", "gcs": "gs", "az": "az", "azure": "az"}
SCHEMES |= {"abfs": "abfss", "abfss": "abfss"}
PAGE = 1000  # keys in a reply


def split_url(url: str) -> tuple[str, str]:
    """The bucket's URL, which ends in a slash, and the key."""
    scheme, _, rest = url.partition("://")
    bucket, _, key = rest.partition("/")
    if redact_url(url) != url:
        raise UsageError(f"{redact_url(url)}: give credentials in the environment, not in the URL")
    if scheme.lower() not in SCHEMES or not bucket or is_pattern(bucket):
        raise UsageError(f"{url}: a URL starts with s3://, gs:// or az:// and a bucket's name, or with http(s)://")
    return f"{SCHEMES[scheme.lower()]}://{bucket}/", key


def locate_in_buckets(urls: Sequence[str]) -> list[Place]:
    buckets: dict[str, Bucket] = {}
    for root, key in map(split_url, urls):
        if root not in buckets:
            buckets[root] = Bucket(root)
            buckets[root].ask_ahead(root + key)
    return in_parallel(lambda url: buckets[split_url(url)[0]].locate(url), urls)


class Bucket:
    def __init__(self, root: str, given: Mapping[str, str] | None = None) -> None:
        self.remote = Client(root, given)
        self._root = root
        self._objects: dict[str, tuple[int, str]] = {}  # size and version, by path
        self._folders: dict[str, tuple[dict[str, str], list[str]]] = {}
        self._tables: dict[str, TableRoot | None] = {}
        self._listings: dict[str, Task[tuple[Page, Iterator[Page]]]] = {}  # by folder: the first page, and the rest

    def ask_ahead(self, path: str) -> None:
        """Starts the listings that a source is likely to need, so that they take one round trip in all."""
        folder = path.removesuffix("/") + "/"
        while is_pattern(folder):
            self._listing(folder)
            folder = parent(folder)
        for wanted in (folder, *self._probes(folder)):
            self._listing(wanted)
        pool().submit(self.remote.store, 0)  # it takes a while to set up, and there is nothing else to do yet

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
            meta = self.remote.ask(lambda store: obstore.head(store, self.remote.key(path)), path)
            self._objects[path] = meta["size"], version_of(meta["e_tag"])
        return *self._objects[path], path

    def magic(self, paths: Sequence[str]) -> list[bytes]:
        return in_parallel(lambda path: self._read(path, MAGIC_BYTES), paths)

    def table_around(self, folder: str) -> TableRoot | None:
        for probe in self._probes(folder):
            self._listing(probe)
        for above in (above for above in self._upwards(folder) if above not in self._tables):
            markers = {marker: found for marker in MARKERS if (found := self._first_names(f"{above}{marker}/"))}
            format = table_format(markers, markers.__getitem__)
            self._tables[above] = TableRoot(format, above) if format else None
        return next(filter(None, map(self._tables.get, self._upwards(folder))), None)

    def _probes(self, folder: str) -> list[str]:
        """The folders that would mark a table around this one."""
        return [f"{above}{marker}/" for above in self._upwards(folder) for marker in MARKERS]

    def _upwards(self, folder: str) -> Iterator[str]:
        while folder != self._root:
            yield folder
            folder = parent(folder)
        yield folder

    def _read(self, path: str, most: int) -> bytes:
        size, version, _ = self.facts(path)
        try:
            return (
                bytes(BucketObject(self.remote, path, size, version).fetch([(0, min(size, most))])[0]) if size else b""
            )
        except DataError as error:
            raise error.in_file(path) from None

    def _listing(self, folder: str) -> Task[tuple[Page, Iterator[Page]]]:
        """A prefix is matched by whole names, so `t` does not list `t2`."""

        def start(store: ObjectStore) -> tuple[Page, Iterator[Page]]:
            pages = iter(obstore.list(store, self.remote.key(folder), chunk_size=PAGE))
            return next(pages, ()), pages

        if folder not in self._listings:
            self._listings[folder] = pool().submit(self.remote.ask, start, folder)
        return self._listings[folder]

    def _pages(self, folder: str) -> Iterator[Page]:
        page, rest = self._listing(folder).result()
        del self._listings[folder]  # its pages can be gone through only once
        while page:
            coming: Task[Page] = pool().submit(next, rest, ())
            yield page
            with explained(folder):
                page = coming.result()

    def _first_names(self, folder: str) -> list[str]:
        """Enough to tell whether a folder exists. Credentials are often limited to the data's own prefix."""
        listing = self._listing(folder)
        if current_thread() is not main_thread():  # the pool's own threads must not all wait for it
            listing.run()
        with suppress(DeniedError):
            return [(self._root + meta["path"])[len(folder) :] for meta in listing.result()[0]]
        return []

    def _list_below(self, top: str) -> None:
        """One flat listing takes a request for each thousand keys; a walk would take one for each folder."""
        folders: dict[str, tuple[dict[str, str], list[str]]] = {top: ({}, [])}
        empty = []
        for meta in chain.from_iterable(self._pages(top)):
            path = self._root + meta["path"]
            name = path.rpartition("/")[2]
            if path.startswith(top) and meta["size"]:
                self._objects[path] = meta["size"], version_of(meta["e_tag"])
                _folder_in(folders, parent(path))[1].append(name)
            elif path.startswith(top) and "." in name[1:] and "=" not in name:
                empty.append(path)
        # Consoles and Hadoop mark a folder with an empty object, such as `out.parquet/`, listed without its slash.
        empty = [path for path in empty if path + "/" not in folders]
        for path in compress(empty, in_parallel(self._exists, empty)):
            _folder_in(folders, parent(path))[1].append(path.rpartition("/")[2])
        self._folders.update(folders)

    def _exists(self, path: str) -> bool:
        with suppress(NotFoundError):
            return bool(self.facts(path))
        return False


def _folder_in(folders: dict[str, tuple[dict[str, str], list[str]]], path: str) -> tuple[dict[str, str], list[str]]:
    if path not in folders:
        above = parent(path)
        _folder_in(folders, above)[0][path[len(above) : -1]] = path
        folders[path] = {}, []
    return folders[path]
