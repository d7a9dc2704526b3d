"""Tells what a file holds from its name or its first bytes. A kind is a key of FORMATS, or one of those below."""

from stream_priors.model.formats import FORMATS

NOTE = "note"  # never data
TEXT = "text"  # a `.txt`: data or a note
JSON = "json"  # a `.json`: JSON Lines or a note
LEFTOVER = "leftover"  # a copy, or a write that has not finished
UNKNOWN = "unknown"
ZIP = b"PK\x03\x04"

_OTHER_SUFFIXES = {
    TEXT: "txt",
    JSON: "json",
    LEFTOVER: "tmp temp bak old orig part partial crdownload download incomplete inprogress _copying_",
    NOTE: "md rst yaml yml toml xml ini cfg html pdf log lock crc md5 sha1 sha256 sha512 dvc py ipynb sh sql "
    "metadata meta manifest schema avsc db db-wal db-shm db-journal sqlite sqlite-wal sqlite-shm sqlite-journal "
    "sqlite3 png jpg jpeg gif svg webp tif tiff bmp wav mp3 flac ogg mp4",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _OTHER_SUFFIXES.items() for suffix in suffixes.split()}
_BY_SUFFIX |= {suffix: name for name, format in FORMATS.items() for suffix in format.suffixes}
_BY_MAGIC = {magic: name for name, format in FORMATS.items() for magic in format.magic}
_CODECS = {"gz", "gzip", "zst", "zstd", "bz2", "xz", "zip", "lz4", "snappy", "deflate", "br"}
_NOTE_NAMES = {"readme", "license", "licence", "notice", "notes", "changelog", "citation", "makefile"}
_NOTE_ENDS = "manifest", "_$folder$"  # Redshift puts the first straight after an unload's prefix


def kind_by_name(name: str) -> str:
    stem, dot, suffix = name.lower().rpartition(".")
    kind = _BY_SUFFIX.get(suffix, UNKNOWN) if dot else UNKNOWN
    if kind in FORMATS:
        return kind
    if dot and suffix in _CODECS:
        return kind_by_name(stem)
    if kind == JSON and stem.startswith("part-"):
        return "jsonl"
    if kind in (UNKNOWN, TEXT) and ((bare := stem if dot else suffix) in _NOTE_NAMES or bare.endswith(_NOTE_ENDS)):
        return NOTE
    return LEFTOVER if name.endswith("~") else kind


def kind_by_magic(start: bytes) -> str:
    # These letters can begin a CSV too (PARENT, ORCID), but there text follows.
    found = (kind for magic, kind in _BY_MAGIC.items() if start.startswith(magic) and not _is_text(start))
    return next(found, UNKNOWN)


def _is_text(start: bytes) -> bool:
    return start != b"ARROW1" and all(32 <= byte < 255 or byte in b"\t\r\n" for byte in start)


def format_of_named(name: str, start: bytes = b"") -> str:
    """A file that the user names is data, whatever it is called."""
    found = (kind for kind in (kind_by_magic(start), kind_by_name(name)) if kind in FORMATS or kind == JSON)
    return "jsonl" if (kind := next(found, "csv")) == JSON else kind
