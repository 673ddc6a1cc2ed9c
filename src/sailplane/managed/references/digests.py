"""What has happened to a reference since it gave its field a value, as pure functions."""

from collections.abc import Sequence

from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.managed.annotations import CREATE_SUCCEEDED, external_name_of
from sailplane.managed.fields.record import digest


def ref_digest(refs: Sequence[Obj]) -> str:
    """An edit of a policy, or of the order, leads to the same targets and so does not count."""
    return digest(sorted(str(dig(ref, "name")) for ref in refs)) if refs else ""


def selector_digest(selector: Obj | None) -> str:
    if selector is None:
        return ""
    return digest([selector.get("matchLabels") or {}, bool(selector.get("matchControllerRef"))])


def incarnations(targets: Sequence[Obj]) -> str:
    """It changes when a target's resource is created again, and not when its object is restored from a backup."""
    return digest(
        sorted((external_name_of(each), annotations_of(each).get(CREATE_SUCCEEDED, "")) for each in targets)
    )


def created_at(obj: Obj) -> str:
    """The times are whole seconds in one format, so that they compare as text."""
    return str(dig(obj, "metadata", "creationTimestamp") or "")
