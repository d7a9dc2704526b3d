"""Damaged files and files past a limit: each gets a clear error, under a cap on memory."""

import resource
import subprocess
from decimal import Decimal

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import counts_of, run_cli, write_parquet
from kernels.footers import varint, with_footer

import stream_priors as sp
from stream_priors.kernels.count.tally import Tally, tally_from_bytes


def refusal(path, *options, **how):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))

    done = run_cli("estimate", path, "--label", "y", "--threads", 2, *options, preexec_fn=cap, **how)
    assert (done.returncode, done.stdout) == (1, "")
    assert len(done.stderr.splitlines()) == 1
    return done.stderr


def labels(tmp_path, **options):
    y = np.random.default_rng(0).integers(0, 5, 10_000)
    return write_parquet(tmp_path / "t.parquet", {"y": y}, **options)


@pytest.mark.parametrize("kept", [3, 11, 1000, -1, -9])
def test_a_truncated_file(tmp_path, kept):
    path = labels(tmp_path)
    path.write_bytes(path.read_bytes()[:kept])
    assert "t.parquet" in (message := refusal(path))
    assert "truncated" in message


def test_a_flipped_bit_fails_its_checksum(tmp_path):
    path = labels(tmp_path, write_page_checksum=True, compression="none")
    data = bytearray(path.read_bytes())
    data[2000] ^= 1
    path.write_bytes(data)
    assert "t.parquet: the file is damaged: a page of row group 0 fails its checksum" in refusal(path)


def test_a_row_group_that_states_other_rows(tmp_path):
    path = with_footer(labels(tmp_path), lambda footer: footer.replace(varint(10_000), varint(10_001)))
    assert "the file is damaged" in refusal(path)


def test_a_footer_that_has_lost_its_row_groups(tmp_path):
    path = with_footer(labels(tmp_path), lambda footer: footer.partition(b"\x19\x1c\x19\x1c")[0] + b"\x19\x0c\x00")
    assert "its row groups hold fewer rows than its footer states" in refusal(path)


def test_a_width_that_is_text(tmp_path):
    path = write_parquet(tmp_path / "t.parquet", {"y": [Decimal("1.25")]})
    with_footer(path, lambda footer: footer.replace(b"\x15\x0e\x15\x04", b"\x15\x0e\x18\x01x"))
    assert "its schema makes no sense" in refusal(path)


def test_a_decimal_with_more_digits_than_its_bytes_hold(tmp_path):
    path = write_parquet(tmp_path / "t.parquet", {"y": [Decimal("1.25")]})
    with_footer(path, lambda footer: footer.replace(b"\x15\x04\x15\x06", b"\x15\x04\x15\x26"))
    assert "its schema makes no sense" in refusal(path)


def test_an_empty_list_that_goes_on(tmp_path):
    path = write_parquet(tmp_path / "t.parquet", {"y": [[1, 2]]}, compression="none", data_page_version="2.0")
    data, both_defined = path.read_bytes(), b"\x03\x02\x04\x03"  # the levels: repetition 0 and 1, definition 3 twice
    assert data.count(both_defined) == 1
    path.write_bytes(data.replace(both_defined, b"\x03\x02\x04\x01"))
    assert "a list that is empty and also has items" in refusal(path)


def test_an_index_beyond_the_dictionary(tmp_path):
    path = labels(tmp_path, compression="none")
    data = bytearray(path.read_bytes())
    data[1000:1020] = b"\xff" * 20
    path.write_bytes(data)
    assert "the file is damaged" in refusal(path)
    assert "the file is damaged" in refusal(path, "--by", "y")


@pytest.mark.parametrize("codec", ["snappy", "zstd", "gzip", "lz4", "brotli"])
@pytest.mark.parametrize("size", [2**31 - 1, 2**30 - 1])
def test_a_page_that_claims_gigabytes(tmp_path, codec, size):
    path = labels(tmp_path, compression=codec, use_dictionary=False, data_page_version="1.0")
    data = path.read_bytes()
    assert data[4:7] == b"\x15\x00\x15"  # a data page, and then its size in three bytes
    path.write_bytes(data[:7] + varint(size) + data[10:])
    assert "damaged" in refusal(path)


def test_deeply_nested_thrift(tmp_path):
    path = with_footer(labels(tmp_path), lambda footer: b"\x1c" * 1_000_000 + footer)
    assert "its footer cannot be read" in refusal(path)


def test_an_endless_csv_row():
    with subprocess.Popen(["sh", "-c", "echo x,y; yes | tr -d '\\n'"], stdout=subprocess.PIPE) as endless:
        assert "line 2: a row is over the limit of 64 MiB" in refusal("-", stdin=endless.stdout)


def test_an_endless_header():
    assert "over the limit of 64 MiB" in refusal("/dev/zero")


def test_an_id_column(tmp_path):
    path = write_parquet(tmp_path / "t.parquet", {"y": np.arange(300_000)})
    assert "more than 1,000 classes" in refusal(path, "--max-classes", 1000)
    assert len(counts_of(path, max_classes=300_000)) == 300_000
    with pytest.raises(sp.DataError, match="more than 299,999 classes"):
        counts_of(path, max_classes=299_999)


def test_a_wrong_column(tmp_path):
    path = write_parquet(tmp_path / "t.parquet", {"id": [1], "yy": [2]})
    assert "t.parquet: no column 'y'; did you mean 'yy'? The columns are 'id', 'yy'" in refusal(path)


def test_a_file_with_no_rows_need_not_have_the_column(tmp_path):
    table = pq.read_table(labels(tmp_path))
    pq.write_table(table.slice(0, 0).rename_columns(["other"]), tmp_path / "empty.parquet")
    assert sum(counts_of(tmp_path).values()) == 10_000
    assert "no rows" in refusal(tmp_path / "empty.parquet")


def test_damaged_stored_counts():
    assert len(tally_from_bytes(Tally(1).to_bytes(), 1)) == 0
    with pytest.raises(sp.DataError, match="damaged"):
        tally_from_bytes(b"\1" * 30, 1)
