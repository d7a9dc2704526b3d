"""Applies `--missing` and `--map` to each distinct label.

`Relabel` holds the rules, and is mostly applied after the count. A kernel that needs an answer while it counts, as for
lists and 0/1 columns, asks a `LabelRule` or an `IndicatorRule`.
"""

from collections.abc import Container, Iterable
from functools import lru_cache

from stream_priors.errors import not_a_set
from stream_priors.messages import Message, option, quote
from stream_priors.model.files import Kind
from stream_priors.model.options import ReadSpec
from stream_priors.rules.class_names import enumerate_names, ids_by_name
from stream_priors.rules.kinds import SpelledColumn, drop_missing, infer_kind, spell_as
from stream_priors.rules.values import ColumnType, spell_all

IGNORED = "-100"  # the target that a loss leaves out, by the convention of PyTorch and Hugging Face
MANY_LABELS = 10_000  # past this many, lists that hold fractions are refused without waiting for the end of the scan

# What each spelling of a 0/1 cell means. Postgres writes its booleans as t and f.
STATE_OF = dict.fromkeys(("0", "false", "f"), "no") | dict.fromkeys(("1", "true", "t"), "yes")


class Relabel:
    """The rules of `--missing` and `--map` for one column. A renamed label is not renamed again.

    `names` are the column's Hugging Face class names. With them, a rule may give a name in place of an id, and the id
    -1 is missing.
    """

    def __init__(self, spec: ReadSpec, names: tuple[str, ...] | None) -> None:
        ids = ids_by_name(enumerate_names(names))
        missing = {ids.get(text, text) for text in spec.missing}
        # The new spelling of each label that has a rule. None makes it missing.
        self.rules: dict[str, str | None] = {} if names is None else {"-1": None}
        if spec.lists == "items":
            self.rules[IGNORED] = None
        for old, new in spec.renames:
            self.rules[ids.get(old, old)] = None if ids.get(new, new) in missing else ids.get(new, new)
        self.rules.update(dict.fromkeys(missing))
        self.fill = self.rules.get("") or None  # the label of rows that have none, from `--map =NEW`
        kinds: tuple[Kind, ...] = "integer", "float", "boolean"
        # The same rules, by the plain spelling of the old label in each type that can hold it.
        self.plain_rules = {
            (kind, spelled): new
            for kind in kinds
            for old, new in self.rules.items()
            if (spelled := spell_as(old, kind)) is not None
        }

    def rename_or_fill(self, text: str | None, kind: Kind) -> str | None:
        """Return the label after the rules, with `fill` in place of a missing one."""
        new = self.rename(text, kind)
        if new is None and self.fill is not None:
            return spell_as(self.fill, kind) or self.fill
        return new

    def rename(self, text: str | None, kind: Kind) -> str | None:
        """Return the label after the rules, or None if it is missing.

        Among numbers and booleans, a rule for one spelling holds for the others: -1 covers pandas' -1.0. The answer
        depends on no other label, so a kernel that has not yet seen them all gets the same one.
        """
        if text is None:
            return None
        if text in self.rules or not self.plain_rules:
            new = self.rules.get(text, text)
        else:
            own_kind = infer_kind([text]) if kind == "cell" else kind
            new = self.plain_rules.get((own_kind, spell_as(text, own_kind) or ""), text)
        if kind == "cell":
            return new or None  # an empty cell is missing
        if not new:
            return new
        return spell_as(new, kind) or new

    def apply(self, column: SpelledColumn, filled: Container[int | None] | None = None) -> SpelledColumn:
        """Apply the rules to a whole column. Its type changes if it cannot hold the new labels.

        `filled` are the positions at which a missing label takes `fill`; by default, all.
        """
        if not self.rules:
            return column
        kind = column.kind if drop_missing(column.texts) else "cell"  # a column of nulls may have any type
        texts = [
            self.rename_or_fill(text, kind) if filled is None or at in filled else self.rename(text, kind)
            for at, text in enumerate(column.texts)
        ]
        if kind == "cell":
            return SpelledColumn("cell", texts)
        if all(spell_as(text, kind) is not None for text in drop_missing(texts)):
            return SpelledColumn(kind, [text and spell_as(text, kind) for text in texts])
        # The labels must be typed anew, as cells. But a cell cannot be empty text.
        return SpelledColumn("cell" if all(drop_missing(texts)) else "string", texts)


cached_relabel = lru_cache(maxsize=16)(Relabel)


