"""Reading each side's counts into one form, and deciding whose are right."""

import csv
import json
import math
from typing import NamedTuple

Key = tuple[str | float, ...]


class Answer(NamedTuple):
    totals: dict[Key, tuple[int, float]]  # count and weight, for each group and label that is not missing
    scan: dict[str, int]  # what our JSON says was read

    def agrees(self, other: "Answer") -> bool:
        return self.totals.keys() == other.totals.keys() and all(
            count == other.totals[key][0] and math.isclose(weight, other.totals[key][1], rel_tol=1e-7)
            for key, (count, weight) in self.totals.items()
        )


def _key(*parts: object) -> Key:
    """Writers spell a number in several ways: 1, 1.0."""
    texts = map(str, parts)
    return tuple(float(text) if text.replace(".", "", 1).isdigit() else text for text in texts)


def parse(text: str) -> Answer:
    if text.startswith("{"):
        result = json.loads(text)
        totals = {
            _key(*group.get("key", {}).values(), entry["label"]): (entry["count"], entry.get("weight") or 0)
            for group in result["groups"] or [result]
            for entry in group["classes"]
        }
        return Answer(totals, result["scan"])
    header, *rows = csv.reader(text.splitlines())
    at = header.index("count")
    labelled = (row for row in rows if row[at - 1] not in ("", r"\N"))
    return Answer({_key(*row[:at]): (int(row[at]), sum(map(float, row[at + 1 :]))) for row in labelled}, {})


def consensus(answers: list[Answer]) -> Answer:
    """The answer that most agree on; the first of them in a tie."""
    return max(answers, key=lambda answer: sum(map(answer.agrees, answers)))
