"""Names the extra to install when an optional library is absent."""

from collections.abc import Iterator
from contextlib import contextmanager

from stream_priors.errors import missing_extra


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(extra, purpose) from error
