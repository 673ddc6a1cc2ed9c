"""A kind's fields, from the index's tree of `forProvider` joined with the plugin's schema."""

import re
from typing import Any, TypeAlias

import msgspec

from sailplane.terraform.catalog.fields import parts_of
from sailplane.terraform.catalog.rows import Field
from sailplane.terraform.plugin.schema import Block, CtyType

Tree: TypeAlias = Any
"""The index's notation: "string", "map:string", [item], {"*": item}, {name: tree}, "ref", "secretKeyRef"..."""

_LINK_LEAVES = ("ref", ["ref"], "selector")
_SECRET_COLLECTIONS: dict[str, Any] = {"secretKeyRef": "", "['secretKeyRef']": "list", "secretRef": "map"}
# The rules of a web ACL nest so deeply that their schema alone would exceed the size of a CRD.
_LARGEST_OBSERVED = 30_000
_SCALARS = {"string": "string", "number": "number", "bool": "boolean"}


def camel(attribute: str) -> str:
    """Upstream starts a word after each underscore and after each digit."""
    return re.sub(r"_+(.)|(?<=\d)([a-z])", lambda match: (match[1] or match[2]).upper(), attribute)


def fields_of(tree: Tree, block: Block, as_lists: bool, *, top: bool = True) -> dict[str, Field]:
    """The parameters in `tree`, then whatever else of `block` can be shown in `atProvider`."""
    attributes = {name.replace("_", ""): name for name in block.type[1]}
    fields = {}
    for name, shape in tree.items():
        if shape in _LINK_LEAVES:
            continue
        if str(shape) in _SECRET_COLLECTIONS:
            attribute = attributes.get(name.removesuffix("SecretRef").lower(), "")
            fields[name] = Field(attribute, "string", _SECRET_COLLECTIONS[str(shape)], secret=True)
        else:
            fields[name] = _parameter(attributes.get(name.lower(), ""), shape, block, as_lists)
    taken = {field.terraform for field in fields.values()} | ({"timeouts"} if top else set())
    for attribute in block.type[1].keys() - taken:
        declared = block.attributes.get(attribute)
        if not (declared and (declared.sensitive or declared.write_only)):
            fields.setdefault(camel(attribute), _observed(attribute, block, as_lists))
    return dict(sorted(fields.items()))


def marked(fields: dict[str, Field], block: Block, immutable: set[tuple[str, ...]]) -> dict[str, Field]:
    """With `sensitive`, `required` and `immutable` filled in. The last comes as paths of attributes."""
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
            fields=marked(field.fields, parts_of(field.terraform, block).block, below)
            if field.fields
            else {},
        )
    return result


def holds_blocks_as_lists(version: dict[str, Any], crd: dict[str, Any], block: Block) -> bool:
    """Whether a version is from before upstream made objects of single blocks."""
    shapes = [version["forProvider"].get(camel(name)) for name, b in block.blocks.items() if b.max_items == 1]
    return version is not crd["versions"][-1] and not any(isinstance(shape, dict) for shape in shapes)


def differences(
    fields: dict[str, Field], stored: dict[str, Field], prefix: str = ""
) -> tuple[list[str], dict[str, Field]]:
    """The reshaped blocks and the parameters of its own that a version with `fields` has."""
    reshaped: list[str] = []
    own: dict[str, Field] = {}
    for name, field in fields.items():
        other, path = stored.get(name), prefix + name
        if other is None or (field.settable and not other.settable):
            own |= {path: field} if field.settable else {}
        elif field.type == other.type == "object" and (
            field.collection == other.collection or {field.collection, other.collection} == {"", "list"}
        ):
            inner_reshaped, inner_own = differences(field.fields, other.fields, f"{path}.")
            reshaped += [path] * (field.collection != other.collection) + inner_reshaped
            own |= inner_own
        elif field.settable and (field.type, field.collection) != (other.type, other.collection):
            own[path] = field
    return reshaped, own


def subtree(tree: Tree, path: list[str]) -> Tree:
    for name in path:
        tree = _unwrap(tree[name])[1]
    return tree


def _unwrap(shape: Tree) -> tuple[list[str], Tree]:
    """The collections around a shape, outermost first, and what they hold."""
    if isinstance(shape, list):
        layer, inner = "list", shape[0]
    elif isinstance(shape, dict) and "*" in shape:
        layer, inner = "map", shape["*"]
    elif isinstance(shape, str) and shape.startswith("map:"):
        layer, inner = "map", shape.removeprefix("map:")
    else:
        return [], {} if shape == "object" else shape
    layers, item = _unwrap(inner)
    return [layer, *layers], item


def _collection(layers: list[str]) -> Any:
    return f"{layers[0]}-of-{layers[1]}s" if len(layers) == 2 else "".join(layers)


def _parameter(attribute: str, shape: Tree, block: Block, as_lists: bool) -> Field:
    layers, item = _unwrap(shape)
    if not isinstance(item, dict):
        return Field(attribute, item, _collection(layers))
    inner = parts_of(attribute, block).block if attribute else Block()
    return Field(attribute, "object", _collection(layers), fields_of(item, inner, as_lists, top=False))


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
    if len(msgspec.json.encode(fields)) > _LARGEST_OBSERVED:
        return Field(attribute, "any", settable=False)
    return Field(attribute, "object", collection, fields, settable=False)
