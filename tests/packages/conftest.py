import pytest

from tests.packages.lab import Lab


@pytest.fixture
def lab(kube, registry, unique):
    return Lab(kube, registry, unique)
