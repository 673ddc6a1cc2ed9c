"""Activates a pulled revision: checks its dependencies, installs its objects, then runs its runtime."""

from collections.abc import Callable
from dataclasses import dataclass

from sailplane.api.conditions import Condition, find_condition
from sailplane.api.kinds import MRD
from sailplane.api.objects import Obj, dig, is_deleting, name_of
from sailplane.api.packages import PERMISSIONS_GRANTED, Origin, image_of
from sailplane.engine.contract import DONE, ReconcileContext, Result
from sailplane.oci.xpkg import Contents, is_definition
from sailplane.packages import objects, status
from sailplane.packages.crds import decide
from sailplane.packages.crds.install import CrdInstaller
from sailplane.packages.crds.sources import PulledCrds
from sailplane.packages.dependencies.graph import dependency_status
from sailplane.packages.pull import Puller
from sailplane.packages.runtime.deploy import Address, Deployer
from sailplane.packages.runtime.manifests import Workload
from sailplane.packages.status import REVISION_HEALTHY, RUNTIME_ACTIVE, RUNTIME_HEALTHY, health
from sailplane.packages.types import CONFIGURATIONS, FUNCTIONS, PROVIDERS, PackageType

_HANDOVER_POLL = 1.0
_IDLE = Condition(
    RUNTIME_ACTIVE,
    False,
    status.AWAITING_ACTIVATION,
    "It starts when the first of its managed kinds is activated.",
)


@dataclass(frozen=True, slots=True)
class PulledRevisions:
    puller: Puller
    installer: CrdInstaller
    deployer: Deployer
    runs_built_in: Callable[[str], bool]

    async def activate(
        self, type_: PackageType, package: Obj, revision: Obj, origin: Origin, ctx: ReconcileContext
    ) -> Result:
        source = await self.puller.source(image_of(revision), revision["spec"], ctx)
        async with ctx.long_call():
            contents = await self.puller.contents(source, origin.digest, ctx)
        deps = await dependency_status(revision, ctx)
        fields: Obj = deps.counts | {
            "resolvedImage": origin.resolved,
            "appliedImageConfigRefs": source.config.applied or None,
            "capabilities": contents.meta.capabilities or None,
            "permissionRequests": contents.meta.permission_requests or None,
        }
        # An unmet dependency blocks only the first install. An installed revision keeps running.
        if deps.is_unmet and not dig(revision, "status", "objectRefs"):
            await status.report(ctx, revision, status.unhealthy_revision(deps.message), fields)
            return DONE
        held = [] if type_ is PROVIDERS else [each.whole() for each in contents.objects]
        if type_ is CONFIGURATIONS:
            fields["objectRefs"] = await self._install_objects(held, package, revision, ctx)
            conditions = status.with_summary(health(REVISION_HEALTHY, not deps.message, deps.message))
            await status.report(ctx, revision, conditions, fields)
            return DONE
        pinned = source.image if source.policy == "Never" else source.image._replace(digest=origin.digest)
        image = contents.meta.runtime_image or str(pinned)
        workload = await self.deployer.workload(revision, image, source, ctx)
        address = await self.deployer.expose(workload, ctx)
        if type_ is FUNCTIONS:
            refs = await self._install_objects(held, package, revision, ctx)
            fields |= {"objectRefs": refs or None, "endpoint": address and address.endpoint}
            waiting, is_idle = "", False
        else:
            crds = PulledCrds(contents, origin.digest, address.client("/convert") if address else None)
            revision, installation = await self.installer.install(package, revision, crds, ctx)
            refs = await decide.inventory(package, installation.served | installation.waiting, ctx)
            is_idle = bool(installation.waiting) and MRD not in installation.served.values()
            waiting = await decide.why_not_served(installation.served, ctx)
            if any(map(self.runs_built_in, installation.served)):
                message = "Waiting for the built-in controllers of its kinds to end their work."
                await status.report(ctx, revision, status.unhealthy_revision(message), fields)
                return Result(requeue_after=_HANDOVER_POLL)
            webhooks = _webhooks(contents, package, address)
            fields["objectRefs"] = refs + await self._install_objects(webhooks, package, revision, ctx)
        for name in ("tlsServerSecretName", "tlsClientSecretName"):
            fields[name] = dig(revision, "spec", name)
        if waiting:  # A provider exits if it starts before its CRDs are served.
            await status.report(ctx, revision, status.unhealthy_revision(waiting), fields)
            return DONE
        conditions, result = await self._run(workload, deps.message or _denial(revision), is_idle, ctx)
        await status.report(ctx, revision, conditions, fields)
        return result

    async def _run(
        self, workload: Workload, unmet: str, is_idle: bool, ctx: ReconcileContext
    ) -> tuple[list[Condition], Result]:
        problem, result = await self.deployer.run(workload, is_idle, ctx)
        conditions = status.with_summary(
            health(REVISION_HEALTHY, not unmet, unmet), health(RUNTIME_HEALTHY, not problem, problem)
        )
        return [
            *conditions,
            _IDLE if is_idle else status.RUNNING,
            *self.deployer.unsupported(workload),
        ], result

    async def _install_objects(
        self, held: list[Obj], package: Obj, revision: Obj, ctx: ReconcileContext
    ) -> list[Obj]:
        if not is_deleting(package):
            plans = await objects.plan_objects(held, package, revision, ctx)
            await objects.perform(ctx, plans, self.installer.concurrency)
        return objects.references(held)


def _denial(revision: Obj) -> str:
    """Why the RBAC controller refused the permissions that the provider requests, or ""."""
    granted = find_condition(revision, PERMISSIONS_GRANTED) or {}
    return granted["message"] if granted.get("status") == "False" else ""


def _webhooks(contents: Contents, provider: Obj, address: Address | None) -> list[Obj]:
    """The package's webhooks, merged into one configuration per kind and pointed at the Provider's runtime."""
    merged: dict[str, Obj] = {}
    for packed in contents.objects:
        if address and not is_definition(packed.summary):
            whole = packed.whole()
            named = whole["metadata"] | {"name": f"crossplane-provider-{name_of(provider)}"}
            merged.setdefault(whole["kind"], whole | {"metadata": named, "webhooks": []})["webhooks"] += [
                each | {"clientConfig": address.client(dig(each, "clientConfig", "service", "path") or "/")}
                for each in whole.get("webhooks") or ()
            ]
    return list(merged.values())
