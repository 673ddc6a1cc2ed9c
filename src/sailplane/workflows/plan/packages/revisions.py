"""Works out which revision of each changed package would be active, and which dependencies that brings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sailplane.api.objects import Obj, Ref, dig, is_deleting, is_paused, name_of
from sailplane.api.packages import Origin, active_among, image_of, origin_of
from sailplane.errors import SailplaneError
from sailplane.packages.dependencies.graph import dependencies_of, dependency_status, read_graph
from sailplane.packages.dependencies.resolver import LockReconciler
from sailplane.packages.revisions.history import plan_revisions, revision_name
from sailplane.packages.revisions.resolve import validation_error
from sailplane.packages.switching.choice import RuntimeChooser
from sailplane.packages.types import PROVIDERS, TYPES, identity_of, supersedes
from sailplane.workflows.plan.findings import Findings
from sailplane.workflows.plan.packages.context import NotKnown, PackageContext
from sailplane.workflows.plan.results import Field
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster

_MOST_ROUNDS = 50


@dataclass(slots=True)
class Upgrade:
    """A package's active revision, before and after. An install has none before."""

    entry: Entry
    before: Obj | None = None
    after: Obj | None = None
    is_known: bool = True
    takes_effect: bool = False
    """False if the package is paused or refused, or its new revision waits to be activated."""

    @property
    def package(self) -> Obj:
        return self.entry.written or {}

    @property
    def old(self) -> Origin:
        return origin_of(self.before or {}) or Origin("")

    @property
    def new(self) -> Origin:
        return origin_of(self.after or {}) or Origin("")


@dataclass(slots=True)
class Revisions:
    cluster: SimulatedCluster
    ctx: PackageContext
    runtimes: RuntimeChooser
    lock: LockReconciler
    findings: Findings
    _upgrades: dict[Entry, Upgrade] = field(default_factory=dict)
    _problems: dict[str, str] = field(default_factory=dict)
    """Why a dependency cannot be met, by its identity."""
    _unknown: dict[str, str] = field(default_factory=dict)

    async def settle(self, packages: list[Entry]) -> list[Upgrade]:
        """Resolve the packages, then the dependencies that they install or change, and so on."""
        for _ in range(_MOST_ROUNDS):
            for entry in packages:
                upgrade = self._upgrades[entry] = Upgrade(entry)
                with self.reporting(upgrade):
                    await self._resolve(upgrade)
            if not (packages := await self._settle_dependencies()):
                break
        for entry in packages:
            self.findings[entry].unknown.append("Its dependencies keep changing one another's versions.")
        for upgrade in self._upgrades.values():
            if upgrade.takes_effect:
                with self.reporting(upgrade):
                    await self._check_dependencies(upgrade)
        return list(self._upgrades.values())

    @contextmanager
    def reporting(self, upgrade: Upgrade) -> Iterator[None]:
        """Record on the package that the controller would refuse it, or that the plan cannot tell."""
        try:
            yield
        except NotKnown as error:
            upgrade.is_known = upgrade.takes_effect = False
            self.findings[upgrade.entry].unknown.append(str(error))
        except SailplaneError as error:
            upgrade.takes_effect = False
            self.findings[upgrade.entry].block(str(error))

    async def _resolve(self, upgrade: Upgrade) -> None:
        package, ctx, finding = upgrade.package, self.ctx, self.findings[upgrade.entry]
        type_, name = TYPES[package["kind"]], name_of(package)
        live = await type_.revisions(name, PackageContext(self.cluster.without_changes()))
        upgrade.before = upgrade.after = active_among(live)
        if is_paused(package) or is_deleting(package):
            finding.notes.append("It is paused or being deleted, so it gets no new revision.")
            return
        if invalid := validation_error(package):
            raise SailplaneError(invalid)
        runtime = await self.runtimes.choose(package, ctx) if type_ is PROVIDERS else ""
        revisions = await type_.revisions(name, ctx)
        target = await self.runtimes.origins.resolve(type_, package, revisions, runtime, ctx)
        for write in plan_revisions(type_, package, target, revisions):
            await ctx.perform(write)
        upgrade.after = active_among(await type_.revisions(name, ctx))
        current = revision_name(package, target.origin, revisions)
        is_active = upgrade.after is not None and name_of(upgrade.after) == current
        upgrade.takes_effect = is_active or (upgrade.after is not None and upgrade.new != upgrade.old)
        if not is_active:
            finding.notes.append(
                f"Its revision {current} stays inactive, as revisionActivationPolicy is Manual. To see what "
                "activating it does, plan that revision with spec.desiredState: Active."
            )
        # A tag can move between the plan and the apply. With the digest among its fields, a saved plan notices.
        if target.origin.digest not in ("", upgrade.old.digest):
            finding.fields = [Field("digest", upgrade.old.digest or None, target.origin.digest)]

    async def _settle_dependencies(self) -> list[Entry]:
        """Run the Lock's controller on what the changed packages need or are needed for. Return what it writes."""
        active = [each for each in self._upgrades.values() if each.takes_effect]
        reached = {identity_of(each.source) for up in active for each in dependencies_of(up.after or {})}
        reached |= {identity_of(image_of(each.package)) for each in active}
        try:
            graph = await read_graph(self.ctx) if active else None
        except NotKnown as error:
            self._unknown |= dict.fromkeys(reached, str(error))
            return []
        for identity, required in graph.required().items() if graph else ():
            if graph and identity in reached and identity not in self._unknown:
                try:
                    problem = await self.lock.resolve(graph.with_identity(identity), required, self.ctx)
                    self._problems[identity] = problem
                except NotKnown as error:
                    self._unknown[identity] = str(error)
        written, self.ctx.written = self.ctx.written, []
        for entry in written:
            self.findings[entry].notes.append("Another package depends on it.")
        return written

    async def _check_dependencies(self, upgrade: Upgrade) -> None:
        finding, revision = self.findings[upgrade.entry], upgrade.after or {}
        needed = [identity_of(each.source) for each in dependencies_of(revision)]
        own = identity_of(image_of(upgrade.package))
        if problem := self._problems.get(own):
            finding.notes.append(f"The packages that depend on it become unhealthy: {problem}")
        for other in await self.ctx.select(upgrade.entry.ref.gvk):
            if other["kind"] != "Function" and supersedes(upgrade.package, other):
                finding.notes.append(f"It takes the place of the {Ref.of(other)}, which is then deleted.")
        finding.unknown += [self._unknown[each] for each in needed if each in self._unknown]
        unresolved = {
            identity_of(image_of(each.package)) for each in self._upgrades.values() if not each.is_known
        }
        problems = [problem for each in needed if (problem := self._problems.get(each))]
        if not problems and {*self._unknown, *unresolved}.intersection(needed):
            return  # The plan is incomplete already. It goes on as if the dependency were met.
        status = await dependency_status(revision, self.ctx)
        if status.is_unmet:
            reason = " ".join(problems) or status.message
            if upgrade.new.digest and not dig(revision, "status", "objectRefs"):
                raise SailplaneError(f"Nothing of it is installed until its dependencies are met. {reason}")
            finding.notes.append(f"It is unhealthy until its dependencies are met. {reason}")
