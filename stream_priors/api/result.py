"""Defines `Result`, which `estimate` returns, and the methods that every answer has for showing and saving it."""

import os
import sys
from functools import cached_property
from math import inf, log, nan
from typing import TYPE_CHECKING, Any

from stream_priors.api.messages import python_wording
from stream_priors.errors import UsageError, reword_errors
from stream_priors.messages import Wording
from stream_priors.model.counts import GroupCounts, Key, Label
from stream_priors.render.estimate import EstimateReport, format_totals
from stream_priors.render.output import choose_format, render_report, write_file
from stream_priors.render.report import Report, Screen, escape_text, format_key
from stream_priors.results.estimate import Estimate
from stream_priors.results.formulas import summarise

if TYPE_CHECKING:
    import numpy
    import pandas
    import polars
    import pyarrow
    from matplotlib.figure import Figure


class Presentable:
    """The base of the objects that can be printed, plotted, converted and saved, all by way of their `Report`."""

    _report: Report

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON document as a dict."""
        import json  # few programs need it

        return dict(json.loads(b"".join(render_report(self._report, "json", Screen()))))

    def to_arrow(self) -> "pyarrow.Table":
        """Return the rows of the CSV form as an Arrow table."""
        import pyarrow

        from stream_priors.render.arrow import to_record_batches

        with reword_errors(python_wording(())):
            return pyarrow.Table.from_batches(to_record_batches(self._report.make_rows()))

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self.to_arrow())

    def to_pandas(self) -> "pandas.DataFrame":
        return self.to_arrow().to_pandas()

    def plot(self) -> "Figure":
        """Return a Matplotlib figure of the kind that suits the classes and groups. It needs the `plot` extra."""
        return self._report.draw_picture()

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write the whole file or nothing, in one of the command line's formats.

        By default the path's suffix gives the format, and a path with no suffix gets JSON.
        """
        path = os.fspath(path)
        with reword_errors(python_wording(["format"])):
            format = choose_format(format, path) if format or os.path.splitext(path)[1] else "json"
            write_file(path, render_report(self._report, format, Screen()))

    def __repr__(self) -> str:
        screen = Screen(encoding=getattr(sys.stdout, "encoding", None) or "utf-8")
        return b"".join(render_report(self._report, "table", screen)).decode(screen.encoding).rstrip()

    def _repr_html_(self) -> str:
        from stream_priors.render.html import view_to_html

        return view_to_html(self._report.make_view(Screen().top))


