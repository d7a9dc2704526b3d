"""Turns columns, and the text between them, into a template that the kernel fills in for each row."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from stream_priors.kernels.result.join import Template, Texts
from stream_priors.model.columns import Coded

MIN_NUMBERS_FOR_ORJSON = 10_000  # fewer are formatted in less time than orjson takes to load
Spell = Callable[[Sequence[Any]], Sequence[str]]


def make_template(parts: Sequence[str | Coded], spell: Spell, null: str) -> Template:
    """Return a template whose rows are the parts in turn: fixed text, or a column's value in that row.

    `spell` turns a list of values into text. Arrays of numbers are formatted here, with `null` for NaN.
    """
    # Neighbouring parts with the same positions form a run, which is joined once for each distinct value rather than
    # for each row. Fixed text takes the positions of the run before it.
    runs: list[tuple[Any, list[Texts]]] = []
    run_positions = None
    for part in parts:
        if isinstance(part, str):
            texts, positions = Texts([part]), run_positions
        else:
            values, positions = part.values, part.positions
            if positions is not None and len(values) > len(positions):  # spell only the values that the rows use
                values, positions = part.to_list(), None
            texts = Texts(format_numbers(values, null) if isinstance(values, array) else spell(values))
        if positions is None or positions is not run_positions:
            runs.append((positions, []))
            run_positions = positions
        runs[-1][1].append(texts)
    return Template([(join_texts(run), positions) for positions, run in runs])


def join_texts(run: Sequence[Texts]) -> Texts:
    """Join several `Texts` item by item. One that holds a single text adds it to every item."""
    if len(run) == 1:
        return run[0]
    return Template([(texts, None) for texts in run]).texts(run[0].size)


def format_numbers(numbers: array[Any], null: str) -> list[str]:
    """Return each number with all of its digits, and `null` for NaN."""
    if len(numbers) < MIN_NUMBERS_FOR_ORJSON:
        return [repr(number) if number == number else null for number in numbers]
    import orjson  # seven times as fast on floats, but slow to load

    texts = orjson.dumps(numbers.tolist())[1:-1].decode()
    return (texts if null == "null" else texts.replace("null", null)).split(",")


def render_rows(template: Template, size: int, opening: str = "", between: str = "") -> Iterator[bytes]:
    """Return `opening` and then the template's `size` rows, with `between` separating them, as pieces of bytes."""
    return template.runs(array("q", [0, size]), Template([(Texts([opening]), None)]), between.encode(), b"", b"")
