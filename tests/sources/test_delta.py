import json
import pickle
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from sources.lakes import counts, deletion_vector, files_reused, lay_out, listing, modules_used, parquet, tally

import stream_priors as sp
from stream_priors.errors import DataError, UsageError
from stream_priors.rules.options import make_options
from stream_priors.sources.listing import list_files
from stream_priors.sources.tables.objects import as_source

Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"


def z85(data):
    words = (int.from_bytes(data[at : at + 4].ljust(4, b"\0")) for at in range(0, len(data), 4))
    return "".join(Z85[word // 85**power % 85] for word in words for power in range(4, -1, -1))


def write(path, mode="append", partition_by=None, **columns):
    write_deltalake(path, pa.table(columns), mode=mode, partition_by=partition_by, schema_mode="merge")
    return path


def commit(table, *actions):
    """For what deltalake reads but does not write."""
    version = len(list(table.glob("_delta_log/*.json")))
    lay_out(table, {f"_delta_log/{version:020}.json": "\n".join(map(json.dumps, actions)).encode()})


def create(table, fields, features, keys=(), **settings):
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": features, "writerFeatures": features}
    schema = json.dumps({"type": "struct", "fields": fields})
    metadata = {"id": "1", "format": {"provider": "parquet", "options": {}}, "schemaString": schema}
    commit(
        table, {"protocol": protocol}, {"metaData": metadata | {"partitionColumns": keys, "configuration": settings}}
    )


def field(name, type="string", id=None, **metadata):
    mapped = {"delta.columnMapping.id": id, "delta.columnMapping.physicalName": f"col-{id}"} if id else {}
    return {"name": name, "type": type, "nullable": True, "metadata": mapped | metadata}


def add(table, name, partition=None, **more):
    stats = json.dumps({"numRecords": pq.read_metadata(table / name).num_rows})
    facts = {"size": (table / name).stat().st_size, "modificationTime": 1, "dataChange": True, "stats": stats}
    return {"add": {"path": name, "partitionValues": partition or {}, **facts, **more}}


def vector(table, kind, positions):
    data, frame = deletion_vector(positions)
    described = {"storageType": kind, "sizeInBytes": len(data), "cardinality": len(positions)}
    if kind == "i":
        return described | {"pathOrInlineDv": z85(data)}
    name = "ab/deletion_vector_00010203-0405-0607-0809-0a0b0c0d0e0f.bin"
    before = (table / name).read_bytes() if (table / name).exists() else b"\1"
    lay_out(table, {name: before + frame})
    where = "ab" + z85(bytes(range(16))) if kind == "u" else (table / name).as_uri()
    return described | {"pathOrInlineDv": where, "offset": len(before)}


def with_vector(table, kind="u", positions=(0, 1, 65_535, 65_536, 69_999)):
    lay_out(table, {"a.parquet": parquet(list("abcdefg") * 10_000), "b.parquet": parquet(["h"])})
    create(table, [field("y"), field("k"), field("later")], ["deletionVectors"], ["k"])
    deleting = add(table, "a.parquet", {"k": "1"}, deletionVector=vector(table, kind, positions))
    commit(table, deleting, add(table, "b.parquet", {"k": "2"}))
    return table


def test_only_live_files_count_and_past_versions_can_be_read(tmp_path):
    table = write(tmp_path / "a b%20#é", y=["a", "a"])
    write(table, "overwrite", y=["b"])
    write(table, y=["c"], later=[1])
    assert counts(table) == counts(tmp_path) == counts([str(table), f"{tmp_path}/*"]) == {"b": 1, "c": 1}
    assert counts(table, "Later") == {1: 1, None: 1}
    assert counts(table, as_of="0") == {"a": 2}
    with pytest.raises(DataError, match="latest version, 2"):
        counts(table, as_of="3")
    with pytest.raises(DataError, match="no column 'later'"):
        counts(table, "later", as_of="1")


def test_as_of_a_time_goes_by_the_commits_own_times(tmp_path):
    lay_out(tmp_path, {"a.parquet": parquet(["a"]), "b.parquet": parquet(["b"])})
    write(tmp_path, y=["first"])
    log = tmp_path / "_delta_log" / f"{0:020}.json"
    actions = [line for line in map(json.loads, log.read_text().splitlines()) if "commitInfo" not in line]
    log.unlink()
    for day, changes in enumerate([actions, [add(tmp_path, "a.parquet")], [add(tmp_path, "b.parquet")]], 1):
        commit(
            tmp_path,
            {"commitInfo": {"timestamp": int(datetime(2020, 1, day, tzinfo=UTC).timestamp() * 1000)}},
            *changes,
        )
    assert counts(tmp_path, as_of="2020-01-02") == {"first": 1, "a": 1}
    assert counts(tmp_path, as_of="2020-01-02T00:30:00+01:00") == {"first": 1}
    with pytest.raises(DataError, match=r"before the earliest.*2020-01-01"):
        counts(tmp_path, as_of="2019-12-31")
    with pytest.raises(UsageError, match="neither a version nor a time"):
        counts(tmp_path, as_of="yesterday")


@pytest.mark.parametrize("inside", ["k=1", "*/*.parquet", "**/*.parquet", "../*/k=1/*", "_delta_log/*.parquet"])
def test_a_source_that_reaches_into_a_table_is_refused(tmp_path, inside):
    table = write(tmp_path / "t", partition_by=["k"], y=["a", "b"], k=[1, 2])
    DeltaTable(table).create_checkpoint()
    with pytest.raises(DataError, match="reaches into the Delta table"):
        counts(f"{table}/{inside}")


def test_files_of_a_table_that_a_shell_expanded_are_refused(tmp_path):
    files = list(write(tmp_path, partition_by=["k"], y=["a", "b"], k=[1, 2]).glob("*/*.parquet"))
    with pytest.raises(DataError, match="reaches into"):
        counts(files)
    assert "read alone" in listing(files[0]).warnings[0]


@pytest.mark.parametrize(
    "values",
    [
        ["a/b%20 c", "é", None],
        [1, -2, None],
        [True, False],
        [0.5, 2.0],
        pa.array([0.1], pa.float32()),
        [date(2026, 1, 2)],
        [datetime(2026, 1, 2, 3, 4, 5, 6, UTC), datetime(2026, 1, 2, tzinfo=UTC)],
        [datetime(2026, 1, 2, 3)],
        [Decimal("1.50")],
    ],
    ids=str,
)
def test_a_partition_value_is_the_same_label_as_in_a_file(tmp_path, values):
    write(tmp_path, partition_by=["key"], key=values, y=values)
    assert counts(tmp_path, "key") == counts(tmp_path, "y")


def test_where_skips_partitions_unopened_and_a_lost_file_is_an_error(tmp_path):
    write(tmp_path, partition_by=["k"], y=["a", "b", "c"], k=[1, 2, 3])
    shutil.rmtree(tmp_path / "k=2")
    next(tmp_path.glob("k=3/*")).write_bytes(parquet(["other", "rows"]))
    assert counts(tmp_path, where=["k = 1"]) == {"a": 1}
    for key, message in ((2, "not there now"), (3, "size is not the one")):
        with pytest.raises(DataError, match=message):
            counts(tmp_path, where=[f"k = {key}"])


def test_folders_around_tables_are_columns(tmp_path):
    write(tmp_path / "region=eu", y=["a"])
    write(tmp_path / "region=us", y=["a", "b"])
    assert counts(tmp_path, "region") == {"eu": 1, "us": 2}


@pytest.mark.parametrize("kind", "uip")
def test_deletion_vectors_agree_with_deltalakes_own_scan(tmp_path, kind):
    expected = pa.table(DeltaTable(with_vector(tmp_path, kind)).scan())
    assert expected.num_rows == 69_996
    assert counts(tmp_path) == tally(expected["y"])
    assert counts(tmp_path, "k") == tally(expected["k"])
    assert counts(tmp_path, "k", where=["later = x"], min_rows=0) == {}
    files = listing(tmp_path).files
    assert [file.deletes is None for file in files] == [False, True]
    assert len(pickle.loads(pickle.dumps(files[0])).deletes.parts[0].positions()) == 5


def test_a_new_vector_is_not_answered_from_the_state_file(tmp_path):
    table, state = with_vector(tmp_path / "t", positions=[0]), str(tmp_path / "state.db")
    assert counts(table, state=state)["a"] == 9_999
    old = json.loads((table / f"_delta_log/{1:020}.json").read_text().splitlines()[0])["add"]
    commit(table, {"remove": old}, {"add": old | {"deletionVector": vector(table, "u", [0, 7])}})
    assert counts(table, state=state)["a"] == 9_998


def test_a_damaged_vector_is_an_error(tmp_path):
    (path,) = with_vector(tmp_path).glob("ab/*.bin")
    data = path.read_bytes()
    path.write_bytes(data[:-5] + b"\x7f" + data[-4:])
    with pytest.raises(DataError, match=r"deletion vector.*damaged"):
        counts(tmp_path)


@pytest.mark.parametrize("mode", ["name", "id"])
@pytest.mark.parametrize("deleted", [False, True])
def test_column_mapping_finds_renamed_fields_and_not_dropped_ones(tmp_path, mode, deleted):
    def physical(id, type):
        return pa.field(f"col-{id}" if mode == "name" else f"old{id}", type, metadata={"PARQUET:field_id": str(id)})

    inner = physical(3, pa.string())
    schema = pa.schema([physical(1, pa.string()), physical(2, pa.struct([inner]))])
    rows = [["old"] * 3, [{inner.name: "a"}, None, {inner.name: "b"}]]
    pq.write_table(pa.table(rows, schema=schema), tmp_path / "a.parquet")
    fields = [field("s", {"type": "struct", "fields": [field("y", id=3)]}, 2), field("again", id=4)]
    settings = {"delta.columnMapping.mode": mode, "delta.columnMapping.maxColumnId": "4"}
    create(tmp_path, fields, ["columnMapping", "deletionVectors"], **settings)
    commit(tmp_path, add(tmp_path, "a.parquet", deletionVector=vector(tmp_path, "i", [2]) if deleted else None))
    assert counts(tmp_path, "s.y") == {"a": 1, None: 1} | ({} if deleted else {"b": 1})
    assert counts(tmp_path, "again", min_rows=0) == {None: 3 - deleted}
    with pytest.raises(DataError, match=r"struct.*'s\.y'"):
        counts(tmp_path, "s")


@pytest.mark.parametrize("deleted", [False, True])
def test_floats_widened_to_doubles_are_one_class_with_their_rewritten_copies(tmp_path, deleted):
    changes = {"delta.typeChanges": [{"fromType": "float", "toType": "double"}]}
    create(tmp_path, [field("y", "double", **changes)], ["typeWidening", "deletionVectors"])
    old = pa.table({"y": pa.array([0.1, 0.1], pa.float32())})
    pq.write_table(old, tmp_path / "old.parquet")
    pq.write_table(old.cast(pa.schema({"y": pa.float64()})), tmp_path / "new.parquet")
    deletes = vector(tmp_path, "i", [0]) if deleted else None
    commit(tmp_path, add(tmp_path, "old.parquet", deletionVector=deletes), add(tmp_path, "new.parquet"))
    assert counts(tmp_path) == {0.10000000149011612: 4 - deleted}


def test_what_cannot_be_read_rightly_is_refused_by_name(tmp_path):
    create(tmp_path / "future", [field("y")], ["timeMachine"])
    with pytest.raises(DataError, match=r"(?i)timeMachine"):
        counts(tmp_path / "future")
    pq.write_table(pa.table({"y": ["a"], "v": [{"metadata": b"\1", "value": b"\0"}]}), tmp_path / "a.parquet")
    pairs = {"type": "map", "keyType": "string", "valueType": "string", "valueContainsNull": True}
    create(tmp_path, [field("y"), field("v", "variant"), field("m", pairs)], ["variantType"])
    commit(tmp_path, add(tmp_path, "a.parquet"))
    assert counts(tmp_path) == {"a": 1}
    for name, cause in (("v", "variants"), ("m", "maps")):
        with pytest.raises(DataError, match=cause):
            counts(tmp_path, name)


def test_an_old_library_is_refused(tmp_path, monkeypatch):
    write(tmp_path, y=["a"])
    monkeypatch.setattr("deltalake.__version__", "1.6.6")
    with pytest.raises(DataError, match=r"deltalake 1\.6\.6 is too old"):
        counts(tmp_path)


@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize(
    ("type", "old", "new", "label"),
    [
        ("timestamp", datetime(2026, 1, 2), datetime(2026, 1, 2, tzinfo=UTC), "2026-01-02T00:00:00+00:00"),
        ("timestamp_ntz", date(2026, 1, 2), datetime(2026, 1, 2), "2026-01-02T00:00:00"),
        ("decimal(6,2)", Decimal("-1.5"), Decimal("-1.50"), "-1.50"),
        ("decimal(22,2)", 3, Decimal("3.00"), "3.00"),
        ("double", 3, 3.0, 3.0),
    ],
)
def test_the_table_decides_a_type_whatever_a_file_holds(tmp_path, type, old, new, label, deleted):
    create(tmp_path, [field("y", type)], ["typeWidening", "timestampNtz", "deletionVectors"])
    spark = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"Y": [old] * 2}), tmp_path / "old.parquet", **spark)
    pq.write_table(pa.table({"y": [new]}), tmp_path / "new.parquet")
    commit(tmp_path, add(tmp_path, "old.parquet", deletionVector=vector(tmp_path, "i", [0]) if deleted else None))
    assert repr(counts(tmp_path)) == repr({label: 2 - deleted})
    commit(tmp_path, add(tmp_path, "new.parquet"))
    assert counts(tmp_path) == counts(tmp_path, where=f"y = {label}") == {label: 3 - deleted}


