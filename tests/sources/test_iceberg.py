import json
import shutil
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg import manifest as m
from pyiceberg.avro.file import AvroOutputFile
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import BucketTransform, DayTransform
from pyiceberg.typedef import Record
from pyiceberg.types import DoubleType, StringType
from sources.lakes import counts, deletion_vector, files_reused, listing, modules_used, tally

from stream_priors.errors import DataError


@pytest.fixture
def catalog(tmp_path):
    with SqlCatalog("test", uri="sqlite:///:memory:", warehouse=f"file://{tmp_path}") as catalog:
        catalog.create_namespace("db")
        yield catalog


@pytest.fixture
def root(tmp_path):
    return tmp_path / "db/t"


def create(catalog, key=None, transform="identity", **columns):
    rows = pa.table(columns)
    table = catalog.create_table("db.t", rows.schema)
    if key:
        with table.update_spec() as spec:
            spec.add_field(key, transform)
    table.append(rows)
    return table


def data_paths(table):
    return sorted(task.file.file_path for task in table.scan().plan_files())


class DeleteManifest(m.ManifestWriterV2):
    def content(self):
        return m.ManifestContent.DELETES

    @property
    def _meta(self):
        return super()._meta | {"content": "deletes"}


class VectorManifest(DeleteManifest):
    version = 3

    def new_writer(self):
        schema = self._with_partition(3)
        return AvroOutputFile(self._output_file, schema, "manifest_entry", schema, self._meta)


def attach(table, path, content=m.DataFileContent.POSITION_DELETES, format=m.FileFormat.PARQUET, **vector):
    """Adds a delete file to the current snapshot, which pyiceberg reads but does not write."""
    snapshot = table.current_snapshot()
    facts = {"file_path": f"file://{path}", "file_format": format, "file_size_in_bytes": path.stat().st_size}
    file = m.DataFile.from_args(3, content=content, partition=Record(), record_count=1, **facts, **vector)
    output = table.io.new_output(f"{table.location()}/metadata/{uuid.uuid4()}-m1.avro")
    manifest = VectorManifest if vector else DeleteManifest
    with manifest(table.spec(), table.schema(), output, snapshot.snapshot_id, "null") as writer:
        writer.add(m.ManifestEntry.from_args(status=m.ManifestEntryStatus.ADDED, data_file=file))
    manifests = [*snapshot.manifests(table.io), writer.to_manifest_file()]
    output = table.io.new_output(snapshot.manifest_list)
    with m.write_manifest_list(2, output, snapshot.snapshot_id, None, snapshot.sequence_number, "null") as writer:
        writer.add_manifests(manifests)


def delete_positions(table, root, positions):
    rows = [{"file_path": path, "pos": at} for path in positions for at in positions[path]]
    pq.write_table(pa.Table.from_pylist(rows), root / "data/deletes.parquet")
    attach(table, root / "data/deletes.parquet")


def write_puffin(root, target, frame, rows):
    blob = {"type": "deletion-vector-v1", "fields": [], "snapshot-id": -1, "sequence-number": -1, "offset": 4}
    blob |= {"length": len(frame), "properties": {"referenced-data-file": target, "cardinality": str(rows)}}
    footer = json.dumps({"blobs": [blob]}).encode()
    path = root / "data/deletes.puffin"
    path.write_bytes(b"PFA1" + frame + b"PFA1" + footer + len(footer).to_bytes(4, "little") + b"\0\0\0\0PFA1")
    return path


def test_only_live_files_count_and_past_snapshots_can_be_read(catalog, root):
    table = create(catalog, y=["a", "a"])
    first, old_metadata = table.current_snapshot(), table.metadata_location
    table.manage_snapshots().create_tag(first.snapshot_id, "release").commit()
    table.overwrite(pa.table({"y": ["b"]}))
    assert counts(root) == counts(root.parent) == counts(table.metadata_location) == {"b": 1}
    moment = datetime.fromtimestamp((first.timestamp_ms + 0.5) / 1000, UTC).isoformat()
    for as_of in (str(first.snapshot_id), moment, "release"):
        assert counts(root, as_of=as_of) == counts(old_metadata) == {"a": 2}
    for as_of, message in (("2001-01-01", "before the earliest"), ("7", "no snapshot 7")):
        with pytest.raises(DataError, match=message):
            counts(root, as_of=as_of)
    for inside in ("data", "data/*.parquet", "**/*.parquet"):
        with pytest.raises(DataError, match="reaches into the Iceberg table"):
            counts(root / inside)


