"""Messages are written for the command line. In Python they name keywords in place of its options."""

import re
import sys
import warnings
from collections.abc import Callable, Iterable
from functools import wraps

from stream_priors.errors import StreamPriorsError, StreamPriorsWarning
from stream_priors.model.formats import READABLE
from stream_priors.model.options import LIST_MODES
from stream_priors.render.report import escaped

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
WORDS = "|".join([*READABLE, *LIST_MODES, "split", "tab"])
# An option, with its value where that cannot be taken for the next word of the sentence.
VALUE = rf"'[^']*'|[^\s=]*=[^\s,;]*|[,.](?=\s|$)|[^\s,;]+(?= or --)|(?:-?\d+|{WORDS})\b|[^\s.,;]+$"
OPTION = rf"(?<![\w/.-])--([a-z]+(?:-[a-z]+)*)\b(?:[ =]({VALUE}))?"
PROSE = "to", "or", "and", "it", "instead", "too", "apart", "here"


def python_keyword(name: str, value: str | None) -> str:
    return f"{name}={value or ''}"


def respelled(message: str, spell: Callable[[str, str | None], str] = python_keyword) -> str:
    """`--min-rows 0` becomes `min_rows=0`. Other text in quotes is the user's own, and stays."""

    def keyword(found: re.Match[str]) -> str:
        name, value = found.groups()
        if name is None:
            return found[0]
        name = name.replace("-", "_")
        if value is None or value in PROSE:
            return spell(name, None) + found[0][len(name) + 2 :]
        return spell(name, value if value[0] == "'" or value.lstrip("-").isdigit() else repr(value))

    return re.sub(rf"(?<!\w)(?:{QUOTED})|{OPTION}", keyword, message)


def in_python_words[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    @wraps(function)
    def wrapped(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except StreamPriorsError as error:
            error.args = (respelled(str(error)),)
            raise

    return wrapped


def warn(messages: Iterable[str]) -> None:
    """They point at the nearest caller outside this package."""
    frame, stacklevel = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("stream_priors."):
        frame, stacklevel = frame.f_back, stacklevel + 1
    for message in messages:
        warnings.warn(escaped(message), StreamPriorsWarning, stacklevel=stacklevel)
