import gzip
import json
import pickle
import traceback

import pytest
from sources.lakes import counts, lay_out, listing, parquet
from sources.servers import Server, refusal
from werkzeug import Request, Response
from werkzeug.utils import send_file

import stream_priors as sp
from stream_priors.errors import DataError
from stream_priors.sources import open_bytes

CSV = b"y\na\nb\nb\n"
FILES = {"a b.parquet": parquet(["a", "b", "b"]), "bare": parquet(["a", "b", "b"]), "a.csv.gz": gzip.compress(CSV)}


@pytest.fixture(params=["ranges", "no etag", "no ranges"])
def web(request, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    lay_out(tmp_path, {**FILES, "a.csv": CSV, "tiny.csv": b"y\na", "empty.csv": b""})

    @Request.application
    def serve(asked):
        path = tmp_path / asked.args.get("id", asked.path[1:])
        if not path.is_file():
            return Response(status=404)
        return send_file(path, asked.environ, conditional=request.param != "no ranges", etag=request.param == "ranges")

    with Server(serve) as server:
        yield server


def test_files_of_each_kind(web):
    for name in ("a%20b.parquet", "a b.parquet", "bare", "a.csv.gz", "a.csv"):
        assert counts(f"{web.url}/{name}") == {"a": 1, "b": 2}
    assert counts(f"{web.url}/tiny.csv") == {"a": 1}


@pytest.mark.parametrize(("name", "message"), [("absent.csv", "not found"), ("", "listed"), ("empty.csv", "is empty")])
def test_what_is_not_a_file_is_a_clear_error(web, name, message):
    with pytest.raises(DataError, match=message):
        counts(f"{web.url}/{name}")


def test_secrets_are_sent_but_never_shown(web, tmp_path):
    url = web.url.replace("//", "//user:hush%21@") + "/a.csv?X-Amz-Signature=hush%2F1&sig=hush"
    result = sp.estimate(url, label="y", state=str(tmp_path / "state.db")).to_dict()
    assert result["inputs"][0]["path"] == f"{web.url}/a.csv"
    assert "hush" not in json.dumps(result)
    assert all(b"hush" not in path.read_bytes() for path in tmp_path.glob("state.db*"))
    sent = {(r.method, r.args["X-Amz-Signature"], r.authorization.password) for r in web.requests}
    assert sent == {("GET", "hush/1", "hush!")}
    web.interfere = lambda request: refusal(400, "ExpiredToken", request.url)
    with pytest.raises(DataError, match=r"a\.csv: the server answered 400 \(ExpiredToken\)") as caught:
        counts(url)
    assert "hush" not in "".join(traceback.format_exception(caught.value))


def test_a_query_can_choose_the_file_but_a_signature_cannot(web):
    urls = [f"{web.url}/get?{query}" for query in ("id=a.csv&sig=1", "id=a.csv&sig=2", "id=tiny.csv&sig=3")]
    assert counts(urls) == {"a": 2, "b": 2}


def test_a_changed_file_is_an_error_on_a_worker_too(web, tmp_path):
    (file,) = listing(f"{web.url}/a.csv").files
    (tmp_path / "a.csv").write_bytes(CSV * 2)
    with pytest.raises(DataError, match="changed while"):
        open_bytes(pickle.loads(pickle.dumps(file))).read_into(memoryview(bytearray(4)), 0)
