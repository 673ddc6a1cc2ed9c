"""The output that `render` and `operation render` have in common."""

from collections.abc import Iterable
from datetime import UTC, datetime
from uuid import UUID, uuid5

from sailplane.api.objects import Obj, name_of, namespace_of
from sailplane.api.writes import Event
from sailplane.pipeline.run import Outcome
from sailplane.workflows.render.inputs import Inputs

TIME = datetime(2024, 1, 1, tzinfo=UTC)
"""The timestamp that `crossplane render` uses too. A fixed time keeps the output the same from run to run."""
_VERSION = "render.crossplane.io/v1beta1"


def with_uid(obj: Obj) -> Obj:
    """Give the object the UID that `crossplane render` derives, since composed resources' names depend on it."""
    api_version = obj["apiVersion"] if "/" in obj["apiVersion"] else f"/{obj['apiVersion']}"
    identity = f"{api_version}, Kind={obj['kind']}\0{namespace_of(obj)}\0{name_of(obj)}"
    metadata = obj.get("metadata") or {}
    return obj | {"metadata": metadata | {"uid": metadata.get("uid") or str(uuid5(UUID(int=0), identity))}}


def header_of(obj: Obj) -> Obj:
    metadata = {key: value for key in ("name", "namespace") if (value := obj["metadata"].get(key))}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata}


def show_printed(outcome: Outcome, inputs: Inputs) -> None:
    for _, text in outcome.printed:
        inputs.say(text.removesuffix("\n"))


def appendix(events: Iterable[Event], outcome: Outcome, inputs: Inputs) -> list[Obj]:
    """Return the Result and Context documents that flags ask for. Without Results, warnings go to standard error."""
    documents: list[Obj] = []
    for event in events:
        if inputs.include_results:
            severity = "Warning" if event.warning else "Normal"
            result = {"severity": severity, "reason": event.reason, "message": event.message}
            documents.append({"apiVersion": _VERSION, "kind": "Result", **result})
        elif event.warning:
            inputs.say(f"warning: {event.message}")
    if inputs.include_context:
        documents.append({"apiVersion": _VERSION, "kind": "Context", "fields": dict(outcome.context)})
    return documents
