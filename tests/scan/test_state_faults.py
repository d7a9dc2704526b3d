"""Runs that are killed, interrupted, short of disk or side by side, and state files that must not be used."""

import json
import os
import resource
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from helpers import run_cli
from scan.support import answer, cached_paths, execute, running, wait_until

import stream_priors as sp


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130), (signal.SIGTERM, 130)])
def test_a_stopped_run_resumes(lake, state, tmp_path, stop, status):
    pipe, output = tmp_path / "never-written", tmp_path / "out.json"
    os.mkfifo(pipe)  # it comes last, and holds the run in mid-scan
    output.write_text("old")
    with running("estimate", lake, pipe, "-l", "y", "--state", state, "-o", output) as process:
        wait_until(lambda: len(cached_paths(state)) == 6)
        process.send_signal(stop)
        out, err = process.communicate(timeout=30)
    assert (process.returncode, out, output.read_text()) == (status, "", "old")
    assert err == ("" if stop == signal.SIGKILL else "stream-priors: interrupted\n")
    again = run_cli("estimate", lake, "-", "-l", "y", "--state", state, "--format", "json", input="y\nb\n")
    result = sp.load(json.loads(again.stdout))
    assert (result.scan.files_reused, result.counts) == (6, [60, 22])


def test_a_write_that_was_killed_halfway_is_undone(lake, state):
    sp.estimate(lake, "y", state=state)
    whole = state.read_bytes()
    script = """
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.execute("PRAGMA cache_size = 1")
connection.execute("UPDATE entries SET counts = zeroblob(100000)")
os.kill(os.getpid(), 9)
"""
    subprocess.run([sys.executable, "-c", script, state])
    assert state.read_bytes() != whole
    result = sp.estimate(lake, "y", state=state)
    assert (result.scan.files_reused, result.counts) == (6, [60, 21])


def test_an_interrupt_does_not_wait_for_another_runs_lock(state, tmp_path):
    pipe, last = tmp_path / "a-pipe", tmp_path / "z.csv"
    os.mkfifo(pipe)
    last.write_text("y\na\n")
    with running("estimate", pipe, last, "-l", "y", "--state", state) as process:
        with open(pipe, "w") as writer:  # this returns once the run has opened its state and begun to read
            other = sqlite3.connect(state, isolation_level=None)
            other.execute("BEGIN EXCLUSIVE")
            writer.write("y\nb\n")
        with closing(other):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
            process.terminate()
            assert process.wait(30) == 130


FORKING = """
import os, signal, sqlite3, sys, threading
import stream_priors as sp

lake, state, locked = sys.argv[1:]
for path in state, locked:
    sp.estimate(lake, "y", state=path)
other = sqlite3.connect(locked, isolation_level=None)
other.execute("BEGIN EXCLUSIVE")

def scan(path):
    while True:
        sp.estimate(lake, "y", state=path)

counts = sp.Counts().update(["a"])

def update():
    while True:
        counts.update(["a"])

threading.Thread(target=update, daemon=True).start()
for path in state, locked:
    threading.Thread(target=scan, args=[path], daemon=True).start()
for _ in range(10):
    if os.fork() == 0:
        signal.alarm(20)
        counts.update(["a"])
        os._exit(sp.estimate(lake, "y", state=state).counts != [60, 21])
    if os.wait()[1]:
        os._exit(1)
os._exit(0)
"""


def test_a_fork_while_other_threads_hold_or_wait_for_locks(lake, state, tmp_path):
    assert (
        subprocess.run([sys.executable, "-c", FORKING, lake, state, tmp_path / "locked.db"], timeout=90).returncode == 0
    )


def test_runs_side_by_side_share_a_new_state_file(tmp_path, state):
    lake = tmp_path / "many"
    lake.mkdir()
    for at in range(300):
        (lake / f"{at}.csv").write_text(f"y,z\n{at % 3},{at % 2}\n")
    with ExitStack() as stack:
        runs = [running("estimate", lake, "-l", label, "--state", state, "--format", "json") for label in "yzyz"]
        outputs = [process.communicate(timeout=60) for process in list(map(stack.enter_context, runs))]
    assert [err for _, err in outputs] == [""] * 4
    assert [[c["count"] for c in json.loads(out)["classes"]] for out, _ in outputs] == [[100] * 3, [150] * 2] * 2
    assert [sp.estimate(lake, label, state=state).scan.files_reused for label in "yz"] == [300, 300]


