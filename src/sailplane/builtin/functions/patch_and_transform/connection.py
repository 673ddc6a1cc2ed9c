"""Extracts connection details. A v2 XR publishes no connection secret itself, so a Secret is composed for it."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sailplane.api.objects import Obj, dig, name_of, namespace_of
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.patch_and_transform.patches import RESOURCE_ROUTES, Patch, compile_patch
from sailplane.errors import SailplaneError
from sailplane.formats import fieldpath
from sailplane.formats.fieldpath import FieldPathError, Segment
from sailplane.formats.gojson import marshal
from sailplane.pipeline.contract import Item

_SOURCES = {
    "FromValue": "value",
    "FromConnectionSecretKey": "fromConnectionSecretKey",
    "FromFieldPath": "fromFieldPath",
}
_SECRET_ROUTES = {name: RESOURCE_ROUTES[name] for name in ("FromCompositeFieldPath", "CombineFromComposite")}


class Detail(NamedTuple):
    name: str
    read: Callable[[Item], bytes | None]
    """The value in an observed composed resource, or None while it is not there."""


def compile_detail(section: Section) -> Detail:
    """Compile a connection detail. A missing `type` or `name` is inferred, as Crossplane v1 does."""
    section.allow("name", "type", *_SOURCES.values())
    implied = next((type_ for type_, key in _SOURCES.items() if section.has(key)), "")
    match section.choice("type", _SOURCES, implied):
        case "FromValue":
            value = section.get("value", str).encode()
            return Detail(section.text("name"), lambda _: value)
        case "FromConnectionSecretKey":
            key = section.text("fromConnectionSecretKey")
            return Detail(section.get("name", str, "") or key, lambda item: item.connection_details.get(key))
        case _:
            name, _ = section.text("name"), section.get("fromFieldPath", str)
            with section.tolerating("The detail is not published."):
                path = section.field_path("fromFieldPath")
                return Detail(name, lambda item: _read_field(item.resource, path))
            return Detail(name, lambda _: None)


def _read_field(obj: Obj, path: tuple[Segment, ...]) -> bytes | None:
    try:
        value = fieldpath.get(obj, path)
    except FieldPathError:
        return None
    return (value if isinstance(value, str) else marshal(value)).encode()


@dataclass(frozen=True, slots=True)
class SecretTemplate:
    name: str
    namespace: str
    patches: tuple[Patch, ...]

    def render(self, xr: Obj, details: Mapping[str, bytes]) -> Obj:
        """The Secret to compose. Its name comes from patches, or else from the XR, or else from the input."""
        own = dig(xr, "spec", "writeConnectionSecretToRef")
        reference = {
            "name": dig(own, "name") or self.name or f"{name_of(xr)}-connection",
            "namespace": dig(own, "namespace") or self.namespace or namespace_of(xr),
        }
        for patch in self.patches:
            patch.apply(xr, reference)
        for key, value in reference.items():
            if not value or not isinstance(value, str):
                raise SailplaneError(
                    f"the connection Secret needs a string as its {key}; "
                    f"set writeConnectionSecretToRef.{key} in the input, or patch it"
                )
        return {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": reference,
            "type": "connection.crossplane.io/v1alpha1",
            "data": {key: base64.b64encode(value).decode() for key, value in details.items()},
        }


def compile_secret(root: Section) -> SecretTemplate:
    section = root.section("writeConnectionSecretToRef", "name", "namespace", "patches", required=False)
    patches = []
    for item in section.sections("patches"):
        patch = compile_patch(item, _SECRET_ROUTES)
        if patch.to_path in (("name",), ("namespace",)):
            patches.append(patch)
        else:
            item.warn("toFieldPath", "must be name or namespace, so the patch is ignored")
    return SecretTemplate(section.get("name", str, ""), section.get("namespace", str, ""), tuple(patches))
