from functools import partial

import pytest

from tests.upstream.scenario import Scenario


@pytest.fixture
def scenario(kube, unique):
    """Call it with an edition and a folder of its manifests."""
    return partial(Scenario, kube, unique)
