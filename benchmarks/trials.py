"""The kinds of trial. Each runs one case's sides, and judges them as a row of a table."""

import shlex
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from benchmarks import cache, ours, peers, s3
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

    def job(self, source: Input, cached: bool = True, **question: Any) -> Job:
        path = str(self.store.path(source))
        if cached:
            cache.fill(path)
        return Job(path, source.format, source.types, source.files > 1, **question)

    def compare(self, sides: list[Side]) -> list[Outcome]:
        return compare([side for side in sides if side.ours or not self.only_ours], self.runs)

    def checked(self, side: Side, job: Job) -> Outcome:
        """Measure one side of ours, with a peer's answer to hold it to."""
        return self.compare([side, peers.peer("DuckDB", job)._replace(once=True)])[0]


Trial = Callable[[Bench], Row]
Limits = Callable[[Outcome, list[Outcome]], dict[str, bool | None]]  # from our outcome and the right peers'


def under(megabytes: int) -> Limits:
    return lambda mine, rivals: {f"≤ {megabytes} MB": mine.peak <= megabytes}


def leanest(mine: Outcome, rivals: list[Outcome]) -> dict[str, bool | None]:
    return {"leanest": mine.peak <= min(rival.peak for rival in rivals) if rivals else None}


def within(seconds: float) -> Limits:
    return lambda mine, rivals: {f"< {duration(seconds)}": mine.seconds < seconds}


def _standing(outcomes: list[Outcome], speedup: float | None, limits: Limits | None) -> Row:
    """Our side, which comes first, against the fastest peer that was right."""
    mine, *others = outcomes
    rivals = [outcome for outcome in others if not outcome.fault]
    ratio = min(rival.seconds for rival in rivals) / mine.seconds if rivals and not mine.fault else None
    targets = {f"≥ {speedup:.2g}x": ratio >= speedup if ratio else None} if speedup else {}
    row = {"stream-priors": cost(mine), "ratio": f"{ratio:.2f}x" if ratio else ""}
    row |= verdict([mine], targets | (limits(mine, rivals) if limits else {}))
    return row | {other.side.name: cost(other) for other in others}


def race(
    source: Input,
    speedup: float | None = 1,
    limits: Limits | None = None,
    through: Callable[[Job], Side] = ours.cli,
    open_files: int | None = None,
    delay: float | None = None,
    cold: bool = False,
    **question: Any,
) -> Trial:
    """Against the peers, as whole processes; with a `delay`, from an object store that adds it to each request."""

    def trial(bench: Bench) -> Row:
        job = bench.job(source, cached=not cold, **question)
        with ExitStack() as stack:
            if delay is not None:
                job = job._replace(path=stack.enter_context(s3.serving(Path(job.path), delay)).url)
            sides = [through(job)._replace(open_files=open_files), *peers.sides(job)]
            if cold:
                sides = [side._replace(prepare=lambda: cache.drop(job.path)) for side in sides]
            return _standing(bench.compare(sides), speedup, limits)

    return trial


def warm_race(source: Input, speedup: float | None, *sides: Warm, limits: Limits | None = None) -> Trial:
    def trial(bench: Bench) -> Row:
        path = bench.job(source).path
        return _standing(bench.compare([side.side(path, bench.runs) for side in sides]), speedup, limits)

    return trial


def nightly(source: Input, speedup: float) -> Trial:
    """A run with `--state` after one file was rewritten, against the peers' full scans."""

    def trial(bench: Bench) -> Row:
        job = bench.job(source)
        changed = min(cache.files(job.path))
        with tempfile.TemporaryDirectory() as folder:
            side = ours.cli(job, "--state", f"{folder}/state.db")
            run_once(side)
            outcomes = bench.compare([side._replace(prepare=lambda: _rewrite(changed)), *peers.sides(job)])

        def one_file(mine: Outcome, rivals: list[Outcome]) -> dict[str, bool | None]:
            return {"reads 1 file": mine.answer and mine.answer.scan["files_read"] == 1}

        return _standing(outcomes, speedup, one_file)

    return trial


