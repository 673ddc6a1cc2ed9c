import pytest

from tests.support import objects as k
from tests.support.aws import with_aws
from tests.support.browser import opened
from tests.support.page_objects import example_network


@pytest.fixture(scope="session")
def aws_plane(plane):
    return with_aws(plane, "ec2")


@pytest.fixture
async def tab(plane):
    async with opened(plane) as shown:
        yield shown


@pytest.fixture
async def network(aws_plane, kube, unique):
    """The example's Network, once it is Ready."""
    xr = await k.ready(kube, await example_network(kube, unique), timeout=400)
    yield xr
    await k.delete(kube, xr)
