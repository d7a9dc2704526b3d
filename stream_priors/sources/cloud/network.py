"""What buckets and web servers share: threads that wait for replies, a limit on requests, and words for failures."""

import os
import re
import resource
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from threading import Condition

from stream_priors.errors import DataError
from stream_priors.sources.handles import CHANGED
from stream_priors.sources.urls import without_secrets
from stream_priors.threads import Threads

THREADS = 64
MOST_REQUESTS, FEWEST_REQUESTS = 512, 32  # in flight
RETRIES, RETRY_SECONDS = 10, 60
BACKOFF = 0.1, 3.0  # the first and the longest pause before a retry, in seconds
SILENT_SECONDS = 30  # a slow link is fine and a silent one is not

ETAG = "etag:"  # starts a version that the server itself vouches for
CUT_SHORT = "the server sent less than it promised; run again"


class NotFoundError(DataError):
    pass


class DeniedError(DataError):
    pass


class Throttle:
    """Bounds the requests in flight. The bound halves when a store is busy, and creeps back while it is not."""

    def __init__(self, most: int) -> None:
        self.limit = self._most = most
        self._in_flight = self._cuts = 0
        self._changed = Condition()

    @contextmanager
    def sending(self, requests: int) -> Iterator[int]:
        """Waits for room, and gives a mark for `slow_down`."""
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight + requests <= max(self.limit, requests))
            self._in_flight += requests
            self._changed.notify()
        try:
            yield self._cuts
        finally:
            with self._changed:
                self._in_flight -= requests
                self._changed.notify()

    def slow_down(self, mark: int) -> None:
        """Requests that were sent together fail together, and count as one sign."""
        with self._changed:
            if mark == self._cuts:
                self.limit, self._cuts = min(max(self.limit // 2, FEWEST_REQUESTS), self._most), mark + 1

    def speed_up(self) -> None:
        with self._changed:
            self.limit = min(self.limit + 2, self._most)


@cache
def throttle() -> Throttle:
    """Each request takes a descriptor, and so does each idle connection."""
    descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return Throttle(MOST_REQUESTS if descriptors < 0 else min(descriptors // 3, MOST_REQUESTS))


@cache
def pool() -> Threads:
    return Threads(THREADS)


os.register_at_fork(after_in_child=throttle.cache_clear)
os.register_at_fork(after_in_child=pool.cache_clear)


def in_parallel[T, R](request: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Also keeps the caller open to Ctrl-C, which a thread inside obstore is not."""
    tasks = [pool().submit(request, item) for item in items]
    try:
        return [task.result() for task in tasks]
    finally:
        for task in tasks:
            task.cancel()


def version_of(etag: str | None) -> str:
    """One server may quote an ETag in a reply and not in a listing."""
    return ETAG + etag.replace('"', "") if etag else ""


def failure(status: int | None, text: str, path: str | None = None) -> DataError:
    """`text` is a reply or a library's message. It can quote credentials, so it is never passed on whole."""
    code = f" ({match[1]})" if (match := re.search(r"<Code>(\w+)</Code>", text)) else ""
    kind, cause = DataError, f"the server answered {status}{code}; run again later if it is busy"
    if status is None:
        cause = f"{without_secrets(text)}; check the address, the endpoint settings and the network"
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
