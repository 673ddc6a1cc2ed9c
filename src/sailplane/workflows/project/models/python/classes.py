"""Turns a schema into the classes of one Python module, with the names that upstream's models give them.

Each object becomes a class named after its field. A class that equals the last one of its name is dropped. Others
get `Model`, `Model1` and so on after the name, in the order in which they are defined: the innermost first.

Names are known only at the end. Until then a type's text has markers: `imported` makes one for a name that the
module imports, and `Class.marker` one for a class. Users' text cannot hold a marker, since `ascii` escapes it.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from sailplane.api.objects import Obj
from sailplane.workflows.project.models.keywords import (
    description_of,
    number,
    properties_of,
    required_of,
    subschema,
)
from sailplane.workflows.project.models.python.names import class_name

IMPORT_MARKER = re.compile(r"\x01([\w.]+):(\w+)\x02")
CLASS_MARKER = re.compile(r"\x03(\d+)\x02")

_LIMITS = ("minimum", "maximum", "multipleOf", "minItems", "maxItems", "minLength", "maxLength", "pattern")
_FORMATS = {
    "date": "datetime:date",
    "time": "datetime:time",
    "duration": "datetime:timedelta",
    "ipv4": "ipaddress:IPv4Address",
    "ipv6": "ipaddress:IPv6Address",
    "password": "pydantic:SecretStr",
    "uri": "pydantic:AnyUrl",
    "uuid": "uuid:UUID",
    "binary": "builtins:bytes",
    "byte": "pydantic:Base64Str",
    "date-time": "pydantic:AwareDatetime",
}
_OLDER_FORMATS = _FORMATS | {"byte": "builtins:str", "date-time": "datetime:datetime"}
_MOST_VARIANTS = 2000
"""Each variant of a `oneOf` repeats all that lies below it, so nested ones would otherwise multiply without end."""


def imported(name: str) -> str:
    """The marker of a name such as `typing:Any`."""
    return f"\x01{name}\x02"


ANY, DICT, LIST = imported("typing:Any"), imported("builtins:dict"), imported("builtins:list")


@dataclass(slots=True)
class Attribute:
    key: str
    types: list[str]
    """The first is its own. The others are those of the dropped classes that this attribute's class stands for."""
    schema: Obj
    is_required: bool


@dataclass(slots=True)
class Class:
    index: int
    stem: str
    attributes: list[Attribute]
    is_root: bool = False
    """Whether it wraps a single value, as its attribute `root`."""
    is_open: bool = False
    shape: int = 0
    """The same for classes that accept the same values."""

    @property
    def marker(self) -> str:
        return f"\x03{self.index}\x02"


@dataclass(slots=True)
class Classes:
    is_older: bool
    """Whether to follow the older release of the generator, which Upbound's command line uses."""
    reference: Callable[[Obj], str]
    """Gives the type of a schema that refers to another, and "" for any other schema."""
    kept: list[Class] = field(default_factory=list)
    _last: dict[str, tuple[str, Class]] = field(default_factory=dict)
    _shapes: dict[str, int] = field(default_factory=dict)
    _shape_of: dict[str, int] = field(default_factory=dict)
    _stand_in: dict[str, Class] = field(default_factory=dict)
    _variants: int = 0

    def type_of(self, key: str, schema: Obj, *, singular: bool = False) -> str:
        if named := self.reference(schema):
            return named
        if schema.get("type") == "array":
            items = self._member(key, subschema(schema, "items") or {}, schema, singular=True)
            return f"{LIST}[{items}]"
        for combinator in ("anyOf", "oneOf"):
            variants = _parts(schema, combinator)
            if variants and self._variants < _MOST_VARIANTS:
                self._variants += len(variants)
                base = {name: value for name, value in schema.items() if name != combinator}
                types = (self._member(key, _merged(base, each), schema) for each in variants)
                return " | ".join(dict.fromkeys(types))
        if parts := _parts(schema, "allOf"):
            for each in parts:
                schema = _merged(schema, {name: value for name, value in each.items() if name != "allOf"})
            if not any(properties_of(schema)):
                return self.add_root(class_name(key, singular=singular), key, schema | {"allOf": None})
        if any(properties_of(schema)):
            return self.add(class_name(key, singular=singular), schema)
        if (values := subschema(schema, "additionalProperties")) is not None:
            return f"{DICT}[{imported('builtins:str')}, {self.type_of(key, values)}]"
        return _scalar(schema, _OLDER_FORMATS if self.is_older else _FORMATS)

    def add(self, stem: str, schema: Obj) -> str:
        """Add the class of an object, and return its marker."""
        required = required_of(schema)
        attributes = [
            Attribute(key, [self.type_of(key, each)], each, key in required)
            for key, each in properties_of(schema)
        ]
        is_open = bool(schema.get("additionalProperties")) or not attributes
        return self._keep(Class(len(self._shape_of), stem, attributes, is_open=is_open))

    def add_root(self, stem: str, key: str, schema: Obj) -> str:
        attribute = Attribute("root", [self.type_of(key, schema)], schema, is_required=True)
        return self._keep(Class(len(self._shape_of), stem, [attribute], is_root=True))

    def _member(self, key: str, schema: Obj, parent: Obj, *, singular: bool = False) -> str:
        """The type of a list's items or of a variant. It is a class if both it and its parent have limits."""
        if _has_limits(schema) and _has_limits(parent) and not schema.get("enum"):
            return self.add_root(class_name(key, singular=singular), key, schema)
        return self.type_of(key, schema, singular=singular)

    def _keep(self, new: Class) -> str:
        """Keep a class, unless upstream drops it, and return the marker of the class that stands for it."""
        shape = self._text(new, lambda marker: str(self._shape_of[marker]), documented=False)
        new.shape = self._shape_of[new.marker] = self._shapes.setdefault(shape, len(self._shapes))
        text = self._text(new, lambda marker: self._stand_in[marker].stem, documented=True)
        last_text, last = self._last.get(new.stem, ("", new))
        if text != last_text:
            self._last[new.stem], last = (text, new), new
            self.kept.append(new)
        # Upstream compares the names of inner classes and not their fields, and so loses the fields in which those
        # differ. Here the class that is kept accepts both.
        for kept, dropped in zip(last.attributes, new.attributes, strict=True):
            if self._shapes_in(dropped.types[0]) not in map(self._shapes_in, kept.types):
                kept.types.append(dropped.types[0])
        self._stand_in[new.marker] = last
        return new.marker

    def _shapes_in(self, type_: str) -> list[int]:
        return [self._shape_of[each[0]] for each in CLASS_MARKER.finditer(type_)]

    def stand_in(self, marker: str) -> Class:
        return self._stand_in[marker]

    @staticmethod
    def _text(new: Class, name: Callable[[str], str], *, documented: bool) -> str:
        parts: list[Any] = [new.is_root, new.is_open]
        for each in new.attributes:
            default = None if each.is_required else literal(each.schema.get("default"))
            type_ = CLASS_MARKER.sub(lambda found: name(found[0]), each.types[0])
            parts += (each.key, type_, each.is_required, default, list(length_limits(each.schema)))
            if documented:
                parts += (description_of(each.schema), each.schema.get("title"), each.schema.get("example"))
        return repr(parts)


