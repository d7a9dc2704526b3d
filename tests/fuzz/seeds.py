"""Small sound files of many kinds, and ways to spoil them."""

import datetime
import decimal
import gzip
import io

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

VALUES = {
    "string": lambda code: f"label {code}" * (code % 4),
    "int64": lambda code: code * 1001 - 5,
    "int32": lambda code: np.int32(code),
    "double": lambda code: code / 4,
    "bool": lambda code: code % 3 == 0,
    "decimal": lambda code: decimal.Decimal(code) / 100,
    "time": lambda code: datetime.datetime(2026, 1, 1) + datetime.timedelta(hours=code),
}
ENCODINGS = {
    "string": ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
    "int64": ["DELTA_BINARY_PACKED"],
    "int32": ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
    "double": ["BYTE_STREAM_SPLIT"],
}
QUESTIONS = [{}, {}, {"by": "g"}, {"weight": "w"}, {"by": "g", "count": "n", "where": "w >= 1"}, {"where": "g != 1"}]
TELLING_BYTES = [b"\0", b"\1", b"\x7f", b"\x80", b"\xff", b"\xff\xff\xff\xff\x07", b"\xff\xff\xff\x7f", b"\x80" * 11]
CSV_BYTES = [
    b'"',
    b'""',
    b",",
    b";",
    b"\n",
    b"\r",
    b"\r\n",
    b" ",
    b"\0",
    b"\xef\xbb\xbf",
    b"\xff",
    b"1e999",
    b"-",
    b"|",
]


def parquet_seed(random):
    kind, classes = random.choice(list(VALUES)), random.choice([1, 2, 5, 40, 600])
    rows, nulls = random.choice([3, 40, 40, 300, 300, 4500]), random.choice([0, 0.2])

    def value():
        return None if random.random() < nulls else VALUES[kind](random.randrange(classes))

    is_list = random.random() < 0.3
    y = [[value() for _ in range(random.randrange(4))] if is_list else value() for _ in range(rows)]
    others = {
        name: [random.randrange(4) * unit for _ in range(rows)] for name, unit in (("g", 1), ("w", 0.5), ("n", 1))
    }
    question = random.choice(QUESTIONS)
    table, sink = pa.table({"y": y, **(others if question else {})}), io.BytesIO()
    options = {
        "compression": random.choice(["none"] * 6 + ["snappy"] * 3 + ["zstd", "gzip", "lz4"]),
        "data_page_version": random.choice(["1.0", "2.0"]),
        "data_page_size": random.choice([32, 1 << 20]),
        "dictionary_pagesize_limit": random.choice([32, 1 << 20, 1 << 20]),
        "write_batch_size": random.choice([20, 1024]) if rows < 1000 else 1024,
        "row_group_size": random.choice([rows, rows // 2 + 1]),
        "use_dictionary": random.random() < 0.8,
        "write_page_checksum": random.random() < 0.05,
    }
    if kind in ENCODINGS and table["y"].null_count < rows and not is_list and random.random() < 0.25:
        options |= {"use_dictionary": False, "column_encoding": {"y": random.choice(ENCODINGS[kind])}}
    pq.write_table(table, sink, store_schema=False, write_statistics=False, **options)
    return sink.getvalue(), question | ({"lists": random.choice(["set", "items"])} if is_list else {})


def csv_seed(random):
    rows = random.choice([2, 20, 20, 150, 1200])
    texts = ["a", "b|c", "é", "two\nlines", 'say "hi"', "x,y", "", "long " * 30, "2026-01-02"]
    frame = pl.DataFrame(
        {
            "g": [random.randrange(3) for _ in range(rows)],
            "y": random.choices(texts, k=rows),
            "w": [random.randrange(9) / 4 for _ in range(rows)],
            "n": [random.randrange(3) for _ in range(rows)],
        }
    )
    style, end = random.choice(["necessary", "always"]), random.choice(["\n", "\r\n", "\r"])
    text = frame.write_csv(separator=random.choice(",,;\t"), quote_style=style, line_terminator=end).encode()
    extras = [{}, {}, {}, {"skip_bad_rows": True}, {"label_separator": "|"}, {"quote": ""}, {"encoding": "cp1252"}]
    return gzip.compress(text, mtime=0) if random.random() < 0.03 else text, random.choice(QUESTIONS) | random.choice(
        extras
    )


def mutated(random, data, is_csv):
    """Parquet keeps its length most of the time, or its offsets would give nearly every case away at once."""
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 1, 2, 3, 8])):
        at = random.randrange(len(data) if random.random() < 0.8 else min(len(data), 80))
        way = random.random()
        if way < 0.3:
            data[at] ^= 1 << random.randrange(8)
        elif way < 0.5:
            data[at] = (data[at] + random.choice([-2, -1, 1, 2, random.randrange(256)])) % 256
        elif way < 0.85:
            piece = random.choice(CSV_BYTES if is_csv else TELLING_BYTES)
            data[at : at + (random.randrange(2) if is_csv else len(piece))] = piece
        elif way < 0.96:
            start = random.randrange(len(data))
            piece = data[start : start + random.randrange(1, 40)]
            data[at : at + len(piece)] = piece
        else:
            data[at + 1 : at + random.choice([2, 10, len(data)])] = b""
    return bytes(data)
