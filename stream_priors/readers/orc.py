"""Reads ORC through pyarrow, stripe by stripe."""

from collections.abc import Iterator, Sequence

import pyarrow as pa
from pyarrow.orc import ORCFile

from stream_priors.model.files import OpenFile
from stream_priors.readers.arrow_formats import count_or_plan, read_column_names
from stream_priors.readers.splits import SplitPlan
from stream_priors.readers.tasks import FileCounts, FileTask
from stream_priors.sources.handles import FileObject


class OrcFile:
    """A RecordBatchFile whose parts are stripes."""

    warnings: tuple[str, ...] = ()

    def __init__(self, source: OpenFile, size: int) -> None:
        self.file = ORCFile(FileObject(source, size))
        self.schema, self.parts = self.file.schema, self.file.nstripes

    def batches(self, parts: range, columns: Sequence[int]) -> Iterator[pa.RecordBatch]:
        names = [self.schema.names[column] for column in columns]
        batches = self.file.iter_batches(stripes=parts, columns=names)
        return (batch.replace_schema_metadata(self.schema.metadata) for batch in batches)


def open_file(task: FileTask) -> FileCounts | SplitPlan:
    return count_or_plan(task, OrcFile)


def column_names(task: FileTask) -> list[str]:
    return read_column_names(task, OrcFile)
