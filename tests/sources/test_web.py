import gzip
import itertools
import json
import logging
import pickle
import traceback

import pytest
from sources.lakes import counts, lay_out, listing, parquet
from sources.servers import CUT, Server, refusal
from werkzeug import Request, Response
from werkzeug.utils import send_file

import stream_priors as sp
from stream_priors.errors import DataError, UsageError
from stream_priors.sources.handles import open_bytes
from stream_priors.sources.urls import redact_url

CSV = b"y\na\nb\nb\n"
FILES = {"a b.parquet": parquet(["a", "b", "b"]), "bare": parquet(["a", "b", "b"]), "a.csv.gz": gzip.compress(CSV)}


@pytest.fixture(params=["ranges", "no etag", "no ranges"])
def web(request, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr("stream_priors.sources.cloud.network.BACKOFF", (0.001, 0.002))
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


@pytest.mark.parametrize("name", ["st", "token", "expires", "policy", "api_key", "response-format", "x-amz-id"])
def test_a_parameter_that_signs_only_beside_others_names_the_file_when_alone(web, name):
    result = sp.estimate([f"{web.url}/a.csv?{name}=hush{at}" for at in range(2)], "y")
    assert result.total == 6
    assert "hush" not in json.dumps(result.to_dict())


@pytest.mark.parametrize(
    "query",
    [
        "X-Amz-Date={0}&X-Amz-Signature={0}&x-id=GetObject",
        "X-Goog-Date={0}&X-Goog-Signature={0}",
        "AWSAccessKeyId={0}&Expires={0}&Signature={0}",
        "Policy={0}&Signature={0}&Key-Pair-Id=1",
        "sv=1&st={0}&se={0}&sig={0}",
    ],
)
def test_a_url_that_is_signed_anew_is_the_same_file(query):
    assert {redact_url(f"http://127.0.0.1/a.csv?{query.format(at)}") for at in range(2)} == {"http://127.0.0.1/a.csv"}


@pytest.mark.parametrize("password", ["hush/hush", "hush?hush", "hush#hush", "123/hush", "/hush", "hush@hush/hush"])
def test_a_password_that_needs_encoding_is_neither_sent_nor_shown(web, password):
    with pytest.raises(UsageError, match=f"{web.url}/a.csv: .*%2F") as caught:
        counts(web.url.replace("//", f"//user:{password}@") + "/a.csv")
    assert "hush" not in str(caught.value)
    assert web.requests == []


def test_an_at_sign_in_a_path_is_not_a_login(web):
    assert listing(f"{web.url}/set@v1/a.csv?id=a.csv").files[0].path.startswith(f"{web.url}/set@v1/a.csv#")


def test_a_redirect_to_another_server_gets_no_login_and_is_not_logged(web, caplog):
    caplog.set_level(logging.INFO)
    with Server(Response(status=302, headers={"Location": f"{web.url}/a.csv?sig=hush"})) as first:
        assert counts(first.url.replace("//", "//user:hush@") + "/a.csv") == {"a": 1, "b": 2}
    assert all(request.authorization for request in first.requests)
    assert not any(request.authorization for request in web.requests)
    assert "hush" not in caplog.text


@pytest.mark.parametrize("fault", [refusal(503, "SlowDown"), CUT], ids=["503", "cut"])
def test_a_passing_fault_is_retried_and_a_lasting_one_is_an_error(web, fault):
    turns = itertools.cycle([fault, None])
    web.interfere = lambda request: next(turns)
    assert counts(f"{web.url}/a.csv") == {"a": 1, "b": 2}
    web.interfere = lambda request: fault
    with pytest.raises(DataError, match=r"a\.csv: .*(503|network)"):
        counts(f"{web.url}/a.csv")


def test_odd_but_ordinary_headers():
    seconds = itertools.count()

    @Request.application
    def serve(asked):
        if asked.headers.get("If-Match", "tag") != "tag":
            return Response(status=412)
        reply = Response(CSV).make_conditional(asked, accept_ranges=True, complete_length=len(CSV))
        reply.headers["ETag"] = "tag"
        reply.last_modified = 10**9 + next(seconds)
        reply.headers["Content-Disposition"] = 'attachment; filename="données.csv"'.encode().decode("latin-1")
        return reply

    with Server(serve) as server:
        assert counts(f"{server.url}/a.csv") == {"a": 1, "b": 2}


def test_a_changed_file_is_an_error_on_a_worker_too(web, tmp_path):
    (file,) = listing(f"{web.url}/a.csv").files
    (tmp_path / "a.csv").write_bytes(CSV * 2)
    with pytest.raises(DataError, match="changed while"):
        open_bytes(pickle.loads(pickle.dumps(file))).read_into(memoryview(bytearray(4)), 0)
