"""Words errors and warnings for SQL, where an option is a function's argument."""

from collections import deque
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from stream_priors.errors import DataError, StreamPriorsError, UsageError
from stream_priors.messages import Mention, Wording, write_rename
from stream_priors.sql.macros import RENAMED, TABLE_OPTIONS, quote_literal

ARGUMENTS = {keyword: argument for argument, keyword in RENAMED.items()}  # SQL's names, where they are not Python's

# DuckDB turns what a function raises into text. `run_query` finds the error itself here.
last_error: deque[StreamPriorsError] = deque(maxlen=1)


def write_argument(mention: Mention) -> str:
    """Return an option as a named argument, such as `missing := 'NA'`."""
    name, value = ARGUMENTS.get(mention.keyword, mention.keyword), mention.value
    if value is None:
        return name
    if isinstance(value, dict):
        return f"{name} := [{', '.join(quote_literal(write_rename(old, new)) for old, new in value.items())}]"
    return f"{name} := {quote_literal(value) if isinstance(value, str) else 'true'}"


SCAN_WORDING = Wording(write_argument)
# `priors` and `table_priors` leave renaming and filtering to the query.
AGGREGATE_WORDING = Wording(write_argument, [*TABLE_OPTIONS, "classes", "by", "weight", "count"])


@cache  # DuckDB keeps a function alive only until the connection that added it closes, and others may still call it
def wrap_for_sql(function: Callable[..., Any], wording: Wording) -> Callable[..., Any]:
    """Return a function that calls this one, words its errors for SQL, and keeps the latest in `last_error`."""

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
