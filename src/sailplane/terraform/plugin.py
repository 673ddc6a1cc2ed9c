"""A configured plugin: Terraform's operations on resources, with plain values in and out."""

import asyncio
import copy
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import msgspec

from sailplane.engine.share import require_tenure
from sailplane.terraform import cty
from sailplane.terraform.budget import Budget
from sailplane.terraform.failures import THROTTLED
from sailplane.terraform.process import PluginGone, PluginProcess
from sailplane.terraform.schema import Block
from sailplane.terraform.schema_cache import SchemaCache
from sailplane.terraform.values import Diagnostic, Plan, Refused, State, Values

# Plugins switch features on by the version of their caller. This is the first with resource identities.
_TERRAFORM_VERSION = "1.12.0"
_SEVERITY_ERROR = 1
_CALLS_AT_ONCE = 16
MOST_LISTED = 5000
_SLOT_SECONDS = 5.0


class Plugin:
    def __init__(self, process: PluginProcess, schemas: SchemaCache, call_timeout: float) -> None:
        self._process = process
        self._call_timeout = call_timeout
        self.schemas = schemas
        self._budget: Budget | None = None
        # Each call in flight costs the plugin megabytes, which it does not give back.
        self._slots = asyncio.Semaphore(_CALLS_AT_ONCE)

    def within(self, budget: Budget | None) -> "Plugin":
        """The same plugin, with its operations on the cloud charged to `budget`."""
        view = copy.copy(self)
        view._budget = budget
        return view

    async def configure(self, values: Values) -> None:
        config = _encode(values, self.schemas.provider)
        prepared = await self._call("prepare", config=config)
        _raise_errors(prepared)
        if prepared.config.msgpack:  # Protocol 5 fills in defaults here.
            config = {"msgpack": prepared.config.msgpack}
        _raise_errors(await self._call("configure", terraform_version=_TERRAFORM_VERSION, config=config))

    async def validate(self, type_name: str, config: Values) -> list[Diagnostic]:
        encoded = _encode(config, self._block(type_name))
        return _errors(
            await self._call(
                "validate", type_name=type_name, config=encoded, capabilities={"write_only": True}
            )
        )

    async def import_state(self, type_name: str, import_id: str) -> State | None:
        """The least state from which `read` can find the resource. It says nothing of its existence."""
        reply = await self._call("import", type_name=type_name, id=import_id)
        _raise_errors(reply)
        found = [resource for resource in reply.resources if resource.type_name == type_name]
        return self._state(type_name, found[0]) if found else None

    async def upgrade(self, type_name: str, values: Values, version: int) -> Values:
        """A state that was stored under an older version of the type's schema, in the current one."""
        stored = {"json": msgspec.json.encode(values)}
        reply = await self._call("upgrade", type_name=type_name, version=version, state=stored)
        _raise_errors(reply)
        upgraded: Values | None = cty.decode(reply.state.msgpack, self._block(type_name).type)
        if upgraded is None:
            raise Refused([Diagnostic(f"the plugin cannot upgrade a state of version {version}")])
        return upgraded

    async def list_all(self, type_name: str, config: Values) -> list[Values]:
        if (listing := self.schemas.resource(type_name).listing) is None:
            raise Refused([Diagnostic("the plugin cannot list this kind. Give the IDs")])
        found = await self._call(
            "list",
            type_name=type_name,
            config=_encode(config, listing),
            with_state=True,
            limit=MOST_LISTED + 1,
        )
        if len(found) > MOST_LISTED:
            raise Refused([Diagnostic(f"there are more than {MOST_LISTED:,}. Give the IDs")])
        for each in found:
            _raise_errors(each)
        return [
            cty.decode(each.state.msgpack, self._block(type_name).type)
            for each in found
            if each.state.msgpack
        ]

    async def read(self, type_name: str, state: State) -> State | None:
        encoded = _encode(state.values, self._block(type_name))
        reply = await self._call("read", type_name=type_name, state=encoded, **_baggage(state))
        _raise_errors(reply)
        return self._state(type_name, reply)

    async def plan(self, type_name: str, prior: State | None, proposed: Values, config: Values) -> Plan:
        block = self._block(type_name)
        reply = await self._call(
            "plan",
            type_name=type_name,
            prior=_encode(prior.values if prior else None, block),
            proposed=_encode(proposed, block),
            config=_encode(config, block),
            **_baggage(prior),
        )
        _raise_errors(reply)
        planned = self._state(type_name, reply)
        if planned is None:
            raise Refused([Diagnostic("the plugin planned nothing")])
        return Plan(prior, config, planned, [_path(path) for path in reply.requires_replace])

    async def apply(self, type_name: str, plan: Plan) -> State:
        if plan.prior and plan.requires_replace:
            # The plugin would report success and change nothing.
            raise Refused(
                [Diagnostic("cannot be changed in place", path=path) for path in plan.requires_replace]
            )
        state = await self._apply(type_name, plan.prior, plan.planned, plan.config)
        if state is None:
            raise PluginGone("the plugin reported success, but then could not find the resource")
        return state

    async def destroy(self, type_name: str, state: State) -> None:
        await self._apply(type_name, state, None, None)

    async def _apply(
        self, type_name: str, prior: State | None, planned: State | None, config: Values | None
    ) -> State | None:
        block = self._block(type_name)
        # No timeout of ours: cancelling would lose the ID of a new resource, and the plugin has its own.
        await self._spend()
        require_tenure()
        reply = await self._process.call(
            "apply",
            type_name=type_name,
            prior=_encode(prior.values if prior else None, block),
            planned=_encode(planned.values if planned else None, block),
            config=_encode(config, block),
            **_baggage(planned or prior),
        )
        self._report(reply)
        state = self._state(type_name, reply)
        if errors := _errors(reply):
            raise Refused(errors, state)
        return state

    async def _call(self, name: str, **fields: Any) -> Any:
        reaches_cloud = name in ("read", "import")
        if reaches_cloud:
            await self._spend()
        try:
            async with self._slot(), asyncio.timeout(self._call_timeout):
                reply = await self._process.call(name, **fields)
        except TimeoutError:
            raise PluginGone(f"the cloud gave no answer within {self._call_timeout:g}s") from None
        if reaches_cloud:
            self._report(reply)
        return reply

    @asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        """A call that hangs gives up its slot, so that one dead region holds up no other."""
        await self._slots.acquire()
        loop = asyncio.get_running_loop()
        ended = loop.create_future()
        ended.add_done_callback(lambda _: self._slots.release())
        timer = loop.call_later(_SLOT_SECONDS, ended.cancel)
        try:
            yield
        finally:
            timer.cancel()
            ended.cancel()

    async def _spend(self) -> None:
        if self._budget:
            await self._budget.spend()

    def _report(self, reply: Any) -> None:
        if self._budget:
            self._budget.report(throttled=any(THROTTLED.search(str(error)) for error in _errors(reply)))

    def _block(self, type_name: str) -> Block:
        return self.schemas.resource(type_name).block

    def _state(self, type_name: str, reply: Any) -> State | None:
        if reply.state.json:
            raise PluginGone("the plugin answered in JSON, and only msgpack is supported")
        values = cty.decode(reply.state.msgpack, self._block(type_name).type)
        return None if values is None else State(values, reply.private, reply.identity.data.msgpack)


def _encode(values: Values | None, block: Block) -> dict[str, bytes]:
    try:
        return {"msgpack": cty.encode(None if values is None else block.complete(values), block.type)}
    except cty.WrongType as error:
        raise Refused([Diagnostic(str(error), path=error.path)]) from None


def _baggage(state: State | None) -> dict[str, Any]:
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
        raise Refused(errors)


def _path(path: Any) -> cty.Path:
    return tuple(step.index if step.HasField("index") else step.attribute or step.key for step in path.steps)
