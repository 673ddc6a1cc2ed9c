"""Builds condition messages that carry a composed resource's error up to its XR and its claim.

Such a message is a heading and then one line for each cause, the most informative first. A parent repeats only the
first line, so the deepest error reaches the top intact, prefixed with the path that leads to it.
"""

import re
from collections.abc import Mapping

from sailplane.api.conditions import NOT_THERE_YET, READY, SYNCED, find_condition
from sailplane.api.objects import Obj, Ref
from sailplane.formats.text import some_of

NAMED = 3
"""How many causes a message spells out."""
_MAX_CAUSE = 2400
_HEADING = re.compile(
    r"(Unready resources|Unsynced resources|Waiting for composed resources to be deleted): .*\n(.+)"
)
_PROGRESS = re.compile(rf"(^|: )(Waiting |Deletion waits |Unready resources: )|{NOT_THERE_YET}")


def root_cause(obj: Obj, types: tuple[str, ...] = (SYNCED, READY, "Available")) -> str:
    """The most informative problem in the object's conditions, as `<object>: <message>`, or "" if there is none."""
    said = []
    for type_ in types:
        condition = find_condition(obj, type_) or {}
        message = str(condition.get("message") or "")
        nested = _HEADING.match(message)
        if nested or (message and condition.get("status") == "False"):
            said.append(" ".join((nested[2] if nested else message).split()))
    return f"{Ref.of(obj)}: {min(said, key=_rank)}" if said else ""


def headline(message: str) -> str:
    """One line of a message. A heading only lists names, so its first cause takes their place."""
    nested = _HEADING.match(message)
    return f"{nested[1]}: {nested[2]}" if nested else message.partition("\n")[0]


def explain(heading: str, causes: Mapping[str, str]) -> str:
    names = sorted(causes, key=lambda name: (_rank(causes[name]), name))
    lines = [
        f"{name}: {' '.join(causes[name].split())[:_MAX_CAUSE]}" for name in names[:NAMED] if causes[name]
    ]
    return "\n".join([f"{heading}: {some_of(names)}", *lines])


def is_error(cause: str) -> bool:
    """Whether a cause reports more than that something waits."""
    return bool(cause) and not _PROGRESS.search(cause)


def _rank(cause: str) -> int:
    """Sort errors first, then messages about waiting, then empty ones."""
    return 0 if is_error(cause) else 1 if cause else 2
