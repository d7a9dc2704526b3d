"""The SQLite file behind `--state`. All of it is checked before anything is written, and no lock is held for long."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from time import monotonic, sleep
from typing import Any, NamedTuple
from zlib import crc32

from stream_priors.errors import DataError
from stream_priors.model.formats import FORMATS
from stream_priors.sources.kinds import kind_by_name

APPLICATION_ID = int.from_bytes(b"SPri")
FORMAT_VERSION = 1
MAGIC = b"SQLite format 3\0"
LOCK_WAIT, BRIEF_WAIT = 120, 0.3  # seconds
TABLE = """CREATE TABLE files (
    path BLOB NOT NULL, recipe TEXT NOT NULL, version TEXT NOT NULL, about TEXT NOT NULL, counts BLOB NOT NULL,
    checksum INTEGER NOT NULL, used_on INTEGER NOT NULL, PRIMARY KEY (path, recipe)
)"""
COLUMNS = "path, recipe, version, about, counts, checksum, used_on"

# Closing any descriptor of a file drops all of this process's locks on it, so its threads take turns.
TURN = RLock()

Key = tuple[str, str]  # a path and a recipe


class Entry(NamedTuple):
    path: str
    recipe: str
    version: str
    about: str
    counts: bytes

    def checksum(self) -> int:
        return crc32(self.counts, crc32("\0".join(self[:4]).encode(errors="surrogateescape")))


class Known(NamedTuple):
    version: str
    used_on: int  # days since 1970


def stored(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


class Database:
    def __init__(self, path: str) -> None:
        self._path = path
        self._patience: float = LOCK_WAIT
        self.index: dict[Key, Known] = {}
        self._check_header()
        with self._told():
            self._connection = sqlite3.connect(os.path.abspath(path), timeout=0.05, isolation_level=None)
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def hurry(self) -> None:
        """From now on, gives up soon where another run holds the lock."""
        self._patience = BRIEF_WAIT

    def _refusal(self, cause: str) -> DataError:
        return DataError(f"{self._path}: {cause}")

    def _damage(self) -> DataError:
        return self._refusal("the state file is damaged; delete it, and the next run reads every file again")

    def _check_header(self) -> None:
        """Merely opening another program's database can change it, so it is told apart by its first bytes."""
        try:
            if os.path.exists(self._path) and not os.path.isfile(self._path):
                raise self._refusal("it is not a file, so it cannot hold --state")
            with TURN, open(self._path, "rb") as file:
                header = file.read(100)
        except FileNotFoundError:
            if not os.path.isdir(os.path.dirname(self._path) or "."):
                raise self._refusal("the folder for the state file does not exist") from None
            if (kind := kind_by_name(os.path.basename(self._path))) in FORMATS:
                title = FORMATS[kind].title
                raise self._refusal(f"a scan would take this name for {title} data; end --state with .db") from None
            return
        except OSError as error:
            raise self._refusal(error.strerror or str(error)) from None
        if header and (not header.startswith(MAGIC) or int.from_bytes(header[68:72]) != APPLICATION_ID):
            raise self._refusal("it is not a state file of stream-priors, or is damaged; give --state another path")

    def _open(self) -> None:
        with self._transaction("BEGIN"):
            [(version,)] = self._run("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise self._refusal(
                    f"the state file has format {version}, from a newer stream-priors; upgrade this one"
                )
            if self._run("PRAGMA page_count").fetchone()[0]:
                return self._verify(version)
        with self._transaction("BEGIN IMMEDIATE"):
            if not self._run("PRAGMA user_version").fetchone()[0]:  # another run may have been quicker
                self._run(f"PRAGMA application_id = {APPLICATION_ID}")
                self._run(f"PRAGMA user_version = {FORMAT_VERSION}")
                self._run(TABLE)

    def _verify(self, version: int) -> None:
        if version != FORMAT_VERSION or self._run("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise self._damage()
        recipes: dict[str, str] = {}
        for row in self._run(f"SELECT {COLUMNS} FROM files"):
            entry = self._entry(row)
            self.index[entry.path, recipes.setdefault(entry.recipe, entry.recipe)] = Known(entry.version, row[-1])

    def _entry(self, row: tuple[Any, ...]) -> Entry:
        if tuple(map(type, row)) == (bytes, str, str, str, bytes, int, int):
            entry = Entry(row[0].decode(errors="surrogateescape"), *row[1:5])
            if entry.checksum() == row[5]:
                return entry
        raise self._damage()

    def read(self, key: Key) -> Entry | None:
        with self._told():
            rows = self._run(
                f"SELECT {COLUMNS} FROM files WHERE path = ? AND recipe = ?", stored(key[0]), key[1]
            ).fetchall()
        return self._entry(rows[0]) if rows else None

    def write(self, entries: Sequence[Entry], today: int) -> None:
        rows = [(stored(entry.path), *entry[1:], entry.checksum(), today) for entry in entries]
        with self._transaction("BEGIN EXCLUSIVE"):
            self._connection.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def tidy(self, dead: Sequence[tuple[str, str, str]], used: Sequence[Key], today: int) -> None:
        """An entry is deleted only at the version that was judged, as another run may have renewed it."""
        with self._transaction("BEGIN EXCLUSIVE"):
            deletion = "DELETE FROM files WHERE path = ? AND recipe = ? AND version = ?"
            self._connection.executemany(deletion, [(stored(path), *rest) for path, *rest in dead])
            renewal = "UPDATE files SET used_on = ? WHERE path = ? AND recipe = ?"
            self._connection.executemany(renewal, [(today, stored(path), recipe) for path, recipe in used])

    def _run(self, statement: str, *parameters: object) -> sqlite3.Cursor:
        """Waits for a lock here, because SQLite's own wait would not notice Ctrl-C."""
        deadline = monotonic() + self._patience
        while True:
            try:
                return self._connection.execute(statement, parameters)
            except sqlite3.OperationalError as error:
                if getattr(error, "sqlite_errorcode", 0) & 255 != sqlite3.SQLITE_BUSY or monotonic() > deadline:
                    raise
            sleep(0.01)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._told():
            try:
                self._run(begin)
                yield
                self._run("COMMIT")
            finally:
                self._connection.rollback()

    @contextmanager
    def _told(self) -> Iterator[None]:
        try:
            with TURN:
                yield
        except (sqlite3.Error, UnicodeDecodeError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 255
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self._damage() from None
            raise self._refusal(f"cannot use the state file ({error}); what it held is kept") from None
