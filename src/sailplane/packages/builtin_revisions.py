"""Activates a revision that this process serves, or a function that someone else runs."""

import asyncio

from sailplane.api.conditions import Condition, is_true
from sailplane.api.objects import CRD, Obj, annotations_of, is_deleting
from sailplane.api.packages import ENDPOINT, Origin
from sailplane.builtin.table import Builtins, ProviderPackage, builtin_function, provider_package_for
from sailplane.engine.contract import DONE, FAILED, Result, Turn
from sailplane.packages import crds, objects, status
from sailplane.packages.arguments import read_arguments
from sailplane.packages.dependencies.graph import standing_of
from sailplane.packages.installing import Installer
from sailplane.packages.settings import PackageSettings, Webhooks
from sailplane.packages.status import REVISION_HEALTHY, RUNTIME_HEALTHY, health
from sailplane.packages.supplies import BuiltinSupply


class BuiltinRevisions:
    def __init__(
        self, builtins: Builtins, installer: Installer, webhooks: Webhooks, settings: PackageSettings
    ) -> None:
        self._builtins = builtins
        self._installer = installer
        self._webhooks = webhooks
        self._settings = settings
        self._supplies: dict[ProviderPackage, BuiltinSupply] = {}

    async def activate(self, package: Obj, revision: Obj, origin: Origin, turn: Turn) -> Result:
        if builtin := provider_package_for(origin.builtin):
            return await self._provider(package, revision, origin, builtin, turn)
        if not is_deleting(package):
            await self._function(package, revision, origin, turn)
        return DONE

    async def _function(self, package: Obj, revision: Obj, origin: Origin, turn: Turn) -> None:
        builtin = builtin_function(origin.builtin)
        inputs = [_input_crd(*builtin.input)] if builtin else []
        await objects.perform(turn, await objects.plan_objects(inputs, package, revision, turn), 1)
        elsewhere = f"It is called at {annotations_of(package).get(ENDPOINT)}, and not watched over."
        runtime = status.running_builtin() if builtin else health(RUNTIME_HEALTHY, True, elsewhere)
        fields = {
            "resolvedImage": origin.resolved,
            "capabilities": list(builtin.capabilities) if builtin else None,
            "objectRefs": objects.references(inputs) or None,
            "endpoint": None,
        }
        conditions = status.with_summary(health(REVISION_HEALTHY, True), runtime)
        await status.report(turn, revision, [*conditions, *status.without_pod(revision)], fields)

    async def _provider(
        self, provider: Obj, revision: Obj, origin: Origin, builtin: ProviderPackage, turn: Turn
    ) -> Result:
        if builtin not in self._supplies:
            self._supplies[builtin] = BuiltinSupply(self._builtins, builtin, self._webhooks.conversion_client)
        self._builtins.preparation(builtin.family)
        revision, installation = await self._installer.install(
            provider, revision, self._supplies[builtin], turn
        )
        fields: Obj = {"objectRefs": await crds.inventory(provider, installation.served, turn)}
        if is_deleting(provider):
            await status.report(turn, revision, [], fields)
            return DONE
        runtime, result = await self._runtime(revision, builtin, turn)
        if problem := (await read_arguments(revision, turn)).problem:
            runtime = health(RUNTIME_HEALTHY, False, problem)
        standing = await standing_of(revision, turn)
        waiting = await crds.unserved(installation.served, turn) or standing.message
        conditions = status.with_summary(health(REVISION_HEALTHY, not waiting, waiting), runtime)
        fields |= standing.counts | {"resolvedImage": origin.resolved}
        await status.report(turn, revision, [*conditions, *status.without_pod(revision)], fields)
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


def _input_crd(name: str, version: str, kind: str) -> Obj:
    """The function checks its input itself, with better messages than a schema could give."""
    plural, _, group = name.partition(".")
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    spec = {
        "group": group,
        "names": {"kind": kind, "plural": plural},
        "scope": "Namespaced",
        "versions": [
            {"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
        ],
    }
    return {"apiVersion": CRD.api_version, "kind": CRD.kind, "metadata": {"name": name}, "spec": spec}
