"""The Python functions: `estimate`, `load`, `merge`, `compare`, `check` and `correct`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, Unpack

from stream_priors.api.messages import python_wording, warn
from stream_priors.api.result import Result
from stream_priors.errors import UsageError, reword_errors
from stream_priors.messages import Wording
from stream_priors.model.options import Options
from stream_priors.results.estimate import Estimate
from stream_priors.rules.option_checks import as_list
from stream_priors.rules.options import OPTIONS, Keywords, list_options, make_options

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from stream_priors.api.correction import Correction
    from stream_priors.api.verdicts import Check, Comparison
    from stream_priors.results.check import CheckKeywords
    from stream_priors.results.correct.correction import CorrectKeywords
    from stream_priors.results.drift.compare import CompareKeywords
    from stream_priors.results.merge import MergeKeywords
    from stream_priors.results.named import NamedEstimate

ResultSource = Result | str | os.PathLike[str] | dict[str, Any]
ESTIMATE_KEYWORDS = {"label", *OPTIONS}


def estimate(
    source: object, label: str | int | None = None, *, executor: "Executor | None" = None, **keywords: Unpack[Keywords]
) -> Result:
    """Estimate the class priors of the column `label`.

    `source` is a file, folder, glob, URL, `DeltaTable` or pyiceberg `Table`, or a list of them; or a Polars or
    pandas frame, a DuckDB relation or an Arrow stream, or an iterator of them. The keywords are the command line's long
    options, such as `by=["region"]` and `map={"Spam": "spam"}`. `executor` is any `concurrent.futures.Executor` to read
    the files on.
    """
    with reword_errors(python_wording(ESTIMATE_KEYWORDS)) as wording:
        return make_result(count_source(source, make_options(label, **keywords), executor), wording)


def count_source(source: object, options: Options, executor: "Executor | None" = None) -> Estimate:
    """Count any source that `estimate` takes: scan it if it is paths or tables, or else read it as a frame."""
    if isinstance(source, Iterator) and not hasattr(source, "__arrow_c_stream__"):
        source = collect_if_paths(source)
    sources: Sequence[Any] = list(source) if isinstance(source, list | tuple | set) else [source]
    if not sources:
        raise UsageError("the list of sources is empty")
    if all(isinstance(one, str | os.PathLike) or is_table(one) for one in sources):
        from stream_priors.scan.files import scan

        return scan(list(map(to_path, sources)), options, executor)
    from stream_priors.scan.frames import count_frame

    return count_frame(source, options)


def is_table(source: object) -> bool:
    """Return whether the source is a `DeltaTable` or a pyiceberg `Table`, without importing either library."""
    classes = (f"{kind.__module__}.{kind.__name__}" for kind in type(source).__mro__)
    return not {"deltalake.table.DeltaTable", "pyiceberg.table.Table"}.isdisjoint(classes)


def to_path(source: Any) -> str:
    """Return a path or a table object as the text that a scan takes."""
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    from stream_priors.sources.tables.objects import as_source

    return as_source(source)


def collect_if_paths(items: Iterator[object]) -> Iterable[object]:
    """Return the items as a list if they are paths, such as those of `Path.glob`, or if there are none.

    Anything else stays an iterator, because the frames of a chunked reader must not all be held at once.
    """
    first = list(islice(items, 1))
    if not first or isinstance(first[0], str | os.PathLike):
        return [*first, *items]
    return chain(first, items)


def load(path: ResultSource) -> Result:
    """Read a result's JSON from a path, a URL, "-" for standard input, or a dict. A glob's results are merged."""
    with reword_errors(python_wording(())) as wording:
        return Result(load_one(path, "the result", wording).estimate, wording)


def merge(results: ResultSource | Iterable[ResultSource], **keywords: "Unpack[MergeKeywords]") -> Result:
    """Add up the counts of results. `alpha` and `confidence` default to the results' own."""
    from stream_priors.results.merge import MergeKeywords, find_new_warnings, merge_estimates

    with reword_errors(python_wording(list_options(MergeKeywords))) as wording:
        given = [results] if isinstance(results, dict) else as_list(results)
        parts = [part for at, result in enumerate(given, 1) for part in load_each(result, f"result {at}")]
        merged = merge_estimates(parts, **keywords)
    warn(find_new_warnings(merged, parts), wording)
    return Result(merged, wording)


