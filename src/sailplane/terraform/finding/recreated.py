"""Whether a resource is a later one that merely has the name of the one that an object's status describes."""

from datetime import datetime, timedelta

from sailplane.api.conditions import READY, find_condition
from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.clock import parse_timestamp
from sailplane.managed.annotations import CREATE_SUCCEEDED
from sailplane.managed.contract import Desired, OwnerTagState
from sailplane.terraform.catalog.external_names import name_in
from sailplane.terraform.finding.identity import is_recreated
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.plugin.values import Values

_TAGGED_AS_OURS = (OwnerTagState.OWN, OwnerTagState.SAME_NAME)


async def is_successor(lookup: Lookup, desired: Desired, found: Values) -> bool:
    cloud, earlier = lookup.cloud, lookup.status_of(desired)
    owner_tag = cloud.owner_tag(desired, found)
    # A status that is left from another external name says nothing of this one.
    if (
        not earlier
        or owner_tag is OwnerTagState.OWN
        or not await _is_of_this_name(lookup, desired, earlier, found)
    ):
        return False
    earlier_tag = cloud.owner_tag(desired, earlier)
    if is_recreated(earlier, found, lookup.schema.block, cloud.ids) or (
        earlier_tag is OwnerTagState.OWN and cloud.owner_uid(found)
    ):
        return True
    if earlier_tag not in _TAGGED_AS_OURS or owner_tag in _TAGGED_AS_OURS or not lookup.row.holds_data:
        return False
    # The resource has lost all our tags at once. With data at stake, that is drift only if its age proves it.
    created, known_since = await cloud.created_at(found), _known_since(desired.obj)
    return created is None or known_since is None or created >= known_since + timedelta(seconds=1)


async def _is_of_this_name(lookup: Lookup, desired: Desired, earlier: Values, found: Values) -> bool:
    naming = lookup.row.naming
    if naming.argument and not name_in(earlier, naming):
        return earlier.get("id") == found.get("id")
    return await lookup.is_asked_for(desired.external_name, earlier)


def _known_since(obj: Obj) -> datetime | None:
    """A moment at which the object's resource existed already, rounded down to a whole second."""
    texts = annotations_of(obj).get(CREATE_SUCCEEDED), dig(find_condition(obj, READY), "lastTransitionTime")
    return max(filter(None, map(parse_timestamp, texts)), default=None)
