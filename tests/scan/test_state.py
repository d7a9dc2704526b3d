"""What a state file spares a run, and what it forgets."""

import json
import shutil

import pyarrow as pa
import pytest
from helpers import write_parquet
from scan.support import answer, cached_paths, execute, write_days

import stream_priors as sp


def test_only_new_and_changed_files_are_read(lake, state):
    assert sp.estimate(lake, "y", state=state).scan[:3] == (6, 6, 0)
    assert sp.estimate(lake, "y", state=state).scan == (6, 0, 6, 0)
    write_parquet(lake / "day=0" / "part.parquet", {"y": ["c"]})
    write_parquet(lake / "day=9" / "part.parquet", {"y": ["c"]})
    result = sp.estimate(lake, "y", state=state)
    assert (result.scan[:3], result.counts) == ((7, 2, 5), [50, 20, 2])


@pytest.mark.parametrize(
    "change",
    [{"where": "day >= 4"}, {"alpha": 1}, {"classes": "b,a,c"}, {"confidence": 0.5}, {"by": "day"}, {"threads": 1}],
    ids=str,
)
def test_options_that_apply_after_counting_read_nothing(lake, state, change):
    sp.estimate(lake, "y", state=state)
    result = sp.estimate(lake, "y", state=state, **change)
    assert result.scan.files_read == 0
    assert answer(result) == answer(sp.estimate(lake, "y", **change))


def test_counts_that_were_cached_before_a_key_was_used_do_not_hide_a_files_own_column(lake, state):
    write_parquet(lake / "day=3" / "own.parquet", {"y": ["c"], "Day": [9]})
    assert [sp.estimate(lake, "y", state=state).scan.files_read for _ in range(2)][1] == 0
    result = sp.estimate(lake, "y", by="day", state=state)
    assert answer(result) == answer(sp.estimate(lake, "y", by="day"))
    assert len(result.groups) == 7


def test_a_window_keeps_the_days_outside_it(lake, state):
    assert sp.estimate(lake, "y", state=state, where="day < 3").scan.files_read == 3
    assert sp.estimate(lake, "y", state=state, where="day >= 2").scan.files_read == 3
    assert sp.estimate(lake, "y", state=state).scan.files_read == 0


def test_jobs_that_share_a_file_keep_each_others_entries(lake, state, tmp_path):
    jobs = [(lake, "y"), (lake, "n"), (lake / "day=1", "y"), (write_days(tmp_path / "lake2", 2), "y")]
    rounds = [[sp.estimate(*job, state=state).scan.files_read for job in jobs] for _ in range(2)]
    assert rounds == [[6, 6, 0, 2], [0, 0, 0, 0]]


@pytest.mark.parametrize("pattern", ["", "*/*.parquet"])
def test_files_that_are_gone_do_not_pile_up(lake, state, pattern):
    sizes = []
    for day in range(6, 40):
        shutil.move(lake / f"day={day - 6}", lake / f"day={day}")
        sp.estimate(lake / pattern, "y", state=state)
        sizes.append(state.stat().st_size)
    assert cached_paths(state) == sorted(map(str, lake.glob("*/*")))
    assert max(sizes) <= 2 * sizes[0]


def test_entries_expire_only_if_no_run_uses_them(lake, state):
    for label in "y", "n":
        sp.estimate(lake, label, state=state)
    execute(state, "UPDATE entries SET used_on = used_on - 91")
    assert sp.estimate(lake, "y", state=state).scan.files_read == 0
    assert sp.estimate(lake, "n", state=state).scan.files_read == 6
    assert sp.estimate(lake, "y", state=state).scan.files_read == 0


def test_warnings_and_limits_hold_for_cached_files(tmp_path, state):
    path = tmp_path / "odd.csv"
    path.write_text("y,z\na,1\nb,2\nb,2,3\ny,z\nc,1\n")
    with pytest.warns(sp.StreamPriorsWarning):
        first, second = (sp.estimate(path, "y", state=state, skip_bad_rows=True) for _ in range(2))
    assert (second.scan.files_reused, len(second.warnings), second.warnings) == (1, 2, first.warnings)
    with pytest.raises(sp.DataError, match="line 4"):
        sp.estimate(path, "y", state=state)
    with pytest.raises(sp.DataError, match="max_classes="):
        sp.estimate(path, "y", state=state, skip_bad_rows=True, max_classes=2)


