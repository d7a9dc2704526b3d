"""Folders whose writers list their files, and folders of splits and shards."""

import gzip
import json
import shutil
from urllib.parse import quote

import pytest
from sources.lakes import ONE, counts, lay_out, listing, names, parquet

import stream_priors as sp
from stream_priors.errors import DataError


def batch(*files, root="hdfs://old/run=1/sink"):
    entries = ({"path": f"{root}/{quote(file, '/=')}", "size": len(ONE), "action": "add"} for file in files)
    return "\n".join(["v1", *map(json.dumps, entries)]).encode()


@pytest.fixture
def sink(tmp_path):
    first, second, third = "k=1/part-0.parquet", "k=a b%3A/part-0.parquet", "k=1/part-1.parquet"
    log = {"8": batch("k=1/expired.parquet"), "9.compact": batch(first, second), "10": batch(third), ".11.tmp": b"v"}
    lay_out(tmp_path / "sink/_spark_metadata", log)
    return lay_out(tmp_path / "sink", [first, second, third, "k=1/part-2.parquet", "k=2/part-0.parquet"])


def test_a_moved_sink_counts_only_committed_files_however_it_is_reached(sink, s3):
    s3.upload(sink, "sink")
    for source in (sink, sink.parent, f"{sink}/*/*.parquet", "s3://lake/sink", "s3://lake"):
        assert counts(source, "k", map={"1": "one"}) == {"one": 2, "a b:": 1}
    assert counts(sink / "k=1") == counts("s3://lake/sink/k=1") == {"a": 2}
    with pytest.warns(sp.StreamPriorsWarning, match="part-2.parquet'.*not among"):
        assert counts(list(sink.glob("*/*.parquet"))) == {"a": 3}
    assert counts(sink / "k=1/part-2.parquet") == {"a": 1}


def test_a_sink_that_lost_a_file_or_a_batch_is_an_error(sink):
    shutil.rmtree(sink / "k=a b%3A")
    assert counts(sink, where="k = 1") == {"a": 2}
    with pytest.raises(DataError, match="not there now"):
        counts(sink)
    lay_out(sink, {"_spark_metadata/12": batch()})
    with pytest.raises(DataError, match="lacks batch 11"):
        counts(sink)
    lay_out(sink, {"_spark_metadata/11": batch("a.parquet")[:-5]})
    with pytest.raises(DataError, match="11 is damaged"):
        counts(sink)


def test_a_sink_that_spark_wrote(spark, tmp_path):
    lay_out(tmp_path / "in", {f"{at}.parquet": parquet(["a", "b"], k=["x y:%", str(at)]) for at in range(3)})
    spark.conf.set("spark.sql.streaming.fileSink.log.compactInterval", 2)
    rows = spark.readStream.schema("y string, k string").option("maxFilesPerTrigger", 1).parquet(str(tmp_path / "in"))
    stream = rows.writeStream.partitionBy("k").option("checkpointLocation", str(tmp_path / "checkpoint"))
    stream.trigger(availableNow=True).start(str(tmp_path / "out")).awaitTermination()
    sink = lay_out(shutil.move(tmp_path / "out", tmp_path / "moved"), ["k=0/part-00000-orphan.parquet"])
    assert (sink / "_spark_metadata/1.compact").exists()
    assert counts(sink, where="k = x y:%") == {"a": 3}
    assert counts(sink) == {"a": 3, "b": 3}


def shards(*numbers, folder="", split="train"):
    return [f"{folder}{split}-{at:05}-of-{total:05}.parquet" for at, total in numbers]


@pytest.mark.parametrize(
    "files",
    [
        shards((0, 2), (1, 2)),
        shards((1, 2), (2, 2)),
        ["year-2025-of-2030.parquet"],
        shards((0, 1), folder="a/") + shards((0, 2), (1, 2), folder="b/"),
        shards((0, 2), folder="a/") + shards((1, 2), folder="b/"),
        [f"train-0000{at}-of-00002-{at:016x}.parquet" for at in range(2)],
    ],
)
def test_whole_sets_of_shards_are_read(tmp_path, files):
    assert names(lay_out(tmp_path, files)) == files


