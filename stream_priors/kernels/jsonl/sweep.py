"""Reads all the lines of a batch side by side, a member at a time. This is the fast path for JSON Lines.

It expects the members of the line last parsed. Within a line each step must wait for the one before, but lines do not
wait for each other, so the processor overlaps them. A line that has other members, or a value that does not fit its
column's run, is given up and left to the parser.
"""

# build: also for AVX2

import cython
from cython.cimports.libc.string import memcmp
from cython.cimports.stream_priors.kernels.base.bits import Bytes, i64, u8, unlikely
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.jsonl.lines import Lines
from cython.cimports.stream_priors.kernels.jsonl.parser import ROOT, Member, Parser, starts_as
from cython.cimports.stream_priors.kernels.jsonl.sweep import Cursors
from cython.cimports.stream_priors.kernels.jsonl.tokens import FLOAT, INTEGER, skip_scalar, skip_value
from cython.cimports.stream_priors.kernels.jsonl.values import Values, text_of


class Sweep:
    """A cursor for each line of the batch. Each step moves them all on, or gives up the lines that differ."""

    def __init__(self, lines: Lines, parser: Parser) -> None:
        self.lines, self.parser, self.cursor_memory, self.nowhere = lines, parser, Buffer(), Buffer()
        self.nowhere.reserve_zeroed(1)

    def read(self) -> cython.bint:
        """Sweep the batch, and write each column's swept cells, one for each line.

        Returns False if lines like the one last parsed cannot be swept, as when a column holds lists.
        """
        data, ends, count = self.lines.data, self.lines.ends.u32s, self.lines.count
        self.batch.batch, self.batch.quotes, self.batch.end = data, self.lines.quotes.i64s, data + ends[count - 1]
        self.cursor_memory.reserve(cython.sizeof(Bytes) * count)
        self.cursors = cursors = cython.cast(Cursors, self.cursor_memory.u8s)
        cursors[0] = data
        for line in range(1, count):
            cursors[line] = data + ends[line - 1] + 1
        return self.read_object(ROOT)

    def find_unswept(self, first: i64) -> i64:
        """Return the first line from `first` that was not read exactly to its end, or else the number of lines.

        Such a line was given up, or has a string that ran on past its end.
        """
        data, ends, cursors = self.lines.data, self.lines.ends.u32s, self.cursors
        for line in range(first, self.lines.count):
            at, end = cursors[line], data + ends[line]
            if unlikely(at != end) and (at + 1 != end or at[0] != ord("\r")):
                return line
        return self.lines.count

    def read_object(self, parent: i64) -> cython.bint:
        """Read the object that is the value of member `parent`, in every line. Return False if it cannot be swept."""
        members, links = self.parser.members, self.parser.links
        for index in range(members[parent].first_link, members[parent].end_link):
            if links[index].is_leaf or cython.cast(Values, links[index].values).run_depth:
                return False
            cython.cast(Values, links[index].values).sweep_nulls(self.lines.count)
        id: i64 = members[parent].inner
        for _ in range(self.parser.texts.size):  # a bound, since equal keys can make the members a ring
            if not id:
                break
            member = members + id
            link, link_count = links + member.first_link, member.end_link - member.first_link
            if member.size > 16:
                self.check_long_text(self.parser.texts.key(id).at + 8, member.size)
            if member.closes:
                self.skip_texts(member[0])
                return True
            if not member.is_watched:
                self.skip_members(member[0])
            elif link_count == 1 and link.is_leaf:
                self.read_members(member[0], cython.cast(Values, link.values))
            else:
                self.skip_texts(member[0])
                if not self.read_object(id):
                    break
            id = member.next
        return False

    def check_long_text(self, text: Bytes, size: i64) -> cython.int:
        """Give up the lines whose cursor is not at the `size` bytes of `text`. Other steps compare only 16 bytes."""
        for line in range(self.lines.count):
            at = self.cursors[line]
            if at != self.nowhere.u8s and (size > self.batch.end - at or memcmp(at, text, size)):
                self.cursors[line] = self.nowhere.u8s
        return 0

    def skip_texts(self, member: Member) -> cython.int:
        """Move each cursor past the text of `member`, but not past its value."""
        cursors, nowhere = self.cursors, self.nowhere.u8s
        for line in range(self.lines.count):
            if unlikely(not starts_as(cursors[line], cython.address(member))):
                cursors[line] = nowhere
            else:
                cursors[line] += member.size
        return 0

    def skip_members(self, member: Member) -> cython.int:
        """Move each cursor past the text of `member` and its value."""
        batch, cursors = self.batch, self.cursors
        kind: u8 = 0
        for line in range(self.lines.count):
            if unlikely(not starts_as(cursors[line], cython.address(member))):
                cursors[line] = self.nowhere.u8s
                continue
            end = skip_scalar(cython.address(batch), cursors[line] + member.size, cython.address(kind))
            if unlikely(not end):
                end = skip_value(cython.address(self.batch), cursors[line] + member.size, 1)
                end = end if end else self.nowhere.u8s
            cursors[line] = end
        return 0

    def read_members(self, member: Member, values: Values) -> cython.int:
        """Move each cursor past the text of `member` and its scalar, and write that to the swept cells of `values`."""
        batch, cursors, spans, kinds = self.batch, self.cursors, values.swept_spans.spans, values.swept_kinds.u8s
        fitting: u8 = values.run_kind | (INTEGER if values.run_kind == FLOAT and not values.has_integers else 0)
        kind: u8 = 0
        for line in range(self.lines.count):
            if unlikely(not starts_as(cursors[line], cython.address(member))):
                cursors[line] = self.nowhere.u8s
                continue
            at = cursors[line] + member.size
            end = skip_scalar(cython.address(batch), at, cython.address(kind))
            if unlikely(not end or kind & ~fitting):
                cursors[line] = self.nowhere.u8s
            else:
                spans[line], kinds[line], cursors[line] = text_of(at, end, kind), kind, end
        return 0