class Priors:
    """The classes of all rows, or of one group. Every list is aligned with `classes`."""

    def __init__(self, estimate: Estimate, groups: GroupCounts, at: int) -> None:
        self._estimate, self._groups, self._at = estimate, groups, at
        self.rows, self.missing, self.total = groups.rows(at), groups.missing[at], groups.totals[at]
        self.total_weight = None if groups.total_weights is None else groups.total_weights[at]

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return self._estimate.fields(self._groups.part(self._at, self._at + 1))

    def _read_field(self, name: str) -> Any:
        """Return a field's value for each class, or None if this kind of result lacks the field."""
        return self._fields[name].to_list() if name in self._fields else None

    @cached_property
    def classes(self) -> list[Label]:
        """The labels, sorted as scikit-learn sorts them, unless `classes=` gave an order."""
        return list(map(self._estimate.table.labels.__getitem__, self._groups.classes[self._class_slice]))

    @property
    def _class_slice(self) -> slice:
        """Where this group's classes lie among those of all groups."""
        return slice(self._groups.starts[self._at], self._groups.starts[self._at + 1])

    @cached_property
    def names(self) -> list[str | None] | None:
        """The class names of a Hugging Face dataset."""
        return self._read_field("name")  # type: ignore[no-any-return]

    @cached_property
    def counts(self) -> list[int]:
        return self._groups.counts[self._class_slice].tolist()

    @cached_property
    def weights(self) -> list[float] | None:
        """The sums of the sample weights."""
        return None if self._groups.weights is None else self._groups.weights[self._class_slice].tolist()

    @cached_property
    def class_missing(self) -> list[int] | None:
        """With `label_columns`, each class's missing cells."""
        return None if self._groups.class_missing is None else self._groups.class_missing[self._class_slice].tolist()

    @cached_property
    def priors(self) -> list[float]:
        """Each class's prior. They are NaN in a group that has no labelled rows and no smoothing."""
        return [nan if prior is None else prior for prior in self._read_field("prior")]

    @cached_property
    def log_priors(self) -> list[float]:
        return [log(prior) if prior else -inf for prior in self.priors]

    @cached_property
    def lower(self) -> list[float | None]:
        """The lower end of each prior's confidence interval, or None where there is none, as with sample weights."""
        return list(self._read_field("lower"))

    @cached_property
    def upper(self) -> list[float | None]:
        """The upper end of each prior's confidence interval, or None where there is none."""
        return list(self._read_field("upper"))

    @cached_property
    def class_weight(self) -> dict[Label, float | None]:
        """scikit-learn's "balanced" weights; None for a class with no rows."""
        return self._map_labels_to("class_weight", "a multi-label result has pos_weight, not class_weight")

    @cached_property
    def pos_weight(self) -> dict[Label, float | None]:
        """Each label's negative rows over its positive ones, as PyTorch takes them; None for a label with no rows."""
        return self._map_labels_to("pos_weight", "a single-label result has class_weight, not pos_weight")

    def _map_labels_to(self, name: str, error_if_absent: str) -> dict[Label, float | None]:
        """Return a field's value by label. Raise if it is absent, since a model would take None for "no weights"."""
        if name not in self._fields:
            raise WrongKind(error_if_absent)
        return dict(zip(self.classes, self._read_field(name), strict=True))


class WrongKind(UsageError, AttributeError):
    """Raised for an attribute that only another kind of result has."""


class Group(Priors):
    """The priors within one group."""

    @cached_property
    def key(self) -> Key:
        """The value of each `by` column, None where that is missing."""
        return self._estimate.table.key(self._at)

    def __repr__(self) -> str:
        return escape_text(
            f"<Group {format_key(self._estimate.table, self.key)}: {format_totals(self._groups, self._at)}>"
        )


class Result(Priors, Presentable):
    """The priors of all rows, with those of each group in `groups`."""

    def __init__(self, estimate: Estimate, wording: Wording) -> None:
        super().__init__(estimate, estimate.table.overall, 0)
        self._report = EstimateReport(estimate)
        self.label, self.alpha, self.confidence = estimate.label, estimate.alpha, estimate.confidence
        self.label_type, self.multi_label = estimate.table.label_type, estimate.table.multi_label
        self.log_likelihood, self.entropy, self.imbalance = summarise(estimate.table, estimate.alpha)
        self.scan, self.tables = estimate.scan, list(estimate.table_versions)
        self.warnings = list(map(wording.word, estimate.warnings))

    @cached_property
    def groups(self) -> list[Group]:
        """The groups, sorted by key, with missing keys last."""
        groups = self._estimate.table.groups
        return [Group(self._estimate, groups, at) for at in range(groups.size)]

    def loss_weights(
        self, scheme: str = "balanced", *, beta: float = 0.9999, size: int | None = None
    ) -> "numpy.typing.NDArray[numpy.float64]":
        """Return a finite weight for each class, by the scheme "balanced", "effective" or "median".

        A class with no rows gets 0, and -100 is left out. For labels that are integers from 0 up, the position is the
        id, and `size` lengthens the vector.
        """
        from stream_priors.results.loss_weights import loss_weights

        return loss_weights(self._estimate, scheme, beta, size)

    @property
    def scale_pos_weight(self) -> float:
        """The negative rows over the positive ones, as XGBoost and LightGBM take it.

        Labels other than booleans, 0 and 1, or -1 and 1 need `classes=[negative, positive]`.
        """
        from stream_priors.results.loss_weights import scale_pos_weight

        try:
            return scale_pos_weight(self._estimate)
        except UsageError as error:
            raise WrongKind(str(error)) from None
