"""What tells one resource from all others of its type, and from an earlier one of the same name."""

import re
from collections.abc import Collection

from sailplane.clock import parse_timestamp
from sailplane.terraform.catalog.rows import Row
from sailplane.terraform.ids import IdScheme
from sailplane.terraform.plugin.schema import Block
from sailplane.terraform.plugin.values import Values

_UNIQUE_ID = re.compile(r"unique_id|uuid|\w+_uuid")
_CREATION_TIME = re.compile(r"creat(e|ed|ion)(_(at|date|time|timestamp))?|date_created")
# A resource with one of these attributes reports when its current version was created, which an update moves.
_VERSIONS = ("document_version", "latest_version", "revision", "checksum")


def required_strings(block: Block) -> list[str]:
    attributes = sorted(block.attributes.items())
    return [
        name for name, each in attributes if each.required and not each.sensitive and each.type == "string"
    ]


def identity_of(
    row: Row, block: Block, values: Values, full_id: str, immutable: Collection[str], ids: IdScheme
) -> str:
    """`full_id` is the ID that imports the resource, or else its external name.

    Some IDs are unique only within a parent, which is then among the required attributes that are `immutable`.
    """
    if row.naming.identity:
        own = [values.get(name) or None for name in row.naming.identity]
        return f"{row.terraform_type} {ids.location(values)} {own}"
    if global_id := ids.global_id(block, values):
        return f"{row.terraform_type} {ids.canonical(global_id)}"
    parents = [values.get(name) for name in required_strings(block) if name in immutable]
    return f"{row.terraform_type} {ids.location(values)} {full_id} {parents}"


def former_identity_of(row: Row, block: Block, values: Values, external_name: str, ids: IdScheme) -> str:
    """The identity that format 1 stored. It changed with each required attribute, such as a policy's text."""
    if global_id := ids.global_id(block, values):
        return f"{row.terraform_type} {ids.canonical(global_id)}"
    attributes = sorted(block.attributes.items())
    required = [values.get(name) for name, each in attributes if each.required and not each.sensitive]
    texts = [each for each in required if isinstance(each, str)]
    return f"{row.terraform_type} {ids.location(values)} {external_name} {texts}"


def is_recreated(earlier: Values, now: Values, block: Block, ids: IdScheme) -> bool:
    """Whether two states of one name differ in something that the cloud gives a resource once, at its creation."""
    is_versioned = any(name in block.attributes and block.attributes[name].computed for name in _VERSIONS)
    for name, attribute in block.attributes.items():
        before, after = earlier.get(name), now.get(name)
        if attribute.optional or attribute.required or not (before and after) or before == after:
            continue
        if _UNIQUE_ID.fullmatch(name) or name in ids.serial_attributes:
            return True
        if _CREATION_TIME.fullmatch(name) and not is_versioned and _times_differ(str(before), str(after)):
            return True
    return False


def _times_differ(one: str, other: str) -> bool:
    """Another version of the plugin may have written the same moment in another form, or without its fraction."""
    first, second = parse_timestamp(one), parse_timestamp(other)
    return first is not None and second is not None and abs((first - second).total_seconds()) >= 1
