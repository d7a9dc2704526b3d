"""What each command does. Each imports only what it needs."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable

from stream_priors.cli.progress import progress_bar
from stream_priors.cli.streams import Output
from stream_priors.errors import StreamPriorsWarning, UsageError
from stream_priors.render.fields import check_keys
from stream_priors.render.output import drift_bytes, estimate_bytes, query_bytes
from stream_priors.rules.option_checks import text, whole
from stream_priors.rules.options import OPTIONS, make_options

DONE, DRIFTED = 0, 3


def estimate(arguments: Namespace) -> int:
    from stream_priors.scan import scan

    options = make_options(arguments.label, **{name: getattr(arguments, name) for name in OPTIONS})
    output = make_output(arguments)
    if output.format in ("csv", "parquet"):  # what is sure to clash need not wait for the scan
        check_keys(options.read.by, ("label", "count", "prior", "lower", "upper"))
    refuse_overwrite(output, [options.state] if options.state else [], "the --state file")
    if output.path is not None:
        from stream_priors.sources import would_read

        if would_read(output.path, arguments.sources, options):
            raise UsageError(f"-o {output.path} is, or would become, an input of this scan; write it somewhere else")
    if options.dask is not None and not sys.flags.dev_mode:
        import logging

        logging.disable()  # Dask logs a traceback for each fault that it then mends or raises
    with progress_bar(output.quiet) as progress:
        result = scan(arguments.sources, options, progress=progress)
    output.warn(result.warnings)
    output.write(estimate_bytes(result, output.format, output.screen))
    return DONE


def merge(arguments: Namespace) -> int:
    from stream_priors.results.combine import merge_estimates, read_part

    output = make_output(arguments)
    if output.format != "json":  # as JSON, a running total may replace its own last state
        refuse_overwrite(output, arguments.results, "one of the results")
    parts = list(map(read_part, arguments.results))
    merged = merge_estimates(parts, arguments.alpha, arguments.confidence, arguments.allow_overlap)
    output.warn(merged.warnings)
    output.write(estimate_bytes(merged, output.format, output.screen))
    return DONE


def compare(arguments: Namespace) -> int:
    from stream_priors.results.combine import compare_estimates, make_thresholds, read_part

    thresholds = make_thresholds(arguments.ratio, arguments.difference, arguments.significance)
    output = make_output(arguments)
    refuse_overwrite(output, [arguments.baseline, arguments.current], "one of the results")
    drift = compare_estimates(read_part(arguments.baseline), read_part(arguments.current), thresholds)
    output.warn(drift.warnings)
    output.write(drift_bytes(drift, output.format, output.screen))
    return DRIFTED if drift.drifted else DONE


def sql(arguments: Namespace) -> int:
    import warnings

    from stream_priors.sql import run_query

    output = make_output(arguments)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", StreamPriorsWarning)
        table = run_query(text("QUERY", arguments.query), output.path)
    output.warn(dict.fromkeys(str(warning.message) for warning in caught))
    output.write(query_bytes(table, output.format, output.screen))
    return DONE


def make_output(arguments: Namespace) -> Output:
    return Output(arguments.format, arguments.output, whole("--top", arguments.top, 0), arguments.quiet)


def refuse_overwrite(output: Output, paths: Iterable[str], what: str) -> None:
    if output.path is not None and os.path.realpath(output.path) in map(os.path.realpath, paths):
        raise UsageError(f"-o {output.path} would overwrite {what}; write it somewhere else")


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    command.__name__: command for command in (estimate, merge, compare, sql)
}
