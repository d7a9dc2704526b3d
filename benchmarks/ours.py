"""A job as stream-priors is asked it, through each of its three doors."""

import sys
from pathlib import Path

from benchmarks.job import Job, Side, sql_text

PROGRAM = str(Path(sys.executable).with_name("stream-priors"))


def cli(job: Job, *extra: str, name: str = "CLI") -> Side:
    command = [PROGRAM, "estimate", "-" if job.stdin else job.path, "--label", "y", "--format", "json", *extra]
    for option, value in ("--by", job.by), ("--weight", job.weight), ("--where", " ".join(job.where or ())):
        if value:
            command += [option, value]
    return Side(name, command, ours=True, stdin=job.path if job.stdin else None)


def python(job: Job) -> Side:
    options = {"by": job.keys[:-1], "weight": job.weight, "where": job.where and [" ".join(job.where)]}
    given = {name: value for name, value in options.items() if value}
    code = f"import stream_priors as sp; sp.estimate({job.path!r}, label='y', **{given}).save('answer.json')"
    return Side("Python", [sys.executable, "-c", code], ours=True, output="answer.json")


def scan_query(job: Job) -> str:
    arguments = [sql_text(job.path), "'y'"]
    if job.by:
        arguments.append(f"group_by := [{sql_text(job.by)}]")
    if job.where:
        arguments.append(f"filters := [{sql_text(' '.join(job.where))}]")
    return f"SELECT {', '.join([*job.keys[:-1], 'label'])}, count FROM scan_priors({', '.join(arguments)})"


def sql(job: Job) -> Side:
    return Side("SQL", [PROGRAM, "sql", scan_query(job), "--format", "csv"], ours=True)


DOORS = {"CLI": cli, "Python": python, "SQL": sql}
