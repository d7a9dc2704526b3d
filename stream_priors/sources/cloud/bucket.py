"""Lists a bucket of S3, Google Cloud Storage or Azure, through the `Tree` interface."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress
from threading import current_thread, main_thread
from typing import TYPE_CHECKING, NamedTuple

import obstore

from stream_priors.errors import DataError, UsageError
from stream_priors.rules.columns import is_pattern
from stream_priors.sources.cloud.client import BucketObject, Client, as_request_errors
from stream_priors.sources.cloud.network import DeniedError, NotFoundError, map_in_parallel, pool, version_from_etag
from stream_priors.sources.tree import (
    FORMAT_MAGIC_BYTES,
    TABLE_MARKERS,
    FileStat,
    Place,
    TableRoot,
    detect_table_format,
    parent_folder,
)
from stream_priors.sources.urls import redact_url
from stream_priors.threads import Task

if TYPE_CHECKING:
    from obstore import ObjectMeta
    from obstore.store import ObjectStore

Page = Sequence["ObjectMeta"]  # one reply of a listing

# The canonical spelling of each scheme, so that an object has one path.
SCHEMES = {"s3": "s3", "s3a": "s3", "s3n": "s3", "gs": "gs", "gcs": "gs", "az": "az", "azure": "az"}
SCHEMES |= {"abfs": "abfss", "abfss": "abfss"}
KEYS_PER_PAGE = 1000


class FolderContents(NamedTuple):
    subfolders: dict[str, str]  # the path of each, by its name
    files: list[str]


def split_url(url: str) -> tuple[str, str]:
    """Split a URL into the bucket's URL, which ends in a slash, and the key. Raise if it is not a valid source."""
    scheme, _, rest = url.partition("://")
    bucket, _, key = rest.partition("/")
    if redact_url(url) != url:
        raise UsageError(f"{redact_url(url)}: give credentials in the environment, not in the URL")
    if scheme.lower() not in SCHEMES or not bucket or is_pattern(bucket):
        raise UsageError(f"{url}: a URL starts with s3://, gs:// or az:// and a bucket's name, or with http(s)://")
    return f"{SCHEMES[scheme.lower()]}://{bucket}/", key


def locate_in_buckets(urls: Sequence[str]) -> list[Place]:
    """Return where each URL points. URLs in the same bucket share one `Bucket`."""
    buckets: dict[str, Bucket] = {}
    for root, key in map(split_url, urls):
        if root not in buckets:
            buckets[root] = Bucket(root)
            buckets[root].prefetch_listings(root + key)
    return map_in_parallel(lambda url: buckets[split_url(url)[0]].locate(url), urls)


