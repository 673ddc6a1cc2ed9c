"""One version of a kind, with its schema in the forms that upstream's generators start from."""

from collections.abc import Callable
from dataclasses import dataclass

from sailplane.api.objects import Obj, dig
from sailplane.api.schemas.crds import HEADER
from sailplane.api.schemas.structural import PRESERVE_UNKNOWN
from sailplane.terraform.catalog.conversion import MERGE_KEY
from sailplane.workflows.project.models import native
from sailplane.workflows.project.models.keywords import properties_of, required_of, subschema


@dataclass(frozen=True, slots=True)
class Kind:
    """One version of a kind. Its three names are safe in a path and in a comment."""

    group: str
    version: str
    name: str
    schema: Obj

    @classmethod
    def of(cls, group: str, name: str, version: Obj) -> "Kind":
        """`version` is an entry of a CRD's `spec.versions`."""
        schema = dig(version, "schema", "openAPIV3Schema") or {}
        return cls(group, version["name"], name, _rewritten(schema, _without_own_defaults))

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}"

    @property
    def definition(self) -> str:
        """Its name in an API server's OpenAPI documents."""
        return ".".join((*reversed(self.group.split(".")), self.version, self.name))

    def as_published(self) -> Obj:
        """The schema as an API server publishes it, from which upstream generates all models but KCL's."""
        return _rewritten(self.with_header(native.reference(f"{native.META}.ObjectMeta")), _as_published)

    def list_schema(self, item: Obj) -> Obj:
        fields = {
            "items": {"type": "array", "items": item},
            "metadata": native.reference(f"{native.META}.ListMeta"),
        }
        return {"type": "object", "properties": HEADER | fields, "required": ["items"]}

    def with_header(self, metadata: Obj) -> Obj:
        """The schema, with `apiVersion` and `kind` fixed to the kind's own, and `metadata` in place of its own."""
        header = {
            "apiVersion": {"type": "string", "enum": [self.api_version], "default": self.api_version},
            "kind": {"type": "string", "enum": [self.name], "default": self.name},
            "metadata": metadata,
        }
        return self.schema | {"type": "object", "properties": dict(properties_of(self.schema)) | header}


def _rewritten(schema: Obj, change: Callable[[Obj], None]) -> Obj:
    """A copy of a schema, in which `change` has had its way with each schema, the innermost first."""
    schema = dict(schema)
    if properties := {key: _rewritten(each, change) for key, each in properties_of(schema)}:
        schema["properties"] = properties
    for key in ("items", "additionalProperties"):
        if inner := subschema(schema, key):
            schema[key] = _rewritten(inner, change)
    change(schema)
    return schema


def _has_merge_key(schema: Obj) -> bool:
    is_keyed = schema.get("x-kubernetes-list-map-keys") == [MERGE_KEY]
    return is_keyed and dig(schema, "items", "properties", MERGE_KEY, "enum") == ["0"]


def _without_own_defaults(schema: Obj) -> None:
    """Drop the defaults that only a built-in provider's CRDs have. A function's results must suit upstream's too."""
    if _has_merge_key(schema):
        schema["items"]["properties"][MERGE_KEY].pop("default", None)
    if dig(schema, "properties", "status", "default", "atProvider") is not None:
        del schema["properties"]["status"]["default"]


def _as_published(schema: Obj) -> None:
    # The merge key would make classes differ that upstream's models have as one, and so change their names.
    if _has_merge_key(schema):
        del schema["items"]["properties"][MERGE_KEY]
    if schema.get("x-kubernetes-int-or-string") and not schema.get("allOf"):
        schema.setdefault("anyOf", [{"type": "integer"}, {"type": "string"}])
    if not schema.pop("x-kubernetes-embedded-resource", None):
        return
    if schema.get(PRESERVE_UNKNOWN):
        schema |= {"type": "object", "additionalProperties": True}
    else:
        metadata = {"metadata": native.reference(f"{native.META}.ObjectMeta")}
        schema["properties"] = dict(properties_of(schema)) | HEADER | metadata
        schema["required"] = [*required_of(schema), "apiVersion", "kind"]
