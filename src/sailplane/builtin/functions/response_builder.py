"""Builds a response out of the objects that a template or a KCL program has written."""

import binascii
from base64 import b64decode
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from sailplane.api.conditions import READY, SYNCED, Condition
from sailplane.api.objects import GVK, Obj, dig
from sailplane.builtin.functions.inputs import Section, with_warnings
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import describe_type
from sailplane.formats.patches import merged
from sailplane.pipeline.contract import (
    Item,
    Request,
    Requirements,
    Response,
    Selector,
    State,
    StepCondition,
    StepResult,
)

READINESS = {"True": True, "False": False, "Unspecified": None}
_RESERVED_CONDITIONS = (READY, SYNCED, "Healthy")


class ResponseBuilder:
    def __init__(self, request: Request) -> None:
        self._xr = request.observed.composite.resource
        self.composite = replace(request.desired.composite)
        self.resources = dict(request.desired.resources)
        self.context: Obj = dict(request.context)
        self.conditions: list[StepCondition] = []
        self.results: list[StepResult] = []
        self.warnings: list[str] = []
        self._selectors: dict[str, Selector] = {}

    def response(self, ttl: float | None) -> Response:
        desired = State(self.composite, self.resources)
        requirements = Requirements(self._selectors)
        response = Response(desired, self.context, self.results, self.conditions, requirements, ttl=ttl)
        return with_warnings(response, self.warnings)

    def is_of_composite_kind(self, obj: Obj) -> bool:
        return bool(self._xr) and all(obj.get(key) == self._xr.get(key) for key in ("apiVersion", "kind"))

    def add_status(self, obj: Obj) -> None:
        if status := section_of(obj).get("status", dict, {}):
            self.composite.resource = merged(self.composite.resource, {"status": status})

    def add_special(
        self, obj: Obj, kinds: Mapping[str, Callable[["ResponseBuilder", Section], None]]
    ) -> None:
        section = replace(section_of(obj), warnings=self.warnings)
        kinds[section.choice("kind", kinds)](self, section)

    def add_connection_details(self, section: Section) -> None:
        """Add the details that are base64. Upstream publishes the others empty or cut short, and so useless."""
        details = dict(self.composite.connection_details)
        with section.tolerating("No detail is published from it."):
            data = section.child("data")
            for key in data.fields:
                with data.tolerating("It is not published."):
                    details[key] = _decoded(data, key)
        self.composite.connection_details = details

    def add_context(self, section: Section) -> None:
        self.context = merged(self.context, section.get("data", dict, {}))

    def add_condition(self, condition: Section, target: Section) -> None:
        if not (name := condition.get("type", str, "")):
            condition.warn("type", "is missing, so the condition is ignored")
            return
        if name in _RESERVED_CONDITIONS:
            raise condition.error("type", f"cannot be {name}, which the controller sets. Choose another")
        status = {"True": True, "False": False}.get(condition.get("status", str, ""))
        reason, message = condition.get("reason", str, ""), condition.get("message", str, "")
        self.conditions.append(StepCondition(Condition(name, status, reason, message), is_for_claim(target)))

    def add_requirements(self, section: Section, name_field: str, namespace_field: str) -> None:
        requirements = section.child("requirements")
        for key in requirements.fields:
            if key in self._selectors:
                problem = "is required twice. Give each requirement a name of its own"
                # Upstream notices the repetition only of a requirement that has no namespace.
                if not self._selectors[key].namespace:
                    raise requirements.error(key, problem)
                requirements.warn(key, f"{problem}, since only the last counts")
            wanted = requirements.child(key)
            labels = wanted.child("matchLabels")
            self._selectors[key] = Selector(
                GVK.parse(wanted.text("apiVersion"), wanted.text("kind")),
                wanted.get(name_field, str, "") or None,
                {label: labels.get(label, str, "") for label in labels.fields},
                wanted.get(namespace_field, str, "") or None,
            )


def is_for_claim(section: Section) -> bool:
    return section.fields.get("target") == "CompositeAndClaim"


def section_of(obj: Obj) -> Section:
    return Section(obj, describe(obj), role="output")


def describe(obj: Obj) -> str:
    return " ".join(
        str(part) for part in (obj.get("kind") or "an object", dig(obj, "metadata", "name")) if part
    )


def checked(obj: Any) -> Obj:
    if not isinstance(obj, dict):
        raise SailplaneError(f"it writes {describe_type(obj)} where an object is expected")
    return obj


def take_annotation(obj: Obj, key: str) -> str | None:
    """Remove an annotation from `obj` in place, and return its value."""
    annotations = dig(obj, "metadata", "annotations")
    if not isinstance(annotations, dict) or key not in annotations:
        return None
    if not isinstance(value := annotations[key], str):
        value = section_of(obj).child("metadata").child("annotations").get(key, str, "")
    del annotations[key]
    if not annotations:
        del obj["metadata"]["annotations"]
    return value


def with_readiness(item: Item, annotation: str) -> Item:
    """Set the item's readiness from an annotation, which is removed from its resource in place."""
    value = take_annotation(item.resource, annotation)
    if value is None:
        return item
    if value not in READINESS:
        raise SailplaneError(
            f"{describe(item.resource)}: the annotation {annotation} must be True, False or Unspecified"
        )
    return Item(item.resource, item.connection_details, READINESS[value])


def _decoded(data: Section, key: str) -> bytes:
    if data.fields[key] in (None, "<no value>", "<nil>"):
        raise data.error(key, "has no value yet")
    try:
        return b64decode("".join(data.get(key, str).split()), validate=True)
    except (binascii.Error, ValueError):
        raise data.error(key, "is not base64. Encode it") from None
