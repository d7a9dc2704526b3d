"""Declares each option of an estimate once, for the command line, Python and SQL.

Each TypedDict is a section of `--help`, and its docstring is the section's title. An entry gives the keyword's type,
its check and its help. The checked value goes to the field of the same name in `model/options.py`, which has its
default.
"""

import os
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack

from stream_priors.errors import UsageError
from stream_priors.messages import option, quote_some
from stream_priors.model.counts import Label
from stream_priors.model.formats import READABLE
from stream_priors.model.options import LIST_MODES, CsvOptions, Options, ReadSpec
from stream_priors.rules import option_checks as check

MOST_THREADS = 1024
Name = str | int  # of a column
Labels = Label | Iterable[Label]


class Option(NamedTuple):
    """How an option is shown in `--help`, and how its value is checked."""

    metavar: str | None  # None for a switch
    check: check.Validator
    help: str
    repeats: bool = False  # whether the command line takes it more than once
    field: str | None = None  # the field that gets the value, if that is not named like the keyword


class Labelling(TypedDict, total=False):
    """the label"""

    label_columns: Annotated[
        str | Iterable[Name] | None,
        Option("A,B,C", check.column_list, "in place of --label: a 0/1 column for each class; is_* is a pattern"),
    ]
    lists: Annotated[
        str | None,
        Option("|".join(LIST_MODES), check.one_of(LIST_MODES), "a list is tags, observations or a multi-hot vector"),
    ]
    label_separator: Annotated[str | None, Option("SEP", check.separator, "split each cell into several labels")]
    missing: Annotated[Labels | None, Option("VALUE", check.spellings, "treat this label as missing", repeats=True)]
    map: Annotated[
        str | Iterable[str] | Mapping[Any, Any] | None,
        Option(
            "OLD=NEW",
            check.renames,
            "rename or merge a label; =NEW names the missing ones",
            repeats=True,
            field="renames",
        ),
    ]
    classes: Annotated[Labels | None, Option("A,B,C", check.class_set, "every class, in order; any other is an error")]


class RowOptions(TypedDict, total=False):
    """the rows"""

    by: Annotated[
        Name | Iterable[Name] | None,
        Option(
            "COL",
            check.columns,
            "also give each group's priors; COL may be hour(ts), day(ts), month(ts) or year(ts)",
            repeats=True,
        ),
    ]
    where: Annotated[
        str | Iterable[str] | None,
        Option(
            "'COL OP VALUE'",
            check.conditions,
            "keep rows that pass; OP is = != < <= > >=, or [not] in with a list (A, B)",
            repeats=True,
        ),
    ]
    weight: Annotated[Name | None, Option("COL", check.column, "a column of sample weights")]
    count: Annotated[
        Name | None, Option("COL", check.column, "a column of how many rows each row stands for", field="count_column")
    ]
    min_rows: Annotated[int | None, Option("N", check.whole, "fail on fewer labelled rows (default: 1)")]
    max_classes: Annotated[
        int | None, Option("N", check.whole_from(1), "fail on more (group, class) pairs (default: 5,000,000)")
    ]


class Formulas(TypedDict, total=False):
    """formulas"""

    alpha: Annotated[float | None, Option("A", check.smoothing, "add A to every count; 1 is Laplace smoothing")]
    confidence: Annotated[float | None, Option("C", check.fraction, "the level of the intervals, such as 0.95")]


class Files(TypedDict, total=False):
    """files and tables"""

    input_format: Annotated[
        str | None, Option("FORMAT", check.one_of(READABLE), f"read only this kind: {', '.join(READABLE)}")
    ]
    allow_missing_columns: Annotated[
        bool | None, Option(None, check.switch, "a column that a file lacks is missing in its rows")
    ]
    as_of: Annotated[object, Option("VERSION|TIME", check.as_string, "read a past state of a Delta or Iceberg table")]


