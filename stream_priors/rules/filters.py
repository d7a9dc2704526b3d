"""What a test makes of a value: the one rule for cells, typed values and partition keys."""

import operator
import re
from functools import lru_cache
from math import gcd
from struct import pack, unpack

from stream_priors.errors import DataError
from stream_priors.kernels.count.roles import VERDICTS
from stream_priors.kernels.text.values import exact_moment, exact_number
from stream_priors.messages import Message, Text, option, quote
from stream_priors.model.files import PartitionValue
from stream_priors.model.options import Condition, Operand
from stream_priors.rules.class_names import enumerate_names, ids_by_name
from stream_priors.rules.values import PERIODS, ColumnType, normalize_text, period_start

Number = tuple[int, int]  # in lowest terms; an infinity is (1, 0) or (-1, 0)
Moment = tuple[int, bool]  # as `exact_moment` gives it

PASSES, FAILS, UNFIT, MISSING = VERDICTS
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS |= {"=": operator.eq, "in": operator.eq, "!=": operator.ne, "not in": operator.ne}
INFINITIES = {"inf": (1, 0), "-inf": (-1, 0)}
TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)
OTHER_DATE = r"(?=.*[1-9])(\d{8}|\d{4}-\d\d|\d{1,4}([-/.])\d\d?\2\d{1,4}([ T]\d.*)?)"  # not zeros, which mean none
UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
NUMERIC = "integer", "float", "decimal"
DATED = {True: ("date", "timestamp", *PERIODS), False: ("time",)}
EXAMPLES = {
    **dict.fromkeys(NUMERIC, "a number"),
    **dict.fromkeys(["date", "timestamp"], "an ISO date such as 2026-01-31"),
    "boolean": "true or false",
    "time": "a time such as 09:30",
    "hour": "an hour such as 2026-01-31T09",
    "month": "a month such as 2026-01",
    "year": "a year such as 2026",
    "uuid": "a UUID",
}


