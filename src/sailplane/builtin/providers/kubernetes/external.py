"""Manages the object that an Object wraps, by server-side apply, so that other managers keep their fields."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sailplane.api.errors import Forbidden, Invalid, KindNotServed, NotFound
from sailplane.api.objects import (
    GVK,
    SECRET,
    SET_BY_SERVER,
    Obj,
    Ref,
    clone,
    is_deleting,
    name_of,
    namespace_of,
)
from sailplane.api.reads import Reader
from sailplane.api.redaction import HIDDEN, hidden_change, without_secret_data
from sailplane.api.safety.data import holds_data
from sailplane.builtin.providers.clusters import connection_details, find, identities, missing_detail
from sailplane.builtin.providers.kubernetes import ownership
from sailplane.builtin.providers.kubernetes.readiness import unready
from sailplane.engine.sharding.shard import require_lease
from sailplane.formats.fieldpath import format_path, lies_in
from sailplane.kube.client import Client
from sailplane.managed.contract import (
    Account,
    Change,
    CreateFailed,
    Desired,
    External,
    ExternalState,
    Location,
    Observation,
    SavedState,
)
from sailplane.managed.parameters import with_observed
from sailplane.sandbox.pool import Sandbox

_WATCH_INTERVAL = 5.0


@dataclass(frozen=True, slots=True)
class ObjectExternal(External):
    client: Client
    reader: Reader
    sandbox: Sandbox
    access: Account

    async def account(self) -> Account:
        return self.access

    async def observe(self, desired: Desired) -> Observation | None:
        manifest, spec = await self._manifest(desired), desired.obj["spec"]
        live = await self._former(desired, manifest) or await find(self.client, Ref.of(manifest))
        if live is None:
            return None
        is_successor = ownership.is_successor(live, desired.obj)
        if is_deleting(desired.obj):
            return Observation(await self._state(desired, live), is_successor=is_successor)
        changes = []
        if _place(live) != _place(manifest):
            changes = [
                Change("spec.forProvider.manifest", str(Ref.of(live)), str(Ref.of(manifest)), immutable=True)
            ]
        elif desired.compare and not is_deleting(live):
            after = await self.client.apply(
                await self._with_owner_tag(desired, manifest, live),
                ownership.manager_of(desired.obj),
                dry_run=True,
            )
            changes = _changes(live, after, desired)
        details, sources = await connection_details(
            self.client, spec.get("connectionDetails") or (), namespace_of(live)
        )
        waiting = "The object is being deleted." if is_deleting(live) else missing_detail(sources)
        return Observation(
            await self._state(desired, live, details),
            changes,
            unready=waiting or await unready(spec.get("readiness") or {}, live, self.sandbox),
            requeue_after=_WATCH_INTERVAL if spec.get("watch") else None,
            is_successor=is_successor,
        )

    async def check(self, desired: Desired) -> None:
        await self.client.resource(GVK.of(desired.parameters["manifest"]))

    async def create(self, desired: Desired) -> ExternalState:
        try:
            manifest = await self._manifest(desired)
            # An apply would take over what someone else has made since `observe` found nothing.
            if await self._holds_data(desired, manifest) and await find(self.client, Ref.of(manifest)):
                raise CreateFailed(f"{Ref.of(manifest)} exists already")
            return await self._apply(desired, manifest, None)
        except (Forbidden, Invalid, KindNotServed, NotFound) as error:
            raise CreateFailed(str(error)) from None

    async def update(self, desired: Desired) -> ExternalState:
        manifest = await self._manifest(desired)
        live = await find(self.client, Ref.of(manifest))
        if desired.ignored and live:
            kept = with_observed(desired.parameters, {"manifest": live}, desired.ignored, adds=False)
            manifest = await self._manifest(replace(desired, parameters=kept))
        return await self._apply(desired, manifest, live)

    async def delete(self, desired: Desired) -> None:
        manifest = await self._manifest(desired)
        live = await self._former(desired, manifest) or await find(self.client, Ref.of(manifest))
        if live and not is_deleting(live):
            require_lease()
            propagation = desired.parameters.get("deletionPropagationPolicy") or "Background"
            await self.client.delete(
                GVK.of(live), name_of(live), namespace_of(live), live["metadata"]["uid"], propagation
            )

    async def _apply(self, desired: Desired, manifest: Obj, live: Obj | None) -> ExternalState:
        marked = await self._with_owner_tag(desired, manifest, live)
        require_lease()
        return await self._state(desired, await self.client.apply(marked, ownership.manager_of(desired.obj)))

    async def _with_owner_tag(self, desired: Desired, manifest: Obj, live: Obj | None) -> Obj:
        if live is None and not await self._holds_data(desired, manifest):
            return manifest
        return ownership.with_owner_tag(manifest, live, desired.obj)

    async def _holds_data(self, desired: Desired, manifest: Obj) -> bool:
        wrapped = desired.obj | {"spec": {"forProvider": {"manifest": manifest}}}
        return await holds_data(wrapped, self.reader.untracked)

    async def _state(
        self, desired: Desired, live: Obj, details: dict[str, bytes] | None = None
    ) -> ExternalState:
        """The observed state. It has an `identity`, which allows only one owning Object, if the target holds data."""
        saved = SavedState({"target": [live["apiVersion"], live["kind"], namespace_of(live), name_of(live)]})
        state = ExternalState(
            desired.external_name, {"manifest": without_secret_data(live)}, saved, details or {}
        )
        has_data = await self._holds_data(desired, live) or await self._holds_data(
            desired, desired.parameters["manifest"]
        )
        if not has_data or ownership.predates_ownership(
            live, desired.obj, is_remembered=saved == desired.saved_state
        ):
            return state
        identity, _ = identities(self.client, f"{GVK.of(live)} {namespace_of(live)} {name_of(live)}")
        return replace(state, identity=identity, owner_tag=ownership.owner_tag_on(live, desired.obj))

    async def _manifest(self, desired: Desired) -> Obj:
        manifest: Obj = clone(desired.parameters["manifest"])
        metadata = {
            key: value for key, value in (manifest.get("metadata") or {}).items() if key not in SET_BY_SERVER
        }
        metadata["name"] = metadata.get("name") or name_of(desired.obj)
        try:
            is_namespaced = (await self.client.resource(GVK.of(manifest))).namespaced
        except KindNotServed:
            return manifest | {"metadata": metadata}
        namespace = metadata.pop("namespace", "") or namespace_of(desired.obj)
        return manifest | {
            "metadata": metadata | ({"namespace": namespace} if is_namespaced and namespace else {})
        }

    async def _former(self, desired: Desired, manifest: Obj) -> Obj | None:
        """The previous target, if an edit changed the manifest's kind, namespace or name. It would otherwise leak."""
        match desired.saved_state.public.get("target"):
            case [api_version, kind, namespace, name] if desired.compare or is_deleting(desired.obj):
                former = Ref(GVK.parse(api_version, kind), namespace, name)
                if (str(former.gvk), former.key) != _place(manifest):
                    return await find(self.client, former)
        return None


def _place(obj: Obj) -> tuple[str, tuple[str, str]]:
    return str(GVK.of(obj)), (namespace_of(obj), name_of(obj))


def _without(obj: Obj, *metadata: str) -> Obj:
    copy = clone(obj)
    for key in metadata:
        copy["metadata"].pop(key, None)
    return copy


def _changes(live: Obj, after: Obj, desired: Desired) -> list[Change]:
    # The status is not applied, and may have moved on between the two requests.
    before, after = (_without(each, *SET_BY_SERVER) | {"status": None} for each in (live, after))
    is_secret = GVK.of(live) == SECRET
    changes = []
    for at, old, new in _differences(before, after, ("manifest",)):
        if not lies_in(at, desired.ignored):
            path = format_path(("spec", "forProvider", *at))
            changes.append(Change(path, *((HIDDEN, HIDDEN) if is_secret else hidden_change(path, old, new))))
    return changes


def _differences(before: Any, after: Any, at: Location) -> Iterator[tuple[Location, Any, Any]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in sorted({*before, *after}):
            yield from _differences(before.get(key), after.get(key), (*at, key))
    elif before != after:
        yield at, before, after
