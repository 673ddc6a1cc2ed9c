"""The log line and the early status write that accompany a call that changes the cloud."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import structlog

from sailplane.api.errors import ApiError
from sailplane.api.objects import Obj
from sailplane.managed.contract import Desired
from sailplane.managed.lifecycle.decisions import show
from sailplane.managed.lifecycle.writer import ObjectWriter

log = structlog.get_logger()

_LONGEST_LOGGED = 20_000


def log_write(
    writer: ObjectWriter, action: str, cause: str, desired: Desired, before: Obj | None, after: Obj | None
) -> None:
    """Call this before the write, so that the write is logged even if the process dies during it."""
    log.info(
        "Writing to the cloud",
        action=action,
        object=str(writer.ref),
        external_name=desired.external_name,
        cause=cause,
        before=writer.redact(show(before, _LONGEST_LOGGED)),
        after=writer.redact(show(after, _LONGEST_LOGGED)),
    )


@asynccontextmanager
async def early_status(writer: ObjectWriter, after: float, *, is_retry: bool) -> AsyncIterator[None]:
    """Write the status early if the enclosed call takes longer than `after` seconds.

    During a retry, the status keeps the previous attempt's error until this attempt has ended.
    """
    ended = asyncio.Event()

    async def announce() -> None:
        try:
            await asyncio.wait_for(ended.wait(), after)
        except TimeoutError:
            with suppress(ApiError):
                await writer.write_status(keep_error=is_retry)

    published_annotation = asyncio.create_task(announce())
    try:
        yield
    finally:
        ended.set()
        # Cancelling a write in flight would leave the object's resourceVersion in doubt.
        await asyncio.wait([published_annotation])
