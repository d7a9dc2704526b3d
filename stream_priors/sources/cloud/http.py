"""Sends HTTP requests through urllib3, with retries and redirects.

obstore's client is not used, because it refuses ordinary replies, such as one with a file name in UTF-8. Retries and
redirects are done here, because urllib3's own write the URL, with its secrets, to the log.
"""

import os
from collections.abc import Callable, Mapping
from functools import cache
from random import random
from time import monotonic, sleep
from urllib.parse import unquote, urljoin
from urllib.request import getproxies, proxy_bypass

import urllib3
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import HTTPError, LocationValueError, SSLError

from stream_priors.errors import DataError
from stream_priors.sources.cloud import network
from stream_priors.sources.cloud.network import request_error, throttle

MOST_REDIRECTS = 10
BUSY_STATUSES = 408, 429, 500, 502, 503, 504


class TransientError(DataError):
    """A failure that may pass, so that the request is worth retrying."""


@cache
def connection_pool(proxy: str | None, ca_bundle: str | None) -> urllib3.PoolManager:
    """Return this process's pool of connections for a proxy and a file of trusted certificates."""
    most = network.MOST_REQUESTS  # the throttle sets the real bound
    if proxy is None:
        return urllib3.PoolManager(num_pools=2, maxsize=most, ca_certs=ca_bundle)
    url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=url.auth and unquote(url.auth))
    return urllib3.ProxyManager(url.url, num_pools=2, proxy_headers=login, maxsize=most, ca_certs=ca_bundle)


os.register_at_fork(after_in_child=connection_pool.cache_clear)


def send_request(method: str, url: str, headers: Mapping[str, str], ca_bundle: str | None = None) -> BaseHTTPResponse:
    """Send one request, with no retries or redirects. The body of a reply to GET is left for the caller to read."""
    try:
        parts = urllib3.util.parse_url(url)
        proxies = {} if proxy_bypass(parts.netloc or "") else getproxies()
        return connection_pool(proxies.get(parts.scheme or "") or proxies.get("all"), ca_bundle).urlopen(
            method,
            parts._replace(auth=None, fragment=None).url,
            redirect=False,
            headers={**headers, "User-Agent": "stream-priors"},
            retries=False,
            timeout=network.SILENT_SECONDS,
            preload_content=method != "GET",
            decode_content=False,
        )
    except LocationValueError:
        raise DataError("it is not a valid URL") from None
    except HTTPError as error:
        raise _connection_error(error) from None


def get[T](url: str, headers: Mapping[str, str], read: Callable[[BaseHTTPResponse], T]) -> T:
    """GET a URL and return `read(reply)`, retrying transient failures. `read` sees only a status of 2xx or 416."""
    deadline = monotonic() + network.RETRY_SECONDS
    pause, longest = network.BACKOFF
    for _ in range(network.RETRIES):
        try:
            return _get_once(url, headers, read)
        except TransientError:
            if monotonic() > deadline:
                raise
        sleep(pause * (1 + random()) / 2)
        pause = min(2 * pause, longest)
    return _get_once(url, headers, read)


def _get_once[T](url: str, headers: Mapping[str, str], read: Callable[[BaseHTTPResponse], T]) -> T:
    with throttle().reserve(1) as generation:
        reply = _follow_redirects(url, headers)
        try:
            if reply.status < 300 or reply.status == 416:
                throttle().speed_up()
                return read(reply)
            refusal = request_error(reply.status, reply.read(4096).decode(errors="replace"))
            if reply.status in BUSY_STATUSES:
                throttle().slow_down(generation)
                raise TransientError(refusal.message)
            raise refusal
        except HTTPError as error:
            raise _connection_error(error) from None
        finally:
            reply.close()  # a connection whose reply was read to its end has been put back already


def _follow_redirects(url: str, headers: Mapping[str, str]) -> BaseHTTPResponse:
    """GET a URL and follow its redirects. A login is sent only to the server that it was given for."""
    origin, login = _origin_and_login(url)
    for _ in range(MOST_REDIRECTS):
        current_origin, own_login = _origin_and_login(url)
        secret = own_login or (login if current_origin == origin else None)
        authorization = urllib3.make_headers(basic_auth=secret and unquote(secret, "latin-1"))
        reply = send_request("GET", url, {**headers, **authorization})
        if not (location := reply.get_redirect_location()):
            return reply
        reply.drain_conn()
        url = urljoin(url, location.encode("latin-1").decode(errors="replace"))
    raise DataError(f"the server redirects more than {MOST_REDIRECTS} times; check the URL")


def _origin_and_login(url: str) -> tuple[tuple[object, ...], str | None]:
    try:
        parts = urllib3.util.parse_url(url)
    except LocationValueError:
        raise DataError("it is not a valid URL") from None
    return (parts.scheme, parts.host, parts.port), parts.auth


def _connection_error(error: HTTPError) -> DataError:
    """Convert an error from urllib3. Every one but a TLS error is worth a retry."""
    converted = request_error(None, str(error.__cause__ or error))
    return converted if isinstance(error, SSLError) else TransientError(converted.message)
