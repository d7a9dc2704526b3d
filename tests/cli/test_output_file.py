"""`-o` writes all of a result or nothing, and never over an input."""

import json
import os
import resource
from pathlib import Path

import pytest
from helpers import run_cli, write_parquet


def estimate(*arguments, **options):
    return run_cli("estimate", *arguments, "-l", "y", **options)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("arguments", "start"),
    [
        ("p.json", b"{"),
        ("p.CSV", b"label,"),
        ("p.parquet", b"PAR1"),
        ("p.txt", b"y  "),
        ("p.anything --format json", b"{"),
    ],
)
def test_the_suffix_gives_the_format(arguments, start):
    run = estimate("pets.csv", "-o", *arguments.split())
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
    assert Path(arguments.split()[0]).read_bytes().startswith(start)


def test_a_file_is_replaced_whole_through_a_link_and_keeps_its_mode():
    real = Path("real.json")
    real.write_text("old")
    real.chmod(0o600)
    Path("link.json").symlink_to(real)
    with real.open() as reader:
        estimate("pets.csv", "-o", "link.json")
        assert reader.read() == "old"
    assert json.loads(real.read_text())["total"] == 10
    assert (Path("link.json").is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)


@pytest.mark.parametrize("name", ["p.json", "p.csv", "p.parquet"])
def test_a_failure_leaves_the_old_file_and_no_draft(name):
    Path(name).write_text("old")
    before = files()
    assert estimate("pets.csv", "-o", name, "--min-rows", 11).returncode == 1
    full = estimate("pets.csv", "-o", name, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (60, 60)))
    assert (full.returncode, full.stderr) == (1, f"stream-priors: error: cannot write {name}: File too large\n")
    assert files() == before


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("pets.csv -o pets.csv", 2, "input of this scan"),
        ("pets.csv -o twin.csv", 2, "input of this scan"),
        ("*.csv -o tomorrow.csv", 2, "input of this scan"),
        ("lake -o lake/day=1/priors.parquet", 2, "input of this scan"),
        ("lake -o lake/priors.csv", 2, "input of this scan"),
        ("lake --state s.json -o s.json", 2, "--state file"),
        ("lake -o p.xlsx", 2, "names no format"),
        ("lake -o http://127.0.0.1:1/p.json", 2, "bucket"),
        ("lake -o lake", 1, "a folder"),
        ("absent.csv -o absent/p.json", 1, "no folder"),
    ],
)
def test_refusals(arguments, status, message):
    write_parquet(Path("lake/day=1/part.parquet"), {"y": ["a"]})
    os.link("pets.csv", "twin.csv")
    before = files()
    run = estimate(*arguments.split())
    assert (run.returncode, run.stdout, files()) == (status, "", before)
    assert message in run.stderr


@pytest.mark.parametrize("name", ["priors.json", "_priors.parquet"])
def test_names_that_a_scan_skips_may_stand_in_the_lake(name):
    write_parquet(Path("lake/part.parquet"), {"y": ["a"]})
    assert [estimate("lake", "-o", f"lake/{name}").returncode for _ in range(2)] == [0, 0]


def test_a_comparison_never_replaces_a_result():
    estimate("pets.csv", "-o", "a.json")
    before = files()
    assert (run_cli("compare", "a.json", "a.json", "-o", "a.json").returncode, files()) == (2, before)


def test_standard_output_by_name_is_appended_to():
    Path("log").write_text("earlier\n")
    with open("log", "a") as log:
        estimate("pets.csv", "--format", "csv", "-o", "/dev/stdout", capture_output=False, stdout=log)
    assert Path("log").read_text().startswith("earlier\nlabel,count")


def test_a_query_never_replaces_a_file_that_it_scans():
    before = files()
    assert (run_cli("sql", "FROM scan_priors('pets.csv', 'y')", "-o", "pets.csv").returncode, files()) == (2, before)
