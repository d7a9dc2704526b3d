"""Reads one file at an http(s) URL. A web server cannot list folders, and may not serve ranges."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any, NamedTuple

from urllib3 import BaseHTTPResponse

from stream_priors.errors import DataError, UsageError
from stream_priors.model.files import ByteRange, DataFile, OpenFile
from stream_priors.sources.cloud import http
from stream_priors.sources.cloud.network import CUT_SHORT, version_from_etag
from stream_priors.sources.cloud.ranges import BLOCK_BYTES, RemoteFile, TailGuess
from stream_priors.sources.handles import CHANGED
from stream_priors.sources.tree import FORMAT_MAGIC_BYTES, FileStat, Place, TableRoot
from stream_priors.sources.urls import has_unclear_login, redact_url

PARTIAL, OUT_OF_RANGE = 206, 416


class Stamp(NamedTuple):
    """The headers that tell one version of a file from the next."""

    size: int
    version: str
    modified: str | None  # only if there is no ETag: the machines behind one address may disagree on it


class WebFile:
    """A file on a web server, as a `Tree` that holds only that file."""

    def __init__(self, url: str) -> None:
        self._url, self._path = url, redact_url(url)

    def locate(self) -> Place:
        """Request the file's first bytes, which also gives its size and version, and return its place.

        It uses GET rather than HEAD, since a signed URL allows no other method.
        """
        folder, _, name = self._path.rpartition("/")
        if not name or folder.endswith("/"):
            raise DataError(f"{self._path}: a web server's folders cannot be listed; give each file's URL")
        self.remote, self._magic = get_user_url(
            self._url, {"Range": f"bytes=0-{FORMAT_MAGIC_BYTES - 1}"}, self._read_first_reply
        )
        return Place(self, folder + "/", folder, name)

    def _read_first_reply(self, reply: BaseHTTPResponse) -> tuple[WebObject, bytes]:
        """Return the file as this reply describes it, and its first bytes."""
        if reply.status == OUT_OF_RANGE:  # an empty file has no ranges
            return WebObject(self._url, Stamp(0, "", None), serves_ranges=False), b""
        return WebObject(self._url, read_stamp(reply), reply.status == PARTIAL), reply.read(FORMAT_MAGIC_BYTES)

    def list_folder(self, folder: str) -> tuple[Mapping[str, str], Collection[str]]:
        raise DataError(f"{self._path}: a table cannot be read from a web server; use its s3://, gs:// or az:// URL")

    def stat(self, path: str) -> FileStat:
        return self.remote.stamp.size, self.remote.stamp.version, path

    def read_magic(self, paths: Sequence[str]) -> list[bytes]:
        return [self._magic for _ in paths]

    def find_table(self, folder: str) -> TableRoot | None:
        return None


class WebObject:
    """A web file as it was when it was listed. It is both the `Remote` and the `RemoteObject` of that file."""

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
        """Fetch one range. From a server that serves no ranges, the whole file is downloaded once."""
        [(start, end)] = ranges

        def read(reply: BaseHTTPResponse) -> bytes:
            self._check_reply(reply)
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
        """Do nothing, since each reply was checked as it came."""

    def _check_reply(self, reply: BaseHTTPResponse) -> None:
        """Raise if the reply is for another version of the file."""
        if reply.status == OUT_OF_RANGE or read_stamp(reply) != self.stamp:
            raise DataError(CHANGED)

    def _download(self, reply: BaseHTTPResponse) -> IO[bytes]:
        """Copy the reply's body to a temporary file, and return that."""
        self._check_reply(reply)
        copy = TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        copy.writelines(reply.stream(BLOCK_BYTES, decode_content=False))
        copy.flush()
        return copy


def get_user_url[T](url: str, headers: Mapping[str, str], read: Callable[[BaseHTTPResponse], T]) -> T:
    """Check a URL that the user gave, GET it, and return `read(reply)`. Errors name the redacted URL."""
    if has_unclear_login(url):
        raise UsageError(f"{redact_url(url)}: write / ? and # in a password as %2F %3F and %23, and @ in a path as %40")
    try:
        return http.get(url, headers, read)
    except DataError as error:
        raise error.in_file(redact_url(url)) from None


def read_stamp(reply: BaseHTTPResponse) -> Stamp:
    """Return the stamp in a reply's headers. Raise if they do not give the file's size."""
    headers = reply.headers
    size = re.search(r"\d+$", headers.get("Content-Range" if reply.status == PARTIAL else "Content-Length", ""))
    if size is None:
        raise DataError("the server does not give the file's size; download it, or pipe it in")
    version = version_from_etag(headers.get("ETag"))
    return Stamp(int(size[0]), version, None if version else headers.get("Last-Modified"))
