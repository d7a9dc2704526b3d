"""Turns the sources that a user names (files, folders, globs, URLs and tables) into the list of files to count."""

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
from stream_priors.sources.choose import choose_data_files
from stream_priors.sources.dataset_splits import SPLIT_COLUMN, check_shards, check_splits, guess_split
from stream_priors.sources.disk import Disk, is_stream
from stream_priors.sources.manifests import Manifests
from stream_priors.sources.partitions import Partitions, parse_folder_keys
from stream_priors.sources.tree import (
    METADATA_SUFFIXES,
    SPARK_SINK,
    LoadedTable,
    Place,
    TableRoot,
    Tree,
    parent_folder,
    quote_paths,
)
from stream_priors.sources.urls import is_url, is_web, local_path, redact_url
from stream_priors.sources.walk import Folder, walk


def list_files(sources: Sequence[str], options: Options) -> Listing:
    """List the data files of all the sources, each file once."""
    if not sources:
        raise UsageError("no source was given; name a file, folder, glob or URL")
    loaded = [source for source in sources if isinstance(source, LoadedTable)]
    sources = list(dict.fromkeys(local_path(source) for source in sources if not isinstance(source, LoadedTable)))
    lister = _Lister(options, len(sources) > 1)
    for table in loaded:
        lister.add_loaded_table(table)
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
    """Collects the files, tables and warnings of one source after another."""

    def __init__(self, options: Options, has_many_sources: bool) -> None:
        self._options = options
        self._has_many_sources = has_many_sources  # then a named file may come from a glob that the shell expanded
        self._disk = Disk()
        self._partitions = Partitions(add_source_columns(options.read.columns))
        self._split_columns = [
            column for column in add_source_columns(options.read.columns) if fold_name(column) == SPLIT_COLUMN
        ]
        self._manifests: Callable[..., Manifests] = cache(Manifests)  # by tree
        self._files: dict[Hashable, DataFile] = {}  # by an identity that all links to a file share
        self._empty: set[str] = set()  # the paths of files of 0 bytes
        self._unlisted: set[str] = set()  # the paths of named files that their folder's manifest leaves out
        self._named_table_files: dict[TableRoot, str] = {}  # by table, a file in it that the user named
        self._tables: dict[str, TableVersion] = {}
        self._warnings: list[Text] = []

    def add(self, source: str, place: Place | None) -> None:
        """Add one source. `place` is given for a URL, which has been located already."""
        if not source:
            raise UsageError("a source is empty; name a file, folder, glob or URL")
        if is_stream(source):
            return self._add_stream(source)
        place = place or self._disk.locate(source)
        if place.name is not None:
            return self._add_named_file(place, place.name)
        folders = list(self._manifests(place.tree).apply(list(walk(place))))
        format, chosen = choose_data_files(
            redact_url(source), place.tree, folders, self._options.input_format, self._warnings
        )
        check_shards(chosen)
        if not self._split_columns:
            check_splits(redact_url(source), folders, chosen, self._warnings)
        if format == "parquet":
            for folder in folders:
                if folder.table and folder.is_whole_table:
                    self._add_table(place.tree, folder.table, folder)
            if table := next((folder.table for folder in chosen if folder.table), None):
                raise _inside_table_error(redact_url(source), table)
        for folder in chosen:
            self._add_files(place, format, folder)

    def add_loaded_table(self, source: LoadedTable) -> None:
        """Add a source that was given as a `DeltaTable` or a pyiceberg `Table`."""
        from stream_priors.sources.tables.objects import locate_table

        tree, table = locate_table(source)
        self._add_table(tree, table, Folder(table.root, parse_folder_keys(table.root), None))

    def finish(self) -> Listing:
        """Check the sources against each other, and return the listing."""
        if self._empty:
            empty = quote_paths(self._empty)
            if not self._files and self._options.min_rows:
                raise DataError(f"nothing to count: {empty} {'is' if len(self._empty) == 1 else 'are'} empty (0 bytes)")
            self._warnings.append(f"skipped {empty}: empty (0 bytes)")
        if self._unlisted:
            self._warnings.append(f"skipped {quote_paths(self._unlisted)}: not among the files that the writer lists")
        for table, path in self._named_table_files.items():
            if table.root in self._tables:
                raise _inside_table_error(path, table)
            self._warnings.append(
                f"{path} was read alone, without the deletes of its {table.format} table; the table is {table.root}"
            )
        files = sorted(self._files.values(), key=attrgetter("path"))
        if self._tables:  # a log can list files outside its table's folder, which other sources may reach too
            files = [reduce(_resolve_duplicate, same) for _, same in groupby(files, attrgetter("path"))]
        return Listing(files, list(dict.fromkeys(self._warnings)), sorted(self._tables.values()))

    def _add_stream(self, source: str) -> None:
        format = self._options.input_format or kinds.format_of_named_file(source)
        if not FORMATS[format].is_text:
            raise DataError(f"{source}: {FORMATS[format].title} cannot be read from a pipe; save it to a file first")
        self._refuse_as_of(source)
        status = os.fstat(0) if source == "-" else os.stat(source)
        partition = self._partitions.values_for(parse_folder_keys(os.path.dirname(source)))
        self._keep((status.st_dev, status.st_ino), DataFile(source, 0, "", format, partition, is_pipe=True))

    def _add_named_file(self, place: Place, name: str) -> None:
        """Add a source that is a single file. An Iceberg metadata file stands for its table."""
        tree, path = place.tree, place.folder + name
        folder = Folder(
            place.folder, parse_folder_keys(place.folder, place.given_folder), None, [name], is_glob_match=True
        )
        if name.endswith(METADATA_SUFFIXES):
            root = parent_folder(place.folder) if place.folder.endswith("/metadata/") else place.folder
            return self._add_table(tree, TableRoot("Iceberg", root, path), folder)
        bare_name = name.partition("#")[0] if is_web(path) else name  # a redacted URL may end in `#digest`
        format = self._options.input_format or kinds.format_of_named_file(bare_name)
        if self._options.input_format is None and FORMATS[format].is_text:
            start = tree.read_magic([path])[0]
            format = kinds.format_of_named_file(bare_name, start)
            if start.startswith(kinds.ZIP):
                from stream_priors.sources.peek import detect_zipped_format

                format = detect_zipped_format(tree, path) or format
        if format not in READABLE:
            raise DataError(f"{path} is {FORMATS[format].title}, which cannot be read; convert it to Parquet")
        table = tree.find_table(place.folder) if format == "parquet" or name.startswith("part-") else None
        if table and table.format != SPARK_SINK:
            # One file of a table may be looked at alone. Several are a glob that the shell has expanded.
            if self._named_table_files.setdefault(table, path) != path:
                raise _inside_table_error(path, table)
        elif self._has_many_sources and not is_web(path):
            listed = self._manifests(tree).apply([folder._replace(table=table)])
            if not any(kept.names for kept in listed):
                return self._unlisted.add(path)
        self._add_files(place, format, folder)

    def _add_files(self, place: Place, format: str, folder: Folder) -> None:
        """Add the data files of one folder, each with its partition values."""
        self._refuse_as_of(folder.path + folder.names[0])
        stat, remote = place.tree.stat, place.tree.remote
        partition = folder_values = self._partitions.values_for(folder.keys)
        # Unless a `split=` folder gives the split, it is guessed from each file's path.
        split_columns = [column for column in self._split_columns if column not in dict(folder_values)]
        for name in folder.names:
            path = folder.path + name
            try:
                size, version, identity = stat(path)
            except FileNotFoundError, DataError:
                if not folder.is_from_manifest:
                    raise
                # List it as a file that is not empty. It fails when it is opened, unless --where skips it.
                size, version, identity = 1, "", path
            if split_columns:
                split = guess_split(folder, name, place.folder)
                guess = PartitionValue(SPLIT_COLUMN, split, is_from_path=True)
                partition = folder_values + tuple((column, guess) for column in split_columns if split)
            if size:
                self._keep(identity, DataFile(path, size, version, format, partition, (), remote))
            else:
                self._empty.add(path)

    def _add_table(self, tree: Tree, table: TableRoot, folder: Folder) -> None:
        """Add the live files of a table. `folder` gives the partition keys of the folders around it."""
        from stream_priors.sources.tables.listing import list_table_files

        version, files = list_table_files(tree, table, self._partitions.values_for(folder.keys), self._options)
        filters = tuple(sorted(map(str, self._options.read.where)))
        state = TableVersion(table.root, table.format, version, filters)
        if self._tables.setdefault(table.root, state) != state:
            raise DataError(f"the sources name two versions of the table {table.root}; count them apart")
        for file in files:
            self._keep(file.path, file)

    def _refuse_as_of(self, path: str) -> None:
        """Raise if `--as-of` was given, since `path` is not a table."""
        if self._options.as_of is not None:
            raise DataError(
                f"{path} is not a Delta or Iceberg table, so it has no past states", t"drop {option('as_of')}"
            )

    def _keep(self, identity: Hashable, file: DataFile) -> None:
        """Record a file, unless it is already known under a better name."""
        known = self._files.setdefault(identity, file)
        if known is not file:
            self._files[identity] = _resolve_duplicate(known, file)


def _resolve_duplicate(first: DataFile, second: DataFile) -> DataFile:
    """Return the entry to keep for a file that was reached twice, or raise if the two would count differently.

    The one with more partition values is kept. The order of the arguments plays no part.
    """
    kept, other = sorted((first, second), key=lambda file: (-len(file.partition), file.path, file.format))
    if (kept.size, kept.version, kept.stored) != (other.size, other.version, other.stored):
        raise DataError(f"{kept.path} is reached in two ways that give different rows; count the sources apart")
    kept_values = {column: value.text for column, value in kept.partition}
    for column, value in other.partition:
        if column not in kept_values or kept_values[column] != value.text:
            names = " and ".join(sorted({kept.path, other.path}))
            raise DataError(f"{names}: one file is reached with different values of {column!r}; remove the link")
    return kept


def _inside_table_error(source: str, table: TableRoot) -> DataError:
    return DataError(
        f"{source} reaches into the {table.format} table {table.root}, whose files may hold deleted rows",
        t"name the table itself, and pick partitions with {option('where')}",
    )
