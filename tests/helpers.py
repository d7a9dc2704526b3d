"""Small conveniences that many tests share."""

import os
import subprocess
import sys
import warnings

import pyarrow as pa
import pyarrow.parquet as pq

import stream_priors as sp


def run_cli(*arguments, **options):
    """Runs the program as a process of its own, without what C libraries such as readline add to the environment."""
    command = [sys.executable, "-m", "stream_priors", *map(str, arguments)]
    return subprocess.run(
        command, **{"capture_output": True, "text": True, "timeout": 120, "env": os.environ, **options}
    )


def counts_of(source, label="y", **options):
    """Each label's count, whatever the warnings."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sp.StreamPriorsWarning)
        result = sp.estimate(source, label=label, **options)
    return dict(zip(result.classes, result.counts, strict=True))


def write_parquet(path, columns, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(columns), path, **options)
    return path
