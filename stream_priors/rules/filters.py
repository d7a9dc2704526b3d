"""Decides whether a value passes a test such as `score >= 0.5`.

One rule serves CSV cells, typed values and partition keys. Its verdict is PASSES, FAILS, MISSING for a missing value,
or UNFIT for a value that the test cannot be applied to, which is an error. Numbers and times are compared exactly.
"""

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

Number = tuple[int, int]  # a fraction in lowest terms; an infinity is (1, 0) or (-1, 0)
Moment = tuple[int, bool]  # nanoseconds, and whether they count from 1970 (a date) or from midnight (a time of day)

PASSES, FAILS, UNFIT, MISSING = VERDICTS
COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
COMPARISONS |= {"=": operator.eq, "in": operator.eq, "!=": operator.ne, "not in": operator.ne}
INFINITIES = {"inf": (1, 0), "-inf": (-1, 0)}
BOOLEAN_WORDS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0"], False
)
# Text that looks like a date, such as 20260131 or 31/01/2026. All zeros do not match, since they mean "no date".
OTHER_DATE = r"(?=.*[1-9])(\d{8}|\d{4}-\d\d|\d{1,4}([-/.])\d\d?\2\d{1,4}([ T]\d.*)?)"
UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
NUMERIC = "integer", "float", "decimal"
DATED = "date", "timestamp", *PERIODS
# What an operand must be for each type of column, in the words of a message.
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
    """Applies one condition to the values of one type of column.

    `judge` gives the verdict on any value. The kernel uses `ranges` and `needles` to decide the easy cases without
    calling it. `marks` says which decimal mark numbers in text have.
    """

    def __init__(self, condition: Condition, column_type: ColumnType, marks: str = "plain") -> None:
        self.condition, self.type = condition, column_type
        self.marks = marks if column_type.meaning == "text" else "plain"
        # A table's partition key is stored as text whatever its type is, so there the kind gives the type.
        is_spelled = column_type.meaning in ("text", "wide_text", "period")
        self.value_type = column_type.kind if is_spelled else column_type.meaning
        self.is_text = self.value_type in ("cell", "string")

        # The operands, by what each is compared as.
        self.numbers: set[Number] = set()
        self.moments: set[Moment] = set()
        self.booleans: set[bool] = set()
        self.texts: set[str] = set()
        self.unfit_operand: str | None = None  # one that no value of this type can equal
        # Operands that may have been meant as something else. A value that suggests so is UNFIT.
        self.number_lists: dict[Number, str] = {}  # such as `1,2`, where the column has `1`
        self.other_date = ""  # such as `31/01/2026`, where the column has ISO dates
        self.other_boolean = ""  # such as `yes`, where the column has `true`
        ids = ids_by_name(enumerate_names(column_type.names))
        for operand in condition.operands:
            self.add_operand(operand._replace(text=ids.get(operand.text, operand.text)))

        self.storage, self.divisor, self.ranges = self.plan_number_ranges()
        self.needles: list[bytes] = []  # the operands, if all are plain text that the kernel can match as bytes
        is_ambiguous = self.number_lists or self.other_date or self.other_boolean
        if column_type.meaning == "text" and len(self.texts) == len(condition.operands) and not is_ambiguous:
            self.needles = [text.encode(errors="replace") for text in self.texts]

    def add_operand(self, operand: Operand) -> None:
        """Parse an operand as a value of this column, and add it to the set for its type."""
        text, value_type, is_equality = operand.text, self.value_type, not self.condition.orders
        marks = self.marks if self.is_text else "plain"
        takes_numbers = self.is_text or value_type in NUMERIC
        if self.is_text and operand.quoted and is_equality:
            self.texts.add(text)
        elif value_type == "boolean" and text.lower() in ("true", "false", "1", "0") and is_equality:
            self.booleans.add(BOOLEAN_WORDS[text.lower()])
        elif takes_numbers and (number := self.parse_number(text, "plain") or self.parse_number(text, marks)):
            self.numbers.add(number)
        elif (moment := self.parse_moment(text)) and self.can_hold(moment):
            self.moments.add(moment)
        elif value_type == "uuid" and re.fullmatch(UUID, text):
            self.texts.add(text.lower())
        elif not self.is_text:
            self.unfit_operand = text
        elif text.lower() in ("true", "false"):
            self.booleans.add(BOOLEAN_WORDS[text.lower()])
        else:
            self.texts.add(text)
            if text.lower() in BOOLEAN_WORDS:
                self.other_boolean = text
            if re.fullmatch(r"[-(\[\d][-\d., )\]]*", text):  # such as 1,2 or (1, 2)
                parts = [self.parse_number(part.strip("([ ])"), "plain") for part in text.split(",")]
                self.number_lists |= {part: text for part in parts if part}
        if self.is_text and not operand.quoted and is_other_date(text) and is_equality:
            self.other_date = text

    def can_hold(self, moment: Moment) -> bool:
        """Return whether the column can hold such a moment: a date, or else a time of day."""
        _, has_date = moment
        return self.is_text or (self.value_type in DATED if has_date else self.value_type == "time")

    def parse_number(self, text: str, marks: str) -> Number | None:
        if found := exact_number(text, marks):
            numerator, denominator = found
            common = gcd(numerator, denominator)
            return numerator // common, denominator // common
        return INFINITIES.get(text) if self.value_type == "float" else None

    def parse_moment(self, text: str) -> Moment | None:
        """Parse an ISO date or time, or return None.

        A period such as `2026-01` stands for its start, except where that would make it equal to one day in it.
        """
        if self.value_type in PERIODS and not self.condition.orders:
            return period_start(text) if len(text) == PERIODS[self.value_type] else None
        is_period = self.value_type in PERIODS or (self.condition.orders and not text.isdigit())
        return exact_moment(text) or (period_start(text) if is_period else None)

    def plan_number_ranges(self) -> tuple[str, float, list[tuple[float, float]]]:
        """Return how the kernel reads values as doubles (a storage and a divisor), and a range around each operand.

        Inside a range, a double is too coarse to decide, so the kernel calls `judge`. The storage is "opaque" unless
        the operands are all numbers, all dates or all times of day.
        """
        meaning, dated = self.type.meaning, {has_date for _, has_date in self.moments}
        operand_types = len(dated) + (1 if self.numbers else 0)
        if operand_types != 1 or self.texts or self.booleans or self.unfit_operand is not None:
            return "opaque", 1, []
        is_huge = any(abs(numerator) >= denominator << 1000 for numerator, denominator in self.numbers)
        if meaning in ("wide_text", "month", "year", "period") or is_huge:
            return "opaque", 1, []

        values = [numerator / denominator for numerator, denominator in self.numbers]
        values += [nanoseconds / 10**9 for nanoseconds, _ in self.moments]
        ranges = []
        for value in values:
            margin = abs(value) * 1e-14 + (1e-9 if dated else 1e-300)
            # A float32 stands for its shortest spelling: the one nearest to 0.1 is equal to 0.1.
            code, largest = ("e", 65_504) if self.type.storage == "half" else ("f", 1e38)
            narrow = unpack(code, pack(code, value))[0] if meaning == "float" and abs(value) < largest else value
            ranges.append((min(value, narrow) - margin, max(value, narrow) + margin))

        storage: str
        if meaning != "text":
            storage = self.type.storage
        elif self.numbers:
            storage = "number_text"
        else:
            storage = "date_text" if True in dated else "time_text"
        divisor = {"date": 1 / 86_400, "hour": 1 / 3600}.get(meaning, 10.0**self.type.scale)  # moments become seconds
        return storage, divisor, sorted(ranges)

    def verdict(self, difference: int) -> int:
        """Return the verdict on a value that is below (negative), equal to (0) or above (positive) the operand."""
        return PASSES if COMPARISONS[self.condition.operator](difference, 0) else FAILS

    def judge(self, raw: bytes) -> int:
        """Return the verdict on a value, given its stored bytes."""
        try:
            return self.judge_text(self.type.spell(raw))
        except UnicodeDecodeError:
            return UNFIT

    def judge_text(self, text: str | None) -> int:
        """Return the verdict on a value, given its spelling."""
        if text is None:
            return MISSING
        number = self.parse_number(text, self.marks) if self.numbers or self.number_lists else None
        moment = self.parse_moment(text) if self.moments or self.other_date else None
        if self.condition.orders:  # so there is just one operand
            for numerator, denominator in self.numbers:
                if number:
                    return self.verdict(number[0] * denominator - numerator * number[1])
            for limit, has_date in self.moments:
                if moment and moment[1] == has_date:
                    return self.verdict(moment[0] - limit)
            return UNFIT

        word = text.lower()
        boolean = BOOLEAN_WORDS.get(word)
        is_boolean = word in ("true", "false") and self.is_text
        if is_boolean:  # true equals 1, and false 0
            number = int(BOOLEAN_WORDS[word]), 1
        if text in self.texts or number in self.numbers or moment in self.moments or boolean in self.booleans:
            return self.verdict(0)
        if self.unfit_operand is not None or (self.other_boolean and is_boolean) or (self.other_date and moment):
            return UNFIT
        is_unfit = (number in self.number_lists and not is_boolean) or (self.moments and is_other_date(text))
        return UNFIT if is_unfit and self.is_text else self.verdict(1)

    def describe_error(self, raw: bytes) -> Text:
        """Say why a value is UNFIT, given its stored bytes."""
        try:
            return self.describe_unfit(self.type.spell(raw) or "")
        except UnicodeDecodeError:
            cause = f"column {quote(self.condition.column)} has {quote(raw)}, which is not UTF-8"
            return Message(cause, t"see {option('encoding')}")

    def describe_unfit(self, text: str) -> str:
        """Say why a value is UNFIT, given its spelling."""
        test, cell = f"the test {quote(str(self.condition))}", f"the column has {quote(text)}"
        if self.unfit_operand is not None:
            needed = "one of its class names or ids" if self.type.names else EXAMPLES[self.value_type]
            return f"{test} does not fit its column: {quote(self.unfit_operand)} is not {needed}, and {cell}"
        if self.condition.orders:
            return f"{test} needs {'a number' if self.numbers else 'an ISO date or time like it'}, but {cell}"
        if (number := self.parse_number(text, self.marks)) and (several := self.number_lists.get(number)):
            return f"{test} takes {quote(several)} as one value, but {cell}. Use in (A, B), or put it in quotes"
        return f"{test} spells its value in one way, but {cell}. Spell it as the column does, or put it in quotes"


