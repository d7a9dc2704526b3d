"""How a scan behaves around its counting: stopping, failing and taking files as they come."""

import subprocess
import sys
from concurrent.futures import Future

import numpy as np
import pyarrow as pa
import pytest
from helpers import counts_of, write_parquet

import stream_priors as sp
from stream_priors.readers.opening import open_files
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileTask, ScanControl
from stream_priors.rules.options import make_options
from stream_priors.sources.listing import list_files


def test_an_error_on_a_pipe_does_not_wait_for_its_writer():
    command = [sys.executable, "-m", "stream_priors", "estimate", "-", "--label", "y", "--threads", "2"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0) as program:
        program.stdin.write(b"x,y\n" + b"1,a\n" * 400_000 + b"1,2,3\n" + b"1,a\n" * 300_000)
        assert program.wait(60) == 1
        assert b"line 400002" in program.stderr.read()


def test_a_failed_scan_cancels_the_tasks_that_wait(tmp_path):
    class FirstOnly:
        def submit(self, task):
            futures.append(Future())
            if len(futures) == 3:
                futures[0].set_result(tasks[0]())
            tasks.append(task)
            return futures[-1]

    futures, tasks = [], []
    for part in range(9):
        (tmp_path / f"{part}.parquet").write_text("not Parquet at all")
    with pytest.raises(sp.DataError, match=r"0\.parquet") as _held:
        sp.estimate(tmp_path, label="y", executor=FirstOnly(), threads=2)
    assert [future.cancelled() for future in futures] == [False, True, True]


def test_a_stopped_scan_stops_its_counters(tmp_path):
    options, control = make_options("y"), ScanControl()
    [file] = list_files([str(write_parquet(tmp_path / "t.parquet", {"y": [1]}))], options).files
    control.stop()
    [outcome] = open_files([FileTask(file, Request(options.read), 10, 1, False, control)])
    assert "the scan was stopped" in str(outcome)


def test_a_dictionary_so_large_that_its_ids_are_forgotten_during_the_count():
    codes = np.arange(2_000_000, dtype=np.int32) % 3
    y = pa.DictionaryArray.from_arrays(codes, pa.array(np.arange(2_500_000)))
    assert counts_of(pa.table({"y": y})) == {0: 666_667, 1: 666_667, 2: 666_666}


@pytest.mark.parametrize(
    ("lists", "rule", "expected"),
    [
        ([[2.0, 3.0], [4.0]], "3.0=2.0", {2: 1, 4: 1}),
        ([[2, 3]], "3=2.0", {2: 1}),
        ([[True, False]], "False=True", {True: 1}),
    ],
)
def test_labels_that_a_rule_joins_count_once_in_a_row(lists, rule, expected):
    assert counts_of(pa.table({"y": lists}), map=rule) == expected


def test_a_csv_with_no_rows_need_not_have_the_column(tmp_path):
    (tmp_path / "a.csv").write_text("y\n1\n")
    (tmp_path / "b.csv").write_text("x\n")
    with pytest.warns(sp.StreamPriorsWarning, match=r"b\.csv: skipped: it has no rows"):
        assert sp.estimate(tmp_path, label="y").counts == [1]


def test_a_class_with_a_count_of_zero_stays_in_its_group_when_saved(tmp_path):
    result = sp.estimate(pa.table({"y": ["a", "b"], "g": [1, 1], "n": [1, 0]}), label="y", by="g", count="n")
    result.save(tmp_path / "r.json")
    assert sp.load(tmp_path / "r.json").groups[0].counts == result.groups[0].counts == [1, 0]


def test_groups_that_look_alike_are_pointed_out():
    with pytest.warns(sp.StreamPriorsWarning, match="in column 'g', 'EU', 'eu' look alike, but are separate groups"):
        assert len(sp.estimate(pa.table({"y": [1, 1, 1], "g": ["eu", "EU", None]}), label="y", by="g").groups) == 3


@pytest.mark.parametrize("twin", ["a\0", "\x1b[32ma\x1b[0m"])
def test_labels_that_differ_in_padding_or_colour_codes_are_pointed_out(twin):
    with pytest.warns(sp.StreamPriorsWarning, match="look alike"):
        assert sp.estimate(pa.table({"y": ["a", twin]}), label="y").counts == [1, 1]
