import pytest


@pytest.fixture(scope="session")
def s3_server():
    from sources.servers import S3

    with S3() as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch, tmp_path):
    """An empty bucket on a loopback server, with nothing in the environment that could lead anywhere else."""
    settings = {
        "AWS_ACCESS_KEY_ID": "dummy-key",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": s3_server.url,
        "AWS_CONFIG_FILE": str(tmp_path / "aws-config"),
        "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "aws-credentials"),
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("stream_priors.sources.cloud.network.BACKOFF", (0.001, 0.002))
    s3_server.reset()
    return s3_server
