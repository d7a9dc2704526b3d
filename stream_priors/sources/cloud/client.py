"""Sends requests to one bucket or web address, and turns their failures into messages that hold no secret."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, TypeVar

import obstore
from obstore import exceptions
from obstore.store import HTTPStore, from_url

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile, OpenFile
from stream_priors.sources.cloud.credentials import settings_for
from stream_priors.sources.cloud.ranges import Fetch, RangeBytes, TailGuess
from stream_priors.sources.handles import CHANGED, GONE, NOT_AS_LOGGED
from stream_priors.sources.urls import is_web, without_secrets

if TYPE_CHECKING:
    from obstore import GetOptions, ObjectMeta
    from obstore.store import ClientConfig, RetryConfig

T = TypeVar("T")
R = TypeVar("R")

BACKGROUND_REQUESTS = 32
RETRIES: RetryConfig = {
    "max_retries": 10,
    "retry_timeout": timedelta(seconds=60),
    "backoff": {"init_backoff": timedelta(milliseconds=100), "max_backoff": timedelta(seconds=3)},
}
# A slow link is fine and a silent one is not. Plain HTTP is used only if the URL or the endpoint says so.
CONNECTION: ClientConfig = {"allow_http": True, "timeout": "24h", "read_timeout": "30s"}

ETAG = "etag:"  # starts a version that the store itself vouches for


class NotFoundError(DataError):
    pass


class DeniedError(DataError):
    pass


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(BACKGROUND_REQUESTS, "stream-priors-fetch")


os.register_at_fork(after_in_child=pool.cache_clear)


def in_parallel(request: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Also keeps the caller open to Ctrl-C, which a thread inside obstore is not."""
    return list(pool().map(request, items))


def version_of(meta: ObjectMeta) -> str:
    """Azure quotes an ETag in a response but not in a listing."""
    return ETAG + meta["e_tag"].replace('"', "") if meta["e_tag"] else ""


class Client:
    """The Remote of a bucket's files. It pickles without credentials: a worker uses its own."""

    def __init__(self, root: str, run: bytes | None = None) -> None:
        self.root = root
        self._run = run or os.urandom(8)
        self._tail = TailGuess()
        with explained(root):
            self.store = self._connect()

    def __reduce__(self) -> tuple[Any, ...]:
        return _shared_client, (type(self), self.root, self._run)

    def _connect(self) -> Any:
        if is_web(self.root):
            return HTTPStore.from_url(self.root, client_options=CONNECTION, retry_config=RETRIES)
        self.config, self.provider = settings_for(self.root)
        options: dict[str, Any] = {"config": self.config, "credential_provider": self.provider}
        return from_url(self.root, client_options=CONNECTION, retry_config=RETRIES, **options)

    def key(self, path: str) -> str:
        return path[len(self.root) :]

    def open(self, file: DataFile) -> OpenFile:
        return RangeBytes(self.fetcher(file.path, file.size, file.version), file.size, self._tail, pool())

    def fetcher(self, path: str, size: int, version: str) -> Fetch:
        """A function that gets ranges of this one version of an object."""
        key = self.key(path)
        pinned = [version] if version.startswith(ETAG) else []  # a table's log has no ETags: the first reply sets it

        def fetch(start: int, end: int) -> memoryview:
            options: GetOptions = {"range": (start, end)}
            if pinned and pinned[0] and not pinned[0].startswith(ETAG + "W/"):  # a weak tag never matches
                options["if_match"] = f'"{pinned[0].removeprefix(ETAG)}"'
            try:
                with explained():
                    reply = obstore.get(self.store, key, options=options)
                    self._check(reply.meta)
                    pinned[:] = pinned or [version_of(reply.meta)]
                    if reply.meta["size"] != size or version_of(reply.meta) != pinned[0]:  # If-Match may be ignored
                        raise DataError(CHANGED if version.startswith(ETAG) else NOT_AS_LOGGED)
                    data = memoryview(reply.bytes())
            except NotFoundError:
                raise DataError(GONE) from None
            if len(data) != end - start:
                raise DataError("the server sent less than it promised; run again")
            return data

        return fetch

    def _check(self, meta: ObjectMeta) -> None:
        """A bucket's ETag says it all."""

    def read(self, path: str, span: tuple[int, int] | None = None) -> bytes:
        """A small object or a part of one, in a single request."""
        with explained(path):
            return bytes(obstore.get(self.store, self.key(path), options={"range": span} if span else {}).bytes())

    def write(self, path: str, content: bytes) -> None:
        with explained(path):
            in_parallel(lambda key: obstore.put(self.store, key, content), [self.key(path)])

    def storage_options(self) -> dict[str, str]:
        """The same settings, for a library that makes its own requests."""
        keys = self.provider() if self.provider else {}
        secrets = {
            f"aws_{name}": keys[name] for name in ("access_key_id", "secret_access_key", "token") if keys.get(name)
        }
        return {**self.config, **secrets, "allow_http": "true"}


@lru_cache(maxsize=64)
def _shared_client(kind: type[Client], root: str, run: bytes) -> Client:
    """A worker's tasks of one run share their connections."""
    return kind(root, run)


@contextmanager
def explained(path: str | None = None) -> Iterator[None]:
    """The library's errors quote URLs and replies, which can hold credentials, so they are never passed on."""
    try:
        yield
    except (exceptions.BaseError, OSError, ValueError) as error:
        kind, cause = _diagnose(error)
        raise kind(f"{path}: {cause}" if path else cause) from None


def _diagnose(error: Exception) -> tuple[type[DataError], str]:
    text = str(error)
    status = match[1] if (match := re.search(r"status code: (\d{3})", text)) else None
    code = f" ({match[1]})" if (match := re.search(r"<Code>(\w+)</Code>", text)) else ""
    if isinstance(error, exceptions.PreconditionError) or status == "416":
        return DataError, CHANGED
    if "NoSuchBucket" in code or "ContainerNotFound" in code:
        return DataError, f"there is no such bucket{code}; check its name and the endpoint"
    if isinstance(error, FileNotFoundError | exceptions.NotFoundError) or status == "404":
        return NotFoundError, "not found; check the URL"
    if isinstance(error, exceptions.PermissionDeniedError | exceptions.UnauthenticatedError) or status in (
        "401",
        "403",
    ):
        return DeniedError, f"access denied{code}; check the credentials, and their rights there"
    if isinstance(error, exceptions.InvalidPathError):
        return DataError, f"{without_secrets(text)}; rename the object"
    if "redirect without LOCATION" in text or "AuthorizationHeaderMalformed" in code:
        return DataError, "the bucket is in another region; set AWS_REGION to it"
    if status:
        return DataError, f"the server answered {status}{code}; run again later if it is busy"
    return DataError, f"{without_secrets(text)}; check the address, the endpoint settings and the network"
