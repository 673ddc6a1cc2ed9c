"""Activates a revision that needs no image: a built-in package, or a Function with an external endpoint."""

import asyncio
from dataclasses import dataclass, field

from sailplane.api.admission import Webhooks
from sailplane.api.conditions import Condition, is_true
from sailplane.api.kinds import PROVIDER
from sailplane.api.objects import GVK, Obj, annotations_of, controller_reference, dig, is_deleting, name_of
from sailplane.api.packages import ENDPOINT, RUNTIME, SOURCE, Origin
from sailplane.api.schemas.crds import build_crd
from sailplane.api.writes import Apply
from sailplane.builtin.table import Builtins, ProviderPackage, builtin_function, provider_package_for
from sailplane.engine.contract import DONE, FAILED, ReconcileContext, Result
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.packages import objects, status
from sailplane.packages.crds import decide, placeholders
from sailplane.packages.crds.install import CrdInstaller
from sailplane.packages.crds.sources import BuiltinCrds
from sailplane.packages.dependencies.graph import dependency_status
from sailplane.packages.runtime.builtin_arguments import Arguments, read_arguments
from sailplane.packages.runtime.configs import config_name, pod_spec
from sailplane.packages.runtime.dedicated import deployment_for, pool_of
from sailplane.packages.runtime.pods import is_available, why_unavailable
from sailplane.packages.settings import PackageSettings
from sailplane.packages.status import REVISION_HEALTHY, RUNTIME_HEALTHY, health
from sailplane.packages.types import MANAGER


