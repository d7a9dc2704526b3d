"""A comparison as a report."""

from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.kernels.result.collate import ascending, owners, take
from stream_priors.model.columns import Coded, Columns, Objects, Runs
from stream_priors.model.counts import Key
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
from stream_priors.results.compare import Changes, Drift, GroupChanges, change_columns, flag_column
from stream_priors.results.estimate import label_columns

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "stream-priors-comparison", 1
MOST_KEYS = 3


def row_of(columns: Columns, at: int) -> dict[str, Any]:
    return {name: column.at(at) for name, column in columns.items()}


class ComparisonReport(NamedTuple):
    drift: Drift

    def members(self, pairs: GroupChanges) -> dict[str, Any]:
        return {
            "key": {name: Coded(column) for name, column in pairs.keys.items()},
            "drifted": flag_column(pairs.drifted),
            "missing": change_columns(pairs.missing),
            "rare_classes": {"p_value": Coded(pairs.tail_p_values), "drifted": flag_column(pairs.tail_drifted)},
            "classes": Runs(
                label_columns(self.drift.table, pairs.classes) | change_columns(pairs.shares), pairs.starts
            ),
        }

    def document(self) -> dict[str, Any]:
        drift, overall = self.drift, self.members(self.drift.overall)
        return {
            "format": FORMAT,
            "version": VERSION,
            "drifted": drift.drifted,
            **drift.distances,
            "thresholds": drift.thresholds._asdict(),
            "tests": drift.tests,
            "classes": Objects([overall["classes"].columns]),
            "missing": row_of(overall["missing"], 0),
            "rare_classes": row_of(overall["rare_classes"], 0),
            "groups": Objects([self.members(drift.groups)]),
            "each": Objects([self.members(drift.each)]),
            "new_groups": drift.new_groups,
            "vanished_groups": drift.vanished_groups,
            "untested_groups": drift.untested_groups,
            "warnings": list(map(str, drift.warnings)),
        }

    def rows(self) -> Iterator[Columns]:
        """A row for each class and one, with no label, for the missing rows: overall, and then for each group."""
        drift = self.drift
        scope, groups = ("each", drift.each) if drift.each.keys else ("group", drift.groups)
        keys = groups.keys if len(groups.drifted) else {}  # whether any group was tested
        for name, pairs in [("all", drift.overall), (scope, groups)][: 1 + bool(keys)]:
            count, size, table = len(pairs.drifted), len(pairs.classes), drift.table
            order = array("I", [at for g in range(count) for at in (*range(*pairs.starts[g : g + 2]), size + g)])
            labels = take(pairs.classes + array("I", [len(table.labels)]) * count, order)
            both: Any = zip(pairs.shares, pairs.missing, strict=True)
            changes = Changes._make(take(one + other, order) for one, other in both)
            fields = {"label": Coded([*table.labels, None], labels), **change_columns(changes)}
            refuse_output_names(list(keys), ["scope", *fields])
            firsts = array("I", [0]) * len(order)
            places = firsts if name == "all" else take(owners(pairs.starts, 1) + ascending(count, 1, 1), order)
            values = {key: Coded([None, *column], places) for key, column in keys.items()}
            yield {**({"scope": Coded([name], firsts)} if keys else {}), **values, **fields}

    def picture(self) -> Figure:
        from stream_priors.render.pictures.reports import comparison_picture

        return comparison_picture(self.drift)

    def view(self, top: int) -> View:
        drift = self.drift
        sections = [self.section(drift.overall, 0, "", top)] * drift.has_baseline
        pairs = drift.each if drift.each.keys else drift.groups
        drifted = list(compress(range(len(pairs.drifted)), pairs.drifted))
        sections += [
            self.section(pairs, at, key_text(drift.table, pairs.key(at)), top) for at in drifted[: top or None]
        ]
        footer = [
            more(len(drifted) - len(drifted[: top or None]), "drifted group"),
            self.keys_text("new", drift.new_groups),
            self.keys_text("vanished", drift.vanished_groups),
        ]
        if drift.has_baseline and drift.distances["psi"] is not None:
            footer.append(
                "PSI {:.4g}, Jensen-Shannon distance {:.4g}, L-infinity {:.4g}".format(*drift.distances.values())
            )
        before, now = ("baseline", "current") if drift.has_baseline else ("the others", "this one")
        header = [
            "class",
            before,
            now,
            "change",
            "",
            *(("rows before", "rows now") if drift.has_baseline else ("their rows", "its rows")),
        ]
        return View(
            [TextTable(header, (0, 4), sections, 2)] * bool(sections),
            list(filter(None, footer)),
            self.verdict(pairs, drifted),
            drift.warnings,
            drift.drifted,
        )

    def section(self, pairs: GroupChanges, group: int, title: str, top: int) -> Section:
        """All rows show every class, and a group just what drifted in it."""

        def row(label: str, one: dict[str, Any]) -> list[str]:
            before, after = one["baseline_share"], one["current_share"]
            movement = f"{after / before - 1:+,.1%}" if before and after else one["status"] or "-"
            counts = f"{one['baseline_count']:,}", f"{one['current_count']:,}"
            return [label, share(before), share(after), movement, "DRIFT" * one["drifted"], *counts]

        start, end = pairs.starts[group : group + 2]
        changes = pairs.shares.part(start, end)
        columns, missing = (
            change_columns(changes),
            row_of(change_columns(pairs.missing.part(group, group + 1)), 0),
        )
        shares = zip(
            columns["baseline_share"].to_list(), columns["current_share"].to_list(), changes.drifted, strict=True
        )
        order = ranked([2 * drifted + max(before or 0, after or 0) for before, after, drifted in shares], top)
        order = [at for at in order if changes.drifted[at] or not title]
        rows = [row(class_text(self.drift.table, pairs.classes[start + at]), row_of(columns, at)) for at in order]
        rows += [row("(missing)", missing)] * (missing["drifted"] or not title)
        notes = [more((sum(changes.drifted) if title else end - start) - len(order), "class", "classes")]
        notes += ["DRIFT in the rare classes, taken together"] * pairs.tail_drifted[group]
        return Section(title, rows, note="; ".join(filter(None, notes)))

    def keys_text(self, status: str, keys: Sequence[Key]) -> str:
        return f"{plural(len(keys), f'{status} group')}, not tested: {self.some(keys)}" if keys else ""

    def some(self, keys: Sequence[Key]) -> str:
        return "; ".join(key_text(self.drift.table, key) for key in keys[:MOST_KEYS]) + "; ..." * (
            len(keys) > MOST_KEYS
        )

    def verdict(self, pairs: GroupChanges, drifted: Sequence[int]) -> str:
        overall, untested = self.drift.overall, self.drift.untested_groups
        classes = sum(overall.shares.drifted)
        found = [f"{classes:,} of {plural(len(overall.classes), 'class', 'classes')}"] * bool(classes)
        found += ["the rare classes together"] * overall.tail_drifted[0]
        found += ["the share of missing rows"] * overall.missing.drifted[0]
        if overall.drifted[0] and not found:
            found = ["the current result, which has no labelled rows"]
        groups = plural(len(pairs.drifted), "group")
        if drifted:
            found.append(f"{len(drifted):,} of {groups} ({self.some(list(map(pairs.key, drifted[: MOST_KEYS + 1])))})")
        verdict = "drift in " + ", ".join(found) if found else "no drift" + f" in {groups}" * bool(self.drift.each.keys)
        return verdict + f"; {plural(untested, 'group')} not tested" * bool(untested)
