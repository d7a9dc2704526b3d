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

_signals: list[int] = []  # those that have come


def run() -> NoReturn:
    """The entry point of the `stream-priors` program."""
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
    except KeyboardInterrupt, OSError:  # a second interrupt, or a stream whose failure is told already
        os._exit(status)


def handle_signals() -> None:
    def interrupt(number: int, _frame: object) -> None:
        _signals.append(number)
        raise KeyboardInterrupt

    def on_unraisable(unraisable: sys.UnraisableHookArgs) -> None:
        """Python drops what is raised in a finalizer, and every import runs one."""
        if unraisable.exc_type is KeyboardInterrupt:
            os._exit(INTERRUPTED)
        sys.__unraisablehook__(unraisable)

    sys.unraisablehook = on_unraisable
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is for a script's background job
        signal.signal(signal.SIGINT, interrupt)


def tell(message: str) -> None:
    from stream_priors.cli import streams  # not above: it would load most of the package before signals are handled

    streams.tell(message)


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
    from stream_priors.errors import StreamPriorsError, UsageError

    try:
        return parse_and_run(argv)
    except SystemExit as done:  # --help and --version
        return int(done.code or 0)
    except KeyboardInterrupt:
        tell("interrupted")
        return INTERRUPTED
    except StreamPriorsError as error:
        tell(f"error: {error}")
        return BAD_USAGE if isinstance(error, UsageError) else BAD_DATA
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        tell("error: out of memory; use fewer threads, or check that the label and the groups are not id columns")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        tell(f"error: a fault in stream-priors ({error!r}); run it with PYTHONDEVMODE=1 to see where")
    return BAD_DATA
