"""Matches a JSON Lines file's keys to the requested columns.

The keys of the file's first lines stand in for a header.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import cast

from stream_priors.errors import DataError
from stream_priors.kernels.jsonl.lines import Lines
from stream_priors.kernels.jsonl.parser import Parser
from stream_priors.kernels.jsonl.rows import JsonRows
from stream_priors.model.files import ByteRange, OpenFile
from stream_priors.readers.jsonl.counters import decode_token
from stream_priors.readers.request import Request
from stream_priors.readers.text import BYTE_ORDER_MARK, refuse_other_formats
from stream_priors.rules.columns import ColumnPath, find_path, fold_name, has_column
from stream_priors.rules.derived import add_source_columns

MOST_PATHS = 10_000  # to remember. Keys can be ids, and then there is no limit to their number

SAMPLE_SIZES = 64 << 10, 1 << 20, 16 << 20, 64 << 20  # tried in turn, until one holds a whole line
AN_ARRAY = "it holds a JSON array, not JSON Lines; put each object on a line of its own, as jq -c '.[]' does"


def choose_columns(request: Request, paths: Collection[ColumnPath]) -> dict[str, ColumnPath]:
    """Return the path at which to read each requested column, in a file that has these keys.

    A column that is not among them may still appear in a later line, so it is looked for exactly as it is named.
    """
    leaves = leaf_paths(paths)
    keys = [".".join(path) for path in leaves]
    expected = [name for name in request.stored_columns(keys) if name not in request.folder_keys]
    return {
        name: leaves[find_path(name, leaves)] if has_column(name, keys) else tuple(name.split("."))
        for name in request.columns_to_read([*keys, *expected])
    }


def leaf_paths(paths: Collection[ColumnPath]) -> list[ColumnPath]:
    """Return the paths that lead to values, and not to other keys."""
    outer = {path[:-1] for path in paths}
    return [path for path in paths if path not in outer]


class KeyFinder:
    """Tells the parser which columns each key leads to, and remembers the keys that it was asked about."""

    def __init__(self, request: Request, columns: Mapping[str, ColumnPath]) -> None:
        self.paths: dict[ColumnPath, None] = {}  # the keys met so far, as an ordered set
        names = [
            fold_name(name).split(".") for name in add_source_columns([*request.spec.columns, *request.folder_keys])
        ]
        # The requested names, and every path on the way to one.
        self.watched = {".".join(steps[:end]) for steps in names for end in range(1, len(steps) + 1)}
        # For a path: the number of each column that it leads to, and whether the path is that column itself.
        self.columns_at: dict[ColumnPath, list[tuple[int, bool]]] = {}
        for column, path in enumerate(columns.values()):
            for end in range(1, len(path) + 1):
                self.columns_at.setdefault(path[:end], []).append((column, end == len(path)))

    def find(self, outer: ColumnPath, key: bytes) -> tuple[ColumnPath, bool, list[tuple[int, bool]]]:
        """Return the path of a quoted key inside `outer`, whether it is watched, and the columns that it leads to."""
        path = (*outer, decode_key(key))
        return path, self.record(path), self.columns_at.get(path, [])

    def record(self, path: ColumnPath) -> bool:
        """Remember a path, and return whether it is watched: a requested name could mean it, or a key inside it."""
        is_watched = path in self.columns_at or fold_name(".".join(path)) in self.watched
        if is_watched or len(self.paths) < MOST_PATHS:
            self.paths[path] = None
        return is_watched


def decode_key(key: bytes) -> str:
    """Return the text of a quoted key. A malformed key raises no error, since it may not be needed."""
    if b"\\" in key:
        with suppress(ValueError):
            return decode_token(key).decode()
    return key[1:-1].decode(errors="replace")


class InMemory:
    """Bytes in memory, with as much of OpenFile's interface as a kernel needs."""

    descriptor = -1  # OpenFile's value for "not a local file"

    def __init__(self, text: bytes) -> None:
        self.text = memoryview(text)

    def expect(self, ranges: Sequence[ByteRange]) -> None:
        """Ignore the hint, since all the bytes are here."""

    def read_into(self, buffer: memoryview, offset: int) -> int:
        piece = self.text[offset : offset + len(buffer)]
        buffer[: len(piece)] = piece
        return len(piece)


def read_first_keys(head: Callable[[int], bytes], request: Request) -> list[ColumnPath]:
    """Return the keys in a file's first lines. Bad lines are skipped here, and reported by the count.

    `head` returns a given number of bytes from the start of the text.
    """
    text, finder = read_first_lines(head), KeyFinder(request, {})
    lines = Lines(cast(OpenFile, InMemory(text)), 0, len(text))
    JsonRows(lines, Parser((), finder), None, True).count()  # with no columns or counters, and skipping bad lines
    return list(finder.paths)


def read_first_lines(head: Callable[[int], bytes]) -> bytes:
    """Return the start of the text, with a whole line if one is in reach. Raise if it is plainly not JSON Lines."""
    for size in SAMPLE_SIZES:
        sample = head(size)
        refuse_other_formats(sample)
        text = sample.removeprefix(BYTE_ORDER_MARK).lstrip()
        if text.startswith(b"["):
            raise DataError(AN_ARRAY)
        if len(sample) < size or b"\n" in text:
            break
    return text
