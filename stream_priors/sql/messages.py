"""Messages are written for the command line. In SQL they name the function's arguments in place of its options."""

import re
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from stream_priors.api.messages import respelled
from stream_priors.errors import DataError, StreamPriorsError, UsageError
from stream_priors.sql.macros import RENAMED

ARGUMENTS = {keyword: argument for argument, keyword in RENAMED.items()}
# `priors` and `table_priors` leave renaming and filtering to the query.
SCAN_ADVICE = {
    r"pass --map or --missing": "filter it out",
    r"Pass --missing ('[^']*'|[^\s;]+)": "Filter it out",
    r"; check --label and --missing|, or no row passes --where": "",
}


def argument(keyword: str, value: str | None) -> str:
    return ARGUMENTS.get(keyword, keyword) + ("" if value is None else f" := {value}")


@cache  # DuckDB keeps a function alive only until the connection that added it closes, and others may still call it
def in_sql_words(function: Callable[..., Any], is_scan: bool) -> Callable[..., Any]:
    @wraps(function)
    def wrapped(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except StreamPriorsError as error:
            message = str(error)
            for advice, instead in () if is_scan else SCAN_ADVICE.items():
                message = re.sub(advice, instead, message)
            kind = UsageError if isinstance(error, UsageError) else DataError  # its name is all that DuckDB keeps
            raise kind(respelled(message, argument)) from None

    return wrapped
