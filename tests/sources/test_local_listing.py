import os

import pytest
from sources.lakes import ONE, lay_out, listing, names

import stream_priors as sp
from stream_priors.errors import DataError
from stream_priors.model.files import PartitionValue
from stream_priors.model.options import Options, ReadSpec
from stream_priors.sources.handles import open_bytes
from stream_priors.sources.outputs import would_read
from stream_priors.sources.urls import source_covers

CSV = b"y\na\n"


def test_hidden_names_notes_and_metadata_are_skipped_without_a_word(tmp_path):
    lay_out(tmp_path, ["a.parquet", "_k=v/b.parquet", "_temporary/0/c.parquet", ".staging/d.parquet", "_metadata"])
    lay_out(tmp_path, dict.fromkeys(["_SUCCESS", "README.md", "LICENSE", "info.json", "a.parquet.crc"], b"x"))
    for source in (tmp_path, f"{tmp_path}/*", f"{tmp_path}/**", f"{tmp_path}/**/*.parquet", tmp_path.as_uri()):
        assert names(tmp_path, source) == ["_k=v/b.parquet", "a.parquet"]
        assert listing(source).warnings == []


def test_hidden_names_are_read_when_spelled_out(tmp_path):
    lay_out(tmp_path, ["x/_staging/a.parquet", "x/_b.parquet"])
    assert names(tmp_path, f"{tmp_path}/x/_staging") == ["x/_staging/a.parquet"]
    assert names(tmp_path, f"{tmp_path}/*/_staging/*") == ["x/_staging/a.parquet"]
    assert names(tmp_path, f"{tmp_path}/x/_*.parquet") == ["x/_b.parquet"]


def test_parquet_is_known_by_its_magic_bytes_but_leftovers_are_not_counted(tmp_path):
    lay_out(tmp_path, ["000000_0", "df.parquet.gzip", "part.c000.snappy", "a.parquet.tmp", "a.parquet.bak"])
    lay_out(tmp_path, {"mystery": b"PAR1,y\n"})
    assert names(tmp_path) == ["000000_0", "df.parquet.gzip", "part.c000.snappy"]
    assert all(name in listing(tmp_path).warnings[0] for name in ("a.parquet.tmp", "a.parquet.bak", "mystery"))


def test_a_file_named_outright_is_parquet_by_suffix_or_magic_and_otherwise_csv(tmp_path):
    files = {"a.parquet": b"cut", "b.csv": ONE, "c": ONE, "d.dat": CSV, "e": b"PARENT,y\n"}
    lay_out(tmp_path, files)
    formats = [file.format for file in listing(*(tmp_path / name for name in files)).files]
    assert formats == ["parquet", "parquet", "parquet", "csv", "csv"]


@pytest.mark.parametrize(
    "other", [{"b.csv.gz": CSV}, {"b.jsonl": b"{}"}, {"b.arrow": b"x"}, {"b.avro": b"x"}, {"0_0": b"ORC\x11\x00\x00"}]
)
def test_mixed_formats_need_a_choice(tmp_path, other):
    lay_out(tmp_path, {"a.parquet": ONE, **other})
    with pytest.raises(DataError, match="--input-format"):
        listing(tmp_path)
    assert names(tmp_path, input_format="parquet") == ["a.parquet"]


def test_text_without_a_telling_suffix_is_read_when_asked_for(tmp_path):
    lay_out(tmp_path, {"part-0": CSV, "part-1": CSV, "txt/a.txt": CSV, "txt/README.txt": b"Hello"})
    with pytest.raises(DataError, match="--input-format csv"):
        listing(tmp_path)
    assert names(tmp_path, input_format="csv") == names(tmp_path, f"{tmp_path}/part-*") == ["part-0", "part-1"]
    assert names(tmp_path, f"{tmp_path}/txt/*.txt") == ["txt/a.txt"]


def test_several_splits_need_a_glob(tmp_path):
    lay_out(tmp_path, ["data/train-00000-of-00001.parquet", "data/test-00000-of-00001.parquet"])
    with pytest.raises(DataError, match=r"'test', 'train'.*data/train-\*"):
        listing(tmp_path)
    assert len(names(tmp_path, f"{tmp_path}/data/train-*")) == 1
    assert len(names(tmp_path, f"{tmp_path}/data/*")) == 2


