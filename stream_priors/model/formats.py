"""The registry of file formats. To add a format, add an entry here and a module in `readers`."""

from typing import NamedTuple


class Format(NamedTuple):
    title: str  # for messages
    reader: str | None  # the module in `readers` that has its `open_file`; None if it is recognized but not read
    suffixes: tuple[str, ...]
    magic: tuple[bytes, ...] = ()  # the ways in which a file can start
    is_text: bool = False  # a text file can be compressed as a whole, or come through a pipe
    counts_batches: bool = False  # whether its reader can count a batch of small files in one call


# By the value of `--input-format`, which is also a file's `format`.
FORMATS = {
    "parquet": Format(
        "Parquet", "parquet.reader", ("parquet", "parq", "pq", "pqt"), (b"PAR1", b"PARE"), counts_batches=True
    ),
    "csv": Format("CSV", "csv.reader", ("csv", "tsv", "tab", "psv"), is_text=True, counts_batches=True),
    "jsonl": Format("JSON Lines", "jsonl.reader", ("jsonl", "ndjson"), is_text=True),
    "arrow": Format("Arrow", "ipc", ("arrow", "arrows", "feather", "ipc"), (b"ARROW1", b"\xff\xff\xff\xff")),
    "orc": Format("ORC", "orc", ("orc",), (b"ORC",)),
    "avro": Format("Avro", None, ("avro",), (b"Obj\x01",)),
}
READABLE = [name for name, format in FORMATS.items() if format.reader]
