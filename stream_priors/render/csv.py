"""CSV that quotes only where it must, and in which no text can run as a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from stream_priors.model.columns import Columns
from stream_priors.render.json import plain
from stream_priors.render.templates import all_rows, template

NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
# A spreadsheet that splits at semicolons does not heed our quotes, so a cell can also start after one, or a line break.
FORMULA = re.compile(rf'^(?=[\t\r])|(?:^|(?<=[;\r\n]))(?!{NUMBER}(?:;|\Z))(?="*[^\S\r\n]*[-+=@])|^(?=\s+[-+=@])')
NEEDS_QUOTES = re.compile(r'[,;"\r\n]')
ORDINARY = re.compile(r'[^-+=@,;"\t\r\n]*')  # text that needs no look at each cell


def cell(value: object) -> str:
    if type(value) is int or type(value) is float:
        return repr(value)
    if value is None:
        return ""
    text = FORMULA.sub("'", plain(value))
    # Quotes also tell empty text from a missing value.
    return '"' + text.replace('"', '""') + '"' if not text or NEEDS_QUOTES.search(text) else text


def cells(values: Sequence[Any]) -> Sequence[str]:
    kinds = set(map(type, values))
    if kinds == {str} and "" not in values and ORDINARY.fullmatch("".join(values)):
        return values
    return list(map(repr if kinds <= {int, float} else cell, values))


def lone_cells(values: Sequence[Any]) -> list[str]:
    return [text or '""' for text in cells(values)]  # many readers skip a blank line


def csv_lines(batches: Iterable[Columns]) -> Iterator[bytes]:
    for at, columns in enumerate(batches):
        if not at:
            yield (",".join(map(cell, columns)) + "\n").encode()
        if parts := [part for column in columns.values() for part in (column, ",")][:-1]:
            rows = template([*parts, "\n"], cells if len(columns) > 1 else lone_cells, "")
            yield from all_rows(rows, next(iter(columns.values())).size)
