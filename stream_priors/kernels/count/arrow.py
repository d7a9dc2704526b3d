"""These classes present Arrow arrays to the counter as Columns.

Values are copied a block at a time, because Arrow's buffers have no padding.
"""

from typing import Any

import cython
from cython.cimports.libc.stdint import uintptr_t
from cython.cimports.libc.string import memcpy, memset
from cython.cimports.stream_priors.kernels.base.bits import BLOCK, Bytes, I64s, Span, i64, load32, span_of, u32
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.arrow import Array, Form, bit_at, offset_at
from cython.cimports.stream_priors.kernels.count.column import NO_ITEM, NO_LIST, STARTS_ROW, Column, code_of

from stream_priors.errors import DataError

FORMS = "fixed", "bits", "offsets", "large_offsets", "views"  # in the order of the enum Form
MAX_ITEMS = cython.declare(i64, 4096)  # the most list items in a block, since one row may be a whole image


def address_of(buffer: Any) -> Bytes:
    """Return the address of a pyarrow buffer, or NULL for None."""
    return cython.cast(Bytes, cython.cast(uintptr_t, 0 if buffer is None else buffer.address))


def describe_array(array: Any, buffers: list[Any], form: str) -> Array:
    """Return the addresses and bounds of a pyarrow `array`, which has these `buffers` and one of FORMS."""
    described = cython.declare(Array)
    described.form, described.start, described.end = FORMS.index(form), array.offset, array.offset + len(array)
    described.width = array.type.byte_width if described.form == Form.FIXED else 1
    described.validity = address_of(buffers[0]) if array.null_count else cython.NULL
    described.first, described.data = address_of(buffers[1]), address_of(buffers[len(buffers) - 1])
    return described


class ArrowColumn(Column):
    """A column of single values, read from one Arrow array after another."""

    def __init__(self) -> None:
        self.view_data, self.copies, self.span_memory, self.code_memory = Buffer(), Buffer(), Buffer(), Buffer()

    def load(self, values: Any, form: str, indices: Any = None) -> None:
        """Start on the array `values`, whose layout is one of FORMS.

        With int32 `indices`, those are the rows, and `values` is their dictionary and has no nulls.
        """
        self.owners, self.is_coded = (values, indices), indices is not None
        buffers = values.buffers()
        self.values = describe_array(values, buffers, form)
        if self.values.form == Form.VIEWS:
            self.view_data.reserve(8 * len(buffers))
            for i in range(2, len(buffers)):
                self.view_data.i64s[i - 2] = cython.cast(uintptr_t, address_of(buffers[i]))
        if self.is_coded:
            self.indices = describe_array(indices, indices.buffers(), "fixed")
            self.copy_values(len(values))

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
            self.copy_values(rows)
            if array.validity:
                for row in range(rows):
                    codes[row] = row
        null: u32 = self.entries
        out_of_range: u32 = 0
        if array.validity:
            for row in range(rows):
                valid = bit_at(array.validity, array.start + row)
                out_of_range |= valid & (codes[row] >= null)
                codes[row] = null ^ ((null ^ codes[row]) & -valid)  # null unless valid, without a branch
        elif self.is_coded:
            for row in range(rows):
                out_of_range |= codes[row] >= null
        if out_of_range:
            raise DataError("a value refers to an entry that its dictionary lacks")
        self.cells, self.codes = rows, codes if self.is_coded or array.validity else cython.NULL
        return 0

    def copy_values(self, count: i64) -> cython.int:
        """Copy the next `count` values, and make them the column's dictionary."""
        array = self.values
        self.spans = cython.NULL
        if array.form == Form.FIXED or count == 0:
            self.copies.put(0, array.first + array.start * array.width, count * array.width)
        elif array.form == Form.BITS:
            self.copies.reserve(count)
            for i in range(count):
                self.copies.u8s[i] = bit_at(array.first, array.start + i)
        elif array.form == Form.VIEWS:
            self.copy_views(count)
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

    def copy_views(self, count: i64) -> cython.int:
        """Write `spans` for the next `count` values of a string view array.

        A view has 16 bytes: a size, and then a value of up to 12 bytes, or else a prefix, a buffer's number and an
        offset in that buffer.
        """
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
    """A column of lists, made from each list's size and a column of all their items."""

    def __init__(self, items: ArrowColumn) -> None:
        self.items, self.is_list = items, True
        self.code_memory, self.mark_memory = Buffer(4 * (BLOCK + MAX_ITEMS)), Buffer(BLOCK + MAX_ITEMS)
        self.codes, self.marks = self.code_memory.u32s, self.mark_memory.u8s

    def load(self, sizes: Any) -> None:
        """Start on new rows. `sizes` is an int64 array of each row's number of items, with -1 for null.

        The caller loads `items` with those items, end to end.
        """
        self.owner, self.left, self.unread = sizes, len(sizes), 0
        self.sizes = cython.cast(I64s, address_of(sizes.buffers()[1])) + cython.cast(i64, sizes.offset)

    def available(self) -> i64:
        return self.left

    def continues_row(self) -> cython.bint:
        return self.unread != 0

    def take(self, rows: i64) -> cython.int:
        sizes, total = self.sizes, self.unread
        rows_started: i64 = 0
        while rows_started < rows and total < MAX_ITEMS:
            total, rows_started = total + max(sizes[rows_started], 0), rows_started + 1
        count: i64 = min(total, MAX_ITEMS)
        self.items.take(count)
        self.entries, self.width, self.edition = self.items.entries, self.items.width, self.items.edition
        self.base, self.spans, self.is_coded = self.items.base, self.items.spans, self.items.is_coded
        codes, marks = self.codes, self.marks
        memset(marks, 0, count + rows_started)
        cell: i64 = min(self.unread, count)
        item: i64 = cell
        for i in range(cell):
            codes[i] = code_of(self.items, i)
        for row in range(rows_started):
            size: i64 = min(sizes[row], count - item)
            codes[cell] = self.entries
            for i in range(size):
                codes[cell + i] = code_of(self.items, item + i)
            if size < 0:
                marks[cell] = STARTS_ROW | NO_LIST
            elif size == 0:
                marks[cell] = STARTS_ROW | NO_ITEM
            else:
                marks[cell] = STARTS_ROW
            cell, item = cell + max(size, 1), item + max(size, 0)
        self.cells, self.rows, self.unread = cell, rows_started, total - count
        self.sizes, self.left = sizes + rows_started, self.left - rows_started
        return 0
