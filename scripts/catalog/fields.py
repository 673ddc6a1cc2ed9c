"""Builds a kind's fields by joining the parameters of upstream's CRD with the plugin's schema."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from sailplane.terraform.catalog.fields import parts_of
from sailplane.terraform.catalog.rows import Field
from sailplane.terraform.plugin.schema import Block, CtyType
from scripts.catalog.crds import Crd, CrdVersion, Shape

# Some blocks nest so deeply that their schema alone would exceed the size limit of a CRD.
_MAX_OBSERVED_BYTES = 30_000
_STRUCTS = ("reference", "selector", "secret-key", "secret")
_SCALARS = {"string": "string", "number": "number", "bool": "boolean"}


def camel(attribute: str) -> str:
    """An attribute's name in a manifest. Upjet starts a word after each underscore and after each digit."""
    return re.sub(r"_+(.)|(?<=\d)([a-z])", lambda match: (match[1] or match[2]).upper(), attribute)


def fields_of(
    parameters: Mapping[str, Shape], block: Block, as_lists: bool, *, top: bool = True
) -> dict[str, Field]:
    """The `parameters`, and every other attribute of `block` that `atProvider` may show."""
    attributes = {name.replace("_", ""): name for name in block.type[1]}
    fields = {}
    for name, shape in parameters.items():
        if shape.type in ("secret-key", "secret"):
            attribute = attributes.get(name.removesuffix("SecretRef").lower(), "")
            # A reference to a whole Secret fills a map with the Secret's keys.
            layers = (*shape.layers, "map") if shape.type == "secret" else shape.layers
            fields[name] = Field(attribute, "string", _collection(layers), secret=True)
        elif shape.type not in ("reference", "selector"):
            fields[name] = _parameter(attributes.get(name.lower(), ""), shape, block, as_lists)
    taken = {field.terraform for field in fields.values()} | ({"timeouts"} if top else set())
    for attribute in sorted(block.type[1].keys() - taken):
        declared = block.attributes.get(attribute)
        if not (declared and (declared.sensitive or declared.write_only)):
            fields.setdefault(camel(attribute), _observed(attribute, block, as_lists))
    return dict(sorted(fields.items()))


def with_observations(
    fields: dict[str, Field], observed: Mapping[str, Shape], block: Block
) -> dict[str, Field]:
    """`fields` with the names that upstream's `atProvider` has, also those for which the plugin has no attribute."""
    result = dict(fields)
    spellings = {name.lower(): name for name in fields}
    attributes = {name.replace("_", "") for name in block.type[1]}
    for name, shape in observed.items():
        if (field := fields.get(ours := spellings.get(name.lower(), ""))) is None:
            # An attribute that the plugin has and the fields lack is sensitive, and stays out of the status.
            if name.lower() not in attributes and shape.type not in _STRUCTS:
                result[name] = _unfilled(shape)
            continue
        if field.type == shape.type == "object" and not field.secret:
            inner = parts_of(field.terraform, block).block if field.terraform else Block()
            field = msgspec.structs.replace(
                field, fields=with_observations(field.fields, shape.properties, inner)
            )
        del result[ours]
        result[ours if field.settable else name] = field
    return {name: result[name] for name in (*fields, *result) if name in result}


def _unfilled(shape: Shape) -> Field:
    type_: Any = shape.type
    fields = with_observations({}, shape.properties, Block())
    return Field("", type_, _collection(shape.layers), fields, settable=False)


def with_flags(fields: dict[str, Field], block: Block, immutable: set[tuple[str, ...]]) -> dict[str, Field]:
    """`fields` with `sensitive`, `required` and `immutable` set. `immutable` holds paths of attributes."""
    result = dict(fields)
    for name, field in fields.items():
        if not (field.terraform and field.settable):
            continue
        below = {path[1:] for path in immutable if path[:1] == (field.terraform,)}
        attribute, nested = block.attributes.get(field.terraform), block.blocks.get(field.terraform)
        result[name] = msgspec.structs.replace(
            field,
            sensitive=bool(attribute and (attribute.sensitive or attribute.write_only) and not field.secret),
            required=attribute.required if attribute else bool(nested and nested.min_items),
            immutable=bool(below) and (() in below or not field.fields),
            fields=field.fields and with_flags(field.fields, parts_of(field.terraform, block).block, below),
        )
    return result


def with_change(fields: dict[str, Field], path: str, **change: Any) -> dict[str, Field]:
    """`fields`, with `change` made to the one at the dotted `path`."""
    name, _, rest = path.partition(".")
    if rest:
        change = {"fields": with_change(fields[name].fields, rest, **change)}
    return fields | {name: msgspec.structs.replace(fields[name], **change)}


def has_singleton_lists(version: CrdVersion, crd: Crd, block: Block) -> bool:
    """Whether the version dates from before upjet turned lists of at most one block into objects."""
    shapes = (version.parameters.get(camel(name)) for name, b in block.blocks.items() if b.max_items == 1)
    has_objects = any(shape and shape.properties and not shape.layers for shape in shapes)
    return version is not crd.versions[-1] and not has_objects


def differences(
    fields: dict[str, Field], stored: dict[str, Field], prefix: str = ""
) -> tuple[list[str], dict[str, Field]]:
    """Compares a version's `fields` with the storage version's, for `Version.reshaped` and `own_fields`."""
    reshaped: list[str] = []
    own: dict[str, Field] = {}
    for name, field in fields.items():
        other, path = stored.get(name), prefix + name
        if other is None or (field.settable and not other.settable):
            own |= {path: field} if field.settable else {}
        elif field.type == other.type == "object" and (
            field.collection == other.collection or {field.collection, other.collection} == {"", "list"}
        ):
            if field.collection != other.collection:
                reshaped.append(path)
            inner_reshaped, inner_own = differences(field.fields, other.fields, f"{path}.")
            reshaped += inner_reshaped
            own |= inner_own
        elif field.settable and (field.type, field.collection) != (other.type, other.collection):
            own[path] = field
    return reshaped, own


def _collection(layers: Sequence[str]) -> Any:
    return f"{layers[0]}-of-{layers[1]}s" if len(layers) == 2 else "".join(layers)


def _parameter(attribute: str, shape: Shape, block: Block, as_lists: bool) -> Field:
    type_: Any = shape.type
    if type_ != "object":
        return Field(attribute, type_, _collection(shape.layers))
    inner = parts_of(attribute, block).block if attribute else Block()
    fields = fields_of(shape.properties, inner, as_lists, top=False)
    return Field(attribute, "object", _collection(shape.layers), fields)


def _observed(attribute: str, block: Block, as_lists: bool) -> Field:
    layers: list[str] = []
    item: CtyType = block.type[1][attribute]
    while isinstance(item, list) and item[0] in ("list", "set", "map"):
        layers.append("map" if item[0] == "map" else "list")
        item = item[1]
    if isinstance(item, str) and item in _SCALARS and len(layers) <= 2:
        type_: Any = _SCALARS[item]
        return Field(attribute, type_, _collection(layers), settable=False)
    if item[0] != "object" or len(layers) > 1:
        return Field(attribute, "any", settable=False)
    nested = parts_of(attribute, block)
    collection = _collection([] if nested.max_items == 1 and not as_lists else layers)
    fields = fields_of({}, nested.block, as_lists, top=False)
    if len(msgspec.json.encode(fields)) > _MAX_OBSERVED_BYTES:
        return Field(attribute, "any", settable=False)
    return Field(attribute, "object", collection, fields, settable=False)
