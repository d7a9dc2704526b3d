"""Draws each kind of chart, from plain lists, on the axes that it is given."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from math import nan
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from stream_priors.kernels.text.values import exact_moment
from stream_priors.model.counts import Label
from stream_priors.render.pictures.canvas import (
    BLUE,
    COLOURS,
    RED,
    add_legend,
    format_percent,
    name_rows,
    scale_shares,
    shorten,
    text_properties,
)
from stream_priors.rules.values import period_start

MOST_ROWS = 30  # of bars or of groups
BARS_HEIGHT = 0.76  # the part of a row that its bars fill
MOST_NAMES = 5  # written on a chart: the classes at each end of a rank curve, or the groups that drifted
ALARM: Any = {"color": RED, "fontweight": "bold", "va": "center", "bbox": {"color": "white", "alpha": 0.85, "pad": 1}}
RING: Any = {  # marks a share that drifted
    "marker": "o",
    "linestyle": "",
    "markersize": 11,
    "markerfacecolor": "none",
    "markeredgecolor": RED,
    "mew": 1.8,
    "in_layout": False,
}


class Bars(NamedTuple):
    """One set of bars: a share for each row of a chart, perhaps with its interval."""

    name: str
    colour: str
    shares: Sequence[float | None]
    lower: Sequence[float | None] = ()
    upper: Sequence[float | None] = ()
    alarms: Sequence[int] = ()  # 1 for a share that drifted


class Series(NamedTuple):
    """One class's share in each group."""

    name: str
    shares: Sequence[float | None]
    drifted: Sequence[int] = ()  # positions in `shares`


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
    axes.loglog([at + 1 for at in ranks], [sizes[at] for at in ranks], color=BLUE, lw=2)
    ends = [
        ("commonest", head, range(len(head)), 1.0, COLOURS[1]),
        ("rarest", tail, range(len(sizes) - len(tail), len(sizes)), 0.45, COLOURS[3]),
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


def draw_lines(axes: Axes, places: Sequence[Any], series: Sequence[Series], names: Sequence[str]) -> None:
    """Draw a line for each class through the groups, which lie at `places` on the x axis.

    Shares that drifted get a ring. If only a few groups drifted, their `names` are written beside the rings.
    """
    shown = sorted((at for at, place in enumerate(places) if place is not None), key=places.__getitem__)
    handles = []
    marker = "." if len(shown) < 60 else ""
    for one, colour in zip(series, COLOURS, strict=False):
        heights = [nan if (share := one.shares[at]) is None else share for at in shown]
        handles += axes.plot([places[at] for at in shown], heights, color=colour, lw=1.3, marker=marker)
    add_scale_and_legend(axes, "y", series, handles)
    least = axes.get_ylim()[0]  # where a share of 0 stands on a logarithmic axis
    points = [(at, max(one.shares[at] or 0, least)) for one in series for at in one.drifted if places[at] is not None]
    axes.plot([places[at] for at, _ in points], [share for _, share in points], clip_on=False, scaley=False, **RING)
    first_rings = dict(reversed(points))  # for each group, the share of the first class that drifted in it
    if len(first_rings) <= MOST_NAMES:
        for at, share in first_rings.items():
            text = shorten(names[at], 24)
            style = ALARM | text_properties([text])
            axes.annotate(text, (places[at], share), (10, 0), textcoords="offset points", **style)
    if isinstance(places[shown[0]], datetime):
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda number, _: f"{number:.12g}"))


def draw_dots(axes: Axes, names: Sequence[str], series: Sequence[Series]) -> None:
    """Draw a row for each group, with a dot for each class. Shares that drifted get a ring.

    Each class has its own height within a row, so that equal shares do not hide each other.
    """

    def height(row: int, at: int) -> float:
        return row + 0.5 * ((at + 0.5) / len(series) - 0.5)

    handles = []
    for at, (one, colour) in enumerate(zip(series, COLOURS, strict=False)):
        shares = [nan if share is None else share for share in one.shares]
        handles += axes.plot(shares, [height(row, at) for row in range(len(names))], "o", color=colour, ms=6)
    name_rows(axes, names)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f4f6", zorder=0)
    add_scale_and_legend(axes, "x", series, handles)
    least = axes.get_xlim()[0]
    for at, one in enumerate(series):
        shares = [max(one.shares[row] or 0, least) for row in one.drifted]
        axes.plot(shares, [height(row, at) for row in one.drifted], clip_on=False, scalex=False, **RING)


def add_scale_and_legend(axes: Axes, along: str, series: Sequence[Series], handles: list[Any]) -> None:
    """Scale the axis of the shares, and add a legend of the classes, and of the ring if any share drifted."""
    scale_shares(axes, along, [share for one in series for share in one.shares if share])
    names = [one.name for one in series]
    if any(one.drifted for one in series):
        handles = [*handles, *axes.plot([], [], **RING)]
        names.append("drift")
    add_legend(axes, handles, names)
