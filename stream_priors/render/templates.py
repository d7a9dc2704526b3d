"""Turns columns, and the text between them, into a template that the kernel fills in for each row."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from stream_priors.kernels.result.join import Template, Texts
from stream_priors.model.columns import Coded

WORTH_AN_IMPORT = 10_000  # numbers
Spell = Callable[[Sequence[Any]], Sequence[str]]


def template(parts: Sequence[str | Coded], spell: Spell, null: str) -> Template:
    """`spell` writes a list of values; arrays of numbers are written here, with `null` for NaN.

    Neighbours with the same positions are joined once for each distinct value, not for each row.
    """
    runs: list[tuple[Any, list[Texts]]] = []
    for part in parts:
        if isinstance(part, str):
            texts, positions = Texts([part]), runs[-1][0] if runs else None
        else:
            values, positions, _ = part
            if positions is not None and len(values) > len(positions):
                values, positions = part.to_list(), None
            texts = Texts(number_texts(values, null) if isinstance(values, array) else spell(values))
        if not runs or positions is None or positions is not runs[-1][0]:
            runs.append((positions, []))
        runs[-1][1].append(texts)
    return Template(
        [
            (run[0] if len(run) == 1 else Template([(texts, None) for texts in run]).texts(run[0].size), positions)
            for positions, run in runs
        ]
    )


def number_texts(numbers: array[Any], null: str) -> list[str]:
    """In full."""
    if len(numbers) < WORTH_AN_IMPORT:
        return [repr(number) if number == number else null for number in numbers]
    import orjson  # seven times as fast on floats, but slow to load

    texts = orjson.dumps(numbers.tolist())[1:-1].decode()
    return (texts if null == "null" else texts.replace("null", null)).split(",")


def all_rows(rows: Template, size: int, opening: str = "", between: str = "") -> Any:
    return rows.runs(array("q", [0, size]), Template([(Texts([opening]), None)]), between.encode(), b"", b"")
