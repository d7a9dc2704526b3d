"""Reads and writes whole objects by URL, for results that are not kept on a local disk."""

from stream_priors.errors import UsageError
from stream_priors.sources.cloud.bucket import split_url
from stream_priors.sources.cloud.client import Client
from stream_priors.sources.cloud.network import map_in_parallel
from stream_priors.sources.cloud.web import get_user_url
from stream_priors.sources.urls import is_web, redact_url


def read_object(url: str) -> bytes:
    """Return the content of an object in a bucket, or of a file on a web server."""
    if is_web(url):
        return get_user_url(url, {}, lambda reply: reply.read())
    root, key = split_url(url)
    return map_in_parallel(Client(root).read, [root + key])[0]


def check_object_url(url: str) -> None:
    """Raise unless the URL names an object in a bucket, so that a result can be written there."""
    if is_web(url) or url.endswith("/") or not split_url(url)[1]:
        raise UsageError(f"{redact_url(url)}: a result can be written only to a file, or to an object in a bucket")


def write_object(url: str, content: bytes) -> None:
    """Write an object to a bucket. A store shows it only once it is whole, so a failed write leaves the old one."""
    check_object_url(url)
    root, key = split_url(url)
    Client(root).write(root + key, content)
