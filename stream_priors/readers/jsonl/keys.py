"""Matches a JSON Lines file's keys to the requested columns. The keys of its first lines stand in for a header."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import cast

from stream_priors.errors import DataError
from stream_priors.kernels.jsonl.lines import Lines
from stream_priors.kernels.jsonl.parser import Parser
from stream_priors.kernels.jsonl.rows import Rows
from stream_priors.model.files import ByteRange, OpenFile
from stream_priors.readers.jsonl.counters import decode
from stream_priors.readers.request import Request
from stream_priors.readers.text import BYTE_ORDER_MARK, refuse_other_formats
from stream_priors.rules.columns import ColumnPath, find_path, fold_name, has_column
from stream_priors.rules.derived import add_source_columns

MOST_PATHS = 10_000  # keys can be ids, with no end to them

SAMPLES = 64 << 10, 1 << 20, 16 << 20, 64 << 20  # tried in turn, until one holds a whole line
AN_ARRAY = "it holds a JSON array, not JSON Lines; put each object on a line of its own, as jq -c '.[]' does"


def choose_columns(request: Request, paths: Collection[ColumnPath]) -> dict[str, ColumnPath]:
    """Where to read each column in a file with these keys. One that is not among them may yet come, as it is named."""
    leaves = leaf_paths(paths)
    keys = [".".join(path) for path in leaves]
    hoped_for = [name for name in request.stored_columns(keys) if name not in request.folder_keys]
    return {
        name: leaves[find_path(name, leaves)] if has_column(name, keys) else tuple(name.split("."))
        for name in request.columns_among([*keys, *hoped_for])
    }


def leaf_paths(paths: Collection[ColumnPath]) -> list[ColumnPath]:
    """The paths that lead to values, not to other keys."""
    outer = {path[:-1] for path in paths}
    return [path for path in paths if path not in outer]


class KeyFinder:
    """Tells the parser what each key leads to, and keeps the keys that it was asked about."""

    def __init__(self, request: Request, columns: Mapping[str, ColumnPath]) -> None:
        self.paths: dict[ColumnPath, None] = {}
        names = [
            fold_name(name).split(".") for name in add_source_columns([*request.spec.columns, *request.folder_keys])
        ]
        self.watched = {".".join(steps[:end]) for steps in names for end in range(1, len(steps) + 1)}
        self.columns_at: dict[ColumnPath, list[tuple[int, bool]]] = {}
        for column, path in enumerate(columns.values()):
            for end in range(1, len(path) + 1):
                self.columns_at.setdefault(path[:end], []).append((column, end == len(path)))

    def find(self, outer: ColumnPath, key: bytes) -> tuple[ColumnPath, bool, list[tuple[int, bool]]]:
        path = (*outer, key_text(key))
        return path, self.note(path), self.columns_at.get(path, [])

    def note(self, path: ColumnPath) -> bool:
        """Whether a requested name could mean this key, or one inside it."""
        is_watched = path in self.columns_at or fold_name(".".join(path)) in self.watched
        if is_watched or len(self.paths) < MOST_PATHS:
            self.paths[path] = None
        return is_watched


def key_text(key: bytes) -> str:
    """A key that is not sound text can still be passed over."""
    if b"\\" in key:
        with suppress(ValueError):
            return decode(key).decode()
    return key[1:-1].decode(errors="replace")


class InMemory:
    """Bytes in memory, as much of an OpenFile as a kernel needs."""

    descriptor = -1

    def __init__(self, text: bytes) -> None:
        self.text = memoryview(text)

    def expect(self, ranges: Sequence[ByteRange]) -> None:
        """They are all here."""

    def read_into(self, buffer: memoryview, offset: int) -> int:
        piece = self.text[offset : offset + len(buffer)]
        buffer[: len(piece)] = piece
        return len(piece)


def first_keys(head: Callable[[int], bytes], request: Request) -> list[ColumnPath]:
    """`head` gives so many bytes from the start of the text. Bad lines are left to the count."""
    text, finder = first_lines(head), KeyFinder(request, {})
    Rows(Lines(cast(OpenFile, InMemory(text)), 0, len(text)), Parser((), finder), None, True).count()
    return list(finder.paths)


def first_lines(head: Callable[[int], bytes]) -> bytes:
    for size in SAMPLES:
        sample = head(size)
        refuse_other_formats(sample)
        text = sample.removeprefix(BYTE_ORDER_MARK).lstrip()
        if text.startswith(b"["):
            raise DataError(AN_ARRAY)
        if len(sample) < size or b"\n" in text:
            break
    return text