def test_columns_are_matched_by_id(catalog, root):
    table = create(catalog, y=["a", "b"], z=["z", "z"], s=[{"f": 1}, None])
    first = str(table.current_snapshot().snapshot_id)
    table.update_schema().rename_column("y", "label").rename_column("s.f", "g").delete_column("z").commit()
    table.update_schema().add_column("y", StringType()).add_column("z", StringType()).commit()
    table.append(pa.table({"label": ["b"], "y": ["new"], "z": ["new"]}))
    assert counts(root, "label") == {"a": 1, "b": 2}
    assert counts(root, "y") == counts(root, "z") == {"new": 1, None: 2}
    assert counts(root, "s.g") == {1: 1, None: 2}
    assert counts(root, "y", as_of=first) == {"a": 1, "b": 1}


def test_imported_files_without_ids_follow_the_name_mapping(catalog, root, tmp_path):
    table = catalog.create_table("db.t", pa.schema({"y": pa.string()}))
    for name in ("y", "label"):
        pq.write_table(pa.table({name: ["a"]}), tmp_path / f"{name}.parquet")
    table.add_files([str(tmp_path / "y.parquet")])
    assert counts(root) == {"a": 1}
    with pytest.raises(DataError, match="reached in two ways"):
        counts(tmp_path)
    table.update_schema().rename_column("y", "label").commit()
    table.add_files([str(tmp_path / "label.parquet")])
    assert counts(root, "label") == {"a": 2}


@pytest.mark.parametrize("deleted", [False, True])
def test_an_added_columns_default_fills_older_files(catalog, root, deleted):
    table = create(catalog, y=["a", "b"])
    if deleted:
        delete_positions(table, root, {data_paths(table)[0]: [0]})
    path = Path(table.metadata_location.removeprefix("file://"))
    metadata = json.loads(path.read_text())
    metadata["schemas"][0]["fields"].append(
        {"id": 2, "name": "n", "type": "int", "required": True, "initial-default": 7}
    )
    path.write_text(json.dumps(metadata))
    assert counts(root, "n") == {7: 2 - deleted}


@pytest.mark.parametrize(
    "value",
    [
        "a/b c",
        -1,
        True,
        date(2026, 1, 2),
        time(1, 2, 3),
        datetime(2026, 1, 2, 3),
        datetime(2026, 1, 2, 3, 4, 5, 6, UTC),
        Decimal("1.50"),
    ],
    ids=str,
)
def test_a_partition_value_is_the_same_label_as_in_a_file(catalog, root, value):
    create(catalog, "k", k=[value, None], y=[value, None])
    assert counts(root, "k") == counts(root, "y")


def test_float_and_double_keys_are_exact_though_pyiceberg_rounds_doubles(catalog, root):
    table = create(catalog, "k", k=pa.array([0.1], pa.float32()), y=[0.1])
    assert counts(root, "k") == {0.1: 1}
    table.update_spec().add_identity("y").commit()
    table.append(pa.table({"k": pa.array([0.1], pa.float32()), "y": [0.1]}))
    assert [task.file.partition[1] for task in table.scan().plan_files() if task.file.spec_id == 2] != [0.1]
    assert counts(root, "y") == {0.1: 2}


@pytest.mark.parametrize("key", [None, "y"])
def test_floats_promoted_to_doubles_count_as_the_table_reads_them(catalog, root, tmp_path, key):
    table = create(
        catalog, key, y=pa.array([0.1, 0.5], pa.float32()), tags=pa.array([[0.1], [0.5]], pa.list_(pa.float32()))
    )
    before = table.current_snapshot().snapshot_id
    assert counts(root, state=tmp_path / "state.db") == {0.1: 1, 0.5: 1}
    table.update_schema().update_column("y", DoubleType()).update_column("tags.element", DoubleType()).commit()
    widened = 0.10000000149011612
    table.append(pa.table({"y": [widened, 0.1], "tags": [[widened], [0.1]]}))
    expected = {0.1: 1, widened: 2, 0.5: 1}
    assert sorted(table.scan().to_arrow()["y"].to_pylist()) == [0.1, widened, widened, 0.5]
    assert counts(root) == counts(root, "tags", lists="set") == counts(root, state=tmp_path / "state.db") == expected
    assert counts(root, where="y > 0.1") == {widened: 2, 0.5: 1}
    assert counts(root, as_of=str(before)) == {0.1: 1, 0.5: 1}


def test_files_from_before_a_column_became_a_key_are_read(catalog, root):
    table = create(catalog, y=["a", "b"])
    table.update_spec().add_identity("y").commit()
    table.append(pa.table({"y": ["b", "c"]}))
    assert counts(root) == {"a": 1, "b": 2, "c": 1}
    assert sum(bool(file.partition) for file in listing(root).files) == 2


