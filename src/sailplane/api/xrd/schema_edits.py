"""Which stored values an edit of an XRD's schema would prune, and whether that edit is allowed.

The API server prunes from every object what the schema of its CRD does not declare. The pipeline then runs without
the value, and the next write loses it for good.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sailplane.api.composites import storage_gvk, storage_version
from sailplane.api.objects import Obj, Ref, dig, name_of, served_versions, uid_of
from sailplane.api.reads import Reader
from sailplane.api.safety.cascades import MOST_NAMED, crds_under, is_deletion_requested, objects_of
from sailplane.api.safety.destruction import (
    Approval,
    Cause,
    Destruction,
    Ground,
    Objection,
    approvals_on,
    objection,
    token,
)
from sailplane.api.schemas import structural
from sailplane.api.xrd.crds import claim_crd, composite_crd, with_stores
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of


@dataclass(frozen=True, slots=True)
class Loss:
    obj: Obj
    fields: Sequence[str]

    def __str__(self) -> str:
        return f"{Ref.of(self.obj)} ({some_of(self.fields, MOST_NAMED)})"


def pruned_fields(obj: Obj, schema: Obj) -> set[str]:
    return {path.removeprefix(".") for path in _pruned(obj, structural.as_resource(schema), "")}


def _pruned(value: Any, schema: Obj, path: str, is_open: bool = False) -> Iterator[str]:
    """Yields the paths that would be pruned. As in the API server, a map that is retyped as string loses all keys."""
    is_open = is_open or bool(schema.get(structural.PRESERVE_UNKNOWN))
    if isinstance(value, list):
        for item in value:
            yield from _pruned(item, schema.get("items") or {}, f"{path}[*]", is_open)
    for key, item in value.items() if isinstance(value, dict) else ():
        if item is None or structural.is_header_field(schema, key):
            continue
        declared = structural.field_schema(schema, key)
        if declared is not None or schema.get("additionalProperties") is not None:
            yield from _pruned(item, declared or {}, f"{path}.{key}")
        elif not is_open:
            yield f"{path}.{key}"


def _pruning_shape(schema: Any) -> object:
    """The parts of a schema that decide what is pruned, in a form that can be compared."""
    if not isinstance(schema, dict):
        return schema
    return (
        sorted((name, _pruning_shape(each)) for name, each in schema.get("properties", {}).items()),
        [_pruning_shape(schema.get(key)) for key in ("items", "additionalProperties")],
        [bool(schema.get(key)) for key in (structural.PRESERVE_UNKNOWN, structural.EMBEDDED_RESOURCE)],
    )


def schemas_of(crd: Obj) -> dict[str, Obj]:
    return {each["name"]: dig(each, "schema", "openAPIV3Schema") or {} for each in crd["spec"]["versions"]}


def _pruning_shape_of(crd: Obj) -> object:
    shapes = sorted((name, _pruning_shape(each)) for name, each in schemas_of(crd).items())
    return storage_version(crd)["name"], shapes


async def values_to_be_pruned(xrd: Obj, reader: Reader) -> list[Loss]:
    """The values that updating the CRDs to this XRD would prune. Lists objects only if the pruning rules change."""
    losses = []
    for crd in await crds_under(xrd, reader):
        generate = composite_crd if name_of(crd) == name_of(xrd) else claim_crd
        try:
            wanted = generate(xrd)
        except SailplaneError:
            continue  # A broken XRD leaves its CRDs as they are.
        # `publishConnectionDetailsTo` depends on a flag of the controller, so its presence is not an edit of the XRD.
        if _pruning_shape_of(crd) not in (
            _pruning_shape_of(wanted.obj),
            _pruning_shape_of(with_stores(wanted, xrd).obj),
        ):
            losses += await _losses_in(crd, wanted.obj, reader)
    return losses


async def _losses_in(crd: Obj, wanted: Obj, reader: Reader) -> list[Loss]:
    """The losses among one CRD's objects. Each is pruned by its version in etcd, and by the new storage version."""
    before, after, stored = schemas_of(crd), schemas_of(wanted), storage_gvk(crd)
    versions = {stored.version, storage_gvk(wanted).version, *(dig(crd, "status", "storedVersions") or ())}
    is_converted = dig(wanted, "spec", "conversion", "strategy") == "Webhook"
    found: dict[str, tuple[Obj, set[str]]] = {}
    for version in sorted(versions & after.keys()):
        if not is_converted or version == stored.version:
            objects = await objects_of(crd, reader)
        elif version in served_versions(crd):
            objects = await reader.select(stored._replace(version=version))
        else:
            continue  # Only the author's webhook knows what an object will look like in that version.
        for obj in objects:
            fields = pruned_fields(obj, after[version])
            if version != storage_gvk(wanted).version:
                # If this version never declared a field, an object that has the field is not stored in this version.
                fields -= pruned_fields(obj, before.get(version, {}))
            found.setdefault(uid_of(obj), (obj, set()))[1].update(fields)
    return [
        Loss(obj, sorted(fields))
        for obj, fields in found.values()
        if fields and not await is_deletion_requested(obj, reader)
    ]


def edit_objection(xrd: Obj, losses: Sequence[Loss], *, is_stored: bool) -> Objection | None:
    """Why an edit that causes `losses` is refused, or None if it is allowed.

    The approval value is `<token of this XRD generation>-<digest of the losses>`, so it approves no later edit.
    Admission needs the exact value. Once the edit `is_stored`, only the token is checked: the XR's and the claim's CRD
    are updated one after the other, which changes the losses.
    """
    shape = _pruning_shape_of(composite_crd(xrd).obj)
    edit = token("e", uid_of(xrd), dig(xrd, "metadata", "generation"), shape)
    needed = f"{edit}-{token('', sorted((uid_of(each.obj), each.fields) for each in losses))[:8]}"
    given = [needed if is_stored and each.partition("-")[0] == edit else each for each in approvals_on(xrd)]
    approval = Approval(needed, given, place=f"on the {Ref.of(xrd)}", on=xrd)
    cases = [(each, Destruction(each.obj, Cause.DEFINITION, approval=approval)) for each in losses]
    objections = [(each, found) for each, case in cases if (found := objection(case))]
    if not objections:
        return None
    loss, first = min(objections, key=lambda pair: pair[1].ground is not Ground.PROTECTED)
    subject = f"As for {Ref.of(loss.obj)}: " if first.ground is Ground.PROTECTED else ""
    return Objection(
        first.ground,
        f"The new schema would prune values from {some_of(map(str, losses), MOST_NAMED)}. "
        f"Keep those fields, or remove the values first. {subject}{first.message}",
        first.awaited,
    )


async def pruning_objection(xrd: Obj, reader: Reader, *, is_stored: bool) -> Objection | None:
    losses = await values_to_be_pruned(xrd, reader)
    return edit_objection(xrd, losses, is_stored=is_stored) if losses else None
