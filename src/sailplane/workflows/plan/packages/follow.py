"""Finds the packages that the files change, and follows each to what it installs."""

from collections.abc import Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass, field, replace

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import IMAGE_CONFIG, LOCK
from sailplane.api.objects import Identity, Ref, dig, name_of
from sailplane.api.packages import PACKAGE_KINDS, image_of, parent_name
from sailplane.formats.images import parse_image
from sailplane.formats.text import some_of
from sailplane.oci.client import Registries
from sailplane.packages.dependencies.graph import LOCK_NAME, read_graph
from sailplane.packages.dependencies.resolver import LockReconciler
from sailplane.packages.flags import Flags
from sailplane.packages.image_configs import effective_config
from sailplane.packages.switching.choice import RuntimeChooser
from sailplane.packages.types import CONFIGURATIONS, FUNCTIONS, TYPES, identity_of
from sailplane.workflows.plan import trust
from sailplane.workflows.plan.findings import Findings
from sailplane.workflows.plan.packages.contents import Installer
from sailplane.workflows.plan.packages.context import NotKnown, PackageContext
from sailplane.workflows.plan.packages.pulling import PlanPuller, PlanResolver
from sailplane.workflows.plan.packages.revisions import Revisions, Upgrade
from sailplane.workflows.plan.results import Prediction
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.plan.simulated_cluster import Entry, FunctionVersion, SimulatedCluster
from sailplane.workflows.plan.stored_objects import StoredObjects

_PACKAGE_OF = {each.revision.kind: each.gvk for each in TYPES.values()}


