"""Sends many writes at once, so that one that is slow or refused holds up no other."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

from sailplane.api.errors import ApiError
from sailplane.api.objects import Obj, Ref
from sailplane.api.ownership import controls
from sailplane.api.writes import Delete
from sailplane.engine.contract import ReconcileContext

_Write = TypeVar("_Write")


async def perform_all(
    perform: Callable[[_Write], Awaitable[object]], writes: Mapping[str, _Write], at_once: int
) -> dict[str, ApiError]:
    """Perform the writes concurrently. Return the errors of those that failed, by name."""
    failures: dict[str, ApiError] = {}
    pending = iter(writes.items())

    async def work() -> None:
        for name, write in pending:
            try:
                await perform(write)
            except ApiError as error:
                failures[name] = error

    async with asyncio.TaskGroup() as workers:
        for _ in range(min(at_once, len(writes))):
            workers.create_task(work())
    return dict(sorted(failures.items()))


async def still_controls(ctx: ReconcileContext, owner: Obj, ref: Ref) -> bool:
    """Whether `owner` controls the object, by a live read: the cache may not yet show that it was orphaned."""
    live = await ctx.get_live(ref.gvk, ref.name, ref.namespace)
    return live is not None and controls(owner, live)


async def delete_owned(ctx: ReconcileContext, owner: Obj, write: Delete) -> None:
    if await still_controls(ctx, owner, Ref.of(write.obj)):
        await ctx.perform(write)
