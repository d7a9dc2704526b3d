"""Defines `Counts`, which accumulates the rows of each class (N_k) from labels that come a batch at a time."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from stream_priors.api.functions import make_result
from stream_priors.api.messages import python_wording
from stream_priors.api.result import Result
from stream_priors.errors import UsageError, reword_errors
from stream_priors.kernels.count.tally import Tally
from stream_priors.model.counts import Label
from stream_priors.model.options import Options
from stream_priors.readers.arrow import RecordBatchCounter, Traits
from stream_priors.readers.frame_columns import view_wide_text
from stream_priors.readers.frames import join_columns
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import KeyTypes
from stream_priors.results.estimate import Estimate
from stream_priors.results.tabulate import make_estimate
from stream_priors.results.totals import Totals
from stream_priors.rules.options import make_options
from stream_priors.scan.frames import count_record_batches
from stream_priors.threads import fork_safe_lock

SMALL_BATCH = 1 << 14  # rows; a plain batch with fewer goes to a counter that stays open
MOST_OPEN_ROWS = 1 << 18  # an open counter is closed once it has more
# An error's advice may name only the keywords of `Counts` and of its `estimate`.
WORDING = python_wording(
    {"label", "missing", "map", "label_separator", "lists", "max_classes", "alpha", "confidence", "classes", "min_rows"}
)

Tallies = dict[tuple[KeyTypes, bool], Tally]  # by key types, and whether it is weighted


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
        lists: str | None = None,
        max_classes: int | None = None,
    ) -> None:
        with reword_errors(WORDING):
            self._options = make_options(
                label, missing=missing, map=map, label_separator=label_separator, lists=lists, max_classes=max_classes
            )
        # The weights become a column beside the labels, so they need a different name.
        weight = "weight" if self._options.read.label != "weight" else "weights"
        self._weighted_options = self._options._replace(read=self._options.read._replace(weight=weight))
        self._tallies: Tallies = {}
        self._open_counters: dict[bool, RecordBatchCounter] = {}  # by whether the labels are NumPy's strings
        self._lock = fork_safe_lock()

    def update(self, labels: Any, weights: Any = None) -> "Counts":
        """Count the labels in a list, or a NumPy, Arrow, pandas or Polars column. A bad row rejects its whole batch.

        With `lists`, an array may have more dimensions, and its first axis is the rows: a batch of masks, say.
        Once any batch has weights, each row of the others weighs 1. Several threads may call this at once.
        """
        with reword_errors(WORDING):
            self._update(labels, weights)
        return self

    def _update(self, labels: Any, weights: Any) -> None:
        options = self._options if weights is None else self._weighted_options
        is_plain = options.read.label_separator is None and options.read.lists is None
        wide = view_wide_text(labels) if is_plain else None
        columns = {options.read.label: labels if wide is None else wide}
        if options.read.weight is not None:
            columns[options.read.weight] = weights
        batches = join_columns(columns, options.read.lists is not None)
        traits = None if wide is None else {options.read.label: {"meaning": "wide_text"}}
        if is_plain and weights is None and len(batches) == 1 and batches[0].num_rows < SMALL_BATCH:
            with self._lock:
                self._count_small(batches[0], traits)
        else:
            counted = count_record_batches(batches, options, traits)
            with self._lock:
                self._add_tallies({(key_types, weights is not None): tally for key_types, tally in counted.items()})

    def _count_small(self, batch: pa.RecordBatch, traits: Traits | None) -> None:
        """Add a batch to a counter that stays open, because setting one up takes longer than counting a small batch.

        An open counter cannot take rows back, so it must get no batch in which a row could be refused.
        """
        counter = self._open_counters.get(traits is not None)
        if counter is None:
            counter = RecordBatchCounter(Request(self._options.read), self._options.max_classes, traits=traits)
            self._open_counters[traits is not None] = counter
        counter.add(batch)
        if counter.rows > MOST_OPEN_ROWS:  # the limit on classes is checked as it closes
            self._close_counters()

    def _close_counters(self) -> None:
        """Move the open counters' counts into the tallies. The caller holds the lock."""
        for key, counter in list(self._open_counters.items()):
            self._add_tallies({(key_types, False): tally for key_types, tally in counter.finish().items()})
            del self._open_counters[key]

    def _add_tallies(self, tallies: Tallies) -> None:
        for key, tally in tallies.items():
            if key not in self._tallies:
                self._tallies[key] = Tally(self._options.max_classes)
            self._tallies[key].merge(tally)

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        if self._options.read != other._options.read:
            raise UsageError("these Counts were made with different label options, so they cannot be added")
        with reword_errors(WORDING):
            total = self.__copy__()
            other._add_to(total)
        return total

    def _add_to(self, total: "Counts") -> None:
        with self._lock:
            self._close_counters()
            total._add_tallies(self._tallies)

    def __radd__(self, zero: int) -> "Counts":
        """Return a copy for `0 + counts`, which is how `sum` starts."""
        return self.__copy__() if zero == 0 else NotImplemented

    def __copy__(self) -> "Counts":
        copy = Counts.__new__(Counts)
        copy.__setstate__((self._options, self._weighted_options, {}))
        self._add_to(copy)
        return copy

    def __getstate__(self) -> tuple[Options, Options, Tallies]:
        return self._options, self._weighted_options, self.__copy__()._tallies

    def __setstate__(self, state: tuple[Options, Options, Tallies]) -> None:
        self._options, self._weighted_options, self._tallies = state
        self._open_counters, self._lock = {}, fork_safe_lock()

    def estimate(
        self,
        *,
        alpha: float | None = None,
        confidence: float | None = None,
        classes: str | Iterable[Label] | None = None,
        min_rows: int | None = None,
    ) -> Result:
        """Return the priors of all the labels so far. More can be added afterwards."""
        with reword_errors(WORDING):
            options = make_options("", alpha=alpha, confidence=confidence, classes=classes, min_rows=min_rows)
            return make_result(self._make_estimate(options), WORDING)

    def _make_estimate(self, options: Options) -> Estimate:
        tallies = self.__copy__()._tallies
        weighted = any(is_weighted for _, is_weighted in tallies)
        counted = self._weighted_options if weighted else self._options
        options = options._replace(read=counted.read, max_classes=counted.max_classes)
        totals = Totals(options.max_classes)
        for (key_types, is_weighted), tally in tallies.items():
            if weighted and not is_weighted:
                tally.weigh_rows_as_one()
            name = "one batch" if totals.tallies else "a batch"  # stands for a file's path in messages
            totals.add(name, key_types, tally)
        return make_estimate(totals, options)

    def __repr__(self) -> str:
        values = sum(map(len, self.__copy__()._tallies.values()))
        return f"<Counts of {self._options.read.label!r}: {values:,} distinct raw values>"
