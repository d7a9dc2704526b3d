"""Object stores and web servers, through obstore."""

from collections.abc import Sequence

from stream_priors.sources.cloud.bucket import Bucket, split_url
from stream_priors.sources.cloud.client import in_parallel
from stream_priors.sources.cloud.web import WebFile
from stream_priors.sources.tree import Place
from stream_priors.sources.urls import is_web


def locate_all(urls: Sequence[str]) -> list[Place]:
    roots = {url: split_url(url)[0] for url in urls if not is_web(url)}
    buckets = {root: Bucket(root) for root in roots.values()}
    return in_parallel(lambda url: buckets[roots[url]].locate(url) if url in roots else WebFile(url).locate(), urls)
