"""The Python door: `estimate`, `load`, `merge` and `compare`."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Unpack

from stream_priors.api.result import Comparison, Result
from stream_priors.errors import StreamPriorsWarning, UsageError
from stream_priors.render.text import escaped
from stream_priors.results.estimate import Estimate
from stream_priors.rules.option_checks import several
from stream_priors.rules.options import Keywords, make_options

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from stream_priors.results.combine import Part

Stored = Result | str | os.PathLike[str]


def estimate(
    source: object, label: str | int | None = None, *, executor: "Executor | None" = None, **keywords: Unpack[Keywords]
) -> Result:
    """Estimates the class priors of the column `label`.

    `source` is a file, folder, glob or URL, or a list of them; or a Polars or pandas frame, a DuckDB relation or an
    Arrow stream, or an iterator of them. The keywords are the command line's long options, such as `by=["region"]` and
    `map={"Spam": "spam"}`. `executor` is any `concurrent.futures.Executor` to read the files on.
    """
    options = make_options(label, **keywords)
    if isinstance(source, Iterator) and not hasattr(source, "__arrow_c_stream__"):
        source = listed_if_paths(source)
    sources: Sequence[Any] = list(source) if isinstance(source, list | tuple | set) else [source]
    if not sources:
        raise UsageError("the list of sources is empty")
    if all(isinstance(path, str | os.PathLike) for path in sources):
        from stream_priors.scan import scan

        return make_result(scan(list(map(os.fsdecode, sources)), options, executor))
    from stream_priors.scan.frames import count_frame

    return make_result(count_frame(source, options))


def listed_if_paths(items: Iterator[object]) -> Iterable[object]:
    """`Path.glob` gives paths one by one, and a chunked reader gives frames, which must not all be held."""
    first = list(islice(items, 1))
    return [*first, *items] if all(isinstance(item, str | os.PathLike) for item in first) else chain(first, items)


def load(path: str | os.PathLike[str]) -> Result:
    """Reads a result that was saved as JSON."""
    from stream_priors.results.load import read_estimate

    return Result(read_estimate(os.fspath(path)))


def merge(
    results: Iterable[Stored],
    *,
    alpha: float | None = None,
    confidence: float | None = None,
    allow_overlap: bool = False,
) -> Result:
    """Adds up the counts of results, or of their JSON files. `alpha` and `confidence` default to the results' own."""
    from stream_priors.results.combine import merge_estimates

    parts = [as_part(result, f"result {at}") for at, result in enumerate(several(results), 1)]
    merged = merge_estimates(parts, alpha, confidence, allow_overlap)
    told = {message for part in parts for message in part.estimate.warnings}
    warn(message for message in merged.warnings if message not in told)
    return Result(merged)


def compare(
    baseline: Stored,
    current: Stored,
    *,
    ratio: float | None = None,
    difference: float | None = None,
    significance: float | None = None,
) -> Comparison:
    """Tests two results, or their JSON files, for drift.

    A share has drifted when it changes by a factor of `ratio` (1.5) or by `difference` (0.05), and by more than chance
    explains at `significance` (0.001) over all of the tests.
    """
    from stream_priors.results.combine import compare_estimates, make_thresholds

    thresholds = make_thresholds(ratio, difference, significance)
    drift = compare_estimates(as_part(baseline, "the baseline"), as_part(current, "the current result"), thresholds)
    warn(drift.warnings)
    return Comparison(drift)


def as_part(result: Stored, name: str) -> "Part":
    from stream_priors.results.combine import Part, read_part

    if isinstance(result, Result):
        return Part(name, result._estimate)
    if isinstance(result, str | os.PathLike):
        return read_part(os.fspath(result))
    raise UsageError(f"{name} is a {type(result).__name__}; give a result, or the path of its JSON file")


def make_result(estimate: Estimate) -> Result:
    """The result of a public function. Its warnings point at that function's caller."""
    warn(estimate.warnings, stacklevel=4)
    return Result(estimate)


def warn(messages: Iterable[str], stacklevel: int = 3) -> None:
    for message in messages:
        warnings.warn(escaped(message), StreamPriorsWarning, stacklevel=stacklevel)
