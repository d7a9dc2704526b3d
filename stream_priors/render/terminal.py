"""Lays a view out as lines of text. A table library would take longer to load than a small file takes to count."""

from collections.abc import Iterator, Sequence

from stream_priors.render.report import Screen, TextTable, View, display_width, escape_text, fit_text

GAP = "  "
EIGHTHS = " ▏▎▍▌▋▊▉█"
USUAL_WIDTH = 80
SHORTEST_BAR, LONGEST_BAR = 10, 60
READABLE_TEXT = 24  # optional columns are dropped before text is cut shorter than this
SHORTEST_TEXT = 5


def format_view(view: View, screen: Screen) -> Iterator[str]:
    """Yield the view's lines, each with its line break."""
    for table in view.tables:
        yield from format_table(table, screen)
    for line in view.closing_lines:
        yield wrap_line(line, screen)


def format_table(table: TextTable, screen: Screen) -> Iterator[str]:
    """Yield a table's lines, fitted to the screen's width, and then a blank line."""

    def escape_row(row: Sequence[str]) -> list[str]:
        return [escape_text(text, screen.encoding) for text in row]

    header = escape_row(table.header)
    bodies = [list(map(escape_row, section.rows)) for section in table.sections]
    widths = choose_widths(table, header, [row for body in bodies for row in body], screen)
    spare_width = (screen.width or USUAL_WIDTH) - line_width(widths) - len(GAP)
    bar_width = min(max(spare_width, SHORTEST_BAR), LONGEST_BAR)
    use_blocks = screen.can_show(EIGHTHS)

    def format_row(row: Sequence[str]) -> str:
        cells = [fit_text(row[at], width, align_right=at not in table.text_columns) for at, width in enumerate(widths)]
        return GAP.join(cells)

    yield format_row(header).rstrip() + "\n"
    for section, body in zip(table.sections, bodies, strict=True):
        if section.title:
            yield "\n" + wrap_line(section.title, screen)
        for at, row in enumerate(body):
            bar = format_bar(section.bars[at], bar_width, use_blocks) if section.bars else ""
            yield (format_row(row) + GAP + bar).rstrip() + "\n"
        if section.note:
            yield wrap_line(section.note, screen)
    yield "\n"


def choose_widths(table: TextTable, header: list[str], rows: list[list[str]], screen: Screen) -> list[int]:
    """Return the width of each column that is shown. Text and headings may be cut to fit, but numbers never are."""
    widths, min_widths = [], []
    for at, (heading, *cells) in enumerate(zip(header, *rows, strict=True)):
        widest_cell = max(map(display_width, cells), default=0)
        widths.append(max(display_width(heading), widest_cell))
        min_widths.append(0 if at in table.text_columns else widest_cell)
    if screen.width is None:
        return widths
    room = screen.width
    if any(section.bars for section in table.sections):
        room -= len(GAP) + SHORTEST_BAR
    return narrow_columns(widths, min_widths, table.optional_columns, room)


def line_width(widths: Sequence[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def narrow_columns(widths: list[int], min_widths: list[int], optional_columns: int, room: int) -> list[int]:
    """Fit the columns into `room` as far as possible: drop optional ones, and then cut the widest of the rest."""

    def cap_widths(cap: int) -> list[int]:
        return [max(min(width, cap), min_width) for width, min_width in zip(widths, min_widths, strict=False)]

    for _ in range(optional_columns):
        if line_width(cap_widths(READABLE_TEXT)) > room:
            widths = widths[:-1]
    for cap in range(room, SHORTEST_TEXT, -1):
        if line_width(cap_widths(cap)) <= room:
            return cap_widths(cap)
    return cap_widths(SHORTEST_TEXT)


def format_bar(fraction: float, width: int, use_blocks: bool) -> str:
    """Return a bar that fills a fraction of `width`. Any fraction above 0 gets at least a sliver."""
    if not fraction:
        return ""
    if not use_blocks:
        return "#" * round(fraction * width) or "."
    whole, eighths = divmod(max(round(fraction * width * 8), 1), 8)
    return EIGHTHS[-1] * whole + EIGHTHS[eighths]


def wrap_line(text: str, screen: Screen) -> str:
    """Escape a line and wrap it to the screen. It breaks only after commas, so that a figure stays with its name."""
    text = escape_text(text, screen.encoding)
    if screen.width is None:
        return text + "\n"
    first, *phrases = text.split(", ")
    lines = [first]
    for phrase in phrases:
        if display_width(f"{lines[-1]}, {phrase},") <= screen.width:
            lines[-1] += ", " + phrase
        else:
            lines[-1] += ","
            lines.append(phrase)
    return "".join([fit_text(line, screen.width).rstrip() + "\n" for line in lines])
