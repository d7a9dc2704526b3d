"""Turns sources into the files to count, each once."""

import os
from collections.abc import Callable, Hashable, Sequence
from functools import cache, reduce
from itertools import groupby
from operator import attrgetter

from stream_priors.errors import DataError, UsageError
from stream_priors.messages import Text, option
from stream_priors.model.files import DataFile, Listing, PartitionValue, TableVersion
from stream_priors.model.formats import FORMATS, READABLE
from stream_priors.model.options import Options
from stream_priors.rules.columns import fold_name
from stream_priors.rules.derived import add_source_columns
from stream_priors.sources import kinds
from stream_priors.sources.choose import choose
from stream_priors.sources.dataset_splits import SPLIT, check_shards, check_splits, split_of
from stream_priors.sources.disk import Disk, is_stream
from stream_priors.sources.manifests import Manifests
from stream_priors.sources.partitions import Partitions, keys_in
from stream_priors.sources.tree import METADATA_SUFFIXES, SINK, LoadedTable, Place, TableRoot, Tree, parent, quote_paths
from stream_priors.sources.urls import is_url, is_web, local_path, redact_url
from stream_priors.sources.walk import Folder, walk


def list_files(sources: Sequence[str], options: Options) -> Listing:
    if not sources:
        raise UsageError("no source was given; name a file, folder, glob or URL")
    loaded = [source for source in sources if isinstance(source, LoadedTable)]
    sources = list(dict.fromkeys(local_path(source) for source in sources if not isinstance(source, LoadedTable)))
    lister = _Lister(options, len(sources) > 1)
    for table in loaded:
        lister.add_loaded(table)
    places = _locate_urls([source for source in sources if is_url(source)])
    for source in sources:
        try:
            lister.add(source, places.get(source))
        except OSError as error:
            raise DataError(f"{error.filename or redact_url(source)}: {error.strerror or error}") from error
    return lister.finish()


def _locate_urls(urls: Sequence[str]) -> dict[str, Place]:
    if not urls:
        return {}
    from stream_priors.sources.cloud.locate import locate_all

    return dict(zip(urls, locate_all(urls), strict=True))


