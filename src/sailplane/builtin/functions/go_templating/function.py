"""Runs the templates, and turns the objects that they write into a response."""

from contextlib import suppress
from dataclasses import asdict

from sailplane.api.objects import Obj, annotations_of
from sailplane.builtin.functions import drafts
from sailplane.builtin.functions.drafts import Draft
from sailplane.builtin.functions.extra_resources import EXTRA_RESOURCES_KEY
from sailplane.builtin.functions.go_templating import expanding
from sailplane.builtin.functions.go_templating.helpers import NAME_ANNOTATION
from sailplane.builtin.functions.go_templating.programs import program_of
from sailplane.builtin.functions.host import TIME_DEPENDENT_TTL, Host
from sailplane.builtin.functions.inputs import Section, input_of
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.pipeline.contract import Item, Request, Response
from sailplane.pipeline.protojson import request_json

_READY = "gotemplating.fn.crossplane.io/ready"
_TTL = "gotemplating.fn.crossplane.io/ttl"
_SPECIAL = "meta.gotemplating.fn.crossplane.io/v1alpha1"


def _add_conditions(draft: Draft, section: Section) -> None:
    for condition in section.sections("conditions"):
        draft.add_condition(condition, condition)


_SPECIAL_KINDS = {
    "CompositeConnectionDetails": Draft.add_connection_details,
    "Context": Draft.add_context,
    "ClaimConditions": _add_conditions,
    "ExtraResources": lambda draft, section: draft.add_requirements(section, "matchName", "namespace"),
}


async def run(request: Request, host: Host) -> Response:
    root = input_of(request, "source", "inline", "fileSystem", "environment", "delims", "options", "ttl")
    program, data = program_of(root, request, host), request_json(request)
    objects, reads_clock = expanding.expand_quickly(program, data) or await host.sandbox.run(
        expanding.__name__, {"program": asdict(program), "request": data}
    )
    draft = Draft(request)
    for line, obj in objects:
        try:
            _add(draft, drafts.checked(obj))
        except SailplaneError as error:
            raise program.error(line, str(error)) from None
    if request.resources and not host.is_before("0.12.0"):
        earlier = Section(draft.context).get(EXTRA_RESOURCES_KEY, dict, {})
        draft.context[EXTRA_RESOURCES_KEY] = earlier | data["requiredResources"]
    ttl = root.duration("ttl") or (TIME_DEPENDENT_TTL if reads_clock else None)
    with suppress(KeyError, SailplaneError):
        ttl = parse_duration(annotations_of(request.observed.composite.resource)[_TTL]) or None
    return draft.response(ttl)


def _add(draft: Draft, obj: Obj) -> None:
    if not obj:
        return
    if obj.get("apiVersion") == _SPECIAL:
        draft.add_special(obj, _SPECIAL_KINDS)
        return
    drafts.section_of(obj).text("kind")
    name = drafts.take_annotation(obj, NAME_ANNOTATION)
    if name is None and draft.is_of_composite_kind(obj):
        draft.add_status(obj)
        draft.composite.ready = drafts.with_readiness(Item(obj, ready=draft.composite.ready), _READY).ready
    elif name is None:
        raise SailplaneError(f"{drafts.describe(obj)} lacks the annotation {NAME_ANNOTATION}. Add it")
    else:
        draft.resources[name] = drafts.with_readiness(Item(obj), _READY)
