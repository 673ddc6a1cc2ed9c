"""Evaluates CEL conditions. Those with a looping macro may be slow, so they run in a sandbox worker."""

import re
from base64 import b64decode
from functools import cache, lru_cache
from typing import Any

from sailplane.api.objects import Obj
from sailplane.builtin.functions.host import Host
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Request
from sailplane.pipeline.protojson import request_json
from sailplane.sandbox.pool import Sandbox

MAX_LENGTH = 10_000
_MACRO = re.compile(r"\b(all|exists|exists_one|map|filter)\b")
_READINESS = {"READY_TRUE": 1, "READY_FALSE": 2}


async def evaluate_on_object(expression: str, obj: Obj, sandbox: Sandbox) -> bool:
    return await _holds({"expression": expression, "object": obj}, sandbox)


async def evaluate_on_request(expression: str, request: Request, host: Host) -> bool:
    given = request_json(request)
    parts = {name: given.get(name, {}) for name in ("observed", "desired", "context")}
    return await _holds({"expression": expression, **parts}, host.sandbox)


async def _holds(job: Obj, sandbox: Sandbox) -> bool:
    expression = job["expression"]
    if len(expression) > MAX_LENGTH:
        raise SailplaneError(f"the CEL expression is longer than {MAX_LENGTH:,} characters")
    try:
        return bool(await sandbox.run(__name__, job)) if _MACRO.search(expression) else work(job)
    except SailplaneError as error:
        raise SailplaneError(f"the CEL expression `{expression.strip()[:200]}` failed: {error}") from None


def prepare() -> None:
    _environment(("object",))


def work(job: Obj) -> bool:
    if "object" in job:
        variables: Obj = {"object": job["object"]}
    else:
        variables = {name: _state(job[name]) for name in ("observed", "desired")}
        variables["context"] = _as_struct(job["context"])
    try:
        result = _compiled(job["expression"], tuple(variables)).eval(data=variables)
        value = result.value()
    except Exception as error:  # The library has no exception class of its own.
        raise SailplaneError(_first_line(str(error))) from None
    if not isinstance(value, bool):
        is_error = result.type().name() == "ERROR"
        raise SailplaneError(_first_line(str(value)) if is_error else "it must be true or false")
    return value


@cache
def _environment(names: tuple[str, ...]) -> Any:
    from cel_expr_python import cel

    return cel.NewEnv(variables=dict.fromkeys(names, cel.Type.DYN))


@lru_cache(maxsize=512)
def _compiled(expression: str, names: tuple[str, ...]) -> Any:
    return _environment(names).compile(expression)


def _first_line(message: str) -> str:
    return re.sub(r"^([A-Z_]+: )+(<input>:)?", "", message.partition("\n")[0])[:300]


def _state(state: Obj) -> Obj:
    """Fill in missing fields, because upstream gives CEL protobuf messages, in which every field has a default."""

    def item(given: Obj) -> Obj:
        details = {key: b64decode(value) for key, value in given.get("connectionDetails", {}).items()}
        return {
            "resource": _as_struct(given.get("resource", {})),
            "connection_details": details,
            "ready": _READINESS.get(given.get("ready", ""), 0),
        }

    resources = {name: item(each) for name, each in state.get("resources", {}).items()}
    return {"composite": item(state.get("composite", {})), "resources": resources}


def _as_struct(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_struct(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_struct(item) for item in value]
    return float(value) if type(value) is int else value
