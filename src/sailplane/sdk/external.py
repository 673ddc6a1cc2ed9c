"""Adapts an SDK `Resource` to the managed reconciler's `External` interface."""

import asyncio
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import NoneType
from typing import Any, Self, get_args, get_type_hints

import msgspec

from sailplane.api.objects import Obj, clone, dig, uid_of
from sailplane.api.redaction import HIDDEN, hidden_change
from sailplane.api.schemas.model_crds import decode
from sailplane.engine.sharding.shard import require_lease
from sailplane.errors import SailplaneError
from sailplane.formats.credentials import credentials_in
from sailplane.formats.fieldpath import lies_in
from sailplane.formats.redaction import Redactor
from sailplane.managed.contract import (
    Account,
    Change,
    CreateFailed,
    Desired,
    DryRun,
    External,
    ExternalState,
    FieldPattern,
    IdFields,
    Observation,
    SavedState,
    Search,
)
from sailplane.managed.fields.paths import blocks_at
from sailplane.managed.parameters import with_observed
from sailplane.sdk.calling import call
from sailplane.sdk.comparing import changes_between, resets_of, with_unmentioned
from sailplane.sdk.models import SECRET, SUFFIX, marked, plain, schema_of
from sailplane.sdk.resources import Refused, Resource

# An SDK resource may be in any cloud, so these list the common names of ID, location and list-key fields.
ID_FIELDS = IdFields(("id", "arn"), ("arn:",), ("region",), ("regionName", "deviceName", "region"))

READ_TIMEOUT = 120.0


@dataclass(frozen=True, slots=True)
class KindSchema:
    """The models and schemas that a `Resource`'s type annotations declare."""

    resource: type[Resource]
    spec: type[Any]
    state: type[Any]
    spec_schema: Obj
    state_schema: Obj
    secrets: list[FieldPattern]

    @classmethod
    def of(cls, resource: type[Resource]) -> Self:
        spec = get_type_hints(resource)["spec"]
        if spec is Any:
            raise SailplaneError(f"{resource.__name__} must annotate spec with its Model")
        for method in ("observe", "create", "delete"):
            if getattr(resource, method) is getattr(Resource, method):
                raise SailplaneError(f"{resource.__name__} lacks the method {method}")
        returned = get_type_hints(resource.observe).get("return", spec)
        state = next((each for each in get_args(returned) if each is not NoneType), returned)
        schema = schema_of(spec)
        return cls(resource, spec, state, schema, schema_of(state), list(marked(schema, SECRET)))


