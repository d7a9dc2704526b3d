"""Small sound files of many kinds, and ways to spoil them."""

import datetime
import decimal
import gzip
import io
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from json_lines import random_lines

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
QUESTIONS += [{}, {"by": "w >= 1", "where": "g in (0, 2)"}, {"label": None, "label_columns": "n", "by": "g"}]
TELLING_BYTES = [b"\0", b"\1", b"\x7f", b"\x80", b"\xff", b"\xff\xff\xff\xff\x07", b"\xff\xff\xff\x7f", b"\x80" * 11]
TEXT_BYTES = [b"\n", b"\r", b"\r\n", b" ", b"\t", b"\0", b"\1", b"\x1a", b"\xef\xbb\xbf", b"\xff"]
TEXT_BYTES += rb"""" "" , ; \ \\ \" \N \u \ud800 # | : [ ] { } [] {} ' - . 0 1e999 null true""".split()
LIST_MODES = [None, "set", "items", "items", "vector"]
# How a cell is written in each dialect, and the options that it needs.
DIALECTS = [
    (lambda text: '"' + text.replace('"', '""') + '"' if set(text) & set('",;\t\n') else text, {}),
    (lambda text: '"' + text.replace('"', '""') + '"', {}),
    (lambda text: '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"', {}),
    (lambda text: text.replace("\n", " ").replace(",", " "), {}),
    (lambda text: "".join("\\" * (letter in '\\",;\t\n') + letter for letter in text), {"escape": "\\"}),
]


def token_rows(random, classes):
    """Rows that are mostly one class, some padded, and some too long for a byte or a block."""
    rows, longest = random.choice([(20, 60), (150, 60), (20, 300), (3, 3000)])
    chances, padding = [6 * classes] + [1] * (classes - 1), random.choice([[], [-100] * 9, [None]])
    return [random.choices(range(classes), chances, k=random.randint(1, longest)) + padding for _ in range(rows)]


def parquet_seed(random):
    kind, classes = random.choice(list(VALUES)), random.choice([1, 2, 5, 40, 600])
    rows, nulls = random.choice([3, 40, 40, 300, 300, 4500]), random.choice([0, 0.2])

    def value():
        return None if random.random() < nulls else VALUES[kind](random.randrange(classes))

    def nested(depth):
        return [nested(depth - 1) for _ in range(random.randrange(4))] if depth else value()

    depth = random.choice([0, 0, 0, 0, 1, 1, 2])
    is_list, lists = depth > 0, random.choice(LIST_MODES) if depth or random.random() < 0.1 else None
    y = [random.choices([0, 1], k=3) if lists == "vector" else nested(depth) for _ in range(rows)]
    if lists == "items" and depth == 1 and random.random() < 0.6:
        y = token_rows(random, min(classes, 60))
        rows = len(y)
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
    if kind in ENCODINGS and table["y"].null_count < rows and not (is_list or lists) and random.random() < 0.25:
        options |= {"use_dictionary": False, "column_encoding": {"y": random.choice(ENCODINGS[kind])}}
    pq.write_table(table, sink, store_schema=False, write_statistics=False, **options)
    if kind == "time" and not (is_list or lists):
        question = {"label": random.choice(["y", "hour(y)", "month(y)"])} | question
    return sink.getvalue(), question | {"lists": None if "label_columns" in question else lists}


def text_rows(random, labels):
    def row():
        return random.randrange(3), random.choice(labels), random.randrange(9) / 4, random.randrange(2)

    return [row() for _ in range(random.choice([2, 20, 20, 150, 1200]))]


def packed(random, text):
    return gzip.compress(text, mtime=0) if random.random() < 0.03 else text


def csv_seed(random):
    labels = ["a", "b|c", "é", "two\nlines", 'say "hi"', '"5', "x,y", "", "\\N", "C:\\", "long " * 30, "2026-01-02"]
    extras = [{"skip_bad_rows": True}, {"label_separator": "|"}, {"quote": ""}, {"encoding": "cp1252"}, {"null": "a"}]
    question = random.choice(QUESTIONS) | random.choice([{}] * 5 + extras + [{"comment": "#"}])
    if "label_columns" in question:
        question.pop("label_separator", None)
    elif random.random() < 0.1:
        question["label"], labels = "day(y)", ["2026-01-02", "2026-01-02T23:30:00-02:00", "2026-01-02 09:00:00.5", ""]
    elif random.random() < 0.2:
        question["lists"] = random.choice(LIST_MODES[1:])
        spelt = ["['a', 'b']", '["\\u00e9", null]', "[[3 0] [7]]", '{a,"b c"}', "[]", "a"]
        labels = ["[0, 1, 1]", "[1 0 0]", "{0,0,1}", ""] if question["lists"] == "vector" else spelt
    (cell, options), delimiter = random.choice(DIALECTS), random.choice(",,,;\t\t|\1")
    end = random.choice(["\n", "\n", "\r\n", "\r"])
    lines = [delimiter.join(cell(str(one)) for one in row) + end for row in ["gywn", *text_rows(random, labels)]]
    if "comment" in question:
        lines.insert(random.randrange(len(lines)), '# a "note' + end)
    return packed(random, "".join(lines).encode()), question | options


def jsonl_seed(random):
    """Either lines of any form, or regular ones with a question on several columns."""
    if random.random() < 0.5:
        lists = random.choice([None, "items"])
        text = random_lines(random, random.choice([2, 10, 60]), lists is not None)
        return packed(random, text), {"label": random.choice(["y", "a.y"]), "lists": lists}
    labels, options = random.choice(
        [
            (["a", "é", 'say "hi"', "long " * 30, None], {}),
            ([1, -20, 10**12, None], {}),
            ([1, 0.5, True, "a", 10**20], {"skip_bad_rows": True}),
            ([["a", "b"], [], None, ["é", None]], {"lists": random.choice(LIST_MODES[:-1])}),
            ([[0, 1, 1], [True, False, False], None], {"lists": "vector"}),
            ([0, 1, None], {"label": None, "label_columns": "y,n"}),
        ]
    )
    text = "".join(json.dumps(dict(zip("gywn", row, strict=True))) + "\n" for row in text_rows(random, labels))
    return packed(random, text.encode()), random.choice(QUESTIONS[:-1]) | options


def mutated(random, data, is_text):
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
            piece = random.choice(TEXT_BYTES if is_text else TELLING_BYTES)
            data[at : at + (random.randrange(2) if is_text else len(piece))] = piece
        elif way < 0.96:
            start = random.randrange(len(data))
            piece = data[start : start + random.randrange(1, 40)]
            data[at : at + len(piece)] = piece
        else:
            data[at + 1 : at + random.choice([2, 10, len(data)])] = b""
    return bytes(data)
