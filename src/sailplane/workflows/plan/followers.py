"""Finds the objects that may take an input from a changed one. Only a preview of each shows whether it does.

The controllers' record (`api/followers.py`) says which kinds to look through. Without it, all are.
"""

import asyncio
import re
from collections.abc import Container, Iterable
from contextlib import suppress

from sailplane.api.activation import has_category
from sailplane.api.composites import children_of
from sailplane.api.conditions import SYNCED, is_true
from sailplane.api.errors import ApiError, Forbidden, KindNotServed, NotFound
from sailplane.api.followers import FOLLOWERS, covered, may_follow
from sailplane.api.kinds import CONFIG_MAP
from sailplane.api.objects import (
    GVK,
    SECRET,
    Identity,
    Key,
    Obj,
    Ref,
    Resource,
    annotations_of,
    dig,
    is_paused,
)
from sailplane.formats.text import some_of
from sailplane.managed.annotations import external_name_of
from sailplane.managed.lifecycle.resource import exists
from sailplane.managed.parameters import strings_in
from sailplane.managed.provider_configs.reference import config_of, config_ref_of
from sailplane.managed.references.annotation import REFERENCES
from sailplane.workflows.plan.affected import parents_of
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.lookups import controller_ref
from sailplane.workflows.plan.results import Caveat
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster

_NAME = re.compile(r"[a-z0-9][a-z0-9.-]*")


