"""Makes and saves figures, gives them a common look, and puts users' text on them safely."""

import io
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any
from zlib import crc32

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from stream_priors.render.report import escape_text, fit_text

WIDTH = 9  # inches
SLATE, GREY, RED = "#4b5563", "#b4b9c0", "#d1242f"  # no class has one of these, and red is kept for drift
COLOURS = "#3b75af", "#e8871e", "#3a9c54", "#8e62b8", "#17a5b5", "#8c613c", "#d873b5", "#a3a515", "#1e3a8a", "#0f5f52"
OTHER_SCRIPTS = "Noto Sans", "Arial Unicode", "PingFang", "Hiragino Sans", "WenQuanYi", "Droid Sans Fallback"
MOST_FONTS = 200


class Picture(Figure):
    """A figure that a notebook can show. A plain `Figure` shows itself only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        return render_picture(self, "png")


def make_figure(*heights: float) -> tuple[Figure, list[Axes]]:
    """Return a figure and its axes, one above the other, with these heights in inches."""
    figure = Picture(figsize=(WIDTH, sum(heights)), layout="constrained")
    rows = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    axes = [row.add_subplot() for row in rows]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_axisbelow(True)
    return figure, axes


def render_picture(figure: Figure, format: str) -> bytes:
    """Return the figure as "png" or "svg". An SVG keeps its text as text, so the viewer's fonts draw any script."""
    out = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "stream-priors"}), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(out, format=format, dpi=120, metadata={"Date": None} if format == "svg" else None)
    return out.getvalue()


def choose_colours(names: Sequence[str], all_names: Sequence[str]) -> list[str]:
    """Return the colour of each class in `names`. It follows from the name, so it is the same in every picture.

    `all_names` are those of all the classes, if there is a colour for each. One whose colour is taken gets the next.
    """

    def own_colour(name: str) -> int:
        return crc32(name.encode(errors="replace")) % len(COLOURS)

    taken: dict[str, int] = {}
    for name in sorted(all_names):
        choices = ((own_colour(name) + step) % len(COLOURS) for step in range(len(COLOURS)))
        taken[name] = next(choice for choice in choices if choice not in taken.values())
    return [COLOURS[taken.get(name, own_colour(name))] for name in names]


def shorten(text: str, width: int = 36) -> str:
    """Escape a user's text, and cut it to at most `width` columns."""
    return fit_text(escape_text(text), width).rstrip()


def text_properties(texts: Sequence[str]) -> dict[str, Any]:
    """Return Matplotlib's properties for users' text: `$` starts no formula, and other scripts get fallback fonts."""
    fallbacks = [] if all(map(str.isascii, texts)) else find_fallback_fonts()
    return {"parse_math": False, "usetex": False, "fontfamily": ["DejaVu Sans", *fallbacks, "sans-serif"]}


@cache
def find_fallback_fonts() -> list[str]:
    """Return the installed fonts that cover scripts which Matplotlib's own font lacks."""
    names = {font.name for font in fontManager.ttflist if font.name.startswith(OTHER_SCRIPTS) and font.weight == 400}
    return sorted(names)[:MOST_FONTS]


def set_title(axes: Axes, title: str) -> None:
    axes.set_title(shorten(title, 72), loc="left", fontsize=11, **text_properties([title]))


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the y axis with a row for each name, from the top down."""
    axes.set_yticks(range(len(names)), list(map(shorten, names)), **text_properties(names))
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def add_legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    legend = axes.legend(
        handles, [shorten(name, 24) for name in names], loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for text in legend.get_texts():
        text.set(**text_properties(names))


def format_percent(share: float) -> str:
    """Return a share in percent, with more digits if it is just short of 100%."""
    return f"{100 * share:.3g}%" if share < 0.999 or share == 1 else f"{100 * share:.6g}%"


def scale_shares(axes: Axes, along: str, shares: Sequence[float] | None = None) -> None:
    """Label the "x" or "y" axis in percent. It is logarithmic if `shares` are so far apart that small ones vanish."""
    axis: Axis = getattr(axes, f"{along}axis")
    seen = [share for share in shares or () if share > 0]
    if seen and max(seen) > 30 * min(seen):
        axes.set(**{f"{along}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1,) if max(seen) > 1000 * min(seen) else (1, 3)))
        axis.set_minor_formatter(NullFormatter())
    else:
        axes.set(**{f"{along}lim": (0, None)})
    axis.set_major_formatter(FuncFormatter(lambda share, _: format_percent(share)))
    axis.grid(color="#e8eaed")
