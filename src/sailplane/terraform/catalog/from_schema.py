"""Derives kinds and their rows from a plugin's schema alone, for `terraform://` packages."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from sailplane.managed.crd_parts import plural_of
from sailplane.terraform.catalog.fields import camel_case, parts_of
from sailplane.terraform.catalog.rows import Field, Naming, Row
from sailplane.terraform.plugin.schema import Attribute, Block, CtyType

# `<Kind>List` must be a DNS label, which has at most 63 characters.
_LONGEST_KIND = 59
_RESERVED = ("ProviderConfig", "ClusterProviderConfig")
# A CRD holds each field three times, and must fit into one request to etcd.
_MOST_FIELDS = 2500
_DEEPEST = 12
_SCALARS = {"string": "string", "number": "number", "bool": "boolean"}
_LAYERS = {"list": "list", "set": "list", "map": "map"}


def kind_names(types: Iterable[str]) -> dict[str, str]:
    """Map kind names to Terraform types. If two types would get the same kind name, the longer type gets a suffix."""
    kinds: dict[str, str] = {}
    taken = {name for kind in _RESERVED for name in _names(kind)}
    for type_name in sorted(types, key=lambda each: (len(each), each)):
        words = re.split("[_-]+", type_name.partition("_")[2] or type_name)
        kind = "".join(word[:1].upper() + word[1:] for word in words)
        kind = _shortened(kind if kind[:1].isalpha() else f"Resource{kind}")
        while not taken.isdisjoint(_names(kind)):
            kind = _shortened(f"{kind}Resource")
        taken |= _names(kind)
        kinds[kind] = type_name
    return kinds


def _names(kind: str) -> set[str]:
    return {kind.lower(), plural_of(kind), kind, f"{kind}List"}


def _shortened(kind: str) -> str:
    if len(kind) <= _LONGEST_KIND:
        return kind
    return kind[: _LONGEST_KIND - 5] + hashlib.sha256(kind.encode()).hexdigest()[:5]


def row_of(type_name: str, block: Block) -> Row:
    depth = _DEEPEST
    while _count(fields := fields_of(block, depth)) > _MOST_FIELDS and depth:
        depth -= 1
    if "id" in fields and block.attributes["id"].computed:  # The older plugin SDK marks `id` as optional.
        fields["id"] = Field("id", fields["id"].type, settable=False)
    has_id = "id" in fields
    return Row(type_name, fields, Naming(import_id="", external_name="{id|object}" if has_id else "{object}"))


def fields_of(block: Block, depth: int = _DEEPEST) -> dict[str, Field]:
    """The fields for a block. An object deeper than `depth` is one untyped field, with Terraform's names inside."""
    fields = {}
    for name, type_ in block.type[1].items():
        attribute = block.attributes.get(name) or Attribute(type_, optional=True)
        settable, label = attribute.required or attribute.optional, camel_case(name.replace("-", "_"))
        field = _field(name, type_, block, depth, settable)
        if not (attribute.sensitive or attribute.write_only):
            fields[label] = field
        elif settable and field.type in ("string", "number") and "-of-" not in field.collection:
            fields[f"{label}SecretRef"] = Field(name, "string", field.collection, secret=True)
        elif settable:
            fields[label] = msgspec.structs.replace(field, sensitive=True)
    return fields


def _field(name: str, type_: CtyType, block: Block, depth: int, settable: bool) -> Field:
    layers = []
    while isinstance(type_, list) and type_[0] in _LAYERS:
        layers.append(_LAYERS[type_[0]])
        type_ = type_[1]
    collection: Any = "-of-".join([*layers[:1], *(f"{each}s" for each in layers[1:])])
    if isinstance(type_, str) and type_ in _SCALARS and len(layers) <= 2:
        scalar: Any = _SCALARS[type_]
        return Field(name, scalar, collection, settable=settable)
    if type_[0] == "object" and len(layers) <= 1:
        nested = parts_of(name, block)
        if depth or _holds_secrets(nested.block):
            inner = fields_of(nested.block, max(depth - 1, 0))
            is_single = nested.max_items == 1 and collection == "list"
            return Field(name, "object", "" if is_single else collection, inner, settable)
    return Field(name, "any", settable=settable)


def _holds_secrets(block: Block) -> bool:
    inner = filter(None, map(block.nested, block.type[1]))
    is_secret = any(each.sensitive or each.write_only for each in block.attributes.values())
    return is_secret or any(_holds_secrets(each.block) for each in inner)


def _count(fields: dict[str, Field]) -> int:
    return sum(1 + _count(field.fields) for field in fields.values())
