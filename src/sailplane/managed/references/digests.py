"""Digests that reveal whether a reference, a selector or a target has changed since it was resolved."""

from collections.abc import Sequence

from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.managed.annotations import CREATE_SUCCEEDED, external_name_of
from sailplane.managed.fields.record import digest


def ref_digest(refs: Sequence[Obj]) -> str:
    """A digest of the references' names. Their policies and order are left out, as those do not change the targets."""
    return digest(sorted(str(dig(ref, "name")) for ref in refs)) if refs else ""


def selector_digest(selector: Obj | None) -> str:
    if selector is None:
        return ""
    return digest([selector.get("matchLabels") or {}, bool(selector.get("matchControllerRef"))])


def incarnations(targets: Sequence[Obj]) -> str:
    """A digest that changes when a target's resource is recreated, but not when its object is restored."""
    return digest(
        sorted((external_name_of(each), annotations_of(each).get(CREATE_SUCCEEDED, "")) for each in targets)
    )


def created_at(obj: Obj) -> str:
    """The creation timestamp. All have the same format, so they can be compared as strings."""
    return str(dig(obj, "metadata", "creationTimestamp") or "")
