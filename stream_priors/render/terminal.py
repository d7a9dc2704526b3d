"""Lays a view out as lines of text. A table library would take longer to load than a small file takes to count."""

from collections.abc import Iterator, Sequence

from stream_priors.render.report import Screen, TextTable, View, cells, escape_text, fitted

GAP = "  "
EIGHTHS = " ▏▎▍▌▋▊▉█"
USUAL_WIDTH = 80
SHORTEST_BAR, LONGEST_BAR = 10, 60
READABLE, SHORTEST_TEXT = 24, 5  # optional columns go before text is cut below the first


def view_lines(view: View, screen: Screen) -> Iterator[str]:
    for table in view.tables:
        yield from table_lines(table, screen)
    yield from (wrapped(text, screen) for text in [*view.footer, *filter(None, [view.verdict])])


def table_lines(table: TextTable, screen: Screen) -> Iterator[str]:
    def safe(row: Sequence[str]) -> list[str]:
        return [escape_text(text, screen.encoding) for text in row]

    def line(row: Sequence[str]) -> str:
        return GAP.join([fitted(row[at], width, at not in table.text_columns) for at, width in enumerate(widths)])

    header, bodies = safe(table.header), [list(map(safe, section.rows)) for section in table.sections]
    columns = zip(header, *(row for body in bodies for row in body), strict=True)
    sizes = [list(map(cells, column)) for column in columns]
    widths = list(map(max, sizes))
    least = [0 if at in table.text_columns else max(column[1:], default=0) for at, column in enumerate(sizes)]
    least_bar = len(GAP) + SHORTEST_BAR if any(section.bars for section in table.sections) else 0
    if screen.width is not None:
        widths = narrowed(widths, least, table, screen.width - least_bar)
    room = min(max((screen.width or USUAL_WIDTH) - full_width(widths) - len(GAP), SHORTEST_BAR), LONGEST_BAR)
    blocks = screen.can_show(EIGHTHS)
    yield line(header).rstrip() + "\n"
    for section, body in zip(table.sections, bodies, strict=True):
        if section.title:
            yield "\n" + wrapped(section.title, screen)
        for at, row in enumerate(body):
            yield (line(row) + GAP + bar(section.bars[at] if section.bars else 0, room, blocks)).rstrip() + "\n"
        if section.note:
            yield wrapped(section.note, screen)
    yield "\n"


def full_width(widths: Sequence[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def narrowed(widths: list[int], least: list[int], table: TextTable, room: int) -> list[int]:
    """Numbers are never cut. Text and headings are, the widest first."""

    def capped(most: int) -> list[int]:
        return [max(min(width, most), fewest) for width, fewest in zip(widths, least, strict=False)]

    for _ in range(table.optional):
        if full_width(capped(READABLE)) > room:
            widths = widths[:-1]
    return capped(
        next((most for most in range(room, SHORTEST_TEXT, -1) if full_width(capped(most)) <= room), SHORTEST_TEXT)
    )


def bar(length: float, room: int, blocks: bool) -> str:
    """Any class that was seen gets a sliver."""
    if not length:
        return ""
    if not blocks:
        return "#" * round(length * room) or "."
    whole, eighths = divmod(max(round(length * room * 8), 1), 8)
    return EIGHTHS[-1] * whole + EIGHTHS[eighths]


def wrapped(text: str, screen: Screen) -> str:
    """Breaks a line after its commas, so that a figure stays with its name."""
    first, *phrases = escape_text(text, screen.encoding).split(", ")
    lines = [first]
    for phrase in phrases:
        if screen.width is None or cells(f"{lines[-1]}, {phrase},") <= screen.width:
            lines[-1] += ", " + phrase
        else:
            lines[-1:] = [lines[-1] + ",", phrase]
    return "".join([(line if screen.width is None else fitted(line, screen.width).rstrip()) + "\n" for line in lines])