def is_fraction(text: str, column_type: ColumnType) -> bool:
    """Return whether this value of a float or decimal column is not a whole number."""
    return column_type.meaning in ("float", "decimal") and not float(spell_as(text, "float") or 0).is_integer()


class LabelRule:
    """Answers a kernel's questions about raw labels, by the same rules that apply after the count.

    Two labels are twins if they differ now, but become one if the column is typed as numbers or booleans, as the cells
    `1` and `1.0` do.
    """

    def __init__(self, spec: ReadSpec, column_type: ColumnType) -> None:
        self.relabel, self.type, self.lists = cached_relabel(spec, column_type.names), column_type, spec.list_mode
        self.spec = spec
        self.fills = self.relabel.fill is not None
        self.identities: dict[str, int] = {}  # the first id of each label
        self.twins: dict[str | None, int] = {}  # the first id of each plain spelling

    def rename_raw(self, raw: bytes) -> str | None:
        """Return the label that these stored bytes have after the rules, or None if it is missing."""
        try:
            text = self.type.spell(raw)
        except UnicodeDecodeError:  # refused after the count, unless its rows are filtered out
            return repr(raw)
        return self.relabel.rename(text, self.type.kind)

    def is_missing(self, raw: bytes) -> bool:
        return self.rename_raw(raw) is None

    def find_missing(self, raws: list[bytes]) -> list[int]:
        """Return the positions of the missing labels. Integers can be many, so only those with a rule are tried."""
        suspects: Iterable[int] = range(len(raws))
        if self.type.meaning == self.type.kind == "integer":
            ruled = {text for _, text in self.relabel.plain_rules}
            suspects = (at for at, text in enumerate(spell_all(self.type, raws)) if text in ruled)
        return [at for at in suspects if self.is_missing(raws[at])]

    def identify(self, raw: bytes, id: int) -> tuple[int, int]:
        """Return the id of the first raw value with the same label, and that of its first twin.

        Both are 0 for a missing label. The kernel uses them to count a label only once in a row's list.
        """
        text = self.rename_raw(raw)
        if text is None:
            return 0, 0
        if id > MANY_LABELS and self.lists is None and not self.spec.where and is_fraction(text, self.type):
            raise not_a_set(quote(self.spec.label), f"they hold fractions, such as {text}")
        identity = self.identities.setdefault(text, id)
        if self.type.kind == "string":
            return identity, identity
        return identity, self.twins.setdefault(spell_as(text, infer_kind([text])), identity)

    def forget(self) -> None:
        """Drop the ids that `identify` has seen, when the kernel starts to number the values again."""
        self.identities.clear()
        self.twins.clear()

    def describe_twins(self, *raws: bytes) -> Message:
        """Describe a row whose list holds these two twins."""
        first, second = (self.rename_raw(raw) or "" for raw in raws)
        rename_option = option("map", {second: first})
        return Message(
            f"the row has both {quote(first)} and {quote(second)}", t"If they are one label, pass {rename_option}"
        )


class IndicatorRule:
    """Answers a kernel's questions about the cells of a 0/1 column or vector, after `--map` and `--missing`."""

    def __init__(self, spec: ReadSpec, name: str, column_type: ColumnType) -> None:
        self.spec, self.name, self.type = spec, name, column_type

    def spell(self, raw: bytes | None) -> str | None:
        try:
            return None if raw is None else self.type.spell(raw)
        except UnicodeDecodeError:
            return repr(raw)

    def state(self, raw: bytes | None) -> str:
        """Return what a cell says of its class: "yes", "no", "unknown" if it is missing, or "wrong" for an error."""
        text = self.spell(raw)
        new = cached_relabel(self.spec, self.type.names).rename_or_fill(text, self.type.kind)
        if new is None:
            # A label column may have missing cells. A vector may only if `--missing` asks for that.
            is_requested = "" in self.spec.missing if text is None else bool(self.spec.missing)
            return "unknown" if self.spec.label_columns or is_requested else "wrong"
        return STATE_OF.get(spell_as(new, "float") or new.lower(), "wrong")

    def describe_error(self, raw: bytes | None) -> Message:
        """Describe a cell whose state is "wrong"."""
        text = self.spell(raw)
        found = f"column {quote(self.name)} has {'a null' if text is None else quote(text)}"
        where = "a label column" if self.spec.label_columns else "a multi-hot vector"
        return Message(
            f"{found}, but {where} holds only 0, 1, true and false",
            t"If it is meant, pass {option('missing', text or '')} or {option('map', {text or '': '0'})}",
        )
