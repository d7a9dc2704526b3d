"""Counts small local files that have one header, without taking the GIL between them."""

from collections.abc import Sequence

import cython
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.string import memcmp
from cython.cimports.posix.unistd import close
from cython.cimports.stream_priors.kernels.base.bits import Bytes, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.local_files import next_in_list, open_to_read, packed_list
from cython.cimports.stream_priors.kernels.base.status import has_version
from cython.cimports.stream_priors.kernels.count.counter import Counter
from cython.cimports.stream_priors.kernels.csv.cells import CsvColumn
from cython.cimports.stream_priors.kernels.csv.rows import Rows

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile

ENDLESS = cython.declare(i64, 1 << 62)


def count_files(
    rows: Rows, counter: Counter, columns: tuple[CsvColumn, ...], files: Sequence[DataFile], header: bytes, sample: i64
) -> list[tuple[bytes, int, bytes]]:
    """Adds to `counter`, through `rows`, until a file does not start with `header`.

    Gives each counted file's first `sample` bytes, and the position and text of the first cell in its last row.
    """
    listed: bytes = packed_list(files)
    path: Bytes = listed
    wanted: Bytes = header
    start, count, items, width = len(header), len(files), PySequence_Fast_ITEMS(columns), len(columns)
    texts, notes = Buffer(1), Buffer(24 * count)  # for each file: where its two texts end, and the position
    taken: i64 = 0
    end: i64 = 0
    with cython.nogil:
        while taken < count:
            descriptor = open_to_read(path)
            try:
                rows.chunks.window.move_to(descriptor)
                held: i64 = rows.chunks.window.fetch(0, rows.chunks.read_size) if descriptor >= 0 else 0
                if held < start or memcmp(rows.chunks.window.pointer(0), wanted, start):
                    break
                end = notes.i64s[3 * taken] = texts.put(end, rows.chunks.window.pointer(0), min(held, sample))
                rows.chunks.offset, rows.chunks.size, rows.last_size = start, 0, 0
                rows.count_chunks(counter, items, width, ENDLESS, rows.chunks.read_size)
                if not has_version(descriptor, next_in_list(path)):
                    raise DataError("it has changed")
            finally:
                close(descriptor)
            end = notes.i64s[3 * taken + 1] = texts.put(end, rows.last_text.u8s, rows.last_size)
            notes.i64s[3 * taken + 2] = rows.last_position
            path, taken = next_in_list(next_in_list(path)), taken + 1
    found, end = [], 0
    for at in range(taken):
        note = notes.i64s + 3 * at
        found.append((texts.u8s[end : note[0]], note[2], texts.u8s[note[0] : note[1]]))
        end = note[1]
    return found
