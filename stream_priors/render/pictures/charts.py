"""The kinds of chart. Each draws plain lists on the axes that it is given."""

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
    as_text,
    name_rows,
    percent,
    scale_shares,
    short,
)
from stream_priors.rules.values import period_start

MOST_ROWS = 30  # of bars or of groups
NAMED = 5  # classes at each end of a curve
ALARM: Any = {"color": RED, "fontweight": "bold", "va": "center", "bbox": {"color": "white", "alpha": 0.85, "pad": 1}}
RING: Any = {
    "marker": "o",
    "linestyle": "",
    "markersize": 11,
    "markerfacecolor": "none",
    "markeredgecolor": RED,
    "mew": 1.8,
    "in_layout": False,
}


class Bars(NamedTuple):
    """A share for each row of a chart."""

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
    return 1.1 + each * max(rows, 3)


def draw_bars(axes: Axes, names: Sequence[str], sets: Sequence[Bars]) -> None:
    """Each bar has its share written after it."""
    thickness, handles = 0.76 / len(sets), []
    for at, (_, colour, shares, lower, upper, alarms) in enumerate(sets):
        places = [row - 0.38 + thickness * (at + 0.5) for row in range(len(names))]
        handles.append(axes.barh(places, [share or 0 for share in shares], thickness, color=colour))
        for row, (place, share) in enumerate(zip(places, shares, strict=True)):
            end, is_alarm = share or 0, bool(alarms and alarms[row])
            look = ALARM if is_alarm else {"va": "center"}
            if lower and lower[row] is not None:
                axes.plot([lower[row] or 0, end := upper[row] or 0], [place] * 2, color="#222", lw=1, marker="|", ms=5)
            text = ("-" if share is None else percent(share)) + "  drift" * is_alarm
            axes.annotate(text, (end, place), (5, 0), textcoords="offset points", fontsize=8.5, **look)
    name_rows(axes, names)
    axes.margins(x=0.22)
    axes.autoscale(axis="x")
    scale_shares(axes, "x")
    axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(1, axes.get_xlim()[1])])
    if len(sets) > 1:
        add_legend(axes, handles, [one.name for one in sets])


def draw_rank_curve(axes: Axes, sizes: Sequence[float], head: Sequence[str], tail: Sequence[str]) -> None:
    """`sizes` are positive and descending. The names are listed in the corners that a long tail leaves empty."""
    ranks = [
        at for at in range(len(sizes)) if at in (0, len(sizes) - 1) or not sizes[at - 1] == sizes[at] == sizes[at + 1]
    ]
    ranks = ranks[:1000] + ranks[1000 : -1 : len(ranks) // 2000 + 1] + ranks[1000:][-1:]
    axes.loglog([at + 1 for at in ranks], [sizes[at] for at in ranks], color=BLUE, lw=2)
    ends = [
        ("commonest", head, range(len(head)), 1.0, COLOURS[1]),
        ("rarest", tail, range(len(sizes) - len(tail), len(sizes)), 0.45, COLOURS[3]),
    ]
    for title, names, places, top, colour in ends:
        axes.plot([at + 1 for at in places], [sizes[at] for at in places], "o", color=colour, ms=5)
        axes.text(1.03, top, title, transform=axes.transAxes, va="top", color=colour, fontweight="bold")
        lines = [f"{short(name, 26)}  ({sizes[at]:,.15g})" for name, at in zip(names, places, strict=True)]
        axes.text(
            1.03,
            top - 0.07,
            "\n".join(lines),
            transform=axes.transAxes,
            va="top",
            fontsize=9,
            linespacing=1.5,
            **as_text(lines),
        )
    for axis, numbers in (axes.xaxis, (len(sizes), 1)), (axes.yaxis, sizes):
        plain = FuncFormatter(lambda number, _: f"{number:,.12g}")
        axis.set_major_formatter(plain)
        axis.set_minor_formatter(plain if numbers[0] < 6 * numbers[-1] else NullFormatter())
    axes.set_xlabel("rank of the class")
    axes.grid(color="#e8eaed")


def along_an_axis(keys: Sequence[Label | None]) -> list[Any] | None:
    """Keys as numbers or times, if that is what they are. A missing key stays None."""
    try:
        places = [as_place(key) for key in keys]
    except ValueError, OverflowError:
        return None
    kinds = {type(place) for place in places if place is not None}
    return places if len(keys) > 3 and len(kinds) == 1 else None


def as_place(key: Label | None) -> float | datetime | None:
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
    """The first few groups that drifted are named."""
    shown = sorted((at for at, place in enumerate(places) if place is not None), key=places.__getitem__)
    handles = []
    for (_, shares, _), colour in zip(series, COLOURS, strict=False):
        heights = [nan if (share := shares[at]) is None else share for at in shown]
        handles += axes.plot(
            [places[at] for at in shown], heights, color=colour, lw=1.3, marker="." * (len(shown) < 60)
        )
    finish_groups(axes, "y", series, handles)
    least = axes.get_ylim()[0]  # where a share of 0 stands on a logarithmic axis
    points = [(at, max(one.shares[at] or 0, least)) for one in series for at in one.drifted if places[at] is not None]
    axes.plot([places[at] for at, _ in points], [share for _, share in points], clip_on=False, scaley=False, **RING)
    marked = dict(reversed(points))
    for at, share in marked.items() if len(marked) <= NAMED else ():
        text = short(names[at], 24)
        axes.annotate(text, (places[at], share), (10, 0), textcoords="offset points", **ALARM, **as_text([text]))
    if isinstance(places[shown[0]], datetime):
        axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3))
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda number, _: f"{number:.12g}"))


def draw_dots(axes: Axes, names: Sequence[str], series: Sequence[Series]) -> None:
    """A row for each group. Each class has its own height in it, so that equal shares do not hide each other."""

    def height(row: int, at: int) -> float:
        return row + 0.5 * ((at + 0.5) / len(series) - 0.5)

    handles = []
    for at, (one, colour) in enumerate(zip(series, COLOURS, strict=False)):
        shares = [nan if share is None else share for share in one.shares]
        handles += axes.plot(shares, [height(row, at) for row in range(len(names))], "o", color=colour, ms=6)
    name_rows(axes, names)
    for row in range(0, len(names), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f4f6", zorder=0)
    finish_groups(axes, "x", series, handles)
    least = axes.get_xlim()[0]
    for at, one in enumerate(series):
        shares = [max(one.shares[row] or 0, least) for row in one.drifted]
        axes.plot(shares, [height(row, at) for row in one.drifted], clip_on=False, scalex=False, **RING)


def finish_groups(axes: Axes, along: str, series: Sequence[Series], handles: list[Any]) -> None:
    scale_shares(axes, along, [share for one in series for share in one.shares if share])
    rings = axes.plot([], [], **RING) if any(one.drifted for one in series) else []
    add_legend(axes, [*handles, *rings], [*(one.name for one in series), *["drift"] * len(rings)])
