"""The few calls to AWS that the plugin cannot make.

Each runs in a short-lived child. That keeps botocore's tens of megabytes out of the controller, and gives the
call the same bare environment as the plugin's.
"""

import asyncio
import hashlib
import sys
from collections import defaultdict
from typing import Any

import msgspec

from sailplane.builtin.providers.aws.access import Access
from sailplane.errors import SailplaneError
from sailplane.programs import children

_TIMEOUT = 90.0
_AT_ONCE = 3
_REMEMBERED = 1000
# How long a failure answers for all who ask the same, so that a thousand objects do not each try.
_FAILURE_PAUSE = 5.0


class Sdk:
    def __init__(self) -> None:
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._answers: dict[bytes, tuple[float, Any]] = {}
        self._asking: defaultdict[bytes, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def ask(self, access: Access, question: str, region: str = "", **arguments: Any) -> Any:
        """`question` names a function of `sdk_child`."""
        request = {
            "login": access.login.values,
            "endpoints": dict(access.endpoints),
            "region": region or access.home_region,
            "question": question,
            "arguments": arguments,
        }
        # The child must import what this process does, however that was installed.
        environment = access.environment() | {"PYTHONPATH": ":".join(filter(None, sys.path))}
        argv = [sys.executable, "-P", "-m", f"{__package__}.sdk_child"]
        async with self._slots:
            done = await children.run(
                argv, env=environment, stdin=msgspec.json.encode(request), timeout=_TIMEOUT
            )
        if done.returncode != 0:
            cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise SailplaneError(
                access.advise(cause or f"the AWS SDK {children.describe_exit(done.returncode)}")
            )
        return msgspec.json.decode(done.stdout)

    async def ask_once(self, access: Access, question: str, region: str = "", **arguments: Any) -> Any:
        """For answers that last as long as the credentials."""
        asked = [access.login, access.endpoints, access.partition, question, region, arguments]
        key, loop = hashlib.sha256(msgspec.json.encode(asked)).digest(), asyncio.get_running_loop()
        async with self._asking[key]:
            if key not in self._answers or self._answers[key][0] < loop.time():
                if len(self._answers) >= _REMEMBERED:
                    self._asking.pop(oldest := next(iter(self._answers)), None)
                    del self._answers[oldest]
                try:
                    self._answers[key] = float("inf"), await self.ask(access, question, region, **arguments)
                except SailplaneError as error:
                    self._answers[key] = loop.time() + _FAILURE_PAUSE, error
            answer = self._answers[key][1]
        if isinstance(answer, SailplaneError):
            raise SailplaneError(str(answer))
        return answer

    async def account(self, access: Access) -> str:
        try:
            return str(await self.ask_once(access, "account"))
        except SailplaneError as error:
            raise SailplaneError(f"cannot log in to AWS: {error}") from None
