"""`--state`: a cache of each file's raw counts. It is never a running total, so losing an entry only costs a read."""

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
from stream_priors.scan.cache.database import Database, Entry, Key, Known
from stream_priors.scan.cache.encoding import decode_counts, encode_counts, read_about, recipe_of
from stream_priors.scan.pipeline import Pipeline, Run
from stream_priors.sources.disk import changed_at, real_folder
from stream_priors.sources.partitions import keys_in
from stream_priors.sources.urls import is_url, local_path, redact_url, source_covers

SAVE_EVERY = 0.25  # seconds: the most work that a killed run loses
MOST_UNSAVED = 16 << 20
DAY = 86_400
TICK, COARSE_TICK = 20_000_000, 2_000_000_000  # nanoseconds between the times that a file system can record

UNUSED_DAYS = 90


def with_unused_keys(asked: FileRequest, file: DataFile) -> FileRequest:
    """Has the reader check the unused folder keys too, so that a later query that uses them can reuse the entry."""
    folder = file.path.rpartition("/")[0]
    return asked if file.stored or "=" not in folder else with_keys_of(asked, folder, file.partition)


@lru_cache(maxsize=16)
def with_keys_of(asked: FileRequest, folder: str, used: PartitionValues) -> FileRequest:
    unused = {fold_name(key) for key in keys_in(folder)} - {fold_name(name) for name, _ in used}
    request = asked.request._replace(folder_keys=(*asked.request.folder_keys, *sorted(unused)))
    return asked._replace(request=intern_request(request))


class State:
    def __init__(self, path: str, max_classes: int) -> None:
        self._database, self._max_classes = Database(path), max_classes
        self._today = int(time()) // DAY
        self._known = self._database.index
        self._used: set[Key] = set()
        # By path and version, for the files that have any. A file's entries are keyed by what was left to count.
        self._own_keys: dict[tuple[str, str], tuple[str, ...]] = {}
        for (path, _), known in self._known.items():
            if own_keys := read_about(known.about).own_keys:
                self._own_keys[path, known.version] = own_keys
        self._unsaved: list[Entry] = []
        self._unsaved_bytes, self._due = 0, 0.0

    def __enter__(self) -> State:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is not None:  # an interrupted run must end at once
            self._database.hurry()
        try:
            self._flush()
        except DataError:
            if kind is None:  # or else the first error is the one to tell
                raise
        finally:
            self._database.close()

    def read(self, runs: Sequence[Run], pipeline: Pipeline) -> Generator[tuple[Run, FileCounts]]:
        """Gives each file's counts as the pipeline would, but asks it only for those that have no current entry."""
        singles = [Run(with_unused_keys(asked, file), [file]) for asked, files in runs for file in files]
        cached = [self._has(file, asked.request) for asked, [file] in singles]
        unread = [single for single, is_cached in zip(singles, cached, strict=True) if not is_cached]
        pipeline.meanwhile = self._flush_if_due
        self._let_settle([file for _, [file] in unread])
        with closing(pipeline.read(unread, singly=True)) as fresh:
            for single, is_cached in zip(singles, cached, strict=True):
                asked, [file] = single
                counts = self._load(file, asked.request) if is_cached else None
                if counts is None:  # if it was cached, another run has since dropped the entry
                    [(_, counts)] = pipeline.read([single], singly=True) if is_cached else [next(fresh)]
                    self._save(file, asked.request, counts)
                yield single, counts

    def _key(self, file: DataFile, request: Request) -> Key:
        own_keys = self._own_keys.get((file.path, file.version), ())
        return file.path, recipe_of(file.format, request, own_keys)

    def _has(self, file: DataFile, request: Request) -> bool:
        known = self._known.get(self._key(file, request))
        return bool(file.version) and known is not None and known.version == file.version

    def _load(self, file: DataFile, request: Request) -> FileCounts | None:
        key = self._key(file, request)
        entry = self._database.read(key)
        if entry is None or entry.version != file.version:
            return None
        self._used.add(key)
        try:
            return decode_counts(entry.about, entry.counts, self._max_classes)
        except DataError as error:
            raise error.in_file(file.path) from None

    def _let_settle(self, files: Sequence[DataFile]) -> None:
        """A write within the same tick of the clock leaves a file's version as it was, so wait for that tick to end."""
        now = time_ns()
        times = (changed_at(file.version) for file in files if file.remote is None and file.version)
        waits = (at + (TICK if at % 10**9 else COARSE_TICK) - now for at in times)
        sleep(max((wait for wait in waits if 0 < wait <= 2 * COARSE_TICK), default=0) / 1e9)

    def _save(self, file: DataFile, request: Request, counts: FileCounts) -> None:
        if file.version:
            recipe = recipe_of(file.format, request, counts.own_keys)
            entry = Entry(file.path, recipe, file.version, *encode_counts(counts))
            self._used.add((file.path, recipe))
            self._unsaved.append(entry)
            self._unsaved_bytes += len(entry.counts)
            self._flush_if_due()

    def _flush_if_due(self) -> None:
        if self._unsaved and (monotonic() >= self._due or self._unsaved_bytes > MOST_UNSAVED):
            self._flush()

    def _flush(self) -> None:
        if self._unsaved:
            self._database.write(self._unsaved, self._today)
        self._unsaved, self._unsaved_bytes, self._due = [], 0, monotonic() + SAVE_EVERY

    def prune(self, sources: Sequence[str], listed: Sequence[DataFile], options: Options) -> None:
        unused = {key: known for key, known in self._known.items() if key not in self._used}
        dead = dead_keys(unused, sources, listed, options, self._today)
        aging = [key for key in self._used if key in self._known and self._known[key].used_on < self._today - 7]
        if dead or aging:
            self._database.tidy([(key, unused[key].version) for key in dead], aging, self._today)


def dead_keys(
    unused: Mapping[Key, Known], sources: Sequence[str], listed: Sequence[DataFile], options: Options, today: int
) -> list[Key]:
    if not unused:
        return []
    versions = {file.path: file.version for file in listed}
    urls = [redact_url(source) for source in sources if is_url(source)]
    folders = tuple(real_folder(path) for path in map(local_path, sources) if os.path.isdir(path))
    # An Iceberg table lists only the files that may pass the filters.
    saw_all = options.as_of is None and not (options.read.where and any(file.stored for file in listed[:1]))

    def is_dead(path: str, known: Known) -> bool:
        if known.used_on < today - UNUSED_DAYS:
            return True
        if path in versions:
            return versions[path] != known.version
        if saw_all and (path.startswith(folders) or any(source_covers(url, path) for url in urls)):
            return True
        return path.startswith("/") and not os.path.exists(path)

    return [key for key, known in unused.items() if is_dead(key[0], known)]
