"""A configured plugin: Terraform's operations on resources, with plain values in and out."""

import copy
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any, Protocol

import msgspec

from sailplane.api.reads import Reader
from sailplane.terraform.error_patterns import ErrorPatterns
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.process import PluginGone, Request
from sailplane.terraform.plugin.schema import Block
from sailplane.terraform.plugin.schema_cache import SchemaCache
from sailplane.terraform.plugin.throttling import RateLimiter
from sailplane.terraform.plugin.values import Diagnostic, PluginError, ResourcePlan, State, Values

# Plugins enable features by their caller's version. This version is the first with resource identities.
_TERRAFORM_VERSION = "1.12.0"
# Deferred actions are not offered, so a plugin reports an error where it would otherwise defer.
_CAPABILITIES = {"capabilities": {"write_only": True}}
_DEFERRAL_REASONS = {
    1: "a value of the resource is not known yet",
    2: "a value of the provider's configuration is not known yet",
    3: "something that the resource needs does not exist yet",
}
_SEVERITY_ERROR = 1
MOST_LISTED = 5000

LongCall = Callable[[], AbstractAsyncContextManager[None]]


class Sender(Protocol):
    """A plugin's process, or a pool's router that picks one."""

    async def send(self, request: Request) -> Any: ...


def long_call_of(reader: Reader) -> LongCall:
    """`ReconcileContext.long_call`, which frees the worker during a slow call, or a no-op for any other reader."""
    return getattr(reader, "long_call", nullcontext)


