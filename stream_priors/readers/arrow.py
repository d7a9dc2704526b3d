"""Counts Arrow record batches: those of frames, of files with deleted rows, and of Parquet that pyarrow reads."""

from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from stream_priors.errors import RowError
from stream_priors.kernels.count.arrow import ArrowColumn, ArrowListColumn
from stream_priors.kernels.count.column import Column
from stream_priors.kernels.count.tally import Tally
from stream_priors.readers.arrow_types import ArrowLeaf, descend, for_kernel, leaves_of
from stream_priors.readers.count_plan import Count, CountPlan
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import KeyTypes, add_tally
from stream_priors.rules.class_names import apply_metadata
from stream_priors.rules.columns import ColumnPath, find_path, uncountable_error

Traits = Mapping[str, Mapping[str, Any]]


class BatchCounter:
    """Columns are found by name, unless `paths` says where they are. `traits` amend a column's ColumnType."""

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
        self.feeds: list[tuple[tuple[int, ...], ArrowColumn, ArrowListColumn | None]] = []

    def add(self, batch: pa.RecordBatch) -> None:
        if self.current is None or not batch.schema.equals(self.schema):
            self.finish()
            self.schema, self.current = batch.schema, self.start(batch.schema)
        for steps, items, lists in self.feeds:
            values, sizes = descend(batch.column(steps[0]), steps[1:])
            items.load(*for_kernel(values))
            if lists is not None:
                lists.load(sizes)
        counter = self.current[1].counter
        earlier = self.rows - counter.rows
        try:
            counter.count(batch.num_rows)
        except RowError as error:
            raise RowError(error.message, earlier + error.offset) from None
        self.rows += batch.num_rows

    def start(self, schema: pa.Schema) -> tuple[KeyTypes, Count]:
        def open_column(name: str, _: bool) -> Column:
            items = ArrowColumn()
            lists = ArrowListColumn(items) if shapes[name].depth else None
            self.feeds.append((leaves[name].steps, items, lists))
            return lists or items

        leaves = find_leaves(schema, self.request, self.paths)
        shapes, metadata = {}, schema.metadata or {}
        annotations = metadata.get(b"huggingface") or metadata.get(b"pandas")
        for name, (path, _, shape) in leaves.items():
            if isinstance(shape, str):
                raise uncountable_error(name, shape)
            named = apply_metadata(shape.type, annotations, path)
            shapes[name] = shape._replace(type=named._replace(**self.traits.get(name, {})))
        self.feeds = []
        count_plan = CountPlan(self.request, shapes)
        return count_plan.key_types, count_plan.start(open_column, self.max_classes, self.halt)

    def finish(self) -> dict[KeyTypes, Tally]:
        if self.current is not None:
            (key_types, count), self.current, self.feeds = self.current, None, []
            add_tally(self.tallies, key_types, count.finish())
        return self.tallies


def find_leaves(
    schema: pa.Schema, request: Request, known: Mapping[str, ColumnPath] | None = None
) -> dict[str, ArrowLeaf]:
    leaves = list(leaves_of(schema))
    paths = [leaf.path for leaf in leaves]
    if known is None:
        return {name: leaves[find_path(name, paths)] for name in request.columns_among(list(map(".".join, paths)))}
    return {
        name: leaves[paths.index(path) if path in paths else find_path(name, paths)] for name, path in known.items()
    }
