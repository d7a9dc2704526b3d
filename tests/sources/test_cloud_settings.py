"""Each cloud's settings lead where its own tools would go. Keys are dummies, and endpoints are on loopback."""

import subprocess

import pytest
from sources.lakes import ONE, counts
from sources.servers import S3
from werkzeug import Response
from werkzeug.http import http_date

from stream_priors.errors import DataError, UsageError
from stream_priors.sources.cloud.credentials import settings_for
from stream_priors.sources.cloud.objects import read_object, write_object


def signed_with(s3, part):
    return all(part in request.headers["Authorization"] for request in s3.requests)


def test_a_profile_gives_the_keys_and_the_region(s3, monkeypatch, tmp_path):
    s3.put({"t/a.parquet": ONE})
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"):
        monkeypatch.delenv(name)
    (tmp_path / "aws-config").write_text("[profile work]\nregion = eu-west-3\n")
    (tmp_path / "aws-credentials").write_text("[work]\naws_access_key_id = work-key\naws_secret_access_key = dummy\n")
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert counts("s3://lake/t") == {"a": 1}
    assert signed_with(s3, "=work-key/")
    assert signed_with(s3, "/eu-west-3/")
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(DataError, match="absent"):
        counts("s3://lake/t")


@pytest.mark.parametrize("absent", ["AWS_REGION", "AWS_ENDPOINT_URL"])
def test_the_default_profile_fills_in_beside_keys_in_the_environment(s3, monkeypatch, tmp_path, absent):
    monkeypatch.delenv(absent)
    (tmp_path / "aws-config").write_text(f"[default]\nregion = eu-west-3\nendpoint_url = {s3.url}\n")
    config, provider, _ = settings_for("s3://lake/", {})
    assert config == {"endpoint": s3.url, "region": "eu-west-3" if absent == "AWS_REGION" else "us-east-1"}
    assert provider()["access_key_id"] == "dummy-key"


@pytest.mark.parametrize("source", ["s3://lake/t", "s3://lake/t/a.parquet"])
@pytest.mark.parametrize(
    "refusal",
    [
        Response(status=301, headers={"x-amz-bucket-region": "eu-west-3"}),
        Response(
            "<Error><Code>AuthorizationHeaderMalformed</Code><Region>eu-west-3</Region></Error>",
            400,
            {"x-amz-bucket-region": "eu-west-3"},
        ),
    ],
    ids=["301", "400"],
)
def test_a_bucket_is_followed_to_its_region(s3, source, refusal):
    s3.put({"t/a.parquet": ONE})
    s3.interfere = lambda request: None if "/eu-west-3/" in request.headers.get("Authorization", "") else refusal
    assert counts(source) == {"a": 1}
    s3.interfere = lambda request: Response(status=301)
    with pytest.raises(DataError, match="another region"):
        counts(source)


def test_a_private_authority_is_trusted_only_through_the_ca_bundle(s3, monkeypatch, tmp_path):
    from deltalake import write_deltalake
    from pyarrow import table

    certificate, key = str(tmp_path / "certificate.pem"), str(tmp_path / "key.pem")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    options = "-addext", "basicConstraints=CA:FALSE", "-out", certificate, "-keyout", key
    subprocess.run([*command.split(), *options], check=True, capture_output=True)
    write_deltalake(tmp_path / "table", table({"y": ["a"]}))
    s3.upload(tmp_path / "table", "t")
    with S3((certificate, key)) as secure:
        monkeypatch.setenv("AWS_ENDPOINT_URL", secure.url)
        with pytest.raises(DataError, match="endpoint settings"):
            counts("s3://lake/t")
        monkeypatch.setenv("AWS_CA_BUNDLE", certificate)
        assert counts("s3://lake/t") == {"a": 1}
        monkeypatch.setenv("AWS_CA_BUNDLE", str(tmp_path / "absent.pem"))
        with pytest.raises(DataError, match=r"absent\.pem.*AWS_CA_BUNDLE"):
            counts("s3://lake/t")


def test_googles_emulator(s3, monkeypatch):
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", s3.url.removeprefix("http://"))
    assert settings_for("gs://b/", {}).config["base_url"] == s3.url


@pytest.mark.parametrize(
    ("connection", "expected"),
    [
        (
            "AccountName=a;AccountKey=eA==;BlobEndpoint=http://127.0.0.1:1/a;",
            {"account_name": "a", "account_key": "eA==", "endpoint": "http://127.0.0.1:1/a"},
        ),
        (
            "DefaultEndpointsProtocol=https;AccountName=a;AccountKey=eA==;EndpointSuffix=example.invalid",
            {"account_name": "a", "account_key": "eA==", "endpoint": "https://a.blob.example.invalid"},
        ),
        (
            "BlobEndpoint=https://a.blob.example.invalid/; SharedAccessSignature=sv=1&sig=dummy",
            {"account_name": "a", "sas_key": "sv=1&sig=dummy", "endpoint": "https://a.blob.example.invalid/"},
        ),
    ],
)
def test_azures_connection_strings(monkeypatch, connection, expected):
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection)
    assert settings_for("az://b/", {}).config == expected


def test_a_sas_with_no_account_name_reaches_its_endpoint(s3, monkeypatch):
    connection = f"BlobEndpoint={s3.url};SharedAccessSignature=sv=1&sig=dummy"
    monkeypatch.setenv("AZURE_STORAGE_CONNECTION_STRING", connection)
    s3.interfere = lambda request: Response(b"{}", headers={"ETag": "1", "Last-Modified": http_date(0)})
    assert read_object("az://lake/result.json") == b"{}"
    assert s3.requests[0].args["sig"] == "dummy"


def test_a_whole_object_is_written_and_read_back(s3):
    write_object("s3://lake/out/a b.json", b"{}")
    assert read_object("s3://lake/out/a b.json") == b"{}"
    with pytest.raises(DataError, match=r"s3://lake/absent\.json: not found"):
        read_object("s3://lake/absent.json")
    with pytest.raises(UsageError, match="object in a bucket"):
        write_object("s3://lake/out/", b"{}")
