"""What buckets and web servers share: a pool of threads, a limit on requests in flight, and error messages."""

import os
import re
import resource
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Condition

from stream_priors.errors import DataError
from stream_priors.sources.handles import CHANGED
from stream_priors.sources.urls import redact_message
from stream_priors.threads import Threads

POOL_THREADS = 64
MOST_REQUESTS, FEWEST_REQUESTS = 512, 32  # in flight
RETRIES, RETRY_SECONDS = 10, 60
BACKOFF = 0.1, 3.0  # the first and the longest pause before a retry, in seconds
SILENT_SECONDS = 30  # the timeout is on silence rather than on the whole request, so that a slow link works

ETAG_PREFIX = "etag:"  # starts a version that the server itself vouches for
CUT_SHORT = "the server sent less than it promised; run again"


class NotFoundError(DataError):
    """The server answered 404."""


class DeniedError(DataError):
    """The server answered 401 or 403."""


class Throttle:
    """A limit on the requests in flight. It halves when a store is busy, and creeps back while it is not."""

    def __init__(self, most: int) -> None:
        self.limit = self._most = most
        self._in_flight = 0
        self._generation = 0  # how many times the limit has been cut
        self._changed = Condition()

    @contextmanager
    def reserve(self, requests: int) -> Iterator[int]:
        """Wait until there is room for this many requests, and hold it. Yield the generation, for `slow_down`."""
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight + requests <= max(self.limit, requests))
            self._in_flight += requests
            self._changed.notify()
        try:
            yield self._generation
        finally:
            with self._changed:
                self._in_flight -= requests
                self._changed.notify()

    def slow_down(self, generation: int) -> None:
        """Halve the limit, unless it was cut after this request was sent: requests sent together fail together."""
        with self._changed:
            if generation == self._generation:
                self.limit = min(max(self.limit // 2, FEWEST_REQUESTS), self._most)
                self._generation += 1

    def speed_up(self) -> None:
        with self._changed:
            self.limit = min(self.limit + 2, self._most)


@cache
def throttle() -> Throttle:
    """Return this process's throttle.

    Its limit leaves file descriptors to spare, since each request takes one, and so does each idle connection.
    """
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    is_unlimited = descriptors < 0
    return Throttle(MOST_REQUESTS if is_unlimited else min(descriptors // 3, MOST_REQUESTS))


@cache
def pool() -> Threads:
    """Return this process's threads for requests."""
    return Threads(POOL_THREADS)


os.register_at_fork(after_in_child=throttle.cache_clear)
os.register_at_fork(after_in_child=pool.cache_clear)


def map_in_parallel[T, R](request: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Call `request` for each item on the pool's threads, and return the results in order.

    This is useful even for one item: Ctrl-C reaches a caller that waits here, but not one that is inside obstore.
    """
    tasks = [pool().submit(request, item) for item in items]
    try:
        return [task.result() for task in tasks]
    finally:
        for task in tasks:
            task.cancel()


def version_from_etag(etag: str | None) -> str:
    """Return a file version for an ETag. Quotes are dropped, since a server may add them only to some replies."""
    return ETAG_PREFIX + etag.replace('"', "") if etag else ""


def request_error(status: int | None, text: str, path: str | None = None) -> DataError:
    """Return the error for a failed request. `status` is None if no HTTP status is known.

    `text` is a reply or a library's message. It can quote credentials, so it is never passed on whole.
    """
    code = f" ({match[1]})" if (match := re.search(r"<Code>(\w+)</Code>", text)) else ""
    kind, cause = DataError, f"the server answered {status}{code}; run again later if it is busy"
    if status is None:
        cause = f"{redact_message(text)}; check the address, the endpoint settings and the network"
    elif status in (412, 416):
        cause = CHANGED
    elif "NoSuchBucket" in code or "ContainerNotFound" in code:
        cause = f"there is no such bucket{code}; check its name and the endpoint"
    elif status == 404:
        kind, cause = NotFoundError, "not found; check the URL"
    elif status in (401, 403):
        kind, cause = DeniedError, f"access denied{code}; check the credentials, and their rights there"
    elif status == 301 or "AuthorizationHeaderMalformed" in code:
        cause = "the bucket is in another region; set AWS_REGION to it"
    return kind(cause, path=path)
