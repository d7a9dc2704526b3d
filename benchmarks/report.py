"""Results as Markdown tables, and their place on the benchmarks page."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from benchmarks.measure import HERE, Outcome
from stream_priors import __version__

Row = dict[str, str]  # by column heading
BROKEN = "**broken**"
PAGE = HERE.parent / "docs/benchmarks.md"
PACKAGES = "duckdb", "polars", "chdb", "pyarrow", "numpy", "pandas", "pyspark", "deltalake", "pyiceberg"


def duration(seconds: float) -> str:
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds:.3f} s" if seconds < 1 else f"{seconds:.2f} s"


def cost(outcome: Outcome) -> str:
    return outcome.fault or f"{duration(outcome.seconds)}, {outcome.peak:,.0f} MB"


def verdict(ours: list[Outcome], targets: dict[str, bool | None]) -> Row:
    """The last two columns. A target of None was not measured."""
    missed = [target for target, met in targets.items() if met is False]
    met = f"**no**: {'; '.join(missed)}" if missed else "not measured" if None in targets.values() else "yes"
    broken = any(outcome.fault for outcome in ours)
    return {"target": "; ".join(targets), "met": BROKEN if broken else met if targets else ""}


def table(rows: list[Row]) -> str:
    headings: list[str] = []
    for row in rows:  # a heading that only some rows have goes after the one that it follows there
        for before, heading in zip([None, *row], row, strict=False):
            if heading not in headings:
                headings.insert(headings.index(before) + 1 if before else 0, heading)
    lines = [headings, ["---"] * len(headings), *([row.get(heading, "") for heading in headings] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def update_page(title: str, rows: list[Row], cases: list[str]) -> None:
    """Put rows into the table under a heading, in the order of `cases`. Cases that were not run keep their rows."""
    page = re.sub(r"(?m)^Measured on .*", machine(), PAGE.read_text())
    found = re.search(rf"(?ms)^## {re.escape(title)}$.*?^((?:\|[^\n]*\n)+)", page)
    if not found:
        raise SystemExit(f"{PAGE} has no table under {title!r}")
    headings, _, *lines = ([cell.strip() for cell in line.split("|")[1:-1]] for line in found[1].splitlines())
    by_case = {row["case"]: row for row in (*(dict(zip(headings, line, strict=True)) for line in lines), *rows)}
    merged = table([by_case[case] for case in cases if case in by_case])
    PAGE.write_text(f"{page[: found.start(1)]}{merged}\n{page[found.end(1) :]}")


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"Measured on {model[1] if model else platform.processor()}, {os.process_cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()} {platform.machine()}; Python {platform.python_version()}, "
        f"stream-priors {__version__}, {packages}."
    )
