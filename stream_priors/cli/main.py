"""Runs a command, and turns whatever ends it into a message and an exit status."""

import gc
import os
import signal
import sys

# Nothing slow is imported up here, not even `typing`: until `run` has started, a signal kills the program.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

BAD_DATA, BAD_USAGE, INTERRUPTED = 1, 2, 130

_signals: list[int] = []  # the numbers of the signals that have been received


def run() -> NoReturn:
    """Run the `stream-priors` program on `sys.argv`, and end the process."""
    status = INTERRUPTED
    try:
        handle_signals()
        gc.set_threshold(100_000)  # a big result is millions of objects, none of them garbage
        if sys.argv[1:2] != ["correct"]:  # NumPy would start threads that spin, for linear algebra that is never done
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        status = main(sys.argv[1:])
        for stream in filter(None, (sys.stderr, sys.stdout)):
            stream.flush()
        os._exit(status)  # an orderly exit would wait for the workers of an interrupted scan
    except KeyboardInterrupt, OSError:  # a second interrupt, or a stream whose failure is already reported
        os._exit(status)


def handle_signals() -> None:
    """Make SIGINT and SIGTERM raise KeyboardInterrupt."""

    def interrupt(number: int, _frame: object) -> None:
        _signals.append(number)
        raise KeyboardInterrupt

    def on_unraisable(unraisable: sys.UnraisableHookArgs) -> None:
        """Exit on an interrupt in a finalizer, which Python would ignore. Every import runs a finalizer."""
        if unraisable.exc_type is KeyboardInterrupt:
            os._exit(INTERRUPTED)
        sys.__unraisablehook__(unraisable)

    sys.unraisablehook = on_unraisable
    signal.signal(signal.SIGTERM, interrupt)
    if (
        signal.getsignal(signal.SIGINT) != signal.SIG_IGN
    ):  # a script's background job ignores it, and should go on doing so
        signal.signal(signal.SIGINT, interrupt)


def print_message(message: str) -> None:
    from stream_priors.cli import streams  # not above: it would load most of the package before signals are handled

    streams.print_message(message)


def parse_and_run(argv: Sequence[str]) -> int:
    try:
        from stream_priors.cli.arguments import parse
        from stream_priors.cli.commands import run_command

        return run_command(parse(argv))
    except Exception:
        if _signals:  # an import, for one, can turn an interrupt into another error
            raise KeyboardInterrupt from None
        raise


def main(argv: Sequence[str]) -> int:
    """Run a command and return its exit status. An error is printed as a message."""
    from stream_priors.errors import StreamPriorsError, UsageError

    try:
        return parse_and_run(argv)
    except SystemExit as done:  # --help and --version
        return int(done.code or 0)
    except KeyboardInterrupt:
        print_message("interrupted")
        return INTERRUPTED
    except StreamPriorsError as error:
        print_message(f"error: {error}")
        return BAD_USAGE if isinstance(error, UsageError) else BAD_DATA
    except OSError as error:
        print_message(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        print_message(
            "error: out of memory; use fewer threads, or check that the label and the groups are not id columns"
        )
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        print_message(f"error: a fault in stream-priors ({error!r}); run it with PYTHONDEVMODE=1 to see where")
    return BAD_DATA