@pytest.mark.parametrize("files", [["train.parquet", "test.parquet"], ["train/0.parquet", "test/0.parquet"]])
def test_other_signs_of_splits_get_a_warning(tmp_path, files):
    assert "counted together" in str(listing(lay_out(tmp_path, files)).warnings[0])


def test_an_empty_file_is_skipped_with_a_warning(tmp_path):
    lay_out(tmp_path, {"a.parquet": ONE, "b.parquet": b""})
    assert names(tmp_path) == ["a.parquet"]
    assert "b.parquet" in listing(tmp_path).warnings[0]
    with pytest.raises(DataError, match=r"b\.parquet' is empty"):
        listing(tmp_path / "b.parquet")


def test_min_rows_0_allows_a_shard_that_spark_left_with_no_bytes(tmp_path):
    lay_out(tmp_path, {"part-00000.json": b"", "_SUCCESS": b""})
    with pytest.warns(sp.StreamPriorsWarning, match="empty"):
        assert sp.estimate(tmp_path, label="y", by="g", min_rows=0).total == 0


@pytest.mark.parametrize("source", ["absent.csv", "*.csv", "absent/*.parquet", "notes"])
def test_a_source_that_matches_nothing_is_an_error(tmp_path, source):
    lay_out(tmp_path, ["a.parquet", "notes/README.md"])
    with pytest.raises(DataError, match=source.partition("/")[0].strip("*")):
        listing(tmp_path / "a.parquet", tmp_path / source)


def test_a_path_that_exists_is_not_a_glob(tmp_path):
    lay_out(tmp_path, ["d[1]/a[1].parquet", "d[1]/a1.parquet", "d1/a1.parquet"])
    assert names(tmp_path, tmp_path / "d[1]/a[1].parquet") == ["d[1]/a[1].parquet"]
    assert names(tmp_path, tmp_path / "d[1]/*") == ["d[1]/a1.parquet", "d[1]/a[1].parquet"]
    assert names(tmp_path, tmp_path / "d[0-9]/") == ["d1/a1.parquet"]


def test_a_glob_that_ends_in_a_slash_matches_only_folders(tmp_path):
    lay_out(tmp_path, ["a.parquet", "b/c.parquet"])
    assert names(tmp_path, f"{tmp_path}/*/") == names(tmp_path, f"{tmp_path}/*//*") == ["b/c.parquet"]


def test_a_file_reached_twice_is_listed_once_whatever_the_order(tmp_path):
    lake = lay_out(tmp_path / "lake", ["k=1/a.parquet"])
    lay_out(tmp_path, ["outside.parquet"])
    (lake / "latest").symlink_to("k=1")
    (lake / "k=1/loop").symlink_to("..")
    (lake / "up").symlink_to("..")
    (lake / "self").symlink_to("self")
    (lake / "a-link.parquet").symlink_to("k=1/a.parquet")
    os.link(lake / "k=1/a.parquet", lake / "k=1/hard.parquet")
    sources = [lake, lake / "latest", f"{lake}/**/*.parquet", lake / "k=1/../k=1/a.parquet"]
    for ordered in (sources, sources[::-1]):
        (file,) = listing(*ordered, by=["k"]).files
        assert (file.path, file.partition) == (
            f"{lake}/k=1/a.parquet",
            (("k", PartitionValue("k", "1", is_from_path=True)),),
        )


def test_one_file_in_two_partitions_is_ambiguous(tmp_path):
    lay_out(tmp_path, ["k=1/a.parquet"])
    (tmp_path / "k=2").symlink_to("k=1")
    with pytest.raises(DataError, match="different values of 'k'"):
        listing(tmp_path, by=["k"])


def test_a_broken_link_to_data_is_an_error(tmp_path):
    (lay_out(tmp_path, ["a.parquet"]) / "b.parquet").symlink_to("gone")
    with pytest.raises(DataError, match=r"b\.parquet: No such file"):
        listing(tmp_path)


