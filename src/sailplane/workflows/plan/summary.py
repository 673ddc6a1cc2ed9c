"""Turns the converged simulation into a `Plan`, with secrets redacted and made-up names masked."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from sailplane.api.objects import (
    GVK,
    SECRET,
    Identity,
    Obj,
    Ref,
    annotations_of,
    controller_of,
    dig,
    labels_of,
    name_of,
    uid_of,
)
from sailplane.api.redaction import HIDDEN, hidden_change, secrets_in_objects, secrets_within
from sailplane.api.safety.protection import PROTECTED_BY
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.composition.composites.naming import CLAIM_LABELS, ROOT_LABEL
from sailplane.formats.credentials import credentials_in
from sailplane.formats.fieldpath import Segment, format_path, parse
from sailplane.formats.patches import patched
from sailplane.managed.contract import ManagedKind
from sailplane.workflows.plan.masking import masked
from sailplane.workflows.plan.results import Caveat, Change, Field, Plan, Prediction, change_of, differences
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.plan.stored_state import is_sensitive

_BOOKKEEPING = re.compile(
    r"metadata\.(labels|annotations)\[(crossplane\.io/(compos|claim)|kubectl\.kubernetes\.io/|sailplane\.dev/other-versions)"
    r"|spec\.(crossplane\.)?(claimRef|resourceRefs?)\b"
)
_PARAMETERS = ("spec.forProvider", "spec.initProvider")


def summarize(
    cluster: SimulatedCluster,
    predictions: Mapping[Identity, Prediction],
    caveats: list[Caveat],
    named: Sequence[Ref],
    kinds: Mapping[GVK, ManagedKind | None],
) -> Plan:
    plan, given = Plan([], list(caveats), []), dict.fromkeys(map(Identity.of, named))
    for entry in _in_order(cluster, given):
        identity = Identity.of(entry.ref)
        if not (entry.live or entry.written) or not (entry.is_shown or identity in given):
            continue
        cluster.redactor.learn(secrets_in_objects(secrets_within([entry.live, entry.written])))
        prediction = predictions.get(identity) or Prediction()
        changes = prediction.changes or [change_of(entry.ref, "none")]
        if entry.written:
            # The entry of an object that is deleted and made again holds the new one.
            is_successor = entry.live is None and changes[0].action in ("delete", "orphan")
            add_own_difference(changes[1 if is_successor else 0], entry, kinds.get(entry.ref.gvk))
            _add_move(changes[0], entry)
        for change in changes:
            _add_parents(change, entry.written or entry.live or {})
        # Further changes are an XR's held resources or a replacement's create, and are always shown.
        if changes[0].action != "none" or changes[0].drift or identity in given:
            plan.changes.append(changes[0])
        plan.changes += changes[1:]
        plan.unknown += [Caveat(str(entry.ref), prediction.unknown)] if prediction.unknown else []
        plan.drift_unchecked += [Caveat(str(entry.ref), prediction.unchecked)] if prediction.unchecked else []
    plan = masked(plan, cluster.redactor, cluster.placeholders)
    for each in (plan.unknown, plan.drift_unchecked):
        each.sort(key=lambda caveat: (caveat.subject, caveat.reason))
    return plan


def _in_order(cluster: SimulatedCluster, given: Collection[Identity]) -> list[Entry]:
    """The files' objects in their order, and then the others: parents before children, and else by kind and name.

    The order in which the plan met them depends on how fast the cluster answers, so it must not show.
    """
    by_uid = {uid_of(obj): obj for each in cluster.entries.values() if (obj := each.written or each.live)}

    def place(entry: Entry) -> tuple[object, ...]:
        top, roles = entry.written or entry.live or {}, list[str]()
        while len(roles) < len(by_uid) and (parent := by_uid.get(dig(controller_of(top), "uid"))):
            top, roles = parent, [annotations_of(top).get(RESOURCE_NAME, ""), *roles]
        depth = len(roles) + bool(dig(top, "spec", "claimRef"))
        # The name of a new composed resource or of a new claim's XR is random, so those above it go first.
        root = dig(top, "spec", "claimRef", "name") or name_of(top)
        return depth, str(entry.ref.gvk), entry.ref.namespace, root, roles, parent_of(top), entry.ref.name

    others = sorted((each for identity, each in cluster.entries.items() if identity not in given), key=place)
    return [*(cluster.entries[each] for each in given if each in cluster.entries), *others]


def add_own_difference(change: Change, entry: Entry, kind: ManagedKind | None) -> None:
    """Add the object's own diff to the change, except for parameters that a provider has already compared."""
    # A parent lifts its protection with a patch, which is not among what it applies.
    protector = {PROTECTED_BY: annotations_of(entry.desired or {}).get(PROTECTED_BY)}
    written = patched(entry.written or {}, {"metadata": {"annotations": protector}})
    before, after = _comparable(entry.live), _comparable(written)
    is_custom = "." in entry.ref.gvk.group and not entry.ref.gvk.group.endswith(".k8s.io")
    found = differences(before, after, keeps_empty=is_custom)
    own = [each for each in found if not _BOOKKEEPING.match(each.path)]
    if change.in_cloud:
        is_paused = change.action == "none" and any("paused" in each for each in change.notes)
        own = [each for each in own if is_paused or not each.path.startswith(_PARAMETERS)]
        own = own if entry.live else []
    own = [_hidden(each) if kind and _is_secret_parameter(each, kind) else each for each in own]
    places = tuple(place for obj in (entry.live, entry.written) for place in _secret_paths(obj, ()))
    change.fields = [
        _hidden(each) if f"{each.path}.".startswith(places) else each for each in (*change.fields, *own)
    ]
    known = set(credentials_in([before, after]))
    for each in (*change.fields, *change.drift):
        each.before, each.after = hidden_change(each.path, each.before, each.after, known)
    if change.action == "none" and (own or entry.live is None):
        change.in_cloud = False
        change.action = "update" if entry.live else "create"


