"""Waiting for conditions. No other test module sleeps in real time; `tests/test_conventions.py` checks that."""

import asyncio
import inspect
import time

from sailplane.api.errors import KindNotServed, NotFound

# A check raises one of these while its object or field does not exist yet.
_NOT_YET = (AssertionError, LookupError, NotFound, KindNotServed)


async def polling(interval):
    """Yields at once, and then after each `interval` seconds, for a loop that has its own exit condition."""
    while True:
        yield
        await asyncio.sleep(interval)


async def eventually(check, timeout=120.0, interval=0.1):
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


def block_until(check):
    """Call `check` until it returns something true, in code that has no event loop."""
    while not check():
        time.sleep(0.05)


def pause(seconds):
    """Sleep between the attempts of a loop that has no event loop, and its own exit condition."""
    time.sleep(seconds)


async def inject_delay(seconds):
    """A delay that is itself the fault under test: a slow service, a paused process, a badly timed action.

    Never use it to give the controller time. `tests/support/reconciles.py` waits for the controller.
    """
    await asyncio.sleep(seconds)
