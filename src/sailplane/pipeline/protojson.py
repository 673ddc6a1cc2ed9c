"""Requests and responses in the JSON form of the function protocol, which templates and programs see."""

from base64 import b64encode
from typing import Any, Literal

import msgspec

from sailplane.api.conditions import Condition
from sailplane.api.objects import GVK, Obj
from sailplane.api.schemas.model_crds import Model, decode
from sailplane.formats.durations import parse_duration
from sailplane.pipeline.contract import (
    CAPABILITIES,
    Item,
    Request,
    Requirements,
    Response,
    Selector,
    Severity,
    State,
    StepCondition,
    StepResult,
)

_READY = {True: "READY_TRUE", False: "READY_FALSE"}
_Target = Literal["TARGET_UNSPECIFIED", "TARGET_COMPOSITE", "TARGET_COMPOSITE_AND_CLAIM"]


class _Message(Model, forbid_unknown_fields=True):
    pass


class _Item(_Message):
    resource: Obj = msgspec.field(default_factory=dict)
    connection_details: dict[str, bytes] = msgspec.field(default_factory=dict)
    ready: Literal["READY_UNSPECIFIED", "READY_TRUE", "READY_FALSE"] = "READY_UNSPECIFIED"

    def item(self) -> Item:
        ready = None if self.ready == "READY_UNSPECIFIED" else self.ready == "READY_TRUE"
        return Item(self.resource, self.connection_details, ready)


class _State(_Message):
    composite: _Item = msgspec.field(default_factory=_Item)
    resources: dict[str, _Item] = msgspec.field(default_factory=dict)


class _Result(_Message):
    severity: Literal["SEVERITY_UNSPECIFIED", "SEVERITY_FATAL", "SEVERITY_WARNING", "SEVERITY_NORMAL"] = (
        "SEVERITY_UNSPECIFIED"
    )
    message: str = ""
    reason: str = ""
    target: _Target = "TARGET_COMPOSITE"

    def result(self) -> StepResult:
        known = {"SEVERITY_FATAL": Severity.FATAL, "SEVERITY_NORMAL": Severity.NORMAL}
        severity = known.get(self.severity, Severity.WARNING)
        return StepResult(severity, self.message, self.reason, self.target.endswith("CLAIM"))


class _Condition(_Message):
    type: str = ""
    status: Literal[
        "STATUS_CONDITION_UNSPECIFIED",
        "STATUS_CONDITION_UNKNOWN",
        "STATUS_CONDITION_TRUE",
        "STATUS_CONDITION_FALSE",
    ] = "STATUS_CONDITION_UNKNOWN"
    reason: str = ""
    message: str = ""
    target: _Target = "TARGET_COMPOSITE"

    def condition(self) -> StepCondition:
        status = {"STATUS_CONDITION_TRUE": True, "STATUS_CONDITION_FALSE": False}.get(self.status)
        condition = Condition(self.type, status, self.reason, self.message)
        return StepCondition(condition, for_claim=self.target.endswith("CLAIM"))


class _Labels(_Message):
    labels: dict[str, str] = msgspec.field(default_factory=dict)


class _Kind(_Message):
    api_version: str = ""
    kind: str = ""


class _Selector(_Kind):
    match_name: str | None = None
    match_labels: _Labels = msgspec.field(default_factory=_Labels)
    namespace: str | None = None

    def selector(self) -> Selector:
        gvk = GVK.parse(self.api_version, self.kind)
        return Selector(gvk, self.match_name, self.match_labels.labels, self.namespace)


class _Requirements(_Message):
    extra_resources: dict[str, _Selector] = msgspec.field(default_factory=dict)
    resources: dict[str, _Selector] = msgspec.field(default_factory=dict)
    schemas: dict[str, _Kind] = msgspec.field(default_factory=dict)


class _Meta(_Message):
    tag: str = ""
    ttl: str = "0s"


class _Response(_Message):
    meta: _Meta = msgspec.field(default_factory=_Meta)
    desired: _State = msgspec.field(default_factory=_State)
    results: list[_Result] = msgspec.field(default_factory=list)
    context: Obj = msgspec.field(default_factory=dict)
    requirements: _Requirements = msgspec.field(default_factory=_Requirements)
    conditions: list[_Condition] = msgspec.field(default_factory=list)
    output: Obj | None = None


def read_response(value: Any, where: str) -> Response:
    given = decode(value, _Response, where)
    resources = {name: each.item() for name, each in given.desired.resources.items()}
    asked = given.requirements
    return Response(
        State(given.desired.composite.item(), resources),
        given.context,
        [each.result() for each in given.results],
        [each.condition() for each in given.conditions],
        Requirements(
            {name: each.selector() for name, each in (asked.extra_resources | asked.resources).items()},
            {name: GVK.parse(each.api_version, each.kind) for name, each in asked.schemas.items()},
        ),
        given.output,
        parse_duration(given.meta.ttl) or None,
    )


def request_json(request: Request) -> Obj:
    """The request as protobuf's JSON, without empty fields. Its objects are shared with `request`, not copied."""
    resources = {
        name: _present(items=[{"resource": obj} for obj in found])
        for name, found in request.resources.items()
    }
    return _present(
        meta={"capabilities": [f"CAPABILITY_{name}" for name in CAPABILITIES]},
        observed=state_json(request.observed),
        input=request.input,
        context=dict(request.context),
        extraResources=resources,
        requiredResources=resources,
        requiredSchemas={name: _present(openapiV3=schema) for name, schema in request.schemas.items()},
        credentials={
            name: {"credentialData": _present(data=in_base64(dict(data)))}
            for name, data in request.credentials.items()
        },
    ) | {"desired": state_json(request.desired)}


def state_json(state: State) -> Obj:
    resources = {name: item_json(item) for name, item in state.resources.items()}
    return _present(composite=item_json(state.composite), resources=resources)


def item_json(item: Item) -> Obj:
    ready = None if item.ready is None else _READY[item.ready]
    return _present(resource=item.resource, connectionDetails=in_base64(item.connection_details), ready=ready)


def in_base64(data: dict[str, bytes]) -> dict[str, str]:
    return {key: b64encode(value).decode() for key, value in data.items()}


def _present(**fields: Any) -> Obj:
    return {name: value for name, value in fields.items() if value}
