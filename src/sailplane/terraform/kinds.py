"""What the managed-resource driver needs to know of a catalog's kind, and what the kind cannot do."""

from collections.abc import Iterator, Sequence
from typing import Any

from sailplane.api.objects import GVK, Obj, dig
from sailplane.errors import SailplaneError
from sailplane.managed.contract import Connector, FieldPattern, ManagedKind, Reference, SecretInput
from sailplane.managed.parameters import all_parameters
from sailplane.terraform.catalog import Kind, Link
from sailplane.terraform.conversion import former_parameters
from sailplane.terraform.fields import Fields
from sailplane.terraform.values import Values


def managed_kind(kind: Kind, connector: Connector, twins: Sequence[GVK] = ()) -> ManagedKind:
    return ManagedKind(
        gvk=GVK(kind.group, kind.storage, kind.kind),
        connector=connector,
        references=references_of(kind),
        secret_inputs=list(_secret_inputs(kind.row.fields, ())),
        named_by_user=bool(kind.row.naming.argument),
        twins=twins,
        immutable=list(_immutable(kind.row.fields, ())),
        parameters=[name for name, field in kind.row.fields.items() if field.settable],
    )


def references_of(kind: Kind) -> list[Reference]:
    return [_reference(link, kind.row.fields) for link in kind.links if link.source]


def former_values(obj: Obj, kind: Kind) -> Values:
    """The attributes that an object sets through fields that only an older version has."""
    return {
        field.terraform: value
        for path, field, value in former_parameters(obj, kind)
        if field and field.terraform and "." not in path
    }


def refuse_unsupported(obj: Obj, kind: Kind, harmless: frozenset[str] = frozenset()) -> None:
    """Raise if the object sets a field that its CRD accepts but that would have no effect."""
    if not kind.naming_is_known:
        raise SailplaneError(f"{kind.kind} is not supported yet: the form of its external name is unknown")
    for path, field, value in former_parameters(obj, kind):
        if value and not (field and field.terraform and "." not in path):
            raise SailplaneError(
                f"spec.forProvider.{path} is not supported: only an older version of {kind.kind} has it, "
                f"and the plugin no longer does. Remove it, and see the fields of {kind.storage}"
            )
    switches = {field.generated_if for field in kind.row.fields.values()}
    for path in _unbacked(all_parameters(obj), kind.row.fields):
        if path not in harmless | switches:
            raise SailplaneError(f"spec.forProvider.{path} is not supported: the plugin lacks it. Remove it")


def _unbacked(value: Any, fields: Fields) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        for name, field in fields.items():
            if not (inner := dig(item, name)):
                continue
            if not field.terraform:
                yield name
            elif field.fields:
                yield from (f"{name}.{path}" for path in _unbacked(inner, field.fields))


def _reference(link: Link, fields: Fields) -> Reference:
    *parents, name = link.path.split(".")
    pattern: FieldPattern = ()
    for parent in parents:
        pattern += (parent, "*") if fields[parent].collection else (parent,)
        fields = fields[parent].fields
    target = GVK.parse(link.api_version, link.kind)
    return Reference(
        pattern,
        name,
        link.ref,
        link.selector,
        bool(fields[name].collection),
        target,
        link.source,
        link.prefix,
    )


def _secret_inputs(fields: Fields, at: FieldPattern) -> Iterator[SecretInput]:
    for name, field in fields.items():
        if field.secret:
            yield SecretInput((*at, name), field.generated_if)
        yield from _secret_inputs(field.fields, (*at, name, "*") if field.collection else (*at, name))


def _immutable(fields: Fields, at: FieldPattern) -> Iterator[FieldPattern]:
    for name, field in fields.items():
        if field.immutable:
            yield (*at, name)
        yield from _immutable(field.fields, (*at, name, "*") if field.collection else (*at, name))
