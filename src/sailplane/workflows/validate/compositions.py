"""Checks a Composition: the functions that it calls, their inputs, and its patches against the kinds' schemas."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from sailplane.api.objects import GVK, Obj, dig
from sailplane.api.schemas.prune import pruned
from sailplane.builtin.function_lookup import Functions
from sailplane.builtin.functions.go_templating.execute import check_syntax
from sailplane.builtin.functions.go_templating.template_sources import program_of
from sailplane.builtin.functions.inputs import TOLERATED, InputError, Section
from sailplane.builtin.functions.patch_and_transform.patches import Party
from sailplane.builtin.functions.patch_and_transform.schema_check import invalid_patches
from sailplane.builtin.functions.patch_and_transform.templates import REFUSES_UNKNOWN_SINCE, compile_program
from sailplane.builtin.table import COMPOSITION, FUNCTIONS, well_known_name
from sailplane.composition.composites.resources_mode import is_native, native_input
from sailplane.composition.rollouts import policy
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.images import parse_image
from sailplane.formats.text import did_you_mean
from sailplane.formats.versions import parse_version
from sailplane.managed.crd_parts import NEVER_SET
from sailplane.pipeline.contract import Item, Request, Severity, State
from sailplane.workflows.manifests import Location, Manifest
from sailplane.workflows.schemas.checking import METADATA, Problem, problems_in
from sailplane.workflows.validate.findings import Finding, finding_of, found_in
from sailplane.workflows.validate.known_kinds import KnownKinds
from sailplane.workflows.validate.projects import ProjectCheck

_OWNER = re.compile(r'(resource|patch set) "((?:[^"\\]|\\.)*)"(?:, ([\w.\[\]]+))?')
_FIELD = re.compile(r"invalid input: ([\w.\[\]]+)")
_LINE = re.compile(r"line (\d+)|\.k:(\d+)")
_READS_DATA = re.compile(r"[\s({][$.](?!\w+\s*:?=)")
_ELSEWHERE = re.compile(r".*://.*|[./]\S*|\S+\.k")
_BY_INPUT_GROUP = {each.input[0].partition(".")[2]: name for name, each in FUNCTIONS.items() if each.input}
_SOURCES = {
    "function-go-templating": ("inline", "template"),
    "function-kcl": ("spec", "source"),
    "function-python": ("script",),
}


@dataclass(frozen=True, slots=True)
class CompositionCheck:
    manifest: Manifest
    known_kinds: KnownKinds
    functions: Functions
    declared: Mapping[str, str]
    """The image of each Function in the files, by the Function's name."""
    project: ProjectCheck | None = None
    """The project that packages the Composition."""

    async def findings(self) -> AsyncIterator[Finding]:
        for key, problem in policy.problems_in(self.manifest.obj).items():
            yield found_in(self.manifest, problem, "metadata", "annotations", key)
        stored = pruned(self.manifest.obj, await self.known_kinds.schema(self.manifest.gvk) or {})
        spec, composite = stored["spec"], None
        try:
            composite = await self.known_kinds.schema(GVK.of(spec["compositeTypeRef"]))
        except SailplaneError as error:
            yield found_in(self.manifest, str(error), "spec", "compositeTypeRef")
        else:
            if composite is None:
                gvk = GVK.of(spec["compositeTypeRef"])
                hint = did_you_mean(gvk.kind, self.known_kinds.in_group(gvk.group))
                message = f"No XRD here defines {gvk}, so it is not checked.{hint}"
                yield found_in(self.manifest, message, "spec", "compositeTypeRef", "kind", is_warning=True)
        if is_native(spec):
            async for each in self._patches(native_input(spec), composite, ("spec",)):
                yield each
        for index, step in enumerate(() if is_native(spec) else spec.get("pipeline") or ()):
            async for each in self._step(step, composite, ("spec", "pipeline", index)):
                yield each

    async def _step(self, step: Obj, composite: Obj | None, at: Location) -> AsyncIterator[Finding]:
        name, given = step["functionRef"]["name"], step.get("input") or {}
        by_input = _BY_INPUT_GROUP.get(str(given.get("apiVersion")).partition("/")[0], "")
        image = self.declared.get(name, f"crossplane-contrib/{by_input}")
        if (function := well_known_name(image)) not in FUNCTIONS:
            return
        if by_input and by_input != function:
            message = f"This input is for {by_input}, but the step calls {function}."
            yield found_in(self.manifest, message, *at, "input")
        elif function == "function-patch-and-transform":
            is_lenient = _is_before(image, REFUSES_UNKNOWN_SINCE)
            async for each in self._patches(given, composite, (*at, "input"), is_lenient):
                yield each
        else:
            for message, is_warning in await self._dry_run(image, given):
                source = _SOURCES.get(function)
                yield self._finding_in_input(message, given, (*at, "input"), source, is_warning=is_warning)

    async def _patches(
        self, given: Obj, composite: Obj | None, at: Location, is_lenient: bool = False
    ) -> AsyncIterator[Finding]:
        try:
            program = compile_program(given, is_lenient)
        except SailplaneError as error:
            yield self._finding_in_input(str(error), given, at)
            return
        for warning in program.warnings:
            yield self._finding_in_input(warning, given, at, is_warning=True)
        schemas: dict[GVK, Obj | None] = {}
        for index, template in enumerate(program.templates):
            if not template.base:
                continue
            gvk = GVK.parse(str(template.base.get("apiVersion")), str(template.base["kind"]))
            place = (*at, "resources", index, "base")
            try:
                schemas[gvk] = schema = await self.known_kinds.schema(gvk)
            except SailplaneError as error:
                yield found_in(self.manifest, f'resource "{template.name}": {error}', *place, "kind")
                continue
            if self.project and (lack := await self.project.missing_dependency(gvk)):
                yield found_in(
                    self.manifest, f'resource "{template.name}": {lack}', *place, "kind", is_warning=True
                )
            for patch in (each for each in template.patches if each.source is Party.COMPOSED):
                for path in (each for each in patch.from_paths if _is_never_set(schema, each)):
                    message = (
                        f"{patch.where}: the built-in provider never sets {fieldpath.format_path(path)}."
                    )
                    yield self._finding_in_input(message, given, at, is_warning=True)
            written = {tuple(each.to_path) for each in template.patches if each.target is Party.COMPOSED}
            for each in problems_in(template.base, schema, is_partial=True) if schema else ():
                # A value that a patch replaces matters only while the patch's source is missing.
                is_replaced = each.type == "schema" and each.path in written
                message = f'resource "{template.name}": {each.message}'
                yield finding_of(
                    self.manifest, Problem((*place, *each.path), message, is_replaced, each.type)
                )
        composed = {gvk: _with_metadata(each) for gvk, each in schemas.items()}
        for problem in invalid_patches(program, _with_metadata(composite), composed):
            yield self._finding_in_input(problem, given, at)

    async def _dry_run(self, image: str, given: Obj) -> list[tuple[str, bool]]:
        """Run the function on an empty XR, and return each mistake in its input, with whether it is tolerated.

        Nothing is fetched.
        """
        function = well_known_name(image)
        empty = Item({"apiVersion": "v1", "kind": "X", "metadata": {"name": "x"}, "spec": {}})
        request = Request(State(empty), State(), given)
        source = str(dig(given, "spec", "source"))
        if (
            given.get("source") in ("FileSystem", "Environment")
            or dig(given, "spec", "dependencies")
            or _ELSEWHERE.fullmatch(source.strip())
        ):
            return []
        try:
            if function == "function-go-templating":
                check_syntax(program_of(Section(given, ignores_unknown=True), request, self.functions.host))
            if function == "function-python":
                compile(str(given.get("script", "")), "script", "exec")
        except SyntaxError as error:
            return [(f"script, line {error.lineno}: {error.msg}", False)]
        except (SailplaneError, ValueError) as error:
            return [(str(error), False)]
        run = self.functions.builtin(image, COMPOSITION)
        try:
            results = (await run(request)).results if run else ()
        except InputError as error:
            return [(str(error), False)] if str(error).startswith("invalid input") else []
        except SailplaneError:
            return []
        # Any other result depends on the XR, which is empty here.
        return [
            (each.message, each.reason == TOLERATED)
            for each in results
            if (each.reason == TOLERATED and _is_in_input(each.message, given))
            or (each.severity is Severity.FATAL and "InvalidSyntax" in each.message)
        ]

    def _finding_in_input(
        self,
        message: str,
        given: Obj,
        at: Location,
        source: Location | None = None,
        *,
        is_warning: bool = False,
    ) -> Finding:
        """Turn a function's error into a finding at the resource, field or source line that the message names."""
        path: Location = ()
        with suppress(SailplaneError, StopIteration):
            if owners := _OWNER.findall(message):
                what, name, rest = owners[-1]
                key = "resources" if what == "resource" else "patchSets"
                named = (i for i, each in enumerate(given.get(key) or ()) if dig(each, "name") == name)
                path = (key, next(named))
                path += fieldpath.parse(rest) if rest else ()
            elif field := _FIELD.match(message):
                path = fieldpath.parse(field[1])
        if not path and source and (line := _LINE.search(message)):
            finding = found_in(self.manifest, message, *at, *source, is_warning=is_warning)
            return msgspec.structs.replace(finding, line=finding.line + int(line[1] or line[2]))
        return found_in(self.manifest, message, *at, *path, is_warning=is_warning)


