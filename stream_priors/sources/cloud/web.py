"""One file at an http(s) URL. A web server has no listing, and may not serve ranges."""

from __future__ import annotations

import os
import threading
from base64 import b64encode
from collections.abc import Collection, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import unquote_to_bytes, urlsplit

import obstore
from obstore.exceptions import GenericError, NotSupportedError
from obstore.store import HTTPStore

from stream_priors.errors import DataError
from stream_priors.sources.cloud.client import CONNECTION, RETRIES, Client, explained, version_of
from stream_priors.sources.cloud.ranges import BLOCK, Fetch
from stream_priors.sources.handles import CHANGED
from stream_priors.sources.tree import MAGIC_BYTES, Facts, Place, TableRoot
from stream_priors.sources.urls import public

if TYPE_CHECKING:
    from obstore import ObjectMeta


class WebFile:
    """A Tree of one file."""

    def __init__(self, url: str) -> None:
        self.remote = WebClient(url)
        self._path = public(url)

    def locate(self) -> Place:
        folder, _, name = self._path.rpartition("/")
        if not name or folder.endswith("/"):
            raise DataError(f"{self._path}: a web server's folders cannot be listed; give each file's URL")
        self._size, self._version, self._magic = self.remote.probe()
        return Place(self, folder + "/", folder, name)

    def look(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        raise DataError(f"{self._path}: a table cannot be read from a web server; use its s3://, gs:// or az:// URL")

    def facts(self, path: str) -> Facts:
        return self._size, self._version, path

    def magic(self, paths: Sequence[str]) -> list[bytes]:
        return [self._magic for _ in paths]

    def table_around(self, folder: str) -> TableRoot | None:
        return None


class WebClient(Client):
    def __init__(self, root: str, run: bytes | None = None) -> None:
        super().__init__(root, run)
        self._serves_ranges = True
        self._stamp: tuple[object, ...] = ()
        self._copy: IO[bytes] | None = None
        self._copying = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"_serves_ranges": self._serves_ranges, "_stamp": self._stamp}

    def _connect(self) -> Any:
        url, options = urlsplit(self.root), CONNECTION.copy()
        login, _, host = url.netloc.rpartition("@")
        if login:
            options["default_headers"] = {"Authorization": f"Basic {b64encode(unquote_to_bytes(login)).decode()}"}
        return HTTPStore.from_url(url._replace(netloc=host).geturl(), client_options=options, retry_config=RETRIES)

    def key(self, path: str) -> str:
        return ""

    def probe(self) -> tuple[int, str, bytes]:
        """The size, version and first bytes. It asks with GET, since a signed URL allows no other method."""
        with explained(public(self.root)):
            try:
                reply = obstore.get(self.store, "", options={"range": (0, MAGIC_BYTES)})
            except (NotSupportedError, GenericError) as error:
                if isinstance(error, GenericError) and "status code: 416" not in str(
                    error
                ):  # an empty file has no ranges
                    raise
                self._serves_ranges = False
                reply = obstore.get(self.store, "")
            meta = reply.meta
            self._stamp = _stamp(meta)
            return meta["size"], version_of(meta), bytes(next(iter(reply.stream(MAGIC_BYTES)), b""))[:MAGIC_BYTES]

    def _check(self, meta: ObjectMeta) -> None:
        if _stamp(meta) != self._stamp:
            raise DataError(CHANGED)

    def fetcher(self, path: str, size: int, version: str) -> Fetch:
        return super().fetcher(path, size, version) if self._serves_ranges else self._fetch_from_copy

    def _fetch_from_copy(self, start: int, end: int) -> memoryview:
        with self._copying:
            if self._copy is None:
                from tempfile import TemporaryFile

                copy = TemporaryFile()  # noqa: SIM115 (it lives as long as this client)
                with explained():
                    reply = obstore.get(self.store, "")
                    self._check(reply.meta)
                    copy.writelines(reply.stream(BLOCK))
                copy.flush()
                self._copy = copy
        return memoryview(os.pread(self._copy.fileno(), end - start, start))


def _stamp(meta: ObjectMeta) -> tuple[object, ...]:
    return meta["size"], meta["e_tag"], meta["last_modified"]
