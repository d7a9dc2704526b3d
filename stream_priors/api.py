"""The Python door: `estimate`, `load`, `merge` and `compare`."""

import os
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Unpack

from stream_priors.errors import StreamPriorsWarning, UsageError
from stream_priors.estimates import make_estimate
from stream_priors.keywords import Keywords, make_options
from stream_priors.options import Options
from stream_priors.result import Result
from stream_priors.table import Counted

if TYPE_CHECKING:
    from concurrent.futures import Executor


def estimate(
    source: object, label: str | int, *, executor: "Executor | None" = None, **keywords: Unpack[Keywords]
) -> Result:
    """Estimates the class priors of the column `label`.

    `source` is a file, folder, glob or URL, or a list of them; or a Polars or pandas frame, a DuckDB relation or an
    Arrow stream. The keywords are the command line's long options, such as `by=["region"]`, `alpha=1` and
    `map={"Spam": "spam"}`. `executor` is any `concurrent.futures.Executor` to read the files on.
    """
    options = make_options(label, **keywords)
    sources = source if isinstance(source, list | tuple) else [source]
    if not sources:
        raise UsageError("the list of sources is empty")
    if all(isinstance(path, str | os.PathLike) for path in sources):
        from stream_priors.scan import scan

        return make_result(scan(list(map(os.fsdecode, sources)), options, executor), options)
    from stream_priors.frames import count_frame

    return make_result(count_frame(source, options), options)


def make_result(counted: Counted, options: Options) -> Result:
    """The result of a public function. Its warnings point at that function's caller."""
    warn(counted.warnings, stacklevel=4)
    return Result(make_estimate(counted, options))


def warn(messages: Iterable[str], stacklevel: int = 3) -> None:
    for message in messages:
        warnings.warn(message, StreamPriorsWarning, stacklevel=stacklevel)
