"""The CRD of a catalog's kind.

The API server keeps several copies of each schema in memory, so only the fields that all kinds share have
descriptions.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sailplane.api.objects import Obj, clone
from sailplane.api.schemas.crds import column
from sailplane.managed import crd_parts as parts
from sailplane.terraform.catalog.conversion import MERGE_KEY, counterpart
from sailplane.terraform.catalog.fields import Fields
from sailplane.terraform.catalog.rows import Field, Kind, ReferenceSpec, Version

_CEL_KEYWORDS = {"as", "break", "const", "continue", "else", "false", "for", "function", "if", "import", "in"}
_CEL_KEYWORDS |= {"let", "loop", "namespace", "null", "package", "return", "true", "var", "void", "while"}


def summary(kind: Kind, categories: Sequence[str]) -> Obj:
    """The CRD without its schemas."""
    versions = [
        {"name": each.name, "served": True, "storage": each.name == kind.storage} for each in kind.versions
    ]
    return _crd(kind, categories, versions)


def definition(kind: Kind, categories: Sequence[str]) -> Obj:
    """The full CRD. If it has several versions, the caller must add the address of the conversion webhook."""
    versions = [_version(kind, version) for version in kind.versions]
    crd = _crd(kind, categories, versions)
    if len(versions) > 1:
        crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"]}}
    return clone(crd)  # The schemas in `parts` are shared, so the caller gets a copy.


def _crd(kind: Kind, categories: Sequence[str], versions: list[Obj]) -> Obj:
    names = kind.group, kind.kind, kind.plural
    return parts.crd(*names, categories, versions, namespaced=kind.namespaced, holds_data=kind.row.holds_data)


def _version(kind: Kind, version: Version) -> Obj:
    def section(name: Literal["forProvider", "initProvider", "atProvider"], description: str) -> Obj:
        return _Section(kind, version, name).block(kind.row.fields, "") | {"description": description}

    for_provider = section("forProvider", "The settings that the resource is kept at.")
    if version.required:
        for_provider["required"] = list(version.required)
    init_provider = section("initProvider", "Settings that apply only when the resource is created.")
    for name in version.required:
        init_provider["properties"].pop(name, None)
    spec = {"forProvider": for_provider, "initProvider": init_provider}
    observed = section("atProvider", "The resource as it was last seen.")
    *first, age = parts.MANAGED_COLUMNS
    columns = [*first, *(column(name, path) for name, path in kind.columns), age]
    served = parts.managed_version(version.name, spec, observed, columns, namespaced=kind.namespaced)
    if version.required_to_write:
        rules = [_required_to_write(name) for name in version.required_to_write]
        served["schema"]["openAPIV3Schema"]["properties"]["spec"]["x-kubernetes-validations"] = rules
    served["storage"] = version.name == kind.storage
    return served | ({"deprecated": True} if version.deprecated else {})


def _required_to_write(name: str) -> Obj:
    field = f"__{name}__" if name in _CEL_KEYWORDS else name
    return {
        "rule": f"has(self.forProvider.{field}) || has(self.initProvider) && has(self.initProvider.{field})"
        " || !('*' in self.managementPolicies || 'Create' in self.managementPolicies"
        " || 'Update' in self.managementPolicies)",
        "message": f"spec.forProvider.{name} is a required parameter",
    }


@dataclass(frozen=True, slots=True)
class _Section:
    """Builds the schema of `forProvider`, `initProvider` or `atProvider` in one version."""

    kind: Kind
    version: Version
    name: str

    def block(self, fields: Fields, prefix: str) -> Obj:
        if self.name == "atProvider":
            shown = {name: field for name, field in fields.items() if not field.secret}
        else:
            shown = {name: field for name, field in fields.items() if field.settable}
        for path, field in self.version.own_fields.items():
            if not (name := _child(prefix, path)):
                continue
            if stored := counterpart(self.kind, self.version, path):
                shown.pop(stored[0], None)
            if stored or self.name != "atProvider":
                shown[name] = field
        properties = {name: self._field(field, prefix + name) for name, field in shown.items()}
        if self.name == "atProvider":
            unset = (
                name for name, field in shown.items() if not field.terraform and field is fields.get(name)
            )
            properties |= {name: properties[name] | {"description": parts.NEVER_SET} for name in unset}
        else:
            for link in (*self.kind.links, *self.version.own_links):
                if (name := _child(prefix, link.path)) in shown:
                    properties |= self._link(link, shown[name])
        return parts.record(properties)

    def _link(self, link: ReferenceSpec, field: Field) -> Obj:
        ref = parts.reference(self.kind.namespaced)
        return {
            link.ref: parts.list_of(ref) if field.collection else ref,
            link.selector: parts.selector(self.kind.namespaced),
        }

    def _field(self, field: Field, path: str) -> Obj:
        if field.secret:
            return self._secret(field)
        if field.type != "object":
            has_default = field.default and self.name == "forProvider"
            return shaped(field) | ({"default": field.default} if has_default else {})
        schema = self.block(field.fields, f"{path}.")
        if any(path in version.reshaped for version in self.kind.versions):
            is_list = bool(field.collection) != (path in self.version.reshaped)
            return self._list_of_one(schema) if is_list else schema
        return shaped(field, schema)

    def _list_of_one(self, item: Obj) -> Obj:
        """The schema of a single-item list, with a constant key so that server-side apply merges it field by field.

        A list without keys is owned as a whole, so a user's apply and the controller would overwrite each other.
        """
        properties = item.get("properties", {})
        if self.name == "atProvider" or self.version.name == self.kind.storage:
            return parts.list_of(item) | {"maxItems": 1}
        key = {"type": "string", "default": "0", "enum": ["0"], "description": "Leave this unset."}
        return parts.list_of(parts.record(properties | {MERGE_KEY: key})) | {
            "maxItems": 1,
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": [MERGE_KEY],
        }

    def _secret(self, field: Field) -> Obj:
        if field.collection == "map":
            return parts.secret(self.kind.namespaced)
        key = parts.secret(self.kind.namespaced, "key")
        return parts.list_of(key) if field.collection else key


def shaped(field: Field, item: Obj | None = None) -> Obj:
    """The field's schema: `item` wrapped in the field's lists and maps. By default, `item` is the field's own type."""
    anything = {"x-kubernetes-preserve-unknown-fields": True}
    schema = item or (anything if field.type == "any" else {"type": field.type})
    for layer in reversed(field.collection.split("-of-") if field.collection else ()):
        schema = parts.list_of(schema) if layer.startswith("list") else parts.map_of(schema)
    return schema


def _child(prefix: str, path: str) -> str:
    """The last step of `path` if it lies directly under `prefix`, else nothing."""
    name = path.removeprefix(prefix)
    return name if path.startswith(prefix) and "." not in name else ""
