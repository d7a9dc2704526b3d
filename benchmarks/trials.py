"""The kinds of trial. Each runs one case's sides, and judges them as rows of a table."""

import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import floor, ours, peers, s3
from benchmarks.gil import gil_share
from benchmarks.inputs import Input, Store
from benchmarks.job import Job, Side
from benchmarks.measure import Outcome, compare, run_once
from benchmarks.report import BROKEN, Row, cost, duration, verdict
from benchmarks.warm import Warm


class Bench(NamedTuple):
    store: Store
    runs: int
    only_ours: bool

    def job(self, source: Input, **question: Any) -> Job:
        return Job(str(self.store.path(source)), source.format, tuple(source.columns), source.files > 1, **question)

    def compare(self, sides: list[Side]) -> list[Outcome]:
        return compare([side for side in sides if side.ours or not self.only_ours], self.runs)

    def checked(self, side: Side, job: Job) -> Outcome:
        """Measure one side of ours, with a peer's answer to hold it to."""
        return self.compare([side, peers.peer("DuckDB", job)._replace(once=True)])[0]


Trial = Callable[[Bench], list[Row]]
Limits = Callable[[Outcome, list[Outcome]], dict[str, bool | None]]  # from our outcome and the right peers'


def under(megabytes: int) -> Limits:
    return lambda mine, rivals: {f"≤ {megabytes} MB": mine.peak <= megabytes}


def leanest(mine: Outcome, rivals: list[Outcome]) -> dict[str, bool | None]:
    return {"leanest": mine.peak <= min(rival.peak for rival in rivals) if rivals else None}


def within(seconds: float) -> Limits:
    return lambda mine, rivals: {f"< {duration(seconds)}": mine.seconds < seconds}


def _standings(outcomes: list[Outcome], speedup: float | None, limits: Limits | None, extra: Row) -> list[Row]:
    """A row for each side of ours, against the fastest peer that was right."""
    others = [outcome for outcome in outcomes if not outcome.side.ours]
    rivals = [outcome for outcome in others if not outcome.fault]
    rows = []
    for mine in (outcome for outcome in outcomes if outcome.side.ours):
        ratio = min(rival.seconds for rival in rivals) / mine.seconds if rivals and not mine.fault else None
        targets = {f"≥ {speedup:.2g}x": ratio >= speedup if ratio else None} if speedup else {}
        row = {"through": mine.side.name, "stream-priors": cost(mine)}
        row |= {other.side.name: cost(other) for other in others} | extra | {"ratio": f"{ratio:.2f}x" if ratio else ""}
        rows.append(row | verdict([mine], targets | (limits(mine, rivals) if limits else {})))
    return rows


def race(
    source: Input,
    speedup: float | None = 1,
    limits: Limits | None = None,
    doors: tuple[str, ...] = ("CLI",),
    rivals: tuple[str, ...] = peers.ENGINES,
    open_files: int | None = None,
    delay: float | None = None,
    **question: Any,
) -> Trial:
    """Against the peers, as whole processes; with a `delay`, from an object store that adds it to each request."""

    def trial(bench: Bench) -> list[Row]:
        job = bench.job(source, **question)
        with ExitStack() as stack:
            extra = {"reading the bytes": duration(floor.read_seconds(job))} if delay is None else {}
            if delay is not None:
                job = job._replace(path=stack.enter_context(s3.serving(Path(job.path), delay)).url)
            sides = [ours.DOORS[door](job)._replace(open_files=open_files) for door in doors]
            outcomes = bench.compare(sides + [peers.peer(name, job) for name in rivals])
        return _standings(outcomes, speedup, limits, extra)

    return trial


def warm_race(source: Input, speedup: float | None, *sides: Warm, limits: Limits | None = None) -> Trial:
    def trial(bench: Bench) -> list[Row]:
        path = bench.job(source).path
        return _standings(bench.compare([side.side(path, bench.runs) for side in sides]), speedup, limits, {})

    return trial


def nightly(source: Input, speedup: float) -> Trial:
    """A run with `--state` after one file was rewritten, against the peers' full scans."""

    def trial(bench: Bench) -> list[Row]:
        job = bench.job(source)
        extra = {"reading the bytes": duration(floor.read_seconds(job))}
        changed = min(Path(job.path).rglob("*.parquet"))
        with tempfile.TemporaryDirectory() as folder:
            side = ours.cli(job, "--state", f"{folder}/state.db")
            run_once(side)
            side = side._replace(prepare=lambda: _rewrite(changed))
            outcomes = bench.compare([side, *(peers.peer(name, job) for name in peers.ENGINES)])

        def one_file(mine: Outcome, rivals: list[Outcome]) -> dict[str, bool | None]:
            return {"reads 1 file": mine.answer and mine.answer.scan["files_read"] == 1}

        return _standings(outcomes, speedup, one_file, extra)

    return trial


