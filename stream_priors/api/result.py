"""The objects that Python users get back."""

import json
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from math import inf, log, nan
from typing import TYPE_CHECKING, Any

from stream_priors.errors import UsageError
from stream_priors.model.counts import Label, Stratum
from stream_priors.render.files import choose_format, write_file
from stream_priors.render.html import table_html
from stream_priors.render.output import drift_bytes, estimate_bytes
from stream_priors.render.terminal import table_lines
from stream_priors.render.text import Screen, escaped
from stream_priors.render.views import View, estimate_view, key_text, totals_text
from stream_priors.results.estimate import Estimate

if TYPE_CHECKING:
    import polars
    import pyarrow

    from stream_priors.results.drift import Drift


class Priors:
    """The classes of all rows, or of one group. Every list is aligned with `classes`."""

    def __init__(self, estimate: Estimate, stratum: Stratum) -> None:
        self._estimate, self._stratum = estimate, stratum
        self.rows, self.missing, self.total = stratum.rows, stratum.missing, stratum.total
        self.total_weight = stratum.total_weight

    @cached_property
    def _columns(self) -> dict[str, list[Any]]:
        stratum = self._stratum
        return self._estimate.formulas().columns(stratum.counts, stratum.total, stratum.weights, stratum.total_weight)

    @cached_property
    def classes(self) -> list[Label]:
        """Sorted as scikit-learn sorts them, unless `classes=` gave an order."""
        return list(map(self._estimate.table.labels.__getitem__, self._stratum.classes))

    @cached_property
    def names(self) -> list[str | None] | None:
        """The class names of a Hugging Face dataset."""
        names = self._estimate.table.names
        return None if names is None else list(map(names.__getitem__, self._stratum.classes))

    @cached_property
    def counts(self) -> list[int]:
        return list(self._stratum.counts)

    @cached_property
    def weights(self) -> list[float] | None:
        """The sums of the sample weights."""
        return None if self._stratum.weights is None else list(self._stratum.weights)

    @cached_property
    def priors(self) -> list[float]:
        """NaN in a group that has no labelled rows and no smoothing."""
        return [nan if prior is None else prior for prior in self._columns["prior"]]

    @cached_property
    def log_priors(self) -> list[float]:
        return [log(prior) if prior else -inf for prior in self.priors]

    @property
    def lower(self) -> list[float | None]:
        return self._columns["lower"]

    @property
    def upper(self) -> list[float | None]:
        return self._columns["upper"]

    @cached_property
    def class_weight(self) -> dict[Label, float | None]:
        """scikit-learn's "balanced" weights; None for a class with no rows."""
        return self._by_label("class_weight", "a multi-label result has pos_weight, not class_weight")

    @cached_property
    def pos_weight(self) -> dict[Label, float | None]:
        """Each label's negative rows over its positive ones, as PyTorch takes them; None for a label with no rows."""
        return self._by_label("pos_weight", "a single-label result has class_weight, not pos_weight")

    def _by_label(self, name: str, otherwise: str) -> dict[Label, float | None]:
        if name not in self._columns:  # a model would take None for "no weights" without a word
            raise WrongKind(otherwise)
        labels = map(self._estimate.table.labels.__getitem__, self._stratum.classes)
        return dict(zip(labels, self._columns[name], strict=True))


class WrongKind(UsageError, AttributeError):
    """An attribute that only the other kind of result has."""


class Group(Priors):
    """The priors within one group. `key` maps each `by` column to its value, None where that is missing."""

    def __init__(self, estimate: Estimate, stratum: Stratum) -> None:
        super().__init__(estimate, stratum)
        self.key = dict(zip(estimate.table.by, stratum.key, strict=True))

    def __repr__(self) -> str:
        return escaped(f"<Group {key_text(self.key.items())}: {totals_text(self._stratum)}>")


class Report(ABC):
    """What can be shown and saved."""

    @abstractmethod
    def _view(self, top: int) -> View: ...

    @abstractmethod
    def _bytes(self, format: str, screen: Screen) -> Iterable[bytes]: ...

    def to_dict(self) -> dict[str, Any]:
        """The JSON form."""
        return dict(json.loads(b"".join(self._bytes("json", Screen()))))

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Writes the whole file or nothing, as "json", "csv", "parquet" or "table": by default, as its suffix says."""
        path = os.fspath(path)
        format = choose_format(format, path) if format or os.path.splitext(path)[1] else "json"
        write_file(path, self._bytes(format, Screen()))

    def __repr__(self) -> str:
        screen = Screen(encoding=getattr(sys.stdout, "encoding", None) or "utf-8")
        return "".join(table_lines(self._view(screen.top), screen)).rstrip()

    def _repr_html_(self) -> str:
        return table_html(self._view(Screen().top))


class Result(Priors, Report):
    """The priors of all rows, with those of each group in `groups`."""

    def __init__(self, estimate: Estimate) -> None:
        super().__init__(estimate, estimate.table.overall)
        self.label, self.alpha, self.confidence = estimate.label, estimate.alpha, estimate.confidence
        self.label_type, self.multi_label = estimate.table.label_type, estimate.table.multi_label
        self.log_likelihood, self.entropy, self.imbalance = estimate.summary()
        self.scan, self.warnings = estimate.scan, list(estimate.warnings)

    @cached_property
    def groups(self) -> list[Group]:
        """Sorted by key, with missing keys last."""
        return [Group(self._estimate, stratum) for stratum in self._estimate.listed(self._estimate.table.groups)]

    def to_arrow(self) -> "pyarrow.Table":
        """A row for each class; with `by`, a row for each class of each group."""
        import pyarrow

        from stream_priors.render.arrow import estimate_batches

        return pyarrow.Table.from_batches(estimate_batches(self._estimate))

    def to_polars(self) -> "polars.DataFrame":
        """The rows of `to_arrow`."""
        import polars

        return polars.DataFrame(self.to_arrow())

    def _view(self, top: int) -> View:
        return estimate_view(self._estimate, top)

    def _bytes(self, format: str, screen: Screen) -> Iterable[bytes]:
        return estimate_bytes(self._estimate, format, screen)


class Comparison(Report):
    """How the shares moved between two results. Each entry of `classes`, `missing` and `groups` has its `drifted`."""

    def __init__(self, drift: "Drift") -> None:
        self._drift = drift
        self.drifted, self.warnings = drift.drifted, list(drift.warnings)
        self.psi, self.js_distance, self.l_infinity = drift.psi, drift.js_distance, drift.l_infinity
        self.classes, self.missing, self.groups = drift.classes, drift.missing, drift.groups
        self.new_groups, self.vanished_groups = drift.new_groups, drift.vanished_groups

    def _view(self, top: int) -> View:
        from stream_priors.render.comparison import drift_view

        return drift_view(self._drift, top)

    def _bytes(self, format: str, screen: Screen) -> Iterable[bytes]:
        return drift_bytes(self._drift, format, screen)
