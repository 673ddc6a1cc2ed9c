"""Runs the templates, and turns the objects that they write into a response."""

from contextlib import suppress
from dataclasses import asdict, replace

from sailplane.api.objects import Obj, annotations_of
from sailplane.builtin.functions.extra_resources import EXTRA_RESOURCES_KEY
from sailplane.builtin.functions.go_templating import execute
from sailplane.builtin.functions.go_templating.garbage import withhold
from sailplane.builtin.functions.go_templating.helpers import NAME_ANNOTATION
from sailplane.builtin.functions.go_templating.template_sources import FIELDS, program_of
from sailplane.builtin.functions.host import TIME_DEPENDENT_TTL, Host
from sailplane.builtin.functions.inputs import Section, input_of
from sailplane.builtin.functions.response_builder import (
    ResponseBuilder,
    checked,
    describe,
    section_of,
    take_annotation,
    with_readiness,
)
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.pipeline.contract import Item, Request, Response
from sailplane.pipeline.protojson import request_json

_READY = "gotemplating.fn.crossplane.io/ready"
_TTL = "gotemplating.fn.crossplane.io/ttl"
_SPECIAL = "meta.gotemplating.fn.crossplane.io/v1alpha1"


def _add_conditions(builder: ResponseBuilder, section: Section) -> None:
    for condition in section.sections("conditions"):
        builder.add_condition(condition, condition)


_SPECIAL_KINDS = {
    "CompositeConnectionDetails": ResponseBuilder.add_connection_details,
    "Context": ResponseBuilder.add_context,
    "ClaimConditions": _add_conditions,
    "ExtraResources": lambda builder, section: builder.add_requirements(section, "matchName", "namespace"),
}


async def run(request: Request, host: Host) -> Response:
    root = input_of(request, *FIELDS, ignores_unknown=host.is_before("0.5.0"))
    return await run_program(program_of(root, request, host), root, request, host)


async def run_program(program: execute.Program, root: Section, request: Request, host: Host) -> Response:
    data, variation = request_json(request), request.variation
    expansion = execute.expand_quickly(program, data, variation) or await host.sandbox.run(
        execute.__name__, {"program": asdict(program), "request": data, "variation": variation}
    )
    objects, reads_clock, varies, warnings, error_texts = expansion
    builder = ResponseBuilder(request)
    builder.warnings += warnings
    for line, obj in objects:
        try:
            _add(builder, checked(obj))
        except SailplaneError as error:
            raise program.error(line, str(error)) from None
    if error_texts:
        withhold(error_texts, builder, request.observed)
    if request.resources and not host.is_before("0.12.0"):
        context, earlier = Section(builder.context, role="context", warnings=builder.warnings), {}
        with context.tolerating("It is replaced."):
            earlier = context.get(EXTRA_RESOURCES_KEY, dict, {})
        builder.context[EXTRA_RESOURCES_KEY] = earlier | data["requiredResources"]
    ttl = TIME_DEPENDENT_TTL if reads_clock else None
    root.get("ttl", str, "")  # Upstream refuses a number, and passes over only a string that is no duration.
    with root.tolerating("It is ignored."):
        ttl = root.duration("ttl") or ttl
    builder.warnings[:0] = root.warnings
    with suppress(KeyError, SailplaneError):
        ttl = parse_duration(annotations_of(request.observed.composite.resource)[_TTL]) or None
    return replace(builder.response(ttl), varies=varies)


def _add(builder: ResponseBuilder, obj: Obj) -> None:
    if not obj:
        return
    if obj.get("apiVersion") == _SPECIAL:
        builder.add_special(obj, _SPECIAL_KINDS)
        return
    section_of(obj).text("kind")
    name = take_annotation(obj, NAME_ANNOTATION)
    if name is None and builder.is_of_composite_kind(obj):
        builder.add_status(obj)
        builder.composite.ready = with_readiness(Item(obj, ready=builder.composite.ready), _READY).ready
    elif name is None:
        raise SailplaneError(f"{describe(obj)} lacks the annotation {NAME_ANNOTATION}. Add it")
    else:
        builder.resources[name] = with_readiness(Item(obj), _READY)
