"""`xrd generate`: an XRD from an example XR, or from a SimpleSchema."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from sailplane.api.composites import Scope
from sailplane.api.kinds import XRD
from sailplane.api.objects import Obj, namespace_of
from sailplane.api.xrd import machinery
from sailplane.errors import SailplaneError
from sailplane.formats.yaml import dump
from sailplane.managed.crd_parts import plural_of
from sailplane.workflows.manifests import Manifest, read_objects
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.generating import files
from sailplane.workflows.project.generating.inference import infer
from sailplane.workflows.project.generating.simple_schema import SimpleSchema
from sailplane.workflows.schemas.checking import faults_in_schema

_COLUMNS = "additionalPrinterColumns"
_KEYS = ("apiVersion", "kind", "metadata", "spec", "status", _COLUMNS)
_API_VERSION = re.compile(r"[a-z0-9][a-z0-9-]*(?:\.[a-z0-9][a-z0-9-]*)+/[a-z][a-z0-9-]*")
_LEGACY_FIELDS = {
    *machinery.spec_properties(Scope.LEGACY_CLUSTER, None),
    *("publishConnectionDetailsTo", "environmentConfigRefs"),
}


def generate_xrd(
    project: Project,
    file: Path,
    say: Callable[[str], None],
    *,
    is_simple_schema: bool = False,
    plural: str = "",
    path: Path | None = None,
    replaces: bool = False,
) -> Path:
    source = files.read_one(str(files.input_file(project, file)), say)
    _check(source, (*_KEYS, "customTypes") if is_simple_schema else _KEYS)
    plural = plural.lower() or plural_of(source.gvk.kind)
    files.require_label(plural, "a plural (--plural)")
    if is_simple_schema:
        simple = SimpleSchema(source)
        parts = {part: simple.part(part) for part in ("spec", "status")}
    else:
        parts = _inferred(source, say)
    scope = Scope.NAMESPACED if is_simple_schema or namespace_of(source.obj) else Scope.CLUSTER
    xrd = _xrd(source, plural, scope, parts)
    target = files.api_file(project, path, f"{plural}/definition.yaml")
    if target.resolve() == Path(source.document.source).resolve():
        raise source.error("the XRD would replace the file that it is made from. Pass another --path.")
    if not replaces:
        files.require_new(target, "Pass --replace to replace it, or another --path")
    elif target.is_file():
        _require_only_an_xrd(target, say)
    files.write_text(target, dump(xrd))
    return target


def _require_only_an_xrd(file: Path, say: Callable[[str], None]) -> None:
    """--replace asks to lose an XRD, and not the Composition that shares its file."""
    found: list[Manifest] = []
    with suppress(SailplaneError):  # A broken file is a good reason to generate it anew.
        found = read_objects(str(file), say)
    for other in found:
        if other is not next((each for each in found if each.gvk.kind == XRD.kind), None):
            raise other.error("--replace would remove it from the file. Move it to a file of its own.")


def _check(source: Manifest, keys: tuple[str, ...]) -> None:
    if not _API_VERSION.fullmatch(source.obj["apiVersion"]):
        problem = (
            "apiVersion must be a group with a dot, and a version, such as platform.example.org/v1alpha1."
        )
        raise source.error(problem, "apiVersion")
    if not re.fullmatch(r"[A-Z][A-Za-z0-9]{0,62}", source.obj["kind"]):
        raise source.error(
            "kind must be letters and digits that start with a capital, such as Network.", "kind"
        )
    if source.gvk.group == XRD.group:
        raise source.error("expected an example of your own kind, which the new XRD is to define.", "kind")
    for key in source.obj:
        if key not in keys:
            raise source.error(f"{key} is not allowed at the top, but only {', '.join(keys)}.", key)
    if not isinstance(source.obj.get("spec"), dict):
        raise source.error("spec must be a map. Write `spec: {}` if it has no fields.", "spec")
    for key, type_, name in (("status", dict, "map"), (_COLUMNS, list, "list")):
        if not isinstance(source.obj.get(key) or type_(), type_):
            raise source.error(f"{key} must be a {name}.", key)


def _inferred(example: Manifest, say: Callable[[str], None]) -> dict[str, Obj]:
    for key in example.obj["spec"]:
        if key in _LEGACY_FIELDS:
            problem = f"spec.{key} is left out of the XRD. Since v2, Crossplane's own fields are in spec.crossplane."
            say(f"warning: {example.error(problem, 'spec', key)}")
    parts = {}
    for part, crossplanes in (("spec", {*_LEGACY_FIELDS, "crossplane"}), ("status", {"conditions"})):
        given = {key: value for key, value in (example.obj.get(part) or {}).items() if key not in crossplanes}
        parts[part] = infer(example, (part,), [given]) if given else {"type": "object"}
    return parts


def _xrd(source: Manifest, plural: str, scope: Scope, parts: dict[str, Obj]) -> Obj:
    gvk = source.gvk
    schema = {"type": "object", "required": ["spec"], "properties": parts}
    for fault in faults_in_schema(schema):
        raise source.error(f"{fault}.", "spec")
    version: Obj = {"name": gvk.version, "served": True, "referenceable": True}
    if columns := source.obj.get(_COLUMNS):
        version[_COLUMNS] = columns
    return {
        "apiVersion": f"{XRD.group}/v2",
        "kind": XRD.kind,
        "metadata": {"name": f"{plural}.{gvk.group}"},
        "spec": {
            "group": gvk.group,
            "names": {"kind": gvk.kind, "plural": plural, "categories": ["crossplane"]},
            "scope": scope.value,
            "versions": [version | {"schema": {"openAPIV3Schema": schema}}],
        },
    }