class Followers:
    def __init__(self, cluster: SimulatedCluster, home: str, caveats: list[Caveat]) -> None:
        self._cluster = cluster
        self._home = home
        self._caveats = caveats
        self._followed: set[tuple[Entry, bool]] = set()
        self._refused: set[GVK] = set()

    async def of_new_changes(self, planned: Container[Identity]) -> dict[Entry, set[Identity]]:
        """The possible followers of what has changed since the last call, each with what of that it connects with."""
        cluster = self._cluster
        news = {
            (each, _gives_new_values(each)) for each in cluster.entries.values() if each.current != each.live
        }
        news -= self._followed
        self._followed |= news
        if not news:
            return {}
        changed = [each for each, _ in news]
        names = {entry.ref.name for entry, gives_new_values in news if gives_new_values}
        refs = [each.ref for each in changed]
        found, logins = {}, {}
        for obj in (*await self._relatives(changed, planned), *await self._of_following_kinds(changed)):
            ref = Ref.of(obj)
            if Identity.of(ref) in planned or is_paused(obj):
                continue
            with suppress(KindNotServed):  # The kind has been deleted since it was listed.
                if not has_category(await cluster.resource(ref.gvk), "managed"):
                    found[await cluster.entry(ref)] = set[Identity]()
                    continue
                if (config := (ref.gvk.group, config_of(obj))) not in logins:
                    logins[config] = await self._logins_among(refs, obj)
                if logins[config] or not names.isdisjoint(_names_in(obj)) or _keeps_resolving(obj):
                    found[await cluster.entry(ref)] = logins[config]
        return found

    async def _logins_among(self, changed: list[Ref], obj: Obj) -> set[Identity]:
        """Those of the changed objects that are the resource's ProviderConfig, or a Secret that this names."""
        view, kind = ClusterView(self._cluster), config_of(obj)[0]
        suspects = [each for each in changed if each.gvk == SECRET or each.gvk.kind == kind]
        with suppress(Forbidden, KindNotServed):
            if suspects and (ref := await config_ref_of(obj, view)):
                config = await view.get(ref.gvk, ref.name, ref.namespace)
                texts = {ref.namespace, *strings_in(dig(config, "spec"))}
                return {
                    Identity.of(each)
                    for each in suspects
                    if Identity.of(each) == Identity.of(ref)
                    or (each.gvk == SECRET and texts.issuperset(each.key))
                }
        return set()

    async def _relatives(self, changed: list[Entry], planned: Container[Identity]) -> list[Obj]:
        """The record leaves out what an owner reads of its objects, and what an XR's resources read of each other."""
        cluster, refs = self._cluster, set[Ref]()
        for entry in changed:
            if dig(entry.live, "spec", "claimRef") and _own_status(entry.current) != _own_status(entry.live):
                refs.update(await parents_of(cluster, entry))
            with suppress(Forbidden):
                refs.update(await self._owners(entry))
        found = []
        for ref in sorted(refs):
            with suppress(Forbidden, KindNotServed):
                found += [] if Identity.of(ref) in planned else [(await cluster.entry(ref)).live]
        return list(filter(None, found))

    async def _owners(self, entry: Entry) -> list[Ref]:
        """The object's owner. A connection secret is also read by its owner's XR or claim."""
        cluster, found = self._cluster, []
        owner = await controller_ref(
            cluster, entry.live or entry.current or {}, "managed", "composite", "claim"
        )
        above = (
            await parents_of(cluster, await cluster.entry(owner)) if owner and entry.ref.gvk == SECRET else []
        )
        for ref in filter(None, (owner, *above)):
            obj = (await cluster.entry(ref)).live or {}
            # An XR brings its resources into the plan, unless it does not get as far as applying them.
            found += [ref, *(children_of(obj) if is_paused(obj) or not is_true(obj, SYNCED) else ())]
        return found

    async def _of_following_kinds(self, changed: list[Entry]) -> list[Obj]:
        cluster, facts = self._cluster, await self._facts()
        kinds = [
            each.gvk
            for each in await cluster.live.resources()
            if self._is_previewed(each)
            and any(may_follow(facts, each.gvk, entry.ref.gvk, entry.ref.name) for entry in changed)
        ]
        refusals: dict[GVK, ApiError] = {}

        async def objects(gvk: GVK) -> list[Obj]:
            try:
                return await cluster.objects(gvk)
            except (KindNotServed, NotFound):
                return []
            except ApiError as error:
                # Someone who may only read a namespace can still plan new resources, on which nothing rests yet.
                if gvk not in self._refused and (covered(gvk) in facts or not await self._are_new(changed)):
                    refusals[gvk] = error
                return []

        found = [obj for each in await asyncio.gather(*map(objects, kinds)) for obj in each]
        if refusals:
            self._refused.update(refusals)
            subject = (
                f"The objects that follow this change, of the kinds {some_of(sorted(map(str, refusals)))}"
            )
            self._caveats.append(Caveat(subject, str(refusals[min(refusals)])))
        return found

    async def _facts(self) -> set[str]:
        with suppress(Forbidden, KindNotServed):
            return set(
                dig(await self._cluster.live.get(CONFIG_MAP, Key(self._home, FOLLOWERS)), "data") or ()
            )
        return set()

    def _is_previewed(self, resource: Resource) -> bool:
        """The controller of a kind that is not built in is not run, so what its objects read cannot be found."""
        is_built_in = has_category(resource, "managed") and self._cluster.catalog.provider(str(resource.gvk))
        return bool(is_built_in) or has_category(resource, "composite")

    async def _are_new(self, changed: list[Entry]) -> bool:
        for entry in changed:
            categories = (await self._cluster.resource(entry.ref.gvk)).categories
            is_made = dig(entry.written, "metadata", "ownerReferences") or not entry.is_shown
            if entry.live or not (is_made or {"managed", "composite", "claim"} & set(categories)):
                return False
        return True


def _gives_new_values(entry: Entry) -> bool:
    """Whether whatever names the object may read it again. A reference does so only if its target's resource is new."""
    before, after = entry.live, entry.current
    if dig(after or before, "spec", "forProvider") is None:
        return True
    return bool(
        after and not (before and exists(before) and external_name_of(before) == external_name_of(after))
    )


def _keeps_resolving(obj: Obj) -> bool:
    """Whether a managed resource takes values from others at each reconcile, or is still waiting to take them."""
    has_links = REFERENCES in annotations_of(obj) or dig(obj, "spec", "references")
    is_waiting = not (is_true(obj, SYNCED) and exists(obj))
    return bool(has_links or is_waiting or "Always" in strings_in(obj.get("spec")))


def _names_in(obj: Obj) -> Iterable[str]:
    """The texts of the spec, and the words of the annotations, which record what selectors in lists have chosen."""
    return {*strings_in(obj.get("spec")), *_NAME.findall(" ".join(annotations_of(obj).values()))}


def _own_status(obj: Obj | None) -> Obj:
    return {key: value for key, value in (dig(obj, "status") or {}).items() if key != "conditions"}
