"""What to do about a field that a kind does not have. Mostly it is misspelt, or indented to the wrong level."""

from collections.abc import Iterator, Sequence

from sailplane.api.objects import Obj, dig
from sailplane.formats.fieldpath import Segment, format_path
from sailplane.formats.text import did_you_mean

# These have fields such as `name`, or repeat `forProvider`, so a match in them says nothing.
_NO_HOME = ("Ref", "Selector", "initProvider", "status")


def unknown_field(path: Sequence[Segment], root: Obj) -> str:
    """The message for the field at `path` of an object whose schema is `root`."""
    return f"{format_path(path)} is not a field of this kind.{_cure(tuple(path), root)}"


def _cure(path: tuple[Segment, ...], root: Obj) -> str:
    name, siblings = str(path[-1]), _fields_at(path[:-1], root)
    if path == ("spec", "deletionPolicy") and "managementPolicies" in siblings:
        return (
            " Remove it: to keep the resource of a namespaced kind, set spec.managementPolicies to "
            "[Observe, Create, Update, LateInitialize]."
        )
    if name.lower() not in map(str.lower, siblings) and (home := next(_homes(path, root), None)):
        return f" Move it to {format_path((*home, name))}."
    return did_you_mean(name, siblings) or " Remove it."


def _homes(path: tuple[Segment, ...], root: Obj) -> Iterator[tuple[Segment, ...]]:
    """The places one level further in or out that have a field of this name."""
    *parent, name = path
    inner = [(*parent, each) for each in _fields_at(parent, root) if not each.endswith(_NO_HOME)]
    outer = [tuple(parent[: -2 if isinstance(parent[-1], int) else -1])] if len(parent) > 1 else []
    return (each for each in (*outer, *inner) if name in _fields_at(each, root))


def _fields_at(path: Sequence[Segment], schema: Obj) -> list[str]:
    for step in path:
        inner = dig(schema, "items") if isinstance(step, int) else dig(schema, "properties", step)
        schema = inner or dig(schema, "additionalProperties")
    return list(dig(schema, "properties") or ())
