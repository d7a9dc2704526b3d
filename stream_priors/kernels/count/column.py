"""A `Column` is how the counter sees any source of values: as blocks of codes into a dictionary.

Each format subclasses it. Its methods write their results to the fields that column.pxd describes.
"""

import cython
from cython.cimports.stream_priors.kernels.base.bits import BLOCK, Spans, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer

from stream_priors.messages import Text


class Column:
    def available(self) -> i64:
        """Return the most rows that one `take` can ask for, or 0 at the end."""
        return 0

    def take(self, rows: i64) -> cython.int:
        """Make the next `rows` rows the block. A list column may stop short, even in the middle of a row."""
        return 0

    def continues_row(self) -> cython.bint:
        """Return whether the last block ended in the middle of a row."""
        return False

    def take_histogram(self, most: i64) -> cython.bint:
        """Count the codes of up to `most` rows at once, or return False if there is no such shortcut.

        It writes how often each code occurs to `totals`, and the number of rows to `cells`.
        """
        return False

    def clean_entry(self, raw: Spans) -> cython.int:
        """Replace the dictionary entry `raw[0]` with the value that it stands for.

        Most columns have nothing to do. Others put off their cleaning until here, where it runs once for each distinct
        entry.
        """
        return 0

    def describe_error(self, cell: i64) -> Text:
        """Return what is wrong with a `cell` of the block that is marked UNREADABLE."""
        raise NotImplementedError


class ConstantColumn(Column):
    """A column that has one value, or null, in as many rows as are asked for."""

    def __init__(self, value: bytes | None) -> None:
        self.value, self.zeros = Buffer(1), Buffer()
        self.zeros.reserve_zeroed(4 * BLOCK)
        if value is not None:
            self.width, self.entries = self.value.put(0, value, len(value)), 1
        self.base, self.codes, self.edition = self.value.u8s, self.zeros.u32s, 1
        self.is_coded, self.totals = True, self.counts

    def available(self) -> i64:
        return BLOCK

    def take(self, rows: i64) -> cython.int:
        self.cells = rows
        return 0

    def take_histogram(self, most: i64) -> cython.bint:
        self.cells = self.counts[0] = most
        return True
