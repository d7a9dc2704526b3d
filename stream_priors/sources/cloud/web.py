"""One file at an http(s) URL. A web server has no listing, and may not serve ranges."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from threading import Lock
from typing import IO, Any, NamedTuple

from urllib3 import BaseHTTPResponse

from stream_priors.errors import DataError, UsageError
from stream_priors.model.files import ByteRange, DataFile, OpenFile
from stream_priors.sources.cloud import http
from stream_priors.sources.cloud.network import CUT_SHORT, version_of
from stream_priors.sources.cloud.ranges import BLOCK, RemoteFile, TailGuess
from stream_priors.sources.handles import CHANGED
from stream_priors.sources.tree import MAGIC_BYTES, Facts, Place, TableRoot
from stream_priors.sources.urls import has_unclear_login, redact_url

PARTIAL, OUT_OF_RANGE = 206, 416


class Stamp(NamedTuple):
    """What tells one state of a file from the next."""

    size: int
    version: str
    modified: str | None  # only if there is no ETag: the machines behind one address may disagree on it


class WebFile:
    """A Tree of one file."""

    def __init__(self, url: str) -> None:
        self._url, self._path = url, redact_url(url)

    def locate(self) -> Place:
        folder, _, name = self._path.rpartition("/")
        if not name or folder.endswith("/"):
            raise DataError(f"{self._path}: a web server's folders cannot be listed; give each file's URL")
        self.remote, self._magic = ask(self._url, {"Range": f"bytes=0-{MAGIC_BYTES - 1}"}, self._first_look)
        return Place(self, folder + "/", folder, name)

    def _first_look(self, reply: BaseHTTPResponse) -> tuple[WebObject, bytes]:
        """It asks with GET, since a signed URL allows no other method."""
        if reply.status == OUT_OF_RANGE:  # an empty file has no ranges
            return WebObject(self._url, Stamp(0, "", None), False), b""
        return WebObject(self._url, stamp_of(reply), reply.status == PARTIAL), reply.read(MAGIC_BYTES)

    def look(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        raise DataError(f"{self._path}: a table cannot be read from a web server; use its s3://, gs:// or az:// URL")

    def facts(self, path: str) -> Facts:
        return self.remote.stamp.size, self.remote.stamp.version, path

    def magic(self, paths: Sequence[str]) -> list[bytes]:
        return [self._magic for _ in paths]

    def table_around(self, folder: str) -> TableRoot | None:
        return None


class WebObject:
    """The file as it was when it was listed, and its own Remote."""

    most_ranges = 1

    def __init__(self, url: str, stamp: Stamp, serves_ranges: bool) -> None:
        self._url, self.stamp, self._serves_ranges = url, stamp, serves_ranges
        self._copy: IO[bytes] | None = None
        self._copying = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return WebObject, (self._url, self.stamp, self._serves_ranges)

    def open(self, file: DataFile) -> OpenFile:
        return RemoteFile(self, file.size, TailGuess())

    def fetch(self, ranges: Sequence[ByteRange]) -> list[memoryview]:
        [(start, end)] = ranges

        def read(reply: BaseHTTPResponse) -> bytes:
            self._check(reply)
            if not reply.headers.get("Content-Range", "").startswith(f"bytes {start}-{end - 1}/"):
                raise DataError("the server sent another part of the file than it was asked for")
            return reply.read()

        if self._serves_ranges:
            data = http.get(self._url, {"Range": f"bytes={start}-{end - 1}"}, read)
        else:
            with self._copying:
                self._copy = self._copy or http.get(self._url, {}, self._download)
            data = os.pread(self._copy.fileno(), end - start, start)
        if len(data) != end - start:
            raise DataError(CUT_SHORT)
        return [memoryview(data)]

    def check_unchanged(self) -> None:
        """Each reply was checked."""

    def _check(self, reply: BaseHTTPResponse) -> None:
        if reply.status == OUT_OF_RANGE or stamp_of(reply) != self.stamp:
            raise DataError(CHANGED)

    def _download(self, reply: BaseHTTPResponse) -> IO[bytes]:
        from tempfile import TemporaryFile

        self._check(reply)
        copy = TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        copy.writelines(reply.stream(BLOCK, decode_content=False))
        copy.flush()
        return copy


def ask[T](url: str, headers: Mapping[str, str], read: Callable[[BaseHTTPResponse], T]) -> T:
    """The first request to a URL that the user gave."""
    if has_unclear_login(url):
        raise UsageError(f"{redact_url(url)}: write / ? and # in a password as %2F %3F and %23, and @ in a path as %40")
    try:
        return http.get(url, headers, read)
    except DataError as error:
        raise error.in_file(redact_url(url)) from None


def stamp_of(reply: BaseHTTPResponse) -> Stamp:
    headers = reply.headers
    size = re.search(r"\d+$", headers.get("Content-Range" if reply.status == PARTIAL else "Content-Length", ""))
    if size is None:
        raise DataError("the server does not give the file's size; download it, or pipe it in")
    version = version_of(headers.get("ETag"))
    return Stamp(int(size[0]), version, None if version else headers.get("Last-Modified"))
