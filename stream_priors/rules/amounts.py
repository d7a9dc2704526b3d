"""What `--weight` and `--count` accept."""

from stream_priors.errors import DataError
from stream_priors.kernels.text.values import SEEN_COMMA, SEEN_POINT, SEEN_SURE, exact_number
from stream_priors.messages import Message, option, quote
from stream_priors.model.options import ReadSpec
from stream_priors.rules.values import ColumnType

SAY_WHICH = t"Pass {option('decimal', ',')} or {option('decimal', '.')} to say which is the decimal mark"


class AmountRule:
    def __init__(self, spec: ReadSpec, column_type: ColumnType, marks: str) -> None:
        self.column, self.type = spec.amount, column_type
        self.marks = marks if column_type.meaning == "text" else "plain"
        self.whole = spec.weight is None
        numeric = column_type.meaning in ("integer", "float", "decimal", "boolean")
        self.storage = column_type.storage if numeric else "number_text" if column_type.meaning == "text" else "opaque"
        self.places = column_type.scale if numeric else 0
        self.divisor = 10.0**self.places

    def text(self, raw: bytes | None) -> str | None:
        if raw and self.type.meaning == "text":
            return raw.decode(errors="replace")
        return None if raw is None else self.type.spell(raw)

    def exact_count(self, raw: bytes) -> int:
        """A count that is too large for a double to hold; -1 if it is unfit."""
        top, bottom = exact_number(self.text(raw) or "", self.marks) or (-1, 1)
        return top // bottom if top % bottom == 0 and 0 <= top // bottom < 2**63 else -1

    def complaint(self, raw: bytes | None) -> Message:
        text = self.text(raw)
        keyword = "count" if self.whole else "weight"
        needed = "a whole number from 0 to 2^63 - 1" if self.whole else "a finite number, 0 or more"
        found = "is missing" if text is None else f"is {quote(text)}"
        cause = t"{option(keyword, self.column)} {found} on a labelled row; it must be {needed}"
        readings = {exact_number(text, marks) for marks in ",."} if text and self.type.meaning == "text" else set()
        if readings - {None, exact_number(text or "", self.marks)}:
            return Message(cause, SAY_WHICH)
        return Message(cause)


def check_marks(column: str, seen: int, marks: str = "either", is_count: bool = False) -> None:
    """Without `--decimal`, a column of numbers in text must leave no doubt that its marks are not for thousands.

    There is doubt about a point in a file separated by semicolons, and about any mark in a count, which needs none.
    """
    if seen & SEEN_POINT and seen & SEEN_COMMA:
        raise DataError(f"column {quote(column)} has both points and commas", SAY_WHICH)
    is_odd = (is_count and marks in ("plain", "either")) or (marks == "either" and seen & SEEN_POINT)
    if seen and is_odd and not seen & SEEN_SURE:
        kind = "points" if seen & SEEN_POINT else "commas"
        raise DataError(f"column {quote(column)} has {kind} that could all be thousands marks", SAY_WHICH)
