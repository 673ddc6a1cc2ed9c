"""Finds how an object refers to others. The browser matches these links with its rows, in both directions."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from sailplane.api.objects import Obj, namespace_of
from sailplane.api.usages import is_usage, usage_ref
from sailplane.errors import SailplaneError
from sailplane.managed.contract import ManagedKind
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.parameters import all_parameters
from sailplane.managed.references.annotation import annotated_links


class Link(msgspec.Struct, omit_defaults=True):
    field: str
    """The field that takes its value from the target."""
    kind: str
    """The target's `Kind.group`. It is empty if the provider is not built in, since no schema names a target."""
    namespace: str
    name: str = ""
    """Empty while a selector has not chosen."""
    selector: Obj | None = None


def links_of(obj: Obj, kind: ManagedKind | None, *, is_managed: bool) -> list[Link]:
    if is_usage(obj):
        ends = ((role, usage_ref(obj, role)) for role in ("of", "by"))
        return [Link(role, str(ref.gvk), ref.namespace, ref.name) for role, ref in ends if ref]
    if not is_managed:
        return []
    parameters, namespace = all_parameters(obj), namespace_of(obj)
    found = list(
        _declared(parameters, kind, namespace) if kind else _by_convention(parameters, "", namespace)
    )
    with suppress(SailplaneError):  # The object's own conditions report an invalid annotation.
        for link in (*annotated_links(obj), *(kind.own_links(obj) if kind else ())):
            source, field = link.source, link.to.removeprefix("spec.forProvider.") or "depends on"
            selector = msgspec.to_builtins(source.selector)
            found.append(Link(field, str(source.gvk), namespace or source.namespace, source.name, selector))
    return found


def _declared(parameters: Obj, kind: ManagedKind, namespace: str) -> Iterator[Link]:
    for reference in kind.references:
        for path, block in blocks_at(parameters, reference.parent, ""):
            field, selector = f"{path}.{reference.value_field}"[1:], block.get(reference.selector_field)
            names = _names(block.get(reference.ref_field))
            # A selector has no effect on a field that already has a value.
            if not names and selector is not None and not block.get(reference.value_field):
                names = [""]
            yield from (Link(field, str(reference.target), namespace, name, selector) for name in names)


def _by_convention(value: Any, path: str, namespace: str) -> Iterator[Link]:
    """Crossplane's providers call a reference `<field>Ref` or `<field>Refs`, and write a selector's choice there."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _by_convention(item, f"{path}[{index}]", namespace)
    for key, item in value.items() if isinstance(value, dict) else ():
        stem, suffix, rest = key.rpartition("Ref")
        if not suffix or rest not in ("", "s"):
            yield from _by_convention(item, f"{path}.{key}", namespace)
        elif not stem.lower().endswith(("secret", "key", "configmap")):
            selector = value.get(f"{stem}Selector")
            yield from (Link(f"{path}.{stem}"[1:], "", namespace, name, selector) for name in _names(item))


def _names(refs: Any) -> list[str]:
    return [str(each["name"]) for each in listed(refs) if isinstance(each, dict) and each.get("name")]
