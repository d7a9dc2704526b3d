"""Seeded mixes of label shapes, derived columns and options, in each format, against a plain loop over the rows."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from random import Random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from oracle import plain_count, summarise
from pyarrow import feather, orc

import stream_priors as sp

SPLITS = "test", "train"
WRITERS = {
    "parquet": lambda rows, path: pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=37),
    "arrow": lambda rows, path: feather.write_feather(pa.Table.from_pylist(rows), path, chunksize=37),
    "orc": lambda rows, path: orc.write_table(pa.Table.from_pylist(rows), path),
    "jsonl": lambda rows, path: path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows)),
    "csv": lambda rows, path: pd.DataFrame(rows).to_csv(path),
}
SHAPES = {  # the keywords, and values for `map`, `missing` and `classes`
    "set": ({"label": "tags", "lists": "set"}, {"a": "b"}, "c", ["d", "b", "z", "a", "c"]),
    "items": ({"label": "tokens", "lists": "items"}, {1: 2}, 3, [3, 2, 1, 0, 9]),
    "pixels": ({"label": "mask", "lists": "items"}, {1: 2}, 3, [3, 2, 1, 0, 9]),
    "vector": ({"label": "hot", "lists": "vector"}, {1: 0}, 0, ["x", "q", "r"]),
    "columns": ({"label_columns": "is_*"}, {"": 0}, 0, ["is_b", "is_a"]),
    "test": ({"label": "score >= 0.5"}, {"": False}, True, [True, False]),
    "month": ({"label": "month(ts)"}, {"2026-01": "2026-02"}, "2026-03", ["2026-03", "2026-02", "2026-01"]),
}
KEYS = {
    "split": lambda row: row["split"],
    "lang": lambda row: row["lang"],
    "year(ts)": lambda row: f"{row['ts']:%Y}",
    "n > 2": lambda row: row["n"] > 2,
}
LABELS = {
    "score >= 0.5": lambda row: None if row["score"] is None else row["score"] >= 0.5,
    "month(ts)": lambda row: f"{row['ts']:%Y-%m}",
}
FILTERS = {
    "lang in (en, de)": lambda row: row["lang"] in ("en", "de"),
    "n not in (1, 4)": lambda row: row["n"] not in (1, 4),
    "month(ts) != 2026-02": lambda row: row["ts"].month != 2,
}


def make_row(random):
    def maybe(value):
        return value if random.random() < 0.9 else None

    return {
        "tags": maybe(random.choices("abcd", k=random.randrange(4))),
        "tokens": maybe(random.choices([0, 0, 1, 2, 3, -100, None], k=random.randrange(7))),
        "mask": [random.choices(range(4), k=2) for _ in range(2)],
        "hot": maybe(random.choices([0, 0, 1], k=3)),
        "is_a": maybe(random.randrange(2)),
        "is_b": random.randrange(2),
        "score": maybe(random.randrange(5) / 4),
        "ts": datetime(2026, 1, 1) + timedelta(hours=random.randrange(2000)),
        "lang": maybe(random.choice(["en", "de", "fr"])),
        "n": random.randint(1, 4),
        "w": random.randint(1, 8) / 4,
    }


def some_options(random, shape):
    keywords, renames, missing, classes = SHAPES[shape]
    choices = [
        {"by": random.sample(list(KEYS), random.randint(1, 2))},
        {"where": random.choice(list(FILTERS))},
        random.choice([{"weight": "w"}, {"count": "n"}]),
        random.choice([{"map": renames}, {"missing": missing}]),
        {"classes": classes},
    ]
    return keywords | {name: value for choice in choices if random.random() < 0.5 for name, value in choice.items()}


@pytest.mark.filterwarnings("ignore::stream_priors.StreamPriorsWarning")
@pytest.mark.parametrize("format", WRITERS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_way_to_a_result_agrees_with_a_loop(tmp_path, shape, format):
    random = Random(shape + format)
    paths, rows = [tmp_path / f"{split}-00000-of-00001.{format}" for split in SPLITS], []
    for split, path in zip(SPLITS, paths, strict=True):
        WRITERS[format](part := [make_row(random) for _ in range(100)], path)
        rows += [row | {"split": split} for row in part]
    for trial in range(4):
        options = some_options(random, shape)
        expected = plain_count(rows, computed=KEYS | FILTERS | LABELS, **options)
        result = sp.estimate(paths, **options)
        result.save(tmp_path / "result.json")
        with ThreadPoolExecutor(1) as executor:
            others = [
                sp.load(tmp_path / "result.json"),
                sp.merge([sp.estimate(path, **options).to_dict() for path in paths]),
                sp.estimate(paths, **options, executor=executor, state=tmp_path / f"{trial}.state"),
                sp.estimate(paths, **options, state=tmp_path / f"{trial}.state"),
                sp.estimate(pa.Table.from_pylist(rows), **options),
            ]
        for other in result, *others:
            assert summarise(other) == expected, options
            assert other.classes == result.classes, options
            assert other.loss_weights() == pytest.approx(result.loss_weights()), options
            assert sp.check(other, same_classes=result).passed, options
            assert "weight" in options or not result.total or not sp.compare(result, other).drifted, options
