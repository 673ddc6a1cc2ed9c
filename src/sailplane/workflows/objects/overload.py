"""Repeats a command's requests while the API server is too busy to answer them."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sailplane.api.errors import ApiError, Unreachable
from sailplane.workflows.objects.wait import Deadline

_T = TypeVar("_T")
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 10.0
# The API server reports a slow etcd or webhook as an internal error. Other internal errors do not pass by waiting.
_TIMED_OUT = re.compile(r"timed out|deadline exceeded|etcdserver: (leader changed|too many requests)")


def is_overload(error: ApiError) -> bool:
    return (
        error.code == 429
        or (isinstance(error, Unreachable) and bool(error.code))
        or error.reason in ("Timeout", "ServerTimeout")
        or (error.code == 500 and bool(_TIMED_OUT.search(str(error))))
    )


class Retrier:
    """One command's retries, which end at its deadline. It says once that the server is busy."""

    def __init__(self, deadline: Deadline, say: Callable[[str], None]) -> None:
        self._deadline = deadline
        self._say = say
        self._has_said = False

    async def __call__(self, work: Callable[[], Awaitable[_T]]) -> _T:
        """`work` must be safe to repeat, since a write that timed out may still have happened."""
        pause = _FIRST_PAUSE
        while True:
            try:
                return await work()
            except ApiError as error:
                if not is_overload(error):
                    raise
                if self._deadline.has_passed:
                    raise Unreachable(
                        f"after {self._deadline}, the API server is still too busy ({error}). Some of the changes "
                        "may have been made. Run the command again, and let it wait longer"
                    ) from None
                if not self._has_said:
                    self._say(f"The API server is busy ({error}). Trying again for up to {self._deadline}.")
                self._has_said = True
            await asyncio.sleep(min(pause, self._deadline.expires_at - asyncio.get_running_loop().time()))
            pause = min(2 * pause, _LONGEST_PAUSE)