@pytest.mark.parametrize("deleted", [False, True])
def test_fields_in_lists_of_structs_are_found_by_their_exact_names(tmp_path, deleted):
    objects = [[{"id": 1, "sub kind": "x", "kind": "cat"}, {"id": 2, "kind": "dog"}], [{"id": 3, "kind": "cat"}]]
    item = {"type": "struct", "fields": [field("id", "long"), *map(field, ["sub kind", "kind", "subkind"])]}
    lay_out(tmp_path, {"a.parquet": parquet(objects)})
    create(tmp_path, [field("y", {"type": "array", "elementType": item, "containsNull": True})], ["deletionVectors"])
    commit(tmp_path, add(tmp_path, "a.parquet", deletionVector=vector(tmp_path, "i", [1]) if deleted else None))
    assert counts(tmp_path, "y.kind") == {"cat": 2 - deleted, "dog": 1}
    assert counts(tmp_path, "y.subkind", min_rows=0) == {None: 2 - deleted}
    with pytest.raises(DataError, match=r"struct.*'y\.id'"):
        counts(tmp_path)


def test_a_table_may_lack_a_column_that_another_has(tmp_path):
    write(tmp_path / "a", y=["a"])
    write(tmp_path / "b", y=["b"], g=["x"])
    with pytest.raises(DataError, match="no column 'g'"):
        counts(tmp_path, "g")
    assert counts(tmp_path, "g", allow_missing_columns=True) == {"x": 1, None: 1}
    with pytest.raises(DataError, match="no column 'g'"):
        counts(tmp_path / "a", "g", allow_missing_columns=True)