def _add_parents(change: Change, obj: Obj) -> None:
    name, namespace = (labels_of(obj).get(each) for each in CLAIM_LABELS)
    change.parent = change.parent or parent_of(obj)
    change.composite = labels_of(obj).get(ROOT_LABEL, "")
    change.claim = f"{namespace}/{name}" if name and namespace else ""


def _add_move(change: Change, entry: Entry) -> None:
    """Report a changed name in the Composition as a "move". If the cloud resource changes too, only add a note."""
    old, new = (annotations_of(each or {}).get(RESOURCE_NAME) for each in (entry.live, entry.written))
    if old and new and old != new:
        change.notes = [*change.notes, f"It moves from the name {old} to {new}."]
        if change.action == "none" or (change.action == "update" and not change.in_cloud):
            change.action, change.in_cloud = "move", False


def _is_secret_parameter(field: Field, kind: ManagedKind) -> bool:
    return field.path.startswith(_PARAMETERS) and is_sensitive(tuple(parse(field.path))[2:], kind)


def _secret_paths(value: Any, at: tuple[Segment, ...]) -> Iterator[str]:
    """The path prefixes of a Secret's data, also where the Secret is embedded in another object."""
    if isinstance(value, dict) and value.get("kind") == SECRET.kind:
        yield from (format_path((*at, key)) + next_ for key in ("data", "stringData") for next_ in ".[")
    elif isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _secret_paths(item, (*at, step))


def _hidden(field: Field) -> Field:
    return replace(field, before=field.before and HIDDEN, after=field.after and HIDDEN)


def _comparable(obj: Obj | None) -> Obj:
    metadata = {key: dig(obj, "metadata", key) for key in ("labels", "annotations")}
    rest = {key: value for key, value in (obj or {}).items() if key not in ("apiVersion", "kind", "status")}
    return rest | {"metadata": metadata}


def parent_of(obj: Obj) -> str:
    if claim := dig(obj, "spec", "claimRef"):
        return f"{dig(claim, 'kind')} {dig(claim, 'namespace')}/{dig(claim, 'name')}"
    owner, role = controller_of(obj), annotations_of(obj).get(RESOURCE_NAME)
    return f"{owner['kind']} {owner['name']}, as {role}" if owner and role else ""
