"""What every source of values looks like to the counter: blocks of codes into a dictionary (see column.pxd)."""

import cython
from cython.cimports.stream_priors.kernels.base.bits import BLOCK, Spans, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer

from stream_priors.messages import Text


class Column:
    def available(self) -> i64:
        """The most rows that one `take` can ask for; 0 at the end."""
        return 0

    def take(self, rows: i64) -> cython.int:
        """Makes the next `rows` rows the block. A list column may stop short, even in the middle of a row."""
        return 0

    def continues_row(self) -> cython.bint:
        """Whether cells are left of a row that has started."""
        return False

    def take_histogram(self, most: i64) -> cython.bint:
        """A shortcut past many rows at once, if there is one: how often each code comes in `cells` rows."""
        return False

    def tidy(self, raw: Spans) -> cython.int:
        """Turns an entry into its value, for a column that leaves this until the entries are distinct."""
        return 0

    def complaint(self, cell: i64) -> Text:
        """What is wrong with a cell of the block that is marked UNREADABLE."""
        raise NotImplementedError

    def flattened(self) -> Column | None:
        """For a list column that has a quicker way to give its items without their rows: a column of them."""
        return None


class ConstantColumn(Column):
    """One value, or null, for as many rows as are asked for."""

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
