"""Runs each command on its parsed arguments, and returns its exit status. Each imports only what it needs."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from stream_priors.cli.progress import progress_bar
from stream_priors.cli.streams import Output
from stream_priors.errors import StreamPriorsWarning, UsageError, reword_errors
from stream_priors.messages import Wording, write_shell_option
from stream_priors.render.estimate import EstimateReport
from stream_priors.render.report import refuse_output_names
from stream_priors.rules import option_checks as check
from stream_priors.rules.columns import NO_COLUMN, list_columns
from stream_priors.rules.options import Files, Keywords, TextFiles, list_options, make_options

if TYPE_CHECKING:
    from stream_priors.model.options import Options
    from stream_priors.results.estimate import Estimate
    from stream_priors.results.named import NamedEstimate

DONE, ALARM = 0, 3


def run_estimate(arguments: Namespace) -> int:
    if arguments.label is None and arguments.label_columns is None:
        raise make_no_label_error(arguments)
    options = make_options(arguments.label, **pick_keywords(arguments, Keywords))
    output = make_output(arguments)
    if output.format in ("csv", "parquet"):  # every result has these columns, so a clash need not wait for the scan
        refuse_output_names(options.read.by, ("label", "count", "prior", "lower", "upper"))
    refuse_overwrite(output, [options.state] if options.state else [], "the --state file")
    if options.dask is not None and not sys.flags.dev_mode:
        import logging

        logging.disable()  # Dask logs a traceback for each fault that it then mends or raises
    result = scan_sources(arguments.sources, options, output)
    output.show(EstimateReport(result), result.warnings)
    return DONE


def scan_sources(sources: list[str], options: Options, output: Output) -> Estimate:
    """Scan the sources, with a progress bar. Raise first if the output file would be one of the inputs."""
    from stream_priors.scan.files import scan

    if output.path is not None:
        from stream_priors.sources.outputs import would_read

        if would_read(output.path, sources, options):
            raise UsageError(f"-o {output.path} is, or would become, an input of this scan; write it somewhere else")
    with progress_bar(output.quiet) as progress:
        return scan(sources, options, progress=progress)


def make_no_label_error(arguments: Namespace) -> UsageError:
    """Return the error for a missing --label. It lists the columns to choose from, if they can be read."""
    from stream_priors.scan.files import read_first_columns

    error = UsageError("name the label's column with --label")
    reading = {**pick_keywords(arguments, Files), **pick_keywords(arguments, TextFiles), "allow_missing_columns": None}
    if names := read_first_columns(arguments.sources, make_options(NO_COLUMN, **reading)):
        error.with_advice(list_columns(names))
    return error


def run_merge(arguments: Namespace) -> int:
    from stream_priors.results.load import load_all
    from stream_priors.results.merge import MergeKeywords, merge_estimates

    output = make_output(arguments)
    parts = [part for source in arguments.results for part in load_all(source)]
    if output.format != "json":  # as JSON, a running total may replace its own last state
        refuse_overwrite(output, [part.name for part in parts], "one of the results")
    merged = merge_estimates(parts, **pick_keywords(arguments, MergeKeywords))
    output.show(EstimateReport(merged), merged.warnings)
    return DONE


def run_compare(arguments: Namespace) -> int:
    from stream_priors.render.comparison import ComparisonReport
    from stream_priors.results.drift.compare import CompareKeywords, compare_estimates

    output = make_output(arguments)
    parts = [load_result(source, output) for source in (arguments.baseline, arguments.current) if source is not None]
    drift = compare_estimates(parts, **pick_keywords(arguments, CompareKeywords))
    output.show(ComparisonReport(drift), drift.warnings)
    return ALARM if drift.drifted else DONE


def run_check(arguments: Namespace) -> int:
    from stream_priors.render.check import CheckReport
    from stream_priors.results.check import CheckKeywords, check_estimate

    output = make_output(arguments)
    read = cache(partial(load_result, output=output))  # two rules may name one baseline, and it may be a pipe
    verdict = check_estimate(read(arguments.result), read, **pick_keywords(arguments, CheckKeywords))
    output.show(CheckReport(verdict))
    return ALARM if verdict.breaches else DONE


def run_correct(arguments: Namespace) -> int:
    from stream_priors.render.correction import CorrectionReport
    from stream_priors.results.correct.correction import CorrectKeywords, correct_estimate

    output = make_output(arguments)
    part, given = load_result(arguments.result, output), pick_keywords(arguments, CorrectKeywords)
    corrected = correct_estimate(part, lambda source, options: scan_sources([source], options, output), **given)
    output.show(CorrectionReport(corrected), corrected.warnings)
    return DONE


def run_sql(arguments: Namespace) -> int:
    import warnings

    from stream_priors.render.query import render_query
    from stream_priors.sql.connection import run_query

    output = make_output(arguments)
    if output.format in ("svg", "png"):
        raise UsageError("a query's rows have no picture; use .html for a page with their table")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", StreamPriorsWarning)
        table = run_query(check.text("QUERY", arguments.query), output.path)
    output.warn(dict.fromkeys(str(warning.message) for warning in caught))
    output.write(render_query(table, output.format, output.screen))
    return DONE


def pick_keywords(arguments: Namespace, declared: type) -> Any:
    """Return the values of the options that the TypedDict `declared` lists, by their keywords."""
    return {name: getattr(arguments, name) for name in list_options(declared)}


def load_result(source: str, output: Output) -> NamedEstimate:
    """Load a result, merging those that a glob matches. Raise if the output would overwrite one of them."""
    from stream_priors.results.load import load_all
    from stream_priors.results.merge import find_new_warnings, merge_into_one

    parts = load_all(source)
    refuse_overwrite(output, [part.name for part in parts], "one of the results")
    one = merge_into_one(parts)
    output.warn(find_new_warnings(one.estimate, parts))
    return one


def make_wording(arguments: Namespace) -> Wording:
    """Return the command line's wording, which leaves out advice about options that this command lacks."""
    return Wording(write_shell_option, vars(arguments))


def make_output(arguments: Namespace) -> Output:
    top = check.whole("--top", arguments.top, 0)
    return Output(arguments.format, arguments.output, top, arguments.quiet, make_wording(arguments))


def refuse_overwrite(output: Output, paths: Iterable[str], what: str) -> None:
    """Raise if the output file is one of `paths`, which the message calls `what`."""
    if output.path is not None and os.path.realpath(output.path) in map(os.path.realpath, paths):
        raise UsageError(f"-o {output.path} would overwrite {what}; write it somewhere else")


RUNNERS = {
    "estimate": run_estimate,
    "merge": run_merge,
    "compare": run_compare,
    "check": run_check,
    "correct": run_correct,
    "sql": run_sql,
}


def run_command(arguments: Namespace) -> int:
    """Run the command that `arguments` name, and return its exit status."""
    with reword_errors(make_wording(arguments)):
        return RUNNERS[arguments.command](arguments)
