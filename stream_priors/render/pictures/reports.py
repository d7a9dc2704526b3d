"""Chooses the charts that suit an estimate, a comparison or a correction."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from stream_priors.model.columns import Coded
from stream_priors.model.counts import CountTable, Label
from stream_priors.render.pictures.canvas import BLUE, COLOURS, GREY, panels, set_title
from stream_priors.render.pictures.charts import (
    MOST_ROWS,
    NAMED,
    Bars,
    Series,
    along_an_axis,
    draw_bars,
    draw_dots,
    draw_lines,
    draw_rank_curve,
    rows_height,
)
from stream_priors.render.report import class_text, key_value_text, plural, ranked
from stream_priors.results.compare import Drift, GroupChanges, change_columns
from stream_priors.results.correct.correction import Corrected
from stream_priors.results.estimate import Estimate
from stream_priors.results.regroup import regroup

CURVE_HEIGHT = 3.8  # inches
MOST_SERIES = len(COLOURS) - 2
MOST_PAIRS_OF_BARS = 12
Keys = Mapping[str, Sequence[Label | None]]


class Panel(NamedTuple):
    title: str
    height: float
    draw: Callable[[Axes], None]


def figure_of(*parts: Panel) -> Figure:
    figure, axes = panels(*(part.height for part in parts))
    for part, own in zip(parts, axes, strict=True):
        part.draw(own)
        set_title(own, part.title)
    return figure


def estimate_picture(estimate: Estimate) -> Figure:
    table = estimate.table
    order = ranked(table.overall.masses, 0)
    if not table.groups.size or not order:
        return figure_of(classes_panel(estimate, order))
    if len(table.by) > 1:  # a date or a number among the keys is the one to follow
        for key, values in zip(table.by, table.groups.keys, strict=True):
            if not table.key_info[key].class_names and along_an_axis(list(dict.fromkeys(values))):
                rolled_up = regroup([("", table)], (key,))
                estimate = estimate._replace(table=rolled_up) if rolled_up.labels == table.labels else estimate
                break
    groups, chosen = estimate.table.groups, order[:MOST_SERIES]
    priors = estimate.fields(groups)["prior"].to_list()
    series = [Series(class_text(table, k), shares_of(k, groups.starts, groups.classes, priors)) for k in chosen]
    keys = dict(zip(estimate.table.by, groups.keys, strict=True))
    what = "Priors" if len(chosen) == len(order) else f"Priors of the {len(chosen)} commonest classes"
    return figure_of(classes_panel(estimate, order), groups_panel(what, table, keys, series, groups.totals))


def classes_panel(estimate: Estimate, order: Sequence[int]) -> Panel:
    table, sizes = estimate.table, estimate.table.overall.masses
    title = f"{estimate.label}: {plural(len(order), 'class', 'classes')} in {plural(table.overall.totals[0], 'row')}"
    seen = [at for at in order if sizes[at]]
    if len(seen) > MOST_ROWS:
        head, tail = ([class_text(table, at) for at in end] for end in (seen[:NAMED], seen[-NAMED:]))
        title += f", {len(order) - len(seen):,} with none" * (len(seen) < len(order))

        def draw(axes: Axes) -> None:
            draw_rank_curve(axes, [sizes[at] for at in seen], head, tail)
            axes.set_ylabel("weight" if table.weighted else "rows")

        return Panel(title, CURVE_HEIGHT, draw)
    shown, fields = order[:MOST_ROWS], estimate.fields(table.overall)
    bars = Bars("", BLUE, *([fields[name].at(at) for at in shown] for name in ("prior", "lower", "upper")))
    title += f", with {estimate.confidence * 100:.12g}% intervals" * (not table.weighted)
    return Panel(
        title, rows_height(len(shown)), lambda axes: draw_bars(axes, [class_text(table, at) for at in shown], [bars])
    )


def place_of(k: int, group: int, starts: Sequence[int], classes: Sequence[int]) -> int | None:
    at = bisect_left(classes, k, starts[group], starts[group + 1])
    return at if at < starts[group + 1] and classes[at] == k else None


def shares_of(
    k: int, starts: Sequence[int], classes: Sequence[int], shares: Sequence[float | None]
) -> list[float | None]:
    places = (place_of(k, group, starts, classes) for group in range(len(starts) - 1))
    return [0 if at is None else shares[at] for at in places]


def groups_panel(
    what: str, table: CountTable, keys: Keys, series: Sequence[Series], importance: Sequence[float]
) -> Panel:
    title = f"{what} by {', '.join(keys)}"
    names = [
        ", ".join(map(key_value_text, [table] * len(keys), keys, row, strict=True))
        for row in zip(*keys.values(), strict=True)
    ]
    [(key, values), *others] = keys.items()
    if not others and not table.key_info[key].class_names and (places := along_an_axis(values)):
        return Panel(title, CURVE_HEIGHT, lambda axes: draw_lines(axes, places, series, names))
    rows = sorted(ranked(importance, MOST_ROWS))
    title += f" ({len(rows)} of {len(names):,} groups)" * (len(rows) < len(names))
    series = [
        Series(name, [shares[at] for at in rows], [row for row, at in enumerate(rows) if at in drifted])
        for name, shares, drifted in series
    ]
    height = max(rows_height(len(rows), 0.3), 1 + 0.25 * len(series))
    return Panel(title, height, lambda axes: draw_dots(axes, [names[at] for at in rows], series))


def comparison_picture(drift: Drift) -> Figure:
    """Where groups were tested, they come first."""
    pairs = drift.each if drift.each.keys else drift.groups
    parts = [changes_panel(drift.table, pairs)] if pairs.drifted else []
    return figure_of(*parts, *([sides_panel(drift.table, drift.overall)] if drift.has_baseline or not parts else []))


def sides_panel(table: CountTable, overall: GroupChanges) -> Panel:
    columns, missing = change_columns(overall.shares), change_columns(overall.missing)
    before, after = ([*columns[side].to_list(), missing[side].at(0)] for side in ("baseline_share", "current_share"))
    drifted = [*overall.shares.drifted, *overall.missing.drifted]
    sizes = [2 * moved + max(old or 0, new or 0) for old, new, moved in zip(before, after, drifted, strict=True)]
    shown = [at for at in ranked(sizes, MOST_PAIRS_OF_BARS) if sizes[at]]
    names = [class_text(table, at) if at < len(table.labels) else "(missing)" for at in shown]
    sets = [
        Bars("baseline", GREY, [before[at] for at in shown]),
        Bars("current", BLUE, [after[at] for at in shown], alarms=[drifted[at] for at in shown]),
    ]
    title = f"All rows: {sum(overall.shares.drifted):,} of {plural(len(table.labels), 'class', 'classes')} drifted"
    title += ", and the rare classes together" * overall.tail_drifted[0]
    return Panel(title, rows_height(len(shown), 0.42), lambda axes: draw_bars(axes, names, sets))


def changes_panel(table: CountTable, pairs: GroupChanges) -> Panel:
    """The classes that drifted most often, and then the commonest."""
    alarms, groups = Counter(compress(pairs.classes, pairs.shares.drifted)), range(len(pairs.drifted))
    sizes = [(alarms[at], count) for at, count in enumerate(table.overall.counts)]
    shares, series = change_columns(pairs.shares)["current_share"].to_list(), []
    for k in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)[:MOST_SERIES]:
        places = [place_of(k, group, pairs.starts, pairs.classes) for group in groups] if alarms[k] else []
        drifted = [group for group, at in enumerate(places) if at is not None and pairs.shares.drifted[at]]
        series.append(Series(class_text(table, k), shares_of(k, pairs.starts, pairs.classes, shares), drifted))
    if drifted := list(compress(groups, pairs.missing.drifted)):
        series.append(Series("(missing)", change_columns(pairs.missing)["current_share"].to_list(), drifted))
    most = max(pairs.missing.after_totals) + 1
    importance = [moved * most + rows for moved, rows in zip(pairs.drifted, pairs.missing.after_totals, strict=True)]
    what = f"{sum(pairs.drifted):,} of {plural(len(groups), 'group')} drifted: shares"
    return groups_panel(what, table, pairs.keys, series, importance)


def correction_picture(corrected: Corrected) -> Figure:
    """The classes that are largest on either side."""
    table, (priors, *_) = corrected.predicted.table, corrected.shares
    counted, prior, lower, upper = (Coded(own[0].tolist()) for own in (corrected.uncorrected, *corrected.shares))
    shown = ranked([max(counted.at(at) or 0, prior.at(at)) for at in range(prior.size)], MOST_PAIRS_OF_BARS)
    shown.sort(key=prior.at, reverse=True)
    names = [class_text(corrected.truth.table, corrected.classes[at]) for at in shown]
    sets = [
        Bars("counted", GREY, list(map(counted.at, shown))),
        Bars("corrected", BLUE, *(list(map(own.at, shown)) for own in (prior, lower, upper))),
    ][all(counted.at(at) is None for at in shown) :]
    title = f"{corrected.truth.label}: corrected priors, with {corrected.confidence * 100:.12g}% intervals"
    title += f" ({len(shown)} of {prior.size:,} classes)" * (len(shown) < prior.size)
    parts = [Panel(title, rows_height(len(shown), 0.42), lambda axes: draw_bars(axes, names, sets))]
    if len(priors) > 1:
        series = [Series(name, Coded(priors[1:, at].tolist()).to_list()) for name, at in zip(names, shown, strict=True)]
        keys = dict(zip(table.by, table.groups.keys, strict=True))
        parts.append(groups_panel("Corrected priors", table, keys, series[:MOST_SERIES], table.groups.totals))
    return figure_of(*parts)
