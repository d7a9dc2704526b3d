"""The requested columns of any frame, as Arrow record batches. No library is imported that the frame has not loaded."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched, chain, islice
from typing import Any

import pyarrow as pa

from stream_priors.errors import DataError, StreamPriorsError, UsageError
from stream_priors.model.options import ReadSpec
from stream_priors.readers.arrow_types import leaves_of
from stream_priors.readers.frame_columns import to_arrow
from stream_priors.rules.columns import fold_name, unknown_column
from stream_priors.rules.derived import stored_names

BATCH_ROWS = 1 << 19
DICT_ROWS = 1 << 13  # Python's rows are large
MOST_KEYS = 1000  # that are kept for a message


def is_a(frame: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(frame, getattr(sys.modules[module], name))


def describe_frame(frame: object) -> str:
    return "the stream" if isinstance(frame, Iterator) else f"the {type(frame).__name__}"


def read_frame(frame: Any, spec: ReadSpec) -> Iterator[pa.RecordBatch]:
    try:
        yield from batches_of(frame, spec)
    except StreamPriorsError, MemoryError:
        raise
    except Exception as error:  # a lazy query runs only now, and fails in its own library's way
        raise DataError(f"{describe_frame(frame)} cannot be read: {error}") from error


def batches_of(frame: Any, spec: ReadSpec, is_part: bool = False) -> Iterator[pa.RecordBatch]:
    wanted = spec.columns
    if is_a(frame, "polars", "LazyFrame"):
        for part in polars_select(frame, wanted).collect_batches(chunk_size=BATCH_ROWS):
            yield from pa.RecordBatchReader.from_stream(part)
    elif is_a(frame, "polars", "DataFrame"):
        yield from join_columns({name: frame.get_column(name) for name in needed(frame.columns, wanted)})
    elif is_a(frame, "pandas", "DataFrame"):
        yield from join_columns(pandas_columns(frame, wanted))
    elif is_a(frame, "datasets", "DatasetDict") or is_a(frame, "datasets", "IterableDatasetDict"):
        for split, dataset in frame.items():
            yield from hugging_face_batches(dataset, spec, str(split))
    elif is_a(frame, "datasets", "Dataset") or is_a(frame, "datasets", "IterableDataset"):
        yield from hugging_face_batches(frame, spec)
    elif isinstance(frame, Mapping):
        yield from join_columns({name: frame[name] for name in needed(list(frame), wanted)}, spec.lists is not None)
    elif is_a(frame, "duckdb", "DuckDBPyRelation"):
        yield from duckdb_select(frame, wanted).to_arrow_reader(BATCH_ROWS)
    elif is_a(frame, "pyarrow.dataset", "Dataset"):
        yield from frame.to_batches(columns=needed(frame.schema.names, wanted))
    elif hasattr(frame, "__arrow_c_stream__") and not is_column(frame):
        reader = frame if isinstance(frame, pa.RecordBatchReader) else pa.RecordBatchReader.from_stream(frame)
        names = needed(reader.schema.names, wanted)
        positions = [at for at, name in enumerate(reader.schema.names) if name in names]
        yield from (batch.select(positions) for batch in reader)
    elif isinstance(frame, list | tuple | Iterator) and not is_part:  # such as a file read in chunks
        yield from batches_of_items(iter(frame), spec)
    else:
        raise UsageError(
            f"cannot count a value of type {type(frame).__name__}: give either paths, or frames, datasets, DuckDB"
            " relations, Arrow streams or rows as dicts; for a column of labels, use Counts"
        )


def batches_of_items(items: Iterator[Any], spec: ReadSpec) -> Iterator[pa.RecordBatch]:
    """The items are all rows or all frames, as the first one shows."""
    first = list(islice(items, 1))
    if first and is_row(first[0]):
        yield from row_batches(chain(first, items), spec)
    else:
        for part in chain(first, items):
            yield from batches_of(part, spec, is_part=True)


def is_row(item: object) -> bool:
    if not isinstance(item, Mapping):
        return False
    if item and all(isinstance(value, list | tuple) for value in item.values()):
        raise UsageError(
            "a dict whose values are all lists could be one row or a batch of rows. Give"
            " pyarrow.Table.from_pylist(dicts) if each is a row, or map(pyarrow.table, dicts) if each is a batch"
        )
    return not item or not all(map(has_items, item.values()))


def has_items(value: object) -> bool:
    is_single = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_single


def row_batches(rows: Iterator[Any], spec: ReadSpec) -> Iterator[pa.RecordBatch]:
    """A key that a row lacks is missing there, unless no row has it."""
    unseen, keys = None, dict[str, None]()
    for some in batched(rows, DICT_ROWS, strict=False):
        if not all(isinstance(row, Mapping) for row in some):
            raise UsageError("the first item is a row, so every item must be a dict")
        names = {str(key): key for key in dict.fromkeys(chain.from_iterable(some))}
        wanted = stored_names(spec.columns, list(names))
        tops = dict.fromkeys(top for name in wanted for top in holders(name, list(names)))
        columns = {top: to_arrow([row.get(names[top]) for row in some]) for top in tops}
        paths = [".".join(leaf.path) for leaf in leaves_of(pa.table(columns).schema)]
        absent = [name for name in wanted if not any(holders(path, [name]) for path in paths)]
        if unseen := set(absent if unseen is None else unseen).intersection(absent):
            keys.update(dict.fromkeys(islice(chain(paths, names), max(MOST_KEYS - len(keys), 0))))
        yield from join_columns(columns | {name: [blank(row, name.split(".")) for row in some] for name in absent})
    if unseen:
        raise unknown_column(min(unseen), list(keys))


def blank(value: Any, keys: Sequence[str]) -> Any:
    """Null for a path that `value` lacks, inside any lists on the way: a row with no boxes is not a missing row."""
    if isinstance(value, Mapping):
        return blank(value.get(keys[0]), keys[1:]) if keys else None
    return [blank(item, keys) for item in value] if has_items(value) else None


def hugging_face_batches(dataset: Any, spec: ReadSpec, split: str | None = None) -> Iterator[pa.RecordBatch]:
    """`Dataset.data` would ignore `select`, `filter` and splits. An IterableDataset may not know its features."""
    features, wanted = dataset.features, spec.columns
    if features is not None:
        names = needed([*features, *([] if split is None else ["split"])], wanted)
        dataset = dataset.select_columns([name for name in names if name in features] or list(features)[:1])
    metadata = None if features is None else features.arrow_schema.metadata
    if not getattr(getattr(dataset, "_ex_iterable", None), "iter_arrow", is_a(dataset, "datasets", "Dataset")):
        # These rows come from Python. The library would type each alone, and fail on one with a null or an empty list.
        rows = (row if split is None else {"split": split, **row} for row in dataset.with_format(None))
        yield from (batch.replace_schema_metadata(metadata) for batch in row_batches(rows, spec))
        return
    for table in dataset.with_format("arrow").iter(DICT_ROWS):
        if split is not None and "split" not in table.column_names:
            table = table.append_column("split", pa.repeat(split, len(table)))
        table = table.select(needed(table.column_names, wanted)).replace_schema_metadata(metadata)
        yield from table.combine_chunks().to_batches()  # after `select`, each row is a chunk


def is_column(frame: object) -> bool:
    return isinstance(frame, pa.ChunkedArray) or is_a(frame, "polars", "Series") or is_a(frame, "pandas", "Series")


def needed(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The top-level columns that the wanted ones may be, or be inside. The Arrow reader makes the final choice."""
    found: dict[str, None] = {}
    for name in stored_names(wanted, list(map(str, names))):
        if not (matches := holders(name, names)):
            raise unknown_column(name, names)
        found.update(dict.fromkeys(matches))
    return list(found)


