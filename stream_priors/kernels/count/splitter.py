"""A `Splitter` turns a column of single values into lists. Text is cut at a separator, or read as the list it spells.

Lists are spelled with literals, as by pandas, NumPy and JSON (`['a', 'b']`, `(1, 2)`, `[3 0 7]`), or with bare words,
as by Postgres, Spark and DuckDB (`{a,b}`, `[a, b]`). Of nested lists, the items are given end to end.
"""

import re

import cython
from cython.cimports.libc.string import memchr, memcmp
from cython.cimports.stream_priors.kernels.base.bits import (
    PADDING,
    CursorRef,
    Span,
    copy_of,
    cursor_over,
    i64,
    span_of,
    trim,
    u8,
    u32,
)
from cython.cimports.stream_priors.kernels.base.buffer import Buffer
from cython.cimports.stream_priors.kernels.base.keys import Keys
from cython.cimports.stream_priors.kernels.count.column import (
    NO_ITEM,
    NO_LIST,
    STARTS_ROW,
    UNREADABLE,
    WHOLE_CELL,
    Column,
    code_of,
    entry_of,
)
from cython.cimports.stream_priors.kernels.count.splitter import BRACKET_DISTANCE, Parsed, is_number, is_word

# Its groups are a run of UTF-16 escapes, an escaped code point, and any other escaped character.
ESCAPE = rb"(?s)((?:\\u[0-9a-fA-F]{4})+)|\\(x[0-9a-fA-F]{2}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|\\(.)"
CONTROLS = {b"n": b"\n", b"t": b"\t", b"r": b"\r", b"b": b"\b", b"f": b"\f"}


def unescape(match: re.Match[bytes]) -> bytes:
    """Return the UTF-8 bytes that a `match` of ESCAPE stands for."""
    units, code, character = match.groups()
    if character:
        return CONTROLS.get(character, character)
    if code:
        return chr(int(code[1:], 16)).encode(errors="surrogatepass")
    text = bytes.fromhex(units.replace(b"\\u", b"").decode()).decode("utf-16-be", "surrogatepass")
    return text.encode(errors="surrogatepass")


def is_null(text: Span) -> cython.bint:
    """Return whether `text` is one of the ways that a list literal writes a missing item."""
    if text.size == 3:
        return is_word(text, b"nan") or is_word(text, b"NaN")
    return is_word(text, b"None") or is_word(text, b"null") or is_word(text, b"NULL") or is_word(text, b"<NA>")


def is_boolean(text: Span) -> cython.bint:
    return is_word(text, b"True") or is_word(text, b"False") or is_word(text, b"true") or is_word(text, b"false")


