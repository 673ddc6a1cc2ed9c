"""Checks every object in the given files against the built-in kinds and those that the files define."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from sailplane.api.kinds import COMPOSITION, FUNCTION
from sailplane.api.objects import GVK, Obj, dig, name_of, served_versions
from sailplane.api.packages import image_of
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.images import dns_label, parse_image
from sailplane.formats.text import did_you_mean
from sailplane.formats.yaml import MAX_BYTES
from sailplane.managed.fields.ignored import IGNORE_FIELDS, annotated_places
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.parameters import SECTIONS, parameters_of
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.references.annotation import REFERENCES, annotated_links
from sailplane.oci.client import Registries
from sailplane.oci.settings import RegistrySettings
from sailplane.oci.xpkg import META_GROUP
from sailplane.workflows.manifests import Manifest, files_under, read_objects
from sailplane.workflows.schemas.catalog import schema_for
from sailplane.workflows.schemas.checking import json_schema, problems_in
from sailplane.workflows.validate.compositions import CompositionCheck
from sailplane.workflows.validate.findings import Finding, found_in
from sailplane.workflows.validate.known_kinds import KnownKinds

_CORE_GROUPS = ("apiextensions.crossplane.io", "ops.crossplane.io", "pkg.crossplane.io")
_DEFINING_GROUPS = ("pkg.crossplane.io", "apiextensions.crossplane.io", "apiextensions.k8s.io")


@dataclass(slots=True)
class Report:
    findings: list[Finding] = field(default_factory=list)
    valid: list[str] = field(default_factory=list)
    without_schema: list[str] = field(default_factory=list)

    @property
    def errors(self) -> int:
        return sum(each.severity == "error" for each in self.findings)


@dataclass(frozen=True, slots=True)
class ValidateSettings:
    registries: RegistrySettings = field(default_factory=RegistrySettings)
    pulls: bool = False
    needs_schemas: bool = False
    schema_folder: Path | None = None
    runs_plugins: bool = False


async def validate(extensions: Sequence[str], resources: Sequence[str], settings: ValidateSettings) -> Report:
    report = Report()
    files = {path: _read(path, report) for path in dict.fromkeys([*extensions, *resources])}
    checked = [each for path in dict.fromkeys(resources) for each in files[path]]
    everything = [each for found in files.values() for each in found]
    if not (checked or report.findings):
        raise SailplaneError(f"there is no object in {', '.join(resources)}; expected YAML or JSON manifests")
    async with AsyncExitStack() as stack:
        builtins, registries = Builtins(ProviderSettings()), Registries(settings.registries)
        functions = Functions(FunctionSettings())
        for close in (builtins.close, registries.aclose, functions.close):
            stack.push_async_callback(close)
        kinds = KnownKinds(builtins, registries, pulls=settings.pulls, runs_plugins=settings.runs_plugins)
        run = _Validator(kinds, functions, everything, report, settings)
        await run.learn()
        for manifest in checked:
            await run.check(manifest)
        if settings.schema_folder:
            await _write_schemas(kinds, settings.schema_folder)
    report.findings = sorted(set(report.findings), key=lambda each: (each.file, each.line, each.message))
    return report


def _read(path: str, report: Report) -> list[Manifest]:
    """Read the objects under `path`. A file that cannot be parsed becomes a finding, and the rest are still read."""
    manifests = []
    for file in ["-"] if path == "-" else map(str, files_under(Path(path))):
        if file not in ("-", str(Path(path))) and _belongs_to_another_tool(Path(file), Path(path)):
            continue

        def note(severity: str, text: str, file: str = file) -> None:
            line, _, problem = text.partition(f"{file}:")[2].partition(": ")
            place = (file, int(line), "", "", problem) if line.isdecimal() else (file, 1, "", "", text)
            report.findings.append(Finding("error" if severity == "error" else "warning", *place))

        try:
            manifests += read_objects(file, lambda text: note("warning", text))
        except SailplaneError as error:
            note("error", str(error))
    return manifests


def _belongs_to_another_tool(file: Path, folder: Path) -> bool:
    """Whether a file is part of a Helm chart, a kustomization, or no manifest at all, such as a JSON policy."""
    within = (folder / each for each in file.relative_to(folder).parents)
    if file.stem == "kustomization" or any((each / "Chart.yaml").exists() for each in within):
        return True
    with suppress(OSError), file.open("rb") as opened:
        text = opened.read(MAX_BYTES).replace(b"\0", b"")
        return not (b"apiVersion" in text or b"kind" in text)
    return False


def _missing_spec(manifest: Manifest, schema: Obj) -> Finding | None:
    """Report a missing spec. Crossplane's CRDs require fields inside the spec, but not the spec itself."""
    if manifest.obj.get("spec") is not None or not manifest.gvk.group.endswith(_CORE_GROUPS):
        return None
    spec = dig(schema, "properties", "spec") or {}
    needed = [each for each in spec.get("required", ()) if dig(spec, "properties", each, "default") is None]
    return found_in(manifest, f"spec is missing. Add one with {', '.join(needed)}.") if needed else None


