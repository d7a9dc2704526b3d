"""Reads the requested columns of any frame as Arrow record batches.

A frame is data that is in memory or that another library streams, such as a DataFrame or a list of dicts. This module
imports none of those libraries: if a frame comes from one, it is loaded already.
"""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched, chain, islice
from typing import Any

import pyarrow as pa

from stream_priors.errors import DataError, StreamPriorsError, UsageError
from stream_priors.model.options import ReadSpec
from stream_priors.readers.arrow_types import iter_leaves
from stream_priors.readers.frame_columns import to_arrow
from stream_priors.rules.columns import fold_name, unknown_column
from stream_priors.rules.derived import choose_stored_columns

BATCH_ROWS = 1 << 19
DICT_ROWS = 1 << 13  # in a record batch that is made of Python's objects, which are large
MOST_KEYS = 1000  # to remember for the message about an unknown column


def is_instance(frame: object, module: str, name: str) -> bool:
    """Return whether `frame` is an instance of the class `name` in `module`, without importing that module."""
    return module in sys.modules and isinstance(frame, getattr(sys.modules[module], name))


def describe_frame(frame: object) -> str:
    """Return what a message calls this frame, such as "the DataFrame"."""
    return "the stream" if isinstance(frame, Iterator) else f"the {type(frame).__name__}"


def read_frame(frame: Any, spec: ReadSpec) -> Iterator[pa.RecordBatch]:
    """Yield the requested columns of a frame as record batches. Another library's error becomes a DataError."""
    try:
        yield from iter_batches(frame, spec)
    except StreamPriorsError, MemoryError:
        raise
    except Exception as error:  # a lazy query runs only now, and fails in its own library's way
        raise DataError(f"{describe_frame(frame)} cannot be read: {error}") from error


def iter_batches(frame: Any, spec: ReadSpec, is_part: bool = False) -> Iterator[pa.RecordBatch]:
    """Yield a frame's record batches in the way that suits its type.

    With `is_part`, the frame is an item of a list or an iterator, and may not be one of those itself.
    """
    wanted = spec.columns
    if is_instance(frame, "polars", "LazyFrame"):
        for part in select_from_polars(frame, wanted).collect_batches(chunk_size=BATCH_ROWS):
            yield from pa.RecordBatchReader.from_stream(part)
    elif is_instance(frame, "polars", "DataFrame"):
        yield from join_columns({name: frame.get_column(name) for name in choose_top_columns(frame.columns, wanted)})
    elif is_instance(frame, "pandas", "DataFrame"):
        yield from join_columns(select_from_pandas(frame, wanted))
    elif is_instance(frame, "datasets", "DatasetDict") or is_instance(frame, "datasets", "IterableDatasetDict"):
        for split, dataset in frame.items():
            yield from iter_hugging_face_batches(dataset, spec, str(split))
    elif is_instance(frame, "datasets", "Dataset") or is_instance(frame, "datasets", "IterableDataset"):
        yield from iter_hugging_face_batches(frame, spec)
    elif isinstance(frame, Mapping):
        yield from join_columns(
            {name: frame[name] for name in choose_top_columns(list(frame), wanted)}, spec.lists is not None
        )
    elif is_instance(frame, "duckdb", "DuckDBPyRelation"):
        yield from select_from_duckdb(frame, wanted).to_arrow_reader(BATCH_ROWS)
    elif is_instance(frame, "pyarrow.dataset", "Dataset"):
        yield from frame.to_batches(columns=choose_top_columns(frame.schema.names, wanted))
    elif hasattr(frame, "__arrow_c_stream__") and not is_column(frame):
        reader = frame if isinstance(frame, pa.RecordBatchReader) else pa.RecordBatchReader.from_stream(frame)
        names = choose_top_columns(reader.schema.names, wanted)
        positions = [at for at, name in enumerate(reader.schema.names) if name in names]
        yield from (batch.select(positions) for batch in reader)
    elif isinstance(frame, list | tuple | Iterator) and not is_part:  # such as a file read in chunks
        yield from iter_item_batches(iter(frame), spec)
    else:
        raise UsageError(
            f"cannot count a value of type {type(frame).__name__}: give either paths, or frames, datasets, DuckDB"
            " relations, Arrow streams or rows as dicts; for a column of labels, use Counts"
        )