@pytest.mark.parametrize(
    ("transform", "values", "kept", "where"),
    [
        (DayTransform(), [datetime(2026, 1, 1, 23), datetime(2026, 1, 2)], 0, "k < 2026-01-02"),
        (DayTransform(), [datetime(2026, 1, d, tzinfo=UTC) for d in (1, 2)], 1, "k >= 2026-01-02T01:00:00+01:00"),
        (DayTransform(), [date(2026, 1, 1), date(2026, 1, 2)], 1, "k = 2026-01-02"),
        (BucketTransform(4), [1, 3], 0, "k = 01"),
        (BucketTransform(4), [1, 3], 0, "k in (1, 2)"),
        (DayTransform(), [date(2026, 1, 1), date(2026, 1, 2)], 1, "k in (2026-01-02, 2026-01-03)"),
    ],
)
def test_where_skips_partitions_that_are_made_from_a_column(catalog, root, transform, values, kept, where):
    table = catalog.create_table("db.t", pa.table({"k": values, "y": ["a", "b"]}).schema)
    table.update_spec().add_field("k", transform, "part").commit()
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        for at, value in enumerate(values):
            path = root / f"{at}.parquet"
            pq.write_table(pa.table({"k": [value], "y": ["ab"[at]]}, table.schema().as_arrow()), path)
            partition = Record(transform.transform(table.schema().find_type("k"))(value))
            facts = {"file_path": str(path), "file_size_in_bytes": path.stat().st_size, "record_count": 1}
            file = m.DataFile.from_args(content=0, file_format=m.FileFormat.PARQUET, partition=partition, **facts)
            file.spec_id = table.spec().spec_id
            append.append_data_file(file)
    (root / f"{1 - kept}.parquet").unlink()
    assert counts(root, where=[where]) == {"ab"[kept]: 1}


def test_position_deletes_agree_with_pyicebergs_own_scan(catalog, root):
    table = create(catalog, y=list("abcdefg") * 10_000)
    (big,) = data_paths(table)
    table.append(pa.table({"y": ["x", "z"]}))
    (small,) = set(data_paths(table)) - {big}
    delete_positions(table, root, {big: [0, 65_536, 69_999], small: [1]})
    expected = table.scan().to_arrow()
    assert expected.num_rows == 69_998
    table.append(pa.table({"y": ["after"]}))
    assert counts(root) == tally(expected["y"]) | {"after": 1}
    assert sorted(file.deletes is None for file in listing(root).files) == [False, False, True]


def test_deletion_vectors_agree_with_pyicebergs_own_scan(catalog, root):
    table = create(catalog, y=["a", "b", "c"])
    _, frame = deletion_vector([0, 2])
    path = write_puffin(root, data_paths(table)[0], frame, 2)
    attach(table, path, format=m.FileFormat.PUFFIN)
    assert counts(root) == tally(table.scan().to_arrow()["y"]) == {"b": 1}


@pytest.mark.parametrize("is_referenced", [False, True])
def test_only_files_with_deletes_are_given_any(catalog, root, is_referenced):
    table = create(catalog, y=["a", "b"])
    for _ in range(3):
        table.append(pa.table({"y": ["a", "b"]}))
    first, second, *_ = data_paths(table)
    delete_positions(table, root, {second: [0]})
    _, frame = deletion_vector([0])
    path = write_puffin(root, first, frame, 1)
    place = {"referenced_data_file": first, "content_offset": 4, "content_size_in_bytes": len(frame)}
    attach(table, path, format=m.FileFormat.PUFFIN, **(place if is_referenced else {}))
    assert counts(root) == {"a": 2, "b": 4}
    if is_referenced:
        path.unlink()  # the manifest says all that the listing needs
    assert [len(file.deletes.parts) if file.deletes else 0 for file in listing(root).files] == [1, 1, 0, 0]


def test_a_double_key_that_files_lack_comes_exactly_from_the_log(catalog, root):
    table = catalog.create_table("db.t", pa.schema({"y": pa.string(), "k": pa.float64()}))
    table.update_spec().add_identity("k").commit()
    pq.write_table(pa.table({"y": ["a"]}), root / "a.parquet")
    facts = {"file_path": str(root / "a.parquet"), "file_size_in_bytes": (root / "a.parquet").stat().st_size}
    file = m.DataFile.from_args(
        content=0, file_format=m.FileFormat.PARQUET, partition=Record(0.1), record_count=1, **facts
    )
    file.spec_id = table.spec().spec_id
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        append.append_data_file(file)
    assert counts(root, "k") == {0.1: 1}
    assert counts(root, where="k = 0.1") == {"a": 1}


