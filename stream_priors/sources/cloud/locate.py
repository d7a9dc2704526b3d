"""Finds what some URLs point to. Each library is loaded only for its own kind of URL."""

from collections.abc import Sequence

from stream_priors.errors import needs_extra
from stream_priors.sources.cloud.network import map_in_parallel
from stream_priors.sources.tree import Place
from stream_priors.sources.urls import is_web


def locate_all(urls: Sequence[str]) -> list[Place]:
    """Return where each URL points, in the order of `urls`."""
    places: dict[str, Place] = {}
    if in_buckets := [url for url in urls if not is_web(url)]:
        with needs_extra("cloud", "reading a URL"):
            from stream_priors.sources.cloud.bucket import locate_in_buckets

        places.update(zip(in_buckets, locate_in_buckets(in_buckets), strict=True))
    if on_web := list(filter(is_web, urls)):
        with needs_extra("cloud", "reading a URL"):
            from stream_priors.sources.cloud.web import WebFile

        places.update(zip(on_web, map_in_parallel(WebFile.locate, map(WebFile, on_web)), strict=True))
    return [places[url] for url in urls]
