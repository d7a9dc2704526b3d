"""Writes messages to stderr, and results to stdout or to a file."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from stream_priors.errors import DataError, UsageError
from stream_priors.messages import Text, Wording
from stream_priors.render.output import PICTURES, check_writable, choose_format, render_report, write_file
from stream_priors.render.report import Report, Screen, escape_text, terminal_width


def print_message(message: str) -> None:
    """Print a message to stderr.

    It is escaped and its later lines are indented, so that a path or a label in it cannot pose as another message.
    """
    if sys.stderr:
        with suppress(OSError):  # a closed stderr must not cost the result
            print("stream-priors: " + "\n  ".join(map(escape_text, message.split("\n"))), file=sys.stderr, flush=True)


class Output:
    """Where and how a command writes its result. The options are checked here, before any work is done."""

    def __init__(self, format: str | None, path: str | None, top: int, quiet: bool, wording: Wording) -> None:
        self.path = None if path == "-" else path
        self.format = choose_format(format, self.path)
        self.quiet, self.wording = quiet, wording
        self.screen = Screen(top)
        self.on_terminal = False
        if self.path is not None:
            check_writable(self.path)
        elif not sys.stdout:
            raise DataError("cannot write the result: standard output is closed")
        else:
            self.screen = Screen(top, terminal_width(sys.stdout), sys.stdout.encoding)
            self.on_terminal = sys.stdout.isatty()
        if self.on_terminal and self.format in ("parquet", "png"):
            raise UsageError(f"{self.format} is not for a terminal; give -o FILE or redirect the output")
        if self.format in PICTURES:  # fail now if Matplotlib is not installed
            import stream_priors.render.pictures  # noqa: F401

    def warn(self, warnings: Iterable[Text]) -> None:
        if self.quiet:
            return
        for warning in warnings:
            print_message(f"warning: {self.wording.word(warning)}")

    def show(self, report: Report, warnings: Iterable[Text] = ()) -> None:
        self.warn(warnings)
        self.write(render_report(report, self.format, self.screen))

    def write(self, pieces: Iterable[bytes]) -> None:
        with suppress(BrokenPipeError):  # the reader, such as `head`, has all that it wants
            if self.path is not None:
                write_file(self.path, pieces)
            elif self.on_terminal and self.format == "csv":
                self.write_stdout(map(self.escape_for_terminal, pieces))
            else:
                self.write_stdout(pieces)

    def escape_for_terminal(self, piece: bytes) -> bytes:
        """Escape the control characters in a piece of CSV, which a terminal would obey."""
        return "\n".join(map(escape_text, piece.decode().split("\n"))).encode(self.screen.encoding, "backslashreplace")

    def write_stdout(self, pieces: Iterable[bytes]) -> None:
        try:
            # With PYTHONUNBUFFERED, `sys.stdout.buffer` is a raw file, which may take only a part of each piece.
            for piece in pieces:
                while piece:
                    piece = piece[sys.stdout.buffer.write(piece) :]
            sys.stdout.buffer.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise DataError(f"cannot write the result to standard output: {error.strerror or error}") from None
