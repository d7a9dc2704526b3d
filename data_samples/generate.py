"""Writes the sample files that the README and the docs use. All of the data is made up.

Usage: python data_samples/generate.py [FOLDER]
"""

import sys
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

TOPICS = {"billing": 0.46, "shipping": 0.27, "returns": 0.15, "account": 0.09, "fraud": 0.03}
TOPICS_AFTER_DRIFT = {"billing": 0.42, "shipping": 0.25, "returns": 0.14, "account": 0.09, "fraud": 0.10}
TAGS = ["urgent", "refund", "mobile", "vip"]


def tickets(rows: int, seed: int, topics: dict[str, float]) -> pa.Table:
    """Support tickets with a topic, 2% of them unlabelled."""
    random = np.random.default_rng(seed)
    tagged = random.random((rows, len(TAGS))) < [0.2, 0.3, 0.5, 0.05]
    offsets = np.concatenate([[0], tagged.sum(axis=1).cumsum()])
    return pa.table(
        {
            "id": np.arange(rows),
            "region": random.choice(["eu", "us", "apac"], rows, p=[0.5, 0.4, 0.1]),
            "weight": random.integers(1, 9, rows) / 4,
            "tags": pa.ListArray.from_arrays(offsets, pa.array(TAGS).take(tagged.nonzero()[1])),
            "topic": pa.array(
                random.choice(list(topics), rows, p=list(topics.values())), mask=random.random(rows) < 0.02
            ),
        }
    )


def predictions(rows: int, seed: int, topics: dict[str, float]) -> pa.Table:
    """Tickets with the topic that a model gives them. It is right for 88%, and picks any other for the rest."""
    random = np.random.default_rng(seed)
    topic = random.choice(len(topics), rows, p=list(topics.values()))
    predicted = (topic + (random.random(rows) > 0.88) * random.integers(1, len(topics), rows)) % len(topics)
    return pa.table({"predicted": pa.array(list(topics)).take(predicted), "topic": pa.array(list(topics)).take(topic)})


def draw_sample(rows: pa.Table, size: int) -> pa.Table:
    """Draw about `size` rows by the recipe of docs/correct.md: at random, each prediction in proportion."""
    random, predicted = np.random.default_rng(0), rows["predicted"].to_numpy()
    strata = [np.flatnonzero(predicted == topic) for topic in TOPICS]
    chosen = [random.choice(own, ceil(size * len(own) / len(rows)), replace=False) for own in strata]
    return rows.take(np.sort(np.concatenate(chosen)))


def write_predictions(folder: Path) -> None:
    days = [predictions(20_000, 10 + day, topics) for day, topics in enumerate([TOPICS, TOPICS, TOPICS_AFTER_DRIFT])]
    for day, table in enumerate(days, start=1):
        partition = folder / "predictions" / f"day=2026-01-{day:02}"
        partition.mkdir(parents=True, exist_ok=True)
        pq.write_table(table.drop_columns("topic"), partition / "part-0.parquet")
    rows = pa.concat_tables(days)
    pq.write_table(rows, folder / "answers.parquet")
    pyarrow.csv.write_csv(draw_sample(rows, 1_000), folder / "checked.csv")
    pq.write_table(predictions(5_000, 20, dict.fromkeys(TOPICS, 0.2)), folder / "held-out.parquet")


def write_samples(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(tickets(200_000, 0, TOPICS), folder / "tickets.parquet")
    pyarrow.csv.write_csv(tickets(2_000, 1, TOPICS).drop_columns("tags"), folder / "tickets.csv")
    for day, topics in enumerate([TOPICS, TOPICS, TOPICS_AFTER_DRIFT], start=1):
        partition = folder / "lake" / f"day=2026-01-{day:02}"
        partition.mkdir(parents=True, exist_ok=True)
        pq.write_table(tickets(20_000, 1 + day, topics), partition / "part-0.parquet")
    write_predictions(folder)


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
