"""The share of a run on one thread that holds the GIL, and so would not shrink with more cores."""

import sys
import tempfile
from pathlib import Path
from subprocess import DEVNULL, run

from benchmarks.job import Side

RATE = 500  # samples a second
SECONDS = 3

_PROGRAM = """\
import gc, time
from stream_priors.cli.main import main
gc.set_threshold(100_000)
start = time.perf_counter()
while time.perf_counter() - start < {seconds}:
    main({arguments!r})
open("seconds", "w").write(str(time.perf_counter() - start))
"""


def gil_share(side: Side) -> float | None:
    """By sampling the command as it runs again and again, less its imports. None where py-spy may not attach."""
    program = _PROGRAM.format(seconds=SECONDS, arguments=side.command[1:])
    spy = [Path(sys.executable).with_name("py-spy"), "record", "--gil", "--nonblocking", "--format", "raw"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        command = [*spy, "--rate", str(RATE), "--output", "stacks", "--", sys.executable, "-c", program]
        run(command, cwd=folder, stdout=DEVNULL, stderr=DEVNULL, check=False)
        if not ((folder / "stacks").exists() and (folder / "seconds").exists()):
            return None
        stacks = (line.rpartition(" ") for line in (folder / "stacks").read_text().splitlines())
        held = sum(int(count) for stack, _, count in stacks if "importlib" not in stack)
        return held / RATE / float((folder / "seconds").read_text())
