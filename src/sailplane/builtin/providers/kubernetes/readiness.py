"""The readiness policies of an Object."""

from sailplane.api.conditions import READY, conditions_of, is_true
from sailplane.api.objects import Obj
from sailplane.builtin.functions.cel import evaluate_on_object
from sailplane.errors import SailplaneError
from sailplane.sandbox.pool import Sandbox


async def unready(readiness: Obj, live: Obj, sandbox: Sandbox) -> str:
    match readiness.get("policy"):
        case "DeriveFromObject":
            return "" if is_true(live, READY) else "Waiting for the object's condition Ready."
        case "AllTrue":
            conditions = conditions_of(live)
            waiting = [str(each.get("type")) for each in conditions if each.get("status") != "True"]
            if waiting or not conditions:
                return f"Waiting for the object's conditions {', '.join(waiting)}".strip() + "."
        case "DeriveFromCelQuery":
            if not (query := readiness.get("celQuery")):
                raise SailplaneError("spec.readiness.celQuery is required for the policy DeriveFromCelQuery")
            try:
                if not await evaluate_on_object(query, live, sandbox):
                    return "Waiting for spec.readiness.celQuery to hold."
            except SailplaneError as error:
                return f"Waiting for spec.readiness.celQuery to hold: {error}."
    return ""
