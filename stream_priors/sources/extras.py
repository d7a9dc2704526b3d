"""Names the extra to install when an optional library is absent or too old."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from stream_priors.errors import DataError, missing_extra


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(extra, purpose) from error


def require_version(library: str, oldest: tuple[int, int]) -> None:
    """An extra's bound does not bind a library that was already installed."""
    version = getattr(import_module(library), "__version__", "0.0")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < oldest:
        needed = f"{library}>={oldest[0]}.{oldest[1]}"
        raise DataError(f"{library} {version} is too old to read tables rightly; run pip install '{needed}'")
