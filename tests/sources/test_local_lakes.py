"""Whole estimates over messy folders."""

import gzip
import json
import resource

import pytest
from helpers import run_cli
from sources.lakes import ONE, counts, lay_out, modules_used, parquet

import stream_priors as sp


def test_leftovers_and_overlapping_globs_are_not_counted_twice(tmp_path):
    lay_out(tmp_path, ["k=1/part-0.parquet", "k=2/part-0.parquet", "_temporary/0/k=1/part-0.parquet"])
    assert counts([tmp_path, f"{tmp_path}/**/*.parquet", f"{tmp_path}/k=1/*"]) == {"a": 2}


def test_a_renamed_column_is_not_filled_with_nulls(tmp_path):
    lay_out(tmp_path, {"a.parquet": parquet(["a"], kind=["x"]), "empty.parquet": parquet([])})
    assert counts(tmp_path, "kind") == {"x": 1}
    lay_out(tmp_path, {"b.parquet": parquet(["a"], type=["x"])})
    with pytest.raises(sp.StreamPriorsError, match=r"b\.parquet: no column 'kind'"):
        counts(tmp_path, "kind")


def test_each_csv_has_its_own_header_and_separator(tmp_path):
    files = {"a.csv": b"y,x\na,1\n", "b.TSV": b"x\ty\n1\tb\n", "c [1].csv.gz": gzip.compress(b"Title\nY;x\nb;1\n")}
    assert counts(lay_out(tmp_path, files)) == {"a": 1, "b": 2}


@pytest.mark.parametrize(("name", "data"), [("a.parquet", parquet(["a", "b"])), ("a.csv", b"Title\ny;x\na;1\nb;2\n")])
def test_a_partition_key_plays_any_part(tmp_path, name, data):
    lay_out(tmp_path, {f"k={key}/{name}": data for key in ("01", "1", "3", "__HIVE_DEFAULT_PARTITION__")})
    assert counts(tmp_path, "k", missing="01") == {1: 2, 3: 2, None: 4}
    assert counts(tmp_path, where="k = 1") == {"a": 2, "b": 2}
    assert counts(tmp_path, where="k > 0", count="k") == {"a": 5, "b": 5}
    with pytest.warns(sp.StreamPriorsWarning, match="'01', '1' look alike"):
        groups = sp.estimate(tmp_path, label="y", by="k").to_dict()["groups"]
    assert [(group["key"]["k"], group["total"]) for group in groups] == [("01", 2), ("1", 2), ("3", 2), (None, 2)]


def test_where_leaves_other_partitions_unopened(tmp_path):
    assert counts(lay_out(tmp_path, {"k=1/a.parquet": ONE, "k=2/a.parquet": b"broken"}), where="k < 2") == {"a": 1}


def test_a_file_outside_the_partitions_is_an_error(tmp_path):
    with pytest.raises(sp.StreamPriorsError, match=r"b\.parquet: no column 'k'"):
        counts(lay_out(tmp_path, ["k=1/a.parquet", "b.parquet"]), where="k = 1")


@pytest.mark.parametrize(("suffix", "data"), [("parquet", ONE), ("csv", b"y\na\n")], ids=["parquet", "csv"])
def test_more_files_than_may_be_open(tmp_path, suffix, data):
    lay_out(tmp_path, {f"k={at % 100}/{at}.{suffix}": data for at in range(1_000)})
    limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))  # noqa: E731
    done = run_cli("estimate", tmp_path, "-l", "y", "--format", "json", "--threads", 4, preexec_fn=limit)
    assert json.loads(done.stdout)["total"] == 1_000


@pytest.mark.parametrize(("name", "data"), [("a.parquet", ONE), ("a.csv", b"y\na\n")], ids=["parquet", "csv"])
def test_a_local_lake_imports_nothing_heavy(tmp_path, name, data):
    assert not {"obstore", "pyarrow", "numpy", "logging", "decimal"} & modules_used(lay_out(tmp_path, {name: data}))
