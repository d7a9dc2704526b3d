"""Is the cache of `--state`, which keeps each file's raw counts so that later runs need not read it.

The cache is never a running total, so losing an entry only costs a read.
"""

import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from time import monotonic, sleep, time, time_ns

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile, PartitionValues
from stream_priors.model.options import Options
from stream_priors.readers.request import FileRequest, Request, intern_request
from stream_priors.readers.tasks import FileCounts
from stream_priors.rules.columns import fold_name
from stream_priors.scan.cache.database import Database, Entry, EntryKey, IndexEntry
from stream_priors.scan.cache.encoding import decode_about, decode_counts, encode_counts, make_recipe
from stream_priors.scan.pipeline import Pipeline, Run
from stream_priors.sources.disk import changed_at, real_folder
from stream_priors.sources.partitions import parse_folder_keys
from stream_priors.sources.urls import is_url, local_path, redact_url, source_covers

SAVE_EVERY = 0.25  # seconds: the most work that a killed run loses
MOST_UNSAVED = 16 << 20  # bytes
DAY = 86_400  # seconds
TICK, COARSE_TICK = 20_000_000, 2_000_000_000  # nanoseconds between the times that a file system can record

UNUSED_DAYS = 90  # an entry is deleted after this long without use
RENEW_AFTER_DAYS = 7  # an entry's day of last use is rewritten no more often, so that most runs write nothing


def add_unused_keys(file_request: FileRequest, file: DataFile) -> FileRequest:
    """Return a request that checks the file's unused folder keys too, so that later queries can reuse its entry."""
    folder = file.path.rpartition("/")[0]
    if file.stored or "=" not in folder:
        return file_request
    return add_keys_of_folder(file_request, folder, file.partition)


@lru_cache(maxsize=16)
def add_keys_of_folder(file_request: FileRequest, folder: str, used: PartitionValues) -> FileRequest:
    """Do the work of `add_unused_keys`, once for all the files of a folder."""
    unused = {fold_name(key) for key in parse_folder_keys(folder)} - {fold_name(name) for name, _ in used}
    request = file_request.request._replace(folder_keys=(*file_request.request.folder_keys, *sorted(unused)))
    return file_request._replace(request=intern_request(request))


