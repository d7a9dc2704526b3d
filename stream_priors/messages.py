"""Errors and warnings as values, so that each interface can word them in its own way.

A message has a cause, and perhaps a path and some advice. It names an option through `option`, in a template string:

    Message(f"label {label!r} is counted as a class", t"If it is none, pass {option('missing', label)}")

The command line then shows `--missing NA`, Python `missing='NA'` and SQL `missing := 'NA'`. Advice is left out if it
names an option that the user's command lacks.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from string.templatelib import Template, convert
from typing import NamedTuple

LONGEST_QUOTE = 60  # characters of a user's value in a message
LONGEST_SUGGESTION = 130


class Mention(NamedTuple):
    """An option that a message names."""

    keyword: str
    value: str | bool | dict[str, str] | None  # to suggest for it: True for a switch, and a dict for `map`


type Text = str | Template | Message
type Advice = Text | tuple[Text, ...]  # a tuple holds alternatives: the first that the user can follow is shown
type Phrase = tuple[str | Mention, ...]


def option(keyword: str, value: str | bool | dict[str, str] | None = None) -> Mention:
    """Names an option in a template string. `keyword` is its name in Python."""
    return Mention(keyword, value[:LONGEST_SUGGESTION] if isinstance(value, str) else value)


def any_of(mentions: Iterable[Mention]) -> Template:
    """The options, with "or" between them."""
    first, *others = mentions
    return sum((t" or {other}" for other in others), t"{first}")


class Message:
    """What went wrong, where, and what to do about it. `str` words it for the command line."""

    def __init__(self, cause: Text, *advice: Advice, path: str | None = None) -> None:
        earlier = cause if isinstance(cause, Message) else None
        self.cause: Phrase = earlier.cause if earlier else to_phrase(cause)
        self.path: str | None = earlier.path if earlier and path is None else path
        self.advice: list[list[Phrase]] = [*earlier.advice] if earlier else []
        for piece in advice:
            self.advice.append([to_phrase(text) for text in (piece if isinstance(piece, tuple) else [piece])])

    def __str__(self) -> str:
        return COMMAND_LINE.word(self)

    def after(self, start: str) -> Message:
        """The message with some text, such as a line number, before its cause."""
        longer = Message(self)
        longer.cause = (start, *self.cause)
        return longer

    def to_phrase(self, keywords: Container[str] | None = None) -> Phrase:
        """The whole message, with the advice that needs no option beyond `keywords`. None allows every option."""
        parts: list[str | Mention] = [] if self.path is None else [self.path, ": "]
        parts += self.cause
        for alternatives in self.advice:
            if advice := next((phrase for phrase in alternatives if can_follow(phrase, keywords)), None):
                parts += [choose_joiner(parts[-1], advice[0]), *advice]
        return tuple(parts)


def to_phrase(text: Text) -> Phrase:
    """Fills a template string in, except for its options. A message inside it keeps all of its advice."""
    if isinstance(text, str):
        return (text,)
    if isinstance(text, Message):
        return text.to_phrase()
    parts: list[str | Mention] = []
    for part in text:
        if isinstance(part, str):
            parts.append(part)
        elif isinstance(part.value, Mention):
            parts.append(part.value)
        elif isinstance(part.value, Template | Message):
            parts += to_phrase(part.value)
        else:
            parts.append(format(convert(part.value, part.conversion), part.format_spec))
    return tuple(parts)


def can_follow(advice: Phrase, keywords: Container[str] | None) -> bool:
    return keywords is None or all(part.keyword in keywords for part in advice if isinstance(part, Mention))


def choose_joiner(before: str | Mention, advice: str | Mention) -> str:
    """Advice that starts with a capital is a sentence of its own. Other advice follows a semicolon."""
    if isinstance(before, str) and before.endswith("?"):
        return " "
    return ". " if isinstance(advice, str) and advice[:1].isupper() else "; "


class Wording:
    """How an interface writes an option, and the keywords of the options that the user's command has: None for all."""

    def __init__(self, write_option: Callable[[Mention], str], keywords: Container[str] | None = None) -> None:
        self.write_option, self.keywords = write_option, keywords

    def word(self, text: Text) -> str:
        """Plain text stays as it is, so a stored warning keeps the command line's spelling."""
        phrase = text.to_phrase(self.keywords) if isinstance(text, Message) else to_phrase(text)
        return "".join(part if isinstance(part, str) else self.write_option(part) for part in phrase)


def flag(keyword: str) -> str:
    """An option's name on the command line."""
    return "--" + keyword.replace("_", "-")


def write_shell_option(mention: Mention) -> str:
    import shlex  # few runs give any advice

    def with_value(value: str) -> str:
        return f"{name}={shlex.quote(value)}" if value.startswith("-") else f"{name} {shlex.quote(value)}"

    name = flag(mention.keyword)
    if isinstance(mention.value, dict):
        return " ".join(with_value(write_rename(old, new)) for old, new in mention.value.items())
    return with_value(mention.value) if isinstance(mention.value, str) else name


def write_rename(old: str, new: str) -> str:
    """A value of `--map`, as OLD=NEW."""
    if "=" in old + new or old.startswith('"'):
        old = '"' + old.replace('"', '""') + '"'
    return f"{old}={new}"[:LONGEST_SUGGESTION]


COMMAND_LINE = Wording(write_shell_option)


def quote(value: object) -> str:
    """A user's value for a message: in quotes, escaped and cut short."""
    if isinstance(value, str | bytes) and len(value) > LONGEST_QUOTE:
        return repr(value[:LONGEST_QUOTE]) + "..."
    return repr(value)


def quote_some(values: Sequence[object], most: int = 5) -> str:
    """The first few of a user's values, quoted, and how many more there are."""
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quote, values[:most])) + more
