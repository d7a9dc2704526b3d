"""From DuckDB's counts of distinct values to classes, for many groups at once. Rules run once for each value."""

import json
import re
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stream_priors.errors import DataError, UsageError, too_many_classes
from stream_priors.model.options import Options
from stream_priors.render.arrays import to_numbers
from stream_priors.rules.kinds import plain, present
from stream_priors.rules.names import listed, quoted
from stream_priors.rules.option_checks import class_set
from stream_priors.rules.options import make_options
from stream_priors.rules.values import plain_spelling

Integers = NDArray[np.int64]

NESTED = re.compile(r"(STRUCT|TUPLE|MAP|UNION|VARIANT)\b")


class Call(NamedTuple):
    """What a query asked for. Labels are spelled as DuckDB casts them to text, so that it can cast them back."""

    type: str
    options: Options

    @property
    def is_text(self) -> bool:
        return self.type == "VARCHAR"

    def identity(self, text: str | None) -> str | None:
        """None for a missing label."""
        if text is None or self.type not in ("FLOAT", "DOUBLE"):
            return text and normalize("NFC", text) if self.is_text else text
        return plain_spelling(float(text))


class Classes(NamedTuple):
    """The classes of some groups, end to end."""

    texts: list[str]
    labels: Integers  # each class's position in `texts`
    sizes: Integers  # each group's K
    kept: NDArray[np.bool_]  # for each counted value, whether it is a label
    targets: Integers  # for each value that is kept, its class

    def add_up(self, amounts: NDArray[Any]) -> NDArray[Any]:
        sums = np.zeros(len(self.labels), amounts.dtype)
        np.add.at(sums, self.targets, amounts[self.kept])
        return sums


def column_name(aggregate: str) -> str:
    """The argument of an aggregate, from DuckDB's spelling of the call."""
    name = aggregate.partition("(")[2][:-1]
    if name.startswith("'"):
        raise UsageError(f"{name} is a piece of text, not a column; write the name bare, or in double quotes")
    return name[1:-1].replace('""', '"') if re.fullmatch(r'"([^"]|"")*"', name) else name


def read_call(settings: str, y: str, **amounts: str) -> Call:
    """`y` and the `amounts` are aggregates of those columns, as DuckDB spells them."""
    given, name = json.loads(settings), column_name(y)
    kind, written, cast = given.pop("type"), given.pop("classes"), given.pop("cast_classes")
    if kind.endswith("]"):
        raise DataError(f"column {quoted(name)} holds lists; count multi-label data with scan_priors")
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
    return call._replace(options=call.options._replace(classes=class_set("classes", list(map(call.identity, cast)))))


def was_rounded(before: str, after: str) -> bool:
    numbers = plain(before, "float"), plain(after, "float")
    return None not in numbers and numbers[0] != numbers[1]


def find_classes(call: Call, values: pa.Array, counts: Integers, lengths: Integers) -> Classes:
    """The groups' distinct values lie end to end, each group's in the order of their type. `lengths` parts them."""
    encoded = values.dictionary_encode()
    identities = [*map(call.identity, encoded.dictionary.to_pylist()), None]
    listed_classes = call.options.classes
    texts = sorted(dict.fromkeys(present(identities))) if listed_classes is None else list(listed_classes)
    positions = dict(zip(texts, range(len(texts)), strict=True))
    codes = to_numbers(encoded.indices, -1)
    labels = np.array([positions.get(text, -1) for text in identities], np.int64)[codes]  # type: ignore[arg-type]
    kept = labels >= 0
    if listed_classes is not None:
        refuse_unlisted([identities[code] for code in np.unique(codes[~kept & (counts > 0)])])
    groups, labels = np.arange(len(lengths)).repeat(lengths)[kept], labels[kept]
    targets = groups * len(texts) + labels
    if listed_classes is not None:
        groups, labels = np.divmod(np.arange(len(lengths) * len(texts)), len(texts))
    elif call.is_text:  # two values may be one label, and that may move it
        pairs, targets = np.unique(targets, return_inverse=True)
        groups, labels = np.divmod(pairs, len(texts))
    else:
        targets = np.arange(len(labels))
    sizes = np.bincount(groups, minlength=len(lengths))
    if sizes.max() > call.options.max_classes:
        raise too_many_classes(call.options.max_classes)
    return Classes(texts, labels, sizes, kept, targets)


def refuse_unlisted(labels: list[str | None]) -> None:
    if unlisted := sorted(set(present(labels))):
        raise DataError(f"the data has {listed(unlisted)}, which classes does not list. List it, or filter it out")
