"""Timing whole processes in turn, and checking their answers against each other."""

import math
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
CLOSE = 1.15  # only peers within this factor of the fastest are run again
PATIENCE = 3  # seconds after which a peer is stopped, once it has also taken half as long again as another


class Outcome(NamedTuple):
    side: Side
    seconds: float
    peak: float  # MB
    status: int
    message: str  # its stderr
    answer: answers.Answer | None = None
    wrong: bool = False
    stopped: bool = False

    @property
    def fault(self) -> str | None:
        if self.stopped:
            return f"> {math.floor(self.seconds)} s"
        return "fails" if self.status else "wrong" if self.wrong else None


def run_once(side: Side, patience: float = 0, read_answer: bool = False) -> Outcome:
    if side.prepare:
        side.prepare()
    command = [sys.executable, "-S", str(HERE / "launch.py"), str(side.open_files or 0), str(patience), *side.command]
    environment = os.environ | {"PYTHONPATH": str(HERE.parent), "PYTHONUNBUFFERED": ""}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        feed = stack.enter_context(Popen(["cat", side.stdin or os.devnull], stdout=PIPE)).stdout
        stdout = stack.enter_context((folder / "stdout").open("wb"))
        done = run(command, cwd=folder, env=environment, stdin=feed, stdout=stdout, stderr=PIPE, check=True)
        seconds, peak, status = map(float, (folder / "usage").read_text().split())
        outcome = Outcome(side, seconds, peak / 1e6, int(status), done.stderr.decode(errors="replace").strip())
        if status:
            return outcome._replace(stopped=0 < patience <= seconds)
        if side.self_timed:
            outcome = outcome._replace(seconds=float(outcome.message.split()[-1]))
        if read_answer and side.output:
            outcome = outcome._replace(answer=answers.parse((folder / side.output).read_bytes()))
        return outcome


def _fastest_peer(outcomes: list[Outcome]) -> float:
    return min((one.seconds for one in outcomes if not one.side.ours and not one.fault), default=0)


def _first_runs(sides: list[Side]) -> list[Outcome]:
    """Run each side, and mark those whose answer is not the one that most give."""
    first: list[Outcome] = []
    for side in sides:
        best = 0 if side.ours or side.self_timed else _fastest_peer(first)
        first.append(run_once(side, best and max(PATIENCE, 1.5 * best), read_answer=True))
    # Our sides share one vote, and it comes last, so that a tie goes against us.
    given = [one.answer for one in first if one.answer and not one.side.ours]
    given += [one.answer for one in first if one.answer and one.side.ours][:1]
    right = answers.consensus(given) if given else None
    return [one._replace(wrong=bool(one.answer and right and not one.answer.agrees(right))) for one in first]


def compare(sides: list[Side], runs: int) -> list[Outcome]:
    """Each side's median time and highest peak."""
    first = _first_runs(sides)
    series = [[outcome] for outcome in first]
    for _ in range(runs - 1):
        for side, outcomes in zip(sides, series, strict=True):
            in_the_running = side.ours or outcomes[0].seconds <= CLOSE * _fastest_peer(first)
            if in_the_running and not side.once and not outcomes[-1].fault:
                outcomes.append(run_once(side))
    return [_summary(outcomes) for outcomes in series]


def _summary(outcomes: list[Outcome]) -> Outcome:
    last = outcomes[-1]  # a fault ends a series
    if last.fault and not last.stopped:
        cause = last.message.splitlines()[-1][:300] if last.status and last.message else ""
        print(f"  {last.side.name}: {last.fault} {cause}", file=sys.stderr)
    seconds, peak = median(one.seconds for one in outcomes), max(one.peak for one in outcomes)
    return last._replace(seconds=seconds, peak=peak, answer=outcomes[0].answer)
