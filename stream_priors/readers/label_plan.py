"""Brings a label of any shape to the one column that the counter takes."""

from collections.abc import Callable, Mapping

from stream_priors.errors import DataError
from stream_priors.kernels.count.column import Column
from stream_priors.model.options import ReadSpec
from stream_priors.model.questions import IndicatorQuestions
from stream_priors.rules.names import quoted
from stream_priors.rules.values import ColumnType

# Takes a column's name, and whether its values are only keys. A column that plays two parts is opened twice.
OpenColumn = Callable[[str, bool], Column]


class LabelPlan:
    """`columns` are the label's one, or those of `--label-columns`. `depth` is how many lists its values are in."""

    def __init__(self, spec: ReadSpec, columns: Mapping[str, ColumnType], depth: int) -> None:
        if depth > 1 and spec.list_mode not in ("set", "items"):
            raise DataError(
                f"column {quoted(spec.label)} holds lists of lists. Pass --lists items to count each element,"
                " or --lists set to count each distinct label once in a row"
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
        from stream_priors.rules.indicators import IndicatorRule

        rules: list[IndicatorQuestions] = [IndicatorRule(spec, *pair) for pair in self.columns.items()]
        return LabelColumns(labels, rules) if spec.label_columns else VectorColumn(labels[0], rules[0])
