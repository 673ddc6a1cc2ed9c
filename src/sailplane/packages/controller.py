"""The controller of Providers, Functions and Configurations."""

from dataclasses import dataclass

from sailplane.api.errors import ApiError, Conflict, NotFound
from sailplane.api.kinds import XRD
from sailplane.api.objects import Key, Obj, annotations_of, finalizers_of, is_deleting, is_paused, name_of
from sailplane.api.ownership import finalizer_patch, remove_finalizer
from sailplane.api.packages import RUNS_FROM, image_of, is_active, parent_name
from sailplane.api.reads import Readers
from sailplane.api.safety.cascades import is_deleted_with_package, revisions_of
from sailplane.api.writes import Delete, Patch
from sailplane.engine.contract import DONE, FAILED, ReconcileContext, Result
from sailplane.errors import SailplaneError
from sailplane.packages import objects, status
from sailplane.packages.crds.install import CrdInstaller
from sailplane.packages.deletion.configurations import plan_configuration_removal
from sailplane.packages.deletion.providers import plan_confirmed_removal, plan_removal
from sailplane.packages.revisions.history import plan_revisions, revision_name
from sailplane.packages.revisions.resolve import OriginResolver, ResolvedPackage, validation_error
from sailplane.packages.settings import PackageSettings
from sailplane.packages.switching.choice import RuntimeChooser
from sailplane.packages.types import (
    CONFIGURATION_FINALIZER,
    MANAGER,
    PROVIDER_FINALIZER,
    PROVIDERS,
    PackageType,
)


@dataclass(frozen=True, slots=True)
class PackageReconciler:
    type: PackageType
    origins: OriginResolver
    runtimes: RuntimeChooser
    installer: CrdInstaller
    readers: Readers
    settings: PackageSettings

    async def reconcile(self, key: Key, ctx: ReconcileContext) -> Result:
        package = await ctx.get(self.type.gvk, key.name)
        if package is None:
            return DONE
        if is_paused(package):
            await status.report_paused(ctx, package)
            return DONE
        if not is_deleting(package):
            return await self._install(package, ctx)
        if PROVIDER_FINALIZER in finalizers_of(package):
            return await self._remove(package, ctx)
        if CONFIGURATION_FINALIZER in finalizers_of(package):
            return await _remove_configuration(package, ctx, self.readers)
        return DONE

    async def _install(self, package: Obj, ctx: ReconcileContext) -> Result:
        """Create or update the package's revisions. If that fails, the active revision stays active."""
        if invalid := validation_error(package):
            await status.report(ctx, package, status.not_installed("InvalidPackage", invalid))
            return DONE
        try:
            runtime = await self._runtime(package, ctx)
            if self.type.finalizer:
                changes = finalizer_patch(package, self.type.finalizer)
                if runtime != annotations_of(package).get(RUNS_FROM, ""):
                    changes.setdefault("metadata", {})["annotations"] = {RUNS_FROM: runtime or None}
                package = await ctx.perform(Patch(package, changes, MANAGER))
            target, current = await self._sync_revisions(package, runtime, ctx)
        except (Conflict, NotFound):
            raise
        except SailplaneError as error:
            await status.report(ctx, package, status.not_installed("UnpackingPackage", str(error)))
            return FAILED
        fields = {
            "currentRevision": name_of(current),
            "currentIdentifier": image_of(package),
            "resolvedPackage": target.origin.resolved,
            "appliedImageConfigRefs": target.source.config.applied or None,
        }
        await status.report(ctx, package, status.package_conditions(current), fields)
        follows_tag = target.origin.digest and target.source.policy == "Always"
        return Result(requeue_after=self.settings.pull_interval) if follows_tag else DONE

    async def _runtime(self, package: Obj, ctx: ReconcileContext) -> str:
        return await self.runtimes.choose(package, ctx) if self.type is PROVIDERS else ""

    async def _sync_revisions(
        self, package: Obj, runtime: str, ctx: ReconcileContext
    ) -> tuple[ResolvedPackage, Obj]:
        revisions = await self.type.revisions(name_of(package), ctx)
        target = await self.origins.resolve(self.type, package, revisions, runtime, ctx)
        name = revision_name(package, target.origin, revisions)
        current = await ctx.get(self.type.revision, name)
        if current and parent_name(current) != name_of(package):
            raise SailplaneError(
                f"The revision {name} belongs to another package. Give this one a different name."
            )
        for write in plan_revisions(self.type, package, target, revisions):
            written = await ctx.perform(write)
            if name_of(write.obj) == name:
                current = written
        if current is None:
            raise Conflict(f"the revision {name} changed while it was read")
        return target, current

    async def _remove(self, provider: Obj, ctx: ReconcileContext) -> Result:
        # The lock keeps a revision from installing CRDs after they have been listed for deletion.
        async with ctx.long_call(), self.installer.lock(provider):
            removal = await plan_confirmed_removal(provider, ctx, self.readers)
            await objects.perform(ctx, ([each] for each in removal.writes), self.settings.concurrent_writes)
            if removal.writes:
                removal = await plan_removal(provider, ctx)
        if removal.waiting:
            await status.report(ctx, provider, status.deleting(removal.waiting))
            # The remaining resources can be deleted only while an active revision runs their controllers.
            if not validation_error(provider) and not any(
                is_active(each) for each in await self.type.revisions(name_of(provider), ctx)
            ):
                await self._sync_revisions(provider, await self._runtime(provider, ctx), ctx)
        elif unfinalize := remove_finalizer(provider, PROVIDER_FINALIZER, MANAGER):
            await ctx.perform(unfinalize)
        return FAILED if removal.retry else DONE


async def _remove_configuration(configuration: Obj, ctx: ReconcileContext, readers: Readers) -> Result:
    removal, result = await plan_configuration_removal(configuration, ctx), DONE
    if not removal.waiting:
        # Removing the finalizer cannot be undone, so check again without the cache, which may lack a new XR.
        removal = await plan_configuration_removal(configuration, readers())
        result = FAILED if removal.waiting else DONE
    waiting = removal.waiting
    try:
        # Each XRD that holds data is approved and deleted here in one step. Left to the garbage collector, its deletion
        # would be refused if the approval had gone stale by then.
        for approval in removal.approvals:
            live = await ctx.get_live(XRD, name_of(approval.obj))
            if live and is_deleted_with_package(live, configuration, await revisions_of(configuration, ctx)):
                await ctx.perform(Delete(await ctx.perform(approval)))
    except ApiError as error:
        waiting, result = f"Its XRDs cannot be deleted: {error}", FAILED
    if waiting:
        await status.report(ctx, configuration, status.deleting(waiting))
    elif unfinalize := remove_finalizer(configuration, CONFIGURATION_FINALIZER, MANAGER):
        await ctx.perform(unfinalize)
    return result
