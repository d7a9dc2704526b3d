"""Reads the little that listing needs from inside files: manifests, and the starts of zip and `.json` files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile
from stream_priors.model.formats import FORMATS
from stream_priors.sources.compression import MAGIC_BYTES, find_decompressor, open_zip
from stream_priors.sources.handles import FileObject, open_bytes
from stream_priors.sources.kinds import JSON, NOTE, format_of_named_file
from stream_priors.sources.tree import Tree
from stream_priors.threads import Threads

FIRST_READ_BYTES = 4 << 10
MOST_READ_BYTES = 16 << 20
REMOTE_THREADS = 32


@contextmanager
def _open(tree: Tree, path: str) -> Iterator[io.BufferedReader]:
    size, version, _ = tree.stat(path)
    try:
        with closing(open_bytes(DataFile(path, size, version, "", remote=tree.remote))) as source:
            yield io.BufferedReader(FileObject(source, size), FIRST_READ_BYTES)
    except DataError as error:
        raise error.in_file(path) from None


def read_file(tree: Tree, path: str) -> bytes:
    with _open(tree, path) as file:
        return file.read(tree.stat(path)[0])


def detect_zipped_format(tree: Tree, path: str) -> str | None:
    """Return the format of the one data file in a zip archive, or None unless that is a text format."""
    with suppress(Exception), _open(tree, path) as file:  # the reader reports whatever is wrong with an archive
        if FORMATS[format := format_of_named_file(open_zip(file).name)].is_text:
            return format
    return None


def detect_json_kinds(tree: Tree, paths: Sequence[str]) -> list[str]:
    """Return the kind of each `.json` file, from its first two lines.

    It is "jsonl" if the first is an object and the second starts another. It is JSON for what may still be rows: an
    array, a lone object on one line, a very long line, or a file that fails to decompress. Anything else is a NOTE.
    """
    if tree.remote is None:
        return [_detect_json_kind(tree, path) for path in paths]
    with Threads(REMOTE_THREADS) as threads:
        return [task.result() for task in [threads.submit(_detect_json_kind, tree, path) for path in paths]]


def _detect_json_kind(tree: Tree, path: str) -> str:
    with _open(tree, path) as file:
        unpack = find_decompressor(file.peek()[:MAGIC_BYTES])
        try:
            stream = unpack(file) if unpack else file
            text = b""
            while len(text) < MOST_READ_BYTES and (more := stream.read(FIRST_READ_BYTES + 3 * len(text))):
                text = (text + more).removeprefix(b"\xef\xbb\xbf").lstrip()
                has_two_lines = b"\n" in text.partition(b"\n")[2].lstrip()
                if has_two_lines or not text.startswith(b"{"):
                    break
        except Exception:  # each codec has its own errors
            if unpack is None:
                raise
            return JSON
    first, _, rest = text.partition(b"\n")
    if first.startswith(b"[") or len(first) >= MOST_READ_BYTES:
        return JSON
    if not (first.startswith(b"{") and first.rstrip().endswith(b"}")):
        return NOTE
    # In one JSON document, no line that ends an object is followed by one that starts another.
    return "jsonl" if rest.lstrip().startswith(b"{") else JSON
