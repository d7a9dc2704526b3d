"""Presents the outcome of `compare`: how each share changed, and which changes are drift."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.kernels.result.collate import group_of_each_class, make_range, take
from stream_priors.model.columns import Coded, Columns, JsonObjects, NestedLists
from stream_priors.model.counts import Key, Label
from stream_priors.render.report import (
    Section,
    TextTable,
    View,
    format_class,
    format_count,
    format_key,
    format_omitted,
    format_share,
    rank_by_size,
    refuse_output_names,
    weigh_changes,
)
from stream_priors.results.compare import Changes, Drift, GroupChanges, change_columns, flag_column
from stream_priors.results.estimate import make_label_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "stream-priors-comparison", 1
MOST_KEYS = 3  # groups that a line of the footer names


def read_row(columns: Columns, at: int) -> dict[str, Any]:
    return {name: column.at(at) for name, column in columns.items()}


class ComparisonReport(NamedTuple):
    """The `Report` of a comparison."""

    drift: Drift

    def make_group_members(self, pairs: GroupChanges) -> dict[str, Any]:
        """Return the JSON members of some pairs of groups, as columns."""
        return {
            "key": {name: Coded(column) for name, column in pairs.keys.items()},
            "drifted": flag_column(pairs.drifted),
            "missing": change_columns(pairs.missing),
            "rare_classes": {"p_value": Coded(pairs.tail_p_values), "drifted": flag_column(pairs.tail_drifted)},
            "classes": NestedLists(
                make_label_fields(self.drift.table, pairs.classes) | change_columns(pairs.shares), pairs.starts
            ),
        }

    def make_document(self) -> dict[str, Any]:
        drift, overall = self.drift, self.make_group_members(self.drift.overall)
        return {
            "format": FORMAT,
            "version": VERSION,
            "drifted": drift.drifted,
            **drift.distances,
            "thresholds": drift.thresholds._asdict(),
            "tests": drift.tests,
            "classes": JsonObjects([overall["classes"].columns]),
            "missing": read_row(overall["missing"], 0),
            "rare_classes": read_row(overall["rare_classes"], 0),
            "groups": JsonObjects([self.make_group_members(drift.groups)]),
            "each": JsonObjects([self.make_group_members(drift.each)]),
            "new_groups": drift.new_groups,
            "vanished_groups": drift.vanished_groups,
            "untested_groups": drift.untested_groups,
            "warnings": list(map(str, drift.warnings)),
        }

    def make_rows(self) -> Iterator[Columns]:
        """Yield the rows of the overall comparison, and then those of the groups if any was tested."""
        drift = self.drift
        scope, groups = ("each", drift.each) if drift.each.keys else ("group", drift.groups)
        if groups.keys and len(groups.drifted):
            yield self.make_scope_rows("all", drift.overall, groups.keys)
            yield self.make_scope_rows(scope, groups, groups.keys)
        else:
            yield self.make_scope_rows("all", drift.overall, {})

    def make_scope_rows(self, scope: str, pairs: GroupChanges, keys: Mapping[str, Sequence[Label | None]]) -> Columns:
        """Return a row for each class of each pair, followed by one with no label for the pair's missing rows.

        If there are `keys`, the rows start with the scope and the keys' values, which are null in the scope "all".
        """
        labels, pair_count = self.drift.table.labels, len(pairs.drifted)
        # Each column is built as the classes of all pairs followed by their missing rows, and then put in this order.
        order = array("I")
        for pair, (start, end) in enumerate(pairwise(pairs.starts)):
            order.extend(range(start, end))
            order.append(len(pairs.classes) + pair)
        label_positions = take(pairs.classes + array("I", [len(labels)]) * pair_count, order)
        both: Any = zip(pairs.shares, pairs.missing, strict=True)
        changes = Changes._make(take(of_classes + of_missing, order) for of_classes, of_missing in both)
        fields = {"label": Coded([*labels, None], label_positions), **change_columns(changes)}
        if not keys:
            return fields

        refuse_output_names(list(keys), ["scope", *fields])
        zeros = array("I", [0]) * len(order)
        # A key's values follow a None, so the pairs are numbered from 1.
        key_positions = (
            zeros
            if scope == "all"
            else take(group_of_each_class(pairs.starts, 1) + make_range(pair_count, 1, 1), order)
        )
        key_columns = {key: Coded([None, *values], key_positions) for key, values in keys.items()}
        return {"scope": Coded([scope], zeros), **key_columns, **fields}

    def draw_picture(self) -> Figure:
        from stream_priors.render.pictures.reports import draw_comparison

        return draw_comparison(self.drift)

    def make_view(self, top: int) -> View:
        """Return a table of the overall changes, if there is a baseline, and of the first `top` groups that drifted."""
        drift = self.drift
        pairs = drift.each if drift.each.keys else drift.groups
        drifted = list(compress(range(len(pairs.drifted)), pairs.drifted))
        shown = drifted[: top or None]
        sections = [self.make_section(drift.overall, 0, "", top)] if drift.has_baseline else []
        sections += [self.make_section(pairs, at, format_key(drift.table, pairs.key(at)), top) for at in shown]
        if drift.has_baseline:
            header = ["class", "baseline", "current", "change", "", "rows before", "rows now"]
        else:
            header = ["class", "the others", "this one", "change", "", "their rows", "its rows"]
        tables = [TextTable(header, (0, 4), sections, optional_columns=2)] if sections else []

        footer = [
            format_omitted(len(drifted) - len(shown), "drifted group"),
            self.describe_untested("new", drift.new_groups),
            self.describe_untested("vanished", drift.vanished_groups),
        ]
        if drift.has_baseline and drift.distances["psi"] is not None:
            psi, js_distance, l_infinity = drift.distances.values()
            footer.append(f"PSI {psi:.4g}, Jensen-Shannon distance {js_distance:.4g}, L-infinity {l_infinity:.4g}")
        verdict = self.describe_drift(pairs, drifted)
        return View(tables, list(filter(None, footer)), verdict, drift.warnings, is_alarm=drift.drifted)

    def make_section(self, pairs: GroupChanges, group: int, title: str, top: int) -> Section:
        """Return the rows of one pair. A group, which has a title, shows only what drifted in it."""
        is_overall = not title
        start, end = pairs.starts[group : group + 2]
        changes = pairs.shares.part(start, end)
        columns = change_columns(changes)
        before, after = columns["baseline_share"].to_list(), columns["current_share"].to_list()
        order = rank_by_size(weigh_changes(before, after, changes.drifted), top)
        rows = [
            format_change(format_class(self.drift.table, pairs.classes[start + at]), read_row(columns, at))
            for at in order
            if is_overall or changes.drifted[at]
        ]
        omitted = (end - start if is_overall else sum(changes.drifted)) - len(rows)

        missing = read_row(change_columns(pairs.missing.part(group, group + 1)), 0)
        if is_overall or missing["drifted"]:
            rows.append(format_change("(missing)", missing))
        notes = [format_omitted(omitted, "class", "classes")] if omitted else []
        if pairs.tail_drifted[group]:
            notes.append("DRIFT in the rare classes, taken together")
        return Section(title, rows, note="; ".join(notes))

    def describe_untested(self, status: str, keys: Sequence[Key]) -> str:
        """Return the footer's line about the "new" or the "vanished" groups, or empty text if there are none."""
        if not keys:
            return ""
        return f"{format_count(len(keys), f'{status} group')}, not tested: {self.format_first_keys(keys)}"

    def format_first_keys(self, keys: Sequence[Key]) -> str:
        texts = [format_key(self.drift.table, key) for key in keys[:MOST_KEYS]]
        if len(keys) > MOST_KEYS:
            texts.append("...")
        return "; ".join(texts)

    def describe_drift(self, pairs: GroupChanges, drifted: Sequence[int]) -> str:
        """Return the one-line verdict. `drifted` holds the positions in `pairs` of the groups that drifted."""
        overall = self.drift.overall
        found = []
        if classes := sum(overall.shares.drifted):
            found.append(f"{classes:,} of {format_count(len(overall.classes), 'class', 'classes')}")
        if overall.tail_drifted[0]:
            found.append("the rare classes together")
        if overall.missing.drifted[0]:
            found.append("the share of missing rows")
        if overall.drifted[0] and not found:
            found.append("the current result, which has no labelled rows")
        groups = format_count(len(pairs.drifted), "group")
        if drifted:
            keys = [pairs.key(at) for at in drifted[: MOST_KEYS + 1]]  # the extra key shows that there are more
            found.append(f"{len(drifted):,} of {groups} ({self.format_first_keys(keys)})")

        if found:
            verdict = "drift in " + ", ".join(found)
        elif self.drift.each.keys:
            verdict = f"no drift in {groups}"
        else:
            verdict = "no drift"
        if self.drift.untested_groups:
            verdict += f"; {format_count(self.drift.untested_groups, 'group')} not tested"
        return verdict


def format_change(label: str, change: Mapping[str, Any]) -> list[str]:
    """Return the table's cells for one row of `change_columns`."""
    before, after = change["baseline_share"], change["current_share"]
    return [
        label,
        format_share(before),
        format_share(after),
        f"{after / before - 1:+,.1%}" if before and after else change["status"] or "-",
        "DRIFT" if change["drifted"] else "",
        f"{change['baseline_count']:,}",
        f"{change['current_count']:,}",
    ]