def compare(
    baseline: ResultSource, current: ResultSource | None = None, **keywords: "Unpack[CompareKeywords]"
) -> "Comparison":
    """Test two results for drift, or with `each` test every value of a group key, from the value `since` on.

    A share has drifted when it changes by a factor of `ratio` (1.5) or by `difference` (0.05), and by more than
    sampling explains at `significance` (0.001) over all of the tests. With `each`, the change must also be beyond the
    usual variation of the values.
    """
    from stream_priors.api.verdicts import Comparison
    from stream_priors.results.drift.compare import CompareKeywords, compare_estimates

    sides = {"the result": baseline} if current is None else {"the baseline": baseline, "the current result": current}
    with reword_errors(python_wording(list_options(CompareKeywords))) as wording:
        drift = compare_estimates([load_one(side, name, wording) for name, side in sides.items()], **keywords)
    warn(drift.warnings, wording)
    return Comparison(drift, wording)


def check(result: ResultSource, **keywords: "Unpack[CheckKeywords]") -> "Check":
    """Check a result against `min_count`, `min_prior`, `max_missing`, and another's `same_classes` or `same_groups`."""
    from stream_priors.api.verdicts import Check
    from stream_priors.results.check import CheckKeywords, check_estimate

    with reword_errors(python_wording(list_options(CheckKeywords))) as wording:
        load_baseline = partial(load_one, name="the baseline", wording=wording)
        return Check(check_estimate(load_one(result, "the result", wording), load_baseline, **keywords))


def correct(result: ResultSource, **keywords: "Unpack[CorrectKeywords]") -> "Correction":
    """Estimate the true priors of data whose labels are a model's predictions, from rows that were checked.

    Give `sample` (rows of the same data) or `validation` (other rows, on which the model errs in the same way): any
    source of `estimate`, with the true class in the column `truth` and the prediction in `predicted`.
    """
    from stream_priors.api.correction import Correction
    from stream_priors.results.correct.correction import CorrectKeywords, correct_estimate

    with reword_errors(python_wording(list_options(CorrectKeywords))) as wording:
        corrected = correct_estimate(load_one(result, "the result", wording), count_source, **keywords)
    warn(corrected.warnings, wording)
    return Correction(corrected, wording)


def load_each(result: ResultSource, name: str) -> "list[NamedEstimate]":
    """Return the estimate of a result, or those of all the results that a glob matches. Messages call it `name`."""
    from stream_priors.results.named import NamedEstimate

    if isinstance(result, Result):
        return [NamedEstimate(name, result._estimate)]
    if not isinstance(result, str | os.PathLike | dict):
        raise UsageError(f"{name} is a {type(result).__name__}; give a result, its dict, or the path of its JSON file")
    from stream_priors.results.load import load_all

    return load_all(result if isinstance(result, dict) else os.fspath(result), name)


def load_one(result: ResultSource, name: str, wording: Wording) -> "NamedEstimate":
    """Return the estimate of a result. The results that a glob matches are merged into one."""
    from stream_priors.results.merge import find_new_warnings, merge_into_one

    parts = load_each(result, name)
    one = merge_into_one(parts)
    warn(find_new_warnings(one.estimate, parts), wording)
    return one


def make_result(estimate: Estimate, wording: Wording) -> Result:
    """Issue the estimate's warnings, and return it as a `Result`."""
    warn(estimate.warnings, wording)
    return Result(estimate, wording)
