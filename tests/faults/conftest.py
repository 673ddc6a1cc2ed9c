import pytest_asyncio

from tests.faults.bench import bench_on
from tests.support.plane import Plane


@pytest_asyncio.fixture(scope="session", loop_scope="session")
async def bench(tmp_path_factory):
    plane = Plane(tmp_path_factory.mktemp("faults") / "plane")
    try:
        async with bench_on(plane) as running:
            yield running
    finally:
        plane.down()