@dataclass(slots=True)
class _Validator:
    known_kinds: KnownKinds
    functions: Functions
    everything: list[Manifest]
    report: Report
    settings: ValidateSettings
    declared: dict[str, str] = field(default_factory=dict)

    async def learn(self) -> None:
        for manifest in self.everything:
            gvk = manifest.gvk
            if str(gvk) == str(FUNCTION):
                self.declared[name_of(manifest.obj)] = str(image_of(manifest.obj))
            if gvk.group.endswith(_DEFINING_GROUPS):
                self.report.findings += await self._learn_from(manifest)
        for image in self.known_kinds.functions:
            # Accept both `owner-function-x`, the name that a dependency gets, and `function-x`, which users often
            # choose.
            repository = parse_image(image).repository
            self.declared |= {dns_label(repository): image, repository.rpartition("/")[2]: image}

    async def _learn_from(self, manifest: Manifest) -> list[Finding]:
        """Add the kinds that a definition or package brings, unless it has errors. Return its findings."""
        try:
            if manifest.gvk.group != META_GROUP and (schema := await self.known_kinds.schema(manifest.gvk)):
                if missing := _missing_spec(manifest, schema):
                    return [missing]
                if problems := [each for each in problems_in(manifest.obj, schema) if not each.is_warning]:
                    return [found_in(manifest, each.message, *each.path) for each in problems]
            warnings = await self.known_kinds.learn(manifest.obj)
        except SailplaneError as error:
            return [found_in(manifest, str(error), *_field_in(str(error)))]
        except (LookupError, TypeError, AttributeError):
            return [found_in(manifest, "It lacks a group, names or versions.", "spec")]
        return [found_in(manifest, each, "spec", is_warning=True) for each in warnings]

    async def check(self, manifest: Manifest) -> None:
        title = manifest.title
        try:
            schema = await self.known_kinds.schema(manifest.gvk) if manifest.gvk.group != META_GROUP else {}
            found = [each async for each in self._findings(manifest, schema)] if schema else []
        except SailplaneError as error:
            schema, found = {}, [found_in(manifest, str(error), "kind")]
        if schema is None:
            self.report.without_schema.append(title)
            message = f"There is no schema for {manifest.gvk.with_version}, so it is not checked."
            found = [found_in(manifest, message, "kind", is_warning=not self.settings.needs_schemas)]
        self.report.findings += found
        is_faulty = any(
            each.severity == "error" and (each.object, each.file) == (title, manifest.document.source)
            for each in self.report.findings
        )
        self.report.valid += [] if is_faulty or schema is None else [title]

    async def _findings(self, manifest: Manifest, schema: Obj) -> AsyncIterator[Finding]:
        obj, problems = manifest.obj, problems_in(manifest.obj, schema)
        if not (name_of(obj) or dig(obj, "metadata", "generateName")):
            yield found_in(manifest, "metadata.name is missing. Give the object a name.", "metadata")
        if missing := _missing_spec(manifest, schema):
            yield missing
            return
        for each in problems:
            yield found_in(manifest, each.message, *each.path, is_warning=each.is_warning)
        # The checks below assume that the object fits its schema. An unknown field does not disturb them.
        if any(not each.is_warning and "is not a field" not in each.message for each in problems):
            return
        if str(manifest.gvk) == str(COMPOSITION):
            check = CompositionCheck(manifest, self.known_kinds, self.functions, self.declared)
            async for finding in check.findings():
                yield finding
        try:
            annotated_links(obj)
        except SailplaneError as error:
            yield found_in(manifest, str(error), "metadata", "annotations", REFERENCES)
        try:
            annotated_places(obj, schema)
        except SailplaneError as error:
            yield found_in(manifest, str(error), "metadata", "annotations", IGNORE_FIELDS)
        async for target, name, path in self._references(manifest):
            known = [name_of(each.obj) for each in self.everything if str(each.gvk) == str(target)]
            if known and name not in known:
                message = f"{fieldpath.format_path(path)} names the {target.kind} {name}, which is not in these files."
                message += did_you_mean(name, known)
                yield found_in(manifest, message, *path, is_warning=True)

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


def _field_in(message: str) -> tuple[str | int, ...]:
    word = message.partition(" ")[0].rstrip(",:")
    with suppress(SailplaneError):
        return fieldpath.parse(word) if word.startswith(("spec.", "metadata.")) else ("spec",)
    return ("spec",)


async def _write_schemas(known_kinds: KnownKinds, folder: Path) -> None:
    """Write each kind's JSON Schema to `group/kind_version.json`, the layout that editors and kubeconform expect."""
    for kind in sorted(known_kinds.catalog.kinds):
        crd = await known_kinds.catalog.crd(kind) or {}
        name, _, group = kind.partition(".")
        for version in served_versions(crd):
            file = folder / group / f"{name.lower()}_{version}.json"
            if not file.resolve().is_relative_to(folder.resolve()):
                continue
            schema = json_schema(schema_for(crd, version) or {}, closed=True)
            header = {"apiVersion": {"const": f"{group}/{version}"}, "kind": {"const": name}}
            properties = schema.get("properties", {}) | header | {"metadata": {"type": "object"}}
            schema |= {"$schema": "http://json-schema.org/draft-07/schema#", "properties": properties}
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(msgspec.json.encode(schema))
            except OSError as error:
                raise SailplaneError(f"cannot write {file}: {error.strerror}") from None
