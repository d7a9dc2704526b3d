"""Checks that a line is one JSON object, and hands each wanted value to its column.

Lines nearly always have the same keys in the same order. So the parser remembers which member came after which, and
a line that is like the last costs one comparison for each key. Only text that is not expected is parsed and looked up,
and only a key that is new goes to Python, which says what columns it leads to.

An object first gives null to each column inside it, and a member then takes that back and gives its own value. So an
absent key is null, and of two equal keys the last one counts, as in `json.loads`.
"""

from collections.abc import Sequence
from typing import Protocol

import cython
from cython.cimports.cpython.sequence import PySequence_Fast_ITEMS
from cython.cimports.libc.string import memcmp, memset
from cython.cimports.stream_priors.kernels.base.bits import Bytes, i64, load, low_bits, span_of, u8, u64, unlikely
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.fast_paths import fast_paths_on
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.jsonl.parser import ROOT, Link, Links, Member, Members, starts_as
from cython.cimports.stream_priors.kernels.jsonl.tokens import (
    DEEPEST,
    OBJECT,
    LineRef,
    skip_key,
    skip_scalar,
    skip_spaces,
    skip_value,
)
from cython.cimports.stream_priors.kernels.jsonl.values import Values, append_cell

MOST_TEXT_BYTES = cython.declare(i64, 1 << 20)  # a limit is needed, since each line may have keys of its own


class Finder(Protocol):
    """Tells the parser what each key leads to."""

    def find(self, outer: tuple[str, ...], key: bytes) -> tuple[tuple[str, ...], bool, list[tuple[int, bool]]]:
        """Look up `key`, which still has its quotes, in the object at the path `outer`.

        Returns its path, whether it is watched, and the columns that it leads to. Each of those is a column's index,
        and whether the column is the key's value itself.
        """


