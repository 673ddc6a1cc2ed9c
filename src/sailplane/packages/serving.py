"""The controller of built-in providers' CRDs: it keeps each kind's webhook and managed controller going.

Both follow the CRD rather than a revision's progress, so neither an upgrade nor a download interrupts them.
"""

from sailplane.api.conditions import is_true
from sailplane.api.kinds import PROVIDER_REVISION
from sailplane.api.objects import CRD, GVK, Key, Obj, dig
from sailplane.api.writes import Patch
from sailplane.builtin.table import Builtins
from sailplane.engine.contract import DONE, Controllers, Result, Turn
from sailplane.managed.controller import ManagedSettings, managed_controller
from sailplane.managed.kinds import ManagedKinds
from sailplane.packages.crds import has_webhook, provider_name, stored_kind
from sailplane.packages.settings import PackageSettings
from sailplane.packages.types import MANAGER, PARENT_LABEL, is_active


class ServedKinds:
    def __init__(self, controllers: Controllers, builtins: Builtins, settings: PackageSettings) -> None:
        self._controllers = controllers
        self._builtins = builtins
        self._settings = settings
        self._kinds = ManagedKinds()
        self._running: dict[str, tuple[GVK, str]] = {}
        """The kind and the controller's name, by the name of the CRD."""

    async def reconcile(self, key: Key, turn: Turn) -> Result:
        crd = await turn.get(CRD, key.name)
        wanted = None
        if crd and provider_name(crd):
            await self._point_webhook(crd, turn)
            revisions = await turn.select(PROVIDER_REVISION, {PARENT_LABEL: provider_name(crd)})
            if is_true(crd, "Established") and any(map(is_active, revisions)):
                wanted = stored_kind(crd)
        if key.name in self._running and self._running[key.name][0] != wanted:
            await self._stop(key.name, turn)
        if wanted and key.name not in self._running:
            await self._start(key.name, wanted)
        return DONE

    async def _point_webhook(self, crd: Obj, turn: Turn) -> None:
        """The webhook's port and CA can change at a restart."""
        client = self._settings.conversion_client
        if has_webhook(crd) and dig(crd, "spec", "conversion", "webhook", "clientConfig") != client:
            changes = {"spec": {"conversion": {"webhook": {"clientConfig": client | {"service": None}}}}}
            await turn.perform(Patch(crd, changes, MANAGER, conditional=False))

    async def _start(self, crd_name: str, gvk: GVK) -> None:
        provider = self._builtins.provider_for_group(gvk.group)
        kind = await provider.managed_kind(gvk.group, gvk.kind) if provider else None
        # A CRD that an older release stored in another version waits until its revision has updated it.
        if provider is None or kind is None or kind.gvk != gvk:
            return
        settings = ManagedSettings(poll_interval=provider.poll_interval, namespace=self._settings.namespace)
        controller = managed_controller(kind, settings, self._kinds)
        self._kinds.add(kind)
        self._controllers.start(controller)
        self._running[crd_name] = gvk, controller.name

    async def _stop(self, crd_name: str, turn: Turn) -> None:
        gvk, controller = self._running[crd_name]
        async with turn.long_call():
            await self._controllers.stop(controller)
        self._kinds.remove(gvk)
        del self._running[crd_name]
