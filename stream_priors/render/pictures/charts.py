"""Draws each kind of chart, from plain lists, on the axes that it is given."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from math import nan
from typing import Any, NamedTuple, cast

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from stream_priors.kernels.text.values import exact_moment
from stream_priors.model.counts import Label
from stream_priors.render.pictures.canvas import (
    GREY,
    RED,
    SLATE,
    add_legend,
    format_percent,
    name_rows,
    scale_shares,
    shorten,
    text_properties,
)
from stream_priors.results.drift.series import read_times
from stream_priors.results.drift.timeline import parse_time
from stream_priors.rules.values import period_start

MOST_ROWS = 30  # of bars or of groups
BARS_HEIGHT = 0.76  # the part of a row that its bars fill
MOST_NAMES = 5  # of the classes at each end of a rank curve
NAME_WIDTH = 0.17  # the part of a strip's width that the name of a group needs
MARKERS, DASHES = "osD^vPX", ("-", "--", ":", "-.")  # among many classes, two may have one colour
ALARM: Any = {"color": RED, "fontweight": "bold", "va": "center", "bbox": {"color": "white", "alpha": 0.85, "pad": 1}}
RING: Any = {  # marks a share that drifted
    "marker": "o",
    "linestyle": "",
    "markersize": 11,
    "markerfacecolor": "none",
    "markeredgecolor": RED,
    "mew": 1.8,
    "zorder": 4,  # above the names of groups
    "in_layout": False,
}


class Bars(NamedTuple):
    """One set of bars: a share for each row of a chart, perhaps with its interval."""

    name: str
    colour: str | Sequence[str]  # of all the bars, or of each
    shares: Sequence[float | None]
    lower: Sequence[float | None] = ()
    upper: Sequence[float | None] = ()
    alarms: Sequence[int] = ()  # 1 for a share that drifted


class Series(NamedTuple):
    """One class's share in each group, perhaps with its usual range there."""

    name: str
    shares: Sequence[float | None]
    drifted: Sequence[int] = ()  # positions in `shares`
    ranges: Sequence[Sequence[float]] = ()  # the two ends of each; NaN where there is none
    colour: str = SLATE
    range_name: str = "usual range"


def rows_height(rows: int, each: float = 0.28) -> float:
    """Return the height in inches of a chart whose rows are `each` inches high."""
    return 1.1 + each * max(rows, 3)


def draw_bars(axes: Axes, names: Sequence[str], sets: Sequence[Bars]) -> None:
    """Draw a row for each name, with a bar from each set. Each bar has its share written after it."""
    thickness = BARS_HEIGHT / len(sets)
    handles = []
    for at, bars in enumerate(sets):
        centres = [row - BARS_HEIGHT / 2 + thickness * (at + 0.5) for row in range(len(names))]
        handles.append(axes.barh(centres, [share or 0 for share in bars.shares], thickness, color=bars.colour))
        for row, (centre, share) in enumerate(zip(centres, bars.shares, strict=True)):
            end = share or 0
            if bars.lower and bars.lower[row] is not None:
                end = bars.upper[row] or 0
                axes.plot([bars.lower[row] or 0, end], [centre, centre], color="#222", lw=1, marker="|", ms=5)
            text = "-" if share is None else format_percent(share)
            style: Any = {"va": "center"}
            if bars.alarms and bars.alarms[row]:
                text += "  drift"
                style = ALARM
            axes.annotate(text, (end, centre), (5, 0), textcoords="offset points", fontsize=8.5, **style)
    name_rows(axes, names)
    axes.margins(x=0.22)
    axes.autoscale(axis="x")
    scale_shares(axes, "x")
    axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(1, axes.get_xlim()[1])])
    if len(sets) > 1:
        add_legend(axes, handles, [bars.name for bars in sets])


