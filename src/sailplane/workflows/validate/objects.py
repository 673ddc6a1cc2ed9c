"""Checks one object: against its schema, and for what a schema cannot say."""

from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import reduce

from sailplane.api.kinds import COMPOSITION
from sailplane.api.objects import GVK, Obj, dig, name_of
from sailplane.api.schemas import structural
from sailplane.builtin.function_lookup import Functions
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.patches import patched
from sailplane.formats.text import did_you_mean
from sailplane.managed.fields.ignored import IGNORE_FIELDS, annotated_places
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.parameters import SECTIONS, parameters_of
from sailplane.managed.references.annotation import REFERENCES, annotated_links
from sailplane.oci.xpkg import META_GROUP
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.schemas.catalog import crds_from
from sailplane.workflows.schemas.checking import Problem, located_faults, problems_in
from sailplane.workflows.schemas.object_names import faults_in_names
from sailplane.workflows.validate.compositions import CompositionCheck
from sailplane.workflows.validate.findings import Finding, finding_of, found_in
from sailplane.workflows.validate.known_kinds import KnownKinds
from sailplane.workflows.validate.other_tools import PLACEHOLDER
from sailplane.workflows.validate.projects import ProjectCheck
from sailplane.workflows.validate.report import Verdict
from sailplane.workflows.validate.steps import Callees
from sailplane.workflows.validate.survey import Found

_CORE_GROUPS = ("apiextensions.crossplane.io", "ops.crossplane.io", "pkg.crossplane.io")


@dataclass(frozen=True, slots=True)
class ObjectCheck:
    known_kinds: KnownKinds
    functions: Functions
    callees: Callees
    project: ProjectCheck | None
    names: Mapping[str, Collection[str]]
    """The names of the objects in the files, by kind."""
    needs_schemas: bool

    async def verdict(self, found: Found) -> Verdict:
        manifest = found.manifest
        try:
            schema = await self.known_kinds.schema(manifest.gvk) if manifest.gvk.group != META_GROUP else {}
            findings = [each async for each in self._findings(found, schema)] if schema else []
        except SailplaneError as error:
            return Verdict(manifest, [found_in(manifest, str(error), "kind")])
        if schema is None:
            # A repository holds the kinds of many tools. The report sums those up.
            doubt = self.known_kinds.doubt_about(manifest.gvk)
            if found.is_named or self.needs_schemas or doubt is not None:
                message = (
                    f"There is no schema for {manifest.gvk.with_version}, so it is not checked.{doubt or ''}"
                )
                # No package brings a group that is one letter away from Crossplane's own.
                is_error = self.needs_schemas or (doubt or "").endswith(
                    tuple(f" {each}?" for each in _CORE_GROUPS)
                )
                findings = [found_in(manifest, message, "kind", is_warning=not is_error)]
        return Verdict(manifest, findings, has_schema=schema is not None)

    async def _findings(self, found: Found, schema: Obj) -> AsyncIterator[Finding]:
        manifest, obj = found.manifest, found.manifest.obj
        if not (name_of(obj) or dig(obj, "metadata", "generateName") or found.is_partial):
            yield found_in(manifest, "metadata.name is missing. Give the object a name.", "metadata")
        for field, message in faults_in_names(obj):
            if not PLACEHOLDER.search(dig(obj, *field)):
                yield found_in(manifest, message, *field)
        if not found.is_partial and (missing := missing_spec(manifest, schema)):
            yield missing
            return
        problems = problems_in(obj, schema)
        for each in _real(problems, found, schema):
            yield finding_of(manifest, each)
        # The checks below assume that the object fits its schema. An unknown field does not disturb them.
        if found.is_partial or any(not each.is_warning and each.type != "unknownField" for each in problems):
            return
        for finding in (
            *self.callees.unknown_in(manifest),
            *_schema_faults(manifest),
            *_in_annotations(manifest, schema),
        ):
            yield finding
        if str(manifest.gvk) == str(COMPOSITION):
            check = CompositionCheck(
                manifest, self.known_kinds, self.functions, self.callees.images, self.project
            )
            async for finding in check.findings():
                if not (found.patches and finding.message.endswith("is required")):
                    yield finding
        async for target, name, path in self._references(manifest):
            if (known := self.names.get(str(target))) and name not in known and not PLACEHOLDER.search(name):
                message = f"{fieldpath.format_path(path)} names the {target.kind} {name}, which is not in these files."
                yield found_in(manifest, message + did_you_mean(name, known), *path, is_warning=True)

    async def _references(self, manifest: Manifest) -> AsyncIterator[tuple[GVK, str, tuple[str | int, ...]]]:
        obj, gvk = manifest.obj, manifest.gvk
        for path in (
            "spec.compositionRef",
            "spec.crossplane.compositionRef",
            "spec.defaultCompositionRef",
            "spec.enforcedCompositionRef",
        ):
            if isinstance(name := dig(obj, *path.split("."), "name"), str):
                yield COMPOSITION, name, (*path.split("."), "name")
        provider = self.known_kinds.catalog.provider(str(gvk))
        kind = await provider.managed_kind(gvk.group, gvk.kind) if provider else None
        for reference in kind.references if kind else ():
            for section in SECTIONS:
                parameters = parameters_of(obj, section)
                for path, block in blocks_at(parameters, reference.parent, f"spec.{section}"):
                    for each in listed(block.get(reference.ref_field)):
                        yield reference.target, each["name"], (*fieldpath.parse(path), reference.ref_field)


