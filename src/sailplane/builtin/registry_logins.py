"""Logs in to a cloud's registries with the controller's own identity, for packages and for Helm charts.

Each family knows the hosts of its registries and how to get a login there. A login is asked for only after a registry
has refused an anonymous pull, so public images never wait for a cloud.
"""

import asyncio
import math
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Protocol

from sailplane.builtin.table import REGISTRY_LOGINS, emulator_of, refusal_of
from sailplane.errors import SailplaneError
from sailplane.managed.provider import ProviderSettings
from sailplane.oci.logins import Login

# A pull waits this many seconds for a login. A slower login goes on, and serves the next attempt.
_LONGEST_WAIT = 10.0
# After a failure, or a login that the registry refuses, the cloud is not asked again for this many seconds.
_PAUSE = 30.0
# A login is renewed this many seconds before it expires, so that it outlasts the pull.
_MARGIN = 600.0


class CloudRegistry(Protocol):
    """A family's part. Its class takes the `ProviderSettings`, and is named in `builtin/table.py`."""

    def serves(self, host: str) -> bool:
        """Whether the cloud itself runs this host as a registry. Whoever answers there gets the login."""

    async def login(self, host: str) -> tuple[Login, float]:
        """A new login, and the seconds for which it is valid."""

    async def close(self) -> None: ...


@dataclass(slots=True)
class _Attempt:
    task: asyncio.Task[Login | str] = field(init=False, repr=False)
    """Its result is the login, or why there is none."""
    ended_at: float = math.inf
    serves_until: float = math.inf


class RegistryLogins:
    """Implements `oci.logins.CloudLogins`. The caller must close it."""

    def __init__(self, settings: ProviderSettings) -> None:
        self._settings = settings
        self._attempts: dict[str, _Attempt] = {}
        self._clouds: dict[str, CloudRegistry] = {}

    def serves(self, host: str) -> bool:
        return bool(self._cloud_of(host))

    async def login(self, host: str) -> Login:
        if not (cloud := self._cloud_of(host)):
            raise SailplaneError(f"{host} is not a cloud's registry")
        if self._settings.cloud(cloud).emulator:
            raise SailplaneError(f"{emulator_of(cloud).title} is emulated, so it is not asked for a login")
        if refusal := refusal_of(cloud, self._settings):
            raise SailplaneError(refusal)
        now = asyncio.get_running_loop().time()
        self._attempts = {key: each for key, each in self._attempts.items() if each.serves_until > now}
        if (attempt := self._attempts.get(host)) is None:
            attempt = self._attempts[host] = _Attempt()
            attempt.task = asyncio.create_task(self._log_in(self._clouds[cloud], host, attempt))
        done, _ = await asyncio.wait([attempt.task], timeout=_LONGEST_WAIT)
        found = attempt.task.result() if done else f"no answer came within {_LONGEST_WAIT:g} s"
        if isinstance(found, str):
            raise SailplaneError(f"the login to {emulator_of(cloud).title} failed: {found}")
        return found

    def discard(self, host: str) -> None:
        if attempt := self._attempts.get(host):
            attempt.serves_until = min(attempt.serves_until, attempt.ended_at + _PAUSE)

    async def close(self) -> None:
        tasks = [each.task for each in self._attempts.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for each in self._clouds.values():
            await each.close()

    def _cloud_of(self, host: str) -> str:
        """The cloud that runs the registry, or "". A family is imported only for a host that resembles its own."""
        for cloud, (signs, implementation) in REGISTRY_LOGINS.items():
            if any(sign in host for sign in signs):
                if cloud not in self._clouds:
                    self._clouds[cloud] = resolve_name(implementation)(self._settings)
                if self._clouds[cloud].serves(host):
                    return cloud
        return ""

    async def _log_in(self, cloud: CloudRegistry, host: str, attempt: _Attempt) -> Login | str:
        lifetime = 0.0
        try:
            login, lifetime = await cloud.login(host)
        except SailplaneError as error:
            return str(error).rstrip(".")
        finally:
            attempt.ended_at = asyncio.get_running_loop().time()
            attempt.serves_until = attempt.ended_at + max(lifetime - _MARGIN, _PAUSE)
        return login
