"""The program as a process: its arguments, exit statuses, streams and imports."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import run_cli, write_parquet

import stream_priors as sp
from stream_priors.cli.arguments import COMMANDS


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "a command is needed"),
        ("estimat", 2, "'estimat' is not a command"),
        ("estimate pets.csv", 2, "--label"),
        ("estimate pets.csv -l y --lable", 2, "--lable"),
        ("estimate pets.csv -l y --alpha -1", 2, "--alpha must be"),
        ("estimate pets.csv -l y --alpha nan", 2, "--alpha needs a number"),
        ("estimate pets.csv -l y --confidence 95", 2, "below 1"),
        ("estimate pets.csv -l y --threads 0", 2, "at least 1"),
        ("estimate pets.csv -l y --top 1.5", 2, "whole number"),
        ("estimate pets.csv -l y --weight w --count w", 2, "not both"),
        ("estimate pets.csv -l y --where region", 2, "--where"),
        ("estimate pets.csv -l y --map cat", 2, "OLD=NEW"),
        ("estimate pets.csv -l y --map a=b --map a=c", 2, "both"),
        ("estimate pets.csv -l y --classes cat,,dog", 2, "empty item"),
        ("estimate pets.csv -l y --classes cat,cat", 2, "twice"),
        ("estimate pets.csv -l y --delimiter ;;", 2, "one ASCII character"),
        ("estimate pets.csv -l y --encoding zip", 2, "unknown"),
        ("compare", 2, "BASELINE"),
        ("estimate absent.csv -l y", 1, "absent.csv"),
        ("estimate pets.csv -l regoin", 1, "region"),
        ("estimate pets.csv -l y --classes cat", 1, "'dog'"),
        ("estimate pets.csv -l y --min-rows 11", 1, "only 10 rows"),
        ("estimate pets.csv -l y --where region=mars", 1, "no row passes"),
        ("estimate pets.csv -l y --missing cat --missing dog", 1, "missing in all 12 rows"),
        ("estimate pets.csv -l y --by region --max-classes 2", 1, "--max-classes"),
        ("merge absent.json", 1, "absent.json"),
        ("merge pets.csv", 1, "pets.csv is not a stream-priors result"),
        ("compare deep.json deep.json", 1, "deep.json: the JSON is nested too deeply"),
    ],
)
def test_a_failure_is_one_line_and_no_result(arguments, status, message):
    Path("deep.json").write_text('{"a":' * 100_000)
    run = run_cli(*arguments.split())
    assert (run.returncode, run.stdout, run.stderr.count("\n")) == (status, "", 1)
    assert run.stderr.startswith("stream-priors: error: ") and message in run.stderr


def test_help_and_version():
    script = Path(sys.executable).with_name("stream-priors")
    assert subprocess.check_output([script, "--version"], text=True) == f"stream-priors {sp.__version__}\n"
    for command in [], *zip(COMMANDS):
        run = run_cli(*command, "--help")
        assert (run.returncode, run.stderr) == (0, "") and "examples:\n  stream-priors " in run.stdout
        assert max(map(len, run.stdout.splitlines())) <= 80


def test_values_and_sources_may_start_with_a_dash():
    Path("-odd.csv").write_text("y\n-1\n-\n-x\n<=50K\n")
    options = "--missing", "-", "--map", "-x=-1", "--map=<=50K=low", "--classes", '-1,"a,b",low', "--format", "json"
    document = json.loads(run_cli("estimate", "-l", "y", *options, "--", "-odd.csv").stdout)
    assert [(entry["label"], entry["count"]) for entry in document["classes"]] == [("-1", 2), ("a,b", 0), ("low", 1)]


@pytest.mark.parametrize("quiet", [[], ["-q"]])
def test_warnings_go_to_stderr_and_into_the_json(quiet):
    run = run_cli("estimate", "-", "-l", "y", "--format", "json", *quiet, input="y\nspam\nSpam\n")
    [warning] = json.loads(run.stdout)["warnings"]
    assert (run.returncode, run.stderr) == (0, "" if quiet else f"stream-priors: warning: {warning}\n")


@pytest.mark.parametrize("format", ["table", "json", "csv", "parquet"])
def test_a_closed_pipe_is_no_error(format):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"capture_output": False, "stdout": writer, "stderr": subprocess.PIPE}
    run = run_cli("estimate", "pets.csv", "-l", "y", "--format", format, **streams)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_or_closed_standard_output_is_an_error():
    with open("/dev/full", "w") as full:
        for streams in {"stdout": full}, {"preexec_fn": lambda: os.close(1)}:
            run = run_cli("estimate", "pets.csv", "-l", "y", capture_output=False, stderr=subprocess.PIPE, **streams)
            assert (run.returncode, run.stderr.count("\n")) == (1, 1) and "standard output" in run.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "pets.csv",
        "pets.csv --by region --weight w --where w>0.5 -o out.json",
        "lake",
        "lake --by day --format csv --state state.db",
    ],
)
def test_a_local_run_loads_no_large_library(arguments):
    write_parquet(Path("lake/day=1/part.parquet"), {"y": ["a", "b", None] * 1000})
    run = run_cli("estimate", *arguments.split(), "-l", "y", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "stream_priors" in loaded
    assert not loaded & {"pyarrow", "numpy", "polars", "duckdb", "pandas", "scipy", "matplotlib", "rich", "obstore"}
    loaded -= {"hashlib"} if "--state" in arguments else set()  # which names the texts that entries share
    # Each of these would add milliseconds to every run.
    assert not loaded & {"asyncio", "concurrent", "dataclasses", "decimal", "hashlib", "inspect", "logging", "orjson"}
    assert not loaded & {"pathlib", "random", "shutil", "statistics", "subprocess", "tempfile", "urllib", "zipfile"}


SIGNAL_IN_AN_IMPORT = """
import signal, sys

def plainly():
    signal.raise_signal({number})

def as_another_error():
    try:
        plainly()
    except KeyboardInterrupt:
        raise ImportError from None

def in_a_finalizer():
    type("Garbage", (), dict(__del__=lambda self: plainly()))()

class Finder:
    def find_spec(name, *_):
        if name == {module!r}:
            sys.meta_path.remove(Finder)
            {how}()

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder)
from stream_priors.cli.main import run
run()
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    ("module", "how"),
    [("stream_priors.errors", "plainly"), ("argparse", "as_another_error"), ("argparse", "in_a_finalizer")],
)
def test_a_signal_while_the_program_loads_gives_130(number, module, how):
    code = SIGNAL_IN_AN_IMPORT.format(number=int(number), module=module, how=how)
    ran = subprocess.run([sys.executable, "-c", code, "--version"], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (130, "")
    assert ran.stderr in ("", "stream-priors: interrupted\n")