def _rewrite(path: Path) -> None:
    content = path.read_bytes()
    with path.open("r+b") as file:  # in place, so that an interrupted run leaves the input whole
        file.write(content)


def on_results(
    source: Input,
    by: str | None,
    command: str,
    seconds: float | None = None,
    checked: Input | None = None,
) -> Trial:
    """A command on the saved results `{0}`, `{1}`... of the source's files, with the checked set in `{checked}`.

    It may take `seconds`; without that, it is only set beside estimating and saving one of the results.
    """

    def trial(bench: Bench) -> Row:
        job = bench.job(source, by=by)
        with tempfile.TemporaryDirectory() as folder:
            files = {f"{folder}/{number}.json": file for number, file in enumerate(cache.files(job.path))}
            savers = [ours.cli(job._replace(path=str(file)), "-o", saved) for saved, file in files.items()]
            saving, *_ = bench.compare([side._replace(output=None) for side in savers])
            program, *words = shlex.split(command.format(*files, checked=checked and bench.store.path(checked)))
            side = Side(words[0], [str(Path(sys.executable).with_name(program)), *words], ours=True)
            mine = bench.checked(side, job) if side.name == "merge" else bench.compare([side._replace(output=None)])[0]
        if seconds:
            return {"measured": cost(mine)} | verdict([mine], within(seconds)(mine, []))
        ratio = mine.seconds / saving.seconds
        measured = f"{cost(mine)} against {cost(saving)}: {ratio:.2f}x"
        return {"measured": measured} | verdict([mine, saving], {})

    return trial


def on_objects(source: Input, statement: str, times: float, rows: str) -> Trial:
    """A call on the results `a` and `b` of the source's two files. It may take `times` as long as making one.

    Its outcome must account for `rows` rows.
    """
    setup = (
        "import pathlib, stream_priors as sp; files = sorted(pathlib.Path(path).rglob('*.parquet'))\n"
        "a, b = (sp.estimate(file, 'y', by='shop') for file in files); a.save('a.json')"
    )
    seen = "out.rows if hasattr(out, 'rows') else sum(one.current_count for one in [*out.classes, out.missing])"
    saving = Warm("estimate", setup, "sp.estimate(files[0], 'y', by='shop').save('a.json')", "[]", ours=True)
    call = Warm("call", setup, statement, f"[] if ({seen}) == {rows} else sys.exit('wrong rows')", ours=True)

    def trial(bench: Bench) -> Row:
        path = bench.job(source).path
        both = mine, usual = bench.compare([one.side(path, bench.runs)._replace(output=None) for one in (call, saving)])
        ratio = mine.seconds / usual.seconds
        measured = f"{duration(mine.seconds)} against {duration(usual.seconds)}: {ratio:.2f}x"
        return {"measured": measured} | verdict(both, {f"≤ {times}x": ratio <= times})

    return trial


def first_night(source: Input, overhead: float) -> Trial:
    def trial(bench: Bench) -> Row:
        job = bench.job(source)
        # Each run has a new working folder, so it finds no state.
        both = plain, stateful = bench.compare([ours.cli(job), ours.cli(job, "--state", "state.db")])
        extra = stateful.seconds / plain.seconds - 1
        measured = f"{cost(stateful)} against {cost(plain)}: {extra:+.0%}"
        return {"measured": measured} | verdict(both, {f"≤ {overhead:+.0%}": extra <= overhead})

    return trial


def _needed_bytes(path: Path) -> int:
    """Those of the footer and the label's column chunks."""
    footer = pq.read_metadata(path)
    chunks = (footer.row_group(group).column(footer.schema.names.index("y")) for group in range(footer.num_row_groups))
    return footer.serialized_size + 8 + sum(chunk.total_compressed_size for chunk in chunks)


