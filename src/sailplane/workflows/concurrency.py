"""Runs one job for each of many items, a few at a time."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

_T = TypeVar("_T")
# This only bounds memory and connections. The providers' rate limits decide how fast a cloud is read.
_AT_ONCE = 32


async def for_each(
    items: Iterable[_T], job: Callable[[_T], Awaitable[None]], at_once: int = _AT_ONCE
) -> None:
    """Start the jobs in the items' order. The first error cancels the others, and is raised as it is."""
    pending = iter(items)

    async def work() -> None:
        for item in pending:
            await job(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(at_once):
                group.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
