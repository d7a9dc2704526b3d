"""Reads and writes the SQLite file behind `--state`.

The whole file is checked before anything is written to it. No lock is held for long, so several runs can share it.
"""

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
from stream_priors.scan.cache.encoding import upgrade_format_1
from stream_priors.sources.kinds import kind_by_name
from stream_priors.threads import fork_safe_lock

APPLICATION_ID = int.from_bytes(b"SPri")
FORMAT_VERSION = 2
MAGIC = b"SQLite format 3\0"
HEADER_BYTES = 100
APPLICATION_ID_BYTES = slice(68, 72)  # where SQLite's header keeps it
LOCK_WAIT, BRIEF_WAIT = 120, 0.3  # seconds
# An entry's `recipe` and `about` are ids in `texts`, since many entries have the same ones.
TABLES = (
    "CREATE TABLE texts (id INTEGER PRIMARY KEY, text TEXT NOT NULL)",
    """CREATE TABLE entries (
    path BLOB NOT NULL, recipe INTEGER NOT NULL, version TEXT NOT NULL, about INTEGER NOT NULL, counts BLOB NOT NULL,
    checksum INTEGER NOT NULL, used_on INTEGER NOT NULL, PRIMARY KEY (path, recipe)
)""",
)
COLUMNS = "path, recipe, version, about, counts, checksum, used_on"

# Closing any descriptor of a file drops all of this process's locks on it, so its threads take turns.
ACCESS_LOCK = fork_safe_lock()

EntryKey = tuple[str, str]  # a path and a recipe


class Entry(NamedTuple):
    """One file's cached counts. `encoding.py` describes `recipe`, `about` and `counts`."""

    path: str
    recipe: str
    version: str
    about: str
    counts: bytes


class IndexEntry(NamedTuple):
    """What is kept in memory about each entry, so that its counts are read only if they are needed."""

    version: str
    about: str
    used_on: int  # days since 1970


def encode_path(path: str) -> bytes:
    """Return a path as the bytes to store, since a file's name need not be valid Unicode."""
    return path.encode(errors="surrogateescape")


@lru_cache(maxsize=1024)
def text_id(text: str) -> int:
    """Return the id of a text in the `texts` table. It is a hash, so that all runs agree on it without asking."""
    return int.from_bytes(sha256(text.encode()).digest()[:8], signed=True)


def checksum(path: bytes, recipe: int, version: str, about: int, counts: bytes) -> int:
    """Return the CRC-32 of an entry's stored fields."""
    return crc32(counts, crc32(path + f"\0{recipe}\0{version}\0{about}".encode()))


