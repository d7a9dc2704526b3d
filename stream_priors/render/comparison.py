"""Presents the outcome of `compare`: how each share changed, and which changes are drift."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from stream_priors.kernels.result.collate import group_of_each_class, make_range, take
from stream_priors.model.columns import Coded, Columns, JsonObjects, NestedLists
from stream_priors.model.counts import Label
from stream_priors.render.comparison_view import make_comparison_view, read_row
from stream_priors.render.report import View, refuse_output_names
from stream_priors.results.drift.compare import Drift
from stream_priors.results.drift.pairs import (
    GroupChanges,
    change_columns,
    concatenate_changes,
    flag_column,
    row_columns,
)
from stream_priors.results.estimate import make_label_fields

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT, VERSION = "stream-priors-comparison", 1


class ComparisonReport(NamedTuple):
    """The `Report` of a comparison."""

    drift: Drift

    def make_group_members(self, pairs: GroupChanges) -> dict[str, Any]:
        """Return the JSON members of some pairs of groups, as columns."""
        return {
            "key": {name: Coded(column) for name, column in pairs.keys.items()},
            "drifted": flag_column(pairs.drifted),
            **({"rows": row_columns(pairs)} if pairs is self.drift.each else {}),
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
            "each_method": drift.each_method and drift.each_method._asdict(),
            "each": JsonObjects([self.make_group_members(drift.each)]),
            "new_groups": drift.new_groups,
            "vanished_groups": drift.vanished_groups,
            "untested_groups": drift.untested_groups,
            "warnings": list(map(str, drift.warnings)),
        }

    def make_rows(self) -> Iterator[Columns]:
        """Yield the rows of the overall comparison, and then those of the groups if any was tested."""
        drift = self.drift
        scope, groups = "each" if drift.each_method else "group", drift.tested_groups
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
        changes = concatenate_changes([pairs.shares, pairs.missing]).pick(order)
        fields = {"label": Coded([*labels, None], label_positions), **change_columns(changes)}
        if not keys:
            return fields

        zeros = array("I", [0]) * len(order)
        # A column of the groups' values starts with a None, so the pairs are numbered from 1.
        positions = zeros
        if scope != "all":
            positions = take(group_of_each_class(pairs.starts, 1) + make_range(pair_count, 1, 1), order)
        if self.drift.each.rows.after:
            rows = row_columns(self.drift.each)
            for name, kind in ("usual", int), ("current", int), ("drifted", bool):
                fields[f"rows_{name}"] = Coded([None, *rows[name].to_list()], positions, kind)
        refuse_output_names(list(keys), ["scope", *fields])
        key_columns = {key: Coded([None, *values], positions) for key, values in keys.items()}
        return {"scope": Coded([scope], zeros), **key_columns, **fields}

    def draw_picture(self) -> Figure:
        from stream_priors.render.pictures.comparison import draw_comparison

        return draw_comparison(self.drift)

    def make_view(self, top: int) -> View:
        return make_comparison_view(self.drift, top)