class Parser:
    """Parses lines into `columns`, and remembers the members that it meets (see parser.pxd)."""

    def __init__(self, columns: tuple[Values, ...], finder: Finder) -> None:
        self.columns, self.column_items, self.finder = columns, PySequence_Fast_ITEMS(columns), finder
        self.member_memory, self.link_memory, self.scratch = Buffer(), Buffer(), Buffer()
        self.forget_members()

    def start_batch(self) -> cython.int:
        """Forget the members if their texts have grown too large."""
        if self.texts.footprint() > MOST_TEXT_BYTES:
            with cython.gil:
                self.forget_members()
        return 0

    def forget_members(self) -> cython.int:
        """Drop every member but ROOT, which is linked to all the columns."""
        self.texts, self.link_count = Keys(), 0
        self.paths: list[Sequence[str]] = [(), ()]  # for id 0, which is no member, and for ROOT
        self.member_memory.reserve(2 * cython.sizeof(Member))
        self.members = cython.cast(Members, self.member_memory.u8s)
        memset(self.members, 0, 2 * cython.sizeof(Member))
        self.members[0].words[0] = 1  # under an empty mask, so that id 0 matches no text
        self.texts.intern(span_of(self.member_memory.u8s, 1))  # takes the id of ROOT, with a key that no member has
        return self.add_links(ROOT, 0, [(column, False) for column in range(len(self.columns))])

    def parse_object(self, line: LineRef, at: Bytes, parent: i64, lists: i64, depth: i64) -> Bytes:
        """Parse the object at `at`, which is the value of the member `parent`, and append to the columns inside it.

        The object is inside `lists` arrays, and `depth` arrays and objects. Returns its end, or NULL if it is
        malformed.
        """
        for index in range(self.members[parent].first_link, self.members[parent].end_link):
            link = self.links + index
            link.cells, link.depth = cython.cast(Values, link.values).cells, cython.cast(Values, link.values).depth
            append_cell(cython.cast(Values, link.values), at, at, OBJECT if link.is_leaf else 0)
        kind: u8 = 0
        previous: i64 = 0
        id: i64 = self.members[parent].inner
        while True:
            if unlikely(not self.is_at(line, at, id)):
                id = self.look_up(line, at, parent, previous)
                if not id:
                    return cython.NULL
            member = self.members + id
            at += member.size
            if member.closes:
                return at
            end = skip_scalar(line, at, cython.address(kind))
            if not member.is_watched:
                at = end if end else skip_value(line, at, depth + 1)
            else:
                # Take back what the columns have had since this object opened: a null, or an equal key's value.
                for index in range(member.first_link, member.end_link):
                    link = self.links + self.links[index].outer
                    cython.cast(Values, link.values).cells = link.cells
                    cython.cast(Values, link.values).depth = link.depth
                if end:
                    self.append_scalar(id, at, end, kind)
                at = end if end else self.parse_value(line, at, id, lists, depth + 1)
            if unlikely(not at):
                return at
            previous, id = id, self.members[id].next

    def parse_value(self, line: LineRef, at: Bytes, id: i64, lists: i64, depth: i64) -> Bytes:
        """Parse any value of the watched member `id`, and append to its columns, as `parse_object` does.

        Arrays are flattened, whatever their depth.
        """
        kind: u8 = 0
        at = skip_spaces(at)
        if depth > DEEPEST:
            return cython.NULL
        if at[0] == ord("{"):
            return self.parse_object(line, at, id, lists, depth)
        if at[0] != ord("["):
            end = skip_scalar(line, at, cython.address(kind))
            if end:
                self.append_scalar(id, at, end, kind)
            return end
        for index in range(self.members[id].first_link, self.members[id].end_link):
            values = self.links[index].values
            cython.cast(Values, values).depth = max(cython.cast(Values, values).depth, lists + 1)
        at = skip_spaces(at + 1)
        if at[0] == ord("]"):
            return at + 1
        while True:
            end = skip_scalar(line, at, cython.address(kind))
            if end:
                self.append_scalar(id, at, end, kind)
            at = end if end else self.parse_value(line, at, id, lists + 1, depth + 1)
            if not at:
                return at
            at = skip_spaces(at)
            if at[0] != ord(","):
                return at + 1 if at[0] == ord("]") else cython.NULL
            at = skip_spaces(at + 1)

    def is_at(self, line: LineRef, at: Bytes, id: i64) -> cython.bint:
        """Return whether the whole text of member `id` is at `at`."""
        member = self.members + id
        if not starts_as(at, member):
            return False
        return member.size <= 16 or (
            member.size <= line.end - at and memcmp(at, self.texts.key(id).at + 8, member.size) == 0
        )

    def append_scalar(self, id: i64, at: Bytes, end: Bytes, kind: u8) -> cython.int:
        """Append the scalar from `at` to `end` to the columns of member `id`.

        A scalar has no keys, so it is null to the columns that would lie inside it.
        """
        for index in range(self.members[id].first_link, self.members[id].end_link):
            link = self.links + index
            append_cell(cython.cast(Values, link.values), at, end if link.is_leaf else at, kind if link.is_leaf else 0)
        return 0

    def look_up(self, line: LineRef, at: Bytes, parent: i64, previous: i64) -> i64:
        """Return the id of the member at `at`, adding it if it is new; 0 if the text is malformed.

        From now on it is expected after the member `previous`, or first in the value of `parent` if `previous` is 0.
        """
        end = skip_key(line, at, ord(",") if previous else ord("{"))
        if not end:
            return 0
        size, known = self.scratch.put(8, at, end - at), self.texts.size
        self.scratch.i64s[0] = parent
        id = self.texts.intern(span_of(self.scratch.u8s, size))
        if id == known:
            with cython.gil:
                self.add_member(parent, at, end - at)
        if fast_paths_on():
            if previous:
                self.members[previous].next = id
            else:
                self.members[parent].inner = id
        return id

    def add_member(self, parent: i64, at: Bytes, size: i64) -> cython.int:
        """Add a member of `parent`, whose text is the `size` bytes at `at`, and ask the finder what it leads to."""
        id: i64 = len(self.paths)
        self.member_memory.reserve((id + 1) * cython.sizeof(Member))
        self.members = cython.cast(Members, self.member_memory.u8s)
        member = self.members + id
        member.size, member.closes, member.inner, member.next = size, at[size - 1] == ord("}"), 0, 0
        for i in range(2):
            member.masks[i] = low_bits(8 * max(size - 8 * i, 0)) if size < 8 * (i + 1) else ~cython.cast(u64, 0)
            member.words[i] = load(at + 8 * i) & member.masks[i]
        text: bytes = at[:size]
        path: Sequence[str] = ()
        found: Sequence[tuple[int, bool]] = ()
        member.is_watched = False
        if not member.closes:
            key = text[text.index(b'"') : text.rindex(b'"') + 1]
            path, member.is_watched, found = self.finder.find(self.paths[parent], key)
        self.paths.append(path)
        return self.add_links(id, parent, found)

    def add_links(self, id: i64, parent: i64, found: Sequence[tuple[int, bool]]) -> cython.int:
        """Link member `id` of `parent` to the columns in `found`, which are as `Finder.find` gives them."""
        self.link_memory.reserve((self.link_count + len(found)) * cython.sizeof(Link))
        self.links = cython.cast(Links, self.link_memory.u8s)
        self.members[id].first_link = self.link_count
        for column, is_leaf in found:
            link = self.links + self.link_count
            link.values, link.is_leaf, link.outer = self.column_items[column], is_leaf, 0
            for outer in range(self.members[parent].first_link, self.members[parent].end_link):
                if self.links[outer].values == link.values:
                    link.outer = outer
            self.link_count += 1
        self.members[id].end_link = self.link_count
        return 0
