"""CSV that quotes only where it must, and in which no text can run as a spreadsheet formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import add
from typing import Any

from stream_priors.model.counts import Table
from stream_priors.render.fields import BATCH, FieldCache, batches, blocks, column_names, number_writer
from stream_priors.render.json import plain
from stream_priors.results.estimate import Estimate
from stream_priors.results.formulas import Fields

FORMULA = re.compile(r"[\t\r]|\s*[-+=@]")
NUMBER = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
NEEDS_QUOTES = re.compile(r'[,"\r\n]')
ORDINARY = re.compile(r'[^-+=@,"\t\r\n]*')  # text that needs no look at each cell


def cell(value: object) -> str:
    if type(value) is int or type(value) is float:
        return repr(value)
    return "" if value is None else text_cell(plain(value))


def text_cell(text: str) -> str:
    if FORMULA.match(text) and not NUMBER.fullmatch(text):
        text = "'" + text
    # Quotes also tell empty text from a missing value.
    return '"' + text.replace('"', '""') + '"' if not text or NEEDS_QUOTES.search(text) else text


def columns_csv(names: Sequence[str], batches_of_columns: Iterable[Iterable[Sequence[Any]]]) -> Iterator[str]:
    yield ",".join(map(cell, names)) + "\n"
    for columns in batches_of_columns:
        lines = list(map(",".join, zip(*map(cells, columns), strict=True)))
        if len(names) == 1:  # readers skip a blank line
            lines = [line or '""' for line in lines]
        yield "\n".join([*lines, ""])


def rows_csv(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    return columns_csv(names, (zip(*rows[at : at + BATCH], strict=True) for at in range(0, len(rows), BATCH)))


def estimate_csv(estimate: Estimate) -> Iterator[str]:
    def write(rows: list[Fields]) -> list[str]:
        return ("," + dump(rows)[2:-2].replace("null", "").replace("],[", "\n,") + "\n").splitlines(keepends=True)

    table, dump = estimate.table, number_writer(estimate)
    tails = FieldCache(estimate.formulas(), write)
    yield from columns_csv(column_names(estimate), ())
    if not table.by:
        for block in blocks(table.overall):
            yield "".join(map(add, heads(table, block.classes), tails(block)))
        return
    labels = list(heads(table, table.overall.classes))
    for batch in batches(estimate):
        yield tails.of_groups(batch, labels, prefixes=map(",".join, zip(*map(cells, batch.keys), repeat(""))))


def cells(values: Sequence[Any]) -> Sequence[str]:
    kinds = set(map(type, values))
    if kinds == {str} and "" not in values and ORDINARY.fullmatch("".join(values)):
        return values
    return list(map(repr if kinds <= {int, float} else cell, values))


def heads(table: Table, classes: Sequence[int]) -> Sequence[str]:
    """Each class's row up to its count."""
    labels = cells(list(map(table.labels.__getitem__, classes)))
    if table.names is None:
        return labels
    return [f"{label},{cell(table.names[at])}" for label, at in zip(labels, classes, strict=True)]
