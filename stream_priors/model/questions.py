"""The questions that a counter asks the label rules while it counts. `rules/labels.py` implements these protocols."""

from typing import Protocol

from stream_priors.messages import Text

STATES = "no", "yes", "unknown", "wrong"  # what a 0/1 cell says of its class


class LabelQuestions(Protocol):
    """Questions about raw labels, which are the bytes that a file stores."""

    lists: str | None  # how a row's list is counted: one of LIST_MODES, or None for a set that may prove not to be one
    fills: bool  # whether a row with no label is given one

    def is_missing(self, raw: bytes) -> bool:
        """Return whether the rules treat this label as missing."""

    def find_missing(self, raws: list[bytes]) -> list[int]:
        """Return the positions of the labels that the rules treat as missing."""

    def identify(self, raw: bytes, id: int) -> tuple[int, int]:
        """Register a raw label under `id`, and return the ids of two labels that it matches.

        The first is the earliest label that the rules turn into the same text. The second is the earliest that may
        prove equal once the column's type is known, as `1.0` may to `1`. Both are 0 for a missing label.
        """

    def forget(self) -> None:
        """Forget the ids that were registered so far."""

    def describe_twins(self, *raws: bytes) -> Text:
        """Return the error message for a row that holds two labels that may prove to be equal."""


class IndicatorQuestions(Protocol):
    """Questions about the cells of a multi-hot vector, or of a column for one class. None is a null cell."""

    def state(self, raw: bytes | None) -> str:
        """Return which of STATES the cell is in."""

    def describe_error(self, raw: bytes | None) -> Text:
        """Return the error message for a cell whose state is "wrong"."""
