import gzip
import io
import itertools
import json
import pickle
import random
import socket
import subprocess
import sys
import traceback

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import run_cli
from sources.lakes import ONE, counts, listing, names, parquet
from sources.servers import CUT, refusal

from stream_priors.errors import DataError, StreamPriorsError
from stream_priors.scan.pruning import SAMPLED_FILES
from stream_priors.sources.handles import open_bytes


def bulky(labels):
    """Too big to be fetched in one request."""
    return parquet(labels * 10_000, noise=[random.Random(0).random() + at for at in range(10_000 * len(labels))])


def test_a_listing_of_over_a_thousand_keys(s3):
    s3.put({f"t/y={at}/a.csv": b"x\n1\n" for at in range(1_050)})
    assert counts("s3://lake/t", where="y >= 1040") == dict.fromkeys(range(1_040, 1_050), 1)
    assert len(listing("s3://lake/t").files) == 1_050
    assert any("continuation-token" in request.args for request in s3.requests)


@pytest.mark.parametrize("name", ["a b", "a+b", "100%", "a%20b", "a#b", "a?b", "[a]", "a*", "é☃", "a&b=c", "a'\"<>\\"])
def test_odd_characters_in_keys(s3, name):
    s3.put({f"{name}/{name}.parquet": ONE, "a/a.parquet": parquet(["other"])})
    assert counts(f"s3://lake/{name}") == counts(f"s3://lake/{name}/{name}.parquet") == {"a": 1}


def test_sibling_prefixes_globs_and_overlaps(s3):
    s3.put(dict.fromkeys(["t/a.parquet", "t/k=1/b", "t2/c.parquet", "t.parquet", "t/_temporary/d.parquet"], ONE))
    s3.put(dict.fromkeys(["t/", "t/k=1/", "t/k=2/", "t/_SUCCESS", "t_$folder$"], b""))
    for sources in (["s3://lake/t"], ["s3://lake/t/", "s3a://lake/t/a.parquet", "s3://lake/t/*"]):
        assert names("s3://lake", *sources) == ["t/a.parquet", "t/k=1/b"]
        assert listing(*sources).warnings == []
    assert names("s3://lake", "s3://lake/t?/*.parquet") == ["t2/c.parquet"]
    assert names("s3://lake", "s3://lake/t/*/") == ["t/k=1/b"]
    assert counts("s3://lake") == {"a": 4}


def test_where_opens_only_a_sample_of_the_partitions_that_it_skips(s3):
    s3.put({f"t/k={k}/{'a' if k == 1 else 'b'}.parquet": ONE for k in range(40)})
    assert counts("s3://lake/t", where=["k = 1"]) == {"a": 1}
    assert sum("b.parquet" in request.path for request in s3.requests) == SAMPLED_FILES


def test_csv_plain_and_compressed(s3):
    text = b"y,x\n" + b'a,"1\n2"\nb,3\nb,4\n' * 300_000
    s3.put({"t/a.csv": text, "t/b.csv.gz": gzip.compress(text, 1)})
    assert counts("s3://lake/t") == {"a": 600_000, "b": 1_200_000}


@pytest.mark.parametrize(("files", "groups", "rows"), [(1, 8, 4_000), (6, 1, 500)])
def test_only_footers_and_label_chunks_are_fetched(s3, files, groups, rows):
    rng = random.Random(0)
    column = pa.array([rng.randrange(1_000) for _ in range(groups * rows)])
    pq.write_table(pa.table({f"c{at}": column for at in range(50)}), sink := io.BytesIO(), row_group_size=rows)
    footer = pq.read_metadata(sink)
    needed = footer.serialized_size + sum(footer.row_group(at).column(7).total_compressed_size for at in range(groups))
    s3.put({f"t/{at}.parquet": sink.getvalue() for at in range(files)})
    assert sum(counts("s3://lake/t", "c7").values()) == files * groups * rows
    assert files * needed <= s3.sent <= 1.2 * files * needed


@pytest.mark.parametrize("fault", [refusal(503, "SlowDown"), CUT], ids=["503", "cut"])
def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_error(s3, fault):
    s3.put({"t/a.parquet": bulky(["a", "b"])})
    turns = itertools.cycle([fault, None])
    s3.interfere = lambda request: next(turns) if request.range else None
    assert counts("s3://lake/t") == {"a": 10_000, "b": 10_000}
    s3.interfere = lambda request: fault if request.range else None
    with pytest.raises(DataError, match=r"s3://lake/t/a\.parquet: .*(503|network)"):
        counts("s3://lake/t")


def test_a_busy_listing_is_retried_and_a_cut_one_is_never_taken_as_whole(s3):
    s3.put({"t/a.parquet": ONE})
    seen = set()
    s3.interfere = lambda request: None if request.url in seen else seen.add(request.url) or refusal(503, "SlowDown")
    assert counts("s3://lake/t/") == {"a": 1}
    s3.interfere = lambda request: CUT if request.args.get("prefix") == "t/" else None
    with pytest.raises(DataError, match=r"s3://lake/t/: .*network"):
        counts("s3://lake/t/")