def iter_item_batches(items: Iterator[Any], spec: ReadSpec) -> Iterator[pa.RecordBatch]:
    """Yield record batches from items that are all rows or all frames, as the first item shows."""
    first = list(islice(items, 1))
    if first and is_row(first[0]):
        yield from iter_row_batches(chain(first, items), spec)
    else:
        for part in chain(first, items):
            yield from iter_batches(part, spec, is_part=True)


def is_row(item: object) -> bool:
    """Return whether an item is a dict of one row's values, and not a frame. Raise if it could be either."""
    if not isinstance(item, Mapping):
        return False
    if item and all(isinstance(value, list | tuple) for value in item.values()):
        raise UsageError(
            "a dict whose values are all lists could be one row or a batch of rows. Give"
            " pyarrow.Table.from_pylist(dicts) if each is a row, or map(pyarrow.table, dicts) if each is a batch"
        )
    return not item or not all(map(has_items, item.values()))


def has_items(value: object) -> bool:
    """Return whether a value is a collection, such as a list or an array. Text and dicts count as single values."""
    is_single = isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", None) == 0
    return isinstance(value, Iterable) and not is_single


def iter_row_batches(rows: Iterator[Any], spec: ReadSpec) -> Iterator[pa.RecordBatch]:
    """Yield record batches from rows that are dicts.

    A key that a row lacks is a missing value there. Raise at the end if no row had a requested column.
    """
    never_seen: set[str] | None = None  # the requested columns that no row so far has had
    seen_keys: dict[str, None] = {}  # an ordered set, for the error
    for chunk in batched(rows, DICT_ROWS, strict=False):
        if not all(isinstance(row, Mapping) for row in chunk):
            raise UsageError("the first item is a row, so every item must be a dict")
        keys = {str(key): key for key in dict.fromkeys(chain.from_iterable(chunk))}
        wanted = choose_stored_columns(spec.columns, list(keys))
        tops = dict.fromkeys(top for name in wanted for top in find_enclosing(name, list(keys)))
        columns = {top: to_arrow([row.get(keys[top]) for row in chunk]) for top in tops}
        paths = [".".join(leaf.path) for leaf in iter_leaves(pa.table(columns).schema)]
        absent = [name for name in wanted if not any(find_enclosing(path, [name]) for path in paths)]
        never_seen = set(absent) if never_seen is None else never_seen.intersection(absent)
        if never_seen:
            room = max(MOST_KEYS - len(seen_keys), 0)
            seen_keys.update(dict.fromkeys(islice(chain(paths, keys), room)))
        nulls = {name: [make_null(row, name.split(".")) for row in chunk] for name in absent}
        yield from join_columns(columns | nulls)
    if never_seen:
        raise unknown_column(min(never_seen), list(seen_keys))


def make_null(value: Any, keys: Sequence[str]) -> Any:
    """Return the null to stand for the path `keys`, which `value` lacks.

    Any lists on the way are kept, so that a row with an empty list of boxes does not become a missing row.
    """
    if isinstance(value, Mapping):
        return make_null(value.get(keys[0]), keys[1:]) if keys else None
    return [make_null(item, keys) for item in value] if has_items(value) else None


def iter_hugging_face_batches(dataset: Any, spec: ReadSpec, split: str | None = None) -> Iterator[pa.RecordBatch]:
    """Yield the record batches of a Hugging Face dataset, with `split` as a column if it is given.

    It iterates, because `Dataset.data` would ignore `select`, `filter` and splits. An IterableDataset may not know its
    features.
    """
    features, wanted = dataset.features, spec.columns
    if features is not None:
        available = list(features) if split is None else [*features, "split"]
        names = [name for name in choose_top_columns(available, wanted) if name in features]
        dataset = dataset.select_columns(names or list(features)[:1])  # with no column, there would be no rows
    metadata = None if features is None else features.arrow_schema.metadata
    row_source = getattr(dataset, "_ex_iterable", None)  # only an IterableDataset has one
    is_arrow_backed = getattr(row_source, "iter_arrow", is_instance(dataset, "datasets", "Dataset"))
    if not is_arrow_backed:
        # These rows come from Python. The library would type each alone, and fail on one with a null or an empty list.
        rows = (row if split is None else {"split": split, **row} for row in dataset.with_format(None))
        yield from (batch.replace_schema_metadata(metadata) for batch in iter_row_batches(rows, spec))
        return
    for table in dataset.with_format("arrow").iter(DICT_ROWS):
        if split is not None and "split" not in table.column_names:
            table = table.append_column("split", pa.repeat(split, len(table)))
        table = table.select(choose_top_columns(table.column_names, wanted)).replace_schema_metadata(metadata)
        yield from table.combine_chunks().to_batches()  # after `select`, each row is a chunk


