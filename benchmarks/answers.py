"""Reading each side's counts into one form, and deciding whose are right."""

import csv
import math
from functools import cache
from typing import NamedTuple

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

Key = tuple[str | float, ...]


class Answer(NamedTuple):
    totals: dict[Key, tuple[int, float]]  # count and weight, for each group and label that is not missing
    scan: dict[str, int]  # what our JSON says was read

    def agrees(self, other: Answer) -> bool:
        if self is other or self.totals == other.totals:
            return True
        return self.totals.keys() == other.totals.keys() and all(
            count == other.totals[key][0] and math.isclose(weight, other.totals[key][1], rel_tol=1e-7)
            for key, (count, weight) in self.totals.items()
        )


@cache
def _spelling(part: object) -> str | float:
    """Writers spell a number in several ways: 1, 1.0."""
    text = str(part)
    return float(text) if text.replace(".", "", 1).isdigit() else text


def _key(*parts: object) -> Key:
    return tuple(map(_spelling, parts))


def parse(content: bytes) -> Answer:
    if content.startswith(b"{"):
        result = orjson.loads(content)
        totals = {
            _key(*group.get("key", {}).values(), entry["label"]): (entry["count"], entry.get("weight") or 0)
            for group in result["groups"] or [result]
            for entry in group["classes"]
        }
        return Answer(totals, result["scan"])
    if content.startswith(b"PAR1"):
        columns = pq.read_table(pa.py_buffer(content)).to_pydict()
        header, rows = list(columns), list(zip(*columns.values(), strict=True))
    else:
        header, *rows = csv.reader(content.decode().splitlines())
    if "count" not in header:  # one row, with a column for each class
        header, rows = ["label", "count"], list(zip(header, *rows, strict=True))
    at = header.index("count")
    weight = header.index("weight") if "weight" in header else None
    labelled = (row for row in rows if row[at - 1] not in (None, "", r"\N"))
    return Answer({_key(*row[:at]): (int(row[at]), float(row[weight]) if weight else 0) for row in labelled}, {})


def consensus(answers: list[Answer]) -> Answer:
    """The answer that most agree on; the first of them in a tie."""
    return max(answers, key=lambda answer: sum(map(answer.agrees, answers)))
