"""Writes the sample files that the README and the docs use. All of the data is made up.

Usage: python data_samples/generate.py [FOLDER]
"""

import sys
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


def write_samples(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(tickets(200_000, 0, TOPICS), folder / "tickets.parquet")
    pyarrow.csv.write_csv(tickets(2_000, 1, TOPICS).drop_columns("tags"), folder / "tickets.csv")
    for day, topics in enumerate([TOPICS, TOPICS, TOPICS_AFTER_DRIFT], start=1):
        partition = folder / "lake" / f"day=2026-01-{day:02}"
        partition.mkdir(parents=True, exist_ok=True)
        pq.write_table(tickets(20_000, 1 + day, topics), partition / "part-0.parquet")


if __name__ == "__main__":
    write_samples(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