def draw_rank_curve(axes: Axes, sizes: Sequence[float], head: Sequence[str], tail: Sequence[str]) -> None:
    """Draw the classes' sizes, which are positive and descending, against their ranks on logarithmic axes.

    `head` and `tail` name the commonest and the rarest classes, and are listed to the right of the chart.
    """
    ranks = choose_curve_points(sizes)
    axes.loglog([at + 1 for at in ranks], [sizes[at] for at in ranks], color=SLATE, lw=2)
    ends = [
        ("commonest", head, range(len(head)), 1.0, "#111827"),
        ("rarest", tail, range(len(sizes) - len(tail), len(sizes)), 0.45, "#6b7280"),
    ]
    for title, names, places, top, colour in ends:
        axes.plot([at + 1 for at in places], [sizes[at] for at in places], "o", color=colour, ms=5)
        axes.text(1.03, top, title, transform=axes.transAxes, va="top", color=colour, fontweight="bold")
        lines = [f"{shorten(name, 26)}  ({sizes[at]:,.15g})" for name, at in zip(names, places, strict=True)]
        axes.text(
            1.03,
            top - 0.07,
            "\n".join(lines),
            transform=axes.transAxes,
            va="top",
            fontsize=9,
            linespacing=1.5,
            **text_properties(lines),
        )
    for axis, lowest, highest in (axes.xaxis, 1, len(sizes)), (axes.yaxis, sizes[-1], sizes[0]):
        in_full = FuncFormatter(lambda number, _: f"{number:,.12g}")
        axis.set_major_formatter(in_full)
        axis.set_minor_formatter(in_full if highest < 6 * lowest else NullFormatter())
    axes.set_xlabel("rank of the class")
    axes.grid(color="#e8eaed")


def choose_curve_points(sizes: Sequence[float]) -> list[int]:
    """Return the positions to draw: the ends of each run of equal sizes, thinned out after the first thousand."""
    last = len(sizes) - 1
    points = [at for at in range(len(sizes)) if at in (0, last) or not sizes[at - 1] == sizes[at] == sizes[at + 1]]
    if len(points) <= 1000:
        return points
    step = len(points) // 2000 + 1
    return [*points[:1000], *points[1000:-1:step], last]


def to_coordinates(keys: Sequence[Label | None]) -> list[Any] | None:
    """Return the keys as numbers or as times, in which a missing key stays None.

    Return None if they are not all of one of those kinds, or are too few to draw a line through.
    """
    if len(times := read_times(keys)) > 3:
        return [parse_time(key) if key in times else None for key in keys]
    try:
        places = [to_coordinate(key) for key in keys]
    except ValueError, OverflowError:
        return None
    kinds = {type(place) for place in places if place is not None}
    return places if len(keys) > 3 and len(kinds) == 1 else None


def to_coordinate(key: Label | None) -> float | datetime | None:
    """Return a key as a number or a time. Raise ValueError if it is neither."""
    if isinstance(key, bool):
        raise ValueError
    if not isinstance(key, str):
        return None if key is None else float(key)
    if key.isdecimal():
        return float(key)
    nanoseconds, has_date = exact_moment(key) or period_start(key) or (0, False)
    if not has_date:
        raise ValueError
    return datetime(1970, 1, 1) + timedelta(microseconds=nanoseconds // 1000)


def draw_lines(axes: Axes, places: Sequence[Any], series: Sequence[Series]) -> None:
    """Draw a line for each class through the groups, which lie at `places` on the x axis."""
    shown = order_places(places)
    handles = []
    for at, one in enumerate(series):
        same_colour = sum(other.colour == one.colour for other in series[:at])
        handles += plot_series(axes, places, shown, one, DASHES[same_colour % len(DASHES)])
    scale_shares(axes, "y", [share for one in series for share in one.shares if share])
    add_legend(axes, handles, [one.name for one in series])
    label_places(axes, places[shown[0]])


def order_places(places: Sequence[Any]) -> list[int]:
    """Return the positions of the places from left to right, without any that is missing.

    A stray at either end, such as 1970-01-01, is left out too, since it would squeeze the others into a dot.
    """
    order = sorted((at for at, place in enumerate(places) if place is not None), key=places.__getitem__)
    if len(order) < 8:
        return order
    first, last = places[order[2]], places[order[-3]]
    return [at for at in order if max(first - places[at], places[at] - last) / 10 <= last - first]


def plot_series(axes: Axes, places: Sequence[Any], shown: Sequence[int], one: Series, dashes: str = "-") -> list[Any]:
    heights = [nan if (share := one.shares[at]) is None else share for at in shown]
    marker, width = (".", 1.3) if len(shown) < 60 else ("", 0.9)
    return axes.plot([places[at] for at in shown], heights, color=one.colour, lw=width, ls=dashes, marker=marker)


def label_places(axes: Axes, example: float | datetime) -> None:
    """Label the x axis with times or with numbers."""
    if isinstance(example, datetime):
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda number, _: f"{number:.12g}"))


