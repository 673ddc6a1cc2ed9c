"""The controller of ProviderRevisions: the active one installs its CRDs while its provider is prepared."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress

from sailplane.api.conditions import Condition, find_condition, is_true
from sailplane.api.failures import AlreadyExists, ApiError, Conflict
from sailplane.api.kinds import PROVIDER, PROVIDER_REVISION
from sailplane.api.objects import (
    CRD,
    GVK,
    Key,
    Obj,
    dig,
    finalizers_of,
    is_deleting,
    is_paused,
    name_of,
)
from sailplane.api.writes import Patch
from sailplane.builtin.table import Builtins, ProviderPackage
from sailplane.engine.contract import DONE, FAILED, Result, Turn
from sailplane.errors import SailplaneError
from sailplane.packages import status
from sailplane.packages.arguments import read_arguments
from sailplane.packages.crds import Installer, owned_crds
from sailplane.packages.family import plan_family
from sailplane.packages.settings import PackageSettings
from sailplane.packages.status import REVISION_HEALTHY, RUNTIME_HEALTHY, health
from sailplane.packages.types import (
    MANAGER,
    PROVIDER_FINALIZER,
    REVISION_FINALIZER,
    builtin_of,
    image_of,
    is_active,
    parent_name,
)


class ProviderRevisions:
    def __init__(self, builtins: Builtins, installer: Installer, settings: PackageSettings) -> None:
        self._builtins = builtins
        self._installer = installer
        self._settings = settings

    async def reconcile(self, key: Key, turn: Turn) -> Result:
        revision = await turn.get(PROVIDER_REVISION, key.name)
        if revision is None:
            return DONE
        if is_paused(revision):
            await status.report_paused(turn, revision)
            return DONE
        parent = await turn.get(PROVIDER, parent_name(revision)) if parent_name(revision) else None
        package = builtin_of(revision)
        if is_deleting(revision) and not await _is_needed(revision, turn):
            await _release(revision, turn)
        elif not is_active(revision):
            await status.report(turn, revision, status.inactive_revision())
        elif parent is None or package is None:
            message = "Only the revisions that a built-in Provider creates are supported yet."
            await status.report(turn, revision, status.unhealthy_revision(message))
        elif is_deleting(parent):
            await status.report(turn, revision, [], await _inventory(revision, {}, turn))
        else:
            return await self._activate(revision, package, turn)
        return DONE

    async def _activate(self, revision: Obj, package: ProviderPackage, turn: Turn) -> Result:
        try:
            await self._installer.offers(package)
            self._builtins.preparation(package.family)
            waiting, dependencies = await _bring_family(revision, package, turn)
            async with turn.long_call(), self._installer.lock(package):
                parent = await turn.get(PROVIDER, parent_name(revision))
                if parent is None or is_deleting(parent):
                    return DONE
                installation = await self._installer.plan(parent, revision, package, turn)
                served = installation.served
                if writes := installation.writes:
                    # The roles follow from the inventory, so this gets them ready before the kinds are.
                    installing = status.unhealthy_revision("Installing its CRDs.")
                    first = [] if find_condition(revision, REVISION_HEALTHY) else installing
                    revision = await status.report(
                        turn, revision, first, await _inventory(revision, served, turn)
                    )
                    await self._installer.perform(turn, writes)
        except Conflict:
            raise
        except SailplaneError as error:
            kept = await _inventory(revision, {}, turn) if not isinstance(error, ApiError) else None
            await status.report(turn, revision, status.unhealthy_revision(str(error)), kept)
            return FAILED if isinstance(error, ApiError) else DONE
        runtime, result = await self._runtime(revision, package, turn)
        waiting = await _unserved(served, turn) or waiting
        if problem := (await read_arguments(revision, turn)).problem:
            runtime = health(RUNTIME_HEALTHY, False, problem)
        conditions = status.with_summary(health(REVISION_HEALTHY, not waiting, waiting), runtime)
        await status.report(
            turn, revision, conditions, dependencies | await _inventory(revision, served, turn)
        )
        return result

    async def _runtime(self, revision: Obj, package: ProviderPackage, turn: Turn) -> tuple[Condition, Result]:
        settings = self._settings
        preparation = self._builtins.preparation(package.family)
        patience = (
            settings.restart_patience if is_true(revision, RUNTIME_HEALTHY) else settings.prepare_patience
        )
        async with turn.long_call():
            await asyncio.wait([preparation], timeout=patience)
        if not preparation.done():
            message = "Downloading and preparing its plugin. The first time, this can take minutes."
            return health(RUNTIME_HEALTHY, False, message), Result(poll_after=settings.prepare_poll)
        if error := preparation.exception():
            return health(
                RUNTIME_HEALTHY, False, f"Preparing its plugin failed, and is retried: {error}"
            ), FAILED
        return status.running_builtin(preparation.result()), DONE


async def _bring_family(revision: Obj, package: ProviderPackage, turn: Turn) -> tuple[str, Obj]:
    """What the revision waits for, and its counts of dependencies."""
    needed = package.is_service and not dig(revision, "spec", "skipDependencyResolution")
    writes, waiting = await plan_family(image_of(revision), package.family, turn) if needed else ([], "")
    for write in writes:
        with suppress(AlreadyExists):  # Another service package was quicker.
            await turn.perform(write)
    return waiting, {"foundDependencies": int(needed), "installedDependencies": int(needed and not waiting)}


async def _unserved(names: Iterable[str], turn: Turn) -> str:
    for name in names:
        crd = await turn.get(CRD, name) or {}
        if is_deleting(crd):
            return f"The CRD {name} is being deleted. It is installed again once it has gone."
        if dig(accepted := find_condition(crd, "NamesAccepted"), "status") == "False":
            return f"The CRD {name} cannot be served: {dig(accepted, 'message')}"
        if not is_true(crd, "Established"):
            return "Installing its CRDs."
    return ""


async def _inventory(revision: Obj, served: Mapping[str, GVK], turn: Turn) -> Obj:
    """The revision's kinds, and any that earlier revisions left: those are still served, and need roles."""
    kinds = {name_of(crd): CRD for crd in await owned_crds(parent_name(revision), turn)} | dict(served)
    refs = [
        {"apiVersion": gvk.api_version, "kind": gvk.kind, "name": name} for name, gvk in sorted(kinds.items())
    ]
    return {"objectRefs": refs, "resolvedImage": image_of(revision)}


async def _is_needed(revision: Obj, turn: Turn) -> bool:
    """A foreground deletion reaches the revision at once, while its Provider still waits for resources."""
    if not is_active(revision) or not parent_name(revision):
        return False
    parent = await turn.get_live(PROVIDER, parent_name(revision))
    return parent is not None and is_deleting(parent) and PROVIDER_FINALIZER in finalizers_of(parent)


async def _release(revision: Obj, turn: Turn) -> None:
    others = [finalizer for finalizer in finalizers_of(revision) if finalizer != REVISION_FINALIZER]
    if others != finalizers_of(revision):
        await turn.perform(Patch(revision, {"metadata": {"finalizers": others}}, MANAGER))
