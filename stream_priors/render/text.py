"""Users' text on a terminal: escaped, measured and cut to fit."""

import os
from typing import NamedTuple, TextIO
from unicodedata import category

JOINERS = "\u200c\u200d"  # invisible, but part of Persian words and of emoji


class Screen(NamedTuple):
    """Where a table is going."""

    top: int = 40  # the most classes to show; 0 for all
    width: int | None = None  # None where lines may be as long as they need
    encoding: str = "utf-8"

    def can_show(self, text: str) -> bool:
        return escaped(text, self.encoding) == text


def terminal_width(stream: TextIO | None) -> int | None:
    columns = os.environ.get("COLUMNS", "")
    if columns.isdecimal() and int(columns):
        return int(columns)
    return (os.get_terminal_size(stream.fileno()).columns or 80) if stream and stream.isatty() else None


def escaped(text: str, encoding: str = "utf-8") -> str:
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
