"""Reads the little that the listing needs from inside files."""

import io
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile
from stream_priors.model.formats import FORMATS
from stream_priors.sources.compression import MAGIC_BYTES, open_zip, unpacker_for
from stream_priors.sources.handles import FileObject, open_bytes
from stream_priors.sources.kinds import format_of_named
from stream_priors.sources.tree import Tree
from stream_priors.threads import Threads

FIRST_LOOK = 4 << 10
LONGEST_LINES = 16 << 20
REMOTE_LOOKS = 32


@contextmanager
def _opened(tree: Tree, path: str) -> Iterator[io.BufferedReader]:
    size, version, _ = tree.facts(path)
    try:
        with closing(open_bytes(DataFile(path, size, version, "", remote=tree.remote))) as source:
            yield io.BufferedReader(FileObject(source, size), FIRST_LOOK)
    except DataError as error:
        raise error.in_file(path) from None


def read(tree: Tree, path: str) -> bytes:
    with _opened(tree, path) as file:
        return file.read(tree.facts(path)[0])


def zipped_format(tree: Tree, path: str) -> str | None:
    """That of the one file in a zip archive, if it is text."""
    with suppress(Exception), _opened(tree, path) as file:  # the reader words whatever is wrong with an archive
        if FORMATS[format := format_of_named(open_zip(file).name)].is_text:
            return format
    return None


def leading_objects(tree: Tree, paths: Sequence[str]) -> list[int]:
    """How many of each `.json` file's first two lines are an object. It is 1 for what may still be rows."""
    if tree.remote is None:
        return [_leading_objects(tree, path) for path in paths]
    with Threads(REMOTE_LOOKS) as threads:
        return [task.result() for task in [threads.submit(_leading_objects, tree, path) for path in paths]]


def _leading_objects(tree: Tree, path: str) -> int:
    with _opened(tree, path) as file:
        unpack = unpacker_for(file.peek()[:MAGIC_BYTES])
        try:
            stream, text = unpack(file) if unpack else file, b""
            while len(text) < LONGEST_LINES and (more := stream.read(FIRST_LOOK + 3 * len(text))):
                text = (text + more).removeprefix(b"\xef\xbb\xbf").lstrip()
                if not text.startswith(b"{") or b"\n" in text.partition(b"\n")[2].lstrip():
                    break
        except Exception:  # each codec has its own errors
            if unpack is None:
                raise
            return 1
    first, _, rest = text.partition(b"\n")
    if first.startswith(b"[") or len(first) >= LONGEST_LINES:
        return 1
    # In one JSON document, no line that ends an object is followed by one that starts another.
    return (first.startswith(b"{") and first.rstrip().endswith(b"}")) * (1 + rest.lstrip().startswith(b"{"))
