"""`--missing` and `--map`: what becomes of each distinct label."""

from collections.abc import Container
from functools import lru_cache

from stream_priors.errors import not_a_set
from stream_priors.messages import Message, option, quote
from stream_priors.model.files import Kind
from stream_priors.model.options import ReadSpec
from stream_priors.rules.class_names import enumerate_names, ids_by_name
from stream_priors.rules.kinds import SpelledColumn, drop_missing, kind_of, spell_as
from stream_priors.rules.values import ColumnType

IGNORED = "-100"  # the target that a loss leaves out, by the convention of PyTorch and Hugging Face
MANY_LABELS = 10_000

# Postgres writes its booleans as t and f.
STATE_OF = dict.fromkeys(("0", "false", "f"), "no") | dict.fromkeys(("1", "true", "t"), "yes")


class Relabel:
    """The user's rules for one type of column. A renamed label is not renamed again."""

    def __init__(self, spec: ReadSpec, names: tuple[str, ...] | None) -> None:
        ids = ids_by_name(enumerate_names(names))
        missing = {ids.get(text, text) for text in spec.missing}
        self.rules: dict[str, str | None] = {} if names is None else {"-1": None}
        if spec.lists == "items":
            self.rules[IGNORED] = None
        for old, new in spec.renames:
            self.rules[ids.get(old, old)] = None if ids.get(new, new) in missing else ids.get(new, new)
        self.rules.update(dict.fromkeys(missing))
        self.fill = self.rules.get("") or None  # the label of rows that have none, from `--map =NEW`
        kinds: tuple[Kind, ...] = "integer", "float", "boolean"
        self.plain_rules = {
            (kind, spelled): new
            for kind in kinds
            for old, new in self.rules.items()
            if (spelled := spell_as(old, kind)) is not None
        }

    def outcome(self, text: str | None, kind: Kind) -> str | None:
        new = self.renamed(text, kind)
        return self.fill and (spell_as(self.fill, kind) or self.fill) if new is None else new

    def renamed(self, text: str | None, kind: Kind) -> str | None:
        """Among numbers and booleans, a rule for one spelling holds for the others: -1 covers pandas' -1.0.

        It depends on no other label, so the counter, which has not seen them all, gets the same answer.
        """
        if text is None:
            return None
        if text in self.rules or not self.plain_rules:
            new = self.rules.get(text, text)
        else:
            own_kind = kind_of([text]) if kind == "cell" else kind
            new = self.plain_rules.get((own_kind, spell_as(text, own_kind) or ""), text)
        return (new or None) if kind == "cell" else new and (spell_as(new, kind) or new)

    def apply(self, column: SpelledColumn, filled: Container[int | None] | None = None) -> SpelledColumn:
        """`filled` are the positions at which a missing label takes `fill`; by default, all."""
        if not self.rules:
            return column
        kind = column.kind if drop_missing(column.texts) else "cell"  # a column of nulls may have any type
        texts = [
            self.outcome(text, kind) if filled is None or at in filled else self.renamed(text, kind)
            for at, text in enumerate(column.texts)
        ]
        if kind == "cell":
            return SpelledColumn("cell", texts)
        if all(spell_as(text, kind) is not None for text in drop_missing(texts)):
            return SpelledColumn(kind, [text and spell_as(text, kind) for text in texts])
        return SpelledColumn("cell" if all(drop_missing(texts)) else "string", texts)  # renamed out of its type


relabel_for = lru_cache(maxsize=16)(Relabel)


def is_fraction(text: str, column_type: ColumnType) -> bool:
    return column_type.meaning in ("float", "decimal") and not float(spell_as(text, "float") or 0).is_integer()


class LabelRule:
    """Answers a counter's questions about raw labels, by the same rules that apply after the count."""

    def __init__(self, spec: ReadSpec, column_type: ColumnType) -> None:
        self.relabel, self.type, self.lists = relabel_for(spec, column_type.names), column_type, spec.list_mode
        self.spec = spec
        self.fills = self.relabel.fill is not None
        self.identities: dict[str, int] = {}
        self.twins: dict[str | None, int] = {}

    def outcome(self, raw: bytes) -> str | None:
        try:
            text = self.type.spell(raw)
        except UnicodeDecodeError:  # refused after the count, unless its rows are filtered out
            return repr(raw)
        return self.relabel.renamed(text, self.type.kind)

    def is_missing(self, raw: bytes) -> bool:
        return self.outcome(raw) is None

    def identify(self, raw: bytes, id: int) -> tuple[int, int]:
        """The id of the first raw value with the same outcome, and of the first that may yet prove to be the same."""
        text = self.outcome(raw)
        if text is None:
            return 0, 0
        if id > MANY_LABELS and self.lists is None and not self.spec.where and is_fraction(text, self.type):
            raise not_a_set(quote(self.spec.label), f"they hold fractions, such as {text}")  # sooner than at the end
        identity = self.identities.setdefault(text, id)
        if self.type.kind == "string":
            return identity, identity
        return identity, self.twins.setdefault(spell_as(text, kind_of([text])), identity)

    def forget(self) -> None:
        self.identities.clear()
        self.twins.clear()

    def twins_complaint(self, *raws: bytes) -> Message:
        first, second = (self.outcome(raw) or "" for raw in raws)
        mend = option("map", {second: first})
        return Message(f"the row has both {quote(first)} and {quote(second)}", t"If they are one label, pass {mend}")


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
        return STATE_OF.get(spell_as(outcome, "float") or outcome.lower(), "wrong")

    def complaint(self, raw: bytes | None) -> Message:
        text = self.text(raw)
        found = f"column {quote(self.name)} has {'a null' if text is None else quote(text)}"
        where = "a label column" if self.spec.label_columns else "a multi-hot vector"
        return Message(
            f"{found}, but {where} holds only 0, 1, true and false",
            t"If it is meant, pass {option('missing', text or '')} or {option('map', {text or '': '0'})}",
        )
