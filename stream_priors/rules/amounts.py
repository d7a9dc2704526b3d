"""Checks the values of the `--weight` or `--count` column. Such a value is called a row's amount."""

from stream_priors.errors import DataError
from stream_priors.kernels.text.values import SEEN_COMMA, SEEN_POINT, SEEN_SURE, exact_number
from stream_priors.messages import Message, option, quote
from stream_priors.model.options import ReadSpec
from stream_priors.rules.values import ColumnType

DECIMAL_ADVICE = t"Pass {option('decimal', ',')} or {option('decimal', '.')} to say which is the decimal mark"


class AmountRule:
    """Tells the kernel how to read a column of amounts, and handles the values that it cannot.

    `marks` gives the decimal mark of numbers in text: "." or "," from `--decimal`, "plain" for a point with no
    thousands separators, or "either" for a point or a comma.
    """

    def __init__(self, spec: ReadSpec, column_type: ColumnType, marks: str) -> None:
        self.column, self.type = spec.amount, column_type
        self.marks = marks if column_type.meaning == "text" else "plain"
        self.whole = spec.weight is None  # a count must be a whole number
        self.storage: str
        if column_type.meaning in ("integer", "float", "decimal", "boolean"):
            self.storage, self.places = column_type.storage, column_type.scale
        else:
            self.storage = "number_text" if column_type.meaning == "text" else "opaque"
            self.places = 0
        self.divisor = 10.0**self.places

    def spell(self, raw: bytes | None) -> str | None:
        if raw and self.type.meaning == "text":
            return raw.decode(errors="replace")
        return None if raw is None else self.type.spell(raw)

    def exact_count(self, raw: bytes) -> int:
        """Parse a count that is too large for a double to hold exactly. Return -1 if it is not a valid count."""
        number = exact_number(self.spell(raw) or "", self.marks)
        if number is None:
            return -1
        numerator, denominator = number
        count, remainder = divmod(numerator, denominator)
        return count if remainder == 0 and 0 <= count < 2**63 else -1

    def describe_error(self, raw: bytes | None) -> Message:
        """Describe an invalid amount. Suggest `--decimal` if another decimal mark would change how it is read."""
        text = self.spell(raw)
        keyword = "count" if self.whole else "weight"
        needed = "a whole number from 0 to 2^63 - 1" if self.whole else "a finite number, 0 or more"
        found = "is missing" if text is None else f"is {quote(text)}"
        cause = t"{option(keyword, self.column)} {found} on a labelled row; it must be {needed}"
        readings = {exact_number(text, marks) for marks in ",."} if text and self.type.meaning == "text" else set()
        if readings - {None, exact_number(text or "", self.marks)}:
            return Message(cause, DECIMAL_ADVICE)
        return Message(cause)


def check_marks(column: str, seen: int, marks: str = "either", is_count: bool = False) -> None:
    """Raise if the points or commas in a column of numbers in text could be thousands separators.

    `seen` holds the kernel's SEEN_ flags for the column. Without `--decimal`, a point is ambiguous in a file separated
    by semicolons (`marks` is then "either"). So is any mark in a count, which needs no decimal mark. SEEN_SURE means
    that some value's mark cannot be a thousands separator, which removes the doubt.
    """
    if seen & SEEN_POINT and seen & SEEN_COMMA:
        raise DataError(f"column {quote(column)} has both points and commas", DECIMAL_ADVICE)
    is_ambiguous = (is_count and marks in ("plain", "either")) or (marks == "either" and seen & SEEN_POINT)
    if seen and is_ambiguous and not seen & SEEN_SURE:
        kind = "points" if seen & SEEN_POINT else "commas"
        raise DataError(f"column {quote(column)} has {kind} that could all be thousands marks", DECIMAL_ADVICE)