@dataclass(slots=True)
class Packages:
    _cluster: SimulatedCluster
    _settings: PlanSettings
    _findings: Findings
    _stored: StoredObjects
    are_known: bool = True
    """False if a package may bring kinds that the plan does not know."""
    _held: dict[Entry, list[Entry]] = field(default_factory=dict)
    """The objects that each upgraded Configuration changes."""

    async def follow(self, applied: Sequence[Entry]) -> list[Entry]:
        """Return the packages that the applied objects change, their dependencies, and what they change in turn."""
        if not (packages := await self._reached_by(applied)):
            return []
        cluster, ctx, trusts = self._cluster, PackageContext(self._cluster), self._settings.trusts_files
        flags = Flags.recorded_on(await PackageContext(cluster.without_changes()).get(LOCK, LOCK_NAME))
        settings = flags.package_settings(self._settings.home)
        access = replace(self._settings.functions.registries, default_registry=flags.default_registry)
        async with aclosing(
            Registries(access) if trusts else trust.KnownRegistries(access, cluster)
        ) as registries:
            puller = PlanPuller(registries, settings)
            runnable = None if trusts else await trust.installed_images(cluster)
            origins = PlanResolver(puller, cluster.builtins, settings, runnable)
            runtimes = RuntimeChooser(cluster.builtins, origins, lambda: ctx, settings)
            revisions = Revisions(cluster, ctx, runtimes, LockReconciler(puller, settings), self._findings)
            installer, entries = Installer(cluster, ctx, puller, self._stored, self._findings), []
            for upgrade in await revisions.settle(packages):
                entries.append(upgrade.entry)
                with revisions.reporting(upgrade):
                    entries += await self._install(upgrade, installer)
                self.are_known &= upgrade.takes_effect and not self._findings[upgrade.entry].is_blocked
                if IMAGE_CONFIG.kind in ctx.unreadable and (upgrade.new.digest or not upgrade.is_known):
                    note = "ImageConfigs may not be read, so the plan assumes that none applies to it."
                    self._findings[upgrade.entry].notes.append(note)
        return entries

    async def _install(self, upgrade: Upgrade, installer: Installer) -> list[Entry]:
        type_ = TYPES[upgrade.entry.ref.gvk.kind]
        if type_ is FUNCTIONS:
            self._cluster.function_versions[upgrade.entry.ref.name] = _function_version(upgrade)
            if upgrade.old != upgrade.new or not upgrade.is_known:
                # This makes the Function count as changed, also if only an ImageConfig or a revision is.
                status = {"status": {"currentRevision": name_of(upgrade.after) if upgrade.after else ""}}
                self._cluster.change(upgrade.entry, written=upgrade.package | status)
            return []
        if not upgrade.takes_effect:
            return []
        try:
            if type_ is CONFIGURATIONS:
                held = await installer.configuration(upgrade)
                self._held[upgrade.entry] = held if upgrade.before else []
                return held
            install = installer.pulled_provider if upgrade.new.digest else installer.builtin_provider
            return await install(upgrade)
        except Forbidden as error:
            raise NotKnown(str(error)) from None

    async def _reached_by(self, applied: Sequence[Entry]) -> list[Entry]:
        """The packages that change, that are not installed as they ask yet, or whose revisions or images change."""
        found = []
        for entry in (each for each in applied if each.ref.gvk.group == LOCK.group):
            kind, is_changed = entry.ref.gvk.kind, entry.written != entry.live
            if kind in PACKAGE_KINDS:
                status = dig(entry.live, "status")
                is_behind = status and status.get("currentIdentifier") != image_of(entry.live or {})
                found += [entry] if is_changed or is_behind else []
            elif is_changed and kind in _PACKAGE_OF and (parent := parent_name(entry.written or {})):
                found.append(await self._cluster.entry(Ref(_PACKAGE_OF[kind], "", parent)))
            elif is_changed and kind == IMAGE_CONFIG.kind:
                found += await self._rewritten(entry)
        return [each for each in dict.fromkeys(found) if each.written]

    async def _rewritten(self, config: Entry) -> list[Entry]:
        cluster, found = self._cluster, []
        try:
            old, new = [await each.objects(IMAGE_CONFIG) for each in (cluster.without_changes(), cluster)]
            for gvk in PACKAGE_KINDS.values():
                with suppress(KindNotServed):
                    for package in await cluster.objects(gvk):
                        if (
                            len({effective_config(image_of(package), each).resolved for each in (old, new)})
                            > 1
                        ):
                            found.append(await cluster.entry(Ref.of(package)))
        except Forbidden as error:
            self._findings[config].unknown.append(f"Which packages it rewrites is not known: {error}")
        return found

    async def note_needed(self, deleted: Sequence[Entry]) -> None:
        """A package that another depends on is installed again once it has gone."""
        if not (
            packages := [each for each in deleted if each.live and each.ref.gvk in PACKAGE_KINDS.values()]
        ):
            return
        with suppress(NotKnown):  # Whoever may not read packages learns so from the deletion itself.
            graph = await read_graph(PackageContext(self._cluster))
            required = graph.required()
            for entry in packages:
                identity = identity_of(image_of(entry.live or {}))
                if identity in required and not graph.with_identity(identity):
                    users = some_of(str(Ref.of(each.by.package)) for each in required[identity])
                    note = f"It is installed again once it has gone, as a dependency of {users}. That is not planned."
                    self._findings[entry].notes.append(note)

    def note_waiting(self, predictions: dict[Identity, Prediction]) -> None:
        """An upgrade is tried against the API server as a whole, so one edit that waits holds up all of it."""
        for package, held in self._held.items():
            own = ((each, predictions.get(Identity.of(each.ref), Prediction()).changes[:1]) for each in held)
            if waiting := [str(each.ref) for each, first in own if first and first[0].action == "blocked"]:
                self._findings[package].notes.append(
                    f"Nothing of the new version is installed while the edit of {some_of(waiting)} is blocked."
                )


def _function_version(upgrade: Upgrade) -> FunctionVersion:
    image = image_of(upgrade.package)
    if not upgrade.is_known:
        return FunctionVersion(problem=f"would run {image}, which is not known here.")
    if upgrade.after is None:
        return FunctionVersion(problem="would have no active revision.")
    if upgrade.new.digest not in ("", upgrade.old.digest):
        return FunctionVersion(pulled=str(parse_image(upgrade.new.resolved).at(upgrade.new.digest)))
    return FunctionVersion(upgrade.new.builtin)
