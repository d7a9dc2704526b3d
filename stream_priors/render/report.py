"""Defines `Report`, which every output format reads, and formats the labels and numbers that people see.

`estimate.py`, `comparison.py`, `check.py` and `correction.py` each implement a report. `output.py` writes one.
"""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from heapq import nlargest
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TextIO
from unicodedata import category

from stream_priors.errors import UsageError
from stream_priors.messages import Text
from stream_priors.model.columns import Columns
from stream_priors.model.counts import ColumnInfo, CountTable, Key, Label
from stream_priors.rules.class_names import find_class_name
from stream_priors.rules.values import spell_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

JOINERS = "\u200c\u200d"  # invisible, but part of Persian words and of emoji


class Report(Protocol):
    """The outcome of a command, in each of the shapes that the output formats need."""

    def make_view(self, top: int) -> View:
        """Return the tables for people to read, with at most `top` classes or groups in each, or all if it is 0."""

    def make_document(self) -> Mapping[str, Any]:
        """Return the members of the JSON object. A long list of objects is given as `JsonObjects`."""

    def make_rows(self) -> Iterable[Columns]:
        """Return the rows for CSV, Parquet and frames, in at least one batch."""

    def draw_picture(self) -> Figure:
        """Return the report's charts. Matplotlib is imported only now."""


class Section(NamedTuple):
    """A run of rows in a table, with an optional title above it and an optional note below it."""

    title: str
    rows: Sequence[Sequence[str]]
    bars: Sequence[float] = ()  # from 0 to 1, aligned with `rows`
    note: str = ""


class TextTable(NamedTuple):
    """A table whose cells are already text."""

    header: Sequence[str]
    text_columns: Sequence[int]  # aligned left, and cut to fit; the others hold numbers
    sections: Sequence[Section]
    optional_columns: int = 0  # how many of the last columns a narrow terminal may leave out


class View(NamedTuple):
    """What people read of a report. Its text is not escaped: a terminal and a page each do that in their own way."""

    tables: Sequence[TextTable]
    footer: Sequence[str]
    verdict: str = ""  # the last line on a terminal, and the first on a page
    warnings: Sequence[Text] = ()  # for a page; on a terminal they go to stderr
    is_alarm: bool = False

    @property
    def closing_lines(self) -> list[str]:
        """The lines below the tables: the footer, and then the verdict if there is one."""
        return [*self.footer, self.verdict] if self.verdict else list(self.footer)


def rank_by_size(sizes: Sequence[float], top: int) -> list[int]:
    """Return the positions of the `top` largest sizes (all if `top` is 0), largest first. Ties keep their order."""
    return nlargest(top or len(sizes), range(len(sizes)), key=sizes.__getitem__)


def weigh_changes(before: Sequence[float | None], after: Sequence[float | None], drifted: Sequence[int]) -> list[float]:
    """Return a size to rank each change by: the larger of its two shares, plus 2 to put it first if it drifted."""
    return [
        max(old or 0, new or 0) + (2 if has_drifted else 0)
        for old, new, has_drifted in zip(before, after, drifted, strict=True)
    ]


def refuse_output_names(keys: Sequence[str], columns: Collection[str], *, in_sql: bool = False) -> None:
    """Raise if a group key has the name of one of the output's other columns. In SQL, names ignore case."""
    for key in keys:
        name = key.lower() if in_sql else key
        if name in columns:
            advice = "rename that column" if in_sql else "rename that column, or use JSON"
            raise UsageError(f"the group key {key!r} has the name of an output column; {advice}")


def format_class(table: CountTable, position: int) -> str:
    """Return the text for the class at `position` in the table's labels."""
    return format_with_class_name(table.label_info, table.labels[position])


def format_key_value(table: CountTable, key: str, value: Label | None) -> str:
    """Return the text for one value of the group column `key`."""
    return format_with_class_name(table.key_info[key], value)


def format_with_class_name(info: ColumnInfo, value: Label | None) -> str:
    """Return the text for a label or a key's value, followed by its class name if it has one."""
    name = find_class_name(info, value)
    return f"{format_label(value)} ({name})" if name else format_label(value)


def format_key(table: CountTable, key: Key) -> str:
    """Return a group's key as text, such as "region = eu, year = 2026"."""
    return ", ".join(f"{name} = {format_key_value(table, name, value)}" for name, value in key.items())


def format_label(label: Label | None) -> str:
    """Return a label as text, in quotes if it is empty, has a space at either end or could pass for a missing value."""
    if label is None:
        return "(missing)"
    text = spell_label(label)
    return f'"{text}"' if text in ("", "(missing)") or " " in (text[0], text[-1]) else text


def format_share(value: float | None) -> str:
    """Return a share with four decimals, or with the digits that tell a rare class from 0 and a common one from 1."""
    if value is None:
        return "-"
    if 0 < value < 0.001:
        return f"{value:.2e}"
    texts = (f"{value:.{digits}f}" for digits in range(4, 18))
    return next(text for text in texts if text.startswith("0") or value >= 1)


def format_interval(lower: float | None, upper: float | None) -> str:
    return "-" if lower is None else f"{format_share(lower)} - {format_share(upper)}"


def format_amount(value: float | None) -> str:
    """Return a weight or a ratio as text, with a precision that suits its size."""
    if value is None:
        return "-"
    if value >= 1e15 or 0 < value < 0.01:
        return f"{value:.2e}"
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3f}"


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return text such as "1 row" or "1,200 rows". The plural adds an "s" unless it is given."""
    if count == 1:
        return f"1 {singular}"
    return f"{count:,} {plural or singular + 's'}"


def format_omitted(count: int, singular: str, plural: str = "") -> str:
    """Return a note such as "... and 3 more rows", or empty text if nothing was left out."""
    if not count:
        return ""
    return "... and " + format_count(count, f"more {singular}", f"more {plural}" if plural else "")


class Screen(NamedTuple):
    """The limits of the terminal or file that a table is written to."""

    top: int = 40  # the most classes to show; 0 for all
    width: int | None = None  # None where lines may be as long as they need
    encoding: str = "utf-8"

    def can_show(self, text: str) -> bool:
        return escape_text(text, self.encoding) == text


def terminal_width(stream: TextIO | None) -> int | None:
    """Return $COLUMNS if it is set, or else the width of the stream's terminal, or None if it is no terminal."""
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return int(columns)
    if stream and stream.isatty():
        return os.get_terminal_size(stream.fileno()).columns or 80
    return None


def escape_text(text: str, encoding: str = "utf-8") -> str:
    """Escape the characters that could move the cursor, reverse the direction of the line or fail to encode."""
    if not text.isprintable():
        text = "".join([ascii(character)[1:-1] if is_control(character) else character for character in text])
    return text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)


def is_control(character: str) -> bool:
    return category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") and character not in JOINERS


def display_width(text: str) -> int:
    """Return how many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fit_text(text: str, width: int, align_right: bool = False) -> str:
    """Pad or shorten text to `width` columns. The middle is cut, because long labels often differ only at one end."""
    if display_width(text) > width:
        for kept in range(max(width - 3, 0), -1, -1):  # a wide character takes two columns, so fewer may fit
            tail = kept // 2
            shortened = text[: kept - tail] + "..." + text[len(text) - tail :]
            if display_width(shortened) <= width:
                break
        text = shortened
    padding = " " * (width - display_width(text))
    return padding + text if align_right else text + padding
