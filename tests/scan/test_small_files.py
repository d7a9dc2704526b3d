"""Small Parquet files are counted many at a time. The result, and each error, is that of counting them singly."""

import gc
import json
import os
import random
from collections import Counter

import pyarrow as pa
import pytest
from helpers import write_parquet
from scan.support import answer

import stream_priors as sp
from stream_priors.model.options import Options, ReadSpec
from stream_priors.readers.opening import open_files
from stream_priors.readers.request import Request
from stream_priors.readers.tasks import FileTask, ScanControl
from stream_priors.sources import read_ahead
from stream_priors.sources.listing import list_files

FILES = 200
WRITERS = [
    {},
    {"compression": "zstd", "row_group_size": 3},
    {"compression": "none", "use_dictionary": False},
    {"compression": "gzip", "write_page_checksum": True, "data_page_version": "1.0"},
]


def outcomes(files):
    request = Request(ReadSpec("y"))
    return open_files([FileTask(files[0], request, 100, 1, False, ScanControl(), files[1:])])


def listed(folder):
    return list_files([str(folder)], Options(ReadSpec("y"))).files


def write_alike(folder, count=FILES):
    return [write_parquet(folder / f"{at:03}.parquet", {"y": ["a", "b"], "n": [1, 2]}) for at in range(count)]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Codecs vary from file to file. Now and then so does the schema, or an encoding is one for pyarrow."""
    folder, rng, labels = tmp_path_factory.mktemp("mixed"), random.Random(0), Counter()
    for at in range(FILES):
        y = rng.choices(["a", "b", "c", None], k=rng.choice([0, 1, 10, 10, 3_000 if at % 9 == 0 else 5]))
        labels.update(y)
        columns = {
            "y": pa.array(y, pa.string()),
            "g": pa.array(rng.choices([1, 2], k=len(y)), pa.int32() if at % 41 else pa.int64()),
            "w": pa.array([rng.random() for _ in y], pa.float64()),
            "tags": pa.array([[label, "z"] if label else None for label in y], pa.list_(pa.string())),
        }
        odd = {"use_dictionary": False, "column_encoding": {"y": "DELTA_BYTE_ARRAY"}}
        options = odd if at % 67 == 50 else rng.choice(WRITERS if len(y) < 100 else WRITERS[2:])
        write_parquet(folder / f"day={at // 30}" / f"{at:03}.parquet", columns, **options)
    return folder, labels


def test_against_a_plain_count(mixed):
    folder, labels = mixed
    result = sp.estimate(folder, "y", threads=1)
    assert (result.counts, result.missing) == ([labels[label] for label in "abc"], labels[None])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"by": ["day", "g"]},
        {"where": "w < 0.5"},
        {"count": "g"},
        {"weight": "w"},
        {"label": "tags"},
        {"label": "day"},
    ],
    ids=str,
)
def test_together_as_singly(mixed, state, options):
    options = {"label": "y", **options}
    singly = sp.estimate(mixed[0], **options, state=state)
    for threads in 1, 3:
        assert sp.estimate(mixed[0], **options, threads=threads).to_dict() == singly.to_dict()


def test_alike_files_make_one_count_and_leave_no_descriptor_open(tmp_path):
    write_alike(tmp_path, 20)
    before = len(os.listdir("/dev/fd"))
    [counts] = outcomes(listed(tmp_path))
    assert (counts.extra_files, len(os.listdir("/dev/fd"))) == (19, before)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_files_buffers_are_freed_without_the_garbage_collector(tmp_path, state, suffix):
    for path in write_alike(tmp_path / "lake", 50):
        content = b"y\na\n" if suffix == "csv" else path.read_bytes()
        path.rename(path := path.with_suffix(f".{suffix}"))
        path.write_bytes(content)
    sp.estimate(path, "y", state=state)
    gc.collect()
    gc.disable()
    try:
        sp.estimate(tmp_path / "lake", "y", state=state)
        assert gc.collect() < 200
    finally:
        gc.enable()


def test_class_names_that_differ_are_noticed(tmp_path):
    for at in range(FILES):
        names = {"_type": "ClassLabel", "names": ["dog", "cat"] if at == 101 else ["cat", "dog"]}
        metadata = {"huggingface": json.dumps({"info": {"features": {"y": names}}})}
        write_parquet(tmp_path / f"{at:03}.parquet", pa.table({"y": [0, 1]}, metadata=metadata))
    with pytest.raises(sp.DataError, match=r"101\.parquet"):
        sp.estimate(tmp_path, "y", threads=1)


@pytest.mark.parametrize(
    ("change", "message"), [(os.remove, "not there now"), (lambda path: os.utime(path, (1, 1)), "changed while")]
)
def test_a_file_that_changes_after_the_listing(tmp_path, change, message):
    paths, files = write_alike(tmp_path, 20), listed(tmp_path)
    change(paths[7])
    counts, error = outcomes(files)
    assert counts.extra_files == 6
    assert "007.parquet" in str(error)
    assert message in str(error)


@pytest.mark.parametrize(
    ("spoil", "options"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-3]), {}),
        (lambda path: path.write_bytes(b"PAR1" + bytes(20) + path.read_bytes()[24:]), {}),
        (lambda path: write_parquet(path, {"y": ["a", "b"], "n": [1, -2]}), {"count": "n"}),
        (lambda path: write_parquet(path, {"y": ["a", "stray"], "n": [1, 2]}), {"classes": "a,b"}),
    ],
    ids=["footer", "page", "row", "label"],
)
def test_an_error_names_the_right_file(tmp_path, spoil, options):
    spoil(write_alike(tmp_path)[101])
    with pytest.raises(sp.DataError, match=r"101\.parquet"):
        sp.estimate(tmp_path, "y", **options, threads=1)


def test_a_damaged_file_among_others_gives_what_it_gives_alone(tmp_path):
    def outcome(results):
        if isinstance(results[-1], sp.DataError):
            return str(results[-1])
        return sum(sum(tally.amounts()[0]) for counts in results for tally in counts.tallies.values())

    path, rng = write_alike(tmp_path, 3)[1], random.Random(0)
    whole = path.read_bytes()
    for at in rng.sample(range(len(whole)), 200):
        path.write_bytes(whole[:at] + bytes([rng.randrange(256)]) + whole[at + 1 :])
        files = listed(tmp_path)
        alone = outcome(outcomes(files[1:2]))
        assert outcome(outcomes(files)) == (alone if isinstance(alone, str) else alone + 4)


@pytest.mark.skipif(not read_ahead.CAN_ASK, reason="the system takes no hints")
def test_a_cold_disk_is_told_what_comes_and_a_warm_one_is_not(mixed, monkeypatch):
    hints, advise = [], os.posix_fadvise
    monkeypatch.setattr(os, "posix_fadvise", lambda *hint: hints.append(hint) or advise(*hint))
    monkeypatch.setattr(read_ahead, "is_in_memory", lambda *place: True)
    warm = answer(sp.estimate(mixed[0], "y", threads=1))
    assert hints == []
    monkeypatch.setattr(read_ahead, "is_in_memory", lambda *place: False)
    assert answer(sp.estimate(mixed[0], "y", threads=1)) == warm
    assert len(hints) > FILES / 2
