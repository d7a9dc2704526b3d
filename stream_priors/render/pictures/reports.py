"""Chooses the charts that suit an estimate, a comparison or a correction."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stream_priors.model.columns import Coded
from stream_priors.model.counts import CountTable, Label
from stream_priors.render.pictures.canvas import BLUE, COLOURS, GREY, make_figure, set_title
from stream_priors.render.pictures.charts import (
    MOST_NAMES,
    MOST_ROWS,
    Bars,
    Series,
    draw_bars,
    draw_dots,
    draw_lines,
    draw_rank_curve,
    rows_height,
    to_coordinates,
)
from stream_priors.render.report import format_class, format_count, format_key_value, rank_by_size, weigh_changes
from stream_priors.results.compare import Drift, GroupChanges, change_columns
from stream_priors.results.correct.correction import Corrected
from stream_priors.results.estimate import Estimate
from stream_priors.results.regroup import regroup

CURVE_HEIGHT = 3.8  # inches
MOST_SERIES = len(COLOURS) - 2
MOST_PAIRS_OF_BARS = 12
GroupKeys = Mapping[str, Sequence[Label | None]]


class Panel(NamedTuple):
    """One chart of a figure, not yet drawn. Its height is in inches."""

    title: str
    height: float
    draw: Callable[[Axes], None]


def draw_panels(*panels: Panel) -> Figure:
    """Return a figure with the panels one above the other."""
    figure, all_axes = make_figure(*(panel.height for panel in panels))
    for panel, axes in zip(panels, all_axes, strict=True):
        panel.draw(axes)
        set_title(axes, panel.title)
    return figure


def draw_estimate(estimate: Estimate) -> Figure:
    """Draw the classes of all rows and, if there are groups, the commonest classes' priors in each group."""
    table = estimate.table
    order = rank_by_size(table.overall.masses, 0)
    if not table.groups.size or not order:
        return draw_panels(make_classes_panel(estimate, order))
    if len(table.by) > 1:  # group by the first key that is a time or a number, if any, so as to draw lines along it
        for key, values in zip(table.by, table.groups.keys, strict=True):
            if not table.key_info[key].class_names and to_coordinates(list(dict.fromkeys(values))):
                rolled_up = regroup([("", table)], (key,))
                estimate = estimate._replace(table=rolled_up) if rolled_up.labels == table.labels else estimate
                break
    groups, chosen = estimate.table.groups, order[:MOST_SERIES]
    priors = estimate.fields(groups)["prior"].to_list()
    series = [
        Series(format_class(table, k), find_class_shares(k, groups.starts, groups.classes, priors)) for k in chosen
    ]
    keys = dict(zip(estimate.table.by, groups.keys, strict=True))
    subject = "Priors" if len(chosen) == len(order) else f"Priors of the {len(chosen)} commonest classes"
    return draw_panels(
        make_classes_panel(estimate, order), make_groups_panel(subject, table, keys, series, groups.totals)
    )


def make_classes_panel(estimate: Estimate, order: Sequence[int]) -> Panel:
    """Return a bar for each class, or a rank curve if they are many. `order` lists the classes, largest first."""
    table, sizes = estimate.table, estimate.table.overall.masses
    classes = format_count(len(order), "class", "classes")
    title = f"{estimate.label}: {classes} in {format_count(table.overall.totals[0], 'row')}"
    seen = [at for at in order if sizes[at]]
    if len(seen) > MOST_ROWS:
        head = [format_class(table, at) for at in seen[:MOST_NAMES]]
        tail = [format_class(table, at) for at in seen[-MOST_NAMES:]]
        if len(seen) < len(order):
            title += f", {len(order) - len(seen):,} with none"

        def draw(axes: Axes) -> None:
            draw_rank_curve(axes, [sizes[at] for at in seen], head, tail)
            axes.set_ylabel("weight" if table.weighted else "rows")

        return Panel(title, CURVE_HEIGHT, draw)
    shown, fields = order[:MOST_ROWS], estimate.fields(table.overall)
    names = [format_class(table, at) for at in shown]
    bars = Bars(
        "",
        BLUE,
        pick_rows(fields["prior"], shown),
        pick_rows(fields["lower"], shown),
        pick_rows(fields["upper"], shown),
    )
    if not table.weighted:
        title += f", with {estimate.confidence * 100:.12g}% intervals"
    return Panel(title, rows_height(len(shown)), lambda axes: draw_bars(axes, names, [bars]))


def pick_rows(column: Coded, rows: Sequence[int]) -> list[Any]:
    return [column.at(row) for row in rows]


def find_class(k: int, group: int, starts: Sequence[int], classes: Sequence[int]) -> int | None:
    """Return where a group's class `k` is among the classes of all groups, or None if the group lacks it."""
    at = bisect_left(classes, k, starts[group], starts[group + 1])
    return at if at < starts[group + 1] and classes[at] == k else None


def find_class_shares(
    k: int, starts: Sequence[int], classes: Sequence[int], shares: Sequence[float | None]
) -> list[float | None]:
    """Return the share of class `k` in each group, which is 0 in a group that lacks it."""
    places = (find_class(k, group, starts, classes) for group in range(len(starts) - 1))
    return [0 if at is None else shares[at] for at in places]


