"""Checks the options of an estimate as users give them, at any door, and builds `Options`."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from math import isnan, nan
from operator import index
from typing import Any, Literal, TypedDict, Unpack
from unicodedata import normalize

from stream_priors.errors import UsageError
from stream_priors.options import CsvOptions, Options, ReadSpec
from stream_priors.rules.conditions import parse_condition
from stream_priors.rules.names import listed, quoted
from stream_priors.rules.values import plain_spelling
from stream_priors.table import Label

QUOTED = r'"((?:[^"]|"")*)"'
MOST_ALPHA = 1e18
MOST_THREADS = 1024


class Keywords(TypedDict, total=False):
    """The command line's long options. None stands for an option that was not given."""

    by: str | int | Iterable[str | int] | None
    weight: str | int | None
    count: str | int | None
    where: str | Iterable[str] | None
    missing: Label | Iterable[Label] | None
    map: str | Iterable[str] | Mapping[Any, Any] | None
    classes: str | Iterable[Label] | None
    label_separator: str | None
    alpha: float | None
    confidence: float | None
    min_rows: int | None
    max_classes: int | None
    input_format: Literal["parquet", "csv"] | None
    delimiter: str | None
    quote: str | None
    no_header: bool | None
    encoding: str | None
    decimal: str | None
    skip_bad_rows: bool | None
    as_of: object
    state: str | os.PathLike[str] | None
    threads: int | None
    dask: str | None


def make_options(label: str | int, **keywords: Unpack[Keywords]) -> Options:
    if unknown := sorted(keywords.keys() - Keywords.__optional_keys__):
        raise UsageError(f"no option {listed(unknown)}; the options are {', '.join(Keywords.__annotations__)}")
    given: dict[str, Any] = {name: value for name, value in keywords.items() if value is not None}
    if given.get("input_format", "csv") not in ("parquet", "csv"):
        raise UsageError(f"--input-format is parquet or csv, not {quoted(given['input_format'])}")
    usual = Options._field_defaults
    return Options(
        read=read_spec(label, given),
        classes=class_set(given["classes"]) if "classes" in given else None,
        alpha=check_alpha(given.get("alpha", usual["alpha"])),
        confidence=fraction("--confidence", given.get("confidence", usual["confidence"])),
        min_rows=whole("--min-rows", given.get("min_rows", usual["min_rows"]), 0),
        max_classes=whole("--max-classes", given.get("max_classes", usual["max_classes"]), 1),
        input_format=given.get("input_format"),
        as_of=str(given["as_of"]) if "as_of" in given else None,
        state=state_path(given["state"]) if "state" in given else None,
        threads=whole("--threads", given["threads"], 1, MOST_THREADS) if "threads" in given else None,
        dask=text("--dask", given["dask"]) if "dask" in given else None,
    )


def state_path(value: object) -> str:
    path = os.fsdecode(value) if isinstance(value, str | os.PathLike) else ""
    if path in ("", "-") or "://" in path:  # a URL is not quoted, as it may hold a secret
        raise UsageError("--state needs the path of a local file, such as priors.db")
    return path


def read_spec(label: object, given: dict[str, Any]) -> ReadSpec:
    if "weight" in given and "count" in given:
        raise UsageError("give --weight (sample weights) or --count (aggregated rows), not both")
    by = tuple(column("--by", name) for name in several(given.get("by", ())))
    if len(set(by)) < len(by):
        raise UsageError(f"--by names a column twice: {listed(by)}")
    separator = given.get("label_separator")
    if separator == "":
        raise UsageError("--label-separator cannot be empty")
    return ReadSpec(
        label=column("--label", label),
        by=by,
        weight=column("--weight", given["weight"]) if "weight" in given else None,
        count_column=column("--count", given["count"]) if "count" in given else None,
        where=tuple(parse_condition(text("--where", test)) for test in several(given.get("where", ()))),
        missing=tuple(sorted({spelt("--missing", value) for value in several(given.get("missing", ()))})),
        renames=renames(given.get("map", ())),
        label_separator=None if separator is None else spelt("--label-separator", separator).replace("\\t", "\t"),
        csv=csv_options(given),
    )


def csv_options(given: dict[str, Any]) -> CsvOptions:
    delimiter = character("--delimiter", given["delimiter"]) if "delimiter" in given else None
    quote = "" if given.get("quote") == "" else character("--quote", given.get("quote", '"'))
    if delimiter == quote:
        raise UsageError("--delimiter and --quote cannot be the same character")
    if given.get("decimal", ".") not in (".", ","):
        raise UsageError(f"--decimal is '.' or ',', not {quoted(given['decimal'])}")
    encoding = text("--encoding", given.get("encoding", "utf-8"))
    try:
        "a".encode(encoding)  # `lookup` alone would accept codecs that are not for text, such as zip
    except (LookupError, ValueError):
        raise UsageError(f"--encoding {quoted(encoding)} is unknown; try utf-8, utf-16, cp1252 or latin-1") from None
    no_header, skip = bool(given.get("no_header")), bool(given.get("skip_bad_rows"))
    return CsvOptions(delimiter, quote, no_header, codecs.lookup(encoding).name, given.get("decimal"), skip)


