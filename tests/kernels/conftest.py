import pytest
from hypothesis import HealthCheck, settings

from stream_priors.kernels.base.fast_paths import set_fast_paths

settings.register_profile("kernels", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


@pytest.fixture
def tiny_splits(monkeypatch):
    """Cuts even a small file into many splits."""
    monkeypatch.setattr("stream_priors.readers.tasks.SMALLEST_SPLIT", 16)


@pytest.fixture(params=["fast", "plain"])
def both_ways(request):
    """Runs a test with the kernels' fast paths, and again without them."""
    set_fast_paths(request.param == "fast")
    yield
    set_fast_paths(True)
