"""Writes CSV that quotes only where it must, and in which no text can run as a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from stream_priors.model.columns import Coded, Columns
from stream_priors.render.json import value_to_text
from stream_priors.render.templates import make_template, render_rows

NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# Matches each place where a spreadsheet could see a formula start. A signed number is not one. A spreadsheet that
# splits at semicolons ignores our quotes, so its cells can also start after a semicolon or a line break.
FORMULA = re.compile(rf'^(?=[\t\r])|(?:^|(?<=[;\r\n]))(?!{NUMBER}(?:;|\Z))(?="*[^\S\r\n]*[-+=@])|^(?=\s+[-+=@])')
NEEDS_QUOTES = re.compile(r'[,;"\r\n]')
ORDINARY = re.compile(r'[^-+=@,;"\t\r\n]*')  # text that needs neither quotes nor a guard against formulas


def format_csv_cell(value: object) -> str:
    """Return a value as a cell. An apostrophe goes before anything that could start a formula."""
    if type(value) is int or type(value) is float:
        return repr(value)
    if value is None:
        return ""
    text = FORMULA.sub("'", value_to_text(value))
    # Quotes also tell empty text from a missing value.
    return '"' + text.replace('"', '""') + '"' if not text or NEEDS_QUOTES.search(text) else text


def format_csv_cells(values: Sequence[Any]) -> Sequence[str]:
    """Return a column's cells, with shortcuts for ordinary text and for numbers."""
    kinds = set(map(type, values))
    if kinds == {str} and "" not in values and ORDINARY.fullmatch("".join(values)):
        return values
    return list(map(repr if kinds <= {int, float} else format_csv_cell, values))


def format_only_column(values: Sequence[Any]) -> list[str]:
    """Return the cells of a table's only column. An empty cell gets quotes, because many readers skip a blank line."""
    return [text or '""' for text in format_csv_cells(values)]


def render_csv(batches: Iterable[Columns]) -> Iterator[bytes]:
    """Yield the header line, and then the rows of each batch."""
    for at, batch in enumerate(batches):
        if at == 0:
            yield (",".join(map(format_csv_cell, batch)) + "\n").encode()
        if not batch:
            continue
        first, *others = batch.values()
        parts: list[str | Coded] = [first]
        for column in others:
            parts += [",", column]
        template = make_template([*parts, "\n"], format_csv_cells if others else format_only_column, null="")
        yield from render_rows(template, first.size)
