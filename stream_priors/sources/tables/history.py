"""Parses `--as-of`, which picks an earlier state of a table by its version or by a time."""

from datetime import UTC, datetime, timedelta

from stream_priors.errors import DataError, UsageError
from stream_priors.kernels.text.values import exact_moment
from stream_priors.messages import option

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def is_version(as_of: str) -> bool:
    return as_of.isascii() and as_of.isdecimal()


def parse_milliseconds(as_of: str) -> int:
    """Return a time as milliseconds since 1970. A bare date is midnight, and a time without a zone is UTC."""
    if moment := exact_moment(as_of):
        nanoseconds, has_date = moment
        if has_date:
            return nanoseconds // 10**6
    raise UsageError(t"{option('as_of')} {as_of!r} is neither a version nor a time like 2026-01-31T12:00:00Z")


def too_early_error(as_of: str, first: int) -> DataError:
    """Return the error for a time before the table's earliest state. `first` is in milliseconds since 1970."""
    began = (EPOCH + first * MILLISECOND).isoformat()
    return DataError(t"{option('as_of')} {as_of} is before the earliest state that the table keeps, of {began}")
