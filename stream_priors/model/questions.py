"""What a counter asks the label rules as it goes. `rules/labels.py` has the answers."""

from typing import Protocol

from stream_priors.messages import Text

STATES = "no", "yes", "unknown", "wrong"  # what a 0/1 cell says of its class


class LabelQuestions(Protocol):
    """Labels are raw here: the bytes that a file stores."""

    lists: str | None  # how a row's list is counted: one of LIST_MODES, or None for a set that may prove not to be one
    fills: bool  # whether a row with no label is given one

    def is_missing(self, raw: bytes) -> bool: ...

    def identify(self, raw: bytes, id: int) -> tuple[int, int]:
        """The id of the first raw value with the same outcome, and of the first that may yet prove to be the same."""

    def forget(self) -> None:
        """The ids given so far no longer hold."""

    def twins_complaint(self, *raws: bytes) -> Text: ...


class IndicatorQuestions(Protocol):
    """About the cells of a multi-hot vector, or of a column that stands for one class. None is a null cell."""

    def state(self, raw: bytes | None) -> str:
        """One of STATES."""

    def complaint(self, raw: bytes | None) -> Text: ...