def test_a_damaged_log_is_an_error(tmp_path):
    write(write(tmp_path, y=["a"]), y=["b"])
    log = tmp_path / f"_delta_log/{1:020}.json"
    log.write_bytes(log.read_bytes()[:-40])
    with pytest.raises(DataError, match="Delta log cannot be read"):
        counts(tmp_path)


def test_a_table_in_a_bucket(s3, tmp_path):
    write(write(tmp_path / "t", partition_by=["k"], y=["old"], k=["x"]), "overwrite", ["k"], y=["a"], k=["a b%/c"])
    s3.upload(tmp_path / "t", "in/t 1%")
    s3.upload(with_vector(tmp_path / "v"), "v")
    assert counts("s3://lake/in/t 1%") == counts("s3://lake/in") == {"a": 1}
    assert counts("s3://lake/in/t 1%", as_of="0") == {"old": 1}
    assert counts("s3://lake/v") == counts(tmp_path / "v")
    with pytest.raises(DataError, match="reaches into"):
        counts("s3://lake/in/t 1%/k=x")


def test_a_table_object_is_read_at_its_own_version(tmp_path):
    table = write(write(tmp_path / "a b%20", y=["a"]), y=["b"])
    old, new = DeltaTable(table, version=0), DeltaTable(table)
    assert counts(old) == counts(new, as_of=0) == {"a": 1}
    assert counts(new, state=tmp_path / "state.db") == counts([new, new]) == {"a": 1, "b": 1}
    for sources in ([old, new], [old, table]):
        with pytest.raises(DataError, match="two versions"):
            counts(sources)


