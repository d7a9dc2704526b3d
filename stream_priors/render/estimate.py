"""Presents the outcome of `estimate` and `merge`: the counts and priors of the classes, overall and in each group."""

from collections.abc import Iterator
from heapq import nsmallest
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.kernels.result.collate import group_of_each_class
from stream_priors.model.columns import Coded, Columns, JsonObjects, NestedLists, rows_to_columns
from stream_priors.model.counts import GroupCounts, Input
from stream_priors.model.files import TableVersion
from stream_priors.render.report import (
    Section,
    TextTable,
    View,
    fit_text,
    format_amount,
    format_class,
    format_count,
    format_interval,
    format_key,
    format_key_value,
    format_label,
    format_omitted,
    format_share,
    rank_by_size,
    refuse_output_names,
)
from stream_priors.results.entries import fill_classes
from stream_priors.results.estimate import FORMAT, VERSION, Estimate
from stream_priors.results.formulas import summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BATCH_CLASSES = 1 << 18  # classes whose fields are in memory at once
FEW_CLASSES = 8  # up to this many, the groups share one table that has a column for each class
LONGEST_HEADING = 20


class EstimateReport(NamedTuple):
    """The `Report` of an estimate. Its JSON document is the result file that the other commands read."""

    estimate: Estimate

    def make_document(self) -> dict[str, Any]:
        estimate, table, overall = self.estimate, self.estimate.table, self.estimate.table.overall
        versions, spellings, keys = estimate.table_versions, table.label_info.spellings, table.key_info.items()
        label_spellings = {"label_spellings": spellings.by_plain} if spellings and spellings.are_known else {}
        group_sums, class_sums = make_length_members(overall)
        omitted_if_empty = {
            "key_names": {key: list(info.class_names.values()) for key, info in keys if info.class_names},
            "key_spellings": {
                key: info.spellings.by_plain for key, info in keys if info.spellings and info.spellings.are_known
            },
            "label_encoding": table.label_info.encoding,
            "key_encodings": {key: info.encoding for key, info in keys if info.encoding},
            "tables": JsonObjects([rows_to_columns(TableVersion._fields, versions)]) if versions else None,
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
            "total_weight": None if overall.total_weights is None else overall.total_weights[0],
            **{name: column.at(0) for name, column in group_sums.items()},
            **summarise(table, estimate.alpha)._asdict(),
            "classes": JsonObjects([estimate.fields(overall) | class_sums]),
            "groups": JsonObjects(map(self.make_group_members, table.groups.batches(BATCH_CLASSES))),
            **label_spellings,
            **{name: member for name, member in omitted_if_empty.items() if member},
            "inputs": JsonObjects([rows_to_columns(Input._fields, estimate.inputs)]),
            "scan": estimate.scan._asdict(),
            "warnings": list(map(str, estimate.warnings)),
        }

    def make_group_members(self, groups: GroupCounts) -> dict[str, Any]:
        """Return the JSON members of some groups, as columns."""
        group_sums, class_sums = make_length_members(groups)
        return {
            "key": dict(zip(self.estimate.table.by, map(Coded, groups.keys), strict=True)),
            "rows": Coded(groups.all_rows()),
            "missing": Coded(groups.missing),
            "total": Coded(groups.totals),
            **({} if groups.total_weights is None else {"total_weight": Coded(groups.total_weights)}),
            **group_sums,
            "classes": NestedLists(self.estimate.fields(groups) | class_sums, groups.starts),
        }

    def make_rows(self) -> Iterator[Columns]:
        """Yield a row for each class or, if there are groups, for each class of each group."""
        table, first = self.estimate.table, 0
        for groups in (table.groups if table.by else table.overall).batches(BATCH_CLASSES):
            fields, positions = self.estimate.fields(groups), group_of_each_class(groups.starts, first)
            refuse_output_names(table.by, list(fields))
            yield {name: Coded(key, positions) for name, key in zip(table.by, table.groups.keys, strict=True)} | fields
            first += groups.size

    def draw_picture(self) -> Figure:
        from stream_priors.render.pictures.reports import draw_estimate

        return draw_estimate(self.estimate)

    def make_view(self, top: int) -> View:
        """Return the classes of all rows, and then the `top` largest groups.

        With few classes, the groups get a table of their own. Otherwise each is a section of the first table.
        """
        table, lists = self.estimate.table, self.estimate.options.get("lists")
        groups = table.groups
        sections = self.make_class_sections(table.overall, "", top)
        largest = sorted(rank_by_size(groups.all_rows(), top))
        group_tables = []
        if largest and len(table.labels) <= FEW_CLASSES:
            group_tables.append(self.make_group_table(largest))
        else:
            for at in largest:
                title = f"{format_key(table, table.key(at))}: {format_totals(groups, at, lists)}"
                sections += self.make_class_sections(groups.part(at, at + 1), title, top)
        omitted = format_omitted(groups.size - len(largest), "group")
        footer = [omitted] if omitted else []
        return View([self.make_class_table(sections), *group_tables], footer, self.describe(), self.estimate.warnings)

    def describe(self) -> str:
        """Return the one-line summary of the totals, the classes and their balance."""
        estimate, table = self.estimate, self.estimate.table
        facts = [
            format_totals(table.overall, 0, estimate.options.get("lists")),
            format_count(len(table.labels), "class", "classes"),
        ]
        if table.multi_label:
            facts.append("multi-label")
        if table.overall.lacks_length_sums:
            facts.append("no intervals until it is estimated again")
        if estimate.alpha:
            facts.append(f"alpha {estimate.alpha:g}")
        if table.by:
            facts.append(format_count(table.groups.size, "group"))
        summary = summarise(table, estimate.alpha)
        if summary.imbalance is not None:
            facts += [f"entropy {summary.entropy:.4g} nats", f"imbalance {format_amount(summary.imbalance)}"]
        return ", ".join(facts)

    def make_class_table(self, sections: list[Section]) -> TextTable:
        """Return the sections under a header that matches the cells of `format_class_row`."""
        estimate, table = self.estimate, self.estimate.table
        header = ["class" if "label_columns" in estimate.options else estimate.label]
        if table.label_info.class_names is not None:
            header.append("name")
        text_columns = range(len(header))
        header.append("count")
        if table.groups.class_missing is not None:
            header.append("missing")
        header += ["weight", "prior"] if table.weighted else ["prior", f"{estimate.confidence * 100:.12g}% interval"]
        header.append("pos weight" if table.multi_label else "class weight")
        return TextTable(header, text_columns, sections, optional_columns=1 if table.weighted else 2)

    def make_class_sections(self, group: GroupCounts, title: str, top: int) -> list[Section]:
        """Return one group's classes, largest first. If not all fit, the last quarter of the rows show the rarest."""
        fields, sizes = self.estimate.fields(group), group.masses
        rare_count = top // 4 if 0 < top < len(sizes) else 0
        commonest = rank_by_size(sizes, top - rare_count)
        # Searching from the end, and then reversing, leaves ties as they would be at the end of a full ranking.
        rarest = nsmallest(rare_count, reversed(range(len(sizes))), key=sizes.__getitem__)[::-1]
        priors = {at: fields["prior"].at(at) or 0 for at in commonest + rarest}
        longest = max(priors.values(), default=0) or 1

        def make_section(heading: str, order: list[int], note: str) -> Section:
            bars = [priors[at] / longest for at in order]
            return Section(heading, [format_class_row(fields, at) for at in order], bars, note)

        omitted = format_omitted(len(sizes) - len(commonest) - len(rarest), "class", "classes")
        if not rarest:
            return [make_section(title, commonest, omitted)]
        return [make_section(title, commonest, omitted + ", then the rarest"), make_section("", rarest, "")]

    def make_group_table(self, chosen: list[int]) -> TextTable:
        """Return a table with a row for each chosen group, and a column for each class's prior."""
        table = self.estimate.table
        order = rank_by_size(table.overall.masses, 0)
        rows = []
        for at in chosen:
            group = fill_classes(table.groups.part(at, at + 1), len(table.labels))
            priors = self.estimate.fields(group)["prior"]
            key = [format_key_value(table, name, value) for name, value in table.key(at).items()]
            shares = [format_share(priors.at(k)) for k in order]
            rows.append([*key, f"{group.totals[0]:,}", f"{group.missing[0]:,}", *shares])
        headings = [fit_text(format_class(table, k), LONGEST_HEADING).rstrip() for k in order]
        return TextTable([*table.by, "labelled", "missing", *headings], range(len(table.by)), [Section("", rows)])


