"""Reads --as-of."""

from datetime import UTC, datetime, timedelta

from stream_priors.errors import DataError, UsageError

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)


def is_version(as_of: str) -> bool:
    return as_of.isascii() and as_of.isdecimal()


def since_epoch(text: str) -> timedelta:
    """A bare date is midnight, and a time without a zone is UTC."""
    moment = datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH


def milliseconds(as_of: str) -> int:
    try:
        return since_epoch(as_of) // MILLISECOND
    except ValueError:
        raise UsageError(f"--as-of {as_of!r} is neither a version nor a time like 2026-01-31T12:00:00Z") from None


def too_early(as_of: str, first: int) -> DataError:
    began = (EPOCH + first * MILLISECOND).isoformat()
    return DataError(f"--as-of {as_of} is before the earliest state that the table keeps, of {began}")
