"""The cells of a multi-hot vector, or of a column that stands for one class: each says yes, no or nothing."""

from stream_priors.model.options import ReadSpec
from stream_priors.rules.kinds import plain
from stream_priors.rules.labels import relabel_for
from stream_priors.rules.mistakes import map_option, option
from stream_priors.rules.names import quoted
from stream_priors.rules.values import ColumnType

# Postgres writes its booleans as t and f.
STATE_OF = dict.fromkeys(("0", "false", "f"), "no") | dict.fromkeys(("1", "true", "t"), "yes")


class IndicatorRule:
    """Answers a counter's questions about one column's cells, after `--map` and `--missing`."""

    def __init__(self, spec: ReadSpec, name: str, column_type: ColumnType) -> None:
        self.spec, self.name, self.type = spec, name, column_type

    def text(self, raw: bytes | None) -> str | None:
        try:
            return None if raw is None else self.type.spell(raw)
        except UnicodeDecodeError:
            return repr(raw)

    def state(self, raw: bytes | None) -> str:
        text = self.text(raw)
        outcome = relabel_for(self.spec, self.type.names).outcome(text, self.type.kind)
        if outcome is None:
            is_meant = "" in self.spec.missing if text is None else self.spec.missing  # a vector has no gaps otherwise
            return "unknown" if self.spec.label_columns or is_meant else "wrong"
        return STATE_OF.get(plain(outcome, "float") or outcome.lower(), "wrong")

    def complaint(self, raw: bytes | None) -> str:
        text = self.text(raw)
        found = f"column {quoted(self.name)} has {'a null' if text is None else quoted(text)}"
        where = "a label column" if self.spec.label_columns else "a multi-hot vector"
        mend = f"{option('--missing', text or '')} or {map_option(text or '', '0')}"
        return f"{found}, but {where} holds only 0, 1, true and false. If it is meant, pass {mend}"
