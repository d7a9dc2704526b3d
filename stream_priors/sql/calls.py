"""What a call of `priors` or `table_priors` asks for."""

import json
import re
from functools import lru_cache
from typing import NamedTuple

from stream_priors.errors import DataError, UsageError
from stream_priors.model.options import Options
from stream_priors.rules.kinds import plain
from stream_priors.rules.names import quoted
from stream_priors.rules.option_checks import class_set
from stream_priors.rules.options import make_options
from stream_priors.rules.values import normalized, plain_spelling

NESTED = re.compile(r"(STRUCT|TUPLE|MAP|UNION|VARIANT)\b")


class Call(NamedTuple):
    """Labels are spelled as DuckDB casts them to text, so that it can cast them back."""

    type: str
    options: Options

    @property
    def is_text(self) -> bool:
        return self.type == "VARCHAR"

    @property
    def is_integer(self) -> bool:
        return self.type.endswith(("INT", "INTEGER"))

    def identity(self, text: str | None) -> str | None:
        """None for a missing label."""
        if text is None or self.type not in ("FLOAT", "DOUBLE"):
            return text and normalized(text) if self.is_text else text
        return plain_spelling(float(text))


def column_name(aggregate: str) -> str:
    """The argument of an aggregate, from DuckDB's spelling of the call."""
    name = aggregate.partition("(")[2][:-1]
    if name.startswith("'"):
        raise UsageError(f"{name} is a piece of text, not a column; write the name bare, or in double quotes")
    return name[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', name) else name


@lru_cache(maxsize=8)
def read_call(settings: str, y: str, **amounts: str) -> Call:
    """`y` and the `amounts` are aggregates of those columns, as DuckDB spells them."""
    given, name = json.loads(settings), column_name(y)
    kind, written, cast = given.pop("type"), given.pop("classes"), given.pop("cast_classes")
    if kind.endswith("]"):
        raise DataError(f"column {quoted(name)} holds lists; count them with scan_priors")
    if NESTED.match(kind):
        raise DataError(f"column {quoted(name)} is a {kind}; give one of its fields as the label")
    given.update({option: column_name(aggregate) for option, aggregate in amounts.items()})
    if "weight" in given and given["count"] == "NULL":
        del given["count"]
    call = Call(kind, make_options(name, **given))
    if written is None:
        return call
    for before, after in zip(written, cast, strict=True):
        if before is not None and not call.is_text and was_rounded(before, after):
            raise UsageError(f"classes lists {before}, which a {kind} label cannot be")
    return call._replace(options=call.options._replace(classes=class_set("--classes", list(map(call.identity, cast)))))


def was_rounded(before: str, after: str) -> bool:
    numbers = plain(before, "float"), plain(after, "float")
    return None not in numbers and numbers[0] != numbers[1]
