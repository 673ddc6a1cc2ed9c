"""Resolved values inside list items. They are stored in the `FieldRecord`, and not in the spec.

Server-side apply gives a list one owner. Writing a value into an item would take the whole list from its applier, who
could then no longer remove the list, and whose next apply would wipe the value.
"""

from sailplane.api.objects import Obj, annotations_of, clone, dig
from sailplane.managed.annotations import FIELDS
from sailplane.managed.contract import Reference
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.managed.fields.record import FieldRecord, InList
from sailplane.managed.references.digests import ref_digest, selector_digest


def item_digest(block: Obj, ref_field: str, selector_field: str) -> str:
    """A digest of the item's reference or selector. It identifies the item at any position in the list."""
    return ref_digest(listed(block.get(ref_field) or None)) or selector_digest(block.get(selector_field))


def key_of(section: str, reference: Reference, block: Obj) -> str:
    path = ".".join(("spec", section, *reference.parent, reference.value_field))
    return f"{path}#{item_digest(block, reference.ref_field, reference.selector_field)}"


def added_fields(reference: Reference, given: Obj, resolved: Obj) -> InList:
    """The fields that resolving has added to an item."""
    names = (reference.value_field, reference.ref_field)
    fields = {name: resolved[name] for name in names if resolved.get(name) and not given.get(name)}
    return InList(reference.ref_field, reference.selector_field, fields)


def with_resolved(obj: Obj, section: str) -> Obj:
    """The parameters of one section with the recorded values filled in. A value that the user wrote wins."""
    parameters: Obj = dig(obj, "spec", section) or {}
    if '"inList"' not in annotations_of(obj).get(FIELDS, ""):
        return parameters
    parameters = clone(parameters)
    entries = {key: each.in_list for key, each in FieldRecord.of(obj).resolved.items() if each.in_list}
    sites = {(key.partition("#")[0], each.ref_field, each.selector_field) for key, each in entries.items()}
    for path, ref_field, selector_field in sites:
        steps = tuple(path.split("."))
        for _, block in blocks_at(parameters, steps[2:-1]) if steps[1:2] == (section,) else ():
            entry = entries.get(f"{path}#{item_digest(block, ref_field, selector_field)}")
            if entry and not block.get(steps[-1]):
                block.update(entry.fields)
    return parameters
