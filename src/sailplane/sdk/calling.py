"""Calls a provider's or a function's own code, and turns its exceptions into messages."""

import asyncio
import inspect
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sailplane.errors import SailplaneError


async def call(code: Callable[..., Any], **arguments: Any) -> Any:
    """Run the code, in a thread if it is not async. Any exception becomes a `SailplaneError` with file and line."""

    def guarded() -> Any:
        try:
            return code(**arguments)
        except StopIteration as error:  # asyncio cannot pass StopIteration through a future, and would hang.
            raise explained(error) from None

    try:
        return await (code(**arguments) if inspect.iscoroutinefunction(code) else asyncio.to_thread(guarded))
    except SailplaneError:
        raise
    except (Exception, SystemExit) as error:
        raise explained(error, code) from None


def explained(error: BaseException, code: Callable[..., Any] | None = None) -> SailplaneError:
    frames = traceback.extract_tb(error.__traceback__)
    source = getattr(getattr(code, "__code__", None), "co_filename", "")
    frame = ([each for each in frames if each.filename == source] or frames)[-1]
    return SailplaneError(f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {error}")
