"""Arrow arrays as blocks of codes. Values are copied a block at a time, because Arrow's buffers have no padding."""

from typing import Any

import cython
from cython.cimports.libc.stdint import uintptr_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.stream_priors.kernels.base.bits import BLOCK, Bytes, I32s, I64s, Span, i64, load32, span_of, u32
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.arrow import Array, Form
from cython.cimports.stream_priors.kernels.count.column import NO_ITEM, NO_LIST, STARTS_ROW, Column, code_of

from stream_priors.errors import DataError

FORMS = "fixed", "bits", "offsets", "large_offsets", "views"
MOST_ITEMS = cython.declare(i64, 4096)  # in a block: one row may be a whole image


@cython.cfunc
@cython.exceptval(check=True)
def address_of(buffer: Any) -> Bytes:
    return cython.cast(Bytes, cython.cast(uintptr_t, 0 if buffer is None else buffer.address))


@cython.cfunc
def array_of(array: Any, buffers: list[Any], form: str) -> Array:
    found = cython.declare(Array)
    found.form, found.start, found.end = FORMS.index(form), array.offset, array.offset + len(array)
    found.width = array.type.byte_width if found.form == Form.FIXED else 1
    found.validity = address_of(buffers[0]) if array.null_count else cython.NULL
    found.first, found.data = address_of(buffers[1]), address_of(buffers[len(buffers) - 1])
    return found


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bit_at(bits: Bytes, at: i64) -> u32:
    return bits[at >> 3] >> (at & 7) & 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def offset_at(array: Array, at: i64) -> i64:
    return cython.cast(I32s, array.first)[at] if array.form == Form.OFFSETS else cython.cast(I64s, array.first)[at]


class ArrowColumn(Column):
    def __init__(self) -> None:
        self.view_data, self.copies, self.span_memory, self.code_memory = Buffer(), Buffer(), Buffer(), Buffer()

    def load(self, values: Any, form: str, indices: Any = None) -> None:
        """With int32 `indices`, `values` is their dictionary and has no nulls."""
        self.owners, self.is_coded = (values, indices), indices is not None
        buffers = values.buffers()
        self.values = array_of(values, buffers, form)
        if self.values.form == Form.VIEWS:
            self.view_data.reserve(8 * len(buffers))
            for i in range(2, len(buffers)):
                self.view_data.i64s[i - 2] = cython.cast(uintptr_t, address_of(buffers[i]))
        if self.is_coded:
            self.indices = array_of(indices, indices.buffers(), "fixed")
            self.show_values(len(values))

    def available(self) -> i64:
        return self.indices.end - self.indices.start if self.is_coded else self.values.end - self.values.start

    def take(self, rows: i64) -> cython.int:
        array = self.indices if self.is_coded else self.values
        self.code_memory.reserve(4 * rows)
        codes = self.code_memory.u32s
        if self.is_coded:
            self.code_memory.put(0, array.first + 4 * array.start, 4 * rows)
            self.indices.start += rows
        else:
            self.show_values(rows)
            for row in range(rows if array.validity else 0):
                codes[row] = row
        null: u32 = self.entries
        stray: u32 = 0
        if array.validity:
            for row in range(rows):
                valid = bit_at(array.validity, array.start + row)
                stray |= valid & (codes[row] >= null)
                codes[row] = null ^ ((null ^ codes[row]) & -valid)
        elif self.is_coded:
            for row in range(rows):
                stray |= codes[row] >= null
        if stray:
            raise DataError("a value refers to an entry that its dictionary lacks")
        self.cells, self.codes = rows, codes if self.is_coded or array.validity else cython.NULL
        return 0

    def show_values(self, count: i64) -> cython.int:
        """Makes the next `count` values the dictionary."""
        array = self.values
        self.spans = cython.NULL
        if array.form == Form.FIXED or count == 0:
            self.copies.put(0, array.first + array.start * array.width, count * array.width)
        elif array.form == Form.BITS:
            self.copies.reserve(count)
            for i in range(count):
                self.copies.u8s[i] = bit_at(array.first, array.start + i)
        elif array.form == Form.VIEWS:
            self.show_views(count)
        else:
            start = offset_at(array, array.start)
            self.copies.put(0, array.data + start, offset_at(array, array.start + count) - start)
            self.span_memory.reserve(cython.sizeof(Span) * count)
            self.spans = spans = self.span_memory.spans
            copies = self.copies.u8s
            for i in range(count):
                at = offset_at(array, array.start + i)
                spans[i] = span_of(copies + (at - start), offset_at(array, array.start + i + 1) - at)
        self.base, self.width, self.entries, self.edition = self.copies.u8s, array.width, count, self.edition + 1
        self.values.start += count
        return 0

    def show_views(self, count: i64) -> cython.int:
        """A view is a size and then up to 12 bytes, or else a prefix, a buffer's number and an offset in it."""
        array = self.values
        self.copies.reserve(32 * count)
        self.copies.put(0, array.first + 16 * array.start, 16 * count)
        self.span_memory.reserve(cython.sizeof(Span) * count)
        self.spans = spans = self.span_memory.spans
        for i in range(count):
            view: Bytes = self.copies.u8s + 16 * i
            size: i64 = load32(view) if not array.validity or bit_at(array.validity, array.start + i) else 0
            spans[i] = span_of(view + 4, size)
            if size > 12:
                spans[i].at = cython.cast(Bytes, self.view_data.i64s[load32(view + 8)]) + load32(view + 12)
                if size < 16:  # a longer key is never read past its end
                    memcpy(self.copies.u8s + 16 * (count + i), spans[i].at, size)
                    spans[i].at = self.copies.u8s + 16 * (count + i)
        return 0


