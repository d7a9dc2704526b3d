"""Presents the outcome of `check`: whether a result passed, and each breach of a rule."""

from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.messages import flag
from stream_priors.model.columns import Coded, Columns, JsonObjects, rows_to_columns
from stream_priors.model.counts import Label
from stream_priors.render.report import (
    Section,
    TextTable,
    View,
    format_class,
    format_count,
    format_key,
    format_label,
    format_omitted,
    format_share,
    refuse_output_names,
)
from stream_priors.results.check import Breach, Verdict
from stream_priors.rules.values import spell_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "stream-priors-check", 1


class CheckReport(NamedTuple):
    """The `Report` of a check."""

    verdict: Verdict

    def make_document(self) -> dict[str, Any]:
        breaches = self.verdict.breaches
        return {
            "format": FORMAT,
            "version": VERSION,
            "passed": not breaches,
            "rules": self.verdict.rules,
            "breaches": JsonObjects([rows_to_columns(Breach._fields, breaches)]),
        }

    def make_rows(self) -> list[Columns]:
        """Return a row for each breach. Keys and labels are text, because they may come from two results."""

        def spell_column(values: list[Label | None]) -> Coded:
            return Coded([None if value is None else spell_label(value) for value in values])

        by, breaches = self.verdict.estimate.table.by, self.verdict.breaches
        refuse_output_names(by, Breach._fields)
        columns = {"rule": Coded([breach.rule for breach in breaches])}
        for name in by:
            columns[name] = spell_column([breach.key.get(name) if breach.key else None for breach in breaches])
        columns["label"] = spell_column([breach.label for breach in breaches])
        columns["status"] = Coded([breach.status for breach in breaches])
        columns["value"] = Coded([breach.value for breach in breaches], kind=float)
        columns["limit"] = Coded([breach.limit for breach in breaches], kind=float)
        return [columns]

    def draw_picture(self) -> Figure:
        from stream_priors.render.pictures.reports import draw_estimate

        return draw_estimate(self.verdict.estimate)

    def make_view(self, top: int) -> View:
        """Return a table of the first `top` breaches of each rule."""
        estimate, rules, breaches = self.verdict
        if not breaches:
            return View([], [], f"passed {', '.join(map(flag, rules))}")
        table = estimate.table
        with_names: dict[Label, str] = {}
        if table.label_info.class_names:
            with_names = {label: format_class(table, at) for at, label in enumerate(table.labels)}

        def format_breach(breach: Breach) -> list[str]:
            key = format_key(table, breach.key) if breach.key else "(all rows)"
            label = "" if breach.label is None else with_names.get(breach.label) or format_label(breach.label)
            found = breach.status or format_count_or_share(breach.value)
            return [flag(breach.rule), key, label, found, format_count_or_share(breach.limit)]

        sections = []
        for rule in rules:
            of_rule = [breach for breach in breaches if breach.rule == rule]
            rows = list(map(format_breach, of_rule[: top or None]))
            sections.append(Section("", rows, note=format_omitted(len(of_rule) - len(rows), "breach", "breaches")))
        breach_table = TextTable(["rule", "group", "class", "found", "limit"], (0, 1, 2), sections)
        return View([breach_table], [], f"failed: {format_count(len(breaches), 'breach', 'breaches')}", is_alarm=True)


def format_count_or_share(number: float | None) -> str:
    if number is None:
        return ""
    return f"{number:,}" if type(number) is int else format_share(number)