class FilterRule:
    """A condition on one type of column. `judge` is the rule; `ranges` and `needles` let the kernel skip it."""

    def __init__(self, condition: Condition, column_type: ColumnType, marks: str = "plain") -> None:
        self.condition, self.type = condition, column_type
        self.marks = marks if column_type.meaning == "text" else "plain"
        # A partition key of a table is stored as text, whatever it holds.
        is_spelled = column_type.meaning in ("text", "wide_text", "period")
        self.holds = column_type.kind if is_spelled else column_type.meaning
        self.is_text = self.holds in ("cell", "string")
        self.numbers: set[Number] = set()
        self.moments: set[Moment] = set()
        self.truths: set[bool] = set()
        self.texts: set[str] = set()
        # Text that was likely meant as something else: `1,2` beside a cell `1`, or `yes` beside a cell `true`.
        self.number_lists: dict[Number, str] = {}
        self.other_date = self.other_truth = ""
        self.misfit: str | None = None  # an operand that no value of this type can be
        ids = ids_by_name(enumerate_names(column_type.names))
        for operand in condition.operands:
            self.add(operand._replace(text=ids.get(operand.text, operand.text)))
        self.storage, self.divisor, self.ranges = self.near_ranges()
        is_plain = column_type.meaning == "text" and len(self.texts) == len(condition.operands)
        is_plain = is_plain and not (self.number_lists or self.other_date or self.other_truth)
        self.needles = [text.encode(errors="replace") for text in self.texts] if is_plain else []

    def add(self, operand: Operand) -> None:
        """Files an operand under what it can be equal to in this column."""
        text, holds, marks = operand.text, self.holds, self.marks if self.is_text else "plain"
        if self.is_text and operand.quoted and not self.condition.orders:
            self.texts.add(text)
        elif holds == "boolean" and text.lower() in ("true", "false", "1", "0") and not self.condition.orders:
            self.truths.add(TRUTHS[text.lower()])
        elif (self.is_text or holds in NUMERIC) and (number := self.number(text, "plain") or self.number(text, marks)):
            self.numbers.add(number)
        elif (moment := self.moment(text)) and (self.is_text or holds in DATED[moment[1]]):
            self.moments.add(moment)
        elif holds == "uuid" and re.fullmatch(UUID, text):
            self.texts.add(text.lower())
        elif not self.is_text:
            self.misfit = text
        elif text.lower() in ("true", "false"):
            self.truths.add(TRUTHS[text.lower()])
        else:
            self.texts.add(text)
            self.other_truth = text if text.lower() in TRUTHS else self.other_truth
            if re.fullmatch(r"[-(\[\d][-\d., )\]]*", text):
                parts = [self.number(part.strip("([ ])"), "plain") for part in text.split(",")]
                self.number_lists |= {part: text for part in parts if part}
        if self.is_text and not operand.quoted and is_other_date(text) and not self.condition.orders:
            self.other_date = text

    def number(self, text: str, marks: str) -> Number | None:
        if found := exact_number(text, marks):
            common = gcd(*found)
            return found[0] // common, found[1] // common
        return INFINITIES.get(text) if self.holds == "float" else None

    def moment(self, text: str) -> Moment | None:
        """A month or the like stands for its start, except where that would make it equal to one day in it."""
        if self.holds in PERIODS and not self.condition.orders:
            return period_start(text) if len(text) == PERIODS[self.holds] else None
        is_period = self.holds in PERIODS or (self.condition.orders and not text.isdigit())
        return exact_moment(text) or (period_start(text) if is_period else None)

    def near_ranges(self) -> tuple[str, float, list[tuple[float, float]]]:
        """How the kernel reads values as doubles, and the ranges in which that is too coarse to decide."""
        meaning, scale, dated = self.type.meaning, self.type.scale, {dated for _, dated in self.moments}
        kinds = bool(self.numbers) + len(dated)
        if kinds != 1 or self.texts or self.truths or self.misfit is not None:
            return "opaque", 1, []
        is_huge = any(abs(top) >= bottom << 1000 for top, bottom in self.numbers)
        if meaning in ("wide_text", "month", "year", "period") or is_huge:
            return "opaque", 1, []
        ranges = []
        for value in [top / bottom for top, bottom in self.numbers] + [moment / 10**9 for moment, _ in self.moments]:
            margin = abs(value) * 1e-14 + (1e-9 if dated else 1e-300)
            # A float32 stands for its shortest spelling: the one nearest to 0.1 is equal to 0.1.
            code, largest = ("e", 65_504) if self.type.storage == "half" else ("f", 1e38)
            narrow = unpack(code, pack(code, value))[0] if meaning == "float" and abs(value) < largest else value
            ranges.append((min(value, narrow) - margin, max(value, narrow) + margin))
        as_text = "number_text" if self.numbers else "date_text" if True in dated else "time_text"
        divisor = {"date": 1 / 86_400, "hour": 1 / 3600}.get(meaning, 10.0**scale)
        return as_text if meaning == "text" else self.type.storage, divisor, sorted(ranges)

    def verdict(self, difference: int) -> int:
        return PASSES if COMPARISONS[self.condition.operator](difference, 0) else FAILS

    def judge(self, raw: bytes) -> int:
        try:
            return self.judge_text(self.type.spell(raw))
        except UnicodeDecodeError:
            return UNFIT

    def judge_text(self, text: str | None) -> int:
        if text is None:
            return MISSING
        number = self.number(text, self.marks) if self.numbers or self.number_lists else None
        moment = self.moment(text) if self.moments or self.other_date else None
        if self.condition.orders:
            for top, bottom in self.numbers:
                if number:
                    return self.verdict(number[0] * bottom - top * number[1])
            for limit, dated in self.moments:
                if moment and moment[1] == dated:
                    return self.verdict(moment[0] - limit)
            return UNFIT
        word = text.lower()
        if is_boolean := word in ("true", "false") and self.is_text:
            number = int(TRUTHS[word]), 1
        if text in self.texts or number in self.numbers or moment in self.moments or TRUTHS.get(word) in self.truths:
            return self.verdict(0)
        if self.misfit is not None or (self.other_truth and is_boolean) or (self.other_date and moment):
            return UNFIT
        is_unfit = (number in self.number_lists and not is_boolean) or (self.moments and is_other_date(text))
        return UNFIT if is_unfit and self.is_text else self.verdict(1)

    def complaint(self, raw: bytes) -> Text:
        try:
            return self.complaint_about(self.type.spell(raw) or "")
        except UnicodeDecodeError:
            cause = f"column {quote(self.condition.column)} has {quote(raw)}, which is not UTF-8"
            return Message(cause, t"see {option('encoding')}")

    def complaint_about(self, text: str) -> str:
        test, cell = f"the test {quote(str(self.condition))}", f"the column has {quote(text)}"
        if self.misfit is not None:
            needed = "one of its class names or ids" if self.type.names else EXAMPLES[self.holds]
            return f"{test} does not fit its column: {quote(self.misfit)} is not {needed}, and {cell}"
        if self.condition.orders:
            return f"{test} needs {'a number' if self.numbers else 'an ISO date or time like it'}, but {cell}"
        if several := self.number_lists.get(self.number(text, self.marks) or (0, 0)):
            return f"{test} takes {quote(several)} as one value, but {cell}. Use in (A, B), or put it in quotes"
        return f"{test} spells its value in one way, but {cell}. Spell it as the column does, or put it in quotes"


class ClassIdTest(FilterRule):
    """A column derived from Hugging Face class ids. A row with no label has no outcome, unless the test names -1."""

    def near_ranges(self) -> tuple[str, float, list[tuple[float, float]]]:
        return "opaque", 1, []

    def judge_text(self, text: str | None) -> int:
        return MISSING if text == "-1" and (-1, 1) not in self.numbers else super().judge_text(text)


filter_rule = lru_cache(maxsize=256)(FilterRule)


def is_other_date(text: str) -> bool:
    return text[:1].isdigit() and bool(re.fullmatch(OTHER_DATE, text)) and not exact_moment(text)


def judge_partition_value(condition: Condition, constant: PartitionValue) -> bool | None:
    """None if the value is missing."""
    rule = filter_rule(condition, ColumnType(constant.kind, constant.meaning))
    verdict = rule.judge_text(constant.text and normalize_text(constant.text))
    if verdict == UNFIT:
        raise DataError(rule.complaint_about(constant.text or ""))
    return None if verdict == MISSING else verdict == PASSES