def test_a_table_object_brings_its_storage_options(s3, tmp_path, monkeypatch):
    s3.upload(with_vector(tmp_path), "t 1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"{s3.url}/elsewhere")
    options = {"AWS_ENDPOINT_URL": s3.url, "AWS_ALLOW_HTTP": "true", "AWS_S3_ALLOW_UNSAFE_RENAME": "true"}
    table = DeltaTable("s3://lake/t 1", storage_options=options | {"access_key_id": "a", "secret_access_key": "hush"})
    assert counts(table) == counts(tmp_path)
    sent = pickle.dumps(list_files([as_source(table)], make_options("y")).files)
    assert s3.url.encode() in sent
    assert b"hush" not in sent


def test_a_table_in_a_bucket_cannot_point_at_local_files(s3, tmp_path):
    s3.upload(with_vector(tmp_path / "t", "p"), "t")
    with pytest.raises(DataError, match="outside the table's kind of storage"):
        counts("s3://lake/t")


def test_a_table_without_deletes_needs_no_pyarrow(tmp_path):
    assert "pyarrow" not in modules_used(write(tmp_path, y=["a"]))


@pytest.mark.parametrize("remote", [False, True])
def test_state_follows_the_log(s3, tmp_path, remote):
    table, state = tmp_path / "t", tmp_path / "state.db"
    source = "s3://lake/t" if remote else table
    for mode, labels, expected, reused in (
        ("append", ["a", "b"], {"a": 1, "b": 1}, 0),
        ("append", ["b"], {"a": 1, "b": 2}, 1),
        ("overwrite", ["c"], {"c": 1}, 0),
    ):
        s3.upload(write(table, mode, y=labels), "t")
        assert files_reused(source, state) == reused
        assert counts(source, state=state) == expected
    assert counts(source, state=state, as_of=1) == {"a": 1, "b": 2}
    assert all(b"dummy" not in path.read_bytes() for path in tmp_path.glob("state.db*"))


def test_groups_weights_filters_and_lists_skip_deleted_rows(tmp_path):
    rows = parquet([["a", "b"], ["a"], ["b"], ["a"]], g=[1, 1, 2, 3], w=[0.5, -1.0, 2.0, 4.0])
    tags = {"type": "array", "elementType": "string", "containsNull": True}
    fields = [field("y", tags), field("g", "long"), field("w", "double")]
    create(lay_out(tmp_path, {"a.parquet": rows}), fields, ["deletionVectors"])
    commit(tmp_path, add(tmp_path, "a.parquet", deletionVector=vector(tmp_path, "i", [1])))
    groups = sp.estimate(tmp_path, label="y", by="g", weight="w", where="g < 3").to_dict()["groups"]
    found = [[(entry["label"], entry["weight"]) for entry in group["classes"]] for group in groups]
    assert found == [[("a", 0.5), ("b", 0.5)], [("b", 2.0)]]
