from functools import partial

import pytest

from tests.upstream.scenario import Scenario


@pytest.fixture
def scenario(kube, unique):
    """A function that makes a scenario from an edition and a folder of that edition's manifests."""
    return partial(Scenario, kube, unique)