@pytest.mark.parametrize(
    "labels",
    [
        pa.array([["a", "b"], [], None]),
        pa.array([1, 2, None], pa.timestamp("ms", "UTC")),
        pa.array([1, 2, None]).cast(pa.decimal128(22, 2)),
        pa.array([0.5, -0.0, float("nan")], pa.float32()),
        pa.array([True, False, None]),
    ],
    ids=lambda labels: str(labels.type),
)
def test_cached_labels_keep_their_types(tmp_path, state, labels):
    path = write_parquet(tmp_path / "data.parquet", {"y": labels, "g": [1, None, 1]})
    first, second = (sp.estimate(path, "y", by="g", state=state) for _ in range(2))
    assert (second.scan.files_reused, answer(second)) == (1, answer(first))


def test_what_files_have_in_common_is_stored_once(tmp_path, state):
    names = [f"a long name for class {at}" for at in range(1_000)]
    features = {"info": {"features": {"y": {"_type": "ClassLabel", "names": names}}}}
    for at in range(100):
        table = pa.table({"y": range(at % 7 + 1)}, metadata={"huggingface": json.dumps(features)})
        write_parquet(tmp_path / "lake" / f"{at}.parquet", table)
    options = {"missing": [f"unknown {at}" for at in range(1_000)], "state": state}
    first, second = (sp.estimate(tmp_path / "lake", "y", **options) for _ in range(2))
    assert (second.scan.files_reused, answer(second)) == (100, answer(first))
    assert len(execute(state, "SELECT id FROM texts")) == 2
    assert state.stat().st_size < 200_000
    shutil.rmtree(tmp_path / "lake")
    sp.estimate(write_days(tmp_path / "other", 1), "y", state=state)
    assert b"unknown" not in str(execute(state, "SELECT text FROM texts")).encode()


def test_a_path_need_not_be_utf8(tmp_path, state):
    (tmp_path / "caf\udce9.csv").write_text("y\na\n")
    assert [sp.estimate(tmp_path, "y", state=state).scan.files_reused for _ in range(2)] == [0, 1]


def test_the_files_before_a_bad_one_stay_cached(lake, state):
    bad = lake / "day=4" / "part.parquet"
    bad.write_bytes(bad.read_bytes()[:-20])
    with pytest.raises(sp.DataError, match="day=4"):
        sp.estimate(lake, "y", state=state)
    bad.unlink()
    assert sp.estimate(lake, "y", state=state).scan[:3] == (5, 1, 4)


def test_objects_in_a_bucket(s3, state):
    s3.put({"t/1.csv": b"y\na\n", "t/2.csv": b"y\nb\n", "t2/1.csv": b"y\nz\n"})
    for source in "s3://lake/t2", "s3://lake/t":
        sp.estimate(source, "y", state=state)
    s3.reset()
    s3.put({"t/1.csv": b"y\nc\n"})
    result = sp.estimate("s3://lake/t", "y", state=state)
    assert (result.classes, result.scan.files_read) == (["c"], 1)
    assert sp.estimate("s3://lake/t", "y", state=state).scan.files_read == 0
    assert cached_paths(state) == ["s3://lake/t/1.csv", "s3://lake/t2/1.csv"]
    assert b"dummy" not in state.read_bytes()


def test_a_delta_table(tmp_path, state):
    from deltalake import DeltaTable, write_deltalake

    table = tmp_path / "table"
    for labels in ["a", "b"], ["b", "c"]:
        write_deltalake(table, pa.table({"y": labels}), mode="append")
    assert sp.estimate(table, "y", state=state).counts == [1, 2, 1]
    assert sp.estimate(table, "y", state=state, as_of=0).scan[:3] == (1, 0, 1)
    DeltaTable(table).delete("y = 'c'")
    result = sp.estimate(table, "y", state=state)
    assert (result.counts, result.scan[:3], len(cached_paths(state))) == ([1, 2], (2, 1, 1), 2)
