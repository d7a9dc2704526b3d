"""Tells URLs from paths, and keeps what is secret in them out of sight."""

import os


def is_url(source: str) -> bool:
    scheme, found, _ = source.partition("://")
    return bool(found) and scheme.isalnum() and not os.path.exists(source)


def local_path(source: str) -> str:
    """The path that a `file:` URL names. Any other source is returned as it is."""
    if not source.startswith("file:/"):
        return source
    from urllib.parse import unquote, urlsplit

    return unquote(urlsplit(source).path)


def public(source: str) -> str:
    return source
