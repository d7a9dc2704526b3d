"""A read-only, S3-like server on loopback that adds a delay to each request and counts the bytes that it sends.

It knows ListObjectsV2, HEAD and ranged GET: enough to measure with, where moto's own time would swamp the result.
It shares the cores with the client, so it does little for a request, and any number of them can wait at once.
"""

import asyncio
import mmap
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from unittest.mock import patch
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

PAGE = 1000
ETAG = '"1"'  # objects never change
RANGE = re.compile(rb"\nrange: *bytes=(\d*)-(\d*)", re.IGNORECASE)
Body = bytes | memoryview
Reply = tuple[int, dict[str, object], Body]


def _mapped(path: Path) -> memoryview:
    if path.stat().st_size < 1 << 20:  # each map holds a descriptor
        return memoryview(path.read_bytes())
    with path.open("rb") as file:
        # Populated now, or the first side would wait for the page faults.
        return memoryview(mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ))


class Bucket:
    """A folder's files, as s3://bench/data."""

    url = "s3://bench/data"

    def __init__(self, folder: Path, delay: float) -> None:
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        self.objects = {f"data/{path.relative_to(folder)}": _mapped(path) for path in files}
        self.delay = delay
        self.bytes_sent = 0

    def respond(self, request: bytes) -> tuple[bytes, Body]:
        method, target, _ = request.decode().split(" ", 2)
        wanted = RANGE.search(request)
        status, fields, body = self._reply(method, target, wanted and wanted.groups())
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
        start = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{head}Content-Length: {len(body)}\r\n\r\n"
        return start.encode(), body if method == "GET" else b""

    def _reply(self, method: str, target: str, wanted: tuple[bytes, ...] | None) -> Reply:
        url = urlsplit(target)
        key = unquote(url.path).removeprefix("/bench").removeprefix("/")
        if not key:
            return 200, {"Content-Type": "application/xml"}, self._listing(dict(parse_qsl(url.query)))
        if key not in self.objects:
            return 404, {}, b"<Error><Code>NoSuchKey</Code></Error>"
        body = self.objects[key]
        fields: dict[str, object] = {"ETag": ETAG, "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
        if wanted:
            first, last = wanted
            start = int(first) if first else max(0, len(body) - int(last))
            stop = min(len(body), int(last) + 1) if first and last else len(body)
            fields["Content-Range"] = f"bytes {start}-{stop - 1}/{len(body)}"
            body = body[start:stop]
        self.bytes_sent += len(body) if method == "GET" else 0
        return 206 if wanted else 200, fields, body

    def _listing(self, query: dict[str, str]) -> bytes:
        prefix, delimiter = query.get("prefix", ""), query.get("delimiter")
        after = query.get("continuation-token", query.get("start-after", ""))
        names = (key.removeprefix(prefix) for key in self.objects if key.startswith(prefix))
        entries = {prefix + ("".join(name.partition(delimiter)[:2]) if delimiter else name) for name in names}
        rest = sorted(entry for entry in entries if entry > after)
        page = rest[: int(query.get("max-keys", PAGE))]
        parts = [
            f"<Contents><Key>{escape(key)}</Key><Size>{len(self.objects[key])}</Size><ETag>{ETAG}</ETag>"
            "<LastModified>2026-01-01T00:00:00.000Z</LastModified></Contents>"
            for key in page
            if key in self.objects
        ]
        parts += [
            f"<CommonPrefixes><Prefix>{escape(key)}</Prefix></CommonPrefixes>"
            for key in page
            if key not in self.objects
        ]
        if len(rest) > len(page):
            parts += [
                f"<IsTruncated>true</IsTruncated><NextContinuationToken>{escape(page[-1])}</NextContinuationToken>"
            ]
        return f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode()


class _Connection(asyncio.BufferedProtocol):
    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket
        self.buffer = bytearray(4096)
        self.received = b""

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def get_buffer(self, sizehint: int) -> bytearray:
        return self.buffer

    def buffer_updated(self, nbytes: int) -> None:
        *requests, self.received = (self.received + self.buffer[:nbytes]).split(b"\r\n\r\n")
        for request in requests:
            asyncio.get_running_loop().call_later(self.bucket.delay, self._send, request)

    def _send(self, request: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.writelines(self.bucket.respond(request))


@contextmanager
def serving(folder: Path, delay: float = 0) -> Iterator[Bucket]:
    """Serve a folder, and point the processes started meanwhile at it, with dummy keys."""
    bucket = Bucket(folder, delay)
    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(lambda: _Connection(bucket), "127.0.0.1", 0, backlog=4096))
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")} | {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_ACCESS_KEY_ID": "bench",
        "AWS_SECRET_ACCESS_KEY": "bench",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    try:
        with patch.dict(os.environ, environment, clear=True):
            yield bucket
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.close()


if __name__ == "__main__":  # python -m benchmarks.s3 FOLDER SECONDS COMMAND..., to profile a command against a bucket
    with serving(Path(sys.argv[1]), float(sys.argv[2])):
        sys.exit(subprocess.call(sys.argv[3:]))
