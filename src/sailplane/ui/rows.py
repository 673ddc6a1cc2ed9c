"""The summary of an object that the browser holds: enough for the list, the search, the graph and the approvals."""

from collections.abc import Iterator
from typing import Any

import msgspec

from sailplane.api.composites import children_of
from sailplane.api.conditions import conditions_of
from sailplane.api.objects import SECRET, Obj, Ref, Resource, annotations_of, dig, labels_of
from sailplane.api.redaction import HIDDEN
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.composition.composites.naming import HELD_AS
from sailplane.managed.annotations import external_name_of
from sailplane.managed.contract import ManagedKind
from sailplane.ui.approvals import Approval, approvals_of
from sailplane.ui.commands import Commands
from sailplane.ui.health import Health, health_of
from sailplane.ui.links import Link, links_of
from sailplane.workflows.objects.readiness import RECONCILED, warnings_of

DEFINITION = "definition"
"""The category of packages and XRDs, which have no place in a tree."""

# These bound what one object adds to the search. Its conditions are always searched in full.
_MOST_VALUES, _LONGEST_VALUE = 300, 2048
_NOT_SEARCHED = frozenset({"conditions", "resourceRefs", "managementPolicies"})


class Row(msgspec.Struct, omit_defaults=True):
    category: str
    """`claim`, `composite`, `managed`, `definition`, or `other` for any other kind that is composed."""
    health: Health
    version: str = ""
    """The resourceVersion, so that any change to the object changes its row."""
    role: str = ""
    """The name that the Composition gives the resource."""
    cloud: str = ""
    held: str = ""
    """If its pipeline has dropped it, the value that approves its deletion."""
    labels: dict[str, str] = {}
    warnings: list[str] = []
    children: list[str] = []
    links: list[Link] = []
    approvals: list[Approval] = []
    values: list[tuple[str, str]] = []
    """What the search looks through, as pairs of a field and its text."""


def id_of(ref: Ref) -> str:
    return f"{ref.gvk}/{ref.namespace}/{ref.name}"


def row_of(obj: Obj, resource: Resource, category: str, kind: ManagedKind | None, commands: Commands) -> Row:
    """`obj` must be masked."""
    is_parent = category in ("claim", "composite")
    return Row(
        category,
        Health("ready", "Exists") if resource.gvk == SECRET else health_of(obj, resource),
        version=dig(obj, "metadata", "resourceVersion") or "",
        role=annotations_of(obj).get(RESOURCE_NAME, ""),
        cloud=external_name_of(obj) if category == "managed" else "",
        held=annotations_of(obj).get(HELD_AS, ""),
        labels=dict(labels_of(obj)),
        warnings=[each.message for each in warnings_of(obj)],
        children=list(map(id_of, children_of(obj))),
        links=links_of(obj, kind, is_managed=category == "managed"),
        approvals=approvals_of(obj, resource, commands, is_parent=is_parent),
        values=[] if category == DEFINITION else _values(obj),
    )


def category_of(resource: Resource) -> str:
    return next(iter(RECONCILED.intersection(resource.categories)), "other")


def _values(obj: Obj) -> list[tuple[str, str]]:
    """Each text once, under the first field that has it. So a text under `status` is one that the spec lacks."""
    fields: dict[str, str] = {}
    for section in ("spec", "status"):
        found = {text: path for path, text in reversed(list(_texts(obj.get(section), section)))}
        new = [(text, path) for text, path in reversed(found.items()) if text not in fields]
        # The top-level fields come first, since that is where a resource's IDs are.
        fields.update(sorted(new, key=lambda each: each[1].count("."))[:_MOST_VALUES])
    said = (
        (str(each.get("type")), ": ".join(str(each[key]) for key in ("reason", "message") if each.get(key)))
        for each in conditions_of(obj)
    )
    return [*((path, text) for text, path in fields.items()), *said]


def _texts(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            if key not in _NOT_SEARCHED:
                yield from _texts(item, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts(item, f"{path}[{index}]")
    elif isinstance(value, str) and value and value != HIDDEN:
        yield path, value[:_LONGEST_VALUE]
