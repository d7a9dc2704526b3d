"""The errors and warnings that users see."""


class StreamPriorsError(Exception):
    """The base of every error that this package raises on purpose. Its text is written for the user."""


class DataError(StreamPriorsError):
    """The input is damaged, ambiguous, past a limit or out of reach."""


class UsageError(StreamPriorsError, ValueError):
    """The options make no sense, whatever the data."""


class StreamPriorsWarning(UserWarning):
    """The result stands, but the data holds a likely mistake."""


def missing_extra(extra: str, purpose: str) -> DataError:
    return DataError(f"{purpose} needs the '{extra}' extra: in a clone of stream-priors, run pip install '.[{extra}]'")