def test_an_object_replaced_mid_read_is_an_error(s3):
    s3.put({"t/a.parquet": bulky(["a", "b"])})
    reads = itertools.count()
    s3.interfere = lambda r: s3.put({"t/a.parquet": bulky(["c", "d"])}) if r.range and next(reads) == 1 else None
    with pytest.raises(DataError, match=r"a\.parquet: it changed while"):
        counts("s3://lake/t")


def test_folder_markers_with_a_files_name_are_not_empty_files(s3):
    s3.put({"t/out.parquet/a.parquet": ONE, "t/out.parquet/": b"", "t/none.parquet/": b"", "t/empty.parquet": b""})
    assert listing("s3://lake/t").warnings == ["skipped 's3://lake/t/empty.parquet': empty (0 bytes)"]
    assert counts("s3://lake/t/out.parquet") == {"a": 1}


def test_denied_access_quotes_no_credentials(s3):
    s3.put({"t/a.parquet": ONE})
    s3.interfere = lambda request: refusal(403, "AccessDenied", request.headers["Authorization"])
    for source in ("s3://lake/t", "s3://lake/t/a.parquet"):
        with pytest.raises(DataError, match=r"s3://lake/t.*access denied") as caught:
            counts(source)
        assert "dummy" not in "".join(traceback.format_exception(caught.value))


def test_credentials_that_reach_only_the_datas_prefix_are_enough(s3):
    s3.put({"team/t/a.parquet": ONE})
    allowed = lambda request: "team/t/" in request.path + request.args.get("prefix", "")  # noqa: E731
    s3.interfere = lambda request: None if allowed(request) else refusal(403, "AccessDenied")
    assert counts("s3://lake/team/t") == {"a": 1}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("s3://absent/t", "no such bucket"),
        ("s3://lake/absent.parquet", "matches no"),
        ("s3://key:hush/hush@lake/t", "credentials in the environment"),
        ("s3://lake/t?X-Amz-Signature=hush", "credentials in the environment"),
        ("ftp://lake/t", "starts with s3://"),
    ],
)
def test_a_wrong_url_is_a_clear_error(s3, source, message):
    with pytest.raises(StreamPriorsError, match=message) as caught:
        counts(source)
    assert "hush" not in str(caught.value)


def test_an_endpoint_that_does_not_answer(s3, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(DataError, match=r"s3://lake/t.*network"):
            counts("s3://lake/t")


def test_a_key_that_is_not_a_path_is_an_error(s3):
    s3.put({"t/a.parquet": ONE, "t/b//c.parquet": ONE})
    with pytest.raises(DataError, match=r"b//c\.parquet.*rename"):
        counts("s3://lake/t")


def test_without_credentials_requests_are_unsigned(s3, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    s3.put({"t/a.parquet": ONE})
    assert names("s3://lake", "s3://lake/t/") == ["t/a.parquet"]
    assert not any("Authorization" in request.headers for request in s3.requests)


@pytest.mark.parametrize(
    ("name", "write"), [("a.parquet", parquet), ("a.csv", lambda y: "\n".join(["y", *y]).encode())]
)
def test_state_fetches_only_what_changed_and_holds_no_secret(s3, tmp_path, name, write):
    s3.put({f"t/k={key}/{name}": write(["a"]) for key in "123"})
    state = tmp_path / "state.db"
    assert counts("s3://lake/t", state=state) == {"a": 3}
    s3.put({f"t/k=1/{name}": write(["b"])})
    s3.delete(f"t/k=2/{name}")
    s3.requests.clear()
    done = run_cli("estimate", "s3://lake/t", "-l", "y", "--state", state, "--format", "json")
    assert [(entry["label"], entry["count"]) for entry in json.loads(done.stdout)["classes"]] == [("a", 1), ("b", 1)]
    assert {request.path for request in s3.requests if request.range} == {f"/lake/t/k=1/{name}"}
    assert "dummy" not in done.stdout + done.stderr
    assert all(b"dummy" not in path.read_bytes() for path in tmp_path.glob("state.db*"))


def test_a_csv_replaced_mid_read_is_an_error(s3):
    s3.put({"a.csv": b"y\n" + b"a\n" * 3_000_000})
    s3.interfere = lambda r: (
        s3.put({"a.csv": b"y\n" + b"b\n" * 3_000_000}) if r.range and r.range.ranges[0][0] else None
    )
    with pytest.raises(DataError, match=r"a\.csv: it changed while"):
        counts("s3://lake/a.csv")


def test_a_file_pickles_without_credentials_and_opens_again(s3):
    s3.put({"a.parquet": ONE})
    pickled = pickle.dumps(listing("s3://lake/a.parquet").files[0])
    assert b"dummy" not in pickled
    assert pickle.loads(pickled).remote is pickle.loads(pickled).remote
    open_bytes(pickle.loads(pickled)).read_into(buffer := memoryview(bytearray(len(ONE))), 0)
    assert buffer == ONE


def test_a_missing_extra_gives_the_install_command(s3):
    code = "import sys; sys.modules['obstore'] = None; import stream_priors as sp; sp.estimate('s3://lake/t', 'y')"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "DataError" in run.stderr and "pip install '.[cloud]'" in run.stderr
