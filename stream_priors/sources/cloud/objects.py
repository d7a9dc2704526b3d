"""Whole objects by URL, for results that are kept in a bucket."""

from stream_priors.errors import UsageError
from stream_priors.sources.cloud.bucket import split_url
from stream_priors.sources.cloud.client import Client
from stream_priors.sources.cloud.network import in_parallel
from stream_priors.sources.cloud.web import ask
from stream_priors.sources.urls import is_web, redact_url


def read_object(url: str) -> bytes:
    """From a bucket or a web server."""
    if is_web(url):
        return ask(url, {}, lambda reply: reply.read())
    root, key = split_url(url)
    return in_parallel(Client(root).read, [root + key])[0]


def check_object_url(url: str) -> None:
    if is_web(url) or url.endswith("/") or not split_url(url)[1]:
        raise UsageError(f"{redact_url(url)}: a result can be written only to a file, or to an object in a bucket")


def write_object(url: str, content: bytes) -> None:
    """A store shows an object only once it is whole, so a failed write leaves the old one."""
    check_object_url(url)
    root, key = split_url(url)
    Client(root).write(root + key, content)