def bytes_fetched(source: Input, most: float) -> Trial:
    def trial(bench: Bench) -> Row:
        job = bench.job(source)
        needed = sum(map(_needed_bytes, cache.files(job.path)))
        with s3.serving(Path(job.path)) as bucket:
            mine = bench.checked(ours.cli(job._replace(path=bucket.url))._replace(once=True), job)
        ratio = bucket.bytes_sent / needed
        measured = f"{bucket.bytes_sent:,} bytes for {needed:,} of label chunks and footers: {ratio:.2f}x"
        return {"measured": measured} | verdict([mine], {f"≤ {most}x": ratio <= most})

    return trial


def refusal(source: Input, seconds: float, megabytes: int) -> Trial:
    """An id column given as the label. The default limit on classes shrinks with the scale, as the ids do."""

    def trial(bench: Bench) -> Row:
        limit = [] if bench.store.scale >= 1 else ["--max-classes", str(round(5_000_000 * bench.store.scale))]
        mine = run_once(ours.cli(bench.job(source), *limit))
        if mine.status != 1 or "--max-classes" not in mine.message:
            print(f"  not refused: status {mine.status}, {mine.message[-300:]}", file=sys.stderr)
            return {"measured": "not refused", "target": "refused", "met": BROKEN}
        targets = within(seconds)(mine, []) | under(megabytes)(mine, [])
        return {"measured": f"refused in {cost(mine._replace(status=0))}"} | verdict([], targets)

    return trial


def start_up(source: Input, seconds: float) -> Trial:
    def trial(bench: Bench) -> Row:
        bare = Side("Python", [sys.executable, "-c", ""], ours=True, output=None)
        mine, python = compare([ours.cli(bench.job(source)), bare], 10 * bench.runs)
        measured = f"{cost(mine)}, where a bare interpreter takes {cost(python)}"
        return {"measured": measured} | verdict([mine], within(seconds)(mine, []))

    return trial


def threads(source: Input, speedup: float = 1.7, held: float = 0.2, **question: Any) -> Trial:
    """One thread against two, less the time of the same command on a tiny input; and the share that holds the GIL."""

    def trial(bench: Bench) -> Row:
        job = bench.job(source, **question)
        both = one, two = bench.compare([ours.cli(job, "--threads", count) for count in "12"])
        tiny = source._replace(rows=100, files=min(source.files, 2))
        (idle,) = bench.compare([ours.cli(bench.job(tiny, **question))])
        ratio = (one.seconds - idle.seconds) / (two.seconds - idle.seconds) if two.seconds > idle.seconds else None
        share = gil_share(one.side)
        row = {"1 thread": cost(one), "2 threads": cost(two), "ratio": f"{ratio:.2f}x" if ratio else ""}
        row["GIL held"] = "" if share is None else f"{share:.0%}"
        targets = {
            f"≥ {speedup}x": ratio and ratio >= speedup,
            f"< {held:.0%}": None if share is None else share < held,
        }
        return row | verdict([*both, idle], targets)

    return trial


SLACK = 1.1  # on "about ten times the time"
FLAT = 1.25  # the most that a flat peak may grow


def tenfold(large: Input, warm: Warm | None = None, **question: Any) -> Trial:
    """An input against one with a tenth of its rows or files. Memory must be flat in rows."""

    def trial(bench: Bench) -> Row:
        def measure(source: Input) -> Outcome:
            job = bench.job(source, **question)
            return bench.compare([warm.side(job.path, 1) if warm else ours.cli(job)])[0]

        both = before, after = [measure(large.scaled(0.1)), measure(large)]
        time, memory = after.seconds / before.seconds, after.peak / before.peak
        targets: dict[str, bool | None] = {f"time ≤ {10 * SLACK:.0f}x": time <= 10 * SLACK}
        if large.files == 1:
            targets[f"memory ≤ {FLAT}x"] = memory <= FLAT
        row = {"a tenth": cost(before), "whole": cost(after), "time": f"{time:.1f}x", "memory": f"{memory:.2f}x"}
        return row | verdict(both, targets)

    return trial
