"""`--where`: the one rule for cells, typed values and partition folders."""

import operator
import re
from functools import lru_cache
from struct import pack, unpack
from typing import cast
from unicodedata import normalize

from stream_priors.errors import DataError, UsageError
from stream_priors.kernels.text.values import exact_moment, exact_number
from stream_priors.model.files import Constant
from stream_priors.model.options import Condition, Operator
from stream_priors.rules.class_names import ids_by_name, numbered
from stream_priors.rules.names import quoted
from stream_priors.rules.values import ColumnType

PASSES, FAILS, UNFIT = 0, 1, 2
TESTS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
SYNTAX = r"""(?s)\s*("[^"]+"|`[^`]+`|[^=<>]+?)\s*(!=|<>|<=|>=|==|=|<|>)\s*(.*?)\s*"""
NUMERIC = "integer", "float", "decimal"


def parse_condition(text: str) -> Condition:
    found = re.fullmatch(SYNTAX, normalize("NFC", text))
    if not found or not found[1].strip() or not found[3] or found[3][0] in "=<>":
        raise UsageError(f"--where {quoted(text)} is not COL OP VALUE, with OP one of = != < <= > >=")
    column, sign, value = found.groups()
    is_quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    inner = value[1:-1] if is_quoted else value
    if re.search(r"""(?i)['"\s](and|or)\s+[^=<>]+[=<>]""", inner) and (not is_quoted or value[0] in inner):
        raise UsageError(f"--where {quoted(text)} holds more than one test. Repeat --where, or put the value in quotes")
    condition = Condition(
        column[1:-1] if column[0] == column[-1] and column[0] in '"`' else column,
        cast(Operator, {"==": "=", "<>": "!="}.get(sign, sign)),
        inner.replace(value[0] * 2, value[0]) if is_quoted else value,
        is_quoted,
    )
    if condition.operator not in ("=", "!=") and not (exact_number(inner) or exact_moment(inner)):
        raise UsageError(f"--where {quoted(text)}: {sign} needs a number, or an ISO date such as 2026-01-31")
    return condition


class Test:
    """A condition on one type of column. `judge` is the rule; the rest tells the kernel which cases are clear."""

    def __init__(self, condition: Condition, column_type: ColumnType, marks: str = "plain") -> None:
        if id := ids_by_name(numbered(column_type.names)).get(condition.value):
            condition = condition._replace(value=id)
        self.condition, self.type = condition, column_type
        self.marks = marks if column_type.meaning == "text" else "plain"
        self.orders = condition.operator not in ("=", "!=")
        value, as_text = condition.value, condition.quoted and not self.orders
        self.number = None if as_text else exact_number(value) or exact_number(value, self.marks)
        self.moment = None if as_text and column_type.meaning == "text" else exact_moment(value)
        self.storage, self.divisor, self.near = self.shortcut()
        is_text = column_type.meaning == "text" and self.near is None
        self.needle = value.encode(errors="replace") if is_text else None

    def shortcut(self) -> tuple[str, float, tuple[float, float] | None]:
        """How the kernel reads values as doubles, and the range outside which that is precise enough to decide."""
        meaning, scale = self.type.meaning, self.type.scale
        if self.number and meaning in (*NUMERIC, "text") and abs(self.number[0]) < self.number[1] << 1000:
            storage, divisor, value = "number_text", 10.0**scale, self.number[0] / self.number[1]
        elif self.moment and meaning in (("date", "timestamp", "text") if self.moment[1] else ("time", "text")):
            storage = "date_text" if self.moment[1] else "time_text"
            divisor, value = 1 / 86_400 if meaning == "date" else 10.0**scale, self.moment[0] / 10**9
        else:
            return "opaque", 1, None
        margin = abs(value) * 1e-14 + (1e-9 if self.moment else 1e-300)
        # A float32 stands for its shortest spelling: the one nearest to 0.1 is equal to 0.1.
        code, largest = ("e", 65_504) if self.type.storage == "half" else ("f", 1e38)
        near = value, unpack(code, pack(code, value))[0] if meaning == "float" and abs(value) < largest else value
        return storage if meaning == "text" else self.type.storage, divisor, (min(near) - margin, max(near) + margin)

    def verdict(self, difference: int) -> int:
        return PASSES if TESTS[self.condition.operator](difference, 0) else FAILS

    def judge(self, raw: bytes) -> int:
        try:
            return self.judge_text(self.type.spell(raw))
        except UnicodeDecodeError:
            return UNFIT

    def judge_text(self, text: str | None) -> int:
        if text is None:
            return FAILS
        if self.number and self.type.kind == "float" and text in ("inf", "-inf"):
            return self.verdict(1 if text == "inf" else -1)
        if self.number and (number := exact_number(text, self.marks)):
            return self.verdict(number[0] * self.number[1] - self.number[0] * number[1])
        if self.moment and (moment := exact_moment(text)) and moment[1] == self.moment[1]:
            return self.verdict(moment[0] - self.moment[0])
        if self.orders:
            return UNFIT
        value = self.condition.value
        if self.type.kind == "boolean" or (self.type.kind == "cell" and not self.condition.quoted):
            if self.type.kind == "boolean":
                value = {"1": "true", "0": "false"}.get(value, value)
            if value.lower() in ("true", "false"):
                text, value = text.lower(), value.lower()
        return self.verdict(text != value)

    def complaint(self, raw: bytes) -> str:
        try:
            cell = quoted(self.type.spell(raw))
        except UnicodeDecodeError:
            return f"column {quoted(self.condition.column)} has {quoted(raw)}, which is not UTF-8; see --encoding"
        needed = "a number" if self.number else "an ISO date or time like it"
        return f"--where {quoted(str(self.condition))} needs {needed}, but the column has {cell}"


test_for = lru_cache(maxsize=64)(Test)


@lru_cache(maxsize=4096)
def constants_pass(tests: tuple[tuple[Condition, Constant], ...]) -> bool:
    """Whether a file with these partition values is wanted."""
    unfit = None
    for condition, constant in tests:
        test = test_for(condition, ColumnType(constant.kind))
        verdict = test.judge_text(constant.text and normalize("NFC", constant.text))
        if verdict == FAILS:
            return False
        if verdict == UNFIT:
            unfit = test.complaint((constant.text or "").encode(errors="surrogateescape"))
    if unfit:
        raise DataError(unfit)
    return True
