"""`Pairs` numbers the distinct pairs of two ids 1, 2, 3... in the order they come.

While both ids are small, a pair's number is found in a plain array, at `first << shift | second`. When that array would
be too large, pairs are hashed as 8-byte keys. Call `fit` before `encode`, to choose between the two.
"""

import cython
from cython.cimports.stream_priors.kernels.base.bits import CACHE_BYTES, U32s, bit_length, i64, prefetch, u32, unlikely
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.base.keys import Keys

LARGEST_GRID = cython.declare(i64, 1 << 22)


class Pairs:
    """The pairs seen so far. `members` holds the first and the second id of pair n at 2n and 2n + 1."""

    def __init__(self) -> None:
        self.members, self.grid, self.block, self.keys = Buffer(), Buffer(), Buffer(), Keys()
        self.clear()

    def fit(self, firsts: i64, seconds: i64) -> cython.int:
        """Make room for first ids below `firsts` and second ids below `seconds`, changing to hashing if need be."""
        shift = bit_length(seconds - 1)
        if self.hashed or (shift == self.shift and firsts <= self.grid_rows):
            return 0
        if firsts << shift > LARGEST_GRID or not fast_paths_on():
            self.hashed = True
            self.grid.release()
            self.block.reserve(4 * self.size)
            if self.size > 1:
                self.keys.intern_fixed(self.members.u8s + 8, 8, self.size - 1, self.block.u32s)
            return 0
        reshaped: cython.bint = shift != self.shift
        if reshaped:
            self.grid.release()
        self.grid.reserve_zeroed(4 * (firsts << shift))
        self.shift, self.grid_rows = shift, firsts
        if reshaped:
            for id in range(1, self.size):
                self.grid.u32s[self.members.u32s[2 * id] << shift | self.members.u32s[2 * id + 1]] = id
        return 0

    def append(self, first: u32, second: u32) -> i64:
        """Add a new pair to `members`, and return its number."""
        self.members.reserve(8 * (self.size + 1))
        self.members.u32s[2 * self.size], self.members.u32s[2 * self.size + 1] = first, second
        self.size += 1
        return self.size - 1

    def encode(self, firsts: U32s, seconds: U32s, count: i64) -> U32s:
        """Read `count` ids from each of `firsts` and `seconds`, and return the number of each pair.

        The returned array is valid until the next call.
        """
        self.block.reserve(12 * count)
        ids = self.block.u32s
        if self.hashed:
            joined = ids + count
            for i in range(count):
                joined[2 * i], joined[2 * i + 1] = firsts[i], seconds[i]
            self.keys.intern_fixed(self.block.u8s + 4 * count, 8, count, ids)
            for i in range(count):
                if unlikely(ids[i] == self.size):
                    self.append(firsts[i], seconds[i])
            return ids
        grid, shift = self.grid.u32s, self.shift
        if self.grid.capacity > CACHE_BYTES:
            for i in range(count):
                prefetch(grid + (firsts[i] << shift | seconds[i]))
        for i in range(count):
            place = grid + (firsts[i] << shift | seconds[i])
            if unlikely(place[0] == 0):
                place[0] = self.append(firsts[i], seconds[i])
            ids[i] = place[0]
        return ids

    def drop_index(self) -> cython.int:
        """Free the index and keep `members`. The next `fit` builds the index again."""
        self.shift, self.grid_rows, self.hashed = -1, 0, False
        self.grid.release()
        return self.keys.clear()

    def clear(self) -> cython.int:
        """Forget every pair."""
        self.size = 1
        return self.drop_index()