class Database:
    """An open state file, which is created or upgraded if need be. `index` lists the entries that it had then."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._lock_wait: float = LOCK_WAIT
        self.index: dict[EntryKey, IndexEntry] = {}
        self._texts: dict[int, str] = {}
        self._check_header()
        self._connection = self._run_with_retries(
            lambda: sqlite3.connect(os.path.abspath(path), timeout=0.05, isolation_level=None)
        )
        self._execute = self._connection.execute
        try:
            if not self._transaction("BEGIN", self._verify_and_index):
                self._transaction("BEGIN EXCLUSIVE", self._set_up)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with ACCESS_LOCK:
            self._connection.close()

    def shorten_lock_wait(self) -> None:
        """From now on, give up soon if another run holds the file's lock."""
        self._lock_wait = BRIEF_WAIT

    def _error(self, cause: Text) -> DataError:
        return DataError(cause, path=self._path)

    def _damage_error(self) -> DataError:
        return self._error("the state file is damaged; delete it, and the next run reads every file again")

    def _check_header(self) -> None:
        """Raise unless the path holds a state file or an empty file, or is a fit place for a new one.

        This reads the first bytes directly, because merely opening another program's database with SQLite can change
        it.
        """
        try:
            if os.path.exists(self._path) and not os.path.isfile(self._path):
                raise self._error("it is not a file, so it cannot be the state file")
            with ACCESS_LOCK, open(self._path, "rb") as file:
                header = file.read(HEADER_BYTES)
        except FileNotFoundError:
            if not os.path.isdir(os.path.dirname(self._path) or "."):
                raise self._error("the folder for the state file does not exist") from None
            if (kind := kind_by_name(os.path.basename(self._path))) in FORMATS:
                title = FORMATS[kind].title
                raise self._error(f"a scan would take this name for {title} data; end it with .db") from None
            return
        except OSError as error:
            raise self._error(error.strerror or str(error)) from None
        if header and (not header.startswith(MAGIC) or int.from_bytes(header[APPLICATION_ID_BYTES]) != APPLICATION_ID):
            raise self._error(
                t"it is not a state file of stream-priors, or is damaged; give {option('state')} another path"
            )

    def _verify_and_index(self) -> bool:
        """Check the whole file and fill `index`. Return False if the file is new, or has an older format."""
        [(version,)] = self._execute("PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise self._error(f"the state file has format {version}, from a newer stream-priors; upgrade this one")
        if version < 1 and self._execute("SELECT * FROM sqlite_master").fetchall():
            raise self._damage_error()
        if self._execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
            raise self._damage_error()
        if version < FORMAT_VERSION:
            return False
        self._texts = dict(self._execute("SELECT id, text FROM texts"))
        if not all(isinstance(text, str) and text_id(text) == id for id, text in self._texts.items()):
            raise self._damage_error()
        for row in self._execute(f"SELECT {COLUMNS} FROM entries"):
            if (entry := self._parse_row(row)) is None:
                raise self._damage_error()
            self.index[entry.path, entry.recipe] = IndexEntry(entry.version, entry.about, used_on=row[-1])
        return True

    def _set_up(self) -> None:
        """Create the tables, and move over any entries of format 1."""
        [(version,)] = self._execute("PRAGMA user_version")
        if version < FORMAT_VERSION:  # or else another run was quicker
            self._execute(f"PRAGMA application_id = {APPLICATION_ID}")
            self._execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for table in TABLES:
                self._execute(table)
        if version == 1:
            for entry, used_on in upgrade_format_1(self._execute(f"SELECT {COLUMNS} FROM files")):
                self._insert([Entry(*entry)], used_on)
            self._execute("DROP TABLE files")
        self._verify_and_index()

    def _parse_row(self, row: tuple[Any, ...]) -> Entry | None:
        """Return the entry in a row of the table, and raise if it is damaged.

        Return None if it refers to a text that this run has not read, as when another run has just written it.
        """
        if tuple(map(type, row)) != (bytes, int, str, int, bytes, int, int):
            raise self._damage_error()
        path, recipe, version, about, counts, stored_checksum, _ = row
        if checksum(path, recipe, version, about, counts) != stored_checksum:
            raise self._damage_error()
        if recipe not in self._texts or about not in self._texts:
            return None
        return Entry(path.decode(errors="surrogateescape"), self._texts[recipe], version, self._texts[about], counts)

    def read(self, key: EntryKey) -> Entry | None:
        """Return the entry with this key, or None if there is none that this run can use."""
        path, recipe = key
        query = f"SELECT {COLUMNS} FROM entries WHERE path = ? AND recipe = ?"
        rows = self._run_with_retries(lambda: self._execute(query, (encode_path(path), text_id(recipe))).fetchall())
        return self._parse_row(rows[0]) if rows else None

    def write(self, entries: Sequence[Entry], today: int) -> None:
        """Add or replace entries, in one transaction."""
        self._transaction("BEGIN EXCLUSIVE", lambda: self._insert(entries, today))

    def _insert(self, entries: Sequence[Entry], today: int) -> None:
        texts = {text_id(text): text for entry in entries for text in (entry.recipe, entry.about)}
        rows = (
            (encode_path(entry.path), text_id(entry.recipe), entry.version, text_id(entry.about), entry.counts)
            for entry in entries
        )
        self._connection.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", texts.items())
        insertion = "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)"
        self._connection.executemany(insertion, ((*row, checksum(*row), today) for row in rows))

    def tidy(self, dead: Sequence[tuple[EntryKey, str]], used: Sequence[EntryKey], today: int) -> None:
        """Delete the `dead` entries and any texts that are no longer needed, and mark the `used` entries as used today.

        Each dead key comes with a version, and is deleted only if it still has that one: another run may have renewed
        it.
        """

        def change() -> None:
            run_many = self._connection.executemany
            deletion = "DELETE FROM entries WHERE path = ? AND recipe = ? AND version = ?"
            run_many(deletion, [(encode_path(path), text_id(recipe), version) for (path, recipe), version in dead])
            renewal = "UPDATE entries SET used_on = ? WHERE path = ? AND recipe = ?"
            run_many(renewal, [(today, encode_path(path), text_id(recipe)) for path, recipe in used])
            self._execute(
                "DELETE FROM texts WHERE id NOT IN (SELECT recipe FROM entries UNION SELECT about FROM entries)"
            )

        self._transaction("BEGIN EXCLUSIVE", change)

    def _transaction[T](self, begin: str, work: Callable[[], T]) -> T:
        """Run `work` in a transaction that starts with the statement `begin`, and roll it back on any error."""

        def run_transaction() -> T:
            try:
                self._execute(begin)
                outcome = work()
                self._execute("COMMIT")
                return outcome
            finally:
                self._connection.rollback()

        return self._run_with_retries(run_transaction)

    def _run_with_retries[T](self, work: Callable[[], T]) -> T:
        """Run `work`, trying again while another run holds the file's lock, and turn SQLite's errors into DataErrors.

        The waiting is done here because SQLite's own wait would hold up Ctrl-C and a fork.
        """
        deadline = monotonic() + self._lock_wait
        while True:
            try:
                with ACCESS_LOCK:
                    return work()
            except (sqlite3.Error, UnicodeDecodeError) as error:
                code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF  # the primary result code
                if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                    raise self._damage_error() from None
                if code != sqlite3.SQLITE_BUSY or monotonic() > deadline:
                    raise self._error(f"cannot use the state file ({error}); what it held is kept") from None
            sleep(0.01)
