"""A correction as a report."""

from array import array
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.model.columns import Coded, Columns, Objects, Runs
from stream_priors.render.estimate import totals_text
from stream_priors.render.report import (
    Section,
    TextTable,
    View,
    class_text,
    key_text,
    more,
    plural,
    ranked,
    refuse_output_names,
    share,
)
from stream_priors.results.correct.correction import Corrected
from stream_priors.results.estimate import label_columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "stream-priors-correction", 1


class CorrectionReport(NamedTuple):
    corrected: Corrected

    @property
    def group_count(self) -> int:
        return len(self.corrected.uncorrected) - 1

    def fields(self, first: int, end: int) -> dict[str, Coded]:
        """The classes of some rows of the arrays, end to end: 0 is all rows, and the groups follow."""
        corrected = self.corrected
        numbers = corrected.shares._asdict() | {"uncorrected": corrected.uncorrected}
        labels = label_columns(corrected.truth.table, array("I", corrected.classes) * (end - first))
        return labels | {name: Coded(array("d", own[first:end].tobytes())) for name, own in numbers.items()}

    def document(self) -> dict[str, Any]:
        corrected, table, size = self.corrected, self.corrected.predicted.table, len(self.corrected.classes)
        groups: dict[str, Any] = {
            "key": dict(zip(table.by, map(Coded, table.groups.keys), strict=True)),
            "missing": Coded(table.groups.missing),
            "total": Coded(table.groups.totals),
            "classes": Runs(
                self.fields(1, self.group_count + 1), array("q", range(0, self.group_count * size + 1, size))
            ),
        }
        return {
            "format": FORMAT,
            "version": VERSION,
            "method": corrected.method,
            "label": corrected.predicted.label,
            "truth": corrected.truth.label,
            "label_type": corrected.truth.table.label_type,
            "confidence": corrected.confidence,
            "missing": table.overall.missing[0],
            "total": table.overall.totals[0],
            "checked": sum(corrected.checked),
            "classes": Objects([dict(self.fields(0, 1), checked=Coded(corrected.checked))]),
            "groups": Objects([groups] if self.group_count else []),
            "warnings": list(map(str, corrected.warnings)),
        }

    def rows(self) -> list[Columns]:
        """A row for each class; with groups, for each class of each group."""
        if not self.group_count:
            return [self.fields(0, 1)]
        table, fields = self.corrected.predicted.table, self.fields(1, self.group_count + 1)
        refuse_output_names(table.by, list(fields))
        positions = array("I", [at for at in range(self.group_count) for _ in self.corrected.classes])
        return [{name: Coded(key, positions) for name, key in zip(table.by, table.groups.keys, strict=True)} | fields]

    def picture(self) -> Figure:
        from stream_priors.render.pictures.reports import correction_picture

        return correction_picture(self.corrected)

    def view(self, top: int) -> View:
        corrected, table = self.corrected, self.corrected.predicted.table
        largest = sorted(ranked(table.groups.totals[: self.group_count], top))
        sections = [self.section(0, "", top)] + [
            self.section(at + 1, f"{key_text(table, table.key(at))}: {totals_text(table.groups, at)}", top)
            for at in largest
        ]
        header = [corrected.truth.label, "uncorrected", "prior", f"{corrected.confidence * 100:.12g}% interval"]
        source = "sampled row" if corrected.method == "sample" else "validation row"
        facts = f"{totals_text(table.overall)}, corrected by {plural(sum(corrected.checked), source)}"
        facts += "; a sample corrects no groups" * bool(table.by and not self.group_count)
        footer = [*filter(None, [more(self.group_count - len(largest), "group")]), facts]
        return View([TextTable(header, [0], sections)], footer, warnings=corrected.warnings)

    def section(self, row: int, title: str, top: int) -> Section:
        fields = self.fields(row, row + 1)
        counted, prior, lower, upper = (fields[name].to_list() for name in ("uncorrected", "prior", "lower", "upper"))
        order = ranked([value or 0 for value in prior], top)
        rows = [
            [
                class_text(self.corrected.truth.table, self.corrected.classes[at]),
                share(counted[at]),
                share(prior[at]),
                "-" if lower[at] is None else f"{share(lower[at])} - {share(upper[at])}",
            ]
            for at in order
        ]
        bars = [prior[at] / prior[order[0]] if prior[at] else 0 for at in order]
        return Section(title, rows, bars, more(len(prior) - len(order), "class", "classes"))
