"""Checks, against a provider's real service, the guarantees that the managed reconciler relies on."""

import asyncio
import json
import uuid
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import replace
from typing import Any

from sailplane import clock, sdk
from sailplane.api.objects import GVK, Obj, clone, name_of
from sailplane.api.schemas.prune import Omissions, prune_and_default
from sailplane.builtin.table import Builtins, provider_package_for
from sailplane.errors import SailplaneError
from sailplane.formats.patches import patched
from sailplane.formats.redaction import Redactor
from sailplane.managed.annotations import annotated, external_name_of
from sailplane.managed.contract import Desired, External, ExternalState, ManagedKind, Observation, SavedState
from sailplane.managed.lifecycle.create_state import Creation, Event
from sailplane.managed.provider import Provider, ProviderSettings
from sailplane.managed.secrets.inputs import parameters_with_secrets
from sailplane.sdk.providers import implement
from sailplane.workflows.render.offline import OfflineReader, with_string_data_encoded

_PAUSE = 0.2


def check_contract(
    provider: sdk.Provider | str,
    manifest: Mapping[str, Any],
    *,
    edit: Mapping[str, Any] | None = None,
    objects: Sequence[Mapping[str, Any]] = (),
    timeout: float = 60,
) -> None:
    """Create, update and delete one resource. Raise `AssertionError` at the first guarantee that the provider breaks.

    It really creates and deletes the resource, and needs no cluster. `provider` may be a package's address.
    `edit` is a merge patch for `spec.forProvider`, and `objects` are the ProviderConfig and the Secrets.
    `timeout` is how long the service may take to show a change.
    """
    given = [with_string_data_encoded(clone(dict(each))) for each in objects]
    asyncio.run(check(provider, clone(dict(manifest)), dict(edit or {}), given, timeout, ProviderSettings()))


async def check(
    provider: sdk.Provider | str,
    obj: Obj,
    edit: Obj,
    objects: list[Obj],
    timeout: float,
    settings: ProviderSettings,
) -> None:
    if isinstance(provider, sdk.Provider):
        implementation: Provider = implement(provider, settings)
        package = ""
    elif builtin := provider_package_for(provider):
        implementation, package = Builtins(settings).provider(builtin.family), builtin.name
    else:
        raise AssertionError(f"{provider} is neither built in, nor a terraform:// or python:// package")
    try:
        gvk = GVK.of(obj)
        kind = await implementation.managed_kind(gvk.group, gvk.kind)
        _require(kind is not None and kind.gvk == gvk, f"the provider does not store {gvk.with_version}")
        assert kind is not None
        await _admit(obj, implementation, package)
        await _LifecycleCheck(kind, obj, OfflineReader(objects), timeout).live(edit)
    except SailplaneError as error:
        raise AssertionError(f"The provider failed: {error}") from None
    finally:
        await implementation.close()


async def _admit(obj: Obj, provider: Provider, package: str) -> None:
    """Default and validate the object, and give it a UID and a creation time, as the API server would."""
    gvk = GVK.of(obj)
    for offer in await provider.offers(package):
        if (offer.summary["spec"]["group"], offer.summary["spec"]["names"]["kind"]) == (gvk.group, gvk.kind):
            version = next(
                each for each in (await provider.definition(offer))["spec"]["versions"] if each["storage"]
            )
            schema = version["schema"]["openAPIV3Schema"]["properties"]["spec"]
            obj["spec"] = prune_and_default(obj.get("spec") or {}, schema, "spec", omissions := Omissions())
            _require(not omissions.undeclared, f"the kind has no field {', '.join(omissions.undeclared)}")
    obj["metadata"] |= {"uid": str(uuid.uuid4()), "creationTimestamp": clock.timestamp(clock.now())}


def _require(promise: object, broken: str) -> None:
    if not promise:
        raise AssertionError(f"{broken[0].upper()}{broken[1:]}.")


