"""CSV that quotes only where it must, and in which no text can run as a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from operator import add

from stream_priors.estimates import Estimate
from stream_priors.priors import Fields
from stream_priors.render.fields import FieldCache, blocks, column_names
from stream_priors.render.json import plain
from stream_priors.table import Table

FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
NEEDS_QUOTES = re.compile(r'[,"\r\n]|\A\Z')  # quotes tell empty text from a missing value
NEEDS_CARE = re.compile(r'[,"\r\n]|\A(?:[-+=@\s]|\Z)')


def cell(value: object) -> str:
    if type(value) is int or type(value) is float:
        return repr(value)
    return "" if value is None else text_cell(plain(value))


def text_cell(text: str) -> str:
    if text.isalnum() or not NEEDS_CARE.search(text):
        return text
    if FORMULA.match(text) and not NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if NEEDS_QUOTES.search(text) else text


def rows_csv(names: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    yield ",".join(map(cell, names)) + "\n"
    for row in rows:
        yield (",".join(map(cell, row)) or '""') + "\n"  # readers skip a blank line


def estimate_csv(estimate: Estimate) -> Iterator[str]:
    table, formulas = estimate.table, estimate.formulas()
    template = ",%r" * len(formulas.names) + "\n"

    def tail(fields: Fields) -> str:
        return (template % fields).replace("None", "")

    tails = FieldCache(formulas, tail)
    yield from rows_csv(column_names(estimate), ())
    if not table.by:
        for block in blocks(table.overall):
            yield "".join(map(add, heads(table, block.classes), tails(block)))
        return
    head = heads(table, table.overall.classes).__getitem__
    for group in estimate.groups():
        if group.classes:
            key = ",".join(map(cell, group.key)) + ","
            yield key + key.join(map(add, map(head, group.classes), tails(group)))


def heads(table: Table, classes: Sequence[int]) -> list[str]:
    labels = [table.labels[at] for at in classes]
    cells = [text_cell(label) if type(label) is str else cell(label) for label in labels]
    if table.names is None:
        return cells
    return [f"{label},{cell(table.names[at])}" for label, at in zip(cells, classes, strict=True)]
