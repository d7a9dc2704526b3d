"""Connects the columns of any reader to the kernel's counter, in their roles: label, group, amount and filter."""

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
from stream_priors.rules.filters import ClassIdTest, FilterRule, filter_rule
from stream_priors.rules.labels import LabelRule
from stream_priors.rules.values import ColumnType

# Takes a column's name, and whether its values are only keys. A column that plays two parts is opened twice.
OpenColumn = Callable[[str, bool], Column]

if TYPE_CHECKING:
    from stream_priors.kernels.count.derived import Derived

# By a column's name and how it is read: tests share them, and the decimal marks in each are checked afterwards.
NumberColumns = dict[tuple[str, object], Numbers]


class Shape(NamedTuple):
    type: ColumnType
    depth: int = 0  # how many lists a value is inside


class Count(NamedTuple):
    """A count under way."""

    tally: Tally
    counter: Counter
    numbers: NumberColumns
    text_count: str | None  # a `--count` of typed text. A CSV's reader checks its own, over the whole file

    def finish(self) -> Tally:
        if self.text_count is not None:
            check_marks(self.text_count, self.numbers[self.text_count, "amount"].marks_seen(), "plain", True)
        self.counter.finish()
        self.tally.shrink()
        return self.tally


class CountPlan:
    """Worked out once for all the files that have these columns."""

    def __init__(
        self,
        request: Request,
        shapes: Mapping[str, Shape],
        csv_marks: str | None = None,
    ) -> None:
        request = narrow_request(request, request.own_keys(list(shapes)))
        self.spec = spec = request.spec
        self.constants, absent = request.stand_ins(shapes)
        self.marks = csv_marks or spec.csv.decimal or "plain"
        shapes = {**shapes, **{name: Shape(ColumnType(constant.kind)) for name, constant in self.constants.items()}}
        matched = expand_patterns(spec.label_columns, list(shapes))
        self.derived = find_derivations(spec.columns, shapes)
        shapes |= {name: Shape(derived_type(how)) for name, how in self.derived.items()}
        types = {name: place.type for name, place in request.stored}
        self.types = {name: apply_table_type(shape.type, types.get(name, "")) for name, shape in shapes.items()}
        others = *spec.by, spec.amount, *(one.column for one in (*spec.where, *self.derived.values()))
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

    def column(self, open_column: OpenColumn, numbers: NumberColumns, name: str, is_key: bool) -> Column:
        """Not a closure: one that calls itself would keep a count's buffers until the next garbage collection."""
        if how := self.derived.get(name):
            source = self.column(open_column, numbers, how.column, False)
            derived = derived_column(source, self.types[how.column], how, self.marks, numbers)
            is_wrapped = self.label.is_split or self.spec.label_columns
            if self.spec.where and not (is_wrapped and name in add_source_columns(self.label.columns)):
                derived.defer_errors()
            return derived
        constant = self.constants.get(name)
        return open_column(name, is_key) if constant is None else ConstantColumn(raw_value(constant))

    def start(self, open_column: OpenColumn, max_classes: int, halt: bytearray) -> Count:
        spec, tally, amounts = self.spec, Tally(max_classes), None
        numbers: NumberColumns = {}
        column = partial(self.column, open_column, numbers)
        label = self.label.open(column)
        tested = {name: column(name, False) for name in dict.fromkeys(test.column for test in spec.where)}
        rules = (filter_rule(test, self.types[test.column], self.marks) for test in spec.where)
        filters = [filter_on(tested[rule.condition.column], rule, numbers) for rule in rules]
        if (name := spec.amount) is not None:
            rule = AmountRule(spec, self.types[name], self.marks)
            numbers[name, "amount"] = Numbers(rule.storage, rule.divisor, rule.marks)
            amounts = Amounts(column(name, False), numbers[name, "amount"], rule)
        by = [column(name, True) for name in spec.by]
        counter = Counter(tally, label, LabelRule(spec, self.key_types.label), by, amounts, filters, halt)
        is_text = name is not None and self.types[name].kind == "string" and self.marks == "plain"
        return Count(tally, counter, numbers, spec.count_column if is_text else None)


class LabelPlan:
    """`columns` are the label's one, or those of `--label-columns`. `depth` is how many lists its values are in."""

    def __init__(self, spec: ReadSpec, columns: Mapping[str, ColumnType], depth: int) -> None:
        if depth > 1 and spec.list_mode not in ("set", "items"):
            raise DataError(
                f"column {quote(spec.label)} holds lists of lists",
                t"Pass {option('lists', 'items')} to count each element,"
                t" or {option('lists', 'set')} to count each distinct label once in a row",
            )
        self.spec, self.columns = spec, dict(columns)
        self.is_split = spec.list_mode is not None and not depth and not spec.label_columns
        if self.is_split and columns[spec.label].meaning == "text" and spec.label_separator is None:
            self.columns[spec.label] = columns[spec.label]._replace(kind="cell")  # the 3 in "[3, 7]" is a number
        # The type of the labels that reach the tally.
        self.type = ColumnType("integer", "integer", "unsigned") if spec.has_indicators else self.columns[spec.label]
        self.multi_label = spec.is_multi_label or (depth > 0 and spec.list_mode is None)

    def open(self, column: OpenColumn) -> Column:
        spec = self.spec
        labels = [column(name, not self.is_split) for name in self.columns]
        if self.is_split:
            from stream_priors.kernels.count.splitter import Splitter

            is_text = self.columns[spec.label].meaning == "text"
            labels = [Splitter(labels[0], is_text, (spec.label_separator or "").encode())]
        if not spec.has_indicators:
            return labels[0]
        from stream_priors.kernels.count.indicators import LabelColumns, VectorColumn
        from stream_priors.rules.labels import IndicatorRule

        rules: list[IndicatorQuestions] = [IndicatorRule(spec, *pair) for pair in self.columns.items()]
        return LabelColumns(labels, rules) if spec.label_columns else VectorColumn(labels[0], rules[0])


def filter_on(column: Column, rule: FilterRule, numbers: NumberColumns) -> Filter:
    how = rule.storage, rule.divisor, rule.marks
    return Filter(column, numbers.setdefault((rule.condition.column, how), Numbers(*how)), rule)


def derived_column(
    source: Column, source_type: ColumnType, how: Period | Condition, marks: str, numbers: NumberColumns
) -> Derived:
    from stream_priors.kernels.count.derived import Outcomes, Periods

    if isinstance(how, Condition):
        rule = (ClassIdTest if source_type.names else filter_rule)(how, source_type, marks)
        return Outcomes(filter_on(source, rule, numbers))

    def complain(raw: bytes) -> str:
        return how.complaint(raw.decode(errors="replace") if source_type.storage == "text" else source_type.spell(raw))

    per_day = {"date": 1, "hour": 24, "timestamp": 86_400 * 10**source_type.scale}.get(source_type.meaning)
    if per_day is None:
        return Periods(source, complain, how.unit, "iso_text" if source_type.meaning == "text" else "none", 1)
    return Periods(source, complain, how.unit, "int96" if source_type.storage == "int96" else "ticks", per_day)