def make_groups_panel(
    subject: str, table: CountTable, keys: GroupKeys, series: Sequence[Series], importance: Sequence[float]
) -> Panel:
    """Return lines along the key if it is one time or number, or else rows of dots for the most important groups."""
    title = f"{subject} by {', '.join(keys)}"
    texts = [[format_key_value(table, key, value) for value in values] for key, values in keys.items()]
    names = [", ".join(row) for row in zip(*texts, strict=True)]
    if len(keys) == 1:
        [(key, values)] = keys.items()
        if not table.key_info[key].class_names and (places := to_coordinates(values)):
            return Panel(title, CURVE_HEIGHT, lambda axes: draw_lines(axes, places, series, names))
    rows = sorted(rank_by_size(importance, MOST_ROWS))
    if len(rows) < len(names):
        title += f" ({len(rows)} of {len(names):,} groups)"
    shown_series = [
        Series(name, [shares[at] for at in rows], [row for row, at in enumerate(rows) if at in drifted])
        for name, shares, drifted in series
    ]
    height = max(rows_height(len(rows), 0.3), 1 + 0.25 * len(series))
    return Panel(title, height, lambda axes: draw_dots(axes, [names[at] for at in rows], shown_series))


def draw_comparison(drift: Drift) -> Figure:
    """Draw the groups that were tested, if any, and then all rows before and after."""
    pairs = drift.each if drift.each.keys else drift.groups
    panels = []
    if len(pairs.drifted):
        panels.append(make_changes_panel(drift.table, pairs))
    if drift.has_baseline or not panels:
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
        Bars("current", BLUE, [after[at] for at in shown], alarms=[drifted[at] for at in shown]),
    ]
    classes = format_count(len(table.labels), "class", "classes")
    title = f"All rows: {sum(overall.shares.drifted):,} of {classes} drifted"
    if overall.tail_drifted[0]:
        title += ", and the rare classes together"
    return Panel(title, rows_height(len(shown), 0.42), lambda axes: draw_bars(axes, names, sets))


def make_changes_panel(table: CountTable, pairs: GroupChanges) -> Panel:
    """Return each group's current shares of the classes that drifted most often, and then of the commonest."""
    groups = range(len(pairs.drifted))
    alarms = Counter(compress(pairs.classes, pairs.shares.drifted))  # the number of groups in which each class drifted
    sizes = [(alarms[at], count) for at, count in enumerate(table.overall.counts)]
    shares = change_columns(pairs.shares)["current_share"].to_list()
    series = []
    for k in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)[:MOST_SERIES]:
        places = [find_class(k, group, pairs.starts, pairs.classes) for group in groups] if alarms[k] else []
        drifted = [group for group, at in enumerate(places) if at is not None and pairs.shares.drifted[at]]
        class_shares = find_class_shares(k, pairs.starts, pairs.classes, shares)
        series.append(Series(format_class(table, k), class_shares, drifted))
    if drifted := list(compress(groups, pairs.missing.drifted)):
        series.append(Series("(missing)", change_columns(pairs.missing)["current_share"].to_list(), drifted))

    group_rows = pairs.missing.after_totals
    bonus = max(group_rows) + 1  # puts a group that drifted before any that did not
    importance = [rows + bonus if pairs.drifted[group] else rows for group, rows in enumerate(group_rows)]
    subject = f"{sum(pairs.drifted):,} of {format_count(len(groups), 'group')} drifted: shares"
    return make_groups_panel(subject, table, pairs.keys, series, importance)


def draw_correction(corrected: Corrected) -> Figure:
    """Draw the classes that are largest before or after the correction, and their priors in each corrected group."""
    table, priors = corrected.predicted.table, corrected.shares.prior
    counted = Coded(corrected.uncorrected[0].tolist())
    prior, lower, upper = (Coded(values[0].tolist()) for values in corrected.shares)
    shown = rank_by_size([max(counted.at(at) or 0, prior.at(at)) for at in range(prior.size)], MOST_PAIRS_OF_BARS)
    shown.sort(key=prior.at, reverse=True)
    names = [format_class(corrected.truth.table, corrected.classes[at]) for at in shown]
    sets = []
    if any(counted.at(at) is not None for at in shown):
        sets.append(Bars("counted", GREY, pick_rows(counted, shown)))
    sets.append(Bars("corrected", BLUE, pick_rows(prior, shown), pick_rows(lower, shown), pick_rows(upper, shown)))
    title = f"{corrected.truth.label}: corrected priors, with {corrected.confidence * 100:.12g}% intervals"
    if len(shown) < prior.size:
        title += f" ({len(shown)} of {prior.size:,} classes)"
    panels = [Panel(title, rows_height(len(shown), 0.42), lambda axes: draw_bars(axes, names, sets))]
    if len(priors) > 1:  # the rows after the first are the groups
        series = [Series(name, Coded(priors[1:, at].tolist()).to_list()) for name, at in zip(names, shown, strict=True)]
        keys = dict(zip(table.by, table.groups.keys, strict=True))
        panels.append(make_groups_panel("Corrected priors", table, keys, series[:MOST_SERIES], table.groups.totals))
    return draw_panels(*panels)
