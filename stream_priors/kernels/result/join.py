"""These classes put rows of output together from pieces of text that were each formatted once."""

from collections.abc import Iterator, Sequence
from typing import Any

import cython
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize
from cython.cimports.libc.string import memcpy
from cython.cimports.stream_priors.kernels.base.bits import Bytes, copy_of, i64, span_of
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.views import I64View, U32View
from cython.cimports.stream_priors.kernels.result.join import Part, Parts

PIECE_BYTES = cython.declare(i64, 256 << 10)  # `runs` yields its output in pieces of about this size


class Texts:
    """A sequence of texts, stored end to end in UTF-8."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.size, self.data, self.offsets = len(texts), Buffer(1), Buffer(8 * len(texts) + 8)
        length = cython.declare(cython.Py_ssize_t)
        ends = self.offsets.i64s
        ends[0] = 0
        for text in texts:
            data = cython.cast(Bytes, PyUnicode_AsUTF8AndSize(text, cython.address(length)))
            ends[1] = self.data.put(ends[0], data, length)
            ends += 1


class Template:
    """Builds each row by joining one text from each of its parts.

    A part is Texts and each row's position in them. Without positions, it has a text for each row, or one for all.
    """

    def __init__(self, parts: Sequence[tuple[Texts, Any]]) -> None:
        self.owners = list(parts)  # keeps alive the memory that each Part points at
        self.width = len(parts)
        self.part_memory = Buffer(cython.sizeof(Part) * len(parts) + 1)
        texts: Texts
        for at in range(self.width):
            texts, positions = parts[at]
            part = cython.cast(Parts, self.part_memory.u8s) + at
            part.data, part.offsets = texts.data.u8s, texts.offsets.i64s
            part.step = 1 if texts.size > 1 else 0
            part.positions = cython.NULL
            if positions:
                view: U32View = positions
                part.positions = cython.address(view[0])

    def put_row(self, out: Buffer, offset: i64, row: i64) -> i64:
        """Write the text of `row` to `out` at `offset`, and return the offset after it."""
        for at in range(self.width):
            part = cython.cast(Parts, self.part_memory.u8s) + at
            ends = part.offsets + (part.positions[row] if part.positions else row * part.step)
            size = ends[1] - ends[0]
            if offset + size > out.capacity:
                out.reserve(offset + size)
            for chunk in range((size + 31) >> 5):  # copies of a fixed size are quicker, and buffers are padded
                memcpy(out.u8s + offset + 32 * chunk, part.data + ends[0] + 32 * chunk, 32)
            offset += size
        return offset

    def texts(self, rows: i64) -> Texts:
        """Return the first `rows` rows as Texts."""
        result: Texts = Texts(())
        result.offsets.reserve(8 * rows + 8)
        result.size, ends = rows, result.offsets.i64s
        for row in range(rows):
            ends[row + 1] = self.put_row(result.data, ends[row], row)
        return result

    def runs(self, starts: I64View, opening: Template, between: bytes, closing: bytes, apart: bytes) -> Iterator[bytes]:
        """Yield the output, in pieces, for the runs of rows that begin at `starts`.

        A run is its own row of `opening`, then its rows with `between` separating them, then `closing`. `apart` goes
        between runs.
        """
        out: Buffer = Buffer(1)
        size: i64 = 0
        for run in range(len(starts) - 1):
            size = opening.put_row(out, out.put(size, apart, len(apart) if run else 0), run)
            for row in range(starts[run], starts[run + 1]):
                size = self.put_row(out, out.put(size, between, len(between) if row > starts[run] else 0), row)
                if size > PIECE_BYTES:
                    yield copy_of(span_of(out.u8s, size))
                    size = 0
            size = out.put(size, closing, len(closing))
        yield copy_of(span_of(out.u8s, size))
