"""The command line: runs a command, and turns whatever ends it into a message and an exit status."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from stream_priors.errors import StreamPriorsError, UsageError

BAD_DATA, BAD_USAGE, INTERRUPTED = 1, 2, 130


def run() -> NoReturn:
    """The entry point of the `stream-priors` program."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(100_000)  # a big result is millions of objects, none of them garbage
    if sys.argv[1:2] != ["correct"]:  # NumPy would start threads that spin, for linear algebra that is never done
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    status = INTERRUPTED
    with suppress(KeyboardInterrupt, OSError):  # a second interrupt, or a stream whose failure is told already
        status = main(sys.argv[1:])
        for stream in filter(None, (sys.stderr, sys.stdout)):
            stream.flush()
    os._exit(status)  # an orderly exit would wait for the workers of an interrupted scan


def tell(message: str) -> None:
    from stream_priors.cli import streams  # not above: it would load most of the package before signals are handled

    streams.tell(message)


def main(argv: Sequence[str]) -> int:
    try:
        from stream_priors.cli.arguments import parse
        from stream_priors.cli.commands import COMMANDS

        arguments = parse(argv)
        return COMMANDS[arguments.command](arguments)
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
        tell("error: out of memory; lower --threads, or check that --label and --by are not id columns")
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        tell(f"error: a fault in stream-priors ({error!r}); run it with PYTHONDEVMODE=1 to see where")
    return BAD_DATA
