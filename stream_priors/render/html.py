"""Lays a view out as tables for a notebook, or as a page that needs no other file."""

from collections.abc import Iterator, Sequence
from html import escape

from stream_priors.render.report import TextTable, View, escape_text

BAR = '<td style="width:12em"><div style="background:#4c78a8;height:0.9em;width:{:.1%}"></div></td>'
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset labels such as $1-$5
PAGE = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{verdict}</title><style>
body {{ font: 15px/1.45 system-ui, sans-serif; color: #1f2328; max-width: 58em; margin: 2em auto; padding: 0 1em }}
h1 {{ font-size: 1.25em; padding: .6em .8em; background: #f3f4f6; border-left: 6px solid {colour} }}
h1, li, td, tbody th {{ overflow-wrap: anywhere }}
svg {{ width: 100%; height: auto }}
li {{ color: #8a5a00 }}
table {{ border-collapse: collapse; margin: 1.5em 0; width: 100%; font-variant-numeric: tabular-nums }}
td, th {{ padding: .2em .6em; border-bottom: 1px solid #e8eaed }}
td[style$=right] {{ white-space: nowrap }}
tbody th {{ background: #f3f4f6 }}
</style></head><body>
<h1>{verdict}</h1>
{warnings}{picture}
{tables}
</body></html>
"""


def render_page(view: View, svg: str = "") -> str:
    """Return a whole page: the verdict, the warnings, the picture if there is one, and the tables."""
    return PAGE.format(
        verdict=escape_html(view.verdict or "stream-priors"),
        colour="#d1242f" if view.is_alarm else "#3b75af",
        warnings="".join(f"<ul><li>{escape_html(str(warning))}</li></ul>" for warning in view.warnings),
        picture=svg[svg.index("<svg") :] if svg else "",  # without the XML declaration
        tables=view_to_html(view._replace(verdict="")),
    )


def view_to_html(view: View) -> str:
    """Return a `<div>` with the view's tables and its closing lines."""
    footer = "".join(f"<p>{escape_html(line)}</p>" for line in view.closing_lines)
    return f'<div class="{NO_MATHS}">{"".join(map(table_to_html, view.tables))}{footer}</div>'


def table_to_html(table: TextTable) -> str:
    head = f"<thead><tr>{cells_to_html(table, 'th', table.header)}</tr></thead>"
    body = "".join(f"<tr>{row}</tr>\n" for row in sections_to_html(table))
    return f"<table>{head}\n<tbody>{body}</tbody></table>"


def sections_to_html(table: TextTable) -> Iterator[str]:
    """Yield the content of each `<tr>` in the table's body."""
    full_width = f'colspan="{len(table.header) + 1}" style="text-align:left"'
    for section in table.sections:
        if section.title:
            yield f"<th {full_width}>{escape_html(section.title)}</th>"
        for at, row in enumerate(section.rows):
            yield cells_to_html(table, "td", row) + (BAR.format(section.bars[at]) if section.bars else "")
        if section.note:
            yield f"<td {full_width}>{escape_html(section.note)}</td>"


def cells_to_html(table: TextTable, tag: str, row: Sequence[str]) -> str:
    cells = []
    for at, cell in enumerate(row):
        side = "left" if at in table.text_columns else "right"
        cells.append(f'<{tag} style="text-align:{side}">{escape_html(cell)}</{tag}>')
    return "".join(cells)


def escape_html(raw: str) -> str:
    return escape(escape_text(raw))
