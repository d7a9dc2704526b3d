"""Turns a value's stored bytes into its plain spelling.

The spelling is the value's identity: values of any files and types are the same label if they are spelled alike.
"""

import struct
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, Literal, NamedTuple
from unicodedata import combining, is_normalized, normalize

from stream_priors.errors import DataError
from stream_priors.kernels.text.values import exact_moment
from stream_priors.model.counts import Label
from stream_priors.model.files import Kind, Meaning

ValueLayout = Literal["text", "signed", "unsigned", "float", "half", "big_endian", "int96"]

KINDS: dict[type, Kind] = {bool: "boolean", int: "integer", float: "float", str: "string"}
PERIODS = {"hour": 13, "month": 7, "year": 4}  # the length of each as ISO text. Like dates, they count from 1970
SHORT_TEXT = 256  # characters that `normalize` handles quickly, whatever they are
JULIAN_1970 = 2_440_588  # the Julian day number of 1970-01-01
DAYS_IN_400_YEARS = 146_097  # after which the calendar repeats


class ColumnType(NamedTuple):
    """The type of a column in one file: all that is needed to spell its stored bytes."""

    kind: Kind  # the type that its values have as labels
    meaning: Meaning = "text"  # what the bytes stand for
    storage: ValueLayout = "text"  # how the bytes are laid out
    scale: int = 0  # decimal places: of a decimal, or of a time's seconds
    zoned: bool = False  # a timestamp is in UTC
    names: tuple[str, ...] | None = None  # of a Hugging Face ClassLabel
    widened: bool = False  # a float of any width stands for the double that equals it, and a date for its midnight
    places: int = 0  # the fewest decimal places that a decimal is spelled with
    may_be_zoned: bool = False  # Parquet's INT96 does not say whether it is in UTC
    frequency: str = ""  # of a pandas period

    def spell(self, raw: bytes) -> str | None:
        """Return a value's spelling, or None if it is missing. Raise UnicodeDecodeError if it is malformed."""
        return SPELLERS[self.meaning](self, raw)


