"""Translation between a manifest's fields and Terraform's attributes, as a catalog row describes it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from sailplane.api.objects import Obj
from sailplane.formats.unknown import UNKNOWN_MARKER, is_unknown
from sailplane.terraform.catalog.rows import Field
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.schema import Attribute, Block, CtyType, Nested, Nesting
from sailplane.terraform.plugin.values import Values

Fields: TypeAlias = Mapping[str, Field]

REDACTED = "(sensitive)"


def to_terraform(manifest: Obj, fields: Fields, block: Block) -> Values:
    """The attributes for the fields of `forProvider` or `atProvider`. Fields without an attribute are left out."""
    values: Values = {}
    for name, field in fields.items():
        value = manifest.get(name)
        if value is not None and field.terraform in block.type[1]:
            values[field.terraform] = _value_to_terraform(value, field, block)
    return values


def unknown_to_plugin(manifest: Obj, fields: Fields, block: Block) -> Iterator[str]:
    """The paths of the manifest's fields that the catalog knows, but that the running plugin's version lacks."""
    for name, value in manifest.items():
        field = fields.get(name)
        if field and field.terraform and field.terraform not in block.type[1]:
            yield name
        elif field and field.terraform and field.fields and field.collection != "map":
            inner = parts_of(field.terraform, block).block
            for item in value if isinstance(value, list) else [value]:
                yield from (f"{name}.{path}" for path in unknown_to_plugin(item or {}, field.fields, inner))


def to_manifest(values: Values, fields: Fields, block: Block) -> Obj:
    """The manifest's fields for `values`, without anything sensitive."""
    manifest: Obj = {}
    sensitive = sensitive_names(fields, block)
    for name, field in fields.items():
        value = values.get(field.terraform)
        if value is None or field.terraform in sensitive:
            continue
        converted = value_to_manifest(value, field, block)
        if converted is not None and not (field.type == "object" and converted == []):
            manifest[name] = converted
    return manifest


