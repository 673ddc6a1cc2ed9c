"""Finds the approvals that an object waits for. Its conditions are the only place where a controller names them."""

import re

import msgspec

from sailplane.api.conditions import conditions_of
from sailplane.api.objects import Obj, Ref
from sailplane.ui.commands import Commands

_OBJECT = r"[A-Z]\w* [\w./-]*\w"
_REQUEST = re.compile(
    r'set the annotation (?P<annotation>sailplane\.dev/(?:approve-[a-z-]+|adopt))(?:=|: ")(?P<value>[\w-]+)'
    rf"(?: on (?:the )?(?P<places>{_OBJECT}(?: or {_OBJECT})?))?"
)


class Approval(msgspec.Struct):
    annotation: str
    value: str
    message: str
    """The line of the condition that asks for it, which says what is at stake."""
    command: str


def approvals_of(obj: Obj, commands: Commands, *, repeats_errors: bool) -> list[Approval]:
    """The approvals that belong on this object.

    An XR or a claim `repeats_errors` from beneath. A request that names no object is then not its own.
    """
    ref, found = Ref.of(obj), {}
    lines = (line for each in conditions_of(obj) for line in str(each.get("message") or "").splitlines())
    for line in lines:
        for request in _REQUEST.finditer(line):
            annotation, value, places = request.group("annotation", "value", "places")
            if str(ref) in places.split(" or ") if places else not repeats_errors:
                command = commands.annotate(ref, annotation, value)
                found[command] = Approval(annotation, value, line, command)
    return list(found.values())
