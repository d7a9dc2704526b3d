"""Matches the keys that the parser meets to the requested columns."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from stream_priors.readers.jsonl.text import decode
from stream_priors.readers.request import Request
from stream_priors.rules.derived import stored_names, with_sources
from stream_priors.rules.fields import Path, find_path, has_column
from stream_priors.rules.names import NO_COLUMN, loose, unknown_column

MOST_PATHS = 10_000  # keys can be ids, with no end to them


def choose_columns(request: Request, paths: Collection[Path]) -> dict[str, Path]:
    """Where to read each column in a file with these keys. One that is not among them may yet come, as it is named."""
    outer = {path[:-1] for path in paths}
    leaves = [path for path in paths if path not in outer]
    keys = [".".join(path) for path in leaves]
    if request.spec.label == NO_COLUMN:
        raise unknown_column(NO_COLUMN, keys)
    hoped_for = [name for name in stored_names(request.columns, keys) if name not in dict(request.defaults)]
    return {
        name: leaves[find_path(name, leaves)] if has_column(name, keys) else tuple(name.split("."))
        for name in request.columns_among([*keys, *hoped_for])
    }


class KeyFinder:
    """Tells the parser what each key leads to, and keeps the keys that it was asked about."""

    def __init__(self, request: Request, columns: Mapping[str, Path]) -> None:
        self.paths: dict[Path, None] = {}
        names = [loose(name).split(".") for name in with_sources([*request.columns, *request.folder_keys])]
        self.watched = {".".join(steps[:end]) for steps in names for end in range(1, len(steps) + 1)}
        self.columns_at: dict[Path, list[tuple[int, bool]]] = {}
        for column, path in enumerate(columns.values()):
            for end in range(1, len(path) + 1):
                self.columns_at.setdefault(path[:end], []).append((column, end == len(path)))

    def find(self, outer: Path, key: bytes) -> tuple[Path, bool, list[tuple[int, bool]]]:
        path = (*outer, key_text(key))
        return path, self.note(path), self.columns_at.get(path, [])

    def note(self, path: Path) -> bool:
        """Whether a requested name could mean this key, or one inside it."""
        is_watched = path in self.columns_at or loose(".".join(path)) in self.watched
        if is_watched or len(self.paths) < MOST_PATHS:
            self.paths[path] = None
        return is_watched


def key_text(key: bytes) -> str:
    """A key that is not sound text can still be passed over."""
    if b"\\" in key:
        with suppress(ValueError):
            return decode(key).decode()
    return key[1:-1].decode(errors="replace")
