"""Words errors and warnings for SQL, where an option is a function's argument."""

from collections import deque
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from stream_priors.errors import DataError, StreamPriorsError, UsageError
from stream_priors.messages import Mention, Wording, write_rename
from stream_priors.sql.macros import RENAMED, TABLE_OPTIONS, literal

ARGUMENTS = {keyword: argument for argument, keyword in RENAMED.items()}

# DuckDB turns what a function raises into text. `run_query` finds the error itself here.
last_error: deque[StreamPriorsError] = deque(maxlen=1)


def write_argument(mention: Mention) -> str:
    name, value = ARGUMENTS.get(mention.keyword, mention.keyword), mention.value
    if value is None:
        return name
    if isinstance(value, dict):
        return f"{name} := [{', '.join(literal(write_rename(old, new)) for old, new in value.items())}]"
    return f"{name} := {literal(value) if isinstance(value, str) else 'true'}"


SCAN_WORDING = Wording(write_argument)
# `priors` and `table_priors` leave renaming and filtering to the query.
AGGREGATE_WORDING = Wording(write_argument, [*TABLE_OPTIONS, "classes", "by", "weight", "count"])


@cache  # DuckDB keeps a function alive only until the connection that added it closes, and others may still call it
def in_sql_words(function: Callable[..., Any], is_scan: bool) -> Callable[..., Any]:
    """The function, with its errors worded for `scan_priors` or else for the aggregates."""
    wording = SCAN_WORDING if is_scan else AGGREGATE_WORDING

    @wraps(function)
    def wrapped(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except StreamPriorsError as error:
            kind = UsageError if isinstance(error, UsageError) else DataError  # DuckDB shows the name of the class
            text = wording.word(error.message)
            last_error.append(kind(text))
            raise kind(text) from None

    return wrapped
