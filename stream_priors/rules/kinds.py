"""Settles the type of a column from its files' types and its cells' spellings, and puts its values in order."""

import re
from collections.abc import Collection, Iterable, Sequence
from operator import lt
from typing import Any, NamedTuple

from stream_priors.model.counts import Label, LabelType
from stream_priors.model.files import Kind
from stream_priors.rules.values import spell_label

PLAIN_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,19})(?:\.0)?|-(0)\.0")


class SpelledColumn(NamedTuple):
    """The distinct values of a column in files of one type. None is missing."""

    kind: Kind
    texts: Sequence[str | None]


class RankedColumn(NamedTuple):
    values: list[Label]  # distinct and sorted
    type: LabelType
    ranks: list[list[int]]  # for each Spelled, the position of each text in `values`; len(values) if it is missing


def spell_as(text: str, kind: Kind) -> str | None:
    """The plain spelling of `text` as a value of this kind; None if it does not spell one."""
    if kind == "integer":
        found = PLAIN_INTEGER.fullmatch(text)
        digits = found and (found[1] or found[2])
        return digits if digits and (len(digits) < 19 or -(2**63) <= int(digits) < 2**64) else None
    if kind == "boolean":
        return text.lower() if text.lower() in ("true", "false") else None
    if kind == "float":
        try:
            return spell_as(text, "integer") or spell_label(float(text))
        except ValueError:
            return None
    return text


def are_integers(texts: Iterable[str | None]) -> bool:
    """Whether each text that is not missing is the plain spelling of one."""
    return all(text is None or spell_as(text, "integer") == text for text in texts)


def kind_of(texts: Collection[str]) -> LabelType:
    """What untyped text turns out to be."""
    for kind in ("integer", "boolean"):
        if all(spell_as(text, kind) is not None for text in texts):
            return kind
    return "string"


def drop_missing(texts: Iterable[str | None]) -> list[str]:
    return [text for text in texts if text is not None]


def settle_cells(columns: Sequence[SpelledColumn]) -> list[SpelledColumn]:
    """The cells of all files are typed together, so that it does not matter how the rows were dealt into files."""
    kind = kind_of([text for column in columns if column.kind == "cell" for text in drop_missing(column.texts)])
    return [
        SpelledColumn(
            kind, column.texts if kind == "string" else [text and spell_as(text, kind) for text in column.texts]
        )
        if column.kind == "cell"
        else column
        for column in columns
    ]


def narrowest(columns: Sequence[SpelledColumn], distinct: Collection[str]) -> LabelType:
    kinds = {column.kind for column in columns if any(text is not None for text in column.texts)}
    if kinds == {"integer"}:
        return "integer"
    if kinds == {"boolean"}:
        return "boolean"
    # JSON has no infinity, and a float cannot hold every 64-bit integer.
    if kinds and kinds <= {"integer", "float"} and all("n" not in t and spell_label(float(t)) == t for t in distinct):
        return "float"
    return "string"


def parse_label(text: str, label_type: LabelType) -> Label:
    if label_type == "boolean":
        return text == "true"
    return int(text) if label_type == "integer" else float(text) if label_type == "float" else text


def rank_values(columns: Sequence[SpelledColumn]) -> RankedColumn:
    columns = settle_cells(columns)
    if len(columns) == 1 and columns[0].kind in ("string", "integer") and (texts := drop_missing(columns[0].texts)):
        kind, own = columns[0]
        ordered: list[Any] = texts if kind == "string" else list(map(int, texts))
        size = len(texts)
        # As a tally gives them, unless a rule has changed some: in order, and then the missing ones.
        if all(map(lt, ordered, ordered[1:], strict=False)) and not drop_missing(own[size:]):
            label_type: LabelType = "string" if kind == "string" else "integer"
            return RankedColumn(ordered, label_type, [[*range(size), *[size] * (len(own) - size)]])
    positions: dict[str | None, int] = {}
    for column in columns:
        positions.update(dict.fromkeys(column.texts, 0))
    positions.pop(None, None)
    texts = drop_missing(positions)
    label_type = narrowest(columns, texts)
    texts.sort(key=int if label_type == "integer" else float if label_type == "float" else None)
    positions.update(zip(texts, range(len(texts)), strict=True))
    positions[None] = len(texts)
    values: list[Label] = list(texts) if label_type == "string" else [parse_label(text, label_type) for text in texts]
    return RankedColumn(values, label_type, [list(map(positions.__getitem__, column.texts)) for column in columns])
