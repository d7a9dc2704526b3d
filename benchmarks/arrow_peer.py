"""The hand-tuned pyarrow peer: dictionary reads, a thread a core, and a histogram of the codes."""

import glob
import os
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.job import Job

THREADS = os.process_cpu_count() or 1
BATCH_ROWS = 1 << 18
COMPARISONS = {"=": pc.equal, ">=": pc.greater_equal}


def count_files(job: Job) -> None:
    with ThreadPoolExecutor(THREADS) as pool:
        if job.remote:
            parts = [_count_objects(job)]
        elif job.lake or job.format != "parquet":
            read = {"parquet": _parquet_batches, "csv": _csv_batches, "jsonl": _json_batches, "arrow": _ipc_batches}
            parts = pool.map(lambda path: _count(job, read[job.format](job, path)), glob.glob(job.pattern))
        else:
            import pyarrow.parquet as pq

            footer = pq.read_metadata(job.path)
            shares = np.array_split(np.arange(footer.num_row_groups), THREADS)
            parts = pool.map(lambda share: _count(job, _parquet_batches(job, job.path, footer, share.tolist())), shares)
        _write(job, chain.from_iterable(parts))


def _count_objects(job: Job) -> list[pa.RecordBatch]:
    """The dataset reader asks for all of a file's column chunks at once, and for many files' at a time."""
    import pyarrow.dataset as ds
    from pyarrow import fs

    pa.set_io_thread_count(256)
    store = fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], anonymous=True, region="us-east-1")
    options = ds.ParquetFragmentScanOptions(cache_options=pa.CacheOptions(lazy=False))
    reader = ds.ParquetFileFormat(dictionary_columns=job.columns, default_fragment_scan_options=options)
    files = ds.dataset(job.path.removeprefix("s3://"), format=reader, filesystem=store)
    table = files.to_table(job.columns, fragment_readahead=128, batch_readahead=1024)
    return _count(job, table.combine_chunks().to_batches())


def _parquet_batches(
    job: Job, source: object, footer: object = None, row_groups: list[int] | None = None
) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet as pq

    coded = ["y.list.element"] if job.lists else job.columns
    file = pq.ParquetFile(source, metadata=footer, read_dictionary=coded, pre_buffer=False, buffer_size=1 << 20)
    if job.lists:  # a list of dictionaries cannot span row groups
        for one in row_groups or ():
            yield from file.iter_batches(BATCH_ROWS, [one], ["y"], use_threads=False)
        return
    # Each batch repeats its dictionary, so large dictionaries want large batches.
    first = file.metadata.row_group(0).column(file.schema.names.index(job.columns[0]))
    large = first.has_dictionary_page and first.data_page_offset - first.dictionary_page_offset > BATCH_ROWS
    yield from file.iter_batches(BATCH_ROWS * (4 if large else 1), row_groups, job.columns, use_threads=False)


def _csv_batches(job: Job, path: str) -> Iterator[pa.RecordBatch]:
    types = dict.fromkeys(job.columns, pa.dictionary(pa.int32(), pa.string()))
    options = {
        "read_options": pa.csv.ReadOptions(use_threads=not job.lake),
        "parse_options": pa.csv.ParseOptions(newlines_in_values=job.multiline),
        "convert_options": pa.csv.ConvertOptions(include_columns=job.columns, column_types=types),
    }
    # The streaming reader parses on one thread; this one is faster, and holds only the codes.
    yield from pa.csv.read_csv(sys.stdin.buffer if job.stdin else path, **options).to_batches()


def _json_batches(job: Job, path: str) -> list[pa.RecordBatch]:
    from pyarrow import json

    schema = pa.schema(dict.fromkeys(job.columns, pa.string()))
    options = json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    return json.read_json(path, parse_options=options).to_batches()


def _ipc_batches(job: Job, path: str) -> list[pa.RecordBatch]:
    return pa.ipc.open_file(pa.memory_map(path)).read_all().select(job.columns).to_batches()


def _count(job: Job, batches: Iterable[pa.RecordBatch]) -> list[pa.RecordBatch]:
    if job.flags:
        sums = ([pc.sum(column) for column in batch.columns] for batch in batches)
        return [pa.record_batch({"y": job.columns, "count": counts}) for counts in sums]
    parts = []
    for batch in batches:
        if job.where:
            batch = batch.select(job.keys).filter(_passes(batch[job.where[0]], *job.where[1:]))
        keys = {name: batch[name].flatten() if job.lists else batch[name] for name in job.keys}
        if job.daily:
            keys[job.by] = keys[job.by].cast(pa.date32())
        parts.append(_histogram(keys, {"count": None} | ({"weight": batch[job.weight]} if job.weight else {})))
    return parts


def _passes(cells: pa.Array, operator: str, value: str) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return _passes(cells.dictionary, operator, value).take(cells.indices)
    return COMPARISONS[operator](cells, pa.scalar(value).cast(cells.type))


def _histogram(keys: dict[str, pa.Array], amounts: dict[str, pa.Array | None]) -> pa.RecordBatch:
    """Sum each amount (None for 1 a row) over the distinct keys."""
    label = keys["y"]
    if len(keys) == 1 and amounts == {"count": None} and (label.null_count or not pa.types.is_dictionary(label.type)):
        values, counts = label.value_counts().flatten()
        values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
        return pa.record_batch({"y": values, "count": counts}).drop_null()
    coded = [key.dictionary_encode() for key in keys.values()]
    if label.null_count:  # as a class of its own, which the answer leaves out
        *groups, last = coded
        values = pa.concat_arrays([last.dictionary, pa.array([""])])
        coded = [*groups, pa.DictionaryArray.from_arrays(last.indices.fill_null(len(values) - 1), values, safe=False)]
    codes = coded[0].indices.to_numpy()
    for key in coded[1:]:
        codes = codes * len(key.dictionary) + key.indices.to_numpy()
    sums = {name: np.bincount(codes, amount and amount.to_numpy()) for name, amount in amounts.items()}
    seen = np.flatnonzero(sums["count"])
    places = np.unravel_index(seen, [len(key.dictionary) for key in coded])
    labels = {name: key.dictionary.take(place) for name, key, place in zip(keys, coded, places, strict=True)}
    return pa.record_batch(labels | {name: total[seen] for name, total in sums.items()})


def _write(job: Job, parts: Iterable[pa.RecordBatch]) -> None:
    joined = pa.concat_batches(list(parts))
    amounts = {name: joined[name] for name in joined.column_names if name not in job.keys}
    totals = _histogram({name: joined[name] for name in job.keys}, amounts)
    place = totals.schema.get_field_index("count")
    totals = totals.set_column(place, "count", totals["count"].cast(pa.int64()))
    if job.parquet_out:
        import pyarrow.parquet as pq

        pq.write_table(pa.table(totals), sys.stdout.buffer)
    else:
        pa.csv.write_csv(totals, sys.stdout.buffer)
