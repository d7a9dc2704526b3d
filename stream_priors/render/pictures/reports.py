"""Chooses the charts that suit an estimate or a correction. `comparison.py` does so for a comparison."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stream_priors.model.columns import Coded
from stream_priors.model.counts import CountTable, Label
from stream_priors.render.pictures.canvas import COLOURS, GREY, SLATE, choose_colours, make_figure, set_title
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
from stream_priors.render.report import format_class, format_count, format_key_value, rank_by_size
from stream_priors.results.correct.correction import Corrected
from stream_priors.results.estimate import Estimate
from stream_priors.results.regroup import regroup

CURVE_HEIGHT = 3.8  # inches
MOST_SERIES = 6
MOST_PAIRS_OF_BARS = 12
GroupKeys = Mapping[str, Sequence[Label | None]]


class Panel(NamedTuple):
    """One chart of a figure, not yet drawn. Its height is in inches."""

    title: str
    height: float
    draw: Callable[[Axes], Axes | None]  # returns the axes for the title, if it replaced those that it was given


def draw_panels(*panels: Panel) -> Figure:
    """Return a figure with the panels one above the other."""
    figure, all_axes = make_figure(*(panel.height for panel in panels))
    for panel, axes in zip(panels, all_axes, strict=True):
        set_title(panel.draw(axes) or axes, panel.title)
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
        find_colours(table, names),
        pick_rows(fields["prior"], shown),
        pick_rows(fields["lower"], shown),
        pick_rows(fields["upper"], shown),
    )
    if not table.weighted and not table.overall.lacks_length_sums:
        title += f", with {estimate.confidence * 100:.12g}% intervals"
    return Panel(title, rows_height(len(shown)), lambda axes: draw_bars(axes, names, [bars]))


def find_colours(table: CountTable, names: Sequence[str]) -> list[str]:
    """Return the colours of the table's classes that have these names."""
    classes = range(len(table.labels)) if len(table.labels) <= len(COLOURS) else ()
    return choose_colours(names, [format_class(table, k) for k in classes])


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
    colours = find_colours(table, [one.name for one in series])
    series = [one._replace(colour=colour) for one, colour in zip(series, colours, strict=True)]
    if places := find_places(table, keys):
        return Panel(title, CURVE_HEIGHT, lambda axes: draw_lines(axes, places, series))
    return make_dots_panel(title, name_groups(table, keys), series, importance)


def find_places(table: CountTable, keys: GroupKeys) -> list[Any] | None:
    """Return where the groups lie along an axis, or None unless their key is one time or number."""
    [(key, values), *others] = keys.items()
    return None if others or table.key_info[key].class_names else to_coordinates(values)


def name_groups(table: CountTable, keys: GroupKeys) -> list[str]:
    texts = [[format_key_value(table, key, value) for value in values] for key, values in keys.items()]
    return [", ".join(row) for row in zip(*texts, strict=True)]


def make_dots_panel(title: str, names: Sequence[str], series: Sequence[Series], importance: Sequence[float]) -> Panel:
    """Return a row of dots for each of the most important groups."""
    rows = sorted(rank_by_size(importance, MOST_ROWS))
    if len(rows) < len(names):
        title += f" ({len(rows)} of {len(names):,} groups)"
    shown_series = [
        one._replace(
            shares=[one.shares[at] for at in rows],
            drifted=[row for row, at in enumerate(rows) if at in one.drifted],
            ranges=one.ranges and [one.ranges[at] for at in rows],
        )
        for one in series
    ]
    height = max(rows_height(len(rows), 0.3 + 0.03 * len(series)), 1.5 + 0.25 * len(series))
    return Panel(title, height, lambda axes: draw_dots(axes, [names[at] for at in rows], shown_series))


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
    sets.append(Bars("corrected", SLATE, pick_rows(prior, shown), pick_rows(lower, shown), pick_rows(upper, shown)))
    title = f"{corrected.truth.label}: corrected priors, with {corrected.confidence * 100:.12g}% intervals"
    if len(shown) < prior.size:
        title += f" ({len(shown)} of {prior.size:,} classes)"
    panels = [Panel(title, rows_height(len(shown), 0.42), lambda axes: draw_bars(axes, names, sets))]
    if len(priors) > 1:  # the rows after the first are the groups
        series = [Series(name, Coded(priors[1:, at].tolist()).to_list()) for name, at in zip(names, shown, strict=True)]
        keys = dict(zip(table.by, table.groups.keys, strict=True))
        panels.append(make_groups_panel("Corrected priors", table, keys, series[:MOST_SERIES], table.groups.totals))
    figure = draw_panels(*panels)
    figure.supxlabel(corrected.assumption, fontsize=9, wrap=True)
    return figure
