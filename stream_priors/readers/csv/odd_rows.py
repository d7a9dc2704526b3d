"""Points out rows that are counted, but look like a spreadsheet's units or totals."""

from stream_priors.kernels.csv.first_rows import FirstRows
from stream_priors.kernels.text.values import exact_number
from stream_priors.rules.mistakes import NOT_AVAILABLE, is_total
from stream_priors.rules.names import listed, quoted

MOST_COLUMNS = 50
UNITS_WITNESSES = 8


def is_number(cell: bytes) -> bool:
    return exact_number(cell.decode(errors="replace"), "either") is not None


def is_bracketed(cell: bytes) -> bool:
    return cell[:1] + cell[-1:] in (b"()", b"[]")


def units_warnings(rows: FirstRows, row: int, label: int | None) -> list[str]:
    """For a first row that has no numbers, and has words above numbers or nothing but brackets."""
    if row + 1 >= len(rows.widths):
        return []
    width = min(rows.widths[row], MOST_COLUMNS)
    cells = rows.cells(row)[:width]
    if any(map(bytes.isdigit, cells)) or any(map(is_number, cells)):
        return []
    below = [rows.cells(later) for later in range(row + 1, min(row + 1 + UNITS_WITNESSES, len(rows.widths)))]
    for at, cell in enumerate(cells):
        column = [later[at] for later in below if at < len(later) and later[at]]
        if cell.lower().decode(errors="replace") in NOT_AVAILABLE or not column:
            continue
        is_word_above_numbers = all(map(is_number, column)) and (at != label or width > 1)
        if is_word_above_numbers or (is_bracketed(cell) and not any(map(is_bracketed, column))):
            shown = listed([cell.decode(errors="replace") for cell in cells if cell])
            return [f"({shown}) looks like a row of units, but is counted; if it is not data, remove it"]
    return []


def total_warnings(position: int, cell: bytes, label: int | None) -> tuple[str, ...]:
    """For the first cell with text in the last row. The label rules see to a total in the label's own column."""
    text = cell.decode(errors="replace")
    if position == label or cell[:1].isdigit() or not is_total(text):
        return ()
    return (f"the last row starts with {quoted(text)}, but is counted; if it is a total row, remove it",)
