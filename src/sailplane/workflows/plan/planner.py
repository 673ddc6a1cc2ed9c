"""Applies the files to a simulated cluster, and previews each object again whenever what it read changes."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

from sailplane.api.errors import Forbidden
from sailplane.api.kinds import COMPOSITION, XRD
from sailplane.api.objects import GVK, Identity, Ref, is_deleting
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.managed.contract import ManagedKind
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.settings import ManagedSettings
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.plan import affected, definitions, deletion, rollouts, trust
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.composites import ComposingPreview
from sailplane.workflows.plan.deletions.managed import ManagedDeletions
from sailplane.workflows.plan.followers import Followers
from sailplane.workflows.plan.inputs import Inputs
from sailplane.workflows.plan.live import LiveCluster
from sailplane.workflows.plan.managed import ManagedPreview
from sailplane.workflows.plan.operations import started_operations
from sailplane.workflows.plan.outcomes import preview_foreign
from sailplane.workflows.plan.results import Caveat, Plan, Prediction
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.plan.summary import summarize
from sailplane.workflows.plan.unread_inputs import changed_input

MAX_ROUNDS = 60
_CONCURRENCY = 32

Inspector = Callable[
    [SimulatedCluster, Mapping[Identity, Prediction], Mapping[GVK, ManagedKind | None]], None
]
"""Is shown the finished simulation, with the secret values that a `Plan` leaves out."""


async def plan(
    client: Client,
    manifests: Sequence[Manifest],
    settings: PlanSettings,
    *,
    only: Sequence[Ref] = (),
    inspect: Inspector = lambda *_: None,
) -> Plan:
    """Plan the manifests. `only` names further live objects, which are planned without a change."""
    async with AsyncExitStack() as stack:
        live, builtins = LiveCluster(client), Builtins(settings.providers)
        cluster = SimulatedCluster(live, builtins)
        if settings.trusts_files:
            functions = trust.PlanFunctions(settings.functions)
        else:
            functions = trust.KnownFunctions(settings.functions, cluster)
        for each in (live, builtins, functions):
            stack.push_async_callback(each.close)
        return await _Planner(cluster, functions, client, settings).run(manifests, only, inspect)


class _Planner:
    def __init__(
        self,
        cluster: SimulatedCluster,
        functions: trust.PlanFunctions,
        client: Client,
        settings: PlanSettings,
    ) -> None:
        self._cluster = cluster
        self._functions = functions
        self._client = client
        self._settings = settings
        self._kinds = ManagedKinds()
        self._known: dict[GVK, ManagedKind | None] = {}
        self._deletions = deletion.Deletions(cluster, ManagedDeletions(self._kind, self._kinds, settings))
        self._slots = asyncio.Semaphore(_CONCURRENCY)
        self._decided: dict[Identity, tuple[int, set[object]]] = {}
        """For each object to plan: when it was last previewed, and what it read then, as keys of `changed_at`."""
        self._readers: dict[Identity, set[object]] = {}
        """What other objects read in the unchanged cluster. Each joins the plan only if some of that changes."""
        self._unreadable: dict[Identity, str] = {}
        """Why it is not known what some of those objects read."""
        self._unchanged: _Planner | None = None
        self._predictions: dict[Identity, Prediction] = {}
        self._caveats: list[Caveat] = []

    async def run(self, manifests: Sequence[Manifest], only: Sequence[Ref], inspect: Inspector) -> Plan:
        cluster = self._cluster
        inputs = Inputs(cluster, self._client, self._settings, self._caveats)
        named = [*await inputs.apply(manifests), *[await cluster.entry(ref) for ref in only]]
        await rollouts.release_revisions(cluster, only)
        await self._deletions.settle()
        for entry in named:
            self._enqueue(entry)
        for entry in named:
            await self._enqueue_affected(entry)
        await self._converge()
        followers = Followers(cluster, self._settings.home, self._caveats)
        while candidates := await followers.of_new_changes(self._decided):
            await self._note_readers(candidates)
            await self._converge()
        self._caveats += [
            Caveat(
                str(cluster.entries[identity].ref), f"It may read what changes, and cannot be run: {failure}"
            )
            for identity, failure in self._unreadable.items()
            if identity not in self._decided
        ]
        self._deletions.add_to(self._predictions)
        await inputs.amend(self._predictions)
        (await started_operations(cluster)).add_to(self._predictions)
        inspect(cluster, self._predictions, self._known)
        refs = [each.ref for each in named]
        return summarize(cluster, self._predictions, self._caveats, refs, self._known)

    def _enqueue(self, entry: Entry) -> None:
        self._decided.setdefault(Identity.of(entry.ref), (-1, {Identity.of(entry.ref)}))

    async def _enqueue_affected(self, entry: Entry) -> None:
        if entry.written == entry.live:
            return
        with suppress(Forbidden):
            for ref in await affected.parents_of(self._cluster, entry):
                self._enqueue(await self._cluster.entry(ref))
        try:
            for obj in await affected.composites_of(self._cluster, entry):
                self._enqueue(await self._cluster.entry(Ref.of(obj)))
        except Forbidden as error:
            self._caveats.append(Caveat(f"The composite resources that use {entry.ref}", str(error)))

    async def _note_readers(self, candidates: Mapping[Entry, set[Identity]]) -> None:
        """Learn what the objects read, by previewing them in a cluster without the changes.

        One that reads nothing that changes stays out of the plan, so another team's drift or error does not show in it.
        """
        unchanged = self._unchanged or _Planner(
            self._cluster.fresh(), self._functions, self._client, self._settings
        )
        self._unchanged = unchanged

        async def note(entry: Entry, logins: set[Identity]) -> None:
            identity = Identity.of(entry.ref)
            if identity not in self._readers:
                await unchanged._cluster.entry(entry.ref)
                view = await unchanged._decide(identity)
                self._readers[identity] = unchanged._decided[identity][1].copy()
                prediction, is_managed = unchanged._predictions[identity], entry.ref.gvk in unchanged._known
                if view.may_differ and not is_managed and affected.fails_only_in_plan(entry, prediction):
                    self._unreadable[identity] = prediction.unknown
            if not unchanged._predictions[identity].has_read_cloud:
                # A preview that does not ask the cloud reads neither the ProviderConfig nor its Secrets.
                self._readers[identity] |= logins

        await asyncio.gather(*(note(*each) for each in candidates.items()))

    async def _converge(self) -> None:
        """Preview each object whose reads have changed since its last preview, until there is none."""
        changed_at = self._cluster.changed_at
        for _ in range(MAX_ROUNDS):
            for identity, reads in self._readers.items():
                if identity not in self._decided and any(changed_at[each] for each in reads):
                    self._enqueue(self._cluster.entries[identity])
            due = [
                identity
                for identity, (at, reads) in self._decided.items()
                if any(changed_at[each] > at for each in reads)
            ]
            if not due:
                return
            await asyncio.gather(*map(self._decide, due))
            await self._deletions.settle()
        self._caveats += [
            Caveat(str(self._cluster.entries[each].ref), "It wants something else each time it is looked at.")
            for each in due
        ]

    async def _decide(self, identity: Identity) -> ClusterView:
        entry = self._cluster.entries[identity]
        view = ClusterView(self._cluster, subject=entry.written)
        async with self._slots:
            began, desired = self._cluster.now(), entry.desired
            try:
                with view.noting_failures():
                    self._predictions[identity] = (
                        await self._preview(entry, view) if desired else Prediction()
                    )
            except SailplaneError as error:
                self._predictions[identity] = Prediction(unknown=str(error))
        # Each object also depends on itself. An XR's pipeline reads its status, so an XR uses the key `identity`, which
        # any change bumps. A managed resource uses the key `entry`, which only an apply or a delete bumps.
        self._decided[identity] = began, view.reads | {entry if entry.ref.gvk in self._known else identity}
        return view

    async def _preview(self, entry: Entry, view: ClusterView) -> Prediction:
        categories, settings = (await self._cluster.resource(entry.ref.gvk)).categories, self._settings
        if self._deletions.takes(entry):
            return Prediction()
        if is_deleting(entry.live or {}):
            return Prediction(unknown="It is being deleted.") if entry.written != entry.live else Prediction()
        if str(entry.ref.gvk) == str(XRD):
            return await definitions.preview_xrd_edit(self._cluster, entry)
        if entry.ref.gvk == COMPOSITION:
            return await rollouts.preview_composition(self._cluster, entry)
        composing = ComposingPreview(
            entry, view, self._functions, self._enqueue, self._deletions.of_parent(entry)
        )
        if "claim" in categories:
            return await composing.claim()
        if "composite" in categories:
            return await composing.composite()
        if "managed" not in categories:
            return Prediction()
        if (kind := await self._kind(entry.ref.gvk)) is None:
            return await preview_foreign(view, entry)
        managed = ManagedSettings(poll_interval=0, namespace=settings.home, selector_settling=0)
        unchecked = self._deletions.unchecked(entry) if settings.refresh else "--no-refresh is set"
        prediction = await ManagedPreview(entry, kind, self._kinds, view, managed, unchecked).run()
        source = None if prediction.has_read_cloud else changed_input(entry, kind, view)
        if source and prediction.unchecked and not prediction.unknown:
            prediction.unknown = (
                f"What it takes from the {source} changes, so only the cloud can tell what happens. "
                f"It is not asked: {prediction.unchecked}"
            )
        return prediction

    async def _kind(self, gvk: GVK) -> ManagedKind | None:
        if gvk not in self._known:
            provider = self._cluster.catalog.provider(str(gvk))
            kind = await provider.managed_kind(gvk.group, gvk.kind) if provider else None
            if provider and kind and not self._settings.trusts_files:
                names_endpoints = self._cluster.catalog.families[provider].objects_name_endpoints
                connector = trust.KnownEndpoints(kind.connector, self._cluster, names_endpoints)
                kind = replace(kind, connector=connector)
            self._known[gvk] = kind
            if kind:
                self._kinds.add(kind)
        return self._known[gvk]
