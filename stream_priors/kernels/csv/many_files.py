"""Counts small local CSV files that have the same header, without taking the GIL between them."""

from collections.abc import Sequence

import cython
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.string import memcmp
from cython.cimports.posix.unistd import close
from cython.cimports.stream_priors.kernels.base.bits import Bytes, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.local_files import next_in_list, open_to_read, pack_files
from cython.cimports.stream_priors.kernels.base.status import has_version
from cython.cimports.stream_priors.kernels.count.counter import Counter
from cython.cimports.stream_priors.kernels.csv.cells import CsvColumn
from cython.cimports.stream_priors.kernels.csv.many_files import FileNote, FileNotes
from cython.cimports.stream_priors.kernels.csv.rows import CsvRows

from stream_priors.errors import DataError
from stream_priors.model.files import DataFile

NO_STOP = cython.declare(i64, 1 << 62)  # an offset past the end of any file


def count_files(
    rows: CsvRows,
    counter: Counter,
    columns: tuple[CsvColumn, ...],
    files: Sequence[DataFile],
    header: bytes,
    sample: i64,
) -> list[tuple[bytes, int, bytes]]:
    """Count `files` into `counter`, through `rows`, until one cannot be opened or does not start with `header`.

    For each counted file, returns its first `sample` bytes, and the position and text of the first cell that is not
    empty in its last row. Raises if a file has changed since it was listed.
    """
    listed: bytes = pack_files(files)
    path: Bytes = listed
    wanted: Bytes = header
    start, count = len(header), len(files)
    column_items, column_count = PySequence_Fast_ITEMS(columns), len(columns)
    texts, note_memory = Buffer(1), Buffer(cython.sizeof(FileNote) * count)
    notes = cython.cast(FileNotes, note_memory.u8s)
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
                end = notes[taken].sample_end = texts.put(end, rows.chunks.window.pointer(0), min(held, sample))
                rows.chunks.offset, rows.chunks.size, rows.last_size = start, 0, 0
                rows.count_chunks(counter, column_items, column_count, NO_STOP, rows.chunks.read_size)
                if not has_version(descriptor, next_in_list(path)):
                    raise DataError("it has changed")
            finally:
                close(descriptor)
            end = notes[taken].cell_end = texts.put(end, rows.last_text.u8s, rows.last_size)
            notes[taken].position = rows.last_position
            path, taken = next_in_list(next_in_list(path)), taken + 1
    found, end = [], 0
    for at in range(taken):
        note = notes + at
        found.append((texts.u8s[end : note.sample_end], note.position, texts.u8s[note.sample_end : note.cell_end]))
        end = note.cell_end
    return found