def holders(name: str, names: Sequence[str]) -> list[str]:
    return [name] if name in names else [top for top in names if f"{fold_name(name)}.".startswith(f"{fold_name(top)}.")]


def duckdb_select(relation: Any, wanted: Sequence[str]) -> Any:
    """DuckDB hands its widest integers to Arrow wrapped around, or as bytes, so they are read as text."""
    types, columns = dict(zip(relation.columns, map(str, relation.types), strict=True)), []
    for name in needed(relation.columns, wanted):
        column = '"' + name.replace('"', '""') + '"'
        as_text, changes = re.subn(r"\b(UHUGEINT|BIGNUM)\b", "VARCHAR", types[name])
        columns.append(f"CAST({column} AS {as_text}) AS {column}" if changes else column)
    return relation.select(", ".join(columns))


def polars_select(frame: Any, wanted: Sequence[str]) -> Any:
    names = frame.collect_schema().names()
    return frame.select(sys.modules["polars"].nth([names.index(name) for name in needed(names, wanted)]))


def pandas_columns(frame: Any, wanted: Sequence[str]) -> dict[str, Any]:
    """The named levels of the index count as columns."""
    names = [".".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    levels = {str(name): name for name in frame.index.names if name is not None and str(name) not in names}
    columns = {}
    for name in needed([*names, *levels], wanted):
        if names.count(name) > 1:
            raise DataError(f"{name!r} matches more than one column; rename one")
        columns[name] = (
            frame.index.get_level_values(levels[name]) if name in levels else frame.iloc[:, names.index(name)]
        )
    return columns


def join_columns(columns: Mapping[str, Any], has_lists: bool = False) -> list[pa.RecordBatch]:
    arrays, names = [to_arrow(column, has_lists) for column in columns.values()], list(columns)
    if len(set(map(len, arrays))) > 1:
        sizes = " and ".join(f"{len(array):,} in {name!r}" for name, array in zip(names, arrays, strict=True))
        raise UsageError(f"the columns differ in length: {sizes}")
    if all(isinstance(array, pa.Array) for array in arrays):
        return [pa.RecordBatch.from_arrays(arrays, names)]
    return list(pa.Table.from_arrays(arrays, names).to_batches())