def test_the_types_of_format_3(catalog, root):
    table = catalog.create_table(
        "db.t", pa.schema({"y": pa.date32(), "o": pa.list_(pa.struct({"a": pa.int64(), "b": pa.string()}))})
    )
    table.append(pa.table({"y": [date(2026, 1, 2)], "o": [[{"a": 1, "b": "x"}]]}))
    path = Path(table.metadata_location.removeprefix("file://"))
    metadata = json.loads(path.read_text()) | {"format-version": 3, "next-row-id": 1}
    fields = metadata["schemas"][0]["fields"]
    fields[0]["type"] = "timestamp"
    fields.append({"id": 9, "name": "v", "type": "variant", "required": False})
    path.write_text(json.dumps(metadata))
    assert counts(root, where="y < 2026-01-02T01:00") == {"2026-01-02T00:00:00": 1}
    assert counts(root, "hour(y)") == {"2026-01-02T00": 1}
    assert counts(root, "o.b") == {"x": 1}
    for name, cause in (("v", "variants"), ("o", "struct")):
        with pytest.raises(DataError, match=cause):
            counts(root, name)


def test_a_table_object_is_read_as_its_catalog_gave_it(catalog, root):
    create(catalog, y=["a"])
    old, new = catalog.load_table("db.t"), catalog.load_table("db.t")
    new.append(pa.table({"y": ["b"]}))
    assert counts(new) == {"a": 1, "b": 1}
    assert counts(old) == counts(new, as_of=old.current_snapshot().snapshot_id) == {"a": 1}


def test_equality_deletes_are_refused_by_name(catalog, root):
    table = create(catalog, y=["a"])
    pq.write_table(pa.table({"y": ["a"]}), root / "data/deletes.parquet")
    attach(table, root / "data/deletes.parquet", m.DataFileContent.EQUALITY_DELETES)
    with pytest.raises(DataError, match="it has equality deletes"):
        counts(root)


def test_a_copy_reads_its_own_files_on_disk_and_in_a_bucket(catalog, root, tmp_path, s3):
    table = create(catalog, y=["a", "b"])
    s3.upload(root, "t")
    shutil.move(root, tmp_path / "moved")
    name = table.metadata_location.rpartition("/")[2]
    for source in (tmp_path / "moved", "s3://lake/t", "s3://lake", f"s3://lake/t/metadata/{name}"):
        assert counts(source) == {"a": 1, "b": 1}
    with pytest.raises(DataError, match="reaches into"):
        counts("s3://lake/t/data")


def test_a_job_that_creates_the_table_if_it_does_not_exist(catalog, root):
    rows = pa.table({"y": ["a"]})
    for _ in range(3):
        catalog.create_table_if_not_exists("db.t", rows.schema).append(rows)
    assert counts(root) == {"a": 3}


def test_an_unclear_current_state_asks_for_the_metadata_file(catalog, root):
    table = create(catalog, y=["a"])
    newest = Path(table.metadata_location.removeprefix("file://"))
    twin = shutil.copy(newest, newest.with_name(f"00001-{uuid.uuid4()}.metadata.json"))
    with pytest.raises(DataError, match="equally new"):
        counts(root)
    twin.unlink()
    catalog.drop_table("db.t")
    catalog.create_table("db.t", pa.schema({"y": pa.string()}))
    with pytest.raises(DataError, match="more than one table"):
        counts(root)
    (root / "metadata/version-hint.text").write_text(newest.name.removesuffix(".metadata.json"))
    assert counts(root) == {"a": 1}


def test_numbered_metadata_files_are_ordered_as_numbers(catalog, root):
    create(catalog, y=["a"]).append(pa.table({"y": ["b"]}))
    for number, path in enumerate(sorted(root.glob("metadata/*.json")), 8):
        path.rename(path.with_name(f"v{number}.metadata.json"))
    (root / "metadata/version-hint.text").write_text("9")
    assert counts(root) == {"a": 1, "b": 1}


def test_a_table_without_deletes_needs_no_pyarrow(catalog, root):
    create(catalog, y=["a"])
    assert "pyarrow" not in modules_used(root)


@pytest.mark.parametrize("remote", [False, True])
def test_state_follows_appends_renames_and_deletes(catalog, root, tmp_path, s3, remote):
    def count(label):
        s3.upload(root, "t")
        return counts(source, label, state=state)

    source, state = "s3://lake/t" if remote else root, tmp_path / "state.db"
    table = create(catalog, y=["a", "b"], z=["z", "z"])
    [first] = data_paths(table)
    assert count("y") == {"a": 1, "b": 1}
    table.append(pa.table({"y": ["b"], "z": ["z"]}))
    assert count("y") == {"a": 1, "b": 2}
    assert files_reused(source, state) == 2
    table.update_schema().rename_column("y", "label").commit()
    table.update_schema().rename_column("z", "y").commit()
    assert count("y") == {"z": 3}
    delete_positions(table, root, {first: [0]})
    assert (count("y"), count("label")) == ({"z": 2}, {"b": 2})