def draw_strips(
    axes: Axes, places: Sequence[Any], series: Sequence[Series], row_counts: Series | None, names: Sequence[str]
) -> Axes:
    """Replace the axes with a strip for each class, above one for the number of rows. Return the top strip.

    A strip has its own scale, and shows the usual range as a band. What drifted gets a ring, and its group's name.
    """
    all_series = [*series, row_counts] if row_counts else series
    figure, shown = axes.figure, order_places(places)
    axes.remove()
    strips = figure.subplots(len(all_series), sharex=True, squeeze=False)[:, 0]
    for strip, one in zip(strips, all_series, strict=True):
        strip.spines[["top", "right"]].set_visible(False)
        plot_series(strip, places, shown, one)
        lower, upper = zip(*(one.ranges[at] for at in shown), strict=True)
        strip.fill_between([places[at] for at in shown], lower, upper, color=one.colour, alpha=0.2, lw=0, step="mid")
        strip.set_ylim(0, 1.1 * strip.get_ylim()[1])
        strip.yaxis.set_major_locator(MaxNLocator(3))
        strip.yaxis.set_major_formatter("{x:,.0f}" if one is row_counts else lambda share, _: format_percent(share))
        name = shorten(one.name, 24)
        strip.text(
            1.01, 0.5, name, transform=strip.transAxes, color=one.colour, weight="bold", **text_properties([name])
        )
        ring_drifts(strip, places, shown, one, names)
    label_places(strips[-1], places[shown[0]])
    keys = [Patch(color=GREY, alpha=0.6, lw=0), Line2D([], [], **RING)]
    figure.legend(keys, [series[0].range_name, "drift"], loc="upper right", frameon=False)
    return cast(Axes, strips[0])


def ring_drifts(axes: Axes, places: Sequence[Any], shown: Sequence[int], one: Series, names: Sequence[str]) -> None:
    """Ring the shares that drifted, and write the names of their groups wherever there is room."""
    drifted = list(filter(set(one.drifted).__contains__, shown))
    heights = [one.shares[at] or 0 for at in drifted]
    axes.plot([places[at] for at in drifted], heights, clip_on=False, scalex=False, scaley=False, **RING)
    left, right = axes.get_xlim()
    last_named = -1.0
    for at, height in zip(drifted, heights, strict=True):
        across = (axes.convert_xunits(places[at]) - left) / (right - left)
        if across - last_named > NAME_WIDTH:
            last_named, text = across, shorten(names[at], 24)
            side, offset = ("left", 9) if across < 1 - NAME_WIDTH else ("right", -9)
            style = ALARM | text_properties([text]) | {"ha": side, "fontsize": 8.5, "in_layout": False}
            lift = 8 if height < axes.get_ylim()[1] / 10 else 0  # clear of the axis
            axes.annotate(text, (places[at], height), (offset, lift), textcoords="offset points", **style)


def draw_dots(axes: Axes, names: Sequence[str], series: Sequence[Series]) -> None:
    """Draw a row for each group, with a dot for each class on its usual range. Shares that drifted get a ring.

    Each class has its own height within a row, so that equal shares do not hide each other.
    """

    def height(row: int, at: int) -> float:
        return row + 0.7 * ((at + 0.5) / len(series) - 0.5)

    handles = []
    for at, (one, marker) in enumerate(zip(series, MARKERS, strict=False)):
        shares = [nan if share is None else share for share in one.shares]
        handles += axes.plot(shares, [height(row, at) for row in range(len(names))], marker, color=one.colour, ms=6)
    name_rows(axes, names)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f4f6", zorder=0)
    for at, one in enumerate(series):
        if one.ranges:
            lower, upper = zip(*one.ranges, strict=True)
            axes.hlines([height(row, at) for row in range(len(names))], lower, upper, one.colour, alpha=0.3, lw=4)
    scale_shares(axes, "x", [share for one in series for share in one.shares if share])
    least = axes.get_xlim()[0]  # where a share of 0 stands on a logarithmic axis
    for at, one in enumerate(series):
        shares = [max(one.shares[row] or 0, least) for row in one.drifted]
        axes.plot(shares, [height(row, at) for row in one.drifted], clip_on=False, scalex=False, **RING)
    keys = [one.name for one in series]
    if any(one.ranges for one in series):
        handles, keys = [*handles, Line2D([], [], color=GREY, lw=4)], [*keys, series[0].range_name]
    if any(one.drifted for one in series):
        handles, keys = [*handles, Line2D([], [], **RING)], [*keys, "drift"]
    add_legend(axes, handles, keys)
