"""Lays a view out as a table for a notebook."""

from collections.abc import Iterator, Sequence
from html import escape

from stream_priors.render.text import escaped
from stream_priors.render.views import View

BAR = '<td style="width:12em"><div style="background:#4c78a8;height:0.9em;width:{:.1%}"></div></td>'
NO_MATHS = "tex2jax_ignore mathjax_ignore"  # or Jupyter would typeset labels such as $1-$5


def table_html(view: View) -> str:
    footer = "".join(f"<p>{text(line)}</p>" for line in view.footer)
    head = f"<thead><tr>{row_html(view, 'th', view.header)}</tr></thead>"
    body = "".join(f"<tr>{row}</tr>\n" for row in body_rows(view))
    return f'<div class="{NO_MATHS}"><table>{head}\n<tbody>{body}</tbody></table>{footer}</div>'


def body_rows(view: View) -> Iterator[str]:
    across = f'colspan="{len(view.header) + 1}" style="text-align:left"'
    for section in view.sections:
        if section.title:
            yield f"<th {across}>{text(section.title)}</th>"
        for at, row in enumerate(section.rows):
            yield row_html(view, "td", row) + (BAR.format(section.bars[at]) if section.bars else "")
        if section.note:
            yield f"<td {across}>{text(section.note)}</td>"


def row_html(view: View, tag: str, row: Sequence[str]) -> str:
    return "".join(
        f'<{tag} style="text-align:{"left" if at in view.text_columns else "right"}">{text(cell)}</{tag}>'
        for at, cell in enumerate(row)
    )


def text(raw: str) -> str:
    return escape(escaped(raw))
