"""The time and the chance that templates see. A plan varies both, to learn which output depends on them."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta

from sailplane import clock

_variation = ContextVar("variation", default=0)


def time_shift(variation: int) -> timedelta:
    """How far the clock is ahead. It changes every part of a time from the second to the day."""
    return timedelta(days=1, hours=1, minutes=1, seconds=1) if variation > 1 else timedelta()


@contextmanager
def varied(variation: int) -> Iterator[None]:
    token = _variation.set(variation)
    try:
        yield
    finally:
        _variation.reset(token)


def now() -> datetime:
    return clock.now() + time_shift(_variation.get())


def between(low: int, high: int) -> int:
    """A number from `low` up to, but without, `high`. Two random ones might agree, so variations take turns."""
    chosen = random.randrange(low, high)
    return (high - 1, low)[variation % 2] if (variation := _variation.get()) else chosen
