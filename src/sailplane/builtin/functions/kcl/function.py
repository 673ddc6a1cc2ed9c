"""Runs the KCL program, and merges its objects into the desired state as the input's `target` says."""

from dataclasses import replace
from typing import Any

from sailplane.api.objects import Obj
from sailplane.builtin.functions.host import TIME_DEPENDENT_TTL, Host
from sailplane.builtin.functions.inputs import input_of
from sailplane.builtin.functions.kcl.job import desired_composite, job_of
from sailplane.builtin.functions.kcl.targets import TARGETS
from sailplane.builtin.functions.response_builder import ResponseBuilder, checked
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Item, Request, Response, fatal

_FIELDS = ("source", "config", "credentials", "dependencies", "params", "resources", "target")


async def run(request: Request, host: Host) -> Response:
    spec = input_of(request, "spec").section("spec", *_FIELDS)
    target, job = spec.choice("target", TARGETS, "Default"), await job_of(spec, request, host)
    builder = ResponseBuilder(request)
    builder.composite.resource = desired_composite(request)
    for base in spec.sections("resources") if target == "PatchResources" else ():
        base.allow("name", "base")
        builder.resources[base.text("name")] = Item(base.get("base", dict))
    answer = await host.sandbox.run(f"{__package__}.worker", job | {"variation": request.variation})
    if "failure" in answer:
        return fatal(answer["failure"], answer["printed"])
    try:
        TARGETS[target](builder, _objects(answer["documents"]))
    except SailplaneError as error:
        return fatal(f"KCL: {error}", answer["printed"])
    reads_clock = any("import datetime" in text for text in job["sources"].values())
    response = builder.response(TIME_DEPENDENT_TTL if reads_clock else None)
    varies = reads_clock or any("uuid(" in text for text in job["sources"].values())
    # The files of a module are not among the sources, so nothing is known of them.
    return replace(
        response, printed=answer["printed"], varies=varies or (None if job.get("modules") else False)
    )


def _objects(documents: list[Any]) -> list[Obj]:
    if len(documents) == 1 and isinstance(documents[0], dict) and "items" in documents[0]:
        documents = documents[0]["items"] or []
    if not isinstance(documents, list):
        raise SailplaneError("`items` must be a list")
    return [checked(document) for document in documents if document]
