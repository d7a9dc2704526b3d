"""Applies filters to partition values, so as to skip whole files, and gives the other files their requests.

A file's own column wins over a folder of the same name. So if files hold a folder's key as a column, that folder says
nothing about their rows, and skips none of them. Opening every file to find out would undo the gain, so only a sample
of the skipped files is opened. The same sample serves to check that some file has each column in use.
"""

from collections.abc import Collection, Sequence
from itertools import groupby
from operator import attrgetter

from stream_priors.errors import DataError, UnknownColumn
from stream_priors.messages import quote
from stream_priors.model.files import DataFile, PartitionValues
from stream_priors.model.options import ReadSpec
from stream_priors.readers.opening import column_names
from stream_priors.readers.request import make_file_request
from stream_priors.readers.tasks import KeyTypes, errors_about
from stream_priors.rules.columns import has_column, unknown_column
from stream_priors.rules.derived import add_source_columns, partition_passes
from stream_priors.scan.pipeline import Run
from stream_priors.threads import Threads

SAMPLED_FILES = 16


def prune_files(files: Sequence[DataFile], spec: ReadSpec) -> tuple[list[DataFile], list[DataFile]]:
    """Return the files to read, and those that the filters rule out by their partition values."""
    kept, skipped = apply_partition_filters(files, spec, ())
    if own_keys := find_own_keys(skipped, spec):
        return apply_partition_filters(files, spec, own_keys)
    return kept, skipped


def apply_partition_filters(
    files: Sequence[DataFile], spec: ReadSpec, ignored_keys: Collection[str]
) -> tuple[list[DataFile], list[DataFile]]:
    """Return the files to keep and those to skip, taking no account of folders whose key is in `ignored_keys`."""
    kept: list[DataFile] = []
    skipped: list[DataFile] = []
    for partition, neighbours in groupby(files, attrgetter("partition")):
        trusted = tuple(
            (name, value) for name, value in partition if name not in ignored_keys or not value.is_from_path
        )
        if may_pass(spec, trusted):
            kept.extend(neighbours)
        else:
            skipped.extend(neighbours)
    return kept, skipped


def may_pass(spec: ReadSpec, partition: PartitionValues) -> bool:
    """Return whether rows with these partition values could pass the filters."""
    try:
        return partition_passes(spec.where, partition)
    except DataError:  # the file is kept, so that the error can name it
        return True


def find_own_keys(skipped: Sequence[DataFile], spec: ReadSpec) -> set[str]:
    """Return the filtered folder keys that a sample of the skipped files have as columns.

    A pipe cannot be sampled, so it is taken to have them all.
    """
    filter_columns = add_source_columns(test.column for test in spec.where)

    def folder_keys(file: DataFile) -> list[str]:
        return [name for name, value in file.partition if value.is_from_path and name in filter_columns]

    own_keys = {key for file in skipped if file.is_pipe for key in folder_keys(file)}
    sample = [file for file in sample_evenly(skipped) if folder_keys(file) and not file.is_pipe]
    for file, names in zip(sample, read_columns_of_each(sample, spec), strict=True):
        own_keys.update(key for key in folder_keys(file) if has_column(key, names))
    return own_keys


def sample_evenly(files: Sequence[DataFile]) -> Sequence[DataFile]:
    """Return all the files if they are few, or else the first, the last, and others evenly between them."""
    if len(files) <= SAMPLED_FILES:
        return files
    return [files[(len(files) - 1) * step // (SAMPLED_FILES - 1)] for step in range(SAMPLED_FILES)]


def read_columns_of_each(files: Sequence[DataFile], spec: ReadSpec) -> list[Sequence[str]]:
    """Return the column names of each file. Remote files are opened side by side, so that their waits overlap."""
    if not any(file.remote for file in files):
        return [column_names(file, spec) for file in files]
    with Threads(len(files)) as threads:
        tasks = [threads.submit(column_names, file, spec) for file in files]
        return [task.result() for task in tasks]


def group_into_runs(files: Sequence[DataFile], spec: ReadSpec) -> list[Run]:
    """Give each file its request, and group neighbours that have the same one into a Run."""
    runs: list[Run] = []
    for (partition, stored), neighbours in groupby(files, attrgetter("partition", "stored")):
        members = list(neighbours)
        with errors_about(members[0].path):
            request = make_file_request(spec, partition, stored)
        if runs and runs[-1].request == request:
            runs[-1].files.extend(members)
        else:
            runs.append(Run(request, members))
    return runs


def check_present(all_key_types: Collection[KeyTypes], spec: ReadSpec, skipped: Sequence[DataFile] = ()) -> None:
    """Raise if no file has some requested column. If none that was read has it, check a sample of the skipped too."""

    def is_in_skipped(name: str) -> bool:
        sample = [file for file in sample_evenly(skipped) if not file.is_pipe]
        if any(name in dict(file.partition) for file in sample):
            return True
        return any(has_column(name, names) for names in read_columns_of_each(sample, spec))

    if not all_key_types:
        return
    first = next(iter(all_key_types))
    for name in first.absent:
        if all(name in key_types.absent for key_types in all_key_types) and not is_in_skipped(name):
            if first.present:
                raise unknown_column(name, first.present)
            cause = f"no column {quote(name)} is found anywhere in the data"
            raise UnknownColumn(cause, "check its name", column=name)