class TextFiles(TypedDict, total=False):
    """text files"""

    delimiter: Annotated[str | None, Option("C", check.character, "the separator, or 'tab' (default: found)")]
    quote: Annotated[str | None, Option("C", check.character_or_none, "the quote; '' for none (default: found)")]
    escape: Annotated[str | None, Option("C", check.character, "makes the next character plain")]
    null: Annotated[
        Labels | None, Option("TEXT", check.spellings, "such a cell is missing in any column", repeats=True)
    ]
    comment: Annotated[str | None, Option("C", check.character, "a line that starts with C is not a row")]
    no_header: Annotated[bool | None, Option(None, check.switch, "there is no header; each COL is a position from 1")]
    encoding: Annotated[str | None, Option("NAME", check.encoding, "such as cp1252 (default: utf-8)")]
    decimal: Annotated[str | None, Option("C", check.one_of((".", ",")), "the decimal mark: . or ,")]
    skip_bad_rows: Annotated[bool | None, Option(None, check.switch, "skip malformed rows of text, and say how many")]


class Running(TypedDict, total=False):
    """running"""

    state: Annotated[
        str | os.PathLike[str] | None,
        Option("FILE", check.state_path, "cache each file's counts, and read only what changed"),
    ]
    threads: Annotated[
        int | None, Option("N", check.whole_from(1, MOST_THREADS), "default: the cores that this process may use")
    ]
    dask: Annotated[str | None, Option("ADDRESS", check.text, "read on the Dask cluster with this scheduler")]


class Keywords(Labelling, RowOptions, Formulas, Files, TextFiles, Running, total=False):
    """All the options of an estimate. None stands for an option that was not given."""


def list_options(keywords: type) -> dict[str, Option]:
    """Return the Option of each keyword of such a TypedDict."""
    return {name: hint.__metadata__[0] for name, hint in keywords.__annotations__.items()}


# The sections of `--help`, titled by their docstrings.
SECTIONS: tuple[type, ...] = Labelling, RowOptions, Formulas, Files, TextFiles, Running
OPTIONS = list_options(Keywords)


def check_keywords(options: Mapping[str, Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check each option that was given, and return the values by field name. Raise on an unknown keyword."""
    if unknown := sorted(given.keys() - options.keys()):
        raise UsageError(f"no option {quote_some(unknown)}; the options are {', '.join(options)}")
    return {
        options[name].field or name: options[name].check(option(name), value)
        for name, value in given.items()
        if value is not None
    }


def make_options(label: Name | None, **keywords: Unpack[Keywords]) -> Options:
    """Check the options of an estimate, singly and together, and return them as Options."""

    def pick_fields(holder: Any) -> dict[str, Any]:
        return {name: values[name] for name in holder._fields if name in values}

    values = check_keywords(OPTIONS, keywords)
    if (label is not None) == ("label_columns" in values):  # both or neither
        raise UsageError(t"give either {option('label')} or {option('label_columns')}")
    if label is None and ("lists" in values or "label_separator" in values):
        raise UsageError(
            t"{option('label_columns')} holds no lists,"
            t" so it does not go with {option('lists')} or {option('label_separator')}"
        )
    if "weight" in values and "count_column" in values:
        raise UsageError(t"give {option('weight')} (sample weights) or {option('count')} (aggregated rows), not both")
    csv = CsvOptions(**pick_fields(CsvOptions))
    quote = '"' if csv.quote is None else csv.quote
    if csv.delimiter in (quote, csv.escape or "") or csv.comment in (quote, csv.escape or "", csv.delimiter or ""):
        raise UsageError(
            t"{option('delimiter')} and {option('comment')} cannot be the same character as each other,"
            t" {option('quote')} or {option('escape')}"
        )
    name = ",".join(values["label_columns"]) if label is None else check.column(option("label"), label)
    return Options(ReadSpec(name, csv=csv, **pick_fields(ReadSpec)), **pick_fields(Options))
