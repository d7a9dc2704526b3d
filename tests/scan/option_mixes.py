"""Random mixes of the options for reading and for counting, against a plain loop, by every way to a result."""

import json
from random import Random

import pyarrow as pa
import pyarrow.orc
from helpers import write_parquet
from oracle import plain_count, summarise

import stream_priors as sp

COLUMNS = ["y", "g", "ts", "x", "n", "w"]
TIMES = ["2026-01-31T23:59:59", "2026-02-01T00:00:00", "2026-02-02T12:00:00"]
FILTERS = {
    "g in (eu, 'u,s')": lambda row: row["g"] in ("eu", "u,s"),
    "x not in (1, 7)": lambda row: row["x"] not in (1, None),
    "day(ts) >= 2026-02-01": lambda row: (row["ts"] or "") >= "2026-02",
    "k in (0, 2)": lambda row: row["k"] != 1,
    "y != a": lambda row: row["y"] not in ("a", None),
}
DERIVED = {
    "day(ts)": lambda row: row["ts"] and row["ts"][:10],
    "month(ts)": lambda row: row["ts"] and row["ts"][:7],
    "x >= 5": lambda row: row["x"] and row["x"] >= 5,
    "k > 0": lambda row: row["k"] > 0,
}
MAPS = [{None: "a"}, {None: "none", "a": "b"}, {"a": "b", "b": "a"}]


def random_options(random, format):
    choices = {
        "by": random.sample(["g", "k", *DERIVED], random.randint(1, 2)),
        "where": random.sample(list(FILTERS), random.randint(1, 2)),
        "allow_missing_columns": True,
        **random.choice([{"weight": "w"}, {"count": "n"}]),
    }
    label = random.choice(["y", "y", "y", "month(ts)", "x >= 5"])
    if label == "y":
        choices |= {"map": random.choice(MAPS), "missing": "c"}
    if format == "csv":
        choices |= {"escape": "\\", "null": ["NULL", "-"], "comment": "#", "delimiter": "|", "skip_bad_rows": True}
    return {"label": label, "min_rows": 0} | {name: one for name, one in choices.items() if random.random() < 0.5}


def random_row(random, k):
    return {
        "y": random.choice(["a", "b", "c", 'd"|,\ne', None]),
        "g": random.choice(["eu", "u,s", "#3", None]),
        "ts": random.choice([*TIMES, None]),
        "x": random.choice([1, 5, 10, None]),
        "n": random.randint(1, 5),
        "w": random.randint(0, 8) / 4,
        "k": k,
    }


def csv_text(rows, names, options, random):
    delimiter = options.get("delimiter", ",")

    def cell(content):
        if content is None:
            return random.choice(["", "\\N", *options.get("null", ())])
        marks = f'"#\n{delimiter}'
        if "escape" in options:
            return "".join("\\" * (mark in marks) + mark for mark in str(content))
        return '"' + content.replace('"', '""') + '"' if set(str(content)) & set(marks) else str(content)

    lines = [delimiter.join(cell(row[name]) for name in names) for row in rows]
    for option, line in [("comment", '# a 5" note, | and more'), ("skip_bad_rows", f"a{delimiter}" * 9 + "a")]:
        if option in options:
            lines.insert(random.randrange(len(lines)), line)
    return "\n".join([delimiter.join(names), *lines, ""])


def write_part(path, rows, names, options, random):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = pa.Table.from_pylist(rows).select(names)
    if path.suffix == ".csv":
        path.write_text(csv_text(rows, names, options, random))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row) + "\n" for row in table.to_pylist()))
    elif path.suffix == ".orc":
        pyarrow.orc.write_table(table, path)
    else:
        write_parquet(path, table)


def write_lake(folder, format, options, random):
    """Three partitions of two files. The first file of each may lack a column."""
    rows = []
    for k, part in [(k, part) for k in range(3) for part in range(2)]:
        lacked = [random.choice(COLUMNS[:4])] if "allow_missing_columns" in options and not part else []
        members = [random_row(random, k) | dict.fromkeys(lacked) for _ in range(40)]
        names = [name for name in random.sample(COLUMNS, len(COLUMNS)) if name not in lacked]
        write_part(folder / f"k={k}" / f"{part}.{format}", members, names, options, random)
        rows += members
    return rows


def check_one_mix(folder, format, seed, **running):
    random, lake = Random(f"{format}{seed}"), folder / "lake"
    options = random_options(random, format)
    expected = plain_count(write_lake(lake, format, options, random), computed=FILTERS | DERIVED, **options)
    assert summarise(sp.estimate(lake, **options, **running)) == expected, options

    shards = [sp.estimate(shard, **options, state=folder / "state.db").to_dict() for shard in lake.iterdir()]
    assert summarise(sp.merge(shards)) == expected, options
    cached = sp.estimate(lake, **options, state=folder / "state.db")
    assert summarise(cached) == expected, options
    assert cached.to_dict()["scan"]["files_read"] == 0, options
