"""Figures, the look that they share, and users' text on them."""

import io
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from stream_priors.render.report import escape_text, fitted

WIDTH = 9  # inches
BLUE, GREY, RED = "#3b75af", "#b4b9c0", "#d1242f"
COLOURS = BLUE, "#e8871e", "#3a9c54", "#8e62b8", "#17a5b5", "#8c613c", "#d873b5", "#6b7280"  # red is kept for drift
OTHER_SCRIPTS = "Noto Sans", "Arial Unicode", "PingFang", "Hiragino Sans", "WenQuanYi", "Droid Sans Fallback"
MOST_FONTS = 200


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        """A notebook shows a figure by itself only once pyplot has been used."""
        return picture_bytes(self, "png")


def panels(*heights: float) -> tuple[Figure, list[Axes]]:
    """One above the other, each so many inches high."""
    figure = Picture(figsize=(WIDTH, sum(heights)), layout="constrained")
    rows = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    axes = [row.add_subplot() for row in rows]
    for one in axes:
        one.spines[["top", "right"]].set_visible(False)
        one.set_axisbelow(True)
    return figure, axes


def picture_bytes(figure: Figure, format: str) -> bytes:
    """An SVG keeps its text as text, so the viewer's fonts draw any script."""
    out = io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "stream-priors"}), warnings.catch_warnings():
        if format == "svg":
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(out, format=format, dpi=120, metadata={"Date": None} if format == "svg" else None)
    return out.getvalue()


def short(text: str, width: int = 36) -> str:
    return fitted(escape_text(text), width).rstrip()


def as_text(texts: Sequence[str]) -> dict[str, Any]:
    """The properties of users' text: `$` starts no formula, and installed fonts fill in other scripts."""
    families = ["DejaVu Sans", *(() if all(map(str.isascii, texts)) else other_fonts()), "sans-serif"]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


@cache
def other_fonts() -> list[str]:
    names = {font.name for font in fontManager.ttflist if font.name.startswith(OTHER_SCRIPTS) and font.weight == 400}
    return sorted(names)[:MOST_FONTS]


def set_title(axes: Axes, title: str) -> None:
    axes.set_title(short(title, 72), loc="left", fontsize=11, **as_text([title]))


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """From the top down."""
    axes.set_yticks(range(len(names)), list(map(short, names)), **as_text(names))
    axes.set_ylim(max(len(names), 1) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def add_legend(axes: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    legend = axes.legend(
        handles, [short(name, 24) for name in names], loc="upper left", bbox_to_anchor=(1, 1), frameon=False
    )
    for text in legend.get_texts():
        text.set(**as_text(names))


def percent(share: float) -> str:
    return f"{100 * share:.3g}%" if share < 0.999 or share == 1 else f"{100 * share:.6g}%"


def scale_shares(axes: Axes, along: str, shares: Sequence[float] | None = None) -> None:
    """Labels the x or y axis in percent. It is logarithmic if `shares` are so far apart that small ones would hide."""
    axis: Axis = getattr(axes, f"{along}axis")
    seen = [share for share in shares or () if share > 0]
    if seen and max(seen) > 30 * min(seen):
        axes.set(**{f"{along}scale": "log"})
        axis.set_major_locator(LogLocator(subs=(1,) if max(seen) > 1000 * min(seen) else (1, 3)))
        axis.set_minor_formatter(NullFormatter())
    else:
        axes.set(**{f"{along}lim": (0, None)})
    axis.set_major_formatter(FuncFormatter(lambda share, _: percent(share)))
    axis.grid(color="#e8eaed")
