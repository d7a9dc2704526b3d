"""Time stream-priors against its peers, and print the results as Markdown.

Exits with 1 if stream-priors fails or disagrees with the peers. A missed target is only shown.
"""

import argparse
import compileall
import gc
import sys
import sysconfig
import time
from fnmatch import fnmatch
from pathlib import Path

from benchmarks import report
from benchmarks.cases import SUITES, Case
from benchmarks.inputs import Store
from benchmarks.measure import HERE
from benchmarks.trials import Bench


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("globs", nargs="*", default=["*"], metavar="CASE-GLOB", help="such as cold or '*/csv*'")
    parser.add_argument("--scale", type=float, default=1, metavar="F", help="multiply each input's size")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="take the median of this many (3)")
    parser.add_argument("--data", type=Path, default=HERE / "data", metavar="DIR", help="where inputs are kept")
    parser.add_argument("--only-ours", action="store_true", help="run no peer, so answers are not checked against one")
    parser.add_argument("--update", action="store_true", help="also write these cases' rows into docs/benchmarks.md")
    parser.add_argument("--list", action="store_true", help="name the cases")
    return parser


def _chosen(suite: str, cases: list[Case], globs: list[str]) -> list[Case]:
    return [case for case in cases if any(glob == suite or fnmatch(f"{suite}/{case.name}", glob) for glob in globs)]


def _compile_bytecode() -> None:
    """Or a side would pay for compiling on every run where PYTHONDONTWRITEBYTECODE is set."""
    for folder in HERE.parent / "stream_priors", sysconfig.get_path("purelib"):
        compileall.compile_dir(folder, quiet=2)
    compileall.compile_dir(HERE, maxlevels=0, quiet=2)


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    if arguments.scale <= 0 or arguments.runs < 1:
        parser.error("--scale and --runs must be positive")
    if arguments.update and (arguments.only_ours or arguments.scale != 1):
        parser.error("--update takes full runs only: no --scale or --only-ours")
    for glob in arguments.globs:
        if not any(_chosen(suite, cases, [glob]) for suite, (_, cases) in SUITES.items()):
            parser.error(f"no case matches {glob!r}; see --list")
    chosen = {suite: found for suite, (_, cases) in SUITES.items() if (found := _chosen(suite, cases, arguments.globs))}
    if arguments.list:
        print("\n".join(f"{f'{suite}/{case.name}':32}{case.title}" for suite in chosen for case in chosen[suite]))
        return 0

    _compile_bytecode()
    gc.set_threshold(1_000_000)  # a large answer is millions of tuples
    bench = Bench(Store(arguments.data.resolve(), arguments.scale), arguments.runs, arguments.only_ours)
    scale = "" if arguments.scale == 1 else f" Inputs are {arguments.scale:g} times the size named."
    print(f"{report.machine()}{scale}")
    broken = False
    start = time.monotonic()
    for suite, cases in chosen.items():
        rows = []
        for case in cases:
            print(f"{time.monotonic() - start:4.0f} s  {suite}/{case.name}", file=sys.stderr)
            rows.append({"case": case.name, "input": case.title} | case.trial(bench))
        title, every_case = SUITES[suite]
        print(f"\n## {title}\n\n{report.table(rows)}", flush=True)
        if arguments.update:
            report.update_page(title, rows, [case.name for case in every_case])
        broken |= any(row["met"] == report.BROKEN for row in rows)
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
