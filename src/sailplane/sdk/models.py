"""Authors' typed models, and the shapes that they take in a manifest."""

from collections.abc import Iterator
from typing import Annotated, Any, TypeAlias, TypeVar

import msgspec

from sailplane.api.objects import Obj
from sailplane.api.schemas import model_crds
from sailplane.errors import SailplaneError
from sailplane.managed.contract import FieldPattern
from sailplane.managed.provider_configs.configs import CREDENTIALS

_T = TypeVar("_T")
SECRET, SOURCED, IMMUTABLE = "x-sailplane-secret", "x-sailplane-credentials", "x-sailplane-immutable"
SUFFIX = "SecretRef"


class Model(model_crds.Model):
    """Fields are snake_case here and camelCase in manifests. In `Annotated`, a string describes the field."""


Secret: TypeAlias = Annotated[str, model_crds.Keywords(**{SECRET: True})]
"""A field `token` is `tokenSecretRef` in a manifest. The code gets the value, and no status or message shows it."""
Credentials: TypeAlias = Annotated[str, model_crds.Keywords(**{SOURCED: True})]
"""A ProviderConfig field with Crossplane's usual `source` and `secretRef`. The code gets the credentials' text."""
Immutable: TypeAlias = Annotated[_T, model_crds.Keywords(**{IMMUTABLE: True})]
"""Marks a field whose edit replaces the resource, and so waits for the user's approval."""


def schema_of(model: Any) -> Obj:
    try:
        return model_crds.schema_of(model)
    except (TypeError, ValueError, NameError, RecursionError) as error:
        raise SailplaneError(
            f"{getattr(model, '__name__', model)} must be a Model of str, int, float, bool, Literal, list, dict, "
            f"other Models and None ({error})"
        ) from None


def published(schema: Obj, secret: Obj | None) -> Obj:
    """Convert a model's schema to the one that its CRD publishes.

    Each secret field becomes a reference to a Secret, whose schema is `secret`. If `secret` is None, secret fields are
    left out, and so are defaults and `required`.
    """
    if schema.get(SOURCED):
        return CREDENTIALS
    result = {key: value for key, value in schema.items() if key not in (IMMUTABLE, "required")}
    if secret is None:
        result.pop("default", None)
    for key in ("items", "additionalProperties"):
        if key in schema:
            result[key] = published(schema[key], secret)
    fields = schema.get("properties", {})
    if fields:
        result["properties"] = {
            **{name: published(each, secret) for name, each in fields.items() if not each.get(SECRET)},
            **{name + SUFFIX: secret for name, each in fields.items() if each.get(SECRET) and secret},
        }
    if secret and "required" in schema:
        result["required"] = [
            name + SUFFIX if fields[name].get(SECRET) else name for name in schema["required"]
        ]
    return result


def marked(schema: Obj, mark: str, at: FieldPattern = ()) -> Iterator[FieldPattern]:
    """The paths of the fields whose schema has the keyword `mark`."""
    if schema.get(mark):
        if not at or at[-1] in ("*", "{}") or "{}" in at:
            raise SailplaneError("a secret must be a field of a Model, and not within a dict")
        yield at
    for name, inner in schema.get("properties", {}).items():
        yield from marked(inner, mark, (*at, name))
    for key, step in (("items", "*"), ("additionalProperties", "{}")):
        if key in schema:
            yield from marked(schema[key], mark, (*at, step))


def plain(value: Any, schema: Obj) -> Any:
    """A model as JSON, with its defaults and without its secrets."""
    if isinstance(value, msgspec.Struct):
        fields = schema.get("properties", {})
        return {
            each.encode_name: plain(item, inner)
            for each in msgspec.structs.fields(value)
            if (item := getattr(value, each.name)) is not None
            and not (inner := fields.get(each.encode_name, {})).get(SECRET)
        }
    if isinstance(value, list):
        return [plain(item, schema.get("items", {})) for item in value]
    if isinstance(value, dict):
        return {key: plain(item, schema.get("additionalProperties", {})) for key, item in value.items()}
    return msgspec.to_builtins(value)
