"""Lays a view out as a table for a notebook."""

from collections.abc import Iterator, Sequence
from html import escape

from stream_priors.render.text import escaped
from stream_priors.render.views import Grid, View

BAR = '<td style="width:12em"><div style="background:#4c78a8;height:0.9em;width:{:.1%}"></div></td>'
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset labels such as $1-$5


def view_html(view: View) -> str:
    footer = "".join(f"<p>{text(line)}</p>" for line in [*view.footer, *filter(None, [view.verdict])])
    return f'<div class="{NO_MATHS}">{"".join(map(grid_html, view.grids))}{footer}</div>'


def grid_html(grid: Grid) -> str:
    head = f"<thead><tr>{row_html(grid, 'th', grid.header)}</tr></thead>"
    body = "".join(f"<tr>{row}</tr>\n" for row in body_rows(grid))
    return f"<table>{head}\n<tbody>{body}</tbody></table>"


def body_rows(grid: Grid) -> Iterator[str]:
    across = f'colspan="{len(grid.header) + 1}" style="text-align:left"'
    for section in grid.sections:
        if section.title:
            yield f"<th {across}>{text(section.title)}</th>"
        for at, row in enumerate(section.rows):
            yield row_html(grid, "td", row) + (BAR.format(section.bars[at]) if section.bars else "")
        if section.note:
            yield f"<td {across}>{text(section.note)}</td>"


def row_html(grid: Grid, tag: str, row: Sequence[str]) -> str:
    return "".join(
        f'<{tag} style="text-align:{"left" if at in grid.text_columns else "right"}">{text(cell)}</{tag}>'
        for at, cell in enumerate(row)
    )


def text(raw: str) -> str:
    return escape(escaped(raw))
