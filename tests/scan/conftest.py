import pytest
from scan.support import write_days
from sources.conftest import s3, s3_server  # noqa: F401


@pytest.fixture
def lake(tmp_path):
    return write_days(tmp_path / "lake", 6)


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.db"
