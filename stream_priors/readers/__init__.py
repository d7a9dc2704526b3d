"""From an open file to its raw counts. Each reader counts a small file at once, and plans splits for a large one."""

from collections.abc import Sequence
from importlib import import_module

from stream_priors.errors import DataError
from stream_priors.readers.work import Errand, FileCounts, Plan, Watch, naming

MODULES = {"parquet": "parquet.reader", "csv": "csv.reader", "arrow": "arrow"}


def open_files(errands: Sequence[Errand], watch: Watch) -> list[FileCounts | Plan | DataError]:
    """Stops at a bad file. Its error is returned, so that the counts before it can still be cached."""
    outcomes: list[FileCounts | Plan | DataError] = []
    readers = {name: import_module(f"{__name__}.{MODULES[name]}") for name in {one.file.format for one in errands}}
    try:
        for errand in errands:
            with naming(errand.file.path):
                outcomes.append(readers[errand.file.format].open_file(errand, watch))
    except DataError as error:
        outcomes.append(error)
    return outcomes
