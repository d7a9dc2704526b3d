"""The N_k accumulator, for labels that come a batch at a time."""

from collections.abc import Iterable, Mapping
from typing import Any

from stream_priors.api import make_result
from stream_priors.errors import UsageError
from stream_priors.frames import count_batches
from stream_priors.frames.batches import side_by_side
from stream_priors.frames.columns import wide_text
from stream_priors.kernels.tally import Tally
from stream_priors.keywords import make_options
from stream_priors.result import Result
from stream_priors.rules.tabulate import tabulate
from stream_priors.rules.totals import Layout, Totals
from stream_priors.table import Counted, Label


class Counts:
    """Counts of labels, which add up exactly: in any batches, in any order, on any machines.

    `label` names the labels in results. The other options are those of `estimate`.
    """

    def __init__(
        self,
        label: str = "label",
        *,
        missing: Label | Iterable[Label] | None = None,
        map: Mapping[Any, Any] | None = None,
        label_separator: str | None = None,
        max_classes: int | None = None,
    ) -> None:
        self._options = make_options(
            label, missing=missing, map=map, label_separator=label_separator, max_classes=max_classes
        )
        weight = "weight" if self._options.read.label != "weight" else "weights"
        self._weighted_options = self._options._replace(read=self._options.read._replace(weight=weight))
        self._tallies: dict[tuple[Layout, bool], Tally] = {}  # and whether it is weighted

    def update(self, labels: Any, weights: Any = None) -> "Counts":
        """Adds a list, or a NumPy, Arrow, pandas or Polars column. A batch with a bad weight adds nothing.

        Once any batch has weights, each row of the others weighs 1.
        """
        options = self._options if weights is None else self._weighted_options
        wide = wide_text(labels) if options.read.label_separator is None else None
        columns = {options.read.label: labels if wide is None else wide}
        if options.read.weight is not None:
            columns[options.read.weight] = weights
        traits = None if wide is None else {"meaning": "wide_text"}
        for layout, tally in count_batches(side_by_side(columns), options, traits).items():
            self._add((layout, weights is not None), tally)
        return self

    def _add(self, key: tuple[Layout, bool], tally: Tally) -> None:
        if key not in self._tallies:
            self._tallies[key] = Tally(self._options.max_classes)
        self._tallies[key].merge(tally)

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        if self._options.read != other._options.read:
            raise UsageError("these Counts were made with different label options, so they cannot be added")
        total = self.__copy__()
        for key, tally in other._tallies.items():
            total._add(key, tally)
        return total

    def __radd__(self, zero: int) -> "Counts":
        """For `sum`."""
        return self.__copy__() if zero == 0 else NotImplemented

    def __copy__(self) -> "Counts":
        copy = Counts()
        copy._options, copy._weighted_options = self._options, self._weighted_options
        for key, tally in self._tallies.items():
            copy._add(key, tally)
        return copy

    def estimate(
        self,
        *,
        alpha: float | None = None,
        confidence: float | None = None,
        classes: str | Iterable[Label] | None = None,
        min_rows: int | None = None,
    ) -> Result:
        """The priors of all the labels so far. More can be added afterwards."""
        weighted = any(is_weighted for _, is_weighted in self._tallies)
        counted = self._weighted_options if weighted else self._options
        options = make_options("", alpha=alpha, confidence=confidence, classes=classes, min_rows=min_rows)
        options = options._replace(read=counted.read, max_classes=counted.max_classes)
        totals = Totals(options.max_classes)
        for (layout, is_weighted), tally in self.__copy__()._tallies.items():
            if weighted and not is_weighted:
                tally.weigh_rows_as_one()
            totals.add("one batch" if totals.piles else "a batch", layout, tally)
        table, warnings = tabulate(totals, options)
        return make_result(Counted(table, warnings=warnings), options)

    def __repr__(self) -> str:
        return (
            f"<Counts of {self._options.read.label!r}: {sum(map(len, self._tallies.values())):,} distinct raw values>"
        )
