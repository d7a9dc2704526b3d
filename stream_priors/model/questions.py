"""What a counter asks the label rules as it goes. `rules/labels.py` has the answers."""

from typing import Protocol


class LabelQuestions(Protocol):
    """Labels are raw here: the bytes that a file stores."""

    lists: str | None  # how a row's list is counted: one of LIST_MODES, or None for a set that may prove not to be one
    fills: bool  # whether a row with no label is given one

    def is_missing(self, raw: bytes) -> bool: ...

    def identify(self, raw: bytes, id: int) -> tuple[int, int]:
        """The id of the first raw value with the same outcome, and of the first that may yet prove to be the same."""

    def forget(self) -> None:
        """The ids given so far no longer hold."""

    def twins_complaint(self, *raws: bytes) -> str: ...
