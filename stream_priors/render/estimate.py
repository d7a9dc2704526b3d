"""An estimate as a report."""

from collections.abc import Iterator
from heapq import nsmallest
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.kernels.result.collate import owners
from stream_priors.model.columns import Coded, Columns, Objects, Runs, columns_of
from stream_priors.model.counts import GroupCounts, Input
from stream_priors.model.files import TableVersion
from stream_priors.render.report import (
    Section,
    TextTable,
    View,
    amount,
    class_text,
    fitted,
    key_text,
    key_value_text,
    more,
    plural,
    ranked,
    refuse_output_names,
    share,
    shown,
)
from stream_priors.results.entries import fill_classes
from stream_priors.results.estimate import FORMAT, VERSION, Estimate
from stream_priors.results.formulas import summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BATCH = 1 << 18  # classes whose fields are in memory at once
FEW_CLASSES = 8  # that fit side by side
LONGEST_HEADING = 20


class EstimateReport(NamedTuple):
    estimate: Estimate

    def document(self) -> dict[str, Any]:
        estimate, table, overall = self.estimate, self.estimate.table, self.estimate.table.overall
        versions, cells, keys = estimate.table_versions, table.label_info.spellings, table.key_info.items()
        where_there_are_any = {
            "key_names": {key: list(info.class_names.values()) for key, info in keys if info.class_names},
            "key_spellings": {
                key: info.spellings.by_plain for key, info in keys if info.spellings and info.spellings.are_known
            },
            "label_encoding": table.label_info.encoding,
            "key_encodings": {key: info.encoding for key, info in keys if info.encoding},
            "tables": versions and Objects([columns_of(TableVersion._fields, versions)]),
        }
        return {
            "format": FORMAT,
            "version": VERSION,
            "label": estimate.label,
            "label_type": table.label_type,
            "multi_label": table.multi_label,
            "alpha": estimate.alpha,
            "confidence": estimate.confidence,
            "options": estimate.options,
            "rows": overall.rows(),
            "missing": overall.missing[0],
            "total": overall.totals[0],
            "total_weight": overall.total_weights and overall.total_weights[0],
            **summarise(table, estimate.alpha)._asdict(),
            "classes": Objects([estimate.fields(overall)]),
            "groups": Objects(map(self.group_members, table.groups.batches(BATCH))),
            **({"label_spellings": cells.by_plain} if cells and cells.are_known else {}),
            **{name: member for name, member in where_there_are_any.items() if member},
            "inputs": Objects([columns_of(Input._fields, estimate.inputs)]),
            "scan": estimate.scan._asdict(),
            "warnings": list(map(str, estimate.warnings)),
        }

    def group_members(self, groups: GroupCounts) -> dict[str, Any]:
        return {
            "key": dict(zip(self.estimate.table.by, map(Coded, groups.keys), strict=True)),
            "rows": Coded(groups.all_rows()),
            "missing": Coded(groups.missing),
            "total": Coded(groups.totals),
            **({} if groups.total_weights is None else {"total_weight": Coded(groups.total_weights)}),
            "classes": Runs(self.estimate.fields(groups), groups.starts),
        }

    def rows(self) -> Iterator[Columns]:
        """A row for each class; with groups, for each class of each group."""
        table, first = self.estimate.table, 0
        for groups in (table.groups if table.by else table.overall).batches(BATCH):
            fields, positions = self.estimate.fields(groups), owners(groups.starts, first)
            refuse_output_names(table.by, list(fields))
            yield {name: Coded(key, positions) for name, key in zip(table.by, table.groups.keys, strict=True)} | fields
            first += groups.size

    def picture(self) -> Figure:
        from stream_priors.render.pictures.reports import estimate_picture

        return estimate_picture(self.estimate)

    def view(self, top: int) -> View:
        estimate, table = self.estimate, self.estimate.table
        groups, summary = table.groups, summarise(table, estimate.alpha)
        texts = [
            "class" if "label_columns" in estimate.options else estimate.label,
            *["name"] * (table.label_info.class_names is not None),
        ]
        counted = ["count", *["missing"] * (groups.class_missing is not None)]
        middle = ["weight", "prior"] if table.weighted else ["prior", f"{estimate.confidence * 100:.12g}% interval"]
        header = [*texts, *counted, *middle, "pos weight" if table.multi_label else "class weight"]
        sections = self.class_sections(table.overall, "", top)
        largest = sorted(ranked(groups.all_rows(), top))
        side_by_side = [self.group_table(largest)] if largest and len(table.labels) <= FEW_CLASSES else []
        for at in () if side_by_side else largest:
            title = f"{key_text(table, table.key(at))}: {totals_text(groups, at, estimate.options.get('lists'))}"
            sections += self.class_sections(groups.part(at, at + 1), title, top)

        facts = [
            totals_text(table.overall, 0, estimate.options.get("lists")),
            plural(len(table.labels), "class", "classes"),
        ]
        facts += ["multi-label"] * table.multi_label + [f"alpha {estimate.alpha:g}"] * bool(estimate.alpha)
        facts += [plural(groups.size, "group")] * bool(table.by)
        if summary.imbalance is not None:
            facts += [f"entropy {summary.entropy:.4g} nats", f"imbalance {amount(summary.imbalance)}"]
        footer = list(filter(None, [more(groups.size - len(largest), "group")]))
        return View(
            [TextTable(header, range(len(texts)), sections, 1 if table.weighted else 2), *side_by_side],
            footer,
            ", ".join(facts),
            estimate.warnings,
        )

    def class_sections(self, group: GroupCounts, title: str, top: int) -> list[Section]:
        """Where not all classes fit, the last quarter of the rows go to the rarest."""

        def row(at: int) -> list[str]:
            one = {name: column.at(at) for name, column in fields.items()}
            interval = "-" if one["lower"] is None else f"{share(one['lower'])} - {share(one['upper'])}"
            return [
                shown(one["label"]),
                *([one["name"] or ""] if "name" in one else []),
                *(f"{one[name]:,}" for name in ("count", "missing") if name in one),
                *([amount(one["weight"]), share(one["prior"])] if "weight" in one else [share(one["prior"]), interval]),
                amount(one.get("class_weight", one.get("pos_weight"))),
            ]

        fields, sizes = self.estimate.fields(group), group.masses
        rare = top // 4 if 0 < top < len(sizes) else 0
        head = ranked(sizes, top - rare)
        tail = nsmallest(rare, range(len(sizes) - 1, -1, -1), key=sizes.__getitem__)[::-1]
        note = more(len(sizes) - len(head) - len(tail), "class", "classes") + ", then the rarest" * bool(tail)
        return [
            Section(heading, list(map(row, order)), [sizes[at] and sizes[at] / sizes[head[0]] for at in order], below)
            for heading, order, below in [(title, head, note), ("", tail, "")][: 1 + bool(tail)]
        ]

    def group_table(self, chosen: list[int]) -> TextTable:
        """A row for each group, and a column for each class's prior."""
        table, rows = self.estimate.table, []
        order = ranked(table.overall.masses, 0)
        for at in chosen:
            group = fill_classes(table.groups.part(at, at + 1), len(table.labels))
            priors = self.estimate.fields(group)["prior"]
            key = [key_value_text(table, name, value) for name, value in table.key(at).items()]
            rows.append([*key, f"{group.totals[0]:,}", f"{group.missing[0]:,}", *(share(priors.at(k)) for k in order)])
        header = [
            *table.by,
            "labelled",
            "missing",
            *(fitted(class_text(table, k), LONGEST_HEADING).rstrip() for k in order),
        ]
        return TextTable(header, range(len(table.by)), [Section("", rows)])


def totals_text(groups: GroupCounts, at: int = 0, lists: str | None = None) -> str:
    noun = "labelled item" if lists == "items" else "labelled row"
    weight = "" if groups.total_weights is None else f" of weight {amount(groups.total_weights[at])}"
    return f"{plural(groups.totals[at], noun)}{weight}, {groups.missing[at]:,} missing"
