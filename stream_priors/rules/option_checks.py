"""Checks and converts the values that users give for options.

A check takes the option, for messages, and the value. It returns the value in the form that `model/options.py` holds,
or raises UsageError. Each is named for what it accepts, so that a declaration reads `check.fraction`.
"""

import codecs
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import inf, isnan, nan
from operator import index
from typing import Any

from stream_priors.errors import UsageError
from stream_priors.messages import Mention, quote, quote_some
from stream_priors.model.options import Condition
from stream_priors.rules.conditions import parse_condition
from stream_priors.rules.values import normalize_text, spell_value

Subject = Mention | str  # what an error calls the value: an option, or other words
Validator = Callable[[Subject, Any], Any]
QUOTED = r'"((?:[^"]|"")*)"'
MOST_ALPHA = 1e18
MOST_TESTS = 100  # bounds memory: each test keeps a verdict for every entry of its column's dictionary


def as_list(value: Any) -> list[Any]:
    """Return the items of an iterable, or a list of one value. Text counts as one value."""
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]


def text(option: Subject, value: object) -> str:
    """Accept a string that is valid UTF-8."""
    if isinstance(value, str):
        try:  # in an ASCII locale, UTF-8 arguments arrive as surrogates
            return value.encode(errors="surrogateescape").decode()
        except UnicodeError:
            pass
    raise UsageError(t"{option} needs text in UTF-8, not {quote(value)}")


def column(option: Subject, value: object) -> str:
    """Accept a column's name, or its position in a file with no header."""
    return str(value) if type(value) is int else text(option, value)


def spelling(option: Subject, value: Any) -> str:
    """Accept a single value, which may be an Arrow or NumPy scalar, and return its plain spelling."""
    if hasattr(value, "as_py"):
        value = value.as_py()
    elif hasattr(value, "item"):
        value = value.item()
    if value is None or value != value or (isinstance(value, Iterable) and not isinstance(value, str)):
        raise UsageError(t"{option} needs text, numbers or booleans, not {quote(value)}")
    return normalize_text(text(option, spell_value(value)))


def number(option: Subject, value: Any) -> float:
    try:
        converted = float(value)
    except TypeError, ValueError, OverflowError:
        converted = nan
    if isnan(converted):
        raise UsageError(t"{option} needs a number, not {quote(value)}")
    return converted


def smoothing(option: Subject, value: object) -> float:
    """Accept the alpha that is added to every count."""
    alpha: float = between(0, MOST_ALPHA)(option, value)
    return int(alpha) if alpha.is_integer() else alpha  # whole numbers keep the priors exact past 2^53 rows


def fraction(option: Subject, value: object) -> float:
    """Accept a number above 0 and below 1."""
    share = number(option, value)
    if not 0 < share < 1:
        raise UsageError(t"{option} must be above 0 and below 1, not {share:g}")
    return share


