"""Arrow IPC and ORC files."""

import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.orc
import pytest
from helpers import counts_of, write_parquet

import stream_priors as sp
from stream_priors.readers import ipc, tasks

TABLE = pa.table(
    {
        "text": [f"review {row}" for row in range(6000)],
        "Pet": ["cat", "dog", None] * 2000,
        "meta": [{"region": row % 4, "note": "x"} for row in range(6000)],
        "tags": [["p", "q"], [], None, ["q"]] * 1500,
        "w": [row / 7 for row in range(6000)],
    }
)


def write_ipc(table, path, new=pa.ipc.new_stream, rows=1000):
    with new(path, table.schema) as writer:
        writer.write_table(table, rows)


WRITERS = {
    "stream.arrow": write_ipc,
    "file.arrow": lambda table, path: write_ipc(table, path, pa.ipc.new_file),
    "lz4.feather": lambda table, path: pa.feather.write_feather(table, path, chunksize=1000),
    "polars.ipc": lambda table, path: pl.DataFrame(table).write_ipc(path, compression="zstd"),
    "stripes.orc": lambda table, path: pa.orc.write_table(table, path, batch_size=1000, stripe_size=1024),
}


@pytest.fixture(params=WRITERS)
def write(request, tmp_path, monkeypatch):
    def write(table, folder="."):
        path = tmp_path / folder / request.param
        path.parent.mkdir(exist_ok=True)
        WRITERS[request.param](table, path)
        return path

    monkeypatch.setattr(tasks, "SMALLEST_SPLIT", 1000)
    return write


@pytest.mark.parametrize(
    "question",
    [{"label": "pet"}, {"label": "tags", "by": "meta.region"}, {"label": "meta.region", "where": "w > 9", "by": "Pet"}],
)
def test_the_counts_are_those_of_parquet(write, tmp_path, question):
    expected = sp.estimate(write_parquet(tmp_path / "a.parquet", TABLE), **question)
    assert sp.estimate(write(TABLE), **question).to_arrow().to_pylist() == expected.to_arrow().to_pylist()


def test_weights_are_the_same_for_any_threads(write):
    one, three = (sp.estimate(write(TABLE), "Pet", weight="w", threads=threads).weights for threads in (1, 3))
    assert one == three == pytest.approx([sum(range(first, 6000, 3)) / 7 for first in (0, 1)])


def test_a_bad_row_is_numbered_from_the_start(write):
    with pytest.raises(sp.DataError, match="row 5001: "):
        sp.estimate(write(pa.table({"y": [1] * 6000, "w": [1] * 5000 + [-1] * 1000})), "y", weight="w", threads=3)


def test_a_label_from_the_folders_and_a_file_with_no_rows(write, tmp_path):
    write(TABLE, "y=a"), write(TABLE[:5], "y=b"), write(TABLE[:0], "y=c")
    assert counts_of(tmp_path) == {"a": 6000, "b": 5}


def test_a_wrong_column_and_a_cut_file(write):
    path = write(TABLE)
    with pytest.raises(sp.DataError, match="did you mean 'tags'"):
        sp.estimate(path, "tag")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(sp.DataError, match=rf"{path.name}: not a sound (Arrow|ORC) file"):
        sp.estimate(path, "Pet")


def test_splits_can_be_read_in_another_process(tmp_path):
    write_ipc(pa.table({"y": np.arange(3_000_000) % 2}), tmp_path / "a.arrow", pa.ipc.new_file, 1 << 16)
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert counts_of(tmp_path / "a.arrow", executor=executor) == {0: 1_500_000, 1: 1_500_000}


def test_offsets_that_leave_their_buffer_are_refused(tmp_path):
    write_ipc(pa.table({"y": ["abc", "de"]}), path := tmp_path / "a.arrow")
    sound, wild = (np.array([0, middle, 5], np.int32).tobytes() for middle in (3, 1 << 30))
    path.write_bytes(path.read_bytes().replace(sound, wild))
    with pytest.raises(sp.DataError, match="not a sound Arrow file"):
        sp.estimate(path, "y")


def test_joined_streams_and_an_unfinished_one(tmp_path):
    write_ipc(TABLE, path := tmp_path / "a.arrow")
    path.write_bytes((2 * path.read_bytes())[:-8])
    with pytest.warns(sp.StreamPriorsWarning, match="no end mark"):
        assert sp.estimate(path, "Pet").counts == [4000, 4000]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("new", [pa.ipc.new_stream, pa.ipc.new_file])
def test_a_large_column_that_is_not_asked_for_takes_no_memory(tmp_path, new):
    def peak(width):
        write_ipc(pa.table({"text": pa.repeat("x" * width, 1000), "y": [1] * 1000}), tmp_path / "a.arrow", new)
        code = "import stream_priors as sp; sp.estimate('a.arrow', 'y'); print(open('/proc/self/status').read())"
        status = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
        return int(status.partition("VmHWM:")[2].split()[0]) << 10

    assert peak(60_000) < peak(1) + (20 << 20)


def test_python_ends_only_when_pyarrow_has_let_go_of_its_buffers(tmp_path, monkeypatch):
    write_ipc(TABLE, tmp_path / "a.arrow", pa.ipc.new_file)
    read, held = ipc.MappedFile.read_buffer, []
    monkeypatch.setattr(ipc, "EXIT_WAIT", 10)
    monkeypatch.setattr(ipc.MappedFile, "read_buffer", lambda *given: held.append(one := read(*given)) or one)
    assert counts_of(tmp_path / "a.arrow", "Pet") == {"cat": 2000, "dog": 2000} and held
    threading.Timer(0.05, held.clear).start()
    ipc.wait_for_pyarrow()
    assert not held


@pytest.mark.parametrize("frequency", ["D", "M", "Y", "Q", "W", "h"])
def test_pandas_periods_count_as_their_text(tmp_path, frequency):
    frame = pd.DataFrame({"y": pd.period_range("1969-12-30", periods=3, freq=frequency).insert(0, pd.NaT), "n": 1})
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_feather(tmp_path / "a.feather")
    texts = list(map(str, frame["y"][1:]))
    for source in frame, pa.table(frame), tmp_path / "a.parquet", tmp_path / "a.feather":
        assert counts_of(source) == dict.fromkeys(texts, 1)
        assert counts_of(source, "n", where=f"y = {texts[0]}") == {1: 1}
