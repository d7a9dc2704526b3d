"""Presents the outcome of `correct`: the estimated true priors, beside the shares that the model predicted."""

from array import array
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.model.columns import Coded, Columns, JsonObjects, NestedLists
from stream_priors.render.estimate import format_totals
from stream_priors.render.report import (
    Section,
    TextTable,
    View,
    format_class,
    format_count,
    format_interval,
    format_key,
    format_omitted,
    format_share,
    rank_by_size,
    refuse_output_names,
)
from stream_priors.results.correct.correction import Corrected
from stream_priors.results.estimate import make_label_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "stream-priors-correction", 1


class CorrectionReport(NamedTuple):
    """The `Report` of a correction."""

    corrected: Corrected

    @property
    def group_count(self) -> int:
        return len(self.corrected.uncorrected) - 1

    def make_class_columns(self, first: int, end: int) -> dict[str, Coded]:
        """Return the classes of rows `first` up to `end` of the correction's arrays, end to end.

        Row 0 of the arrays is for all of the data, and a row for each group follows.
        """
        corrected = self.corrected
        numbers = corrected.shares._asdict() | {"uncorrected": corrected.uncorrected}
        labels = make_label_fields(corrected.truth.table, array("I", corrected.classes) * (end - first))
        return labels | {name: Coded(array("d", values[first:end].tobytes())) for name, values in numbers.items()}

    def make_document(self) -> dict[str, Any]:
        corrected, table, size = self.corrected, self.corrected.predicted.table, len(self.corrected.classes)
        starts = array("q", range(0, self.group_count * size + 1, size))  # every group has every class
        groups: dict[str, Any] = {
            "key": dict(zip(table.by, map(Coded, table.groups.keys), strict=True)),
            "missing": Coded(table.groups.missing),
            "total": Coded(table.groups.totals),
            "classes": NestedLists(self.make_class_columns(1, self.group_count + 1), starts),
        }
        return {
            "format": FORMAT,
            "version": VERSION,
            "method": corrected.method,
            "assumption": corrected.assumption,
            "label": corrected.predicted.label,
            "truth": corrected.truth.label,
            "label_type": corrected.truth.table.label_type,
            "confidence": corrected.confidence,
            "missing": table.overall.missing[0],
            "total": table.overall.totals[0],
            "checked": sum(corrected.checked),
            "classes": JsonObjects([dict(self.make_class_columns(0, 1), checked=Coded(corrected.checked))]),
            "groups": JsonObjects([groups] if self.group_count else []),
            "warnings": list(map(str, corrected.warnings)),
        }

    def make_rows(self) -> list[Columns]:
        """Return a row for each class or, if there are groups, for each class of each group."""
        fields = self.make_class_columns(1, self.group_count + 1) if self.group_count else self.make_class_columns(0, 1)
        fields["assumption"] = Coded([self.corrected.assumption], array("I", [0]) * fields["prior"].size)
        if not self.group_count:
            return [fields]
        table = self.corrected.predicted.table
        refuse_output_names(table.by, list(fields))
        positions = array("I", [at for at in range(self.group_count) for _ in self.corrected.classes])
        return [{name: Coded(key, positions) for name, key in zip(table.by, table.groups.keys, strict=True)} | fields]

    def draw_picture(self) -> Figure:
        from stream_priors.render.pictures.reports import draw_correction

        return draw_correction(self.corrected)

    def make_view(self, top: int) -> View:
        """Return a table with a section for all of the data, and one for each of the `top` largest groups."""
        corrected, table = self.corrected, self.corrected.predicted.table
        lists = corrected.predicted.options.get("lists")
        largest = sorted(rank_by_size(table.groups.totals[: self.group_count], top))
        sections = [self.make_section(0, "", top)]
        for at in largest:
            title = f"{format_key(table, table.key(at))}: {format_totals(table.groups, at, lists)}"
            sections.append(self.make_section(at + 1, title, top))
        header = [corrected.truth.label, "uncorrected", "prior", f"{corrected.confidence * 100:.12g}% interval"]

        noun = "item" if lists == "items" else "row"
        source = f"sampled {noun}" if corrected.method == "sample" else f"validation {noun}"
        facts = f"{format_totals(table.overall, 0, lists)}, corrected by {format_count(sum(corrected.checked), source)}"
        if table.by and not self.group_count:
            facts += "; a sample corrects no groups"
        omitted = format_omitted(self.group_count - len(largest), "group")
        footer = [line for line in (omitted, facts, corrected.assumption) if line]
        return View([TextTable(header, [0], sections)], footer, warnings=corrected.warnings)

    def make_section(self, row: int, title: str, top: int) -> Section:
        """Return the `top` largest classes of one row of the correction's arrays."""
        fields = self.make_class_columns(row, row + 1)
        counted, prior, lower, upper = (fields[name].to_list() for name in ("uncorrected", "prior", "lower", "upper"))
        order = rank_by_size([value or 0 for value in prior], top)
        rows = [
            [
                format_class(self.corrected.truth.table, self.corrected.classes[at]),
                format_share(counted[at]),
                format_share(prior[at]),
                format_interval(lower[at], upper[at]),
            ]
            for at in order
        ]
        bars = [prior[at] / prior[order[0]] if prior[at] else 0 for at in order]
        return Section(title, rows, bars, format_omitted(len(prior) - len(order), "class", "classes"))