@dataclass(frozen=True, slots=True)
class BuiltinRevisions:
    client: Client
    builtins: Builtins
    installer: CrdInstaller
    webhooks: Webhooks
    settings: PackageSettings
    _sources: dict[ProviderPackage, BuiltinCrds] = field(default_factory=dict)

    async def activate(self, package: Obj, revision: Obj, origin: Origin, ctx: ReconcileContext) -> Result:
        # A `python://` address can name a provider or a function, so only the package's kind tells which it is.
        if package["kind"] == PROVIDER.kind and (builtin := provider_package_for(origin.builtin)):
            return await self._provider(package, revision, origin, builtin, ctx)
        if not is_deleting(package):
            await self._function(package, revision, origin, ctx)
        return DONE

    async def _function(self, package: Obj, revision: Obj, origin: Origin, ctx: ReconcileContext) -> None:
        builtin = builtin_function(origin.builtin)
        inputs = [_input_crd(*builtin.input)] if builtin and builtin.input else []
        await objects.perform(ctx, await objects.plan_objects(inputs, package, revision, ctx), 1)
        elsewhere = f"It is called at {annotations_of(package).get(ENDPOINT)}, and not watched over."
        if SOURCE in annotations_of(package):
            elsewhere = "It runs from its project's source."
        runtime = status.running_builtin() if builtin else health(RUNTIME_HEALTHY, True, elsewhere)
        fields = {
            "resolvedImage": origin.resolved,
            "capabilities": list(builtin.capabilities) if builtin else None,
            "objectRefs": objects.references(inputs) or None,
            "endpoint": None,
        }
        conditions = status.with_summary(health(REVISION_HEALTHY, True), runtime)
        await status.report(
            ctx, revision, [*conditions, status.RUNNING, *_ignored_runtime_config(revision)], fields
        )

    async def _provider(
        self, provider: Obj, revision: Obj, origin: Origin, builtin: ProviderPackage, ctx: ReconcileContext
    ) -> Result:
        if builtin not in self._sources:
            self._sources[builtin] = BuiltinCrds(self.builtins, builtin, self.webhooks.conversion_client)
        source = self._sources[builtin]
        if not is_deleting(provider):
            await self._register_activation(provider, source, ctx)
        revision, installation = await self.installer.install(provider, revision, source, ctx)
        fields: Obj = {"objectRefs": await decide.inventory(provider, installation.served, ctx)}
        arguments = await read_arguments(revision, ctx)
        pool = pool_of(arguments.source, self.settings)
        if builtin.family.has_identity and not (pool or arguments.problem):
            fields["objectRefs"] += objects.references([await self._account(revision, arguments.config, ctx)])
        if is_deleting(provider):
            await status.report(ctx, revision, [], fields)
            return DONE
        if builtin.is_retired:
            message = (
                "Built in, with no kinds: this service has been retired, and the plugin no longer has it."
            )
            runtime, result = health(RUNTIME_HEALTHY, True, message), DONE
        elif pool:
            runtime, result = await self._dedicated(pool, ctx)
        else:
            self.builtins.resize(builtin.family, name_of(revision), arguments.size)
            runtime, result = await self._runtime(revision, builtin, ctx)
        if arguments.problem:
            runtime = health(RUNTIME_HEALTHY, False, arguments.problem)
        deps = await dependency_status(revision, ctx)
        waiting = await decide.why_not_served(installation.served, ctx) or deps.message
        conditions = status.with_summary(health(REVISION_HEALTHY, not waiting, waiting), runtime)
        fields |= deps.counts | {"resolvedImage": origin.resolved}
        conditions += [status.RUNNING, *_ignored_arguments(arguments, has_pod=bool(pool))]
        await status.report(ctx, revision, conditions, fields)
        return result

    async def _register_activation(self, provider: Obj, source: BuiltinCrds, ctx: ReconcileContext) -> None:
        """Register the webhook before the first placeholder exists, so that no client meets one without it."""
        if inactive := [offer.name for offer in await source.offers() if not offer.is_active]:
            wanted = placeholders.webhook_configuration(provider, inactive, self.webhooks)
            await ctx.get(GVK.of(wanted), name_of(wanted))  # The read restores it if someone deletes it.
            await ctx.perform(Apply(wanted, MANAGER))

    async def _account(self, revision: Obj, config: Obj, ctx: ReconcileContext) -> Obj:
        """Apply the ServiceAccount that the provider's pod has in Crossplane, because users bind roles to its name."""
        name = pod_spec(config).get("serviceAccountName")
        name = name or dig(config, "serviceAccountTemplate", "metadata", "name")
        metadata: Obj = {"name": name or name_of(revision), "namespace": self.settings.namespace}
        if not name:
            metadata["ownerReferences"] = [controller_reference(revision) | {"blockOwnerDeletion": False}]
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
        return await ctx.perform(Apply(account, MANAGER))

    async def _dedicated(self, pool: str, ctx: ReconcileContext) -> tuple[Condition, Result]:
        deployment = await deployment_for(pool, self.settings.namespace, ctx)
        if deployment and is_available(deployment):
            return status.running_builtin(f"the Deployment {name_of(deployment)}"), DONE
        cause = "Waiting for its Deployment."
        if deployment:
            cause = await why_unavailable(self.client, deployment)
        return health(RUNTIME_HEALTHY, False, cause), Result(requeue_after=self.settings.pod_poll)

    async def _runtime(
        self, revision: Obj, package: ProviderPackage, ctx: ReconcileContext
    ) -> tuple[Condition, Result]:
        settings = self.settings
        preparation = self.builtins.preparation(package.family)
        timeout = settings.restart_timeout if is_true(revision, RUNTIME_HEALTHY) else settings.prepare_timeout
        async with ctx.long_call():
            await asyncio.wait([preparation], timeout=timeout)
        if not preparation.done():
            message = "Downloading and preparing its plugin. The first time, this can take minutes."
            return health(RUNTIME_HEALTHY, False, message), Result(requeue_after=settings.prepare_poll)
        if error := preparation.exception():
            message = f"Preparing its plugin failed, and is retried: {error}"
            return health(RUNTIME_HEALTHY, False, message), FAILED
        return status.running_builtin(preparation.result()), DONE


def _ignored_arguments(arguments: Arguments, *, has_pod: bool) -> list[Condition]:
    ignored = [*arguments.ignored, *(() if has_pod else arguments.flags)]
    text = (
        [f"These arguments mean nothing to a built-in provider here: {some_of(ignored)}."] if ignored else []
    )
    if not has_pod and arguments.source:
        text.append(
            f"It has no pod, so of the {arguments.source} only limits, --poll and the account's name count."
        )
    return [Condition(status.SUPPORTED, False, "PartlyIgnored", " ".join(text))] if text else []


def _ignored_runtime_config(revision: Obj) -> list[Condition]:
    if config_name(revision) == "default" and not dig(revision, "spec", "controllerConfigRef"):
        return []
    message = (
        f"This function has no pod, so its runtime configuration has no effect. Annotate it {RUNTIME}: image."
    )
    return [Condition(status.SUPPORTED, False, "PartlyIgnored", message)]


def _input_crd(name: str, version: str, kind: str) -> Obj:
    """A schemaless CRD. The function validates its input itself, with better messages than a schema gives."""
    plural, _, group = name.partition(".")
    schema = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    served = {"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return build_crd(group, {"kind": kind, "plural": plural}, [served], namespaced=True)
