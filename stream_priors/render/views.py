"""What a person sees of a report, before it is laid out for a terminal or a page; and the words and numbers in it."""

from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from stream_priors.errors import UsageError
from stream_priors.model.counts import CountTable, Key, Label
from stream_priors.rules.values import spelling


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
    warnings: Sequence[str] = ()  # for a page; on a terminal they go to stderr
    is_alarm: bool = False


def ranked(sizes: Sequence[float], top: int) -> list[int]:
    """The positions of the largest sizes, ties in their own order."""
    return nlargest(top or len(sizes), range(len(sizes)), key=sizes.__getitem__)


def check_keys(by: Sequence[str], fields: Sequence[str]) -> None:
    for key in by:
        if key in fields:
            raise UsageError(f"--by {key!r} has the name of an output column; rename that column, or use --format json")


def class_text(table: CountTable, position: int) -> str:
    name = table.names and table.names[position]
    return shown(table.labels[position]) + (f" ({name})" if name else "")


def key_value_text(table: CountTable, key: str, value: Label | None) -> str:
    names = table.key_names.get(key, ())
    return shown(value) + (f" ({names[value]})" if type(value) is int and 0 <= value < len(names) else "")


def key_text(table: CountTable, key: Key) -> str:
    return ", ".join(f"{name} = {key_value_text(table, name, value)}" for name, value in key.items())


def shown(label: Label | None) -> str:
    """Text that would be invisible, or pass for a missing value, is put in quotes."""
    if label is None:
        return "(missing)"
    text = spelling(label)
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
