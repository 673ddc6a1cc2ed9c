"""The ways in which a program's objects can change the desired state."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sailplane.api.objects import Obj, clone, dig
from sailplane.builtin.functions.inputs import Section
from sailplane.builtin.functions.response_builder import (
    ResponseBuilder,
    describe,
    is_for_claim,
    section_of,
    take_annotation,
    with_readiness,
)
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.pipeline.contract import Item, Severity, StepResult

_READY = "krm.kcl.dev/ready"
_NAME = "krm.kcl.dev/composition-resource-name"
_SPECIAL = "meta.krm.kcl.dev/v1alpha1"


def _entries(section: Section, key: str) -> list[Section]:
    given = section.get(key, list, [])
    if None in given:
        section.warn(key, "has an item that is None. It is ignored.")
    return replace(section, fields={key: [each for each in given if each is not None]}).sections(key)


def _add_conditions(builder: ResponseBuilder, section: Section) -> None:
    for entry in _entries(section, "conditions"):
        condition = entry.child("condition")
        is_set = any(each.condition.type == condition.text("type") for each in builder.conditions)
        if entry.get("force", bool, False) or not is_set:
            builder.add_condition(condition, entry)


def _add_events(builder: ResponseBuilder, section: Section) -> None:
    for entry in _entries(section, "events"):
        event = entry.child("event")
        severity = Severity(event.choice("type", ("Normal", "Warning"), "Normal"))
        message, reason = event.get("message", str, ""), event.get("reason", str, "")
        builder.results.append(StepResult(severity, message, reason, is_for_claim(entry)))


_SPECIAL_KINDS = {
    "CompositeConnectionDetails": ResponseBuilder.add_connection_details,
    "Context": ResponseBuilder.add_context,
    "Conditions": _add_conditions,
    "Events": _add_events,
    "ExtraResources": lambda builder, section: builder.add_requirements(
        section, "matchName", "matchNamespace"
    ),
    "RequiredResources": lambda builder, section: builder.add_requirements(section, "name", "namespace"),
}


def _default(builder: ResponseBuilder, objects: list[Obj]) -> None:
    composed = []
    for obj in objects:
        if builder.is_of_composite_kind(obj):
            builder.add_status(obj)
        elif obj.get("apiVersion") == _SPECIAL:
            builder.add_special(obj, _SPECIAL_KINDS)
        else:
            composed.append(obj)
    for name, obj in _by_name(composed).items():
        builder.resources[name] = _with_readiness(Item(obj))


def _resources(builder: ResponseBuilder, objects: list[Obj]) -> None:
    for name, obj in _by_name(objects).items():
        earlier = clone(builder.resources[name].resource) if name in builder.resources else {}
        builder.resources[name] = _with_readiness(Item(earlier | obj))


def _patch(builder: ResponseBuilder, objects: list[Obj]) -> None:
    for obj in objects:
        if (name := _take_name(obj)) not in builder.resources:
            known = some_of(builder.resources) or "none"
            raise SailplaneError(f"it patches {name}, which is not a desired resource. There are: {known}")
        obj.get("metadata", {}).pop("name", None)
        changes = {key: value for key, value in obj.items() if key not in ("apiVersion", "kind")}
        item = builder.resources[name]
        patched = replace(item, resource=_overlaid(clone(item.resource), changes))
        builder.resources[name] = _with_readiness(patched)


def _composite(builder: ResponseBuilder, objects: list[Obj]) -> None:
    for obj in objects:
        builder.composite.resource = _overlaid(builder.composite.resource, obj)


TARGETS: dict[str, Callable[[ResponseBuilder, list[Obj]], None]] = {
    "Default": _default,
    "Resources": _resources,
    "PatchDesired": _patch,
    "PatchResources": _patch,
    "XR": _composite,
}


@contextmanager
def _keeping_annotations(obj: Obj) -> Iterator[None]:
    """A later step still finds the map when its last annotation has been taken, and finds "" in place of None."""
    annotations = dig(obj, "metadata", "annotations")
    yield
    if isinstance(annotations, dict):
        obj["metadata"]["annotations"] = {
            key: "" if text is None else text for key, text in annotations.items()
        }


def _with_readiness(item: Item) -> Item:
    with _keeping_annotations(item.resource):
        return with_readiness(item, _READY)


def _take_name(obj: Obj) -> str:
    with _keeping_annotations(obj):
        name = take_annotation(obj, _NAME)
    return section_of(obj).child("metadata").get("name", str, "") if name is None else name


def _by_name(objects: list[Obj]) -> dict[str, Obj]:
    named: dict[str, Obj] = {}
    for obj in objects:
        name = _take_name(obj)
        if (first := named.setdefault(name, obj)) is not obj:
            raise SailplaneError(
                f'{describe(first)} and {describe(obj)} are both called "{name}" within the '
                f"Composition. Give each a different annotation {_NAME}"
            )
    return named


def _overlaid(base: Any, over: Any) -> Any:
    """Copy each scalar of `over` into `base`. So lists merge by position, and empty maps and lists add nothing."""
    if isinstance(over, dict):
        base = base if isinstance(base, dict) else {}
        return base | {key: _overlaid(base.get(key), item) for key, item in over.items() if _has_values(item)}
    if isinstance(over, list):
        base = base if isinstance(base, list) else []
        padded = base + [None] * (len(over) - len(base))
        return [*map(_overlaid, padded, over), *padded[len(over) :]]
    return over


def _has_values(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_values, value.values()))
    return any(map(_has_values, value)) if isinstance(value, list) else True
