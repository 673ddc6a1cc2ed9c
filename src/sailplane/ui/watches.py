"""Keeps the status cache current: it decides which kinds to watch, and turns their objects into rows.

Claims, XRs and managed resources are watched by category. Any other kind is watched once an XR names it, and so are
the parts of a claim's tree that lie outside the chosen namespace. Where the user may not list such a kind, its objects
are fetched by name at each discovery.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from sailplane.api.activation import PLACEHOLDER, has_category
from sailplane.api.errors import ApiError, Forbidden, KindNotServed
from sailplane.api.kinds import CONFIGURATION, FUNCTION, PROVIDER, XRD
from sailplane.api.objects import SECRET, Obj, Ref, Resource, namespace_of
from sailplane.builtin.table import FAMILIES, Builtins
from sailplane.composition.composites.naming import CLAIM_LABELS, ROOT_LABEL
from sailplane.errors import SailplaneError
from sailplane.kube import watch
from sailplane.kube.client import Client
from sailplane.managed.contract import ManagedKind
from sailplane.ui.commands import Commands
from sailplane.ui.health import Health
from sailplane.ui.masking import masked
from sailplane.ui.rows import DEFINITION, Row, category_of, id_of, row_of
from sailplane.ui.status_cache import StatusCache
from sailplane.workflows.concurrency import for_each
from sailplane.workflows.objects.readiness import RECONCILED
from sailplane.workflows.objects.tree import get_if_exists

_DEFINITIONS = frozenset(map(str, (XRD, PROVIDER, FUNCTION, CONFIGURATION)))
_SHORTEST_ROUND = 0.2
_ROWS_BETWEEN_YIELDS = 100


class Scope(NamedTuple):
    """What one watch covers."""

    kind: str
    namespace: str | None = None
    selector: str = ""


@dataclass(slots=True)
class _Watch:
    resource: Resource
    category: str
    kind: ManagedKind | None = None
    ids: set[str] = field(default_factory=set)
    error: ApiError | None = None
    has_answered: bool = False


@dataclass(slots=True)
class Watches:
    client: Client
    cache: StatusCache
    builtins: Builtins
    commands: Commands
    namespace: str | None
    _watches: dict[Scope, _Watch] = field(default_factory=dict)
    _tasks: dict[Scope, asyncio.Task[None]] = field(default_factory=dict)
    _served: dict[str, Resource] = field(default_factory=dict)
    _is_due: asyncio.Event = field(default_factory=asyncio.Event)
    _error: ApiError | None = None
    _is_loading: bool = True

    async def run(self, discovery_interval: float) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                while True:
                    await self._discover(group)
                    self._summarize()
                    await asyncio.sleep(_SHORTEST_ROUND)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._is_due.wait(), discovery_interval)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def _discover(self, group: asyncio.TaskGroup) -> None:
        try:
            resources = await self.client.resources()
        except ApiError as error:
            self._error = error
            return
        finally:
            self._is_due.clear()
        self._error = None
        served = self._served = {
            str(each.gvk): each for each in reversed(resources) if PLACEHOLDER not in each.categories
        }
        children: dict[Scope, set[str]] = {}
        for child in (child for entry in self.cache.entries.values() for child in entry.row.children):
            children.setdefault(self._scope_of(child), set()).add(child)
        wanted = {*self._by_category(), *children}
        for scope in [each for each in self._watches if each not in wanted or each.kind not in served]:
            self._tasks.pop(scope).cancel()
            self._keep_only(self._watches.pop(scope), set(), were_deleted=scope.kind not in served)
        for scope in wanted - self._watches.keys():
            if resource := served.get(scope.kind):
                self._watches[scope] = followed = await self._watch_of(resource, resources)
                self._tasks[scope] = group.create_task(self._follow(scope, followed))
        for scope, ids in children.items():
            if (named := self._watches.get(scope)) and isinstance(named.error, Forbidden):
                await self._fetch(named, ids)

    def _by_category(self) -> list[Scope]:
        return [
            Scope(kind, self.namespace)
            for kind, each in self._served.items()
            if _is_watched_whole(each) and (each.namespaced or not self.namespace)
        ]

    def _scope_of(self, child: str) -> Scope:
        kind, namespace, _ = child.split("/", 2)
        if self.namespace and namespace != self.namespace:
            return Scope(kind, None, f"{CLAIM_LABELS[1]}={self.namespace}")
        is_listed = kind in self._served and _is_watched_whole(self._served[kind])
        return Scope(kind, self.namespace, "" if is_listed else ROOT_LABEL)

    async def _watch_of(self, resource: Resource, resources: list[Resource]) -> _Watch:
        gvk, category = resource.gvk, category_of(resource)
        family = next((each for each in FAMILIES if each.has_group(gvk.group)), None)
        if family and category == "managed":
            with suppress(SailplaneError):
                if kind := await self.builtins.provider(family).managed_kind(gvk.group, gvk.kind):
                    # A kind's references describe its storage version, which also needs no conversion webhook.
                    return _Watch(next((r for r in resources if r.gvk == kind.gvk), resource), category, kind)
        return _Watch(resource, DEFINITION if str(gvk) in _DEFINITIONS else category)

    async def _follow(self, scope: Scope, followed: _Watch) -> None:
        gvk = followed.resource.gvk
        typed = {"apiVersion": gvk.api_version, "kind": gvk.kind}
        is_for_the_rest = bool(self.namespace) and scope.namespace is None

        def is_ours(obj: Obj) -> bool:
            return not (is_for_the_rest and namespace_of(obj) == self.namespace)

        events = watch.follow(
            self.client,
            gvk,
            scope.namespace,
            scope.selector,
            "",
            lambda obj: obj | typed,
            metadata_only=gvk == SECRET,
        )
        async for event in events:
            match event:
                case watch.Listed(items):
                    self._keep_only(followed, {id_of(Ref.of(each)) for each in items})
                    for count, each in enumerate(filter(is_ours, items), 1):
                        self._put(followed, each)
                        if count % _ROWS_BETWEEN_YIELDS == 0:
                            await asyncio.sleep(0)
                    items.clear()
                    self._answered(followed, None)
                case watch.Changed(obj) if is_ours(obj):
                    self._put(followed, obj)
                case watch.Deleted(obj) if is_ours(obj):
                    followed.ids.discard(id_of(Ref.of(obj)))
                    self.cache.remove(id_of(Ref.of(obj)))
                case watch.Stalled(error):
                    self._answered(followed, error)

    async def _fetch(self, followed: _Watch, ids: set[str]) -> None:
        found = set()

        async def fetch(id_: str) -> None:
            ref = Ref(followed.resource.gvk, *id_.split("/", 2)[1:])
            try:
                if obj := await get_if_exists(self.client, ref):
                    self._put(followed, obj)
                    found.add(id_)
            except ApiError as error:
                message = "You may not read it." if isinstance(error, Forbidden) else str(error)
                self.cache.put(ref, Row(followed.category, Health("unreadable", "Not readable", message)))
                followed.ids.add(id_)
                found.add(id_)

        await for_each(ids, fetch)
        self._keep_only(followed, found)

    def _put(self, followed: _Watch, obj: Obj) -> None:
        ref, shown = Ref.of(obj), masked(obj)
        try:
            row = row_of(shown, followed.resource, followed.category, followed.kind, self.commands)
        except (
            AttributeError,
            TypeError,
        ):  # A CRD may allow anything, and one odd object must not end the page.
            message = "Its spec or status does not have the form that Kubernetes' conventions give it."
            row = Row(followed.category, Health("unreadable", "Not readable", message))
        before = self.cache.entries.get(id_ := id_of(ref))
        followed.ids.add(id_)
        self.cache.put(ref, row, *(() if followed.category == DEFINITION else (obj, shown)))
        # A new kind of child needs a watch, and a package or an XRD that changes may have brought new kinds.
        new = set(row.children).difference(before.row.children if before else ())
        is_unwatched = any(self._scope_of(each) not in self._watches for each in new)
        if is_unwatched or (followed.category == DEFINITION and not self._is_loading):
            self._is_due.set()

    def _keep_only(self, followed: _Watch, ids: set[str], *, were_deleted: bool = True) -> None:
        for id_ in followed.ids - ids:
            self.cache.remove(id_, was_deleted=were_deleted)
        followed.ids &= ids

    def _answered(self, followed: _Watch, error: ApiError | None) -> None:
        if isinstance(error, Forbidden) and not followed.error:
            self._is_due.set()
        followed.error, followed.has_answered = error, True
        self._summarize()

    def _summarize(self) -> None:
        watches = self._watches.values()
        self._is_loading &= self._is_due.is_set() or not all(each.has_answered for each in watches)
        errors = (self._error, *(each.error for each in watches))
        problem = next(
            (each for each in errors if each and not isinstance(each, Forbidden | KindNotServed)), None
        )
        forbidden = {
            scope.kind
            for scope, each in self._watches.items()
            if isinstance(each.error, Forbidden) and not scope.selector and each.category != DEFINITION
        }
        self.cache.summarize(
            loading=self._is_loading, problem=str(problem or ""), forbidden=sorted(forbidden)
        )


def _is_watched_whole(resource: Resource) -> bool:
    return has_category(resource, *RECONCILED) or str(resource.gvk) in _DEFINITIONS