@pytest.mark.parametrize(("room", "warm"), [(0, False), (5000, False), (40_000, False), (40_000, True)])
def test_a_full_disk_fails_the_run_and_keeps_the_state(lake, state, room, warm):
    if warm:
        sp.estimate(lake, "y", state=state)
    big = lake.parent / "big.csv"
    big.write_text("y\n" + "".join(f"label{at}\n" for at in range(5000)))

    def fill():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    run = run_cli("estimate", lake, big, "-l", "y", "--state", state, preexec_fn=fill)
    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr.startswith(f"stream-priors: error: {state}: cannot use the state file")
    result = sp.estimate([lake, big], "y", state=state)
    assert result.scan.files_reused == 6 * warm
    assert answer(result) == answer(sp.estimate([lake, big], "y"))


def foreign(state):
    state.unlink()
    execute(state, "PRAGMA journal_mode = WAL")
    execute(state, "CREATE TABLE files (name)")


def edit(change):
    return lambda state: state.write_bytes(change(state.read_bytes()))


SPOILERS = {
    "text": (edit(lambda _: b"y\na\n"), "not a state file"),
    "another program's database": (foreign, "not a state file"),
    "newer": (lambda state: execute(state, "PRAGMA user_version = 3"), "format 3, from a newer"),
    "truncated": (edit(lambda data: data[: len(data) // 2]), "damaged"),
    "header only": (edit(lambda data: data[:100]), "damaged"),
    "zeroed page": (edit(lambda data: data[:4096] + bytes(4096) + data[8192:]), "damaged"),
    "one count": (edit(lambda data: data.replace(b"\x0a" + bytes(15), b"\x0b" + bytes(15))), "damaged"),
    "no table": (lambda state: execute(state, "DROP TABLE entries"), "damaged"),
    "another recipe": (edit(lambda data: data.replace(b'"label": "y"', b'"label": "n"')), "damaged"),
    "wrong type": (lambda state: execute(state, "UPDATE entries SET counts = 1"), "damaged"),
}


@pytest.mark.parametrize(("spoil", "message"), SPOILERS.values(), ids=SPOILERS)
def test_an_unusable_state_file_is_refused_and_left_untouched(lake, state, spoil, message):
    sp.estimate(lake, "y", state=state)
    spoil(state)
    before = state.read_bytes(), state.stat().st_mtime_ns, sorted(state.parent.iterdir())
    with pytest.raises(sp.DataError, match=f"state.db: .*{message}"):
        sp.estimate(lake, "n", state=state)
    assert (state.read_bytes(), state.stat().st_mtime_ns, sorted(state.parent.iterdir())) == before


def test_no_flipped_bit_gives_a_wrong_result(lake, state):
    right = answer(sp.estimate(lake, "y", state=state))
    whole = state.read_bytes()
    refused = 0
    for at in [at for at, byte in enumerate(whole) if byte or at < 100][::7]:
        damaged = whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]
        state.write_bytes(damaged)
        try:
            assert answer(sp.estimate(lake, "y", state=state)) == right
        except sp.DataError:
            refused += 1
            assert state.read_bytes() == damaged
    assert refused > 100


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("lake", "not a file"),
        ("absent/state.db", "folder .* does not exist"),
        ("lake/state.parquet", "take this name for Parquet"),
        ("", "local file"),
        ("-", "local file"),
        ("s3://lake/state.db", "local file"),
    ],
)
def test_a_path_that_cannot_hold_state(lake, monkeypatch, path, message):
    monkeypatch.chdir(lake.parent)
    before = sorted(lake.parent.rglob("*"))
    with pytest.raises(sp.StreamPriorsError, match=message):
        sp.estimate(lake, "y", state=path)
    assert sorted(lake.parent.rglob("*")) == before