class Splitter(Column):
    """A list column that is made from the column `text`.

    A value that is not text, or has no `separator` in it and spells no list, is a list of one.
    """

    def __init__(self, text: Column, is_text: cython.bint, separator: bytes) -> None:
        self.text, self.is_text, self.separator_bytes, self.is_list = text, is_text, separator, True
        self.separator = span_of(separator, len(separator))
        self.takes_words = separator in (b"", b",")  # beside another separator, [CLS] is a label
        self.piece_memory, self.code_memory, self.mark_memory = Buffer(1), Buffer(1), Buffer(1)
        self.escaped, self.unescaped_spans = Keys(), Buffer()
        self.unescaped: list[bytes] = []

    def available(self) -> i64:
        return self.text.available()

    def take(self, rows: i64) -> cython.int:
        self.text.take(rows)
        self.cells = self.entries = 0
        if self.escaped.footprint() > 1 << 22:
            with cython.gil:
                self.escaped, self.unescaped = Keys(), []
        for row in range(rows):
            code, first = code_of(self.text, row), self.cells
            self.read_cell(span_of(cython.NULL, 0) if code == self.text.entries else entry_of(self.text, code))
            marks = self.mark_memory.u8s
            marks[first] |= STARTS_ROW
        self.spans, self.marks, self.codes = self.piece_memory.spans, self.mark_memory.u8s, self.code_memory.u32s
        if self.entries < self.cells:  # some cells are null, and their code is now known
            for cell in range(self.cells):
                self.codes[cell] = min(self.codes[cell], cython.cast(u32, self.entries))
        self.rows, self.edition = rows, self.edition + 1
        return 0

    def describe_error(self, cell: i64) -> str:
        text = copy_of(self.spans[self.codes[cell]]).decode(errors="replace")
        shown = repr(text[:60])
        if len(text) > 60:
            shown += "..."
        if "..." in text:
            return f"the list {shown} has '...' in place of some items; write it in full, as with .tolist()"
        return f"{shown} starts like a list, but is not a whole list of plain values"

    def read_cell(self, cell: Span) -> cython.int:
        """Append the items of one `cell` of the source, or else one marked cell that says why it has none."""
        if cell.size == 0:
            return self.append(cell, NO_LIST)
        if not self.is_text:
            return self.append(cell, WHOLE_CELL)
        if is_word(cell, b"set()") or is_word(cell, b"()"):
            return self.append(span_of(cython.NULL, 0), NO_ITEM)
        if cell.at[0] in b"[{" or (cell.at[0] == b"(" and memchr(cell.at, b",", cell.size)):
            is_bracket: cython.bint = cell.at[0] != b"("  # many a label starts with a parenthesis
            first, entries = self.cells, self.entries
            parsed = self.parse(cell, False)
            if parsed == Parsed.NOT_A_LIST and is_bracket and (self.takes_words or cell.at[0] == b"{"):
                self.cells, self.entries = first, entries
                parsed = self.parse(cell, True)
            if parsed == Parsed.A_LIST:
                return self.append(span_of(cython.NULL, 0), NO_ITEM) if self.cells == first else 0
            self.cells, self.entries = first, entries
            if parsed == Parsed.CUT_SHORT or (is_bracket and self.separator.size == 0):
                return self.append(cell, UNREADABLE)
        return self.split(cell) if self.separator.size else self.append(cell, WHOLE_CELL)

    def split(self, cell: Span) -> cython.int:
        """Cut `cell` at each separator, and append the pieces without the spaces around them."""
        start, at, last = cell.at, cell.at, cell.at + cell.size - self.separator.size
        first_byte, rest = self.separator.at[0], self.separator.size - 1
        while at <= last:
            if at[0] == first_byte and (rest == 0 or memcmp(at + 1, self.separator.at + 1, rest) == 0):
                self.append(trim(span_of(start, at - start)), 0)
                start = at = at + 1 + rest
            else:
                at += 1
        return self.append(trim(span_of(start, cell.at + cell.size - start)), WHOLE_CELL if start == cell.at else 0)

    def parse(self, cell: Span, has_words: cython.bint) -> cython.int:
        """Append the items of a `cell` that starts with a bracket, and return a `Parsed`.

        The items are bare words if `has_words`, and otherwise literals. Unless it returns A_LIST, the caller must
        discard them.
        """
        cursor = cursor_over(cell.at, cell.size)
        opener: u8 = cell.at[0]
        closer: u8 = ord(")") if opener == b"(" else opener + BRACKET_DISTANCE
        spaces_separate: cython.bint = opener == b"[" and not has_words
        expects_item: cython.bint = True
        depth: i64 = 0
        while cursor.at < cursor.end and not cursor.failed:
            byte = cursor.at[0]
            if byte <= ord(" ") or byte == b",":
                expects_item |= byte == b"," or spaces_separate
                cursor.at += 1
            elif byte == closer:
                cursor.at, depth, expects_item = cursor.at + 1, depth - 1, False
                if depth == 0:
                    is_whole: cython.bint = trim(span_of(cursor.at, cursor.end - cursor.at)).size == 0
                    return Parsed.A_LIST if is_whole else Parsed.NOT_A_LIST
            elif not expects_item:
                break
            elif byte == opener:
                cursor.at, depth = cursor.at + 1, depth + 1
            elif spaces_separate and is_word(span_of(cursor.at, min(cursor.end - cursor.at, 3)), b"..."):
                return Parsed.CUT_SHORT
            else:
                expects_item = False
                if has_words:
                    self.read_word(cython.address(cursor), opener)
                else:
                    self.read_literal(cython.address(cursor), True)
        return Parsed.NOT_A_LIST

    def read_literal(self, cursor: CursorRef, may_be_call: cython.bint) -> cython.int:
        """Read a string, number, null or boolean from `cursor` and append it, or else fail the cursor.

        With `may_be_call`, the literal may be wrapped in a NumPy type, as in `np.int64(3)`.
        """
        start = cursor.at
        while cursor.at < cursor.end and cursor.at[0] > ord(" ") and cursor.at[0] not in b",]}()'\"":
            cursor.at += 1
        text = span_of(start, cursor.at - start)
        after: u8 = cursor.at[0] if cursor.at < cursor.end else 0
        if after in b"'\"" and (text.size == 0 or is_word(text, b"b") or is_word(text, b"u")):
            return self.read_quoted(cursor)
        if is_number(text):
            text.size -= text.at[text.size - 1] == b"."  # NumPy writes 1.0 as 1.
        elif after == b"(" and may_be_call and is_word(span_of(start, min(text.size, 3)), b"np."):  # np.int64(3)
            cursor.at += 1
            self.read_literal(cursor, False)
            cursor.failed |= cursor.at == cursor.end or cursor.at[0] != b")"
            cursor.at += not cursor.failed
            return 0
        elif is_null(text):
            text.size = 0
        else:
            cursor.failed = not is_boolean(text)
        return self.append(text, 0)

    def read_word(self, cursor: CursorRef, opener: u8) -> cython.int:
        """Read a bare or quoted word from `cursor`, in a list that began with `opener`, and append it.

        Between braces, only double quotes are special, as in Postgres.
        """
        start = cursor.at
        if start[0] == b'"' or (start[0] == b"'" and opener == b"["):
            return self.read_quoted(cursor)
        while cursor.at < cursor.end and cursor.at[0] != b"," and cursor.at[0] != opener + BRACKET_DISTANCE:
            cursor.failed |= cursor.at[0] == opener or cursor.at[0] == b"{"
            cursor.at += 1
        text = trim(span_of(start, cursor.at - start))
        if is_word(text, b"NULL") or (opener == b"[" and is_word(text, b"null")):
            text.size = 0
        return self.append(text, 0)

    def read_quoted(self, cursor: CursorRef) -> cython.int:
        """Read a quoted string from `cursor` and append it, unescaped. Fail the cursor if it is not closed."""
        quote, start, at = cursor.at[0], cursor.at + 1, cursor.at + 1
        while at < cursor.end and at[0] != quote:
            at += 2 if at[0] == b"\\" else 1
        cursor.failed = at >= cursor.end
        if cursor.failed:
            return 0
        text, cursor.at = span_of(start, at - start), at + 1
        if memchr(start, b"\\", text.size):
            known = self.escaped.size
            id = self.escaped.intern(text)
            if id == known:
                with cython.gil:
                    self.keep_unescaped(id, copy_of(text))
            text = self.unescaped_spans.spans[id]
        return self.append(text, 0)

    def keep_unescaped(self, id: i64, text: bytes) -> cython.int:
        """Unescape `text`, and store the result at `id` in `unescaped_spans`."""
        padded: bytes = re.sub(ESCAPE, unescape, text) + bytes(PADDING)
        self.unescaped.append(padded)
        self.unescaped_spans.reserve(cython.sizeof(Span) * (id + 1))
        self.unescaped_spans.spans[id] = span_of(padded, len(padded) - PADDING)
        return 0

    def append(self, piece: Span, mark: u8) -> cython.int:
        """Add a cell with this `mark` to the block. An empty `piece` is null."""
        if self.cells >= self.mark_memory.capacity - 1:
            self.mark_memory.reserve(self.cells + 1024)
            self.code_memory.reserve(4 * self.mark_memory.capacity)
            self.piece_memory.reserve(cython.sizeof(Span) * self.mark_memory.capacity)
        self.piece_memory.spans[self.entries] = piece
        self.code_memory.u32s[self.cells] = self.entries if piece.size else ~0  # null's code is not yet known
        self.mark_memory.u8s[self.cells] = mark
        self.cells, self.entries = self.cells + 1, self.entries + (piece.size != 0)
        return 0
