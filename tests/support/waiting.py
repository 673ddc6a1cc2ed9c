"""Waiting for conditions, never for time."""

import asyncio
import inspect

from sailplane.api.errors import KindNotServed, NotFound

# What a look at something that is not there yet raises.
_NOT_YET = (AssertionError, LookupError, NotFound, KindNotServed)


async def eventually(check, timeout=60.0, interval=0.1):
    """Call `check` (plain or async) until it returns something true, and return that.

    A failed assertion, a missing key and a missing object all mean "not yet", and so does None: a check
    made of assertions ends with `return True`.
    """
    loop = asyncio.get_running_loop()
    deadline = loop.time() + timeout
    while True:
        cause = None
        try:
            result = check()
            if inspect.isawaitable(result):
                result = await result
            if result:
                return result
        except _NOT_YET as error:
            result = cause = error
        if loop.time() >= deadline:
            name = getattr(check, "__qualname__", check)
            raise AssertionError(f"{name} did not hold within {timeout:g}s; last: {result!r}") from cause
        await asyncio.sleep(interval)