def _rewrite(path: Path) -> None:
    content = path.read_bytes()
    with path.open("r+b") as file:  # in place, so that an interrupted run leaves the input whole
        file.write(content)


def first_night(source: Input, overhead: float) -> Trial:
    def trial(bench: Bench) -> list[Row]:
        job = bench.job(source)
        floor.read_seconds(job)
        # Each run has a new working folder, so it finds no state.
        both = plain, stateful = bench.compare([ours.cli(job), ours.cli(job, "--state", "state.db")])
        extra = stateful.seconds / plain.seconds - 1
        measured = f"{cost(stateful)} against {cost(plain)}: {extra:+.0%}"
        return [{"measured": measured} | verdict(both, {f"≤ {overhead:+.0%}": extra <= overhead})]

    return trial


def bytes_fetched(source: Input, most: float) -> Trial:
    def trial(bench: Bench) -> list[Row]:
        job = bench.job(source)
        needed = sum(length for _, _, length in floor.needed_ranges(job))
        with s3.serving(Path(job.path)) as bucket:
            mine = bench.checked(ours.cli(job._replace(path=bucket.url))._replace(once=True), job)
        ratio = bucket.bytes_sent / needed
        measured = f"{bucket.bytes_sent:,} bytes for {needed:,} of label chunks and footers: {ratio:.2f}x"
        return [{"measured": measured} | verdict([mine], {f"≤ {most}x": ratio <= most})]

    return trial


def refusal(source: Input, seconds: float, megabytes: int) -> Trial:
    """An id column given as the label. The default limit on classes shrinks with the scale, as the ids do."""

    def trial(bench: Bench) -> list[Row]:
        job = bench.job(source)
        floor.read_seconds(job)
        limit = [] if bench.store.scale >= 1 else ["--max-classes", str(round(5_000_000 * bench.store.scale))]
        mine = run_once(ours.cli(job, *limit))
        if mine.status != 1 or "--max-classes" not in mine.message:
            print(f"  not refused: status {mine.status}, {mine.message[-300:]}", file=sys.stderr)
            return [{"measured": "not refused", "target": "refused", "met": BROKEN}]
        targets = within(seconds)(mine, []) | under(megabytes)(mine, [])
        return [{"measured": f"refused in {cost(mine._replace(status=0))}"} | verdict([], targets)]

    return trial


def threads(source: Input, speedup: float, **question: Any) -> Trial:
    """One thread against two, less the time of the same command on a tiny input."""

    def trial(bench: Bench) -> list[Row]:
        job = bench.job(source, **question)
        floor.read_seconds(job)
        both = one, two = bench.compare([ours.cli(job, "--threads", count) for count in "12"])
        tiny = source._replace(rows=100, files=min(source.files, 2))
        (idle,) = bench.compare([ours.cli(bench.job(tiny, **question))])
        ratio = (one.seconds - idle.seconds) / (two.seconds - idle.seconds) if two.seconds > idle.seconds else None
        row = {"1 thread": cost(one), "2 threads": cost(two), "start-up": duration(idle.seconds)}
        row["ratio without start-up"] = f"{ratio:.2f}x" if ratio else ""
        share = gil_share(one.side)
        row["GIL held"] = "not measured" if share is None else f"{share:.0%}"
        return [row | verdict([*both, idle], {f"≥ {speedup}x": ratio >= speedup if ratio else None})]

    return trial


SLACK = 1.1  # on "about ten times the time"
FLAT = 1.25  # the most that a flat peak may grow


def tenfold(large: Input, small: Input | None = None, warm: Warm | None = None, **question: Any) -> Trial:
    """An input against one with a tenth of its rows or files, or against `small`. Memory must be flat in rows."""

    def trial(bench: Bench) -> list[Row]:
        def measure(source: Input) -> Outcome:
            job = bench.job(source, **question)
            floor.read_seconds(job)
            return bench.checked(warm.side(job.path, 1) if warm else ours.cli(job), job)

        both = before, after = [measure(small or large.scaled(0.1)), measure(large)]
        time, memory = after.seconds / before.seconds, after.peak / before.peak
        targets: dict[str, bool | None] = {f"time ≤ {10 * SLACK:.0f}x": time <= 10 * SLACK}
        if not small and large.files == 1:
            targets[f"memory ≤ {FLAT}x"] = memory <= FLAT
        row = {"a tenth": cost(before), "whole": cost(after), "time": f"{time:.1f}x", "memory": f"{memory:.2f}x"}
        return [row | verdict(both, targets)]

    return trial
