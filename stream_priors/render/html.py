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


def page_html(view: View, svg: str = "") -> str:
    return PAGE.format(
        verdict=text(view.verdict or "stream-priors"),
        colour="#d1242f" if view.is_alarm else "#3b75af",
        warnings="".join(f"<ul><li>{text(str(warning))}</li></ul>" for warning in view.warnings),
        picture=svg[max(svg.find("<svg"), 0) :],
        tables=view_html(view._replace(verdict="")),
    )


def view_html(view: View) -> str:
    footer = "".join(f"<p>{text(line)}</p>" for line in [*view.footer, *filter(None, [view.verdict])])
    return f'<div class="{NO_MATHS}">{"".join(map(table_html, view.tables))}{footer}</div>'


def table_html(table: TextTable) -> str:
    head = f"<thead><tr>{row_html(table, 'th', table.header)}</tr></thead>"
    body = "".join(f"<tr>{row}</tr>\n" for row in body_rows(table))
    return f"<table>{head}\n<tbody>{body}</tbody></table>"


def body_rows(table: TextTable) -> Iterator[str]:
    across = f'colspan="{len(table.header) + 1}" style="text-align:left"'
    for section in table.sections:
        if section.title:
            yield f"<th {across}>{text(section.title)}</th>"
        for at, row in enumerate(section.rows):
            yield row_html(table, "td", row) + (BAR.format(section.bars[at]) if section.bars else "")
        if section.note:
            yield f"<td {across}>{text(section.note)}</td>"


def row_html(table: TextTable, tag: str, row: Sequence[str]) -> str:
    return "".join(
        f'<{tag} style="text-align:{"left" if at in table.text_columns else "right"}">{text(cell)}</{tag}>'
        for at, cell in enumerate(row)
    )


def text(raw: str) -> str:
    return escape(escape_text(raw))
