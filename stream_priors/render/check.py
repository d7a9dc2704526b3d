"""A check as a report."""

from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.messages import flag
from stream_priors.model.columns import Coded, Columns, Objects, columns_of
from stream_priors.render.report import (
    Section,
    TextTable,
    View,
    class_text,
    key_text,
    more,
    plural,
    refuse_output_names,
    share,
    shown,
)
from stream_priors.results.check import Breach, Verdict
from stream_priors.rules.values import spell_label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "stream-priors-check", 1


class CheckReport(NamedTuple):
    verdict: Verdict

    def document(self) -> dict[str, Any]:
        breaches = self.verdict.breaches
        return {
            "format": FORMAT,
            "version": VERSION,
            "passed": not breaches,
            "rules": self.verdict.rules,
            "breaches": Objects([columns_of(Breach._fields, breaches)]),
        }

    def rows(self) -> list[Columns]:
        """Keys and labels are text here, as they may come from two results."""
        by, breaches = self.verdict.estimate.table.by, self.verdict.breaches
        refuse_output_names(by, Breach._fields)
        texts = {name: [(one.key or {}).get(name) for one in breaches] for name in by}
        texts["label"] = [one.label for one in breaches]
        return [
            {
                "rule": Coded([one.rule for one in breaches]),
                **{name: Coded([None if v is None else spell_label(v) for v in own]) for name, own in texts.items()},
                "status": Coded([one.status for one in breaches]),
                **{name: Coded([getattr(one, name) for one in breaches], kind=float) for name in ("value", "limit")},
            }
        ]

    def picture(self) -> Figure:
        from stream_priors.render.pictures.reports import estimate_picture

        return estimate_picture(self.verdict.estimate)

    def view(self, top: int) -> View:
        def row(breach: Breach) -> list[str]:
            label = "" if breach.label is None else texts.get(breach.label) or shown(breach.label)
            numbers = [
                "" if n is None else f"{n:,}" if type(n) is int else share(n) for n in (breach.value, breach.limit)
            ]
            key = key_text(table, breach.key) if breach.key else "(all rows)"
            return [flag(breach.rule), key, label, breach.status or numbers[0], numbers[1]]

        estimate, rules, breaches = self.verdict
        table = estimate.table
        if not breaches:
            return View([], [], f"passed {', '.join(map(flag, rules))}")
        texts = (
            {label: class_text(table, at) for at, label in enumerate(table.labels)}
            if table.label_info.class_names
            else {}
        )
        by_rule = [[breach for breach in breaches if breach.rule == rule] for rule in rules]
        sections = [
            Section(
                "", list(map(row, own[: top or None])), note=more(len(own[top or len(own) :]), "breach", "breaches")
            )
            for own in by_rule
        ]
        listed = TextTable(["rule", "group", "class", "found", "limit"], (0, 1, 2), sections)
        return View([listed], [], f"failed: {plural(len(breaches), 'breach', 'breaches')}", is_alarm=True)
