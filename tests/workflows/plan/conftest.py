import pytest

from tests.workflows.plan.cluster import Cluster


@pytest.fixture
def cluster(monkeypatch):
    return Cluster(monkeypatch)
