"""Lays the files over the cluster, and lets each controller decide again whenever what it has read has changed."""

import asyncio
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace

from sailplane.api.errors import ApiError, Forbidden, KindNotServed
from sailplane.api.kinds import CONFIGURATION, PROVIDER, XRD
from sailplane.api.objects import GVK, Identity, Obj, Ref, is_deleting
from sailplane.builtin.installed import Functions, FunctionSettings
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.managed.contract import ManagedKind
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.settings import ManagedSettings
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects import apply, apply_errors
from sailplane.workflows.objects.appliers import GITOPS, KUBECTL
from sailplane.workflows.objects.readiness import RECONCILED
from sailplane.workflows.plan import affected, deletion, trust
from sailplane.workflows.plan.composites import ComposingPreview
from sailplane.workflows.plan.live import Live
from sailplane.workflows.plan.managed import Finding, ManagedPreview, foreign
from sailplane.workflows.plan.results import Gap, Plan
from sailplane.workflows.plan.simulated_cluster import Entry, Looking, World
from sailplane.workflows.plan.summary import sum_up
from sailplane.workflows.schemas.catalog import crds_from
from sailplane.workflows.schemas.checking import problems_in

MOST_ROUNDS = 60
_AT_ONCE = 32


@dataclass(frozen=True, slots=True)
class PlanSettings:
    providers: ProviderSettings
    functions: FunctionSettings
    namespace: str = "default"
    home: str = "crossplane-system"
    refresh: bool = True
    delete: bool = False
    trusts_files: bool = False
    """Whether the files may run programs and say where credentials go. See `trust`."""


async def plan(
    client: Client, manifests: Sequence[Manifest], settings: PlanSettings, *, only: Sequence[Ref] = ()
) -> Plan:
    """`only` names live objects to plan as they stand."""
    async with AsyncExitStack() as stack:
        live, builtins = Live(client), Builtins(settings.providers)
        world = World(live, builtins)
        functions = (
            Functions(settings.functions)
            if settings.trusts_files
            else trust.KnownFunctions(settings.functions, world)
        )
        for each in (live, builtins, functions):
            stack.push_async_callback(each.close)
        return await _Planner(world, functions, client, settings).run(manifests, only)


