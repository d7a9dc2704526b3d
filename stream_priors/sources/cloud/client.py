"""Sends requests to one bucket through obstore, and turns its errors into ours."""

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
from stream_priors.sources.cloud.credentials import ADDRESS_SETTINGS, settings_for
from stream_priors.sources.cloud.network import (
    ETAG_PREFIX,
    NotFoundError,
    map_in_parallel,
    request_error,
    throttle,
    version_from_etag,
)
from stream_priors.sources.cloud.ranges import RemoteFile, TailGuess
from stream_priors.sources.handles import CHANGED, GONE, NOT_AS_LOGGED
from stream_priors.sources.urls import redact_message

if TYPE_CHECKING:
    from obstore.store import ClientConfig, ObjectStore, RetryConfig


OBSTORE_ERRORS = exceptions.BaseError, OSError, ValueError
STATUS_BY_ERROR = {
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

first_obstore_pid = cache(os.getpid)  # the id of the process that first used obstore; a forked child inherits it


class Client:
    """The connection to one bucket, and the `Remote` that opens its files.

    It is pickled without credentials, so a worker uses its own.
    """

    def __init__(self, root: str, given: Mapping[str, str] | None = None, run_id: bytes | None = None) -> None:
        """Prepare to connect to the bucket whose URL is `root`.

        `given` has the settings of a table object, under obstore's names. `run_id` tells this run's unpickled copies
        from those of other runs.
        """
        if first_obstore_pid() != os.getpid():  # obstore's threads do not survive a fork, so it would wait for ever
            raise DataError(
                f"{root}: a process that was forked after reading a bucket cannot read one;"
                " start it with multiprocessing's 'spawn' or 'forkserver' method"
            )
        self.root, self.given_settings = root, given or {}
        self._run_id = run_id or os.urandom(8)
        self._tail_guess = TailGuess()
        self._settings = settings_for(root, self.given_settings)
        self._stores: dict[int, ObjectStore] = {}  # by their number of retries
        self._has_sought_region = not root.startswith("s3")
        self._connecting = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        address = tuple((name, value) for name, value in self.given_settings.items() if name in ADDRESS_SETTINGS)
        return _shared_client, (self.root, address, self._run_id)

    def key(self, path: str) -> str:
        """Return an object's key within the bucket."""
        return path[len(self.root) :]

    def store(self, retries: int = network.RETRIES) -> ObjectStore:
        """Return the obstore store that retries this many times, creating it on first use."""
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

    def send[T](self, request: Callable[[ObjectStore], T], path: str | None = None) -> T:
        """Make a request, with retries, and repeat it in the bucket's region if that is another. Errors name `path`."""
        with as_request_errors(path), throttle().reserve(1):
            store = self.store()
            try:
                return request(store)
            except exceptions.GenericError as error:
                if _status_of(error) in (301, 400):
                    self._find_region(str(error))
                if self.store() is store:  # the region has not changed
                    raise
            return request(self.store())

    def _find_region(self, refusal: str) -> None:
        """Switch to the bucket's own region after S3 has refused a request. This is tried only once.

        obstore does not show a reply's headers, so unless the refusal names the region, S3 is asked for it.
        """
        from stream_priors.sources.cloud.http import send_request

        with self._connecting:
            if self._has_sought_region:
                return
            self._has_sought_region = True
            config = self._settings.config
            region = match[1] if (match := re.search(r"<Region>([\w-]+)</Region>", refusal)) else None
            endpoint = config.get("endpoint", f"https://s3.{config['region']}.amazonaws.com").rstrip("/")
            with suppress(DataError):
                url = f"{endpoint}/{self.root[len('s3://') : -1]}"
                region = region or send_request("HEAD", url, {}, self._settings.ca_bundle).headers.get(
                    "x-amz-bucket-region"
                )
            if region and region != config["region"] and re.fullmatch(r"[\w-]+", region):
                config["region"] = region
                self._stores.clear()

    def open(self, file: DataFile) -> OpenFile:
        return RemoteFile(BucketObject(self, file.path, file.size, file.version), file.size, self._tail_guess)

    def read(self, path: str, byte_range: ByteRange | None = None) -> bytes:
        """Read a small object, or a part of one, in a single request."""
        options: Any = {"range": byte_range} if byte_range else {}
        return bytes(self.send(lambda store: obstore.get(store, self.key(path), options=options).bytes(), path))

    def write(self, path: str, content: bytes) -> None:
        """Write a whole object. A pool thread sends it, so that Ctrl-C still reaches the caller."""
        map_in_parallel(lambda key: self.send(lambda store: obstore.put(store, key, content), path), [self.key(path)])

    def storage_options(self) -> dict[str, str]:
        """Return this client's settings and credentials, for a library that makes its own requests."""
        config, provider, ca_bundle = self._settings
        keys = provider() if provider else {}
        secrets = {
            f"aws_{name}": keys[name] for name in ("access_key_id", "secret_access_key", "token") if keys.get(name)
        }
        options = {**config, **secrets, "allow_http": "true"}
        if ca_bundle:
            options["certificate_path"] = ca_bundle
        return options


@lru_cache(maxsize=64)
def _shared_client(root: str, given: tuple[tuple[str, str], ...], run_id: bytes) -> Client:
    """Unpickle a client. A worker's tasks from one run get the same one, and so share its connections."""
    return Client(root, dict(given), run_id)


os.register_at_fork(after_in_child=_shared_client.cache_clear)


class BucketObject:
    """One version of an object, as a `RemoteObject`.

    The ETags of replies are compared here, since servers differ in how they treat `If-Match`.
    """

    most_ranges = 10  # obstore sends this many at once

    def __init__(self, client: Client, path: str, size: int, version: str) -> None:
        self._client, self._key, self._size = client, client.key(path), size
        # A table's log records no ETag, so for its files the first reply sets the version.
        self._version = version if version.startswith(ETAG_PREFIX) else None
        self._mismatch_message = CHANGED if self._version else NOT_AS_LOGGED
        self._has_unchecked_bytes = False

    def fetch(self, ranges: Sequence[ByteRange]) -> list[memoryview]:
        pieces = self._fetch_together(ranges) if len(ranges) > 1 else None
        if not pieces:
            pieces = [self._fetch_one(byte_range) for byte_range in ranges]
        if any(len(piece) != end - start for piece, (start, end) in zip(pieces, ranges, strict=True)):
            raise DataError(network.CUT_SHORT)
        return pieces

    def check_unchanged(self) -> None:
        """Raise if the object has changed. If any bytes came without an ETag, fetch one more byte to see it."""
        if self._has_unchecked_bytes:
            self._fetch_one((0, 1))

    def _fetch_together(self, ranges: Sequence[ByteRange]) -> list[memoryview] | None:
        """Fetch several ranges in one call, without retries. Return None if any of them fails.

        This takes under half the processor time of single requests, but shows no ETags.
        """
        self._has_unchecked_bytes = True
        starts, ends = zip(*ranges, strict=True)
        with throttle().reserve(len(ranges)) as generation:
            try:
                pieces = obstore.get_ranges(
                    self._client.store(retries=0), self._key, starts=starts, ends=ends, coalesce=0
                )
            except OBSTORE_ERRORS:
                throttle().slow_down(generation)
                return None
        throttle().speed_up()
        return [memoryview(piece) for piece in pieces]

    def _fetch_one(self, byte_range: ByteRange) -> memoryview:
        """Fetch one range, with retries. Raise if the object's size or ETag is not the expected one."""

        def get(store: ObjectStore) -> memoryview:
            reply = obstore.get(store, self._key, options={"range": byte_range})
            meta = reply.meta
            version = version_from_etag(meta["e_tag"])
            self._version = self._version or version
            if (meta["size"], version) != (self._size, self._version):
                raise DataError(self._mismatch_message)
            return memoryview(reply.bytes())

        try:
            return self._client.send(get)
        except NotFoundError:
            raise DataError(GONE) from None


@contextmanager
def as_request_errors(path: str | None) -> Iterator[None]:
    """Turn obstore's errors into DataErrors that name `path` and show no secrets."""
    try:
        yield
    except OBSTORE_ERRORS as error:
        if isinstance(error, exceptions.InvalidPathError):
            raise DataError(f"{redact_message(str(error))}; rename the object", path=path) from None
        if "non UTF-8 characters" in str(error):
            raise DataError("a header stored with it is not ASCII; percent-encode that header", path=path) from None
        raise request_error(_status_of(error), str(error), path) from None


def _status_of(error: Exception) -> int | None:
    """Return the HTTP status behind an obstore error, or None if it shows none."""
    if match := re.search(r"status code: (\d{3})", str(error)):
        return int(match[1])
    return 301 if "redirect without LOCATION" in str(error) else STATUS_BY_ERROR.get(type(error))
