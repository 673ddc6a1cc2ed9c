"""Retries while the API server is unavailable, so that an outage does not put the pod into a crash loop."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sailplane.api.errors import ApiError, Unreachable
from sailplane.engine.runner import backoff

_T = TypeVar("_T")


async def until_answered(
    work: Callable[[], Awaitable[_T]], say: Callable[[str], None], longest: float = 10
) -> _T:
    failures = 0
    while True:
        try:
            return await work()
        except ApiError as error:
            if not (isinstance(error, Unreachable) or error.code == 429 or error.code >= 500):
                raise
            say(f"Waiting for the API server: {error}")
        await asyncio.sleep(backoff(failures := failures + 1, 0.5, longest))