def missing_spec(manifest: Manifest, schema: Obj) -> Finding | None:
    """Report a missing spec. Crossplane's CRDs require fields inside the spec, but not the spec itself."""
    if manifest.obj.get("spec") is not None or not manifest.gvk.group.endswith(_CORE_GROUPS):
        return None
    spec = dig(schema, "properties", "spec") or {}
    needed = [each for each in spec.get("required", ()) if dig(spec, "properties", each, "default") is None]
    return found_in(manifest, f"spec is missing. Add one with {', '.join(needed)}.") if needed else None


def _real(problems: list[Problem], found: Found, schema: Obj) -> list[Problem]:
    """The problems that remain once other tools have patched the object and filled in its placeholders."""
    obj, bodies = found.manifest.obj, [each.body for each in found.patches]
    if problems and (found.is_partial or bodies):
        certain = problems_in(obj, schema, is_partial=True)
        if not (found.is_partial or None in bodies):
            certain += problems_in(reduce(patched, filter(None, bodies), obj), schema)
        problems = [each for each in problems if each in certain]
    if found.is_named or found.manifest.gvk.group.endswith(_CORE_GROUPS):
        return problems
    return [each for each in problems if not _is_placeholder(each, obj)]


def _is_placeholder(problem: Problem, obj: Obj) -> bool:
    value = fieldpath.lookup(obj, problem.path)
    is_about_text = problem.type == "cel" or (problem.type == "schema" and isinstance(value, str))
    return is_about_text and bool(PLACEHOLDER.search(str(value)))


def _schema_faults(manifest: Manifest) -> Iterator[Finding]:
    """What the API server would refuse in the CRD that a definition becomes."""
    try:
        crds = crds_from(manifest.obj)
    except (SailplaneError, LookupError, TypeError, AttributeError):
        return  # That has been reported when its kinds were to be learned.
    for index, version in enumerate(crds[0]["spec"]["versions"] if crds else ()):
        place = ("spec", "versions", index, "schema", "openAPIV3Schema")
        if schema := dig(version, "schema", "openAPIV3Schema"):
            yield from (
                finding_of(manifest, each)
                for each in located_faults(structural.as_resource(schema), (), place)
            )


def _in_annotations(manifest: Manifest, schema: Obj) -> Iterator[Finding]:
    try:
        annotated_links(manifest.obj)
    except SailplaneError as error:
        yield found_in(manifest, str(error), "metadata", "annotations", REFERENCES)
    try:
        annotated_places(manifest.obj, schema)
    except SailplaneError as error:
        yield found_in(manifest, str(error), "metadata", "annotations", IGNORE_FIELDS)
