"""What each command does. Each imports only what it needs."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable

from stream_priors.cli.progress import progress_bar
from stream_priors.cli.streams import Output
from stream_priors.errors import UsageError
from stream_priors.estimates import make_estimate
from stream_priors.keywords import Keywords, make_options, whole
from stream_priors.render.output import estimate_bytes

DONE, DRIFTED = 0, 3


def estimate(arguments: Namespace) -> int:
    from stream_priors.scan import scan

    options = make_options(arguments.label, **{name: getattr(arguments, name) for name in Keywords.__annotations__})
    output = make_output(arguments)
    refuse_overwrite(output, [options.state] if options.state else [], "the --state file")
    if output.path is not None:
        from stream_priors.sources import would_read

        if would_read(output.path, arguments.sources, options):
            raise UsageError(f"-o {output.path} is, or would become, an input of this scan; write it somewhere else")
    with progress_bar(output.quiet) as progress:
        counted = scan(arguments.sources, options, progress=progress)
    output.warn(counted.warnings)
    output.write(estimate_bytes(make_estimate(counted, options), output.format, output.screen))
    return DONE


def make_output(arguments: Namespace) -> Output:
    return Output(arguments.format, arguments.output, whole("--top", arguments.top, 0), arguments.quiet)


def refuse_overwrite(output: Output, paths: Iterable[str], what: str) -> None:
    if output.path is not None and os.path.realpath(output.path) in map(os.path.realpath, paths):
        raise UsageError(f"-o {output.path} would overwrite {what}; write it somewhere else")


COMMANDS: dict[str, Callable[[Namespace], int]] = {"estimate": estimate}
