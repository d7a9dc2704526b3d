"""`Groups` gives an id to each distinct combination of values in the `--by` columns."""

import cython
from cython.cimports.stream_priors.kernels.base.bits import Span, U32s, i64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.count.column import Column
from cython.cimports.stream_priors.kernels.count.pairs import Pairs
from cython.cimports.stream_priors.kernels.count.roles import Coder
from cython.cimports.stream_priors.kernels.count.tally import put_field


class Groups:
    """The group ids of some columns: each pairs an id of the `earlier` columns with an id of the last one."""

    def __init__(self, columns: list[Column]) -> None:
        self.coder = Coder(columns[len(columns) - 1])
        self.earlier = Groups(columns[: len(columns) - 1]) if len(columns) > 1 else None
        self.pairs = Pairs()

    def size(self) -> i64:
        """Return how many ids there are, with 0 counted among them."""
        return self.coder.keys.size if self.earlier is None else self.pairs.size

    def footprint(self) -> i64:
        """Return about how many bytes of memory the ids take."""
        own = self.coder.keys.footprint() + 16 * self.pairs.size
        return own if self.earlier is None else own + self.earlier.footprint()

    def encode(self) -> U32s:
        """Return the group id of each row in the columns' current block."""
        ids = self.coder.encode()
        if self.earlier is None:
            return ids
        earlier_ids = self.earlier.encode()
        self.pairs.fit(self.earlier.size(), self.coder.keys.size)
        return self.pairs.encode(earlier_ids, ids, self.coder.column.cells)

    def put_key(self, key: Buffer, id: i64) -> i64:
        """Write the fields of group `id` at the start of `key`, and return their size in bytes."""
        size: i64 = 0
        if self.earlier is not None:
            size = self.earlier.put_key(key, self.pairs.members.u32s[2 * id])
            id = self.pairs.members.u32s[2 * id + 1]
        value = cython.declare(Span)
        self.coder.write_value(id, cython.address(value))
        return put_field(key, size, value)

    def clear(self) -> cython.int:
        """Forget every id."""
        if self.earlier is not None:
            self.earlier.clear()
        self.pairs.clear()
        return self.coder.clear()
