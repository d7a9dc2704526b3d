"""Tells what a file holds from its name or its first bytes."""

PARQUET, CSV = "Parquet", "CSV"
NOTE = "note"  # never data
TEXT = "text"  # a `.txt`: data or a note
LEFTOVER = "leftover"  # a copy, or a write that has not finished
UNKNOWN = "unknown"
NOT_DATA = (NOTE, TEXT, LEFTOVER, UNKNOWN)  # any other kind is the name of a data format
FORMATS = {"parquet": PARQUET, "csv": CSV}

_SUFFIXES = {
    PARQUET: "parquet parq pq pqt",
    CSV: "csv tsv tab psv",
    "JSON Lines": "jsonl ndjson",
    "Arrow": "arrow arrows feather ipc",
    "ORC": "orc",
    "Avro": "avro",
    TEXT: "txt",
    LEFTOVER: "tmp temp bak old orig part partial crdownload download incomplete inprogress _copying_",
    NOTE: "md rst json yaml yml toml xml ini cfg html pdf log lock crc md5 sha1 sha256 dvc py ipynb sh sql "
    "db db-wal db-shm db-journal sqlite sqlite-wal sqlite-shm sqlite-journal sqlite3 "
    "png jpg jpeg gif svg webp tif tiff bmp wav mp3 flac ogg mp4",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_CODECS = {"gz", "gzip", "zst", "zstd", "bz2", "xz", "zip", "lz4", "snappy", "deflate", "br"}
_NOTE_NAMES = {"readme", "license", "licence", "notice", "notes", "changelog", "citation", "manifest", "makefile"}
_BY_MAGIC = {b"PAR1": PARQUET, b"PARE": PARQUET, b"ARROW1": "Arrow", b"Obj\x01": "Avro", b"ORC": "ORC"}


def kind_by_name(name: str) -> str:
    if name.endswith(".parquet"):
        return PARQUET
    stem, dot, suffix = name.lower().rpartition(".")
    if dot and suffix in _CODECS:
        return kind_by_name(stem)
    kind = _BY_SUFFIX.get(suffix, UNKNOWN) if dot else UNKNOWN
    if kind in (UNKNOWN, TEXT) and ((stem if dot else suffix) in _NOTE_NAMES or name.endswith("_$folder$")):
        return NOTE
    return LEFTOVER if name.endswith("~") else kind


def kind_by_magic(start: bytes) -> str:
    # These letters can begin a CSV too (PARENT, ORCID), but there text follows.
    found = (kind for magic, kind in _BY_MAGIC.items() if start.startswith(magic) and not _is_text(start))
    return next(found, UNKNOWN)


def _is_text(start: bytes) -> bool:
    return start != b"ARROW1" and all(byte >= 32 or byte in b"\t\r\n" for byte in start)
