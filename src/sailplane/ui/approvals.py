"""Finds the approvals that an object waits for. Its conditions are the only place where a controller names them."""

import re

import msgspec

from sailplane.api.conditions import conditions_of
from sailplane.api.objects import Obj, Ref, Resource, annotations_of, is_deleting
from sailplane.api.safety.destruction import APPROVE_DELETION, APPROVE_REPLACEMENT
from sailplane.composition.composites.removal.holds import APPROVE_CREATION
from sailplane.composition.composites.removal.kcl_upgrade import APPROVE_RESULTS
from sailplane.managed.annotations import ADOPT
from sailplane.ui.commands import Commands

_OBJECT = r"[A-Z]\w* [\w./-]*\w"
_REQUEST = re.compile(
    r'set the annotation (?P<annotation>sailplane\.dev/(?:approve-[a-z-]+|adopt))(?:=|: ")(?P<value>[\w-]+)'
    rf"(?: on (?:this object or on )?(?:the )?(?P<places>{_OBJECT}(?: or {_OBJECT})?))?"
)
_TITLES = {
    APPROVE_DELETION: "Deletion",
    APPROVE_REPLACEMENT: "Replacement",
    APPROVE_CREATION: "Creation",
    ADOPT: "Adoption",
}


class Approval(msgspec.Struct):
    title: str
    annotation: str
    value: str
    message: str
    """The part of the condition that asks for it, which says what is at stake."""
    command: str


def approvals_of(obj: Obj, resource: Resource, commands: Commands, *, is_parent: bool) -> list[Approval]:
    """The approvals that belong on this object.

    An XR or a claim `is_parent`, and repeats errors from beneath. A request that names no object is then not its own.
    """
    ref, found = Ref.of(obj), {}
    # An object that goes with its CRD names only that.
    own_names = {str(ref), f"CRD {resource.plural}.{resource.gvk.group}"}
    messages = (str(each.get("message") or "") for each in conditions_of(obj))
    for message, line in ((whole, part) for whole in messages for part in whole.splitlines()):
        for request in _REQUEST.finditer(line):
            annotation, value, places = request.group("annotation", "value", "places")
            is_own = not own_names.isdisjoint(places.split(" or ")) if places else not is_parent
            # Someone has refused the adoption, so it waits for nobody.
            is_answered = annotation == ADOPT and ADOPT in annotations_of(obj)
            if is_own and not is_answered:
                command = commands.annotate(ref, annotation, value)
                # The new results of KCL are listed on the lines before the request.
                stake = message if annotation == APPROVE_RESULTS else line
                title = _title(annotation, deletes=is_parent or is_deleting(obj))
                found[command] = Approval(title, annotation, value, stake, command)
    return list(found.values())


def _title(annotation: str, *, deletes: bool) -> str:
    """The annotation for deletions also approves an edit that loses data, such as one that drops a field."""
    return _TITLES.get(annotation, "A change") if deletes or annotation != APPROVE_DELETION else "An edit"
