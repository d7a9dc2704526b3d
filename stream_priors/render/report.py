"""What every command's answer offers to the output formats, and the words and numbers that people see in it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from heapq import nlargest
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TextIO
from unicodedata import category

from stream_priors.errors import UsageError
from stream_priors.messages import Text
from stream_priors.model.columns import Columns
from stream_priors.model.counts import ColumnInfo, CountTable, Key, Label
from stream_priors.rules.class_names import name_of_value
from stream_priors.rules.values import spell_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

JOINERS = "\u200c\u200d"  # invisible, but part of Persian words and of emoji


class Report(Protocol):
    def view(self, top: int) -> View:
        """For people, with at most `top` classes or groups in a table; 0 for all."""

    def document(self) -> Mapping[str, Any]:
        """The JSON's members. A long list of objects is given as Objects."""

    def rows(self) -> Iterable[Columns]:
        """For CSV, Parquet and frames, in at least one batch."""

    def picture(self) -> Figure: ...


class Section(NamedTuple):
    title: str
    rows: Sequence[Sequence[str]]
    bars: Sequence[float] = ()  # from 0 to 1, aligned with `rows`
    note: str = ""


class TextTable(NamedTuple):
    header: Sequence[str]
    text_columns: Sequence[int]  # aligned left, and cut to fit; the others hold numbers
    sections: Sequence[Section]
    optional: int = 0  # how many of the last columns a narrow terminal may leave out


class View(NamedTuple):
    """Its text is raw. A terminal and a page each escape it in their own way."""

    tables: Sequence[TextTable]
    footer: Sequence[str]
    verdict: str = ""  # the last line on a terminal, and the first on a page
    warnings: Sequence[Text] = ()  # for a page; on a terminal they go to stderr
    is_alarm: bool = False


def ranked(sizes: Sequence[float], top: int) -> list[int]:
    """The positions of the largest sizes, ties in their own order."""
    return nlargest(top or len(sizes), range(len(sizes)), key=sizes.__getitem__)


def refuse_output_names(by: Sequence[str], fields: Sequence[str]) -> None:
    for key in by:
        if key in fields:
            raise UsageError(f"the group key {key!r} has the name of an output column; rename that column, or use JSON")


def class_text(table: CountTable, position: int) -> str:
    return value_text(table.label_info, table.labels[position])


def key_value_text(table: CountTable, key: str, value: Label | None) -> str:
    return value_text(table.key_info[key], value)


def value_text(info: ColumnInfo, value: Label | None) -> str:
    """A label or a key's value, followed by its class name if it has one."""
    name = name_of_value(info, value)
    return f"{shown(value)} ({name})" if name else shown(value)


def key_text(table: CountTable, key: Key) -> str:
    return ", ".join(f"{name} = {key_value_text(table, name, value)}" for name, value in key.items())


def shown(label: Label | None) -> str:
    """Text that would be invisible, or pass for a missing value, is put in quotes."""
    if label is None:
        return "(missing)"
    text = spell_label(label)
    return f'"{text}"' if text in ("", "(missing)") or " " in (text[0], text[-1]) else text


def share(value: float | None) -> str:
    """Four decimals, or as many as tell a rare class from 0 and a common one from 1."""
    if value is None:
        return "-"
    if 0 < value < 0.001:
        return f"{value:.2e}"
    return next(text for digits in range(4, 18) if (text := f"{value:.{digits}f}")[0] == "0" or value >= 1)


def amount(value: float | None) -> str:
    if value is None:
        return "-"
    if value >= 1e15 or 0 < value < 0.01:
        return f"{value:.2e}"
    return f"{value:,.0f}" if value >= 1000 else f"{value:.3f}"


def plural(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def more(count: int, one: str, many: str = "") -> str:
    return f"... and {plural(count, f'more {one}', many and f'more {many}')}" if count else ""


class Screen(NamedTuple):
    """Where a table is going."""

    top: int = 40  # the most classes to show; 0 for all
    width: int | None = None  # None where lines may be as long as they need
    encoding: str = "utf-8"

    def can_show(self, text: str) -> bool:
        return escape_text(text, self.encoding) == text


def terminal_width(stream: TextIO | None) -> int | None:
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return int(columns)
    return (os.get_terminal_size(stream.fileno()).columns or 80) if stream and stream.isatty() else None


def escape_text(text: str, encoding: str = "utf-8") -> str:
    """Text in which nothing can move the cursor, turn the line around or fail to encode."""
    if not text.isprintable():
        text = "".join([ascii(mark)[1:-1] if is_control(mark) else mark for mark in text])
    return text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding)


def is_control(mark: str) -> bool:
    return category(mark) in ("Cc", "Cf", "Cs", "Zl", "Zp") and mark not in JOINERS


def cells(text: str) -> int:
    """How many columns of a terminal the text takes."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fitted(text: str, width: int, right: bool = False) -> str:
    """Pads text, or cuts out its middle: long labels often differ only at one end."""
    if cells(text) > width:
        keep = max(width - 3, 0)
        while cells(short := text[: keep - keep // 2] + "..." + text[len(text) - keep // 2 :]) > width and keep:
            keep -= 1
        text = short
    padding = " " * (width - cells(text))
    return padding + text if right else text + padding