def with_markers(value: Any) -> Any:
    """What `to_manifest` made of a planned state, with a marker for each unknown value of any type."""
    if isinstance(value, dict):
        return {key: with_markers(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(with_markers, value))
    return UNKNOWN_MARKER if value in (cty.UNKNOWN, cty.UNKNOWN.value) else value


def value_to_manifest(value: Any, field: Field, block: Block) -> Any:
    """The value of one attribute of `block`, in the shape of `field`."""
    if value is cty.UNKNOWN:
        return cty.UNKNOWN.value
    if field.codes:
        return field.codes.get(str(value))
    if field.type != "object":
        return _scalars(value, field.type)
    nested = parts_of(field.terraform, block)
    converted = nested.each(value, lambda item: to_manifest(item, field.fields, nested.block))
    if not field.collection and isinstance(converted, list):
        return converted[0] if converted else None
    return [converted] if field.collection == "list" and isinstance(converted, dict) else converted


def field_for(attribute: str, fields: Fields) -> tuple[str, Field] | None:
    """The field that stands for an attribute, preferring one that users can set."""
    matches = [(name, field) for name, field in fields.items() if field.terraform == attribute]
    return max(matches, key=lambda match: match[1].settable, default=None)


def attribute_names(path: Sequence[str | int], fields: Fields) -> tuple[str, ...]:
    """Translate a manifest path to Terraform's names, without indexes and keys. Empty if it maps to no attribute."""
    names = []
    for step in path:
        if not fields:
            break
        if isinstance(step, str):
            if step not in fields or not fields[step].terraform:
                return ()
            names.append(fields[step].terraform)
            fields = fields[step].fields
    return tuple(names)


def field_names(dotted: str, fields: Fields) -> tuple[str, ...]:
    """The manifest's path for `block.attribute`. It is empty if the manifest has no such field."""
    names = []
    for attribute in dotted.split("."):
        if (match := field_for(attribute, fields)) is None:
            return ()
        names.append(match[0])
        fields = match[1].fields
    return tuple(names)


def manifest_path(path: cty.Path, fields: Fields) -> str:
    """A Terraform attribute path as the user would write it, starting at `spec.forProvider`."""
    text = "spec.forProvider"
    field: Field | None = None
    expects_key = False
    for step in path:
        if isinstance(step, int):
            text += f"[{step}]" if field is None or field.collection else ""
        elif expects_key:
            text += f"[{step}]"
            expects_key = False
        else:
            name, field = field_for(step, fields) or (camel_case(step), None)
            text += f".{name}"
            fields = field.fields if field else {}
            expects_key = field is not None and field.collection.startswith("map")
    return text


def camel_case(attribute: str) -> str:
    first, *rest = attribute.split("_")
    return first + "".join(word.capitalize() for word in rest)


def sensitive_names(fields: Fields, block: Block) -> frozenset[str]:
    """The attributes that the plugin's schema or the catalog calls secret."""
    return block.sensitive.union(
        [each.terraform for each in fields.values() if each.secret or each.sensitive]
    )


def is_sensitive(attribute: str, fields: Fields, block: Block) -> bool:
    return attribute in sensitive_names(fields, block)


def sensitive_values(values: Values, fields: Fields, block: Block) -> Iterator[tuple[cty.Path, Any]]:
    """Every sensitive value that is set, at any depth, with its path."""
    sensitive = sensitive_names(fields, block)
    for name, value in values.items():
        if value in (None, "", [], {}) or value is cty.UNKNOWN:
            continue
        if name in sensitive:
            yield (name,), value
            continue
        match = field_for(name, fields) if isinstance(value, list | dict) else None
        if match and match[1].type == "object":
            nested = parts_of(name, block)
            for at, item in objects_in(value, nested):
                for path, found in sensitive_values(item, match[1].fields, nested.block):
                    yield (name, *at, *path), found


def objects_in(value: Any, nested: Nested) -> Iterator[tuple[cty.Path, Values]]:
    """The objects in a block's value, each with its index or map key as a path. A single object has an empty path."""
    steps: list[tuple[cty.Path, Any]]
    if isinstance(value, list):
        steps = [((index,), item) for index, item in enumerate(value)]
    elif isinstance(value, dict) and nested.nesting == "map":
        steps = [((key,), item) for key, item in value.items()]
    else:
        steps = [((), value)]
    return ((step, item) for step, item in steps if isinstance(item, dict))


def parts_of(attribute: str, block: Block) -> Nested:
    """The schema of the objects inside a block or attribute. Without a nested schema, it is built from the cty type."""
    return block.nested(attribute) or _nested_from_type(block.type[1][attribute])


def _nested_from_type(type_: CtyType) -> Nested:
    nesting: Nesting = "single" if type_[0] == "object" else type_[0]
    inner = type_ if nesting == "single" else type_[1]
    members = inner[1] if inner[0] == "object" else {}
    return Nested(
        Block({name: Attribute(member, optional=True) for name, member in members.items()}), nesting
    )


def _value_to_terraform(value: Any, field: Field, block: Block) -> Any:
    if field.codes:
        return next((word for word, code in field.codes.items() if code == value), value)
    if field.secret or field.type != "object":
        return value
    nested = parts_of(field.terraform, block)
    if nested.nesting in ("list", "set") and isinstance(value, dict):
        value = [value]
    elif nested.nesting in ("single", "group") and isinstance(value, list):
        value = value[0] if value else None
    return nested.each(value, lambda item: to_terraform(item, field.fields, nested.block))


def _scalars(value: Any, type_: str) -> Any:
    """`value` without nulls, with each scalar converted to the field's type, which can differ from the attribute's."""
    if isinstance(value, list):
        return [_scalars(item, type_) for item in value if item is not None]
    if isinstance(value, dict):
        return {key: _scalars(item, type_) for key, item in value.items() if item is not None}
    if value is cty.UNKNOWN:
        return cty.UNKNOWN.value
    if type_ == "any" or value is None or is_unknown(value):
        return value
    try:
        return cty.convert(value, "bool" if type_ == "boolean" else type_)
    except cty.WrongType:
        return None
