"""Finds stored results: in a file, a pipe, a bucket or a dict, or several behind a glob."""

import os
import sys
from collections.abc import Iterator
from typing import Any

from stream_priors.errors import DataError
from stream_priors.results.document import check_start
from stream_priors.results.named import Named
from stream_priors.results.restore import read_estimate
from stream_priors.rules.names import is_pattern
from stream_priors.sources.disk import Disk
from stream_priors.sources.extras import needs_extra
from stream_priors.sources.urls import is_url, is_web, local_path, public
from stream_priors.sources.walk import walk


def load_all(source: str | dict[str, Any], name: str = "the result") -> list[Named]:
    if isinstance(source, dict):
        return [Named(name, read_estimate(name, source))]
    found = []
    for path in sorted(matches(local_path(source))):
        name = "standard input" if path == "-" else public(path)
        found.append(Named(name, read_estimate(name, content_of(path, name))))
    if not found:
        raise DataError(f"{public(source)} matches no result")
    return found


def matches(source: str) -> Iterator[str]:
    if is_web(source) or not is_pattern(source) or os.path.lexists(source):
        yield source
        return
    if is_url(source):
        with needs_extra("cloud", "reading a URL"):
            from stream_priors.sources.cloud import locate_all
        [place] = locate_all([source])
    else:
        place = Disk().locate(source)
    if place.name is not None:
        yield source
    elif is_url(source) or os.path.isdir(place.folder):
        yield from (folder.path + name for folder in walk(place) for name in folder.names or ())


def content_of(path: str, name: str) -> bytes:
    if is_url(path):
        with needs_extra("cloud", "reading a URL"):
            from stream_priors.sources.cloud.objects import read_object
        return read_object(path)
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", buffering=0, closefd=path != "-") as file:
            if file.seekable():  # a data file given by mistake may not fit in memory
                check_start(name, os.pread(file.fileno(), 4096, file.tell()))
            return file.read()
    except OSError as error:
        raise DataError(f"cannot read {name}: {error.strerror}") from None
