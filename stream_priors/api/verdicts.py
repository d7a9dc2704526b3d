"""Defines the objects that `compare` and `check` return to Python users."""

from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from stream_priors.api.result import Presentable
from stream_priors.messages import Wording
from stream_priors.model.counts import Key, Label
from stream_priors.render.check import CheckReport
from stream_priors.render.comparison import ComparisonReport
from stream_priors.results.check import Verdict
from stream_priors.results.drift.compare import Drift
from stream_priors.results.drift.pairs import Changes, GroupChanges, change_columns, row_columns


class Change(NamedTuple):
    """One class, or the missing rows, before and after."""

    label: Label | None  # None for the missing rows
    baseline_count: int
    current_count: int
    baseline_share: float | None  # None where there were no rows to take a share of
    current_share: float | None
    status: Literal["new", "vanished"] | None
    p_value: float  # an upper bound
    drifted: bool
    too_few_rows: bool  # the change is large, but could be chance


def list_changes(labels: list[Label | None], changes: Changes) -> list[Change]:
    """Turn columns of changes into a `Change` for each label."""
    columns = [column.to_list() for column in change_columns(changes).values()]
    return list(map(Change, labels, *columns, strict=True))


class RowCount(NamedTuple):
    """The number of rows in a group. It is tested only for a value of `each=` that is a time."""

    usual: int | None
    current: int
    drifted: bool


class GroupDrift(NamedTuple):
    """How the shares changed within one group."""

    key: Key
    drifted: bool
    missing: Change
    classes: list[Change]
    rows: RowCount


class Comparison(Presentable):
    """How the shares moved. Each entry of `classes`, `missing`, `groups` and `each` has its `drifted`."""

    def __init__(self, drift: Drift, wording: Wording) -> None:
        self._drift, self._report = drift, ComparisonReport(drift)
        self.drifted, self.warnings = drift.drifted, list(map(wording.word, drift.warnings))
        self.psi, self.js_distance, self.l_infinity = drift.distances.values()
        self.new_groups, self.vanished_groups = drift.new_groups, drift.vanished_groups

    def _make_groups(self, pairs: GroupChanges) -> list[GroupDrift]:
        classes = list_changes([self._drift.table.labels[at] for at in pairs.classes], pairs.shares)
        missing = list_changes([None] * len(pairs.drifted), pairs.missing)
        rows = list(map(RowCount, *(column.to_list() for column in row_columns(pairs).values()), strict=True))
        return [
            GroupDrift(pairs.key(at), bool(pairs.drifted[at]), missing[at], classes[start:end], rows[at])
            for at, (start, end) in enumerate(pairwise(pairs.starts))
        ]

    @cached_property
    def _overall(self) -> GroupDrift:
        return self._make_groups(self._drift.overall)[0]

    @property
    def classes(self) -> list[Change]:
        return self._overall.classes

    @property
    def missing(self) -> Change:
        return self._overall.missing

    @cached_property
    def groups(self) -> list[GroupDrift]:
        """The changes in each group that both results have."""
        return self._make_groups(self._drift.groups)

    @cached_property
    def each(self) -> list[GroupDrift]:
        """The changes for each value of the key that `each=` named."""
        return self._make_groups(self._drift.each)


class Check(Presentable):
    """Whether a result has kept its contract. Each breach has `rule`, `key`, `label`, `status`, `value` and `limit`."""

    def __init__(self, verdict: Verdict) -> None:
        self._report = CheckReport(verdict)
        self.passed, self.breaches = not verdict.breaches, verdict.breaches

    def __bool__(self) -> bool:
        return self.passed
