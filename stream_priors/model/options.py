"""The options of an estimate after they have been checked. `rules/options.py` declares and checks them."""

from typing import Literal, NamedTuple

Operator = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not in"]
LIST_MODES = "set", "items", "vector"


class Operand(NamedTuple):
    """A value that a `--where` test compares a column with."""

    text: str
    quoted: bool = False  # in a column of text, it is then equal only to the same text

    def __str__(self) -> str:
        return f"'{self.text}'" if self.quoted else self.text


class Condition(NamedTuple):
    """One `--where` test, such as `score > 0.5`."""

    column: str
    operator: Operator
    operands: tuple[Operand, ...]  # one, or the sorted items of `in` or `not in`

    @property
    def orders(self) -> bool:
        """Whether the test compares by order (`<`, `<=`, `>` or `>=`) rather than by equality."""
        return self.operator[0] in "<>"

    def __str__(self) -> str:
        listed = ", ".join(map(str, self.operands))
        return f"{self.column} {self.operator} " + (f"({listed})" if self.operator.endswith("in") else listed)


class CsvOptions(NamedTuple):
    """The options that say how to parse a CSV file."""

    delimiter: str | None = None  # None to detect it
    quote: str | None = None  # empty for no quoting; None to detect it
    no_header: bool = False
    encoding: str = "utf-8"  # as `codecs.lookup` names it
    decimal: str | None = None  # "." or ","
    skip_bad_rows: bool = False
    escape: str | None = None
    null: tuple[str, ...] = ()  # NFC, sorted
    comment: str | None = None


class ReadSpec(NamedTuple):
    """The options that decide a file's raw counts. "NFC" marks text that is in that Unicode normal form."""

    label: str
    by: tuple[str, ...] = ()
    weight: str | None = None
    count_column: str | None = None
    where: tuple[Condition, ...] = ()
    missing: tuple[str, ...] = ()  # NFC, sorted
    renames: tuple[tuple[str, str], ...] = ()  # (old, new): NFC, sorted
    label_separator: str | None = None
    csv: CsvOptions = CsvOptions()
    lists: str | None = None  # one of LIST_MODES
    label_columns: tuple[str, ...] = ()  # names and patterns; `label` is then only their joined text
    allow_missing_columns: bool = False

    @property
    def list_mode(self) -> str | None:
        """How a row's list of labels is counted: one of LIST_MODES, or None if the options do not say."""
        if self.label_columns:
            return "vector"
        if self.lists:
            return self.lists
        return None if self.label_separator is None else "set"

    @property
    def has_indicators(self) -> bool:
        """Whether a row has a 0 or 1 for each class."""
        return self.list_mode == "vector"

    @property
    def is_multi_label(self) -> bool:
        """Whether the options alone make the count multi-label, whatever the data turn out to be."""
        return self.list_mode in ("set", "vector")

    @property
    def has_missing_cells(self) -> bool:
        """Whether a class can be missing from a row that has the others."""
        return self.has_indicators and bool(self.label_columns or self.missing)

    @property
    def has_length_sums(self) -> bool:
        """Whether the lengths of the items' rows are added up. Only intervals need that, and weights give none."""
        return self.lists == "items" and self.weight is None

    @property
    def amount(self) -> str | None:
        """The column that says how much each row adds."""
        return self.count_column if self.weight is None else self.weight

    @property
    def columns(self) -> tuple[str, ...]:
        """The requested columns without repeats, starting with the label."""
        names = (
            *(self.label_columns or [self.label]),
            *self.by,
            self.amount,
            *(condition.column for condition in self.where),
        )
        return tuple(name for name in dict.fromkeys(names) if name is not None)


class Options(NamedTuple):
    """All the options of an estimate."""

    read: ReadSpec
    classes: tuple[str, ...] | None = None  # plain spellings, in the user's order
    alpha: float = 0
    confidence: float = 0.95
    min_rows: int = 1
    max_classes: int = 5_000_000
    input_format: str | None = None  # a key of FORMATS
    as_of: str | None = None
    state: str | None = None
    threads: int | None = None  # None for the cores that this process may use
    dask: str | None = None
