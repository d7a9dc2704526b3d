"""The requested columns of any frame, as Arrow record batches. No library is imported that the frame has not loaded."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyarrow as pa

from stream_priors.errors import DataError, StreamPriorsError, UsageError
from stream_priors.rules.derived import stored_names
from stream_priors.rules.names import loose, unknown_column
from stream_priors.scan.frames.columns import to_arrow

BATCH_ROWS = 1 << 19


def is_a(frame: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(frame, getattr(sys.modules[module], name))


def described(frame: object) -> str:
    return "the stream" if isinstance(frame, Iterator) else f"the {type(frame).__name__}"


def record_batches(frame: Any, wanted: Sequence[str]) -> Iterator[pa.RecordBatch]:
    try:
        yield from batches_of(frame, wanted)
    except (StreamPriorsError, MemoryError):
        raise
    except Exception as error:  # a lazy query runs only now, and fails in its own library's way
        raise DataError(f"{described(frame)} cannot be read: {error}") from error


def batches_of(frame: Any, wanted: Sequence[str], is_part: bool = False) -> Iterator[pa.RecordBatch]:
    if is_a(frame, "polars", "LazyFrame"):
        for part in polars_select(frame, wanted).collect_batches(chunk_size=BATCH_ROWS):
            yield from pa.RecordBatchReader.from_stream(part)
    elif is_a(frame, "polars", "DataFrame"):
        yield from side_by_side({name: frame.get_column(name) for name in needed(frame.columns, wanted)})
    elif is_a(frame, "pandas", "DataFrame"):
        yield from side_by_side(pandas_columns(frame, wanted))
    elif isinstance(frame, Mapping):
        yield from side_by_side({name: frame[name] for name in needed(list(frame), wanted)})
    elif is_a(frame, "duckdb", "DuckDBPyRelation"):
        columns = ", ".join('"' + name.replace('"', '""') + '"' for name in needed(frame.columns, wanted))
        yield from frame.select(columns).to_arrow_reader(BATCH_ROWS)
    elif is_a(frame, "pyarrow.dataset", "Dataset"):
        yield from frame.to_batches(columns=needed(frame.schema.names, wanted))
    elif hasattr(frame, "__arrow_c_stream__") and not is_column(frame):
        reader = frame if isinstance(frame, pa.RecordBatchReader) else pa.RecordBatchReader.from_stream(frame)
        names = needed(reader.schema.names, wanted)
        positions = [at for at, name in enumerate(reader.schema.names) if name in names]
        yield from (batch.select(positions) for batch in reader)
    elif isinstance(frame, list | tuple | Iterator) and not is_part:  # such as a file read in chunks
        for part in frame:
            yield from batches_of(part, wanted, is_part=True)
    else:
        raise UsageError(
            f"cannot count a value of type {type(frame).__name__}: give either paths, or frames, DuckDB relations or"
            " Arrow streams; for a column of labels, use Counts"
        )


def is_column(frame: object) -> bool:
    return isinstance(frame, pa.ChunkedArray) or is_a(frame, "polars", "Series") or is_a(frame, "pandas", "Series")


def needed(names: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """The top-level columns that the wanted ones may be, or be inside. The Arrow reader makes the final choice."""
    found: dict[str, None] = {}
    for name in stored_names(wanted, list(map(str, names))):
        matches = [name] if name in names else [top for top in names if f"{loose(name)}.".startswith(f"{loose(top)}.")]
        if not matches:
            raise unknown_column(name, names)
        found.update(dict.fromkeys(matches))
    return list(found)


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


def side_by_side(columns: Mapping[str, Any]) -> list[pa.RecordBatch]:
    arrays, names = [to_arrow(column) for column in columns.values()], list(columns)
    if len(set(map(len, arrays))) > 1:
        sizes = " and ".join(f"{len(array):,} in {name!r}" for name, array in zip(names, arrays, strict=True))
        raise UsageError(f"the columns differ in length: {sizes}")
    if all(isinstance(array, pa.Array) for array in arrays):
        return [pa.RecordBatch.from_arrays(arrays, names)]
    return list(pa.Table.from_arrays(arrays, names).to_batches())