class _LifecycleCheck:
    """Creates, updates and deletes one resource. Each step reconnects and uses only stored state, as on a restart."""

    def __init__(self, kind: ManagedKind, obj: Obj, reader: OfflineReader, timeout: float) -> None:
        self._kind = kind
        self._obj = obj
        self._reader = reader
        self._timeout = timeout
        self._redactor = Redactor()
        self._state = ExternalState(external_name_of(obj) or (name_of(obj) if kind.named_by_user else ""), {})

    async def live(self, edit: Obj) -> None:
        before = await self._desired()
        if found := await self._observe(before):
            # A kind that has no external resource is found even before its create. Such a kind reports "not found" once
            # the object is being deleted, which tells it apart from a real resource whose name is taken.
            _require(
                not await self._observe(_deleting(before)), "the resource exists already. Use another name"
            )
            self._state = found.state
            await self._check_stable("once it exists")
            return
        self._obj = annotated(self._obj, Creation.of(self._obj).after(Event.SENT, clock.now()))
        before = await self._desired()
        async with self._connected() as external:
            await external.check(before)
            self._state = await external.create(before)
        try:
            _require(self._state.external_name, "create did not say what the resource is called")
            await self._check_stable("after create")
            would_double = await self._check_lost_response(before)
            await self._check_lost_status()
            if edit:
                await self._check_update(edit)
        except BaseException:
            with suppress(SailplaneError, AssertionError):
                await self._delete()
            raise
        await self._delete()
        # A duplicate create matters only for a real resource. A resource that exists only in saved state, such as a
        # random string, is recognized by still being found after its deletion.
        is_real = would_double and not await self._observe(await self._desired())
        _require(
            not is_real, "crash safety: if the answer to a create is lost, the resource is created twice"
        )

    async def _check_stable(self, when: str) -> None:
        deadline = asyncio.get_running_loop().time() + self._timeout
        while not (found := await self._observe(await self._desired())) or found.unready:
            why = f"not ready ({found.unready})" if found else "not found"
            _require(asyncio.get_running_loop().time() < deadline, f"{when}, the resource is {why}")
            await asyncio.sleep(_PAUSE)
        self._state, self._obj = found.state, self._edited(found.late_init)
        for _ in range(2):
            paths = ", ".join(f"{each.path} ({each.before!r}, not {each.after!r})" for each in found.changes)
            _require(not found.changes, f"idempotence: {when}, it would be updated again for {paths}")
            found = await self._observe(await self._desired())
            _require(found, f"{when}, the resource is found once and then no more")
            assert found is not None
            old, new = self._state.at_provider, found.state.at_provider
            moving = sorted(key for key in {*old, *new} if old.get(key) != new.get(key))
            _require(
                not moving, f"quiet: {', '.join(moving)} changes with every look, and so would the status"
            )
            _require(
                found.state == self._state and not found.late_init, "quiet: every look would cause a write"
            )
        shown = json.dumps([found.state.at_provider, found.state.saved_state.public], default=str)
        _require(self._redactor(shown) == shown, "the status shows a value from a Secret")

    async def _check_lost_response(self, before: Desired) -> bool:
        """Whether the reconciler would create the resource again if the response to the create were lost."""
        if self._kind.named_by_user:
            return not await self._observe(before)
        async with self._connected() as external:
            found = await external.search(before)
        is_same = found.external_name in ("", self._state.external_name)
        _require(is_same, "crash safety: find gives another resource")
        return found.is_conclusive and not found.external_name

    async def _check_lost_status(self) -> None:
        desired = await self._desired()
        found = await self._observe(replace(desired, obj=desired.obj | {"status": {}}))
        _require(found and not found.changes, "crash safety: without its status, it is not found as it was")

    async def _check_update(self, edit: Obj) -> None:
        self._obj = self._edited(edit)
        desired = await self._desired()
        async with self._connected() as external:
            found = await external.observe(desired)
            _require(found and found.changes, "the edit is not noticed")
            assert found is not None
            needs_replacement = any(each.immutable for each in found.changes)
            _require(not needs_replacement, "the edit needs a replacement. Choose another")
            self._state = await external.update(desired)
        await self._check_stable("after update")

    async def _delete(self) -> None:
        desired = _deleting(await self._desired())
        deadline = asyncio.get_running_loop().time() + self._timeout
        while True:
            async with self._connected() as external:
                if await external.observe(desired):
                    await external.delete(desired)
                if not await external.observe(desired):
                    return
            _require(
                asyncio.get_running_loop().time() < deadline, "after delete, the resource is still found"
            )
            await asyncio.sleep(_PAUSE)

    def _edited(self, patch: Obj) -> Obj:
        return patched(self._obj, {"spec": {"forProvider": patch}})

    async def _desired(self) -> Desired:
        state = self._state
        obj = self._obj | {"status": {"atProvider": state.at_provider}}
        parameters = await parameters_with_secrets(obj, self._kind, self._reader, self._redactor)
        stored = SavedState(*json.loads(json.dumps([state.saved_state.public, state.saved_state.secret])))
        return Desired(obj, parameters, state.external_name, stored)

    async def _observe(self, desired: Desired) -> Observation | None:
        async with self._connected() as external:
            return await external.observe(desired)

    def _connected(self) -> AbstractAsyncContextManager[External]:
        return self._kind.connector.connect(self._obj, self._reader)


def _deleting(desired: Desired) -> Desired:
    obj = patched(desired.obj, {"metadata": {"deletionTimestamp": clock.timestamp(clock.now())}})
    return replace(desired, obj=obj, compare=False)
