"""The server side of the function protocol: turns a request message into a response message."""

from base64 import b64decode
from collections.abc import Awaitable, Callable
from typing import Any

from google.protobuf import json_format

from sailplane.api.objects import Obj, dig
from sailplane.pipeline.contract import Request, Response, Selector
from sailplane.pipeline.messages import ResponseMessage
from sailplane.pipeline.protojson import read_response, state_json


async def answer(message: Any, respond: Callable[[Request], Awaitable[Response]]) -> Any:
    given = _with_integers(json_format.MessageToDict(message))
    response = await respond(_request(given))
    selectors = {name: _selector_json(each) for name, each in response.requirements.resources.items()}
    is_current = "CAPABILITY_REQUIRED_RESOURCES" in (dig(given, "meta", "capabilities") or ())
    body = {
        "meta": {"tag": dig(given, "meta", "tag") or ""},
        "desired": state_json(response.desired),
        "context": dict(response.context),
        "results": [
            {"severity": f"SEVERITY_{each.severity.name}", "message": each.message}
            for each in response.results
        ],
        "requirements": {"resources" if is_current else "extraResources": selectors} if selectors else None,
    }
    return json_format.ParseDict(body, ResponseMessage())


def _request(given: Obj) -> Request:
    observed, desired = (
        read_response({"desired": given.get(name, {})}, "the request").desired
        for name in ("observed", "desired")
    )
    credentials = {
        name: {key: b64decode(value) for key, value in (dig(each, "credentialData", "data") or {}).items()}
        for name, each in given.get("credentials", {}).items()
    }
    resources = {
        name: [item["resource"] for item in each.get("items", ())]
        for name, each in (given.get("extraResources", {}) | given.get("requiredResources", {})).items()
    }
    return Request(observed, desired, given.get("input"), given.get("context", {}), credentials, resources)


def _selector_json(selector: Selector) -> Obj:
    gvk, name, labels, namespace = selector.gvk, selector.name, dict(selector.labels), selector.namespace
    match = {"matchName": name} if name else {"matchLabels": {"labels": labels}}
    return {"apiVersion": gvk.api_version, "kind": gvk.kind, "namespace": namespace, **match}


def _with_integers(value: Any) -> Any:
    """Turn whole floats back into integers, since protobuf carries each number as a float."""
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value
