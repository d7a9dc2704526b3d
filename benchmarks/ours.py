"""A job as stream-priors is asked it, through each of its interfaces. Python and SQL just count `y`."""

import sys
from pathlib import Path

from benchmarks.job import Job, Side, sql_text

PROGRAM = str(Path(sys.executable).with_name("stream-priors"))


def cli(job: Job, *extra: str) -> Side:
    options = {
        "--label-columns" if job.flags else "--label": "is_*" if job.flags else "y",
        "--by": f"day({job.by})" if job.daily else job.by,
        "--weight": job.weight,
        "--where": " ".join(job.where or ()),
        "--lists": job.lists,
        "--format": "parquet" if job.parquet_out else "json",
    }
    given = [word for option, value in options.items() if value for word in (option, value)]
    command = [PROGRAM, "estimate", "-" if job.stdin else job.path, *given, *extra]
    return Side("CLI", command, ours=True, stdin=job.path if job.stdin else None)


def python(job: Job) -> Side:
    code = f"import stream_priors as sp; sp.estimate({job.path!r}, label='y').save('answer.json')"
    return Side("Python", [sys.executable, "-c", code], ours=True, output="answer.json")


def sql(job: Job) -> Side:
    query = f"SELECT label, count FROM scan_priors({sql_text(job.path)}, 'y')"
    return Side("SQL", [PROGRAM, "sql", query, "--format", "csv"], ours=True)
