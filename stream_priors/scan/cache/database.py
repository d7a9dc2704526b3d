"""The SQLite file behind `--state`. All of it is checked before anything is written, and no lock is held for long."""

import os
import sqlite3
from collections.abc import Callable, Sequence
from functools import lru_cache
from hashlib import sha256
from time import monotonic, sleep
from typing import Any, NamedTuple
from zlib import crc32

from stream_priors.errors import DataError
from stream_priors.messages import Text, option
from stream_priors.model.formats import FORMATS
from stream_priors.sources.kinds import kind_by_name
from stream_priors.threads import fork_safe_lock

APPLICATION_ID = int.from_bytes(b"SPri")
FORMAT_VERSION = 2
MAGIC = b"SQLite format 3\0"
LOCK_WAIT, BRIEF_WAIT = 120, 0.3  # seconds
TABLES = (
    "CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    """CREATE TABLE entries (
    path BLOB NOT NULL, recipe INTEGER NOT NULL, version TEXT NOT NULL, about INTEGER NOT NULL, counts BLOB NOT NULL,
    checksum INTEGER NOT NULL, used_on INTEGER NOT NULL, PRIMARY KEY (path, recipe)
)""",
)
COLUMNS = "path, recipe, version, about, counts, checksum, used_on"

# Closing any descriptor of a file drops all of this process's locks on it, so its threads take turns.
TURN = fork_safe_lock()

Key = tuple[str, str]  # a path and a recipe


class Entry(NamedTuple):
    path: str
    recipe: str
    version: str
    about: str
    counts: bytes


class Known(NamedTuple):
    version: str
    about: str
    used_on: int  # days since 1970


def stored(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


@lru_cache(maxsize=1024)
def id_of(text: str) -> int:
    """A text that many entries share is stored once. As its id follows from it, runs need not agree on ids."""
    return int.from_bytes(sha256(text.encode()).digest()[:8], signed=True)


def checksum(path: bytes, recipe: int, version: str, about: int, counts: bytes) -> int:
    return crc32(counts, crc32(path + f"\0{recipe}\0{version}\0{about}".encode()))


class Database:
    def __init__(self, path: str) -> None:
        self._path = path
        self._patience: float = LOCK_WAIT
        self.index: dict[Key, Known] = {}
        self._texts: dict[int, str] = {}
        self._check_header()
        self._connection = self._in_turn(
            lambda: sqlite3.connect(os.path.abspath(path), timeout=0.05, isolation_level=None)
        )
        self._run = self._connection.execute
        try:
            if not self._transaction("BEGIN", self._verify):
                self._transaction("BEGIN EXCLUSIVE", self._set_up)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with TURN:
            self._connection.close()

    def hurry(self) -> None:
        """From now on, gives up soon where another run holds the lock."""
        self._patience = BRIEF_WAIT

    def _refusal(self, cause: Text) -> DataError:
        return DataError(cause, path=self._path)

    def _damage(self) -> DataError:
        return self._refusal("the state file is damaged; delete it, and the next run reads every file again")

    def _check_header(self) -> None:
        """Merely opening another program's database can change it, so it is told apart by its first bytes."""
        try:
            if os.path.exists(self._path) and not os.path.isfile(self._path):
                raise self._refusal("it is not a file, so it cannot be the state file")
            with TURN, open(self._path, "rb") as file:
                header = file.read(100)
        except FileNotFoundError:
            if not os.path.isdir(os.path.dirname(self._path) or "."):
                raise self._refusal("the folder for the state file does not exist") from None
            if (kind := kind_by_name(os.path.basename(self._path))) in FORMATS:
                title = FORMATS[kind].title
                raise self._refusal(f"a scan would take this name for {title} data; end it with .db") from None
            return
        except OSError as error:
            raise self._refusal(error.strerror or str(error)) from None
        if header and (not header.startswith(MAGIC) or int.from_bytes(header[68:72]) != APPLICATION_ID):
            raise self._refusal(
                t"it is not a state file of stream-priors, or is damaged; give {option('state')} another path"
            )

    def _verify(self) -> bool:
        """Reads the index. False if the file is new, or of an older format."""
        [(version,)] = self._run("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise self._refusal(f"the state file has format {version}, from a newer stream-priors; upgrade this one")
        if version < 1 and self._run("SELECT * FROM sqlite_master").fetchall():
            raise self._damage()
        if self._run("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise self._damage()
        if version < FORMAT_VERSION:
            return False
        self._texts = dict(self._run("SELECT id, text FROM texts"))
        if not all(isinstance(text, str) and id_of(text) == id for id, text in self._texts.items()):
            raise self._damage()
        for row in self._run(f"SELECT {COLUMNS} FROM entries"):
            if (entry := self._entry(row)) is None:
                raise self._damage()
            self.index[entry.path, entry.recipe] = Known(entry.version, entry.about, row[-1])
        return True

    def _set_up(self) -> None:
        [(version,)] = self._run("PRAGMA user_version")
        if version < FORMAT_VERSION:  # or else another run was quicker
            self._run(f"PRAGMA application_id = {APPLICATION_ID}")
            self._run(f"PRAGMA user_version = {FORMAT_VERSION}")
            for table in TABLES:
                self._run(table)
        if version == 1:
            from stream_priors.scan.cache.encoding import from_format_1

            for entry, used_on in from_format_1(self._run(f"SELECT {COLUMNS} FROM files")):
                self._insert([Entry(*entry)], used_on)
            self._run("DROP TABLE files")
        self._verify()

    def _entry(self, row: tuple[Any, ...]) -> Entry | None:
        """None if another run has written it, with a text that this one has not read."""
        if tuple(map(type, row)) != (bytes, int, str, int, bytes, int, int) or checksum(*row[:5]) != row[5]:
            raise self._damage()
        path, recipe, version, about, counts = row[:5]
        if recipe not in self._texts or about not in self._texts:
            return None
        return Entry(path.decode(errors="surrogateescape"), self._texts[recipe], version, self._texts[about], counts)

    def read(self, key: Key) -> Entry | None:
        query = f"SELECT {COLUMNS} FROM entries WHERE path = ? AND recipe = ?"
        rows = self._in_turn(lambda: self._run(query, (stored(key[0]), id_of(key[1]))).fetchall())
        return self._entry(rows[0]) if rows else None

    def write(self, entries: Sequence[Entry], today: int) -> None:
        self._transaction("BEGIN EXCLUSIVE", lambda: self._insert(entries, today))

    def _insert(self, entries: Sequence[Entry], today: int) -> None:
        texts = {id_of(text): text for entry in entries for text in (entry.recipe, entry.about)}
        rows = ((stored(one.path), id_of(one.recipe), one.version, id_of(one.about), one.counts) for one in entries)
        self._connection.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", texts.items())
        insertion = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._connection.executemany(insertion, ((*row, checksum(*row), today) for row in rows))

    def tidy(self, dead: Sequence[tuple[Key, str]], used: Sequence[Key], today: int) -> None:
        """An entry is deleted only at the version that was judged, as another run may have renewed it."""

        def change() -> None:
            run_many = self._connection.executemany
            deletion = "DELETE FROM entries WHERE path = ? AND recipe = ? AND version = ?"
            run_many(deletion, [(stored(path), id_of(recipe), version) for (path, recipe), version in dead])
            renewal = "UPDATE entries SET used_on = ? WHERE path = ? AND recipe = ?"
            run_many(renewal, [(today, stored(path), id_of(recipe)) for path, recipe in used])
            self._run("DELETE FROM texts WHERE id NOT IN (SELECT recipe FROM entries UNION SELECT about FROM entries)")

        self._transaction("BEGIN EXCLUSIVE", change)

    def _transaction[T](self, begin: str, work: Callable[[], T]) -> T:
        def whole() -> T:
            try:
                self._run(begin)
                outcome = work()
                self._run("COMMIT")
                return outcome
            finally:
                self._connection.rollback()

        return self._in_turn(whole)

    def _in_turn[T](self, work: Callable[[], T]) -> T:
        """Waits for another run's lock here, because SQLite's own wait would hold up Ctrl-C and a fork."""
        deadline = monotonic() + self._patience
        while True:
            try:
                with TURN:
                    return work()
            except (sqlite3.Error, UnicodeDecodeError) as error:
                code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 255
                if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                    raise self._damage() from None
                if code != sqlite3.SQLITE_BUSY or monotonic() > deadline:
                    raise self._refusal(f"cannot use the state file ({error}); what it held is kept") from None
            sleep(0.01)