def class_set(value: object) -> tuple[str, ...]:
    values = csv_row(value) if isinstance(value, str) else several(value)
    classes = tuple(spelt("--classes", label) for label in values)
    if not classes:
        raise UsageError("--classes needs at least one class")
    if len(set(classes)) < len(classes):
        [(twice, _)] = Counter(classes).most_common(1)
        raise UsageError(f"--classes lists {quoted(twice)} twice")
    return classes


def csv_row(row: str) -> list[str]:
    """Unlike `csv.reader`, this tells quoted cells from bare ones: only in quotes can a label be padded or empty."""
    cell = rf'[ \t]*(?:{QUOTED}[ \t]*|([^," \t][^,]*)),'
    if not re.fullmatch(f"(?:{cell})+", row + ","):
        raise UsageError(f'--classes {quoted(row)} has an empty class or an open quote; write it like a,b,"c,d"')
    return [bare.strip(" \t") or inside.replace('""', '"') for inside, bare in re.findall(cell, row + ",")]


def renames(value: object) -> tuple[tuple[str, str], ...]:
    pairs = value.items() if isinstance(value, Mapping) else map(old_and_new, several(value))
    found: dict[str, str] = {}
    for old, new in ((spelt("--map", old), spelt("--map", new)) for old, new in pairs):
        if found.setdefault(old, new) != new:
            raise UsageError(f"--map renames {quoted(old)} to both {quoted(found[old])} and {quoted(new)}")
    return tuple(sorted(found.items()))


def old_and_new(pair: object) -> tuple[str, str]:
    """Splits at the first `=` that is not part of `<=`, `>=` or `!=`, for those are common in labels."""
    pair = text("--map", pair)
    if match := re.fullmatch(f"{QUOTED}=(.*)", pair, re.DOTALL):
        return match[1].replace('""', '"'), match[2]
    if match := re.search("(?<![<>!])=", pair) or re.search("=", pair):
        return pair[: match.start()], pair[match.end() :]
    raise UsageError(f"--map needs OLD=NEW, not {quoted(pair)}")


def several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def text(option: str, value: object) -> str:
    if isinstance(value, str):
        try:  # in an ASCII locale, UTF-8 arguments arrive as surrogates
            return value.encode(errors="surrogateescape").decode()
        except UnicodeError:
            pass
    raise UsageError(f"{option} needs text in UTF-8, not {quoted(value)}")


def column(option: str, value: object) -> str:
    """A column's name, or its position in a file with no header."""
    return str(value) if type(value) is int else text(option, value)


def spelt(option: str, value: Any) -> str:
    if hasattr(value, "as_py"):
        value = value.as_py()
    elif hasattr(value, "item"):
        value = value.item()
    if value is None or value != value or (isinstance(value, Iterable) and not isinstance(value, str)):
        raise UsageError(f"{option} needs text, numbers or booleans, not {quoted(value)}")
    return normalize("NFC", text(option, plain_spelling(value)))


def character(option: str, value: object) -> str:
    mark = "\t" if value in ("\\t", "tab") else value
    if not isinstance(mark, str) or len(mark) != 1 or not mark.isascii() or mark in "\r\n\0":
        raise UsageError(f"{option} needs one ASCII character or 'tab', not {quoted(value)}")
    return mark


def number(option: str, value: Any) -> float:
    try:
        converted = float(value)
    except (TypeError, ValueError, OverflowError):
        converted = nan
    if isnan(converted):
        raise UsageError(f"{option} needs a number, not {quoted(value)}")
    return converted


def check_alpha(value: object) -> float:
    alpha = number("--alpha", value)
    if not 0 <= alpha <= MOST_ALPHA:
        raise UsageError(f"--alpha must be between 0 and {MOST_ALPHA:g}, not {alpha:g}")
    return int(alpha) if alpha.is_integer() else alpha  # whole numbers keep the priors exact past 2^53 rows


def fraction(option: str, value: object) -> float:
    share = number(option, value)
    if not 0 < share < 1:
        raise UsageError(f"{option} must be above 0 and below 1, not {share:g}")
    return share


def whole(option: str, value: Any, least: int, most: int = 2**63 - 1) -> int:
    try:
        integer = int(value) if isinstance(value, str) else index(value)
    except (TypeError, ValueError):
        converted = number(option, value)  # 1e6 is a fair way to write a million
        if not converted.is_integer():
            raise UsageError(f"{option} needs a whole number, not {quoted(value)}") from None
        integer = int(converted)
    if not least <= integer <= most:
        bound = f"at least {least}" if integer < least else f"at most {most:,}"
        raise UsageError(f"{option} must be {bound}, not {integer}")
    return integer
