"""Turns an XRD into the CRDs of its XRs and of its claims."""

from dataclasses import dataclass

from sailplane.api.composites import Scope
from sailplane.api.objects import Obj, clone, controller_reference, dig, labels_of, name_of
from sailplane.api.schemas.crds import HEADER, build_crd, build_version
from sailplane.api.tracking import inheritable
from sailplane.api.xrd import machinery
from sailplane.api.xrd.schemas import read_schema
from sailplane.errors import SailplaneError

# An XR's name becomes the value of a label on everything that it composes.
_MAX_NAME_LENGTH = 63

# Dropped from the schemas of the root, spec and status, as they conflict with the fields that Crossplane adds there.
_NOT_BESIDE_MACHINERY = ("additionalProperties", "default", "nullable", "items")


@dataclass(frozen=True, slots=True)
class GeneratedCrd:
    obj: Obj
    ignored: list[str]
    """The paths of the keys in the XRD's schemas that are not schema keywords."""


@dataclass(frozen=True, slots=True)
class _Shape:
    """What differs between the CRD of XRs and that of claims."""

    names: Obj
    category: str
    is_namespaced: bool
    spec_properties: Obj
    columns: list[Obj]


def composite_crd(xrd: Obj) -> GeneratedCrd:
    """The CRD of an XRD's XRs. Raises if the XRD is invalid, though the API server may still find more errors."""
    _check(xrd)
    spec, scope = xrd["spec"], Scope.of(xrd)
    properties = machinery.spec_properties(scope, spec.get("defaultCompositionUpdatePolicy"))
    columns = machinery.printer_columns(scope)
    return _crd(xrd, _Shape(spec["names"], "composite", scope is Scope.NAMESPACED, properties, columns))


def claim_crd(xrd: Obj) -> GeneratedCrd:
    _check(xrd)
    spec = xrd["spec"]
    for key in ("kind", "plural", "singular", "listKind"):
        if (name := spec["claimNames"].get(key)) and name == spec["names"].get(key):
            raise SailplaneError(f"spec.claimNames.{key} is {name}, but must differ from spec.names.{key}.")
    properties = machinery.claim_properties(spec.get("defaultCompositeDeletePolicy"))
    return _crd(xrd, _Shape(spec["claimNames"], "claim", True, properties, machinery.claim_columns()))


def with_stores(generated: GeneratedCrd, xrd: Obj) -> GeneratedCrd:
    """Adds `publishConnectionDetailsTo`, which only the XRs of v1 and their claims can have."""
    for version in generated.obj["spec"]["versions"] if Scope.of(xrd) is Scope.LEGACY_CLUSTER else ():
        spec = version["schema"]["openAPIV3Schema"]["properties"]["spec"]
        spec["properties"] = spec["properties"] | {"publishConnectionDetailsTo": machinery.store_target()}
    return generated


def claim_crd_name(xrd: Obj) -> str:
    """The name of the CRD of the XRD's claims, or "" if the XRD offers no claim."""
    plural = dig(xrd, "spec", "claimNames", "plural")
    return f"{plural}.{xrd['spec']['group']}" if plural else ""


def _crd(xrd: Obj, shape: _Shape) -> GeneratedCrd:
    spec, ignored = xrd["spec"], list[str]()
    categories = dict.fromkeys([*(shape.names.get("categories") or ()), shape.category])
    crd = build_crd(
        spec["group"],
        shape.names | {"categories": [*categories]},
        [_version(xrd, shape, index, ignored) for index in range(len(spec["versions"]))],
        namespaced=shape.is_namespaced,
        labels={**inheritable(labels_of(xrd)), **(dig(spec, "metadata", "labels") or {})},
        annotations=dig(spec, "metadata", "annotations"),
        ownerReferences=[controller_reference(xrd) | {"apiVersion": "apiextensions.crossplane.io/v1"}],
    )
    if spec.get("conversion"):
        crd["spec"]["conversion"] = spec["conversion"]
    return GeneratedCrd(clone(crd), ignored)


def _check(xrd: Obj) -> None:
    spec = xrd.get("spec") or {}
    if not (spec.get("group") and dig(spec, "names", "kind") and dig(spec, "names", "plural")):
        raise SailplaneError("spec.group, spec.names.kind and spec.names.plural must all be set.")
    expected = f"{spec['names']['plural']}.{spec['group']}"
    if name_of(xrd) != expected:
        raise SailplaneError(
            f"metadata.name is {name_of(xrd)}, but must be {expected}: spec.names.plural, a dot, spec.group. "
            "Rename the XRD."
        )
    referenceable = [version for version in spec.get("versions") or () if version.get("referenceable")]
    if len(referenceable) != 1:
        raise SailplaneError(
            f"spec.versions has {len(referenceable)} referenceable versions. "
            "Set referenceable: true on exactly one, the one that Compositions name."
        )
    if not referenceable[0].get("served"):
        raise SailplaneError(
            f"Version {referenceable[0]['name']} is referenceable, so set served: true on it."
        )


def _version(xrd: Obj, shape: _Shape, index: int, ignored: list[str]) -> Obj:
    given = xrd["spec"]["versions"][index]
    path = f"spec.versions[{index}].schema.openAPIV3Schema"
    schema = dig(given, "schema", "openAPIV3Schema")
    if schema is None:
        raise SailplaneError(f"{path} is missing. Every version needs a schema, if only {{type: object}}.")
    schema = _with_machinery(read_schema(schema, path, ignored), xrd, shape)
    columns = [*(given.get("additionalPrinterColumns") or ()), *shape.columns]
    version = build_version(given["name"], schema, columns, storage=bool(given.get("referenceable")))
    version["served"] = bool(given.get("served"))
    if scale := dig(given, "subresources", "scale"):
        version["subresources"]["scale"] = scale
    return version | {key: given[key] for key in ("deprecated", "deprecationWarning") if given.get(key)}


def _with_machinery(schema: Obj, xrd: Obj, shape: _Shape) -> Obj:
    """The user's schema plus Crossplane's fields. The schema is extended, not rebuilt, so no validation is lost."""
    scope, given = Scope.of(xrd), schema.get("properties", {})
    fields = {
        "metadata": _metadata_schema(given.get("metadata", {})),
        "spec": _extended(given.get("spec", {}), shape.spec_properties),
        "status": _extended(given.get("status", {}), machinery.status_properties(scope)),
    }
    # Requiring the status, or a field that is not declared, would make it impossible to create any object.
    required = [name for name in schema.get("required", ()) if name in given and name != "status"]
    return _extended(schema, HEADER | fields) | {"required": list(dict.fromkeys(["spec", *required]))}


def _extended(schema: Obj, properties: Obj) -> Obj:
    kept = {key: value for key, value in schema.items() if key not in _NOT_BESIDE_MACHINERY}
    return kept | {"type": "object", "properties": schema.get("properties", {}) | properties}


def _metadata_schema(schema: Obj) -> Obj:
    """The schema of `metadata`, reduced to `name`, the only field of it that Kubernetes lets a CRD constrain."""
    name = dig(schema, "properties", "name") or {}
    limit = min(name.get("maxLength", _MAX_NAME_LENGTH), _MAX_NAME_LENGTH)
    return {"type": "object", "properties": {"name": name | {"type": "string", "maxLength": limit}}}