def literal(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{str(key)!a}: {literal(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, float) and not math.isfinite(value):
        return "None"
    return repr(value) if value is None or isinstance(value, int | float) else ascii(str(value))


def length_limits(schema: Obj) -> Iterator[str]:
    """The arguments of `Field` that limit the length of a list or a map."""
    is_map = subschema(schema, "additionalProperties") is not None and not any(properties_of(schema))
    noun = "Items" if schema.get("type") == "array" else "Properties" if is_map else ""
    for end in ("max", "min") if noun else ():
        if isinstance(limit := number(schema, end + noun), int) and limit >= 0:
            yield f"{end}_length={limit}"


def choices(schema: Obj) -> list[Any]:
    values = schema.get("enum")
    return (
        [each for each in values if isinstance(each, str | int | float)] if isinstance(values, list) else []
    )


def _parts(schema: Obj, combinator: str) -> list[Obj]:
    parts = schema.get(combinator)
    return [each for each in parts if isinstance(each, dict)] if isinstance(parts, list) else []


def _has_limits(schema: Obj) -> bool:
    return any(key in schema for key in (*_LIMITS, "uniqueItems"))


def _merged(base: Obj, other: Obj) -> Obj:
    merged = dict(base)
    for key, value in other.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = _merged(merged[key], value)
        elif isinstance(value, list) and isinstance(merged.get(key), list):
            merged[key] = merged[key] + value
        else:
            merged[key] = value
    return merged


def _scalar(schema: Obj, formats: dict[str, str]) -> str:
    type_ = schema.get("type")
    if values := choices(schema):
        return f"{imported('typing:Literal')}[{', '.join(dict.fromkeys(map(literal, values)))}]"
    if type_ == "string":
        if name := formats.get(str(schema.get("format"))):
            return imported(name)
        return _limited("str", list(_string_limits(schema)))
    if type_ in ("integer", "number"):
        return _limited("int" if type_ == "integer" else "float", list(_number_limits(schema)))
    if type_ == "object":
        return f"{DICT}[{imported('builtins:str')}, {ANY}]"
    return imported("builtins:bool") if type_ == "boolean" else ANY


def _limited(type_: str, limits: list[str]) -> str:
    return (
        f"{imported(f'pydantic:con{type_}')}({', '.join(limits)})"
        if limits
        else imported(f"builtins:{type_}")
    )


def _string_limits(schema: Obj) -> Iterator[str]:
    if (pattern := schema.get("pattern")) and _compiles(str(pattern)):
        yield f"pattern={str(pattern)!a}"
    for end in ("min", "max"):
        if isinstance(limit := number(schema, f"{end}Length"), int) and limit >= 0:
            yield f"{end}_length={limit}"


def _compiles(pattern: str) -> bool:
    """Kubernetes accepts patterns that pydantic does not. One of them must not make the whole module fail."""
    try:
        SchemaValidator(core_schema.str_schema(pattern=pattern))
    except (SchemaError, UnicodeError):
        return False
    return True


def _number_limits(schema: Obj) -> Iterator[str]:
    for key, inclusive, exclusive in (
        ("minimum", "ge", "gt"),
        ("maximum", "le", "lt"),
        ("multipleOf", "multiple_of", ""),
    ):
        limit = number(schema, key)
        if isinstance(limit, int) or (limit is not None and schema["type"] == "number"):
            yield f"{exclusive if schema.get(f'exclusive{key.title()}') else inclusive}={limit!r}"
