"""From a value's stored bytes to its plain spelling, which is its identity across files and types."""

import struct
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Any, Literal, NamedTuple
from unicodedata import combining, is_normalized, normalize

from stream_priors.errors import DataError
from stream_priors.kernels.text.values import exact_moment
from stream_priors.model.counts import Label
from stream_priors.model.files import Kind, Meaning

Storage = Literal["text", "signed", "unsigned", "float", "half", "big_endian", "int96"]

KINDS: dict[type, Kind] = {bool: "boolean", int: "integer", float: "float", str: "string"}
PERIODS = {"hour": 13, "month": 7, "year": 4}  # the length of each as ISO text. Like dates, they count from 1970
SHORT_TEXT = 256
JULIAN_1970 = 2_440_588
DAYS_IN_400_YEARS = 146_097


class ColumnType(NamedTuple):
    kind: Kind
    meaning: Meaning = "text"
    storage: Storage = "text"
    scale: int = 0  # decimal places: of a decimal, or of a time's seconds
    zoned: bool = False
    names: tuple[str, ...] | None = None  # of a Hugging Face ClassLabel
    widened: bool = False  # a float of any width stands for the double that equals it, and a date for its midnight
    places: int = 0  # a decimal is spelled with at least this many
    may_be_zoned: bool = False  # Parquet's INT96 does not say
    frequency: str = ""  # of a pandas period

    def spell(self, raw: bytes) -> str | None:
        """None for a missing value. Raises UnicodeDecodeError for text that is not UTF-8."""
        return SPELLERS[self.meaning](self, raw)


def normalize_text(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """`normalize` takes quadratic time to put a long run of accents in order, so that is done for it."""
    if len(text) > SHORT_TEXT and not is_normalized(form, text):
        parts = (text[at : at + SHORT_TEXT] for at in range(0, len(text), SHORT_TEXT))
        apart = "".join(normalize("NFD" if form == "NFC" else "NFKD", part) for part in parts)
        text = "".join("".join(sorted(run, key=combining)) for _, run in groupby(apart, lambda c: not combining(c)))
    return normalize(form, text)


def spell_label(label: Label) -> str:
    if isinstance(label, bool):
        return "true" if label else "false"
    if isinstance(label, float) and label.is_integer() and abs(label) <= 2**64:
        return str(int(label))
    return str(label)


def spell_value(value: Any) -> str | None:
    """Of any Python value; None if it is missing."""
    if value is None or value != value:
        return None
    if isinstance(value, int | float):
        return spell_label(value)
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    return str(value.isoformat() if hasattr(value, "isoformat") else value)


def spell_all(column_type: ColumnType, raws: list[bytes]) -> list[str | None]:
    """`spell` for many values. The common cases, integers and ASCII text, take one pass."""
    if column_type.meaning == "text" and all(map(bytes.isascii, raws)) and b"" not in raws:
        return list(map(bytes.decode, raws))
    if column_type.meaning == "integer":
        signed = column_type.storage == "signed"
        return [str(int.from_bytes(raw, "little", signed=signed)) for raw in raws]
    return list(map(column_type.spell, raws))


def spell_text(column_type: ColumnType, raw: bytes) -> str | None:
    return None if not raw and column_type.kind == "cell" else normalize_text(raw.decode())


def integer_of(column_type: ColumnType, raw: bytes) -> int:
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
    value, scale = integer_of(column_type, raw), max(column_type.scale, column_type.places)
    if value.bit_length() > 1024:
        raise UnicodeDecodeError("decimal", raw, 0, len(raw), "too long for a decimal")
    whole, fraction = divmod(abs(value) * 10 ** (scale - column_type.scale), 10**scale)
    return f"{'-' * (value < 0)}{whole}" + (f".{fraction:0{scale}}" if scale else "")


def iso_date(days: int) -> str:
    from datetime import date

    cycles, day = divmod(days + date(1970, 1, 1).toordinal() - 1, DAYS_IN_400_YEARS)  # `date` stops at the year 9999
    within = date.fromordinal(day + 1)
    return f"{within.year + 400 * cycles:04}-{within.month:02}-{within.day:02}"


def iso_hour(hours: int) -> str:
    return f"{iso_date(hours // 24)}T{hours % 24:02}"


def iso_month(months: int) -> str:
    return f"{1970 + months // 12:04}-{months % 12 + 1:02}"


def period_start(text: str) -> tuple[int, bool] | None:
    """The moment at which `2026`, `2026-01` or `2026-01-31T09` starts."""
    return exact_moment(text + "0000-01-01T00:00"[len(text) :]) if len(text) in PERIODS.values() else None


def iso_time(ticks: int, scale: int) -> str:
    seconds, nanoseconds = divmod(ticks * 10 ** (9 - scale), 10**9)
    fraction = f".{nanoseconds:09}".removesuffix("000") if nanoseconds else ""
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def spell_date(column_type: ColumnType, raw: bytes) -> str:
    day = iso_date(integer_of(column_type, raw))
    return f"{day}T00:00:00{'+00:00' * column_type.zoned}" if column_type.widened else day


def spell_timestamp(column_type: ColumnType, raw: bytes) -> str:
    days, ticks = divmod(integer_of(column_type, raw), 86_400 * 10**column_type.scale)
    return f"{iso_date(days)}T{iso_time(ticks, column_type.scale)}{'+00:00' * column_type.zoned}"


def spell_period(column_type: ColumnType, raw: bytes) -> str:
    try:
        from pandas import Period

        return str(Period(ordinal=integer_of(column_type, raw), freq=column_type.frequency))
    except (ImportError, ValueError, OverflowError) as error:
        raise DataError(f"periods of frequency {column_type.frequency!r} need pandas to name them ({error})") from None


def spell_uuid(_: ColumnType, raw: bytes) -> str:
    return "-".join(raw[start:end].hex() for start, end in ((0, 4), (4, 6), (6, 8), (8, 10), (10, 16)))


SPELLERS: dict[Meaning, Callable[[ColumnType, bytes], str | None]] = {
    "text": spell_text,
    "wide_text": lambda _, raw: normalize_text(raw.decode("utf-32-le").rstrip("\0")),  # NumPy's strings
    "integer": lambda column_type, raw: str(integer_of(column_type, raw)),
    "float": spell_float,
    "boolean": lambda _, raw: spell_label(any(raw)),
    "decimal": spell_decimal,
    "date": spell_date,
    "time": lambda column_type, raw: iso_time(integer_of(column_type, raw), column_type.scale),
    "timestamp": spell_timestamp,
    "hour": lambda column_type, raw: iso_hour(integer_of(column_type, raw)),
    "month": lambda column_type, raw: iso_month(integer_of(column_type, raw)),
    "year": lambda column_type, raw: f"{1970 + integer_of(column_type, raw):04}",
    "period": spell_period,
    "uuid": spell_uuid,
}
