"""Sends requests to one bucket, through obstore."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cache, lru_cache
from threading import Lock
from typing import TYPE_CHECKING, Any

import obstore
from obstore import exceptions
from obstore.store import from_url

from stream_priors.errors import DataError
from stream_priors.model.files import ByteRange, DataFile, OpenFile
from stream_priors.sources.cloud import network
from stream_priors.sources.cloud.credentials import ADDRESS, settings_for
from stream_priors.sources.cloud.network import ETAG, NotFoundError, failure, in_parallel, throttle, version_of
from stream_priors.sources.cloud.ranges import RemoteFile, TailGuess
from stream_priors.sources.handles import CHANGED, GONE, NOT_AS_LOGGED
from stream_priors.sources.urls import without_secrets

if TYPE_CHECKING:
    from obstore.store import ClientConfig, ObjectStore, RetryConfig


FAILURES = exceptions.BaseError, OSError, ValueError
STATUSES = {
    exceptions.UnauthenticatedError: 401,
    exceptions.PermissionDeniedError: 403,
    exceptions.NotFoundError: 404,
    FileNotFoundError: 404,
    exceptions.PreconditionError: 412,
}
# Plain HTTP is used only if the endpoint says so. Idle connections soon close, to leave descriptors for other buckets.
CONNECTION: ClientConfig = {
    "allow_http": True,
    "timeout": "24h",
    "read_timeout": f"{network.SILENT_SECONDS}s",
    "pool_idle_timeout": "3s",
}

first_process = cache(os.getpid)  # to use obstore


class Client:
    """The Remote of a bucket's files. It pickles without credentials: a worker uses its own."""

    def __init__(self, root: str, given: Mapping[str, str] | None = None, run: bytes | None = None) -> None:
        """`given` are the settings of a table object, by obstore's names."""
        if first_process() != os.getpid():  # obstore's threads do not survive a fork, so it would wait for ever
            raise DataError(
                f"{root}: a process that was forked after reading a bucket cannot read one;"
                " start it with multiprocessing's 'spawn' or 'forkserver' method"
            )
        self.root, self.given = root, given or {}
        self._run = run or os.urandom(8)
        self._tail = TailGuess()
        self._settings = settings_for(root, self.given)
        self._stores: dict[int, ObjectStore] = {}  # by how often they retry
        self._has_sought_region = not root.startswith("s3")
        self._connecting = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_client, (self.root, tuple(item for item in self.given.items() if item[0] in ADDRESS), self._run)

    def key(self, path: str) -> str:
        return path[len(self.root) :]

    def store(self, retries: int = network.RETRIES) -> ObjectStore:
        with self._connecting:
            if retries not in self._stores:
                self._stores[retries] = self._connect(retries)
            return self._stores[retries]

    def _connect(self, retries: int) -> ObjectStore:
        config, provider, ca_bundle = self._settings
        first, longest = (timedelta(seconds=pause) for pause in network.BACKOFF)
        retry: RetryConfig = {
            "max_retries": retries,
            "retry_timeout": timedelta(seconds=network.RETRY_SECONDS),
            "backoff": {"init_backoff": first, "max_backoff": longest},
        }
        connection = CONNECTION.copy()
        if ca_bundle:
            with open(ca_bundle, "rb") as certificates:
                connection["root_certificate"] = certificates.read()
        options: dict[str, Any] = {"config": config, "credential_provider": provider}
        return from_url(self.root, client_options=connection, retry_config=retry, **options)

    def ask[T](self, request: Callable[[ObjectStore], T], path: str | None = None) -> T:
        """Makes a request, with retries, and follows the bucket to its region. An error names `path`."""
        with explained(path), throttle().sending(1):
            store = self.store()
            try:
                return request(store)
            except exceptions.GenericError as error:
                if _status_of(error) in (301, 400):
                    self._seek_region(str(error))
                if self.store() is store:
                    raise
            return request(self.store())

    def _seek_region(self, refusal: str) -> None:
        """obstore does not show a reply's headers, so unless the refusal names the region, S3 is asked for it."""
        from stream_priors.sources.cloud.http import send

        with self._connecting:
            if self._has_sought_region:
                return
            self._has_sought_region, config = True, self._settings.config
            region = match[1] if (match := re.search(r"<Region>([\w-]+)</Region>", refusal)) else None
            endpoint = config.get("endpoint", f"https://s3.{config['region']}.amazonaws.com").rstrip("/")
            with suppress(DataError):
                url = f"{endpoint}/{self.root[len('s3://') : -1]}"
                region = region or send("HEAD", url, {}, self._settings.ca_bundle).headers.get("x-amz-bucket-region")
            if region and region != config["region"] and re.fullmatch(r"[\w-]+", region):
                config["region"] = region
                self._stores.clear()

    def open(self, file: DataFile) -> OpenFile:
        return RemoteFile(BucketObject(self, file.path, file.size, file.version), file.size, self._tail)

    def read(self, path: str, byte_range: ByteRange | None = None) -> bytes:
        """A small object or a part of one, in a single request."""
        options: Any = {"range": byte_range} if byte_range else {}
        return bytes(self.ask(lambda store: obstore.get(store, self.key(path), options=options).bytes(), path))

    def write(self, path: str, content: bytes) -> None:
        in_parallel(lambda key: self.ask(lambda store: obstore.put(store, key, content), path), [self.key(path)])

    def storage_options(self) -> dict[str, str]:
        """The same settings, for a library that makes its own requests."""
        config, provider, ca_bundle = self._settings
        keys = provider() if provider else {}
        secrets = {
            f"aws_{name}": keys[name] for name in ("access_key_id", "secret_access_key", "token") if keys.get(name)
        }
        return {**config, **secrets, "allow_http": "true", **({"certificate_path": ca_bundle} if ca_bundle else {})}


