"""Reads from upstream's CRDs which fields users write and read, and in what shape."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from sailplane.errors import SailplaneError

_REQUIRED_BY_RULE = re.compile(r"spec\.forProvider\.(\w+) is a required parameter")


@dataclass(frozen=True, slots=True)
class Shape:
    """A field's OpenAPI schema, reduced to its type."""

    type: str
    """An OpenAPI type, "any", or one of Crossplane's structs: "reference", "selector", "secret-key", "secret"."""
    layers: tuple[str, ...] = ()
    """The lists and maps around the type, outermost first."""
    properties: Mapping[str, "Shape"] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class CrdVersion:
    name: str
    served: bool
    storage: bool
    deprecated: bool
    parameters: Mapping[str, Shape]
    """The fields of `spec.forProvider`."""
    required: tuple[str, ...]
    required_to_write: tuple[str, ...]
    """The parameters that a CEL rule requires unless the object only observes."""
    observations: Mapping[str, Shape] = field(default_factory=dict)
    """The fields of `status.atProvider`."""


@dataclass(frozen=True, slots=True)
class Crd:
    group: str
    kind: str
    plural: str
    namespaced: bool
    versions: tuple[CrdVersion, ...]

    @property
    def service(self) -> str:
        return self.group.partition(".")[0]

    @property
    def storage(self) -> CrdVersion:
        return next(version for version in self.versions if version.storage)


def read_crd(path: Path) -> Crd | None:
    """Returns None for a kind that is not a managed resource, such as a ProviderConfig."""
    try:
        spec = yaml.load(path.read_bytes(), yaml.CSafeLoader)["spec"]
        if not all("forProvider" in _spec_schema(each).get("properties", ()) for each in spec["versions"]):
            return None
        names, versions = spec["names"], tuple(map(_version, spec["versions"]))
        return Crd(spec["group"], names["kind"], names["plural"], spec["scope"] == "Namespaced", versions)
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise SailplaneError(f"{path} is not a CRD: {type(error).__name__}: {error}") from error


def _spec_schema(version: dict[str, Any]) -> dict[str, Any]:
    schema: dict[str, Any] = version["schema"]["openAPIV3Schema"]["properties"].get("spec", {})
    return schema


def _version(version: dict[str, Any]) -> CrdVersion:
    spec = _spec_schema(version)
    for_provider = spec["properties"]["forProvider"]
    messages = (rule.get("message", "") for rule in spec.get("x-kubernetes-validations", ()))
    status = version["schema"]["openAPIV3Schema"]["properties"].get("status", {})
    return CrdVersion(
        name=version["name"],
        served=version["served"],
        storage=version["storage"],
        deprecated=version.get("deprecated", False),
        parameters=_shape("forProvider", for_provider).properties,
        required=tuple(for_provider.get("required", ())),
        required_to_write=tuple(match[1] for match in map(_REQUIRED_BY_RULE.match, messages) if match),
        observations=_shape("atProvider", status.get("properties", {}).get("atProvider", {})).properties,
    )


def _shape(name: str, schema: dict[str, Any]) -> Shape:
    for layer, keyword in (("list", "items"), ("map", "additionalProperties")):
        if isinstance(schema.get(keyword), dict):
            item = _shape(name, schema[keyword])
            return replace(item, layers=(layer, *item.layers))
    properties = schema.get("properties", {})
    if struct := _crossplane_struct(name, set(properties) - {"namespace"}):
        return Shape(struct)
    return Shape(schema.get("type", "any"), (), {key: _shape(key, each) for key, each in properties.items()})


def _crossplane_struct(name: str, properties: set[str]) -> str:
    if "matchControllerRef" in properties:
        return "selector"
    if name.endswith(("Ref", "Refs")) and properties == {"name", "policy"}:
        return "reference"
    if name.endswith("SecretRef") and properties in ({"name"}, {"name", "key"}):
        return "secret-key" if "key" in properties else "secret"
    return ""