@pytest.mark.parametrize(
    ("files", "message", "can_glob"),
    [
        (shards((0, 3), (2, 3)), "lacks the shard 'train-00001-of-00003'", True),
        (shards((0, 2), (1, 2), folder="a/") + shards((1, 2), folder="b/"), "b/ lacks the shard 'train-00000", True),
        (shards((0, 1), (1, 2)), "more than one set", False),
        ([f"train-00000-of-00001-{at:016x}.parquet" for at in range(2)], "more than one set", False),
    ],
)
def test_absent_and_stale_shards_are_refused(tmp_path, files, message, can_glob):
    with pytest.raises(DataError, match=message):
        listing(lay_out(tmp_path, files))
    if can_glob:
        assert names(tmp_path, f"{tmp_path}/**/train-*") == files
    else:
        with pytest.raises(DataError, match=message):
            listing(f"{tmp_path}/train-*")


@pytest.mark.parametrize(
    "splits",
    [
        {f"data/{split}-00000-of-00001.parquet": split for split in ("train", "test_matched", "unsupervised")},
        {"my-train.parquet": "train", "dev.v2.parquet": "dev", "test1.parquet": "test"},
        {"train/a.parquet": "train", "en/test/x-00000-of-00001.parquet": "test", "extra/0000.parquet": "extra"},
        {"split=b/train.parquet": "b"},
    ],
)
def test_the_split_is_taken_from_names(tmp_path, splits):
    lay_out(tmp_path, {name: parquet([split]) for name, split in splits.items()})
    groups = sp.estimate(tmp_path, "y", by="split").to_dict()["groups"]
    assert [(one["key"]["split"], one["classes"][0]["label"]) for one in groups] == sorted(
        (split, split) for split in splits.values()
    )
    assert counts(tmp_path, "split") == dict.fromkeys(splits.values(), 1)
    assert counts(tmp_path, where=f"split = {min(splits.values())}") == {min(splits.values()): 1}


def test_a_column_called_split_wins_over_names(tmp_path):
    files = {
        "train.parquet": parquet(["a", "b"], split=["train", "val"]),
        "test.parquet": parquet(["c"], split=["test"]),
    }
    assert counts(lay_out(tmp_path, files), where="split != train") == {"b": 1, "c": 1}
    assert counts(tmp_path, where="split = val") == {"b": 1}


def test_folders_above_the_source_name_no_split(tmp_path):
    with pytest.raises(DataError, match="no column 'split'"):
        counts(lay_out(tmp_path / "dev/contest", ["latest.parquet"]), "split")


def test_a_saved_dataset_is_read_through_its_state(tmp_path):
    datasets = pytest.importorskip("datasets")
    rows = datasets.Dataset.from_dict({"y": list("aaab")})
    datasets.DatasetDict(stale=rows, train=rows).save_to_disk(tmp_path, num_shards={"stale": 1, "train": 3})
    datasets.DatasetDict(train=rows.select([0, 3]), held=rows.select([1])).save_to_disk(tmp_path)
    datasets.load_from_disk(tmp_path / "train").map(lambda row: {"y": "mapped"})
    assert list(tmp_path.glob("train/cache-*.arrow"))
    assert counts(tmp_path, "split") == {"train": 2, "held": 1}
    assert counts(tmp_path / "train") == counts(f"{tmp_path}/train/*.arrow") == {"a": 1, "b": 1}
    with pytest.raises(DataError, match=r"several splits \('held', 'train'\)"):
        counts(tmp_path)
    state = tmp_path / "train/state.json"
    state.write_text(json.dumps(json.loads(state.read_text()) | {"_indices_data_files": [{"filename": "i.arrow"}]}))
    with pytest.raises(DataError, match="saved with indices"):
        counts(tmp_path / "train")


def test_json_below_a_folder_is_data_by_its_name_or_its_first_lines(tmp_path, s3):
    row = b'{"y": "a", "text": "%s"}\r\n' % (b"x" * 9000)
    data = {"a.json": row * 2, "b.json.gz": gzip.compress(row * 2), "part-0.json": row}
    lay_out(tmp_path, data | {"info.json": b'{\n"y": 1\n}', "list.json": b"[{},\n{}]", "one.json": row})
    s3.upload(tmp_path, "j")
    assert names(tmp_path) == names("s3://lake/j") == list(data)
    assert "one.json" in listing(tmp_path).warnings[0]
    assert names(tmp_path, f"{tmp_path}/o*.json") == ["one.json"]
    with pytest.raises(DataError, match="parquet or --input-format jsonl"):
        listing(lay_out(tmp_path, ["c.parquet"]))


def test_sidecars_are_not_text_data(tmp_path):
    files = ["a.csv", "a.csv.1", "a.csv.metadata", "a.csv.sig", "unload_manifest"]
    assert names(lay_out(tmp_path, dict.fromkeys(files, b"y\na\n")), input_format="csv") == ["a.csv", "a.csv.1"]