class _Planner:
    def __init__(self, world: World, functions: Functions, client: Client, settings: PlanSettings) -> None:
        self._world = world
        self._functions = functions
        self._client = client
        self._settings = settings
        self._kinds = ManagedKinds()
        self._known: dict[GVK, ManagedKind | None] = {}
        self._knows_kinds_in_use = False
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._decided: dict[Identity, tuple[int, set[object]]] = {}
        """The objects to plan, each with when it was last decided, and what that has read."""
        self._findings: dict[Identity, Finding] = {}
        self._gaps: list[Gap] = []

    async def run(self, manifests: Sequence[Manifest], only: Sequence[Ref]) -> Plan:
        world = self._world
        providers = [each.obj for each in manifests if str(each.gvk) == str(PROVIDER)]
        left_out = await world.learn_providers(providers, runs_any=self._settings.trusts_files)
        reason = f"Only the files install it, so it is not run, and its kinds are not known. {trust.HINT}."
        self._gaps += [] if self._settings.delete else [Gap(str(Ref.of(each)), reason) for each in left_out]
        named = [*await self._take_in(manifests), *[await world.entry(ref) for ref in only]]
        for entry in named:
            self._follow(entry)
        for entry in named:
            await self._reach_from(entry)
        await self._settle()
        changed = [each for each in world.entries.values() if each.live and each.written != each.live]
        if changed:
            await self._reach("The resources that follow these objects", affected.followers(world, changed))
            await self._settle()
        for identity, entry in list(world.entries.items()):
            if entry.written is None and entry.live:
                self._findings[identity] = await self._deletion(entry)
        refs = [each.ref for each in named]
        return sum_up(world, self._findings, self._gaps, refs, self._known)

    async def _take_in(self, manifests: Sequence[Manifest]) -> list[Entry]:
        for manifest in () if self._settings.delete else manifests:
            if apply.defines_kinds(manifest.gvk):
                await self._check(manifest)
                try:
                    self._world.catalog.add(crds_from(manifest.obj))
                except SailplaneError as error:
                    raise manifest.error(str(error), "spec") from None
        has_packages = any(each.gvk.group == PROVIDER.group for each in manifests)
        taken = await asyncio.gather(
            *(self._take_one(each, has_packages) for each in manifests), return_exceptions=True
        )
        if errors := [each for each in taken if isinstance(each, BaseException)]:
            if unexpected := [each for each in errors if not isinstance(each, SailplaneError)]:
                raise unexpected[0]
            raise SailplaneError("\nerror: ".join(dict.fromkeys(map(str, errors))))
        return [each for each in taken if isinstance(each, Entry)]

    async def _take_one(self, manifest: Manifest, has_packages: bool) -> Entry | None:
        world = self._world
        try:
            ref = apply.placed(manifest, await world.resource(manifest.gvk), self._settings.namespace)
            if self._settings.delete:
                await deletion.delete(world, ref)
                return await world.entry(ref)
            await self._check(manifest)
            is_reconciled = RECONCILED.intersection((await world.resource(manifest.gvk)).categories)
            givers = (*KUBECTL, *GITOPS) if is_reconciled else ()
            return await world.apply(apply.as_sent(manifest.obj, ref), apply.MANAGER, givers=givers)
        except KindNotServed:
            if not (has_packages or self._settings.delete):
                raise await apply_errors.unknown_kind(manifest, self._client) from None
            problem = (
                "" if self._settings.delete else "Its kind may come with a package that is not installed yet."
            )
        except Forbidden as error:
            problem = str(error)
        self._gaps += [Gap(str(Ref.of(manifest.obj)), problem)] if problem else []
        return None

    async def _check(self, manifest: Manifest) -> None:
        schema = await self._world.schema(manifest.gvk)
        is_custom = await self._world.crd(manifest.gvk) is not None
        stored = is_custom and await self._world.stored(
            apply.placed(manifest, await self._world.resource(manifest.gvk), self._settings.namespace)
        )
        # Other managers may hold what the manifest lacks. Kubernetes' own schemas require more than it does.
        found = problems_in(manifest.obj, schema, is_partial=bool(stored) or not is_custom) if schema else []
        if errors := [str(manifest.error(each.message, *each.path)) for each in found if not each.is_warning]:
            raise SailplaneError("\nerror: ".join(errors))

    def _follow(self, entry: Entry) -> None:
        self._decided.setdefault(Identity.of(entry.ref), (-1, {Identity.of(entry.ref)}))

    async def _reach_from(self, entry: Entry) -> None:
        if entry.written == entry.live:
            return
        if str(entry.ref.gvk) == str(CONFIGURATION) and entry.written:
            self._gaps.append(Gap(str(entry.ref), "What the package holds is not followed. Plan its files."))
        with suppress(Forbidden):
            for ref in await affected.above(self._world, entry):
                self._follow(await self._world.entry(ref))
        await self._reach(
            f"The composite resources that use {entry.ref}", affected.composites_of(self._world, entry)
        )

    async def _reach(self, subject: str, search: Awaitable[list[Obj]]) -> None:
        try:
            for obj in await search:
                self._follow(await self._world.entry(Ref.of(obj)))
        except Forbidden as error:
            self._gaps.append(Gap(subject, str(error)))

    async def _settle(self) -> None:
        changed_at = self._world.changed_at
        for _ in range(MOST_ROUNDS):
            due = [
                identity
                for identity, (at, seen) in self._decided.items()
                if any(changed_at[each] > at for each in seen)
            ]
            if not due:
                return
            await asyncio.gather(*map(self._decide, due))
        self._gaps += [
            Gap(str(self._world.entries[each].ref), "It wants something else each time it is looked at.")
            for each in due
        ]

    async def _decide(self, identity: Identity) -> None:
        entry, view = self._world.entries[identity], Looking(self._world)
        async with self._slots:
            began, asked = self._world.now(), entry.asked
            try:
                self._findings[identity] = await self._preview(entry, view) if asked else Finding()
            except SailplaneError as error:
                self._findings[identity] = Finding(gap=str(error))
        # A pipeline reads the status that it has set. A managed resource goes by its spec alone.
        self._decided[identity] = began, view.seen | {entry if entry.ref.gvk in self._known else identity}

    async def _preview(self, entry: Entry, view: Looking) -> Finding:
        categories, settings = (await self._world.resource(entry.ref.gvk)).categories, self._settings
        if is_deleting(entry.live or {}):
            return Finding(gap="It is being deleted.") if entry.written != entry.live else Finding()
        if str(entry.ref.gvk) == str(XRD):
            return await deletion.edit(self._world, entry)
        composing = ComposingPreview(
            entry, view, self._functions, self._follow, lambda ref: deletion.delete(self._world, ref)
        )
        if "claim" in categories:
            return await composing.claim()
        if "composite" in categories:
            return await composing.composite()
        if "managed" not in categories:
            return Finding()
        if (kind := await self._kind(entry.ref.gvk)) is None:
            return foreign(self._world, entry)
        managed = ManagedSettings(poll_interval=0, namespace=settings.home, selector_settling=0)
        unchecked = "" if settings.refresh else "--no-refresh is set"
        return await ManagedPreview(entry, kind, self._kinds, view, managed, unchecked).run()

    async def _kind(self, gvk: GVK) -> ManagedKind | None:
        if gvk not in self._known:
            provider = self._world.catalog.provider(str(gvk))
            kind = await provider.managed_kind(gvk.group, gvk.kind) if provider else None
            if provider and kind and not self._settings.trusts_files:
                names_endpoints = self._world.catalog.families[provider].objects_name_endpoints
                kind = replace(
                    kind, connector=trust.KnownEndpoints(kind.connector, self._world, names_endpoints)
                )
            self._known[gvk] = kind
            if kind:
                self._kinds.add(kind)
        return self._known[gvk]

    async def _learn_kinds_in_use(self) -> None:
        """Any of them may hold up a deletion. It takes a pass over all managed resources, so once is enough."""
        if not self._knows_kinds_in_use:
            for gvk in {GVK.of(each) for each in await affected.of_category(self._world, "managed")}:
                await self._kind(gvk)
            self._knows_kinds_in_use = True

    async def _deletion(self, entry: Entry) -> Finding:
        is_managed = "managed" in (await self._world.resource(entry.ref.gvk)).categories
        try:
            if is_managed:
                await self._learn_kinds_in_use()
            kind = await self._kind(entry.ref.gvk) if is_managed else None
            return await deletion.deletion(self._world, entry, is_managed, kind, self._kinds)
        except ApiError as error:
            found = await deletion.deletion(self._world, entry, is_managed, None, self._kinds)
            return Finding(found.changes, gap=f"Whether something still uses it is not known: {error}")
