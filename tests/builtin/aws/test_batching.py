import asyncio

import pytest

from sailplane.builtin.providers.aws.sdk.batching import Batcher


async def test_questions_share_the_next_call_and_never_one_that_has_begun():
    batcher, calls, may_answer = Batcher(), [], asyncio.Event()

    async def call(questions):
        calls.append(questions)
        await may_answer.wait()
        if len(calls) == 1:
            raise OSError("the first call fails")
        return {each: each.upper() for each in questions}

    first = asyncio.create_task(batcher.ask("topic", "a", call))
    while not calls:
        await asyncio.sleep(0)
    impatient, *later = (asyncio.create_task(batcher.ask("topic", each, call)) for each in "cab")
    await asyncio.sleep(0)
    impatient.cancel()
    may_answer.set()
    with pytest.raises(OSError, match="first call"):
        await first
    assert await asyncio.gather(*later) == ["A", "B"]
    assert calls == [["a"], ["a", "b", "c"]]
