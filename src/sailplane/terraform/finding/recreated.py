"""Detects that the resource in an object's status was deleted, and another was created under the same name."""

import re
from datetime import datetime, timedelta

from sailplane.api.conditions import READY, find_condition
from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.clock import parse_timestamp
from sailplane.managed.annotations import CREATE_SUCCEEDED
from sailplane.managed.contract import Desired, OwnerTagState
from sailplane.terraform.catalog.external_names import name_in
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.plugin.values import Values

_TAGGED_AS_OURS = (OwnerTagState.OWN, OwnerTagState.SAME_NAME)
_UNIQUE_ID = re.compile(r"unique_id|uuid|\w+_uuid")
_CREATION_TIME = re.compile(r"creat(e|ed|ion)(_(at|date|time|timestamp))?|date_created")
# If a resource has one of these attributes, its creation time is that of its latest version, and changes on update.
_VERSIONS = ("document_version", "latest_version", "revision", "checksum")


async def is_successor(lookup: Lookup, desired: Desired, found: Values) -> bool:
    cloud, earlier = lookup.cloud, lookup.status_of(desired)
    owner_tag = cloud.owner_tag(desired, found)
    if not earlier or owner_tag is OwnerTagState.OWN:
        return False
    if not await _is_of_this_name(lookup, desired, earlier, found):
        return False
    earlier_tag = cloud.owner_tag(desired, earlier)
    has_new_owner = earlier_tag is OwnerTagState.OWN and cloud.owner_uid(found)
    if has_new_owner or _creation_differs(lookup, earlier, found):
        return True
    if earlier_tag not in _TAGGED_AS_OURS or owner_tag in _TAGGED_AS_OURS or not lookup.row.holds_data:
        return False
    # The resource holds data and has lost its owner tags. It is still ours only if its creation time proves it.
    created, known_since = await cloud.created_at(found), _known_since(desired.obj)
    return created is None or known_since is None or created >= known_since + timedelta(seconds=1)


async def _is_of_this_name(lookup: Lookup, desired: Desired, earlier: Values, found: Values) -> bool:
    """Whether the status `earlier` belongs to the current external name, and is not left over from a previous one."""
    naming = lookup.row.naming
    if naming.argument and not name_in(earlier, naming):
        return earlier.get("id") == found.get("id")
    return await lookup.is_asked_for(desired.external_name, earlier)


def _creation_differs(lookup: Lookup, earlier: Values, now: Values) -> bool:
    """Whether two states differ in a value that the cloud gives a resource only once, when it is created."""
    attributes = lookup.schema.block.attributes
    is_versioned = any(name in attributes and attributes[name].computed for name in _VERSIONS)
    for name, attribute in attributes.items():
        before, after = earlier.get(name), now.get(name)
        if attribute.optional or attribute.required or not (before and after) or before == after:
            continue
        if _UNIQUE_ID.fullmatch(name) or name in lookup.cloud.ids.serial_attributes:
            return True
        if _CREATION_TIME.fullmatch(name) and not is_versioned:
            # Another version of the plugin may write the same time in another form, or without its fraction.
            first, second = parse_timestamp(str(before)), parse_timestamp(str(after))
            if first and second and abs(first - second) >= timedelta(seconds=1):
                return True
    return False


def _known_since(obj: Obj) -> datetime | None:
    """A moment at which the object's resource existed already, rounded down to a whole second."""
    texts = annotations_of(obj).get(CREATE_SUCCEEDED), dig(find_condition(obj, READY), "lastTransitionTime")
    return max(filter(None, map(parse_timestamp, texts)), default=None)
