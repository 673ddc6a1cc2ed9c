import asyncio

import pytest

from sailplane.engine.workqueue import WorkQueue

pytestmark = pytest.mark.looptime


def recording(concurrency):
    reconciles = []

    async def work(key):
        reconciles.append((key, asyncio.get_running_loop().time()))
        if key == "slow":
            async with queue.releasing_worker(key, 2):
                await asyncio.sleep(100)
        await asyncio.sleep(1)

    queue = WorkQueue(work, concurrency)
    return queue, reconciles


async def test_a_key_is_in_one_turn_at_a_time_and_gets_one_more():
    queue, reconciles = recording(5)
    queue.add("a")
    await asyncio.sleep(0.5)
    for _ in range(3):
        queue.add("a")
    await asyncio.sleep(10)
    assert reconciles == [("a", 0), ("a", 1)]


async def test_changes_go_before_polls():
    queue, reconciles = recording(1)
    for key in "abc":
        queue.add(key, urgent=False)
    queue.add("c")
    await asyncio.sleep(10)
    assert [key for key, _ in reconciles] == ["a", "c", "b"]


async def test_a_turn_cancels_the_poll_that_was_due():
    queue, reconciles = recording(1)
    queue.add_later("a", 5)
    queue.add("a")
    await asyncio.sleep(10)
    assert len(reconciles) == 1


async def test_a_long_call_gives_up_its_slot():
    queue, reconciles = recording(1)
    queue.add("slow")
    queue.add("a")
    await asyncio.sleep(200)
    assert reconciles == [("slow", 0), ("a", 2)]
