"""Timing whole processes in turn, and checking their answers against each other."""

import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from subprocess import PIPE, Popen, run
from typing import NamedTuple

from benchmarks import answers
from benchmarks.job import Side

HERE = Path(__file__).parent
FAR_BEHIND = 3  # a peer this many times slower than the best peer is run once


class Outcome(NamedTuple):
    side: Side
    seconds: float
    peak: float  # MB
    status: int
    message: str  # its stderr
    answer: answers.Answer | None = None
    wrong: bool = False

    @property
    def fault(self) -> str | None:
        return "fails" if self.status else "wrong" if self.wrong else None


def run_once(side: Side) -> Outcome:
    if side.prepare:
        side.prepare()
    command = [sys.executable, "-S", str(HERE / "launch.py"), str(side.open_files or 0), *side.command]
    environment = os.environ | {"PYTHONPATH": str(HERE.parent), "PYTHONUNBUFFERED": ""}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        feed = stack.enter_context(Popen(["cat", side.stdin or os.devnull], stdout=PIPE)).stdout
        stdout = stack.enter_context((folder / "stdout").open("wb"))
        done = run(command, cwd=folder, env=environment, stdin=feed, stdout=stdout, stderr=PIPE, check=True)
        seconds, peak, status = map(float, (folder / "usage").read_text().split())
        outcome = Outcome(side, seconds, peak / 1e6, int(status), done.stderr.decode(errors="replace").strip())
        if status:
            return outcome
        if side.self_timed:
            outcome = outcome._replace(seconds=float(outcome.message.split()[-1]))
        return outcome._replace(answer=answers.parse((folder / side.output).read_text(encoding="utf-8")))


def compare(sides: list[Side], runs: int) -> list[Outcome]:
    """Each side's median time and highest peak. All sides must give one answer, on every run."""
    first = [run_once(side) for side in sides]
    # Our sides share one vote, and it comes last, so that a tie goes against us.
    given = [one.answer for one in first if one.answer and not one.side.ours]
    given += [one.answer for one in first if one.answer and one.side.ours][:1]
    right = answers.consensus(given) if given else None

    def judged(outcome: Outcome) -> Outcome:
        return outcome._replace(wrong=bool(outcome.answer and right and not outcome.answer.agrees(right)))

    series = [[judged(outcome)] for outcome in first]
    best = min((one.seconds for (one,) in series if not one.side.ours and not one.fault), default=0)
    for _ in range(runs - 1):
        for side, outcomes in zip(sides, series, strict=True):
            in_the_running = side.ours or outcomes[0].seconds <= FAR_BEHIND * best
            if in_the_running and not side.once and not outcomes[-1].fault:
                outcomes.append(judged(run_once(side)))
    return [_summary(outcomes) for outcomes in series]


def _summary(outcomes: list[Outcome]) -> Outcome:
    last = outcomes[-1]  # a fault ends a series
    if last.fault:
        cause = last.message.splitlines()[-1][:300] if last.status and last.message else ""
        print(f"  {last.side.name}: {last.fault} {cause}", file=sys.stderr)
    return last._replace(seconds=median(one.seconds for one in outcomes), peak=max(one.peak for one in outcomes))
