"""Keeps the mask that a status shows for a credential from being copied over the credential itself."""

from sailplane.api.objects import Obj, dig
from sailplane.api.policies import Policies
from sailplane.api.redaction import HAS_MASK, WITHHELD, secrets_in_objects
from sailplane.errors import SailplaneError
from sailplane.formats.fieldpath import format_path
from sailplane.managed.parameters import masked_paths


def refuse_masks_in_resource(obj: Obj) -> None:
    # This runs for each resource in each pass, and a search of the text is much faster than a walk.
    place = next(map(format_path, masked_paths(obj)), "") if WITHHELD in repr(obj) else ""
    if any(WITHHELD.encode() in each for each in secrets_in_objects([obj]) if isinstance(each, bytes)):
        place = "data"
    # An imported manifest has masks too, which do no harm while it only observes.
    if place and not (dig(obj, "spec", "forProvider") and Policies.of(obj).only_observes):
        raise SailplaneError(f"its {place} {HAS_MASK}")
