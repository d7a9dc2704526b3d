"""A `Bitmap` is a set of a block's cells. It lists them, and `count_before` (in bitmap.pxd) counts them in one step."""

# build: also for AVX2

import cython
from cython.cimports.byte_lanes import matches
from cython.cimports.stream_priors.kernels.base.bits import U8s, U32s, i64, low_bits, popcount, u32, u64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.positions import fill_bit_positions, write_positions
from cython.cimports.stream_priors.kernels.count.bitmap import Word, Words

BIT_POSITIONS = cython.declare(u32[8 * 256])
fill_bit_positions(BIT_POSITIONS)


class Bitmap:
    def __init__(self) -> None:
        self.word_memory, self.position_memory = Buffer(), Buffer()

    def fill(self, flags: U8s, cells: i64) -> cython.int:
        """Become the set of those of `cells` cells whose byte in `flags` is 1. The bytes must be in a Buffer."""
        last: i64 = cells // 64
        self.word_memory.reserve(cython.sizeof(Word) * (last + 1))
        self.words = words = cython.cast(Words, self.word_memory.u8s)
        count: i64 = 0
        for word in range(last + 1):
            bits: u64 = matches(flags + 64 * word, 1)
            if word == last:
                bits &= low_bits(cells % 64)
            words[word].bits, words[word].before = bits, count
            count += popcount(bits)
        self.cells, self.count = cells, count
        return 0

    def list_cells(self) -> U32s:
        """Return the positions of the cells in the set, in order, and after them the size of the block."""
        self.position_memory.reserve(4 * (self.count + 1))
        positions, words = self.position_memory.u32s, self.words
        for word in range(self.cells // 64 + 1):
            write_positions(words[word].bits, BIT_POSITIONS, 64 * word, positions + words[word].before)
        positions[self.count] = self.cells
        return positions
