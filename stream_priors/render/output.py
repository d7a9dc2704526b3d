"""Writes a report in one of the output formats. A file gets all of it, or nothing."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from stream_priors.errors import DataError, UsageError, needs_extra
from stream_priors.messages import option
from stream_priors.render.report import Report, Screen, View

PICTURES = "html", "svg", "png"
FORMATS = "table", "json", "csv", "parquet", *PICTURES
SUFFIXES = {"": "table", ".txt": "table", ".pq": "parquet", **{f".{format}": format for format in FORMATS[1:]}}


def choose_format(format: str | None, path: str | None) -> str:
    chosen = format or SUFFIXES.get(os.path.splitext(path or "")[1].lower())
    if chosen is None:
        raise UsageError(f"{path}: the suffix names no format; use .json, .csv, .parquet, .html, .svg, .png or .txt")
    if chosen not in FORMATS:
        raise UsageError(t"{option('format')} is one of {', '.join(FORMATS)}, not {chosen!r}")
    return chosen


def check_writable(path: str) -> None:
    """Fails before a long scan where `write_file` would fail after it."""
    if "://" in path:
        with needs_extra("cloud", "writing to a URL"):
            from stream_priors.sources.cloud.objects import check_object_url
        return check_object_url(path)
    if not path or path.endswith(os.sep) or os.path.isdir(path):
        raise DataError(f"cannot write {path!r}: it is a folder; name a file")
    if own_descriptor(path) is not None:
        return
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder):
        raise DataError(f"cannot write {path}: there is no folder {folder}")
    needed = [path] * os.path.exists(path) + [folder] * is_replaced(path)
    if not all(os.access(place, os.W_OK) for place in needed):
        raise DataError(f"cannot write {path}: permission denied")


def write_file(path: str, pieces: Iterable[bytes]) -> None:
    check_writable(path)
    if "://" in path:
        from stream_priors.sources.cloud.objects import write_object

        return write_object(path, b"".join(pieces))
    try:
        descriptor = own_descriptor(path)
        if descriptor is None and is_replaced(path):
            replace_file(os.path.realpath(path), pieces)
        else:
            with open(path if descriptor is None else os.dup(descriptor), "wb") as stream:
                stream.writelines(pieces)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise DataError(f"cannot write {path}: {error.strerror or error}") from None


def is_replaced(path: str) -> bool:
    """A device or a pipe can be written to, but must never be replaced."""
    return os.path.isfile(path) or not os.path.exists(path)


def own_descriptor(path: str) -> int | None:
    """The descriptor behind a name like /dev/stdout. Opening that name anew would wipe a log that it appends to."""
    folder, name = os.path.split(os.path.abspath(path))
    if folder in ("/dev/fd", "/proc/self/fd") and name.isdecimal():
        return int(name)
    return {"stdout": 1, "stderr": 2}.get(name) if folder == "/dev" else None


def replace_file(path: str, pieces: Iterable[bytes]) -> None:
    old = None
    with suppress(FileNotFoundError):
        old = os.stat(path)
    # A scan of the folder skips names that start with a dot, so even a draft left by `kill -9` is never counted.
    draft = os.path.join(os.path.dirname(path), f".stream-priors-{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            if old is not None:
                with suppress(PermissionError):
                    os.fchown(stream.fileno(), old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
                os.fchmod(stream.fileno(), stat.S_IMODE(old.st_mode))
            stream.writelines(pieces)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise


def report_bytes(report: Report, format: str, screen: Screen) -> Iterator[bytes]:
    if format == "json":
        from stream_priors.render.json import document

        return document(report.document())
    if format == "csv":
        from stream_priors.render.csv import csv_lines

        return csv_lines(report.rows())
    if format == "parquet":
        from stream_priors.render.arrow import parquet, to_record_batches

        return parquet(to_record_batches(report.rows()))
    if format in PICTURES:
        from stream_priors.render.html import page_html
        from stream_priors.render.pictures.canvas import picture_bytes

        picture = picture_bytes(report.picture(), "png" if format == "png" else "svg")
        return iter([page_html(report.view(screen.top), picture.decode()).encode() if format == "html" else picture])
    return view_bytes(report.view(screen.top), screen)


def view_bytes(view: View, screen: Screen) -> Iterator[bytes]:
    from stream_priors.render.terminal import view_lines

    return iter(["".join(view_lines(view, screen)).encode(screen.encoding)])
