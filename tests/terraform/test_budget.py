import asyncio

import pytest

from sailplane.terraform.plugin.throttling import Budget


@pytest.mark.looptime
async def test_throttling_halves_the_rate_and_calm_restores_it():
    budget, clock = Budget(10), asyncio.get_running_loop().time
    await asyncio.gather(*(budget.spend() for _ in range(30)))
    assert clock() == pytest.approx(2)
    for _ in range(5):
        budget.report(throttled=True)
    await asyncio.gather(*(budget.spend() for _ in range(10)))
    assert clock() == pytest.approx(4)
    for _ in range(50):
        budget.report(throttled=False)
    assert budget.rate == 10