class ClassIdRule(FilterRule):
    """The rule for a true/false column that is derived from Hugging Face class ids.

    The id -1 means that a row has no label, so the result is missing there, unless the test itself names -1.
    """

    def plan_number_ranges(self) -> tuple[str, float, list[tuple[float, float]]]:
        return "opaque", 1, []  # so that every value reaches `judge_text`

    def judge_text(self, text: str | None) -> int:
        minus_one: Number = (-1, 1)
        return MISSING if text == "-1" and minus_one not in self.numbers else super().judge_text(text)


cached_filter_rule = lru_cache(maxsize=256)(FilterRule)


def is_other_date(text: str) -> bool:
    """Return whether the text looks like a date, but is not an ISO date."""
    return text[:1].isdigit() and bool(re.fullmatch(OTHER_DATE, text)) and not exact_moment(text)


def judge_partition_value(condition: Condition, value: PartitionValue) -> bool | None:
    """Return whether a partition value passes a test, or None if it is missing. Raise if it is UNFIT."""
    rule = cached_filter_rule(condition, ColumnType(value.kind, value.meaning))
    verdict = rule.judge_text(value.text and normalize_text(value.text))
    if verdict == UNFIT:
        raise DataError(rule.describe_unfit(value.text or ""))
    return None if verdict == MISSING else verdict == PASSES