def normalize_text(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Return the text in a Unicode normal form.

    `unicodedata.normalize` takes quadratic time to order a long run of accents, so long text is first decomposed in
    pieces and its accents are sorted here.
    """
    if len(text) > SHORT_TEXT and not is_normalized(form, text):
        parts = (text[at : at + SHORT_TEXT] for at in range(0, len(text), SHORT_TEXT))
        decomposed = "".join(normalize("NFD" if form == "NFC" else "NFKD", part) for part in parts)
        runs = groupby(decomposed, lambda character: not combining(character))
        text = "".join("".join(sorted(run, key=combining)) for _, run in runs)
    return normalize(form, text)


def spell_label(label: Label) -> str:
    """Return the plain spelling of a label. A whole float is spelled as an integer."""
    if isinstance(label, bool):
        return "true" if label else "false"
    if isinstance(label, float) and label.is_integer() and abs(label) <= 2**64:
        return str(int(label))
    return str(label)


def spell_value(value: Any) -> str | None:
    """Return the spelling of any Python value, or None if it is None or NaN."""
    if value is None or value != value:
        return None
    if isinstance(value, int | float):
        return spell_label(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value.isoformat() if hasattr(value, "isoformat") else value)


def spell_all(column_type: ColumnType, raws: list[bytes]) -> list[str | None]:
    """Spell many values of one column. The common cases, integers and ASCII text, take a faster path."""
    if column_type.meaning == "text" and all(map(bytes.isascii, raws)) and b"" not in raws:
        return list(map(bytes.decode, raws))
    if column_type.meaning == "integer":
        signed = column_type.storage == "signed"
        return [str(int.from_bytes(raw, "little", signed=signed)) for raw in raws]
    return list(map(column_type.spell, raws))


def spell_text(column_type: ColumnType, raw: bytes) -> str | None:
    """Decode and normalize text. An empty cell is missing, but an empty string is not."""
    return None if not raw and column_type.kind == "cell" else normalize_text(raw.decode())


def decode_integer(column_type: ColumnType, raw: bytes) -> int:
    """Return the integer that the bytes store. For INT96, that is nanoseconds since 1970."""
    if column_type.storage == "int96":
        nanoseconds, day = struct.unpack("<qi", raw)
        return int(nanoseconds + (day - JULIAN_1970) * 86_400 * 10**9)
    order: Literal["big", "little"] = "big" if column_type.storage == "big_endian" else "little"
    return int.from_bytes(raw, order, signed=column_type.storage != "unsigned")


def spell_float(column_type: ColumnType, raw: bytes) -> str | None:
    code = {2: "<e", 4: "<f", 8: "<d"}[len(raw)]
    (value,) = struct.unpack(code, raw)
    if value != value:
        return None
    if len(raw) < 8 and not value.is_integer() and not column_type.widened:
        # The shortest text that reads back the same: 0.1, not 0.100000001.
        shortened: Iterable[float] = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next(short for short in shortened if struct.pack(code, short) == raw)
    return spell_label(value)


def spell_decimal(column_type: ColumnType, raw: bytes) -> str:
    value, scale = decode_integer(column_type, raw), max(column_type.scale, column_type.places)
    if value.bit_length() > 1024:
        raise UnicodeDecodeError("decimal", raw, 0, len(raw), "too long for a decimal")
    whole, fraction = divmod(abs(value) * 10 ** (scale - column_type.scale), 10**scale)
    sign = "-" if value < 0 else ""
    return f"{sign}{whole}.{fraction:0{scale}}" if scale else f"{sign}{whole}"


def format_date(days: int) -> str:
    """Return the ISO date that is this many days after 1970-01-01."""
    from datetime import date

    # `date` stops at the year 9999, so whole cycles of the calendar are taken out and added back.
    cycles, day = divmod(days + date(1970, 1, 1).toordinal() - 1, DAYS_IN_400_YEARS)
    within = date.fromordinal(day + 1)
    return f"{within.year + 400 * cycles:04}-{within.month:02}-{within.day:02}"


def format_hour(hours: int) -> str:
    return f"{format_date(hours // 24)}T{hours % 24:02}"


def format_month(months: int) -> str:
    return f"{1970 + months // 12:04}-{months % 12 + 1:02}"


def period_start(text: str) -> tuple[int, bool] | None:
    """Return the moment at which `2026`, `2026-01` or `2026-01-31T09` starts, or None for other text."""
    return exact_moment(text + "0000-01-01T00:00"[len(text) :]) if len(text) in PERIODS.values() else None


def format_time(ticks: int, scale: int) -> str:
    """Return the ISO time of day that is `ticks` after midnight. A second has 10^scale ticks."""
    seconds, nanoseconds = divmod(ticks * 10 ** (9 - scale), 10**9)
    fraction = f".{nanoseconds:09}".removesuffix("000") if nanoseconds else ""
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def spell_date(column_type: ColumnType, raw: bytes) -> str:
    day = format_date(decode_integer(column_type, raw))
    zone = "+00:00" if column_type.zoned else ""
    return f"{day}T00:00:00{zone}" if column_type.widened else day


def spell_timestamp(column_type: ColumnType, raw: bytes) -> str:
    days, ticks = divmod(decode_integer(column_type, raw), 86_400 * 10**column_type.scale)
    zone = "+00:00" if column_type.zoned else ""
    return f"{format_date(days)}T{format_time(ticks, column_type.scale)}{zone}"


def spell_period(column_type: ColumnType, raw: bytes) -> str:
    try:
        from pandas import Period

        return str(Period(ordinal=decode_integer(column_type, raw), freq=column_type.frequency))
    except (ImportError, ValueError, OverflowError) as error:
        raise DataError(f"periods of frequency {column_type.frequency!r} need pandas to name them ({error})") from None


def spell_uuid(_: ColumnType, raw: bytes) -> str:
    return "-".join(raw[start:end].hex() for start, end in ((0, 4), (4, 6), (6, 8), (8, 10), (10, 16)))


SPELLERS: dict[Meaning, Callable[[ColumnType, bytes], str | None]] = {
    "text": spell_text,
    "wide_text": lambda _, raw: normalize_text(raw.decode("utf-32-le").rstrip("\0")),  # NumPy's strings
    "integer": lambda column_type, raw: str(decode_integer(column_type, raw)),
    "float": spell_float,
    "boolean": lambda _, raw: spell_label(any(raw)),
    "decimal": spell_decimal,
    "date": spell_date,
    "time": lambda column_type, raw: format_time(decode_integer(column_type, raw), column_type.scale),
    "timestamp": spell_timestamp,
    "hour": lambda column_type, raw: format_hour(decode_integer(column_type, raw)),
    "month": lambda column_type, raw: format_month(decode_integer(column_type, raw)),
    "year": lambda column_type, raw: f"{1970 + decode_integer(column_type, raw):04}",
    "period": spell_period,
    "uuid": spell_uuid,
}