class Plugin:
    def __init__(self, sender: Sender, schemas: SchemaCache, call_timeout: float) -> None:
        self._sender = sender
        self._call_timeout = call_timeout
        self.schemas = schemas
        self._budget: RateLimiter | None = None
        self._error_patterns = ErrorPatterns()
        self._read_seconds = 0.0
        self._long_call: LongCall = nullcontext

    def within(self, budget: RateLimiter | None, errors: ErrorPatterns) -> "Plugin":
        """The same plugin, with its operations on the cloud charged to `budget`."""
        view = copy.copy(self)
        view._budget, view._error_patterns = budget, errors
        return view

    def with_slow_reads(self, seconds: float, long_call: LongCall = nullcontext) -> "Plugin":
        """The same plugin, with reads and imports allowed to take `seconds`, and run inside `long_call`."""
        view = copy.copy(self)
        view._read_seconds, view._long_call = seconds, long_call
        return view

    async def initialize(self) -> None:
        """Prepare a new process. Older plugins set themselves up only when they are asked for their schemas."""
        if not self.schemas.capabilities.schema_is_optional:
            await self._call("schemas")

    async def configure(self, values: Values) -> None:
        config = _encode(values, self.schemas.provider)
        prepared = await self._call("prepare", config=config)
        _raise_errors(prepared)
        if prepared.config.msgpack:  # Protocol 5 fills in defaults here.
            config = {"msgpack": prepared.config.msgpack}
        reply = await self._call(
            "configure", terraform_version=_TERRAFORM_VERSION, config=config, **_CAPABILITIES
        )
        _raise_errors(reply)

    async def validate(self, type_name: str, config: Values) -> list[Diagnostic]:
        encoded = _encode(config, self._block(type_name))
        return _errors(await self._call("validate", type_name=type_name, config=encoded, **_CAPABILITIES))

    async def import_state(self, type_name: str, import_id: str) -> State | None:
        """A minimal state from which `read` can find the resource. It does not prove that the resource exists."""
        reply = await self._ask_cloud("import", type_name=type_name, id=import_id)
        found = [resource for resource in reply.resources if resource.type_name == type_name]
        return self._actual_state(type_name, found[0]) if found else None

    async def upgrade(self, type_name: str, values: Values, version: int) -> Values:
        """Upgrade a stored state from the schema version `version` to the plugin's current one."""
        stored = {"json": msgspec.json.encode(values)}
        reply = await self._call("upgrade", type_name=type_name, version=version, state=stored)
        _raise_errors(reply)
        upgraded: Values | None = cty.decode(reply.state.msgpack, self._block(type_name).type)
        if upgraded is None:
            raise PluginError([Diagnostic(f"the plugin cannot upgrade a state of version {version}")])
        return upgraded

    async def list_all(self, type_name: str, config: Values) -> list[Values]:
        if (listing := self.schemas.resource(type_name).listing) is None:
            raise PluginError([Diagnostic("the plugin cannot list this kind. Give the IDs")])
        arguments = _encode(config, listing)
        limit = MOST_LISTED + 1  # One more shows that the list is too long.
        found = await self._call("list", type_name=type_name, config=arguments, with_state=True, limit=limit)
        if len(found) > MOST_LISTED:
            raise PluginError([Diagnostic(f"there are more than {MOST_LISTED:,}. Give the IDs")])
        for each in found:
            _raise_errors(each)
        type_ = self._block(type_name).type
        return [cty.decode(each.state.msgpack, type_) for each in found if each.state.msgpack]

    async def read(self, type_name: str, state: State) -> State | None:
        encoded = _encode(state.values, self._block(type_name))
        reply = await self._ask_cloud("read", type_name=type_name, state=encoded, **_opaque_fields(state))
        return self._actual_state(type_name, reply)

    async def plan(
        self, type_name: str, prior: State | None, proposed: Values, config: Values
    ) -> ResourcePlan:
        reply = await self._plan(type_name, prior, proposed, config)
        planned = self._state(type_name, reply)
        if planned is None:
            raise PluginError([Diagnostic("the plugin planned nothing")])
        plan = ResourcePlan(prior, config, planned, [_path(each) for each in reply.requires_replace])
        forced = [path for path in plan.requires_replace if _may_change(plan, path, self._block(type_name))]
        return ResourcePlan(prior, config, planned, forced)

    async def apply(self, type_name: str, plan: ResourcePlan) -> State:
        if plan.prior and plan.requires_replace:
            # The plugin would report success and change nothing.
            problems = [Diagnostic("cannot be changed in place", path=path) for path in plan.requires_replace]
            raise PluginError(problems)
        state = await self._apply(type_name, plan.prior, plan.planned, plan.config)
        if state is None:
            raise PluginGone("the plugin reported success, but then could not find the resource")
        return state

    async def destroy(self, type_name: str, state: State) -> None:
        to_destroy = state
        if self.schemas.capabilities.plans_destroy:
            # The plugin may refuse here, or leave a note for its apply in the private data.
            reply = await self._plan(type_name, state, None, None)
            to_destroy = State(state.values, reply.private, state.identity)
        if await self._apply(type_name, to_destroy, None, None) is not None:
            raise PluginError(
                [Diagnostic("the plugin reported no error, but says that the resource still exists")]
            )

    async def _plan(
        self, type_name: str, prior: State | None, proposed: Values | None, config: Values | None
    ) -> Any:
        block = self._block(type_name)
        reply = await self._call(
            "plan",
            type_name=type_name,
            prior=_encode(prior.values if prior else None, block),
            proposed=_encode(proposed, block),
            config=_encode(config, block),
            **_opaque_fields(prior),
            **_CAPABILITIES,
        )
        _require_answer(reply)
        return reply

    async def _apply(
        self, type_name: str, prior: State | None, planned: State | None, config: Values | None
    ) -> State | None:
        block = self._block(type_name)
        fields = {
            "type_name": type_name,
            "prior": _encode(prior.values if prior else None, block),
            "planned": _encode(planned.values if planned else None, block),
            "config": _encode(config, block),
            **_opaque_fields(planned or prior),
        }
        await self._spend()
        # We set no timeout on an apply: cancelling could lose a new resource's ID, and the plugin has its own.
        reply = await self._sender.send(Request("apply", fields))
        self._report(reply)
        state = self._actual_state(type_name, reply)
        if errors := _errors(reply):
            raise PluginError(errors, state)
        return state

    async def _call(self, name: str, **fields: Any) -> Any:
        return await self._sender.send(Request(name, fields, self._call_timeout))

    async def _ask_cloud(self, name: str, **fields: Any) -> Any:
        is_slow = bool(self._read_seconds)
        request = Request(name, fields | _CAPABILITIES, max(self._call_timeout, self._read_seconds), is_slow)
        async with self._long_call() if is_slow else nullcontext():
            await self._spend()
            reply = await self._sender.send(request)
        self._report(reply)
        _require_answer(reply)
        return reply

    async def _spend(self) -> None:
        if self._budget:
            await self._budget.spend()

    def _report(self, reply: Any) -> None:
        if self._budget:
            self._budget.report(
                throttled=any(self._error_patterns.is_throttled(str(each)) for each in _errors(reply))
            )

    def _block(self, type_name: str) -> Block:
        return self.schemas.resource(type_name).block

    def _actual_state(self, type_name: str, reply: Any) -> State | None:
        """The reply's state, with unknown values as null. A half-failed apply can return its plan's unknowns."""
        state = self._state(type_name, reply)
        if state and not isinstance(state.values, dict):
            raise PluginGone("the plugin does not know whether the resource exists")
        return state and State(_known(state.values), state.private, state.identity)

    def _state(self, type_name: str, reply: Any) -> State | None:
        if reply.state.json:
            raise PluginGone("the plugin answered in JSON, and only msgpack is supported")
        values = cty.decode(reply.state.msgpack, self._block(type_name).type)
        return None if values is None else State(values, reply.private, reply.identity.data.msgpack)


