"""Defines a kind as a typed model, which is used both to generate its CRD and to decode its objects.

class Source(Model):
        '''The docstring describes the object.'''

name: Annotated[str, "A field without a default is required.", IMMUTABLE]
        policy: Annotated[Literal["Always", "Never"], "The default goes into the CRD."] = "Always"
        secret_ref: Annotated[SecretRef | None, "None stands for an absent field."] = None

In `Annotated`, a string is the description and `Keywords` are added to the schema.
"""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    ClassVar,
    Literal,
    TypeAlias,
    TypeVar,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
)

import msgspec

from sailplane.api.objects import GVK, Obj, clone
from sailplane.api.schemas.crds import AGE, build_crd, build_version, names_for
from sailplane.errors import SailplaneError

_T = TypeVar("_T")


class Keywords:
    """Schema keywords that a type cannot express, such as `Keywords(minItems=1)`."""

    def __init__(self, **keywords: Any) -> None:
        self._keywords = keywords

    def add_to(self, schema: Obj) -> None:
        for key, value in self._keywords.items():
            schema[key] = schema.get(key, []) + value if isinstance(value, list) else value


def rule(expression: str, message: str) -> Keywords:
    """A CEL rule that the API server enforces."""
    return Keywords(**{"x-kubernetes-validations": [{"rule": expression, "message": message}]})


def keyed_by(*keys: str) -> Keywords:
    """A list whose items are told apart, and merged by server-side apply, by these fields."""
    return Keywords(**{"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(keys)})


IMMUTABLE = rule("self == oldSelf", "This field cannot be changed once it is set")
ATOMIC_LIST = Keywords(**{"x-kubernetes-list-type": "atomic"})
ATOMIC_MAP = Keywords(**{"x-kubernetes-map-type": "atomic"})
EMBEDDED = Keywords(**{"x-kubernetes-embedded-resource": True})

Int32: TypeAlias = Annotated[int, Keywords(format="int32")]
Time: TypeAlias = Annotated[str, Keywords(format="date-time")]


@dataclass_transform(frozen_default=True, field_specifiers=(msgspec.field,))
class Model(msgspec.Struct, rename="camel", frozen=True, omit_defaults=True):
    """A field's manifest name is its camelCase, unless `msgspec.field(name=...)` gives another."""

    keywords: ClassVar[Sequence[Keywords]] = ()
    """Keywords for the schema of the whole model, such as rules that span several fields."""


def decode(value: object, model: type[_T], where: str, path: str = "") -> _T:
    """Decodes `value` as `model`, ignoring unknown fields. Errors name the object (`where`) and field (`path`)."""
    try:
        return msgspec.convert(value, model)
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at `$")
        field = (path + location.removesuffix("`")).lstrip(".")
        if missing := re.fullmatch(r"Object missing required field `(.+)`", problem):
            field, problem = f"{field}.{missing[1]}".lstrip("."), "This field is required"
        raise SailplaneError(": ".join(filter(None, (where, field, f"{problem}.")))) from None


_SCALARS: dict[Any, Obj] = {
    str: {"type": "string"},
    bytes: {"type": "string", "format": "byte"},
    bool: {"type": "boolean"},
    int: {"type": "integer", "format": "int64"},
    float: {"type": "number"},
    Any: {"x-kubernetes-preserve-unknown-fields": True},
}


def schema_of(hint: Any) -> Obj:
    """The structural schema of a type."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _annotate(schema_of(arguments[0]), arguments[1:])
    if origin in (Union, UnionType):
        (present,) = (argument for argument in arguments if argument is not NoneType)
        return schema_of(present)
    if origin is Literal:
        return {**schema_of(type(arguments[0])), "enum": list(arguments)}
    if origin is list:
        return {"type": "array", "items": schema_of(arguments[0])}
    if origin is dict and arguments[1] is Any:
        return {"type": "object", **schema_of(Any)}
    if origin is dict:
        return {"type": "object", "additionalProperties": schema_of(arguments[1])}
    return dict(_SCALARS[hint]) if hint in _SCALARS else _model_schema(hint)


def _model_schema(model: type[Model]) -> Obj:
    fields = msgspec.structs.fields(model)
    schema: Obj = {"type": "object"}
    for field in fields:
        child = schema.setdefault("properties", {})[field.encode_name] = schema_of(field.type)
        if field.default is not None and field.default is not msgspec.NODEFAULT:
            child["default"] = msgspec.to_builtins(field.default)
    if required := [field.encode_name for field in fields if field.required]:
        schema["required"] = required
    return _annotate(schema, [model.__doc__, *model.keywords])


def _annotate(schema: Obj, notes: Sequence[object]) -> Obj:
    for note in notes:
        if isinstance(note, str):
            schema["description"] = " ".join(inspect.cleandoc(note).split())
        elif isinstance(note, Keywords):
            note.add_to(schema)
    return schema


@dataclass(frozen=True, slots=True)
class Kind:
    gvk: GVK
    """The storage version."""
    plural: str
    versions: Mapping[str, type[Model]]
    """Each version's top-level fields, such as `spec` and `status`. Objects are not converted between them."""
    columns: Sequence[Obj] = (AGE,)
    short_names: Sequence[str] = ()
    categories: Sequence[str] = ("crossplane",)
    namespaced: bool = False

    def crd(self) -> Obj:
        names = names_for(self.gvk.kind, self.plural)
        names |= {"categories": list(self.categories), "shortNames": list(self.short_names)}
        versions = [
            build_version(name, schema_of(model), self.columns, storage=name == self.gvk.version)
            for name, model in self.versions.items()
        ]
        return clone(build_crd(self.gvk.group, names, versions, namespaced=self.namespaced))
