"""Results as Markdown tables."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

from benchmarks.measure import Outcome
from stream_priors import __version__

Row = dict[str, str]  # by column heading
BROKEN = "**broken**"
PACKAGES = "duckdb", "polars", "chdb", "pyarrow", "numpy", "pandas", "deltalake", "pyiceberg"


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
    return {"target": "; ".join(targets), "met": BROKEN if any(outcome.fault for outcome in ours) else met}


def table(rows: list[Row]) -> str:
    headings: list[str] = []
    for row in rows:  # a heading that only some rows have goes after the one that it follows there
        for before, heading in zip([None, *row], row, strict=False):
            if heading not in headings:
                headings.insert(headings.index(before) + 1 if before else 0, heading)
    lines = [headings, ["---"] * len(headings), *([row.get(heading, "") for heading in headings] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    packages = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, "
        f"{platform.system()} {platform.machine()}; Python {platform.python_version()}, "
        f"stream-priors {__version__}, {packages}."
    )
