"""Counts Arrow record batches: those of frames, and of the files that pyarrow reads for us."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from stream_priors.errors import RowError
from stream_priors.kernels.count.arrow import ArrowColumn, ArrowListColumn
from stream_priors.kernels.count.column import Column
from stream_priors.kernels.count.tally import Tally
from stream_priors.readers.arrow_types import ArrowLeaf, extract_leaf, iter_leaves, prepare_for_kernel
from stream_priors.readers.count_plan import Count, CountPlan
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import KeyTypes, add_tally
from stream_priors.rules.class_names import apply_metadata
from stream_priors.rules.columns import ColumnPath, find_path, uncountable_error

Traits = Mapping[str, Mapping[str, Any]]  # by column name, some fields of its ColumnType to replace


class RecordBatchCounter:
    """Counts record batches one after another, even if their schemas differ.

    Columns are found by name, unless `paths` says where they are. `traits` amend a column's ColumnType.
    """

    def __init__(
        self,
        request: Request,
        max_classes: int,
        paths: Mapping[str, ColumnPath] | None = None,
        traits: Traits | None = None,
        halt: bytearray | None = None,
    ) -> None:
        self.request, self.max_classes, self.paths, self.traits = request, max_classes, paths, traits or {}
        self.halt = halt or bytearray(1)
        self.rows = 0
        self.tallies: dict[KeyTypes, Tally] = {}
        self.schema: pa.Schema = None
        self.current: tuple[KeyTypes, Count] | None = None
        # For each open column: where its leaf is, the Column of its values, and the Column of its lists if it has any.
        self.inputs: list[tuple[tuple[int, ...], ArrowColumn, ArrowListColumn | None]] = []

    def add(self, batch: pa.RecordBatch) -> None:
        """Count a record batch. A RowError gives the row's offset among all the rows added so far."""
        if self.current is None or not batch.schema.equals(self.schema):
            self.finish()
            self.schema, self.current = batch.schema, self.start_count(batch.schema)
        for positions, items, lists in self.inputs:
            values, sizes = extract_leaf(batch.column(positions[0]), positions[1:])
            items.load(*prepare_for_kernel(values))
            if lists is not None:
                lists.load(sizes)
        _, count = self.current
        counter = count.counter
        earlier = self.rows - counter.rows  # the rows that other counters took
        try:
            counter.count(batch.num_rows)
        except RowError as error:
            raise RowError(error.message, earlier + error.offset) from None
        self.rows += batch.num_rows

    def start_count(self, schema: pa.Schema) -> tuple[KeyTypes, Count]:
        """Set up a count for record batches that have this schema."""

        def open_column(name: str, _: bool) -> Column:
            items = ArrowColumn()
            lists = ArrowListColumn(items) if shapes[name].depth else None
            self.inputs.append((leaves[name].positions, items, lists))
            return lists or items

        leaves = find_leaves(schema, self.request, self.paths)
        shapes, metadata = {}, schema.metadata or {}
        annotations = metadata.get(b"huggingface") or metadata.get(b"pandas")
        for name, (path, _, shape) in leaves.items():
            if isinstance(shape, str):
                raise uncountable_error(name, shape)
            annotated = apply_metadata(shape.type, annotations, path)
            shapes[name] = shape._replace(type=annotated._replace(**self.traits.get(name, {})))
        self.inputs = []
        count_plan = CountPlan(self.request, shapes)
        return count_plan.key_types, count_plan.start(open_column, self.max_classes, self.halt)

    def finish(self) -> dict[KeyTypes, Tally]:
        """End the count in progress, and return the tallies so far. More batches may be added afterwards."""
        if self.current is not None:
            key_types, count = self.current
            self.current, self.inputs = None, []
            add_tally(self.tallies, key_types, count.finish())
        return self.tallies


def find_leaves(
    schema: pa.Schema, request: Request, known: Mapping[str, ColumnPath] | None = None
) -> dict[str, ArrowLeaf]:
    """Return the leaf for each column that the request reads, or for each of the `known` paths if they are given."""
    leaves = list(iter_leaves(schema))
    paths = [leaf.path for leaf in leaves]
    if known is None:
        names = [".".join(path) for path in paths]
        return {name: leaves[find_path(name, paths)] for name in request.columns_to_read(names)}
    return {
        name: leaves[paths.index(path) if path in paths else find_path(name, paths)] for name, path in known.items()
    }
