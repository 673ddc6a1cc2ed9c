"""Builds the first `FieldRecord` of an object that Crossplane, or an older Sailplane without such records, managed.

The first record causes no write to the cloud: no field counts as removed, and no reference as edited. A value is the
user's unless managedFields or the older Sailplane's annotations show that a controller wrote it.
"""

import msgspec
from msgspec.structs import replace

from sailplane.api.objects import Obj, annotations_of, clone, finalizers_of
from sailplane.formats import fieldpath
from sailplane.managed.annotations import FIELDS, FINALIZER, annotated
from sailplane.managed.contract import ManagedKind
from sailplane.managed.fields.owners import FieldOwners
from sailplane.managed.fields.paths import blocks_at, fields_in, listed
from sailplane.managed.fields.record import FieldRecord, Resolved, digest
from sailplane.managed.parameters import SECTIONS, parameters_of
from sailplane.managed.references import in_lists
from sailplane.managed.references.digests import ref_digest, selector_digest

_RESOLVED, _LATE_IDS = "sailplane.dev/resolved", "sailplane.dev/late-initialized-ids"


def lacks_record(obj: Obj) -> bool:
    annotations = annotations_of(obj)
    return FIELDS not in annotations and (FINALIZER in finalizers_of(obj) or _RESOLVED in annotations)


def inherited(obj: Obj, kind: ManagedKind, owners: FieldOwners) -> Obj:
    obj = clone(obj)
    resolved, late_ids = _resolved(obj, kind, owners), _digests(obj, _LATE_IDS)
    # A controller that resolved a value in a list owns the whole list in managedFields, though the user wrote it.
    with_references = {
        each.parent[: each.parent.index("*")]
        for each in kind.references
        if "*" in each.parent
        for _, block in blocks_at(parameters_of(obj), each.parent)
        if block.get(each.ref_field) or block.get(each.selector_field) is not None
    }
    filled = {
        name: digest(value)
        for path, value in fields_in(parameters_of(obj), kind).items()
        if f"spec.forProvider.{(name := '.'.join(path))}" not in resolved and path not in with_references
        if owners.is_controllers(("spec", "forProvider", *path)) or late_ids.get(name) == digest(value)
    }
    record = FieldRecord(filled=filled, resolved=resolved, is_inherited=True)
    return record.onto(annotated(obj, {_RESOLVED: None, _LATE_IDS: None}))


def _resolved(obj: Obj, kind: ManagedKind, owners: FieldOwners) -> dict[str, Resolved]:
    """The record's entries for values that came from references. Values in list items are also removed from `obj`."""
    noted, found = _digests(obj, _RESOLVED), {}
    for section in SECTIONS:
        for reference in kind.references:
            is_in_list = "*" in reference.parent
            for at, block in blocks_at(parameters_of(obj, section), reference.parent, f"spec.{section}"):
                path, value = f"{at}.{reference.value_field}", block.get(reference.value_field)
                refs, selector = listed(block.get(reference.ref_field)), block.get(reference.selector_field)
                # A list has one field manager, so managedFields cannot tell who wrote one value in it.
                is_by_controller = not is_in_list and owners.is_controllers(fieldpath.parse(path))
                is_resolved = is_by_controller or noted.get(path) == digest(value)
                if not (value and (refs or selector is not None) and is_resolved):
                    continue
                is_selected = selector is not None and (
                    is_in_list or owners.is_controllers(fieldpath.parse(f"{at}.{reference.ref_field}"))
                )
                entry = Resolved(
                    digest(value), ref_digest(refs), selector_digest(selector), is_selected=is_selected
                )
                if is_in_list:
                    written = dict(block)
                    del block[reference.value_field]
                    if is_selected:
                        block.pop(reference.ref_field, None)
                    path = in_lists.key_of(section, reference, block)
                    entry = replace(entry, in_list=in_lists.added_fields(reference, block, written))
                found[path] = entry
    return found


def _digests(obj: Obj, annotation: str) -> dict[str, str]:
    try:
        return msgspec.json.decode(annotations_of(obj).get(annotation, "{}"), type=dict[str, str])
    except msgspec.DecodeError:
        return {}
