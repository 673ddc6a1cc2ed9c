"""Requests and responses in JSON's types alone. In this form, stand-ins are filled in and runs are compared."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from sailplane.api.objects import Obj
from sailplane.pipeline.contract import Item, Request, Response, State


def _texts(data: Mapping[str, bytes]) -> dict[str, str]:
    return {key: value.decode("latin-1") for key, value in data.items()}


def _bytes(data: Mapping[str, Any]) -> dict[str, bytes]:
    return {key: str(value).encode("latin-1", "replace") for key, value in data.items()}


def of_item(item: Item) -> Obj:
    return {
        "resource": item.resource,
        "connection_details": _texts(item.connection_details),
        "ready": item.ready,
    }


def to_item(plain: Obj) -> Item:
    return Item(plain["resource"], _bytes(plain["connection_details"]), plain["ready"])


def of_state(state: State) -> Obj:
    resources = {name: of_item(item) for name, item in state.resources.items()}
    return {"composite": of_item(state.composite), "resources": resources}


def to_state(plain: Obj) -> State:
    return State(
        to_item(plain["composite"]), {name: to_item(item) for name, item in plain["resources"].items()}
    )


def of_request(request: Request) -> Obj:
    return {
        "observed": of_state(request.observed),
        "desired": of_state(request.desired),
        "context": dict(request.context),
        "credentials": {name: _texts(data) for name, data in request.credentials.items()},
        "resources": dict(request.resources),
    }


def to_request(request: Request, plain: Obj) -> Request:
    return replace(
        request,
        observed=to_state(plain["observed"]),
        desired=to_state(plain["desired"]),
        context=plain["context"],
        credentials={name: _bytes(data) for name, data in plain["credentials"].items()},
        resources=plain["resources"],
    )


def of_selectors(response: Response) -> Obj:
    return {
        key: asdict(each) | {"gvk": list(each.gvk)} for key, each in response.requirements.resources.items()
    }
