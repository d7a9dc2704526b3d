"""The bytes that a job cannot avoid reading, and how long it takes just to read them."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.job import Job

BLOCK = 1 << 20
THREADS = os.cpu_count() or 1
Range = tuple[str, int, int]  # path, start, length


def needed_ranges(job: Job) -> list[Range]:
    """Footers and the requested column chunks; all of a CSV file."""
    top = Path(job.path)
    suffix = "csv" if job.format == "csv" else "parquet"
    paths = list(map(str, top.rglob(f"*.{suffix}"))) if top.is_dir() else [job.path]
    if job.format == "csv":
        return [(path, 0, os.path.getsize(path)) for path in paths]
    return [piece for path in paths for piece in _parquet_ranges(path, job.columns)]


def _parquet_ranges(path: str, columns: list[str]) -> list[Range]:
    footer = pq.read_metadata(path)
    leaves = [leaf for leaf in range(footer.num_columns) if footer.schema.column(leaf).path.split(".")[0] in columns]
    chunks = (footer.row_group(group).column(leaf) for group in range(footer.num_row_groups) for leaf in leaves)
    ranges = [
        (path, chunk.dictionary_page_offset or chunk.data_page_offset, chunk.total_compressed_size) for chunk in chunks
    ]
    tail = footer.serialized_size + 8
    return [*ranges, (path, os.path.getsize(path) - tail, tail)]


def read_seconds(job: Job) -> float:
    """On a thread a core, with no start-up counted. This also brings the bytes into the page cache."""
    blocks = [
        (path, at, min(BLOCK, start + length - at))
        for path, start, length in needed_ranges(job)
        for at in range(start, start + length, BLOCK)
    ]
    # Short reads are faster on one thread than on several that contend for the GIL.
    times = []
    for threads in THREADS, THREADS, 1:
        size = -(-len(blocks) // threads)
        start = time.perf_counter()
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(_read, [blocks[at : at + size] for at in range(0, len(blocks), size)]))
        times.append(time.perf_counter() - start)
    return min(times)


def _read(blocks: list[Range]) -> None:
    buffer = memoryview(bytearray(BLOCK))
    for path, pieces in groupby(blocks, key=lambda block: block[0]):
        descriptor = os.open(path, os.O_RDONLY)
        for _, start, length in pieces:
            os.preadv(descriptor, [buffer[:length]], start)
        os.close(descriptor)