@lru_cache(maxsize=64)
def _shared_client(root: str, given: tuple[tuple[str, str], ...], run: bytes) -> Client:
    """A worker's tasks of one run share their connections."""
    return Client(root, dict(given), run)


os.register_at_fork(after_in_child=_shared_client.cache_clear)


class BucketObject:
    """One version of an object. Each reply's ETag is compared here, since servers differ on `If-Match`."""

    most_ranges = 10  # obstore sends this many at once

    def __init__(self, client: Client, path: str, size: int, version: str) -> None:
        self._client, self._key, self._size = client, client.key(path), size
        self._version = version if version.startswith(ETAG) else None  # a table's log has none: a reply sets it
        self._mismatch = CHANGED if self._version else NOT_AS_LOGGED
        self._has_unchecked_bytes = False

    def fetch(self, ranges: Sequence[ByteRange]) -> list[memoryview]:
        pieces = (len(ranges) > 1 and self._fetch_together(ranges)) or list(map(self._fetch_one, ranges))
        if any(len(piece) != end - start for piece, (start, end) in zip(pieces, ranges, strict=True)):
            raise DataError(network.CUT_SHORT)
        return pieces

    def check_unchanged(self) -> None:
        if self._has_unchecked_bytes:
            self._fetch_one((0, 1))

    def _fetch_together(self, ranges: Sequence[ByteRange]) -> list[memoryview] | None:
        """This takes under half the processor time of single requests, but shows no ETags. None if any fails."""
        self._has_unchecked_bytes = True
        starts, ends = zip(*ranges, strict=True)
        with throttle().sending(len(ranges)) as mark:
            try:
                pieces = obstore.get_ranges(self._client.store(0), self._key, starts=starts, ends=ends, coalesce=0)
            except FAILURES:
                throttle().slow_down(mark)
                return None
        throttle().speed_up()
        return [memoryview(piece) for piece in pieces]

    def _fetch_one(self, byte_range: ByteRange) -> memoryview:
        def get(store: ObjectStore) -> memoryview:
            reply = obstore.get(store, self._key, options={"range": byte_range})
            meta = reply.meta
            version = version_of(meta["e_tag"])
            self._version = self._version or version
            if (meta["size"], version) != (self._size, self._version):
                raise DataError(self._mismatch)
            return memoryview(reply.bytes())

        try:
            return self._client.ask(get)
        except NotFoundError:
            raise DataError(GONE) from None


@contextmanager
def explained(path: str | None) -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        if isinstance(error, exceptions.InvalidPathError):
            raise DataError(f"{without_secrets(str(error))}; rename the object", path=path) from None
        if "non UTF-8 characters" in str(error):
            raise DataError("a header stored with it is not ASCII; percent-encode that header", path=path) from None
        raise failure(_status_of(error), str(error), path) from None


def _status_of(error: Exception) -> int | None:
    if match := re.search(r"status code: (\d{3})", str(error)):
        return int(match[1])
    return 301 if "redirect without LOCATION" in str(error) else STATUSES.get(type(error))