def whole(option: Subject, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    """Accept a whole number from `least` to `most`."""
    try:
        integer = int(value) if isinstance(value, str) else index(value)
    except TypeError, ValueError:
        converted = number(option, value)  # 1e6 is a fair way to write a million
        if not converted.is_integer():
            raise UsageError(t"{option} needs a whole number, not {quote(value)}") from None
        integer = int(converted)
    if not least <= integer <= most:
        bound = f"at least {least}" if integer < least else f"at most {most:,}"
        raise UsageError(t"{option} must be {bound}, not {integer}")
    return integer


def state_path(option: Subject, value: object) -> str:
    path = os.fsdecode(value) if isinstance(value, str | os.PathLike) else ""
    if path in ("", "-") or "://" in path:  # a URL is not quoted, as it may hold a secret
        raise UsageError(t"{option} needs the path of a local file, such as priors.db")
    return path


def class_set(option: Subject, value: object) -> tuple[str, ...]:
    """Accept distinct classes, as a list or as one row of CSV, and return their spellings in order."""
    values = split_csv_row(option, value) if isinstance(value, str) else as_list(value)
    classes = tuple(spelling(option, label) for label in values)
    if not classes:
        raise UsageError(t"{option} needs at least one class")
    if len(set(classes)) < len(classes):
        [(twice, _)] = Counter(classes).most_common(1)
        raise UsageError(t"{option} lists {quote(twice)} twice")
    return classes


def split_csv_row(option: Subject, row: str) -> list[str]:
    """Split one row of CSV into its cells.

    Unlike `csv.reader`, this tells quoted cells from bare ones: only in quotes can a label be padded or empty.
    """
    cell = rf'[ \t]*(?:{QUOTED}[ \t]*|([^," \t][^,]*)),'
    if not re.fullmatch(f"(?:{cell})+", row + ","):
        raise UsageError(t'{option} {quote(row)} has an empty item or an open quote; write it like a,b,"c,d"')
    return [bare.strip(" \t") or inside.replace('""', '"') for inside, bare in re.findall(cell, row + ",")]


def renames(option: Subject, value: object) -> tuple[tuple[str, str], ...]:
    """Accept a mapping or OLD=NEW texts, and return sorted (old, new) pairs. An empty OLD is a missing label."""
    pairs = value.items() if isinstance(value, Mapping) else [split_rename(option, pair) for pair in as_list(value)]
    found: dict[str, str] = {}
    for old_value, new_value in pairs:
        old = "" if old_value is None else spelling(option, old_value)
        new = spelling(option, new_value)
        if found.setdefault(old, new) != new:
            raise UsageError(t"{option} renames {quote(old)} to both {quote(found[old])} and {quote(new)}")
    return tuple(sorted(found.items()))


def split_rename(option: Subject, pair: object) -> tuple[str, str]:
    """Split OLD=NEW into its two sides. OLD may be in double quotes.

    The first `=` that is not part of `<=`, `>=` or `!=` is preferred, since those are common in labels.
    """
    pair = text(option, pair)
    if match := re.fullmatch(f"{QUOTED}=(.*)", pair, re.DOTALL):
        return match[1].replace('""', '"'), match[2]
    if match := re.search("(?<![<>!])=", pair) or re.search("=", pair):
        return pair[: match.start()], pair[match.end() :]
    raise UsageError(t"{option} needs OLD=NEW, not {quote(pair)}")


def character(option: Subject, value: object) -> str:
    """Accept one ASCII character. Since a shell makes some hard to type, also accept 'tab' or a hex escape."""
    mark = "\t" if value in ("\\t", "tab") else value
    if isinstance(mark, str) and len(mark) == 4 and re.fullmatch(r"\\x[0-7][0-9a-fA-F]", mark):
        mark = chr(int(mark[2:], 16))
    if not isinstance(mark, str) or len(mark) != 1 or not mark.isascii() or mark in "\r\n\0":
        raise UsageError(t"{option} needs one ASCII character, 'tab' or a code such as '\\x01', not {quote(value)}")
    return mark


def character_or_none(option: Subject, value: object) -> str:
    """Accept a character, or empty text for none."""
    return "" if value == "" else character(option, value)


def separator(option: Subject, value: object) -> str:
    """Accept the text that separates the labels in a cell. A backslash and a `t` stand for a tab."""
    if value == "":
        raise UsageError(t"{option} cannot be empty")
    return spelling(option, value).replace("\\t", "\t")


def columns(option: Subject, value: object) -> tuple[str, ...]:
    """Accept one column or several distinct ones."""
    names = tuple(column(option, name) for name in as_list(value))
    if len(set(names)) < len(names):
        raise UsageError(t"{option} names a column twice: {quote_some(names)}")
    return names


def column_list(option: Subject, value: object) -> tuple[str, ...]:
    """Accept at least one column, as a list or as one row of CSV."""
    if not (names := columns(option, split_csv_row(option, value) if isinstance(value, str) else value)):
        raise UsageError(t"{option} needs at least one column")
    return names


def conditions(option: Subject, value: object) -> tuple[Condition, ...]:
    if len(tests := as_list(value)) > MOST_TESTS:
        raise UsageError(t"{option} takes at most {MOST_TESTS} tests; one can list many values: COL not in (A, B)")
    return tuple(parse_condition(text(option, test)) for test in tests)


def spellings(option: Subject, value: object) -> tuple[str, ...]:
    """Accept one value or several, and return their distinct spellings, sorted."""
    return tuple(sorted({spelling(option, one) for one in as_list(value)}))


def encoding(option: Subject, value: object) -> str:
    """Accept the name of a text encoding, and return Python's own name for it."""
    name = text(option, value)
    try:
        "a".encode(name)  # `lookup` alone would accept codecs that are not for text, such as zip
    except LookupError, ValueError:
        raise UsageError(t"{option} {quote(name)} is unknown; try utf-8, utf-16, cp1252 or latin-1") from None
    return codecs.lookup(name).name


def switch(_: Subject, value: object) -> bool:
    return bool(value)


def as_string(_: Subject, value: object) -> str:
    return str(value)


def one_of(choices: Sequence[str]) -> Validator:
    """Return a check that accepts only these choices."""

    def check(option: Subject, value: object) -> object:
        if value not in choices:
            raise UsageError(t"{option} is one of {quote_some(choices, len(choices))}, not {quote(value)}")
        return value

    return check


def whole_from(least: int, most: int = 2**63 - 1) -> Validator:
    """Return a check that accepts a whole number from `least` to `most`."""
    return lambda option, value: whole(option, value, least, most)


def between(least: float, most: float = inf) -> Validator:
    """Return a check that accepts a number from `least` to `most`."""

    def check(option: Subject, value: object) -> float:
        if not least <= (found := number(option, value)) <= most:
            bounds = f"at least {least:g}" if most == inf else f"between {least:g} and {most:g}"
            raise UsageError(t"{option} must be {bounds}, not {found:g}")
        return found

    return check


def as_given(_: Subject, value: object) -> object:
    """Accept any value unchanged. The code that uses it checks it."""
    return value
