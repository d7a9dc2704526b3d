"""Chooses one type for a column's values, which may come from files of several types, and sorts them.

The values arrive as text. A cell is text with no declared type, from a CSV or a folder's name. All of a column's cells
get their type together.
"""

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
    """The values of several SpelledColumns together, with one type and in order."""

    values: list[Label]  # distinct and sorted
    type: LabelType
    ranks: list[list[int]]  # for each SpelledColumn, each text's position in `values`; len(values) if missing


def spell_as(text: str, kind: Kind) -> str | None:
    """Return the plain spelling of `text` as a value of this kind, or None if it is not such a value."""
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
    """Return whether each text that is not missing is the plain spelling of an integer."""
    return all(text is None or spell_as(text, "integer") == text for text in texts)


def infer_kind(texts: Collection[str]) -> LabelType:
    """Return the type of these cells: integer or boolean if all of them are, or else string."""
    for kind in ("integer", "boolean"):
        if all(spell_as(text, kind) is not None for text in texts):
            return kind
    return "string"


def drop_missing(texts: Iterable[str | None]) -> list[str]:
    return [text for text in texts if text is not None]


def type_cells(columns: Sequence[SpelledColumn]) -> list[SpelledColumn]:
    """Give all columns of cells one inferred type, and respell their values in it.

    They are typed together so that it does not matter how the rows were divided among files.
    """
    kind = infer_kind([text for column in columns if column.kind == "cell" for text in drop_missing(column.texts)])
    typed = []
    for column in columns:
        if column.kind != "cell":
            typed.append(column)
        elif kind == "string":
            typed.append(SpelledColumn(kind, column.texts))
        else:
            typed.append(SpelledColumn(kind, [text and spell_as(text, kind) for text in column.texts]))
    return typed


def choose_label_type(columns: Sequence[SpelledColumn], distinct: Collection[str]) -> LabelType:
    """Return the narrowest type that holds all the values of the columns. `distinct` are those values."""
    kinds = {column.kind for column in columns if any(text is not None for text in column.texts)}
    if kinds == {"integer"}:
        return "integer"
    if kinds == {"boolean"}:
        return "boolean"
    if kinds and kinds <= {"integer", "float"} and all(map(fits_float, distinct)):
        return "float"
    return "string"


def is_finite(number: str) -> bool:
    """Return whether the plain spelling of a number is other than "inf", "-inf" and "nan", which JSON lacks."""
    return "n" not in number


def fits_float(number: str) -> bool:
    """Return whether a finite float has this plain spelling. Some 64-bit integers have no such float."""
    return is_finite(number) and spell_label(float(number)) == number


def parse_label(text: str, label_type: LabelType) -> Label:
    """Turn a plain spelling into a value of this type."""
    if label_type == "boolean":
        return text == "true"
    if label_type == "integer":
        return int(text)
    return float(text) if label_type == "float" else text


def rank_values(columns: Sequence[SpelledColumn]) -> RankedColumn:
    """Combine the columns' values into one sorted list, and find the position of each text in it."""
    columns = type_cells(columns)
    if len(columns) == 1 and columns[0].kind in ("string", "integer") and (texts := drop_missing(columns[0].texts)):
        kind, all_texts = columns[0]
        ordered: list[Any] = texts if kind == "string" else list(map(int, texts))
        size = len(texts)
        # Skip the sort if the values are in order with the missing ones last, as a tally gives them.
        if all(map(lt, ordered, ordered[1:], strict=False)) and not drop_missing(all_texts[size:]):
            label_type: LabelType = "string" if kind == "string" else "integer"
            missing_ranks = [size] * (len(all_texts) - size)
            return RankedColumn(ordered, label_type, [[*range(size), *missing_ranks]])
    positions: dict[str | None, int] = {}
    for column in columns:
        positions.update(dict.fromkeys(column.texts, 0))
    positions.pop(None, None)
    texts = drop_missing(positions)
    label_type = choose_label_type(columns, texts)
    texts.sort(key={"integer": int, "float": float}.get(label_type))
    positions.update(zip(texts, range(len(texts)), strict=True))
    positions[None] = len(texts)
    values: list[Label] = list(texts) if label_type == "string" else [parse_label(text, label_type) for text in texts]
    return RankedColumn(values, label_type, [list(map(positions.__getitem__, column.texts)) for column in columns])
