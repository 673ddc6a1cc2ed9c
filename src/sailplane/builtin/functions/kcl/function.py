"""Runs the KCL program, and merges its objects into the desired state as the input's `target` says."""

from dataclasses import replace
from typing import Any

from sailplane.builtin.functions.host import TIME_DEPENDENT_TTL, Host
from sailplane.builtin.functions.inputs import Section, input_of
from sailplane.builtin.functions.kcl.options import desired_composite, options_of
from sailplane.builtin.functions.kcl.program import WORKER, Program
from sailplane.builtin.functions.kcl.results import as_function_kcl_reads
from sailplane.builtin.functions.kcl.source import program_of
from sailplane.builtin.functions.kcl.targets import TARGETS
from sailplane.builtin.functions.response_builder import ResponseBuilder
from sailplane.errors import SailplaneError
from sailplane.pipeline.contract import Item, Request, Response, fatal

_FIELDS = ("source", "config", "credentials", "dependencies", "params", "resources", "target")


async def run(request: Request, host: Host) -> Response:
    spec = spec_of(request)
    return await run_program(await program_of(spec, request, host), spec, request, host)


def spec_of(request: Request) -> Section:
    return input_of(request, "spec").section("spec", *_FIELDS, required=False)


async def run_program(
    program: Program, spec: Section, request: Request, host: Host, *, needs_output: bool = False
) -> Response:
    builder, target = ResponseBuilder(request), "Default"
    with spec.tolerating("The target Default is used."):
        target = spec.choice("target", TARGETS, target)
    builder.warnings += spec.warnings
    builder.composite.resource = desired_composite(request)
    for base in spec.sections("resources") if target == "PatchResources" else ():
        base.allow("name", "base")
        builder.resources[base.text("name")] = Item(base.get("base", dict))
    job = program.job(options_of(spec, program, request, host))
    answer = await host.sandbox.run(WORKER, job | {"variation": request.variation})
    if "failure" in answer:
        return fatal(answer["failure"], answer["printed"])
    if needs_output and program.own and target != "XR" and not any(map(_is_output, answer["documents"])):
        # An editor may empty a file for a moment while it saves. That must not read as a wish to delete everything.
        first = program.own.label(next(iter(program.sources)))
        problem = "the program returns nothing. Assign its resources to `items`, or write `items = []`"
        return fatal(f"{first}:1: {problem}", answer["printed"])
    try:
        TARGETS[target](builder, as_function_kcl_reads(answer["documents"], program.is_inline))
    except SailplaneError as error:
        return fatal(f"KCL: {error}", answer["printed"])
    reads_clock = program.mentions("import datetime")
    response = builder.response(TIME_DEPENDENT_TTL if reads_clock else None)
    varies = reads_clock or program.mentions("uuid(")
    return replace(
        response, printed=answer["printed"], varies=varies or (False if program.is_known else None)
    )


def _is_output(document: Any) -> bool:
    """False if the program has only set variables of its own, as when `items` is misspelt or not yet written."""
    return (
        not {"items", "kind", "metadata"}.isdisjoint(document)
        if isinstance(document, dict)
        else bool(document)
    )
