"""The controller of built-in providers' CRDs: it keeps each kind's webhook and managed controller going.

Both follow the CRD rather than a revision's progress, so neither an upgrade nor a download interrupts them.
"""

from typing import NamedTuple

from sailplane.api.composites import storage_gvk
from sailplane.api.conditions import is_true
from sailplane.api.objects import CRD, GVK, Key, Obj, dig
from sailplane.api.packages import active_among, builtin_image
from sailplane.api.writes import Patch
from sailplane.builtin.table import Builtins
from sailplane.engine.contract import DONE, Controllers, Result, Turn
from sailplane.managed.config_usage import config_controller
from sailplane.managed.controller import ManagedSettings, managed_controller
from sailplane.managed.kinds import ManagedKinds
from sailplane.packages.arguments import read_arguments
from sailplane.packages.holders import provider_name
from sailplane.packages.settings import PackageSettings, Webhooks
from sailplane.packages.types import MANAGER, PROVIDERS


class _Wanted(NamedTuple):
    gvk: GVK
    is_config: bool
    poll_interval: float | None


class ServedKinds:
    def __init__(
        self, controllers: Controllers, builtins: Builtins, webhooks: Webhooks, settings: PackageSettings
    ) -> None:
        self._controllers = controllers
        self._builtins = builtins
        self._webhooks = webhooks
        self._settings = settings
        self._kinds = ManagedKinds()
        self._running: dict[str, tuple[_Wanted, str]] = {}
        """What runs and the controller's name, by the name of the CRD."""

    async def reconcile(self, key: Key, turn: Turn) -> Result:
        crd = await turn.get(CRD, key.name)
        wanted = None
        provider = provider_name(crd or {})
        active = active_among(await PROVIDERS.revisions(provider, turn)) if provider else None
        if crd and active and builtin_image(active):
            await self._point_webhook(crd, turn)
            if is_true(crd, "Established"):
                is_config = "providerconfig" in crd["spec"]["names"].get("categories", ())
                wanted = _Wanted(
                    storage_gvk(crd), is_config, (await read_arguments(active, turn)).poll_interval
                )
        running = self._running.get(key.name, (None,))[0]
        if running and (wanted is None or wanted.gvk != running.gvk):
            await self._stop(key.name, turn)
        if wanted and wanted != running:
            await self._start(key.name, wanted)
        return DONE

    async def _point_webhook(self, crd: Obj, turn: Turn) -> None:
        """The webhook's port and CA can change at a restart."""
        client = self._webhooks.conversion_client
        if dig(crd, "spec", "conversion", "webhook", "clientConfig") not in (None, client):
            changes = {"spec": {"conversion": {"webhook": {"clientConfig": client | {"service": None}}}}}
            await turn.perform(Patch(crd, changes, MANAGER, conditional=False))

    async def _start(self, crd_name: str, wanted: _Wanted) -> None:
        gvk, provider = wanted.gvk, self._builtins.provider_for_group(wanted.gvk.group)
        kind = await provider.managed_kind(gvk.group, gvk.kind) if provider else None
        if wanted.is_config:
            controller = config_controller(gvk, self._settings.usage_interval)
        elif provider and kind and kind.gvk == gvk:
            settings = ManagedSettings(
                poll_interval=wanted.poll_interval or provider.poll_interval,
                namespace=self._settings.namespace,
                creation_grace=self._settings.settling / 4,
                search_settling=self._settings.settling,
            )
            controller = managed_controller(kind, settings, self._kinds)
            self._kinds.add(kind)
        else:
            return  # A CRD that an older release stored in another version waits for its revision's update.
        self._controllers.start(controller)
        self._running[crd_name] = wanted, controller.name

    async def _stop(self, crd_name: str, turn: Turn) -> None:
        running, controller = self._running[crd_name]
        async with turn.long_call():
            await self._controllers.stop(controller)
        self._kinds.remove(running.gvk)
        del self._running[crd_name]
