"""Tells what kind of content a file holds, from its name or its first bytes.

A kind is either a key of FORMATS or one of the constants below.
"""

from stream_priors.model.formats import FORMATS

NOTE = "note"  # documentation, metadata, media or the like: never data
TEXT = "text"  # a `.txt`: data or a note
JSON = "json"  # a `.json`: JSON Lines or a note
LEFTOVER = "leftover"  # a copy, or a write that has not finished
UNKNOWN = "unknown"

ZIP = b"PK\x03\x04"  # the first bytes of a zip archive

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
_CODEC_SUFFIXES = {"gz", "gzip", "zst", "zstd", "bz2", "xz", "zip", "lz4", "snappy", "deflate", "br"}
_NOTE_NAMES = {"readme", "license", "licence", "notice", "notes", "changelog", "citation", "makefile"}
_NOTE_ENDINGS = "manifest", "_$folder$"  # Redshift puts the first straight after an unload's prefix


def kind_by_name(name: str) -> str:
    """Return the kind that a file's name suggests, looking past a suffix for compression."""
    stem, dot, suffix = name.lower().rpartition(".")
    kind = _BY_SUFFIX.get(suffix, UNKNOWN) if dot else UNKNOWN
    if kind in FORMATS:
        return kind
    if dot and suffix in _CODEC_SUFFIXES:
        return kind_by_name(stem)
    if kind == JSON and stem.startswith("part-"):
        return "jsonl"
    if kind in (UNKNOWN, TEXT):
        bare_name = stem if dot else name.lower()
        if bare_name in _NOTE_NAMES or bare_name.endswith(_NOTE_ENDINGS):
            return NOTE
    return LEFTOVER if name.endswith("~") else kind


def kind_by_magic(start: bytes) -> str:
    """Return the binary format that a file's first bytes show, or UNKNOWN."""
    # A CSV can begin with a magic number too (PARENT, ORCID), but then the bytes after it are text.
    found = (kind for magic, kind in _BY_MAGIC.items() if start.startswith(magic) and not _is_text(start))
    return next(found, UNKNOWN)


def _is_text(start: bytes) -> bool:
    return start != b"ARROW1" and all(32 <= byte < 255 or byte in b"\t\r\n" for byte in start)


def format_of_named_file(name: str, start: bytes = b"") -> str:
    """Return the format of a file that the user named. It is data whatever it is called, so the default is CSV."""
    for kind in (kind_by_magic(start), kind_by_name(name)):
        if kind == JSON:
            return "jsonl"
        if kind in FORMATS:
            return kind
    return "csv"