def is_column(frame: object) -> bool:
    """Return whether this is a single column, which offers an Arrow stream as a frame does."""
    return (
        isinstance(frame, pa.ChunkedArray)
        or is_instance(frame, "polars", "Series")
        or is_instance(frame, "pandas", "Series")
    )


def choose_top_columns(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Return the top-level columns that the wanted ones may be, or be inside. Raise if one has no match.

    RecordBatchCounter makes the final choice among them.
    """
    found: dict[str, None] = {}
    for name in choose_stored_columns(wanted, list(map(str, names))):
        if not (matches := find_enclosing(name, names)):
            raise unknown_column(name, names)
        found.update(dict.fromkeys(matches))
    return list(found)


def find_enclosing(name: str, names: Sequence[str]) -> list[str]:
    """Return those of `names` that the dotted path `name` is, or lies inside. An exact match is returned alone."""
    if name in names:
        return [name]
    path = f"{fold_name(name)}."
    return [top for top in names if path.startswith(f"{fold_name(top)}.")]


def select_from_duckdb(relation: Any, wanted: Sequence[str]) -> Any:
    """Return a relation with only the wanted columns.

    The widest integers are cast to text, because DuckDB hands them to Arrow wrapped around, or as bytes.
    """
    types = dict(zip(relation.columns, map(str, relation.types), strict=True))
    columns = []
    for name in choose_top_columns(relation.columns, wanted):
        column = '"' + name.replace('"', '""') + '"'
        as_text, changes = re.subn(r"\b(UHUGEINT|BIGNUM)\b", "VARCHAR", types[name])
        columns.append(f"CAST({column} AS {as_text}) AS {column}" if changes else column)
    return relation.select(", ".join(columns))


def select_from_polars(frame: Any, wanted: Sequence[str]) -> Any:
    """Return a LazyFrame with only the wanted columns."""
    names = frame.collect_schema().names()
    return frame.select(sys.modules["polars"].nth([names.index(name) for name in choose_top_columns(names, wanted)]))


def select_from_pandas(frame: Any, wanted: Sequence[str]) -> dict[str, Any]:
    """Return the wanted columns of a DataFrame by name. The named levels of its index count as columns."""
    names = [".".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    levels = {str(name): name for name in frame.index.names if name is not None and str(name) not in names}
    columns = {}
    for name in choose_top_columns([*names, *levels], wanted):
        if names.count(name) > 1:
            raise DataError(f"{name!r} matches more than one column; rename one")
        columns[name] = (
            frame.index.get_level_values(levels[name]) if name in levels else frame.iloc[:, names.index(name)]
        )
    return columns


def join_columns(columns: Mapping[str, Any], has_lists: bool = False) -> list[pa.RecordBatch]:
    """Return record batches made of these columns. Raise if their lengths differ.

    `has_lists` is passed on to `to_arrow`.
    """
    arrays, names = [to_arrow(column, has_lists) for column in columns.values()], list(columns)
    if len(set(map(len, arrays))) > 1:
        sizes = " and ".join(f"{len(array):,} in {name!r}" for name, array in zip(names, arrays, strict=True))
        raise UsageError(f"the columns differ in length: {sizes}")
    if all(isinstance(array, pa.Array) for array in arrays):
        return [pa.RecordBatch.from_arrays(arrays, names)]
    return list(pa.Table.from_arrays(arrays, names).to_batches())