class _Lister:
    def __init__(self, options: Options, is_one_of_many: bool) -> None:
        self._options = options
        self._is_one_of_many = is_one_of_many  # so a named file may come from a glob that the shell expanded
        self._disk = Disk()
        self._partitions = Partitions(add_source_columns(options.read.columns))
        self._splits = [column for column in add_source_columns(options.read.columns) if fold_name(column) == SPLIT]
        self._manifests: Callable[..., Manifests] = cache(Manifests)  # by tree
        self._files: dict[Hashable, DataFile] = {}
        self._empty: set[str] = set()
        self._unlisted: set[str] = set()
        self._pieces: dict[TableRoot, str] = {}  # a file of the table that was named outright
        self._tables: dict[str, TableVersion] = {}
        self._warnings: list[Text] = []

    def add(self, source: str, place: Place | None) -> None:
        if not source:
            raise UsageError("a source is empty; name a file, folder, glob or URL")
        if is_stream(source):
            return self._add_stream(source)
        place = place or self._disk.locate(source)
        if place.name is not None:
            return self._add_named(place, place.name)
        folders = list(self._manifests(place.tree).apply(list(walk(place))))
        format, chosen = choose(redact_url(source), place.tree, folders, self._options.input_format, self._warnings)
        check_shards(chosen)
        if not self._splits:
            check_splits(redact_url(source), folders, chosen, self._warnings)
        if format == "parquet":
            for folder in folders:
                if folder.table and folder.is_whole_table:
                    self._add_table(place.tree, folder.table, folder)
            if table := next((folder.table for folder in chosen if folder.table), None):
                raise _reaches_into(redact_url(source), table)
        for folder in chosen:
            self._add_files(place, format, folder)

    def add_loaded(self, source: LoadedTable) -> None:
        from stream_priors.sources.tables.objects import locate

        tree, table = locate(source)
        self._add_table(tree, table, Folder(table.root, keys_in(table.root), None))

    def finish(self) -> Listing:
        if self._empty:
            empty = quote_paths(self._empty)
            if not self._files and self._options.min_rows:
                raise DataError(f"nothing to count: {empty} {'is' if len(self._empty) == 1 else 'are'} empty (0 bytes)")
            self._warnings.append(f"skipped {empty}: empty (0 bytes)")
        if self._unlisted:
            self._warnings.append(f"skipped {quote_paths(self._unlisted)}: not among the files that the writer lists")
        for table, path in self._pieces.items():
            if table.root in self._tables:
                raise _reaches_into(path, table)
            self._warnings.append(
                f"{path} was read alone, without the deletes of its {table.format} table; the table is {table.root}"
            )
        files = sorted(self._files.values(), key=attrgetter("path"))
        if self._tables:  # a log can list files outside its table's folder, which other sources may reach too
            files = [reduce(_one_of, same) for _, same in groupby(files, attrgetter("path"))]
        return Listing(files, list(dict.fromkeys(self._warnings)), sorted(self._tables.values()))

    def _add_stream(self, source: str) -> None:
        format = self._options.input_format or kinds.format_of_named(source)
        if not FORMATS[format].is_text:
            raise DataError(f"{source}: {FORMATS[format].title} cannot be read from a pipe; save it to a file first")
        self._refuse_as_of(source)
        status = os.fstat(0) if source == "-" else os.stat(source)
        constants = self._partitions.constants(keys_in(os.path.dirname(source)))
        self._keep((status.st_dev, status.st_ino), DataFile(source, 0, "", format, constants, is_pipe=True))

    def _add_named(self, place: Place, name: str) -> None:
        tree, path = place.tree, place.folder + name
        folder = Folder(place.folder, keys_in(place.folder, place.spelled), None, [name], matched=True)
        if name.endswith(METADATA_SUFFIXES):
            root = parent(place.folder) if place.folder.endswith("/metadata/") else place.folder
            return self._add_table(tree, TableRoot("Iceberg", root, path), folder)
        bare = name.partition("#")[0] if is_web(path) else name  # less the digest of a query
        format = self._options.input_format or kinds.format_of_named(bare)
        if self._options.input_format is None and FORMATS[format].is_text:
            start = tree.magic([path])[0]
            format = kinds.format_of_named(bare, start)
            if start.startswith(kinds.ZIP):
                from stream_priors.sources.peek import zipped_format

                format = zipped_format(tree, path) or format
        if format not in READABLE:
            raise DataError(f"{path} is {FORMATS[format].title}, which cannot be read; convert it to Parquet")
        table = tree.table_around(place.folder) if format == "parquet" or name.startswith("part-") else None
        if table and table.format != SINK:
            # One file of a table may be looked at alone. Several are a glob that the shell has expanded.
            if self._pieces.setdefault(table, path) != path:
                raise _reaches_into(path, table)
        elif self._is_one_of_many and not is_web(path):
            listed = self._manifests(tree).apply([folder._replace(table=table)])
            if not any(kept.names for kept in listed):
                return self._unlisted.add(path)
        self._add_files(place, format, folder)

    def _add_files(self, place: Place, format: str, folder: Folder) -> None:
        self._refuse_as_of(folder.path + folder.names[0])
        keys, facts, remote = self._partitions.constants(folder.keys), place.tree.facts, place.tree.remote
        constants, unkeyed = keys, [column for column in self._splits if column not in dict(keys)]
        for name in folder.names:
            path = folder.path + name
            try:
                size, version, identity = facts(path)
            except FileNotFoundError, DataError:
                if not folder.is_listed:
                    raise
                size, version, identity = 1, "", path  # an error once it is opened, so that --where can pass over it
            if unkeyed:
                split = split_of(folder, name, place.folder)
                guess = PartitionValue(SPLIT, split, is_from_path=True)
                constants = keys + tuple((column, guess) for column in unkeyed if split)
            if size:
                self._keep(identity, DataFile(path, size, version, format, constants, (), remote))
            else:
                self._empty.add(path)

    def _add_table(self, tree: Tree, table: TableRoot, folder: Folder) -> None:
        from stream_priors.sources.tables.listing import table_files

        version, files = table_files(tree, table, self._partitions.constants(folder.keys), self._options)
        filters = tuple(sorted(map(str, self._options.read.where)))
        state = TableVersion(table.root, table.format, version, filters)
        if self._tables.setdefault(table.root, state) != state:
            raise DataError(f"the sources name two versions of the table {table.root}; count them apart")
        for file in files:
            self._keep(file.path, file)

    def _refuse_as_of(self, path: str) -> None:
        if self._options.as_of is not None:
            raise DataError(
                f"{path} is not a Delta or Iceberg table, so it has no past states", t"drop {option('as_of')}"
            )

    def _keep(self, identity: Hashable, file: DataFile) -> None:
        known = self._files.setdefault(identity, file)
        if known is not file:
            self._files[identity] = _one_of(known, file)


def _one_of(first: DataFile, second: DataFile) -> DataFile:
    """The name to keep for a file that was reached twice. The order in which they were reached plays no part."""
    kept, other = sorted((first, second), key=lambda file: (-len(file.partition), file.path, file.format))
    if (kept.size, kept.version, kept.stored) != (other.size, other.version, other.stored):
        raise DataError(f"{kept.path} is reached in two ways that give different rows; count the sources apart")
    values = {column: constant.text for column, constant in kept.partition}
    for column, constant in other.partition:
        if column not in values or values[column] != constant.text:
            names = " and ".join(sorted({kept.path, other.path}))
            raise DataError(f"{names}: one file is reached with different values of {column!r}; remove the link")
    return kept


def _reaches_into(source: str, table: TableRoot) -> DataError:
    return DataError(
        f"{source} reaches into the {table.format} table {table.root}, whose files may hold deleted rows",
        t"name the table itself, and pick partitions with {option('where')}",
    )
