"""The Python functions: `estimate`, `load`, `merge`, `compare`, `check` and `correct`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Unpack

from stream_priors.api.messages import in_python_words, warn
from stream_priors.api.result import Result
from stream_priors.errors import UsageError
from stream_priors.model.options import Options
from stream_priors.results.estimate import Estimate
from stream_priors.rules.option_checks import several
from stream_priors.rules.options import Keywords, make_options

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from stream_priors.api.correction import Correction
    from stream_priors.api.verdicts import Check, Comparison
    from stream_priors.results.check import CheckKeywords
    from stream_priors.results.compare import CompareKeywords
    from stream_priors.results.correct.correction import CorrectKeywords
    from stream_priors.results.merge import MergeKeywords
    from stream_priors.results.named import Named

Saved = Result | str | os.PathLike[str] | dict[str, Any]


@in_python_words
def estimate(
    source: object, label: str | int | None = None, *, executor: "Executor | None" = None, **keywords: Unpack[Keywords]
) -> Result:
    """Estimates the class priors of the column `label`.

    `source` is a file, folder, glob, URL, `DeltaTable` or pyiceberg `Table`, or a list of them; or a Polars or
    pandas frame, a DuckDB relation or an Arrow stream, or an iterator of them. The keywords are the command line's long
    options, such as `by=["region"]` and `map={"Spam": "spam"}`. `executor` is any `concurrent.futures.Executor` to read
    the files on.
    """
    return make_result(count(source, make_options(label, **keywords), executor))


def count(source: object, options: Options, executor: "Executor | None" = None) -> Estimate:
    if isinstance(source, Iterator) and not hasattr(source, "__arrow_c_stream__"):
        source = listed_if_paths(source)
    sources: Sequence[Any] = list(source) if isinstance(source, list | tuple | set) else [source]
    if not sources:
        raise UsageError("the list of sources is empty")
    if all(isinstance(one, str | os.PathLike) or is_table(one) for one in sources):
        from stream_priors.scan.files import scan

        return scan(list(map(as_path, sources)), options, executor)
    from stream_priors.scan.frames import count_frame

    return count_frame(source, options)


def is_table(source: object) -> bool:
    """Whether it is a `DeltaTable` or a pyiceberg `Table`. Neither library is loaded to find out."""
    classes = (f"{kind.__module__}.{kind.__name__}" for kind in type(source).__mro__)
    return not {"deltalake.table.DeltaTable", "pyiceberg.table.Table"}.isdisjoint(classes)


def as_path(source: Any) -> str:
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    from stream_priors.sources.tables.objects import as_source

    return as_source(source)


def listed_if_paths(items: Iterator[object]) -> Iterable[object]:
    """`Path.glob` gives paths one by one, and a chunked reader gives frames, which must not all be held."""
    first = list(islice(items, 1))
    return [*first, *items] if all(isinstance(item, str | os.PathLike) for item in first) else chain(first, items)


@in_python_words
def load(path: Saved) -> Result:
    """Reads a result's JSON from a path, a URL, "-" for standard input, or a dict. A glob's results are merged."""
    return Result(named(path, "the result").estimate)


@in_python_words
def merge(results: Saved | Iterable[Saved], **keywords: "Unpack[MergeKeywords]") -> Result:
    """Adds up the counts of results. `alpha` and `confidence` default to the results' own."""
    from stream_priors.results.merge import merge_estimates, new_warnings

    given = [results] if isinstance(results, dict) else several(results)
    parts = [part for at, result in enumerate(given, 1) for part in all_named(result, f"result {at}")]
    merged = merge_estimates(parts, **keywords)
    warn(new_warnings(merged, parts))
    return Result(merged)


@in_python_words
def compare(baseline: Saved, current: Saved | None = None, **keywords: "Unpack[CompareKeywords]") -> "Comparison":
    """Tests two results for drift. `each` tests every value of a group key; with one result, against all the others.

    A share has drifted when it changes by a factor of `ratio` (1.5) or by `difference` (0.05), and by more than chance
    explains at `significance` (0.001) over all of the tests.
    """
    from stream_priors.api.verdicts import Comparison
    from stream_priors.results.compare import compare_estimates

    sides = {"the result": baseline} if current is None else {"the baseline": baseline, "the current result": current}
    drift = compare_estimates([named(side, name) for name, side in sides.items()], **keywords)
    warn(drift.warnings)
    return Comparison(drift)


@in_python_words
def check(result: Saved, **keywords: "Unpack[CheckKeywords]") -> "Check":
    """Holds a result to `min_count`, `min_prior`, `max_missing`, and the `same_classes` or `same_groups` of another."""
    from stream_priors.api.verdicts import Check
    from stream_priors.results.check import check_estimate

    return Check(check_estimate(named(result, "the result"), lambda other: named(other, "the baseline"), **keywords))


@in_python_words
def correct(result: Saved, **keywords: "Unpack[CorrectKeywords]") -> "Correction":
    """Estimates the true priors of data whose labels are a model's predictions, from rows that were checked.

    Give `sample` (rows of the same data) or `validation` (other rows, on which the model errs in the same way): any
    source of `estimate`, with the true class in the column `truth` and the prediction in `predicted`.
    """
    from stream_priors.api.correction import Correction
    from stream_priors.results.correct.correction import correct_estimate

    corrected = correct_estimate(named(result, "the result"), count, **keywords)
    warn(corrected.warnings)
    return Correction(corrected)


def all_named(result: Saved, name: str) -> "list[Named]":
    from stream_priors.results.named import Named

    if isinstance(result, Result):
        return [Named(name, result._estimate)]
    if not isinstance(result, str | os.PathLike | dict):
        raise UsageError(f"{name} is a {type(result).__name__}; give a result, its dict, or the path of its JSON file")
    from stream_priors.results.load import load_all

    return load_all(result if isinstance(result, dict) else os.fspath(result), name)


def named(result: Saved, name: str) -> "Named":
    from stream_priors.results.merge import as_one, new_warnings

    parts = all_named(result, name)
    one = as_one(parts)
    warn(new_warnings(one.estimate, parts))
    return one


def make_result(estimate: Estimate) -> Result:
    warn(estimate.warnings)
    return Result(estimate)
