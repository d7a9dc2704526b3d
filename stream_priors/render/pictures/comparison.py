"""Chooses the charts that suit a comparison."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress
from math import nan
from typing import NamedTuple

from matplotlib.figure import Figure

from stream_priors.kernels.result.variation import find_usual_range
from stream_priors.model.counts import CountTable
from stream_priors.render.pictures.canvas import GREY, SLATE
from stream_priors.render.pictures.charts import Bars, Series, draw_bars, draw_strips, rows_height
from stream_priors.render.pictures.reports import (
    MOST_PAIRS_OF_BARS,
    MOST_SERIES,
    Panel,
    draw_panels,
    find_class,
    find_colours,
    find_places,
    make_dots_panel,
    name_groups,
)
from stream_priors.render.report import format_class, format_count, rank_by_size, weigh_changes
from stream_priors.results.drift.compare import Drift
from stream_priors.results.drift.pairs import Changes, GroupChanges, change_columns

STRIP_HEIGHT = 1.0  # inches


class Point(NamedTuple):
    """One share in one group."""

    share: float | None
    usual_range: Sequence[float] = (nan, nan)
    drifted: bool = False


def draw_comparison(drift: Drift) -> Figure:
    """Draw the groups that were tested, if any, after their history. Then draw all rows before and after."""
    parts = [part for part in (drift.each_history, drift.tested_groups) if part and part.missing.after]
    panels = [make_changes_panel(drift, parts)] if parts else []
    if drift.tests_all_rows or not panels:
        panels.append(make_overall_panel(drift.table, drift.overall))
    return draw_panels(*panels)


def make_overall_panel(table: CountTable, overall: GroupChanges) -> Panel:
    """Return bars of the baseline's and the current shares: first those that drifted, and then the largest."""
    columns, missing = change_columns(overall.shares), change_columns(overall.missing)
    before = [*columns["baseline_share"].to_list(), missing["baseline_share"].at(0)]
    after = [*columns["current_share"].to_list(), missing["current_share"].at(0)]
    drifted = [*overall.shares.drifted, *overall.missing.drifted]
    sizes = weigh_changes(before, after, drifted)
    shown = [at for at in rank_by_size(sizes, MOST_PAIRS_OF_BARS) if sizes[at]]
    names = [format_class(table, at) if at < len(table.labels) else "(missing)" for at in shown]
    sets = [
        Bars("baseline", GREY, [before[at] for at in shown]),
        Bars("current", SLATE, [after[at] for at in shown], alarms=[drifted[at] for at in shown]),
    ]
    classes = format_count(len(table.labels), "class", "classes")
    title = f"All rows: {sum(overall.shares.drifted):,} of {classes} drifted"
    if overall.tail_drifted[0]:
        title += ", and the rare classes together"
    return Panel(title, rows_height(len(shown), 0.42), lambda axes: draw_bars(axes, names, sets))


def make_changes_panel(drift: Drift, parts: Sequence[GroupChanges]) -> Panel:
    """Return the shares in each group of `parts`, of the classes that drifted most often and then of the commonest."""
    table, tested = drift.table, drift.tested_groups
    alarms = Counter(compress(tested.classes, tested.shares.drifted))  # the groups in which each class drifted
    sizes = [(alarms[k], count) for k, count in enumerate(table.overall.counts)]
    chosen = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)[:MOST_SERIES]
    names = [format_class(table, k) for k in chosen]
    series = [
        make_series(name, [point for part in parts for point in list_class_points(part, k)], colour)
        for k, name, colour in zip(chosen, names, find_colours(table, names), strict=True)
    ]
    if 1 in tested.missing.drifted or not series:
        series.insert(0, make_series("(missing)", list_points([part.missing for part in parts])))

    if not parts[0].missing.spreads:
        series = [one._replace(range_name="range of chance") for one in series]

    keys = {name: [value for part in parts for value in part.keys[name]] for name in parts[0].keys}
    groups = format_count(len(tested.drifted), "group")
    title = f"{sum(tested.drifted):,} of {groups} drifted: shares by {', '.join(keys)}"
    if drift.lacks_values:
        title = f"No rows to test: earlier shares by {', '.join(keys)}"
    group_names = name_groups(table, keys)
    if places := find_places(table, keys):
        row_counts = make_row_series(parts) if parts[0].rows.after else None
        height = 0.9 + STRIP_HEIGHT * (len(series) + (1 if row_counts else 0))
        return Panel(title, height, lambda axes: draw_strips(axes, places, series, row_counts, group_names))
    rows = [count for part in parts for count in part.missing.after_totals]
    drifted = [0] * (len(rows) - len(tested.drifted)) + list(tested.drifted)
    bonus = max(rows) + 1  # puts a group that drifted before any that did not
    importance = [count + bonus if has_drifted else count for count, has_drifted in zip(rows, drifted, strict=True)]
    return make_dots_panel(title, group_names, series, importance)


def read_point(changes: Changes, at: int) -> Point:
    rows, rows_before = changes.after_totals[at], changes.before_totals[at]
    if not rows or not rows_before:
        return Point(changes.after[at] / rows if rows else None)
    spread = changes.spreads[at] if changes.spreads else 0
    effect = changes.effects[at] if changes.effects else 1
    usual_range = find_usual_range(changes.before[at] / rows_before, rows, spread, effect)
    return Point(changes.after[at] / rows, usual_range, bool(changes.drifted and changes.drifted[at]))


def list_points(parts: Sequence[Changes]) -> list[Point]:
    return [read_point(changes, at) for changes in parts for at in range(len(changes.after))]


def list_class_points(pairs: GroupChanges, k: int) -> list[Point]:
    """Return the share of class `k` in each pair. It is 0 in one that has labelled rows and does not list the class."""
    points = []
    for group, (missing, rows) in enumerate(zip(pairs.missing.after, pairs.missing.after_totals, strict=True)):
        if (at := find_class(k, group, pairs.starts, pairs.classes)) is None:
            points.append(Point(0 if missing < rows else None))
        else:
            points.append(read_point(pairs.shares, at))
    return points


def make_series(name: str, points: Sequence[Point], colour: str = SLATE) -> Series:
    drifted = [at for at, point in enumerate(points) if point.drifted]
    return Series(name, [point.share for point in points], drifted, [point.usual_range for point in points], colour)


def make_row_series(parts: Sequence[GroupChanges]) -> Series:
    """Return the number of rows in each group, in place of a share."""
    scales = [scale for part in parts for scale in part.rows.after_totals]
    points = [
        Point((share or 0) * scale, [end * scale for end in usual_range], drifted)
        for (share, usual_range, drifted), scale in zip(list_points([part.rows for part in parts]), scales, strict=True)
    ]
    return make_series("(number of rows)", points)