class Bucket:
    """One bucket as a `Tree`. It keeps what it has listed, and treats each `/` in a key as the end of a folder."""

    def __init__(self, root: str, given: Mapping[str, str] | None = None) -> None:
        self.remote = Client(root, given)
        self._root = root
        self._objects: dict[str, tuple[int, str]] = {}  # size and version, by path
        self._folders: dict[str, FolderContents] = {}
        self._tables: dict[str, TableRoot | None] = {}
        self._listings: dict[str, Task[tuple[Page, Iterator[Page]]]] = {}  # by folder: the first page, and the rest

    def prefetch_listings(self, path: str) -> None:
        """Start the listings that a source is likely to need, so that they take one round trip in all."""
        folder = path.removesuffix("/") + "/"
        while is_pattern(folder):
            self._start_listing(folder)
            folder = parent_folder(folder)
        for wanted in (folder, *self._marker_folders(folder)):
            self._start_listing(wanted)
        # The store without retries takes a while to set up, and there is nothing else to do yet.
        pool().submit(self.remote.store, 0)

    def locate(self, url: str) -> Place:
        """Return where a URL points: to an object if there is one, or else to a folder or a glob."""
        path = self._root + split_url(url)[1]
        if not path.endswith("/"):
            # Without the right to list, an absent key is denied too; the listing will say which it is.
            with suppress(NotFoundError, DeniedError):
                size, _, _ = self.stat(path)
                if size or not self._first_names(path + "/"):  # an empty object may mark a folder
                    return Place(self, parent_folder(path), parent_folder(path), path.rpartition("/")[2])
            path += "/"
        pattern: list[str] = []
        while is_pattern(path) and not self._first_names(path):
            pattern.insert(0, path[len(parent_folder(path)) : -1])
            path = parent_folder(path)
        if pattern and url.endswith("/"):
            pattern.append("")
        return Place(self, path, path, None, tuple(pattern))

    def list_folder(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        if folder not in self._folders:
            self._list_recursively(folder)
        return self._folders[folder]

    def stat(self, path: str) -> FileStat:
        if path not in self._objects:
            meta = self.remote.send(lambda store: obstore.head(store, self.remote.key(path)), path)
            self._objects[path] = meta["size"], version_from_etag(meta["e_tag"])
        return *self._objects[path], path

    def read_magic(self, paths: Sequence[str]) -> list[bytes]:
        return map_in_parallel(lambda path: self._read_start(path, FORMAT_MAGIC_BYTES), paths)

    def find_table(self, folder: str) -> TableRoot | None:
        for marker_folder in self._marker_folders(folder):
            self._start_listing(marker_folder)
        for above in self._folders_upwards(folder):
            if above in self._tables:
                continue
            markers = {marker: found for marker in TABLE_MARKERS if (found := self._first_names(f"{above}{marker}/"))}
            format = detect_table_format(markers, markers.__getitem__)
            self._tables[above] = TableRoot(format, above) if format else None
        return next(filter(None, map(self._tables.get, self._folders_upwards(folder))), None)

    def _marker_folders(self, folder: str) -> list[str]:
        """Return the folders that, if they existed, could mark a table at or above this one."""
        return [f"{above}{marker}/" for above in self._folders_upwards(folder) for marker in TABLE_MARKERS]

    def _folders_upwards(self, folder: str) -> Iterator[str]:
        """Yield a folder and each one above it, up to the bucket's root."""
        while folder != self._root:
            yield folder
            folder = parent_folder(folder)
        yield folder

    def _read_start(self, path: str, length: int) -> bytes:
        size, version, _ = self.stat(path)
        if not size:
            return b""
        try:
            [start] = BucketObject(self.remote, path, size, version).fetch([(0, min(size, length))])
        except DataError as error:
            raise error.in_file(path) from None
        return bytes(start)

    def _start_listing(self, folder: str) -> Task[tuple[Page, Iterator[Page]]]:
        """Return the task that lists everything below a folder, starting it if need be.

        obstore matches a prefix by whole names, so `t` does not list `t2`.
        """

        def start(store: ObjectStore) -> tuple[Page, Iterator[Page]]:
            pages = iter(obstore.list(store, self.remote.key(folder), chunk_size=KEYS_PER_PAGE))
            return next(pages, ()), pages

        if folder not in self._listings:
            self._listings[folder] = pool().submit(self.remote.send, start, folder)
        return self._listings[folder]

    def _pages(self, folder: str) -> Iterator[Page]:
        """Yield the pages of a folder's listing, fetching each while the one before it is used."""
        page, rest = self._start_listing(folder).result()
        del self._listings[folder]  # its pages can be gone through only once
        while page:
            next_page: Task[Page] = pool().submit(next, rest, ())
            yield page
            with as_request_errors(folder):
                page = next_page.result()

    def _first_names(self, folder: str) -> list[str]:
        """Return the keys on the first page of a folder's listing, which is enough to tell whether it exists.

        A denied listing counts as empty, because credentials are often limited to the data's own prefix.
        """
        listing = self._start_listing(folder)
        if current_thread() is not main_thread():  # the pool's own threads must not all wait for it
            listing.run()
        with suppress(DeniedError):
            first_page, _ = listing.result()
            return [(self._root + meta["path"])[len(folder) :] for meta in first_page]
        return []

    def _list_recursively(self, top: str) -> None:
        """Record the contents of a folder and of all the folders below it.

        One flat listing takes a request for each thousand keys, where a walk would take one for each folder.
        """
        folders = {top: FolderContents({}, [])}
        empty = []  # objects of 0 bytes that are named like files
        for meta in chain.from_iterable(self._pages(top)):
            path = self._root + meta["path"]
            name = path.rpartition("/")[2]
            if path.startswith(top) and meta["size"]:
                self._objects[path] = meta["size"], version_from_etag(meta["e_tag"])
                _ensure_folder(folders, parent_folder(path)).files.append(name)
            elif path.startswith(top) and "." in name[1:] and "=" not in name:
                empty.append(path)
        # Consoles and Hadoop mark a folder with an empty object, such as `out.parquet/`, listed without its slash.
        empty = [path for path in empty if path + "/" not in folders]
        for path in compress(empty, map_in_parallel(self._exists, empty)):
            _ensure_folder(folders, parent_folder(path)).files.append(path.rpartition("/")[2])
        self._folders.update(folders)

    def _exists(self, path: str) -> bool:
        with suppress(NotFoundError):
            self.stat(path)
            return True
        return False


def _ensure_folder(folders: dict[str, FolderContents], path: str) -> FolderContents:
    """Return a folder's entry in `folders`, after adding it and any folders above it that are not there yet."""
    if path not in folders:
        above = parent_folder(path)
        name = path[len(above) : -1]
        _ensure_folder(folders, above).subfolders[name] = path
        folders[path] = FolderContents({}, [])
    return folders[path]
