"""Renders a report in one of the output formats, and writes files so that they get all of the output or none."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from stream_priors.errors import DataError, UsageError, needs_extra
from stream_priors.messages import option
from stream_priors.render.report import Report, Screen, View

PICTURES = "html", "svg", "png"
OUTPUT_FORMATS = "table", "json", "csv", "parquet", *PICTURES
SUFFIXES = {"": "table", ".txt": "table", ".pq": "parquet"} | {
    f".{name}": name for name in OUTPUT_FORMATS if name != "table"
}


def choose_format(format: str | None, path: str | None) -> str:
    """Return `format` if it is given, or else the format that the path's suffix names. Raise if it is unknown."""
    chosen = format or SUFFIXES.get(os.path.splitext(path or "")[1].lower())
    if chosen is None:
        raise UsageError(f"{path}: the suffix names no format; use .json, .csv, .parquet, .html, .svg, .png or .txt")
    if chosen not in OUTPUT_FORMATS:
        raise UsageError(t"{option('format')} is one of {', '.join(OUTPUT_FORMATS)}, not {chosen!r}")
    return chosen


def check_writable(path: str) -> None:
    """Raise if `path` cannot be written, so that the user learns of it before a long scan."""
    if "://" in path:
        with needs_extra("cloud", "writing to a URL"):
            from stream_priors.sources.cloud.objects import check_object_url
        return check_object_url(path)
    if not path or path.endswith(os.sep) or os.path.isdir(path):
        raise DataError(f"cannot write {path!r}: it is a folder; name a file")
    if find_descriptor(path) is not None:
        return
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        raise DataError(f"cannot write {path}: there is no folder {folder}")
    is_file_read_only = os.path.exists(path) and not os.access(path, os.W_OK)
    if is_file_read_only or (is_replaceable(path) and not os.access(folder, os.W_OK)):
        raise DataError(f"cannot write {path}: permission denied")


def write_file(path: str, pieces: Iterable[bytes]) -> None:
    """Write to a URL, a file, a device or a pipe. A file is replaced only once all of the pieces are written."""
    check_writable(path)
    if "://" in path:
        from stream_priors.sources.cloud.objects import write_object

        return write_object(path, b"".join(pieces))
    try:
        descriptor = find_descriptor(path)
        if descriptor is None and is_replaceable(path):
            replace_file(os.path.realpath(path), pieces)
        else:
            with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
                stream.writelines(pieces)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror or error}") from None


def is_replaceable(path: str) -> bool:
    """Return whether the path is a regular file or a new one. A device or a pipe must be written to in place."""
    return os.path.isfile(path) or not os.path.exists(path)


def find_descriptor(path: str) -> int | None:
    """Return the open file descriptor that a name like /dev/stdout stands for, or None for any other path.

    Opening such a name anew would truncate a log that the descriptor appends to.
    """
    folder, name = os.path.split(os.path.abspath(path))
    if folder in ("/dev/fd", "/proc/self/fd") and name.isdecimal():
        return int(name)
    return {"stdout": 1, "stderr": 2}.get(name) if folder == "/dev" else None


def replace_file(path: str, pieces: Iterable[bytes]) -> None:
    """Write a temporary file, and rename it to `path`. It keeps the old file's mode and, if allowed, its owners."""
    old = None
    with suppress(FileNotFoundError):
        old = os.stat(path)
    # A scan of the folder skips names that start with a dot, so even a draft left by `kill -9` is never counted.
    draft = os.path.join(os.path.dirname(path), f".stream-priors-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            if old is not None:
                with suppress(PermissionError):
                    owner = old.st_uid if os.geteuid() == 0 else -1  # only root may change it, and -1 leaves it
                    os.fchown(stream.fileno(), owner, old.st_gid)
                os.fchmod(stream.fileno(), stat.S_IMODE(old.st_mode))
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def render_report(report: Report, format: str, screen: Screen) -> Iterator[bytes]:
    """Return the report's bytes in pieces. Only the modules of the chosen format are imported."""
    if format == "json":
        from stream_priors.render.json import render_json

        return render_json(report.make_document())
    if format == "csv":
        from stream_priors.render.csv import render_csv

        return render_csv(report.make_rows())
    if format == "parquet":
        from stream_priors.render.arrow import render_parquet, to_record_batches

        return render_parquet(to_record_batches(report.make_rows()))
    if format in PICTURES:
        from stream_priors.render.html import render_page
        from stream_priors.render.pictures.canvas import render_picture

        picture = render_picture(report.draw_picture(), "png" if format == "png" else "svg")
        if format == "html":
            return iter([render_page(report.make_view(screen.top), picture.decode()).encode()])
        return iter([picture])
    return render_view(report.make_view(screen.top), screen)


def render_view(view: View, screen: Screen) -> Iterator[bytes]:
    """Return the view as a text table, in the screen's encoding."""
    from stream_priors.render.terminal import format_view

    return iter(["".join(format_view(view, screen)).encode(screen.encoding)])