class SdkExternal(External):
    def __init__(
        self, declared: KindSchema, resource: Resource, place: str, account: Account, redactor: Redactor
    ) -> None:
        self._declared = declared
        self._resource = resource
        self._place = place
        self._account = account
        self._redactor = redactor
        self._is_open = False
        self._found: Obj = {}

    async def close(self) -> None:
        if self._is_open:
            await self._call(self._resource.close)

    async def account(self) -> Account:
        return self._account

    async def observe(self, desired: Desired) -> Observation | None:
        if not desired.external_name:
            return None
        resource, declared = await self._prepared(desired), self._declared
        resource.unready = ""
        state = await self._call(resource.observe, READ_TIMEOUT)
        if state is None:
            return None
        if not isinstance(state, declared.state):
            raise SailplaneError(
                f"observe returned a {type(state).__name__}, not a {declared.state.__name__} or None"
            )
        self._found = found = plain(state, declared.state_schema)
        changes = self._changes(desired, found) if desired.compare else []
        saved = desired.saved_state if changes or not desired.compare else self._saved_state(desired)
        ids = dig(desired.obj, "status", "atProvider", resource.id_field), found.get(resource.id_field)
        is_successor = all(ids) and ids[0] != ids[1]
        return Observation(
            self._external_state(resource.name, found, saved),
            changes,
            unready=resource.unready,
            is_successor=is_successor,
        )

    async def search(self, desired: Desired) -> Search:
        if self._declared.resource.find is Resource.find:
            return Search()
        name = await self._call((await self._prepared(desired)).find, READ_TIMEOUT)
        return Search(str(name)) if name else Search(is_conclusive=True)

    async def check(self, desired: Desired) -> None:
        await self._call((await self._prepared(desired)).check, READ_TIMEOUT)

    async def occupant(self, desired: Desired) -> ExternalState | None:
        if not (name := (await self.search(desired)).external_name):
            return None
        # The existing resource may be someone else's, so its connection details must not reach our Secret.
        resource = self._resource
        details, resource.connection_details = resource.connection_details, {}
        try:
            found = await self.observe(replace(desired, external_name=name, compare=False))
        finally:
            resource.connection_details = details
        return found.state if found else None

    async def dry_run(self, desired: Desired) -> DryRun:
        await self.check(desired)
        return DryRun()

    async def create(self, desired: Desired) -> ExternalState:
        resource = await self._prepared(desired)
        require_lease()
        try:
            name = await self._call(resource.create)
        except Refused as error:
            raise CreateFailed(str(error)) from None
        return self._external_state(
            resource.name if resource.named_by_user else str(name or ""), {}, self._saved_state(desired)
        )

    async def update(self, desired: Desired) -> ExternalState:
        declared = self._declared
        parameters = with_observed(
            desired.parameters, self._found, desired.ignored, adds=True, item_keys=ID_FIELDS.item_keys
        )
        parameters = with_unmentioned(
            parameters, self._found, declared.spec_schema, declared.state_schema, desired.removed
        )
        await self.check(replace(desired, parameters=parameters))
        require_lease()
        await self._call(self._resource.update)
        after = await self.observe(desired)
        found = after.state.at_provider if after else {}
        return self._external_state(self._resource.name, found, self._saved_state(desired))

    async def delete(self, desired: Desired) -> None:
        resource = await self._prepared(desired)
        require_lease()
        await self._call(resource.delete)

    async def _prepared(self, desired: Desired) -> Resource:
        parameters, resource = clone(desired.parameters), self._resource
        for *parent, name in self._declared.secrets:
            for _, block in blocks_at(parameters, tuple(parent)):
                # A deletion must work even if the Secret is gone, so the value is then empty.
                if name + SUFFIX in block or not desired.compare:
                    block[name] = block.pop(name + SUFFIX, "")
        resource.spec = decode(parameters, self._declared.spec, "", "spec.forProvider")
        resource.name, resource.uid = desired.external_name, uid_of(desired.obj)
        if not self._is_open:
            resource.connection_details, resource.removed = {}, {}
            await self._call(resource.open, READ_TIMEOUT)
            self._is_open = True
        return resource

    def _changes(self, desired: Desired, found: Obj) -> list[Change]:
        declared, resource = self._declared, self._resource
        observable = declared.state_schema.get("properties", {})
        wanted = {
            name: value
            for name, value in plain(resource.spec, declared.spec_schema).items()
            if name in observable
        }
        removed = {
            name: [key for key in keys if key in found.get(name, {}) and key not in wanted.get(name, {})]
            for name, keys in desired.saved_state.public.get("keys", {}).items()
        }
        removed = {
            name: [key for key in keys if not lies_in((name, key), desired.ignored)]
            for name, keys in removed.items()
        }
        resource.removed = {name: keys for name, keys in removed.items() if keys}
        changes = changes_between(found, wanted, declared.spec_schema, resource.removed, desired.ignored)
        if declared.resource.update is not Resource.update:
            changes += resets_of(desired.removed, found, wanted, declared.spec_schema)
        known = credentials_in([found, wanted])
        changes = [
            Change(each.path, *hidden_change(each.path, each.before, each.after, known), each.immutable)
            for each in changes
        ]
        before = desired.saved_state.secret
        rotated = [
            path
            for path, digest in self._saved_state(desired).secret.items()
            if before.get(path, digest) != digest
        ]
        return changes + [Change(path, HIDDEN, HIDDEN) for path in rotated]

    def _saved_state(self, desired: Desired) -> SavedState:
        """The state to save, since it cannot be observed: the dict keys that the spec sets, and its secrets' hashes."""
        schema = self._declared.spec_schema
        keys = {
            name: sorted(value)
            for name, value in plain(self._resource.spec, schema).items()
            if value and "additionalProperties" in schema["properties"][name]
        }
        digests = {
            f"{path}.{name}{SUFFIX}": hashlib.sha256(
                msgspec.json.encode(block.get(name + SUFFIX))
            ).hexdigest()
            for *parent, name in self._declared.secrets
            for path, block in blocks_at(desired.parameters, tuple(parent))
        }
        return SavedState({"keys": keys} if keys else {}, digests)

    def _external_state(self, name: str, found: Obj, saved: SavedState) -> ExternalState:
        details = {key: str(value).encode() for key, value in self._resource.connection_details.items()}
        kind, service = self._declared.resource.__name__, self._resource.service_id
        by_config = f"{self._place} {kind} {name}"
        if not service:
            return ExternalState(name, found, saved, details, by_config)
        return ExternalState(name, found, saved, details, f"service {service} {kind} {name}", by_config)

    async def _call(self, method: Callable[[], Any], timeout: float | None = None) -> Any:
        try:
            async with asyncio.timeout(timeout):
                return await call(method)
        except TimeoutError:
            raise SailplaneError(f"{method.__name__} gave no answer within {timeout:g}s") from None
        except SailplaneError as error:
            self._redactor.learn(map(str, self._resource.connection_details.values()))
            failure = Refused if isinstance(error, Refused) else SailplaneError
            raise failure(self._redactor(str(error))) from None
