"""Reads the little that the listing needs from inside files."""

from contextlib import closing

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile
from stream_priors.sources.handles import FileObject, open_bytes
from stream_priors.sources.tree import Tree

FIRST_LOOK = 4 << 10
LONGEST_LINES = 64 << 20


def read(tree: Tree, path: str, most: int | None = None) -> bytes:
    size, version, _ = tree.facts(path)
    try:
        with closing(open_bytes(DataFile(path, size, version, "", remote=tree.remote))) as source:
            return FileObject(source, size).read(size if most is None else most)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def leading_objects(tree: Tree, path: str) -> int:
    """How many of a `.json` file's first two lines are each an object."""
    most, lines = FIRST_LOOK, []
    while most <= LONGEST_LINES:
        text = read(tree, path, most)
        lines = text.removeprefix(b"\xef\xbb\xbf").lstrip().split(b"\n", 1)
        lines[1:] = lines[1].lstrip().split(b"\n", 1) if lines[1:] else []
        if len(text) < most or len(lines) > 2 or not lines[0].startswith(b"{"):
            break
        most *= 4
    return 0 if not _is_object(lines[0]) else 1 + any(map(_is_object, lines[1:2]))


def _is_object(line: bytes) -> bool:
    import json

    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False
