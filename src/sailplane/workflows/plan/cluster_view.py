"""The `Reader` that controllers' deciding code gets in a plan."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Self

from sailplane.api.errors import ApiError, Forbidden, KindNotServed
from sailplane.api.kinds import FUNCTION
from sailplane.api.lookups import CRDS_BY_KIND
from sailplane.api.objects import (
    GVK,
    SECRET,
    Identity,
    Key,
    Obj,
    Ref,
    Resource,
    labels_of,
)
from sailplane.api.reads import Index
from sailplane.api.redaction import secrets_in_objects
from sailplane.managed.references.targets import BY_CONTROLLER
from sailplane.workflows.plan.live import BY_LABEL, label_keys
from sailplane.workflows.plan.lookups import lookup_nearby
from sailplane.workflows.plan.simulated_cluster import SimulatedCluster


@dataclass(slots=True)
class ClusterView:
    """Records what one preview reads, so that the planner can repeat the preview when any of that changes."""

    cluster: SimulatedCluster
    reads: set[object] = field(default_factory=set)
    hides_secrets: bool = False
    subject: Obj | None = None
    """The object that is previewed. With it, most lookups need not list a whole kind."""
    may_differ: bool = False
    """Whether the preview may fail where the controller does not: a read has failed, or it has found a Function."""
    _seen: list[Obj] = field(default_factory=list)

    @contextmanager
    def noting_failures(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            self.may_differ |= not isinstance(error, KindNotServed)
            raise

    def without_changes(self) -> "ClusterView":
        return ClusterView(self.cluster.without_changes(), subject=self.subject)

    @property
    def untracked(self) -> Self:
        return self

    def wake_on(self, ref: Ref, summary: Callable[[Obj], object]) -> None:
        """No subscription is needed: this view records every read, even through `untracked`."""

    async def resource(self, gvk: GVK) -> Resource:
        return await self.cluster.resource(gvk)

    async def schema(self, gvk: GVK) -> Obj | None:
        return await self.cluster.schema(gvk)

    async def get(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        key = Key(namespace if (await self.resource(gvk)).namespaced else "", name)
        self.reads.add(Identity(str(gvk), *key))
        try:
            with self.noting_failures():
                found = await self.cluster.get(gvk, key)
        except Forbidden:
            if gvk == SECRET and self.hides_secrets:
                return None
            raise
        self._seen += filter(None, [found])
        self.may_differ |= found is not None and str(gvk) == str(FUNCTION)
        return found

    async def get_live(self, gvk: GVK, name: str, namespace: str = "") -> Obj | None:
        return await self.get(gvk, name, namespace)

    async def managed_fields(self, obj: Obj) -> list[Obj]:
        return (await self.cluster.entry(Ref.of(obj))).managed_fields

    async def select(
        self, gvk: GVK, labels: Mapping[str, str] | None = None, namespace: str | None = None
    ) -> list[Obj]:
        labels, live = labels or {}, []
        scope = (namespace or None) if (await self.resource(gvk)).namespaced else None
        keys = label_keys(labels, scope)
        self.reads.add(frozenset((str(gvk), BY_LABEL, key) for key in keys))
        # A kind that only the files define has no objects yet.
        with suppress(KindNotServed), self.noting_failures():
            live = await self.cluster.live.labelled(self.cluster.live_version(gvk), labels, scope)
        rarest = min(keys, key=lambda key: len(self.cluster.changed_keys(gvk, BY_LABEL, key)))
        candidates = self.cluster.indexed(gvk, BY_LABEL, rarest, live)
        self._seen += (found := [each for each in candidates if labels.items() <= labels_of(each).items()])
        self.cluster.redactor.learn(secrets_in_objects(found))
        return found

    async def lookup(self, gvk: GVK, index: Index, value: str) -> list[Obj]:
        if index is CRDS_BY_KIND:  # Listing all CRDs would fetch many megabytes.
            return list(filter(None, [await self.cluster.crd_by_kind(value)]))
        await self.resource(gvk)
        if index is BY_CONTROLLER:  # A selector's targets, whose values the preview uses.
            self.reads.add((str(gvk), index, value))
        found = None
        if self.subject:
            found = await lookup_nearby(self.cluster, self.subject, self._seen, gvk, index, value)
        if found is None:
            live: list[Obj] = []
            with suppress(KindNotServed), self.noting_failures():
                live = (await self.cluster.live.indexed(self.cluster.live_version(gvk), index)).get(value, [])
            found = self.cluster.indexed(gvk, index, value, live)
        self._seen += found
        return found
