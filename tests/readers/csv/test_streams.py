"""Compressed files, other encodings and pipes."""

import bz2
import gzip
import io
import json
import lzma
import os
import tarfile
import threading
import zipfile
import zlib

import pyarrow as pa
import pytest
from helpers import run_cli
from rules.columns import estimate, pairs, write_files

import stream_priors as sp

CODECS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "deflate": zlib.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
TEXT = b'y,x\n"a",1\n' + b'b,"two\nlines"\n' * 100_000
COUNTS = [("a", 1), ("b", 100_000)]


@pytest.fixture(scope="module", params=CODECS)
def members(request):
    """The text in three parts, one of them empty, as parallel compressors and `cat` leave it."""
    return [CODECS[request.param](part) for part in (TEXT[:10], b"", TEXT[10:])]


@pytest.mark.parametrize("threads", [1, 2])
def test_every_member_is_read(tmp_path, members, threads):
    assert pairs(estimate(write_files(tmp_path, b"".join(members)), threads=threads)) == COUNTS


@pytest.mark.parametrize("harm", [lambda last: last[:-3], lambda last: last[:2], lambda last: b"X" + last[1:]])
def test_a_damaged_last_member_is_not_taken_for_the_end(tmp_path, members, harm):
    with pytest.raises(sp.StreamPriorsError, match=r"0\.csv: .*truncated or damaged"):
        estimate(write_files(tmp_path, members[0] + harm(members[-1])))


@pytest.mark.parametrize("codec", ["gz", "bz2", "xz"])
def test_padding_after_the_last_member_is_ignored(tmp_path, codec):
    assert pairs(estimate(write_files(tmp_path, CODECS[codec](b"y\na\n") + bytes(512)))) == [("a", 1)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_another_encoding_is_read_when_named_and_never_guessed(tmp_path, encoding, pack):
    paths = write_files(tmp_path, pack("y;x\r\ncafé;1\r\n".encode(encoding)))
    assert pairs(estimate(paths, encoding=encoding)) == [("café", 1)]
    with pytest.raises(sp.StreamPriorsError, match="encoding="):
        estimate(paths)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_standard_input(pack):
    done = run_cli("estimate", "-", "-l", "y", "--format", "json", input=pack(b"Title\n" + TEXT), text=False)
    assert pairs(json.loads(done.stdout)) == COUNTS


def test_parquet_in_a_pipe_is_refused(tmp_path):
    [path] = write_files(tmp_path, {"y": ["a"]})
    done = run_cli("estimate", "-", "-l", "y", input=path.read_bytes(), text=False)
    assert (done.returncode, done.stdout) == (1, b"")
    assert b"standard input: it is Parquet" in done.stderr


def test_a_named_pipe_is_read_once_beside_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[TEXT], daemon=True).start()
    assert pairs(estimate([pipe, *write_files(tmp_path, "y\nc\n"), pipe])) == [*COUNTS, ("c", 1)]


def test_a_row_over_the_limit_is_refused(tmp_path):
    paths = write_files(tmp_path, gzip.compress(b"y\n" + b"a\n" * 9 + b"x" * (65 << 20) + b"\n", 1))
    with pytest.raises(sp.StreamPriorsError, match=r"line 11: .*64 MiB"):
        estimate(paths)


def zipped(*names):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, b"" if name.endswith("/") else TEXT)
    return packed.getvalue()


def tarred():
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return packed.getvalue()


def test_a_git_lfs_pointer_with_the_name_of_a_parquet_file(tmp_path):
    (tmp_path / "a.parquet").write_text("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n")
    with pytest.raises(sp.DataError, match=r"a\.parquet: it is a Git LFS pointer"):
        estimate([tmp_path / "a.parquet"])


def test_a_zip_of_one_data_file_is_that_file(tmp_path):
    archive = zipped("set/", "set/README.md", "__MACOSX/set/._a.csv", "set/.DS_Store", "set/a.csv")
    assert pairs(estimate(write_files(tmp_path, archive))) == COUNTS
    assert b"give its path" in run_cli("estimate", "-", "-l", "y", input=archive, text=False).stderr


def test_a_zip_has_the_format_of_its_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("rows.jsonl", '{"y": "a"}\n{"y": "b"}\n')
    assert pairs(estimate(tmp_path / "export.zip")) == [("a", 1), ("b", 1)]


@pytest.mark.parametrize(
    ("cause", "content"),
    {
        "holds 'a.csv', 'b.csv'": zipped("a.csv", "b.csv"),
        "Excel workbook": zipped("[Content_Types].xml", "xl/sheet.bin"),
        "truncated or damaged": zipped("a.csv")[:-30],
        "tar archive": tarred(),
        "compressed twice": gzip.compress(gzip.compress(TEXT)),
        "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
        "Hadoop's Snappy": (4).to_bytes(4) + (6).to_bytes(4) + pa.compress(b"y\na\n", "snappy", asbytes=True),
    }.items(),
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_by_name(tmp_path, cause, content):
    with pytest.raises(sp.DataError, match=rf"0\.csv: .*{cause}"):
        estimate(write_files(tmp_path, content), 1, no_header=True)
