"""Connects any reader's columns to the kernel's counter, each as a label, group, amount or filter."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from stream_priors.errors import DataError
from stream_priors.kernels.count.column import Column, ConstantColumn
from stream_priors.kernels.count.counter import Counter
from stream_priors.kernels.count.numbers import Numbers
from stream_priors.kernels.count.roles import Amounts, Filter
from stream_priors.kernels.count.tally import Tally
from stream_priors.messages import option, quote
from stream_priors.model.options import Condition, ReadSpec
from stream_priors.model.questions import IndicatorQuestions
from stream_priors.readers.request import Request, narrow_request, raw_value
from stream_priors.readers.tasks import KeyTypes
from stream_priors.rules.amounts import AmountRule, check_marks
from stream_priors.rules.columns import expand_patterns
from stream_priors.rules.derived import Period, add_source_columns, derived_type, find_derivations
from stream_priors.rules.encodings import apply_table_type
from stream_priors.rules.filters import ClassIdRule, FilterRule, cached_filter_rule
from stream_priors.rules.labels import IndicatorRule, LabelRule
from stream_priors.rules.values import ColumnType

if TYPE_CHECKING:
    from stream_priors.kernels.count.derived import Derived

# A reader's function that opens a column. It takes the column's name, and whether its values are used only as keys of
# the tally. A column that has two roles is opened twice.
OpenColumn = Callable[[str, bool], Column]

# The number parsers of a count, by a column's name and the way it is parsed. Filters on one column share a parser, and
# the decimal marks that each parser has seen are checked after the count.
NumberColumns = dict[tuple[str, object], Numbers]


class Shape(NamedTuple):
    """The type of a column's values, and how deep they lie in lists."""

    type: ColumnType
    depth: int = 0  # how many lists a value is inside


class Count(NamedTuple):
    """A count in progress: the counter, and the tally that it fills."""

    tally: Tally
    counter: Counter
    numbers: NumberColumns
    text_count: str | None  # the `--count` column, if its type is text. The CSV reader checks cells for a whole file

    def finish(self) -> Tally:
        """End the count and return its tally. Raise if a `--count` in text has marks that could be for thousands."""
        if self.text_count is not None:
            check_marks(self.text_count, self.numbers[self.text_count, "amount"].marks_seen(), "plain", True)
        self.counter.finish()
        self.tally.shrink()
        return self.tally


class CountPlan:
    """How to count a request in files whose columns have these shapes. It is worked out once for all such files.

    `csv_marks` is given only for a CSV, and says which decimal marks its numbers may have.
    """

    def __init__(
        self,
        request: Request,
        shapes: Mapping[str, Shape],
        csv_marks: str | None = None,
    ) -> None:
        request = narrow_request(request, request.own_keys(list(shapes)))
        self.spec = spec = request.spec
        self.constants, absent = request.find_unread_values(shapes)
        self.marks = csv_marks or spec.csv.decimal or "plain"
        shapes = {**shapes, **{name: Shape(ColumnType(constant.kind)) for name, constant in self.constants.items()}}
        matched = expand_patterns(spec.label_columns, list(shapes))
        self.derived = find_derivations(spec.columns, shapes)
        shapes |= {name: Shape(derived_type(derivation)) for name, derivation in self.derived.items()}
        types = {name: place.type for name, place in request.stored}
        self.types = {name: apply_table_type(shape.type, types.get(name, "")) for name, shape in shapes.items()}
        tested = [test.column for test in spec.where]
        sources = [derivation.column for derivation in self.derived.values()]
        others = [*spec.by, spec.amount, *tested, *sources]
        for name in (*(matched or [spec.label]), *others):
            if name is not None and name not in shapes:
                raise DataError(f"no column {quote(name)}", t"only {option('label_columns')} takes a pattern")
        for name in (*matched, *others):
            if name is not None and shapes[name].depth:
                raise DataError(f"column {quote(name)} holds lists, so it can only be the label")
        labels = {name: self.types[name] for name in matched or [spec.label]}
        self.label = LabelPlan(spec, labels, 0 if matched else shapes[spec.label].depth)
        groups = tuple((name, self.types[name]) for name in spec.by)
        self.key_types = KeyTypes(
            groups, self.label.type, self.label.multi_label, csv_marks is not None, absent, matched
        )

    def open_any(self, open_column: OpenColumn, numbers: NumberColumns, name: str, is_key: bool) -> Column:
        """Open a requested column, whether it is stored in the file, derived from another, or constant.

        This is a method because a closure that calls itself would keep a count's buffers alive until the next garbage
        collection.
        """
        if derivation := self.derived.get(name):
            source = self.open_any(open_column, numbers, derivation.column, False)
            derived = make_derived_column(source, self.types[derivation.column], derivation, self.marks, numbers)
            # A row that gives no value is no error if a filter drops it. But a label that is wrapped in another Column
            # does not pass such rows on to the filters, so there the error is raised at once.
            is_wrapped = self.label.is_split or self.spec.label_columns
            if self.spec.where and not (is_wrapped and name in add_source_columns(self.label.columns)):
                derived.defer_errors()
            return derived
        constant = self.constants.get(name)
        return open_column(name, is_key) if constant is None else ConstantColumn(raw_value(constant))

    def start(self, open_column: OpenColumn, max_classes: int, halt: bytearray) -> Count:
        """Open the columns, and return a Count whose counter is ready to read their rows."""
        spec, tally = self.spec, Tally(max_classes)
        numbers: NumberColumns = {}
        column = partial(self.open_any, open_column, numbers)
        label = self.label.open(column)
        tested = {name: column(name, False) for name in dict.fromkeys(test.column for test in spec.where)}
        rules = (cached_filter_rule(test, self.types[test.column], self.marks) for test in spec.where)
        filters = [make_filter(tested[rule.condition.column], rule, numbers) for rule in rules]
        amounts = text_count = None
        if (amount := spec.amount) is not None:
            rule = AmountRule(spec, self.types[amount], self.marks)
            numbers[amount, "amount"] = Numbers(rule.storage, rule.divisor, rule.marks)
            amounts = Amounts(column(amount, False), numbers[amount, "amount"], rule)
            if self.types[amount].kind == "string" and self.marks == "plain":
                text_count = spec.count_column
        by = [column(name, True) for name in spec.by]
        counter = Counter(tally, label, LabelRule(spec, self.key_types.label), by, amounts, filters, halt)
        return Count(tally, counter, numbers, text_count)