class State:
    """The cache during one scan. As a context manager, it saves what is unsaved and closes the file on exit."""

    def __init__(self, path: str, max_classes: int) -> None:
        self._database, self._max_classes = Database(path), max_classes
        self._today = int(time()) // DAY
        self._index = self._database.index
        self._used: set[EntryKey] = set()
        # The folder keys that a file has as its own columns, by path and version. They are needed to make its recipe.
        self._own_keys: dict[tuple[str, str], tuple[str, ...]] = {}
        for (path, _), entry in self._index.items():
            if own_keys := decode_about(entry.about).own_keys:
                self._own_keys[path, entry.version] = own_keys
        self._unsaved: list[Entry] = []
        self._unsaved_bytes, self._next_save = 0, 0.0

    def __enter__(self) -> State:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is not None:  # an interrupted run must end at once
            self._database.shorten_lock_wait()
        try:
            self._flush()
        except DataError:
            if kind is None:  # or else the first error is the one to tell
                raise
        finally:
            self._database.close()

    def read(self, runs: Sequence[Run], pipeline: Pipeline) -> Generator[tuple[Run, FileCounts]]:
        """Yield each file's counts as the pipeline would, but have it read only the files with no current entry."""
        singles = [Run(add_unused_keys(file_request, file), [file]) for file_request, files in runs for file in files]
        cached = [self._is_cached(file, file_request.request) for file_request, [file] in singles]
        unread = [single for single, is_cached in zip(singles, cached, strict=True) if not is_cached]
        pipeline.on_poll = self._flush_if_due
        self._wait_for_clock_tick([file for _, [file] in unread])
        with closing(pipeline.read(unread, singly=True)) as fresh:
            for single, is_cached in zip(singles, cached, strict=True):
                file_request, [file] = single
                counts = self._load(file, file_request.request) if is_cached else None
                if counts is None:
                    if is_cached:  # but another run has since dropped or replaced the entry
                        [(_, counts)] = pipeline.read([single], singly=True)
                    else:
                        _, counts = next(fresh)
                    self._save(file, file_request.request, counts)
                yield single, counts

    def _key(self, file: DataFile, request: Request) -> EntryKey:
        own_keys = self._own_keys.get((file.path, file.version), ())
        return file.path, make_recipe(file.format, request, own_keys)

    def _is_cached(self, file: DataFile, request: Request) -> bool:
        """Return whether the index has an entry for this request and this version of the file."""
        entry = self._index.get(self._key(file, request))
        return bool(file.version) and entry is not None and entry.version == file.version

    def _load(self, file: DataFile, request: Request) -> FileCounts | None:
        """Return a file's cached counts, or None if its entry has gone or changed since the index was read."""
        key = self._key(file, request)
        entry = self._database.read(key)
        if entry is None or entry.version != file.version:
            return None
        self._used.add(key)
        try:
            return decode_counts(entry.about, entry.counts, self._max_classes)
        except DataError as error:
            raise error.in_file(file.path) from None

    def _wait_for_clock_tick(self, files: Sequence[DataFile]) -> None:
        """Wait until the file system's clock has moved on from the last change to any of these files.

        A second write within the same tick would leave a file's version as it was, and so make its entry wrong.
        """
        now = time_ns()
        times = (changed_at(file.version) for file in files if file.remote is None and file.version)
        # A time in whole seconds suggests a file system with a coarse clock.
        waits = (at + (TICK if at % 10**9 else COARSE_TICK) - now for at in times)
        sleep(max((wait for wait in waits if 0 < wait <= 2 * COARSE_TICK), default=0) / 1e9)

    def _save(self, file: DataFile, request: Request, counts: FileCounts) -> None:
        """Queue a file's counts to be written, unless it has no version to tell a later change by."""
        if file.version:
            recipe = make_recipe(file.format, request, counts.own_keys)
            entry = Entry(file.path, recipe, file.version, *encode_counts(counts))
            self._used.add((file.path, recipe))
            self._unsaved.append(entry)
            self._unsaved_bytes += len(entry.counts)
            self._flush_if_due()

    def _flush_if_due(self) -> None:
        """Write the queued entries if they are large, or if the last write was long enough ago."""
        if self._unsaved and (monotonic() >= self._next_save or self._unsaved_bytes > MOST_UNSAVED):
            self._flush()

    def _flush(self) -> None:
        if self._unsaved:
            self._database.write(self._unsaved, self._today)
        self._unsaved, self._unsaved_bytes, self._next_save = [], 0, monotonic() + SAVE_EVERY

    def prune(self, sources: Sequence[str], listed: Sequence[DataFile], options: Options) -> None:
        """Delete the entries that are no longer of use, and renew the day of last use of those that this scan used."""
        unused = {key: entry for key, entry in self._index.items() if key not in self._used}
        dead = find_dead_keys(unused, sources, listed, options, self._today)
        renew_before = self._today - RENEW_AFTER_DAYS
        aging = [key for key in self._used if key in self._index and self._index[key].used_on < renew_before]
        if dead or aging:
            self._database.tidy([(key, unused[key].version) for key in dead], aging, self._today)


def find_dead_keys(
    unused: Mapping[EntryKey, IndexEntry],
    sources: Sequence[str],
    listed: Sequence[DataFile],
    options: Options,
    today: int,
) -> list[EntryKey]:
    """Return the keys to delete, among the entries that this scan did not use.

    An entry is dead if it has long been unused, or its file has changed, or its file is gone.
    """
    if not unused:
        return []
    versions = {file.path: file.version for file in listed}
    urls = [redact_url(source) for source in sources if is_url(source)]
    folders = tuple(real_folder(path) for path in map(local_path, sources) if os.path.isdir(path))
    # An Iceberg table lists only the files that may pass the filters.
    is_filtered_table = options.read.where and listed and listed[0].stored
    saw_all = options.as_of is None and not is_filtered_table

    def is_dead(path: str, entry: IndexEntry) -> bool:
        if entry.used_on < today - UNUSED_DAYS:
            return True
        if path in versions:
            return versions[path] != entry.version
        if saw_all and (path.startswith(folders) or any(source_covers(url, path) for url in urls)):
            return True
        return path.startswith("/") and not os.path.exists(path)

    return [(path, recipe) for (path, recipe), entry in unused.items() if is_dead(path, entry)]