@pytest.mark.parametrize(
    ("folder", "text"),
    [
        ("k=01", "01"),
        ("k=a%2Fb%3D%2520+", "a/b=%20+"),
        ("k=%20x%20", "x"),
        ("k=", None),
        ("k=__HIVE_DEFAULT_PARTITION__", None),
        ("k=1/k=2", "2"),
        ("K=caf%C3%A9", "café"),
    ],
)
def test_partition_folders_are_columns_in_the_source_and_below_it(tmp_path, folder, text):
    lay_out(tmp_path, [f"other=1/{folder}/a.parquet"])
    for source in (tmp_path, tmp_path / "other=1" / folder, tmp_path / "other=1" / folder / "a.parquet"):
        assert listing(source, by=["k"]).files[0].partition == (
            ("k", PartitionValue(folder[0], text, is_from_path=True)),
        )


def test_a_partition_value_must_be_utf8(tmp_path):
    with pytest.raises(DataError, match="not UTF-8"):
        listing(lay_out(tmp_path, ["y=%E9/a.parquet"]))


@pytest.mark.parametrize(("marker", "format"), [(".hoodie/hoodie.properties", "Hudi"), ("schema/schema-0", "Paimon")])
def test_other_table_formats_are_refused_by_name(tmp_path, marker, format):
    lay_out(tmp_path, [f"t/{marker}", "t/p/a.parquet"])
    for source in (tmp_path, tmp_path / "t", tmp_path / "t/p", tmp_path / "*/*/*.parquet"):
        with pytest.raises(DataError, match=format):
            listing(source)


def test_as_of_needs_a_table(tmp_path):
    with pytest.raises(DataError, match="not a Delta or Iceberg table"):
        listing(lay_out(tmp_path, ["a.parquet"]), as_of="1")


def test_a_rewrite_of_the_same_size_and_mtime_is_noticed(tmp_path):
    path = lay_out(tmp_path, {"a.csv": CSV}) / "a.csv"
    (file,), before = listing(path).files, path.stat()
    source = open_bytes(file)
    source.check_unchanged()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(b"y\nb\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(DataError, match="changed while"):
        source.check_unchanged()
    source.close()
    assert listing(path).files[0].version != file.version


@pytest.mark.parametrize(
    ("source", "output", "input_format", "expected"),
    [
        ("lake", "lake/out.parquet", None, True),
        ("lake", "lake/new/k=2/out.parquet", None, True),
        ("lake", "lake/out.csv", None, True),
        ("lake", "lake/out.csv", "parquet", False),
        ("lake", "lake/out", None, True),
        ("lake", "lake/out.json", None, False),
        ("lake", "lake/state.db", None, False),
        ("lake", "lake/_out/out.parquet", None, False),
        ("lake", "lake2/out.parquet", None, False),
        ("lake", "elsewhere/out.parquet", None, True),
        ("lake", "alias.json", None, True),
        ("lake/*.parquet", "lake/out.parquet", None, True),
        ("lake/a*.parquet", "lake/out.parquet", None, False),
        ("lake/a.parquet", "lake/../lake/a.parquet", None, True),
        ("lake/a.parquet", "lake/b.parquet", None, False),
        ("table", "table/_delta_log/1.json", None, True),
        ("table", "table/out.json", None, False),
    ],
)
def test_an_output_that_would_be_input_is_known(tmp_path, monkeypatch, source, output, input_format, expected):
    monkeypatch.chdir(lay_out(tmp_path, ["lake/a.parquet", "elsewhere/b.parquet", "table/_delta_log/0.json"]))
    os.symlink("../elsewhere", "lake/linked")
    os.symlink("lake/a.parquet", "alias.json")
    assert would_read(output, [source], Options(ReadSpec("y"), input_format=input_format)) is expected


@pytest.mark.parametrize(
    ("source", "covers"),
    [
        ("s3://b/lake", True),
        ("s3://b/lake/k=*/", True),
        ("s3://b/**/*.csv", True),
        ("s3://b/lake/k=[1]", True),
        ("s3://b/la", False),
        ("s3://b/lake/*.csv", False),
    ],
)
def test_a_star_in_a_url_stays_within_one_folder(source, covers):
    assert source_covers(source, "s3://b/lake/k=[1]/a.csv") == covers
