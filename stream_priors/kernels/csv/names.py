"""Compares cells with a short list of texts: the names in a header, which may recur as a row, or spellings of null."""

import cython
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.base.bits import Span, i64, u64
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.csv.names import to_lower


class Names:
    """A list of texts that can be searched without the GIL."""

    def __init__(self, names: tuple[bytes, ...]) -> None:
        self.size, self.text, self.ends = len(names), Buffer(1), Buffer(8 * (len(names) + 1))
        self.ends.i64s[0] = 0
        for i in range(self.size):
            name: bytes = names[i]
            self.ends.i64s[i + 1] = self.text.put(self.ends.i64s[i], name, len(name))
            self.lengths |= cython.cast(u64, 1) << (len(name) & 63)

    def has_at(self, position: i64, text: Span) -> cython.bint:
        """Return whether `text` is the name at `position`. Past the last name, only empty text matches."""
        if position >= self.size:
            return text.size == 0
        start, end = self.ends.i64s[position], self.ends.i64s[position + 1]
        return text.size == end - start and (start == end or memcmp(text.at, self.text.u8s + start, text.size) == 0)

    def has(self, text: Span) -> cython.bint:
        """Return whether `text` is exactly one of the names."""
        position: i64 = 0
        while position < self.size and not self.has_at(position, text):
            position += 1
        return position < self.size

    def find(self, text: Span) -> i64:
        """Return one more than the position of the name `text`, ignoring ASCII case; 0 if it is empty or no name."""
        if text.size <= 0 or not self.lengths >> (text.size & 63) & 1:
            return 0
        ends, names = self.ends.i64s, self.text.u8s
        for position in range(self.size):
            if ends[position + 1] - ends[position] == text.size:
                same: i64 = 0
                while same < text.size and to_lower(text.at[same]) == to_lower(names[ends[position] + same]):
                    same += 1
                if same == text.size:
                    return position + 1
        return 0