class LabelPlan:
    """How to turn the label's column or columns into the one Column that the counter reads.

    `columns` has the label column, or those of `--label-columns`. `depth` is how many lists its values are in.
    """

    def __init__(self, spec: ReadSpec, columns: Mapping[str, ColumnType], depth: int) -> None:
        if depth > 1 and spec.list_mode not in ("set", "items"):
            raise DataError(
                f"column {quote(spec.label)} holds lists of lists",
                t"Pass {option('lists', 'items')} to count each element,"
                t" or {option('lists', 'set')} to count each distinct label once in a row",
            )
        self.spec, self.columns = spec, dict(columns)
        self.is_split = spec.list_mode is not None and not depth and not spec.label_columns  # from one value to a list
        if self.is_split and columns[spec.label].meaning == "text" and spec.label_separator is None:
            self.columns[spec.label] = columns[spec.label]._replace(kind="cell")  # the 3 in "[3, 7]" is a number
        # The type of the labels that reach the tally.
        self.type = ColumnType("integer", "integer", "unsigned") if spec.has_indicators else self.columns[spec.label]
        self.multi_label = spec.is_multi_label or (depth > 0 and spec.list_mode is None)

    def open(self, column: OpenColumn) -> Column:
        """Open the label, wrapped if need be so as to split each value into a list, or to read 0/1 indicators."""
        spec = self.spec
        labels = [column(name, not self.is_split) for name in self.columns]
        if self.is_split:
            from stream_priors.kernels.count.splitter import Splitter

            is_text = self.columns[spec.label].meaning == "text"
            labels = [Splitter(labels[0], is_text, (spec.label_separator or "").encode())]
        if not spec.has_indicators:
            return labels[0]
        from stream_priors.kernels.count.indicators import LabelColumns, VectorColumn

        rules: list[IndicatorQuestions] = [IndicatorRule(spec, name, type) for name, type in self.columns.items()]
        return LabelColumns(labels, rules) if spec.label_columns else VectorColumn(labels[0], rules[0])


def make_filter(column: Column, rule: FilterRule, numbers: NumberColumns) -> Filter:
    """Return the kernel's filter for a test, sharing a number parser with any like test on the same column."""
    parsing = rule.storage, rule.divisor, rule.marks
    return Filter(column, numbers.setdefault((rule.condition.column, parsing), Numbers(*parsing)), rule)


def make_derived_column(
    source: Column, source_type: ColumnType, derivation: Period | Condition, marks: str, numbers: NumberColumns
) -> Derived:
    """Return a Column that gives each value of `source` its period of time, or the outcome of a test."""
    from stream_priors.kernels.count.derived import Outcomes, Periods

    if isinstance(derivation, Condition):
        make_rule = ClassIdRule if source_type.names else cached_filter_rule
        rule = make_rule(derivation, source_type, marks)
        return Outcomes(make_filter(source, rule, numbers))

    def complain(raw: bytes) -> str:
        text = raw.decode(errors="replace") if source_type.storage == "text" else source_type.spell(raw)
        return derivation.describe_error(text)

    ticks_per_day = {"date": 1, "hour": 24, "timestamp": 86_400 * 10**source_type.scale}.get(source_type.meaning)
    if ticks_per_day is None:
        return Periods(source, complain, derivation.unit, "iso_text" if source_type.meaning == "text" else "none", 1)
    return Periods(
        source, complain, derivation.unit, "int96" if source_type.storage == "int96" else "ticks", ticks_per_day
    )
