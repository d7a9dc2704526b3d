import pytest
from hypothesis import HealthCheck, settings

settings.register_profile("kernels", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.fixture
def tiny_splits(monkeypatch):
    """Cuts even a small file into many splits."""
    monkeypatch.setattr("stream_priors.readers.tasks.SMALLEST_SPLIT", 16)