def _is_never_set(schema: Obj | None, path: Sequence[fieldpath.Segment]) -> bool:
    for step in path:
        schema = dig(schema, "items") or dig(schema, "properties", str(step))
        if dig(schema, "description") == NEVER_SET:
            return True
    return False


def _is_in_input(message: str, given: Obj) -> bool:
    """Whether a tolerated mistake is the input's own. In a line that reads data, the empty XR may be the cause."""
    if not (message.startswith("template") and (line := _LINE.search(message))):
        return message.startswith("invalid input")
    lines = str(dig(given, "inline", "template")).split("\n")
    return "once it is reached" in message or not any(map(_READS_DATA.search, lines[int(line[1]) - 1 :][:1]))


def _is_before(image: str, release: str) -> bool:
    with suppress(SailplaneError):
        return parse_version(parse_image(image).tag)[:3] < parse_version(release)[:3]
    return False


def _with_metadata(schema: Obj | None) -> Obj | None:
    """Add the fields of `metadata`, which a CRD's schema leaves out, so that patches to them can be checked."""
    texts = {"type": "object", "additionalProperties": {"type": "string"}}
    known: Obj = {name: {} for name in METADATA}
    known |= {"labels": texts, "annotations": texts, "name": {"type": "string"}}
    metadata = {"type": "object", "properties": known}
    return schema and schema | {"properties": schema.get("properties", {}) | {"metadata": metadata}}