def make_length_members(groups: GroupCounts) -> tuple[dict[str, Coded], dict[str, Coded]]:
    """Return the JSON members that hold the length sums of items, if there are any: the groups', and the classes'."""
    if groups.length_sums is None or groups.missing_length_sums is None or groups.lacks_length_sums:
        return {}, {}
    return {"missing_length_sum": Coded(groups.missing_length_sums)}, {"length_sum": Coded(groups.length_sums)}


def format_class_row(fields: Columns, at: int) -> list[str]:
    """Return the table's cells for the class in row `at` of `fields`."""
    row = {name: column.at(at) for name, column in fields.items()}
    cells = [format_label(row["label"])]
    if "name" in row:
        cells.append(row["name"] or "")
    cells.append(f"{row['count']:,}")
    if "missing" in row:
        cells.append(f"{row['missing']:,}")
    if "weight" in row:
        cells += [format_amount(row["weight"]), format_share(row["prior"])]
    else:
        cells += [format_share(row["prior"]), format_interval(row["lower"], row["upper"])]
    cells.append(format_amount(row["pos_weight"] if "pos_weight" in row else row["class_weight"]))
    return cells


def format_totals(groups: GroupCounts, at: int = 0, lists: str | None = None) -> str:
    """Return the totals of the group `at` as text, such as "980 labelled rows, 20 missing"."""
    noun = "labelled item" if lists == "items" else "labelled row"
    weight = "" if groups.total_weights is None else f" of weight {format_amount(groups.total_weights[at])}"
    return f"{format_count(groups.totals[at], noun)}{weight}, {groups.missing[at]:,} missing"
