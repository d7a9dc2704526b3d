"""Words errors and warnings for Python, where an option is a keyword."""

import sys
import warnings
from collections.abc import Container, Iterable

from stream_priors.errors import StreamPriorsWarning
from stream_priors.messages import Mention, Text, Wording
from stream_priors.render.report import escape_text


def write_keyword(mention: Mention) -> str:
    """Return an option as a keyword argument, such as `missing='NA'`."""
    return f"{mention.keyword}=" if mention.value is None else f"{mention.keyword}={mention.value!r}"


def python_wording(keywords: Container[str]) -> Wording:
    """Return the wording for a function that takes these keywords. Advice about any other is left out."""
    return Wording(write_keyword, keywords)


def warn(messages: Iterable[Text], wording: Wording) -> None:
    """Issue Python warnings that point at the nearest caller outside this package."""
    frame, stacklevel = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("stream_priors."):
        frame, stacklevel = frame.f_back, stacklevel + 1
    for message in messages:
        warnings.warn(escape_text(wording.word(message)), StreamPriorsWarning, stacklevel=stacklevel)
