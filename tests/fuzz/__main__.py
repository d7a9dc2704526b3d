"""Build the kernels with sanitizers, and feed them mutated Parquet, CSV and JSON Lines files.

Every case must end in a result or a StreamPriorsError, and agree with pyarrow, csv or json where they accept it too.
A case is known by its seed and number: run one again with --seed S --first N --cases 1.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build" / "fuzz"
SANITIZE = "-fsanitize=address,undefined -fno-sanitize-recover=all"


def build():
    shutil.copytree(
        ROOT / "stream_priors", BUILD / "stream_priors", dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.so")
    )
    shutil.copy2(ROOT / "setup.py", BUILD)
    flags = {"CC": "gcc", "STREAM_PRIORS_CFLAGS": f"{SANITIZE} -O1 -g1", "LDFLAGS": SANITIZE}
    command = [sys.executable, "setup.py", "--quiet", "build_ext", "--inplace"]
    subprocess.run(command, cwd=BUILD, env=os.environ | flags, check=True)


def sanitized_environment():
    def library(name):
        return subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()

    return os.environ | {
        "LD_PRELOAD": f"{library('libasan.so')} {library('libstdc++.so')}",
        "ASAN_OPTIONS": "detect_leaks=0:max_allocation_size_mb=1024:quarantine_size_mb=32:malloc_context_size=0",
        "PYTHONPATH": f"{BUILD}:{ROOT / 'tests'}",
    }


def main():
    parser = argparse.ArgumentParser("python tests/fuzz", description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000_000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=os.process_cpu_count())
    arguments = parser.parse_args()
    build()
    jobs, end = min(arguments.jobs, arguments.cases), arguments.first + arguments.cases
    shares = [(arguments.seed, arguments.first + job, end, jobs) for job in range(jobs)]
    commands = [[sys.executable, "-m", "fuzz.cases", *map(str, share)] for share in shares]
    workers = [subprocess.Popen(command, cwd=BUILD, env=sanitized_environment()) for command in commands]
    statuses = [worker.wait() for worker in workers]
    if any(statuses):
        print(f"A case failed. The case that each job ran last is in {BUILD}/case-*")
    return int(any(statuses))


if __name__ == "__main__":
    sys.exit(main())