class ArrowListColumn(Column):
    def __init__(self, items: ArrowColumn) -> None:
        self.items, self.is_list = items, True
        self.code_memory, self.mark_memory = Buffer(4 * (BLOCK + MOST_ITEMS)), Buffer(BLOCK + MOST_ITEMS)
        self.codes, self.marks = self.code_memory.u32s, self.mark_memory.u8s

    def load(self, sizes: Any) -> None:
        """The int64 number of items in each row, -1 for null. `items` is loaded with them, end to end."""
        self.owner, self.left, self.unread = sizes, len(sizes), 0
        self.sizes = cython.cast(I64s, address_of(sizes.buffers()[1])) + cython.cast(i64, sizes.offset)

    def flattened(self) -> Column:
        return self.items

    def available(self) -> i64:
        return self.left

    def continues_row(self) -> cython.bint:
        return self.unread != 0

    def take(self, rows: i64) -> cython.int:
        sizes, total = self.sizes, self.unread
        begun: i64 = 0
        while begun < rows and total < MOST_ITEMS:
            total, begun = total + max(sizes[begun], 0), begun + 1
        count: i64 = min(total, MOST_ITEMS)
        self.items.take(count)
        self.entries, self.width, self.edition = self.items.entries, self.items.width, self.items.edition
        self.base, self.spans = self.items.base, self.items.spans
        codes, marks = self.codes, self.marks
        memset(marks, 0, count + begun)
        cell: i64 = min(self.unread, count)
        item: i64 = cell
        for i in range(cell):
            codes[i] = code_of(self.items, i)
        for row in range(begun):
            size: i64 = min(sizes[row], count - item)
            codes[cell] = self.entries
            for i in range(size):
                codes[cell + i] = code_of(self.items, item + i)
            marks[cell] = STARTS_ROW | (NO_LIST if size < 0 else NO_ITEM if size == 0 else 0)
            cell, item = cell + max(size, 1), item + max(size, 0)
        self.cells, self.rows, self.unread = cell, begun, total - count
        self.sizes, self.left = sizes + begun, self.left - begun
        return 0
