"""Defines the objects that `correct` returns to Python users."""

from collections.abc import Iterable
from functools import cached_property
from math import isnan

from stream_priors.api.result import Presentable
from stream_priors.messages import Wording
from stream_priors.model.counts import Key
from stream_priors.render.correction import CorrectionReport
from stream_priors.render.report import escape_text, format_key
from stream_priors.results.correct.correction import Corrected
from stream_priors.rules.class_names import list_class_names


class TruePriors:
    """The true classes of all rows, or of one group. Every list is aligned with `classes`.

    `priors` are NaN in a group with no rows to go by. `uncorrected` is None for a class that is not a prediction.
    """

    def __init__(self, corrected: Corrected, row: int) -> None:
        self._corrected, truth = corrected, corrected.truth.table
        self.classes = [truth.labels[at] for at in corrected.classes]
        names = list_class_names(truth)
        self.names = None if names is None else [names[at] for at in corrected.classes]
        self.priors: list[float] = corrected.shares.prior[row].tolist()
        self.lower = replace_nans(corrected.shares.lower[row])
        self.upper = replace_nans(corrected.shares.upper[row])
        self.uncorrected = replace_nans(corrected.uncorrected[row])


def replace_nans(values: Iterable[float]) -> list[float | None]:
    """Return the values as Python floats, with None for NaN."""
    return [None if isnan(value) else float(value) for value in values]


class CorrectedGroup(TruePriors):
    """The true priors within one group."""

    def __init__(self, corrected: Corrected, at: int) -> None:
        super().__init__(corrected, at + 1)  # row 0 is for all rows
        self.key: Key = corrected.predicted.table.key(at)

    def __repr__(self) -> str:
        return escape_text(f"<CorrectedGroup {format_key(self._corrected.predicted.table, self.key)}>")


class Correction(TruePriors, Presentable):
    """The true priors of all rows, with those of each group in `groups`."""

    _report: CorrectionReport

    def __init__(self, corrected: Corrected, wording: Wording) -> None:
        super().__init__(corrected, 0)
        self._report = CorrectionReport(corrected)
        self.method, self.confidence, self.checked = corrected.method, corrected.confidence, corrected.checked
        self.assumption = corrected.assumption
        self.warnings = list(map(wording.word, corrected.warnings))

    @cached_property
    def groups(self) -> list[CorrectedGroup]:
        """The result's groups, corrected by `validation=`. There are none with `sample=`."""
        return [CorrectedGroup(self._corrected, at) for at in range(self._report.group_count)]
