"""Reads --as-of."""

from datetime import UTC, datetime, timedelta

from stream_priors.errors import DataError, UsageError
from stream_priors.kernels.text.values import exact_moment
from stream_priors.messages import option

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def is_version(as_of: str) -> bool:
    return as_of.isascii() and as_of.isdecimal()


def milliseconds(as_of: str) -> int:
    """A bare date is midnight, and a time without a zone is UTC."""
    if (moment := exact_moment(as_of)) and moment[1]:
        return moment[0] // 10**6
    raise UsageError(t"{option('as_of')} {as_of!r} is neither a version nor a time like 2026-01-31T12:00:00Z")


def too_early(as_of: str, first: int) -> DataError:
    began = (EPOCH + first * MILLISECOND).isoformat()
    return DataError(t"{option('as_of')} {as_of} is before the earliest state that the table keeps, of {began}")