def _encode(values: Values | None, block: Block) -> dict[str, bytes]:
    try:
        return {"msgpack": cty.encode(None if values is None else block.complete(values), block.type)}
    except cty.WrongType as error:
        raise PluginError([Diagnostic(str(error), path=error.path)]) from None


def _opaque_fields(state: State | None) -> dict[str, Any]:
    """The opaque parts of a state, which the plugin expects back as it gave them."""
    if state is None:
        return {}
    identity = {"data": {"msgpack": state.identity}} if state.identity else None
    return {"private": state.private, "identity": identity}


def _errors(reply: Any) -> list[Diagnostic]:
    return [
        Diagnostic(entry.summary, entry.detail, _path(entry.path))
        for entry in reply.diagnostics
        if entry.severity == _SEVERITY_ERROR
    ]


def _raise_errors(reply: Any) -> None:
    if errors := _errors(reply):
        raise PluginError(errors)


def _require_answer(reply: Any) -> None:
    """Raise if the reply has errors or is deferred. A deferred reply's state is only a placeholder."""
    _raise_errors(reply)
    if reply.HasField("deferred"):
        reason = _DEFERRAL_REASONS.get(reply.deferred.reason, "it gives no reason")
        raise PluginGone(f"the plugin has put off its answer: {reason}")


def _known(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _known(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_known(item) for item in value]
    return None if value is cty.UNKNOWN else value


def _may_change(plan: ResourcePlan, path: cty.Path, block: Block) -> bool:
    """Whether the attribute at `path` may change. A plugin also lists unchanged ones in `requires_replace`."""
    if plan.prior is None:
        return True
    if block.is_write_only(path):
        # A write-only value is never stored, so it cannot be compared. It counts as changed if it is configured.
        return _found_at(plan.config, path) is not None
    return bool(_found_at(plan.prior.values, path) != _found_at(plan.planned.values, path))


def _found_at(value: Any, path: cty.Path) -> Any:
    """The value at `path`, or None if it is absent. A path that runs into a scalar or a set stops at that value."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int):
            value = value[step] if step < len(value) else None
        else:
            break
    return value


def _path(path: Any) -> cty.Path:
    return tuple(step.index if step.HasField("index") else step.attribute or step.key for step in path.steps)
