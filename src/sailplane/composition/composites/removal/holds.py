"""Decides which of the resources that a pipeline no longer returns are held instead of deleted.

A pipeline drops a resource by accident as easily as on purpose: a required object is missing for a second, or a
template has a typo. So a resource that holds data is deleted only when someone approves that particular drop.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sailplane.api.backups import stamp_patch
from sailplane.api.composites import Composite, children_of
from sailplane.api.conditions import HELD, Condition, find_condition, is_true
from sailplane.api.lookups import controllers_above, get_in_any_version
from sailplane.api.objects import GVK, Identity, Obj, Ref, annotations_of, dig, is_deleting, name_of, uid_of
from sailplane.api.reads import Reader
from sailplane.api.safety.data import data_under, holds_data, policies_of, tree_of
from sailplane.api.safety.destruction import (
    APPROVE_DELETION,
    APPROVED_BY_PLAN,
    Approval,
    AwaitedApproval,
    Cause,
    Destruction,
    Ground,
    approvals_on,
    objection,
    token,
)
from sailplane.api.safety.protection import PROTECTED_BY, is_protected, protector_of
from sailplane.api.writes import Patch
from sailplane.composition.composites.inventory import Composed
from sailplane.composition.composites.naming import HELD_AS, LAST_HELD_AS, MANAGER, MOVED_FROM
from sailplane.composition.composites.removal.dependencies import needed_by
from sailplane.formats.patches import patched
from sailplane.formats.text import some_of

NOTHING_HELD = Condition(HELD, False, "NothingHeld")
DISPOSABLE = "sailplane.dev/disposable"
APPROVE_CREATION = "sailplane.dev/approve-creation"
HOLDING = "sailplane.dev/holding"
"""Set to `off` on every XR if the controller holds no dropped resources, so that `sailplane plan` can tell."""

_MOST_LINES = 15


@dataclass(frozen=True, slots=True)
class Hold:
    composed: Composed
    why: str
    has_data: bool = False
    awaited: AwaitedApproval | None = None

    @property
    def message(self) -> str:
        return f"{self.composed.label} is held: the pipeline no longer returns it{self.why}"


@dataclass(slots=True)
class HoldDecision:
    holds: list[Hold] = field(default_factory=list)
    wrong_approval: str = ""
    """An error message, set if a deletion awaits approval but the user's approvals match no dropped resource."""
    above: list[Obj] = field(default_factory=list)
    """The XR, the XRs above it and their claim. An approval may be on any of them."""
    deferred: dict[str, AwaitedApproval] = field(default_factory=dict)
    """The new resources that `reason_to_defer_create` has made wait, each with the approval that would create it."""


async def decide_holds(
    xr: Composite, dropped: Sequence[Composed], reader: Reader, is_on: bool
) -> HoldDecision:
    """Decide which dropped resources stay. If `is_on` is false, only protected ones do."""
    staying = [each for each in dropped if not is_deleting(each.obj)]
    if not staying:
        return HoldDecision()
    above = await _owner_chain(xr.obj, reader)
    given, place = approvals_on(*above), _place(above)
    carried = approvals_on(*above, annotation=APPROVED_BY_PLAN)
    typed = [each for each in given if each not in carried]
    is_wrong = bool(typed) and {drop_token(each.obj) for each in dropped}.isdisjoint(given)
    protector = next(filter(None, map(protector_of, above)), None)
    trees = {each.ref: [obj async for obj in tree_of(each.obj, reader)] for each in staying}
    decision, expendable = HoldDecision(above=above), set()
    for each in staying:
        data = await _data_at_stake(trees[each.ref], reader) if is_on else []
        needed = drop_token(each.obj)
        approval = Approval(needed, given if is_wrong or needed in given else (), place=place, on=above[-1])
        subject = _most_protected(trees[each.ref], protector)
        found = objection(Destruction(subject, Cause.DROPPED, bool(data), approval=approval))
        if found is None:
            expendable |= {each.ref} if data or _is_disposable(each.obj) else set()
        elif found.ground is Ground.PROTECTED:
            beneath = "" if Ref.of(subject) == each.ref else f", and {Ref.of(subject)} lies beneath it"
            decision.holds.append(Hold(each, f"{beneath}. {found.message}", bool(data)))
        else:
            why = f", and {_stake(each, data)}. {found.message}"
            decision.holds.append(Hold(each, why, has_data=True, awaited=found.awaited))
            if is_wrong:
                decision.wrong_approval = (
                    f"The annotation {APPROVE_DELETION} approves another change: {some_of(typed)} fits nothing "
                    f"that is held, so nothing is deleted. Remove it, or give it a value from the condition {HELD}."
                )
    held = {hold.composed.ref: hold.composed.label for hold in decision.holds}
    needs = needed_by(held, trees, expendable)
    decision.holds += [
        Hold(each, f", but it stays for as long as {held[needs[each.ref]]} does.")
        for each in staying
        if each.ref in needs
    ]
    return decision


def drop_token(obj: Obj) -> str:
    """The token that approves deleting this dropped object. It is new each time that the object is dropped."""
    last = annotations_of(obj).get(LAST_HELD_AS, "")
    return token("d", *Identity.of(Ref.of(obj)), uid_of(obj), last)


def held_annotation_patches(held: Iterable[Composed], in_use: Iterable[Obj]) -> dict[str, Patch]:
    """Patches that set `HELD_AS` on held resources, and void the token of those that the pipeline returns again."""
    changes: list[tuple[Obj, Obj]] = [
        (each.obj, {HELD_AS: drop_token(each.obj)})
        for each in held
        if HELD_AS not in annotations_of(each.obj)
    ]
    changes += [
        (obj, {HELD_AS: None, LAST_HELD_AS: drop_token(obj)})
        for obj in in_use
        if HELD_AS in annotations_of(obj)
    ]
    return {
        str(Ref.of(obj)): Patch(obj, {"metadata": {"annotations": annotations}}, MANAGER, conditional=False)
        for obj, annotations in changes
    }


async def reason_to_defer_create(name: str, obj: Obj, decision: HoldDecision, reader: Reader) -> str:
    """Why a new resource must wait, or "": it may be a held resource under a new name, and would start empty."""
    for hold in decision.holds:
        old = hold.composed
        is_of_its_kind = _family(old.obj) == _family(obj)
        if not hold.has_data:
            continue
        if not (is_of_its_kind or (old.name == name and await _may_hold_data(obj, reader))):
            continue
        policies = await policies_of(obj, reader)
        needed = token("c", drop_token(old.obj), name)
        given = approvals_on(*decision.above, annotation=APPROVE_CREATION)
        if (policies and not policies.create) or needed in given:
            continue
        decision.deferred[name] = AwaitedApproval(APPROVE_CREATION, needed, Ref.of(decision.above[-1]))
        can_move = old.name and str(old.ref.gvk) == str(GVK.of(obj))
        move = (
            f"If they are the same, give {name} the annotation {MOVED_FROM}: {old.name} in the Composition. "
        )
        return (
            f"it is not created yet, because it would be empty, and {old.label} with its data is held. "
            f"{move if can_move else ''}To replace that, approve its deletion as the condition {HELD} says. "
            f"To have both, set the annotation {APPROVE_CREATION}={needed} {_place(decision.above)}."
        )
    return ""


def held_condition(xr: Obj, holds: Sequence[Hold], composed: Mapping[str, Obj]) -> list[Condition]:
    """The Held condition, with nested XRs' holds. Omitted for an XR that has never held anything."""
    lines = [hold.message for hold in holds]
    for obj in composed.values():
        if children_of(obj) and is_true(obj, HELD):
            said = str(dig(find_condition(obj, HELD), "message"))
            lines += [f"{Ref.of(obj)}: {line}" for line in said.splitlines()]
    if not lines:
        return [NOTHING_HELD] if find_condition(xr, HELD) else []
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [
            f"{len(lines) - _MOST_LINES} more are held. Each has the annotation {HELD_AS}."
        ]
    return [Condition(HELD, True, "DroppedByPipeline", "\n".join(lines))]


async def _owner_chain(xr: Obj, reader: Reader) -> list[Obj]:
    chain = [xr, *[owner async for owner in controllers_above(xr, reader) if children_of(owner)]]
    named = dig(chain[-1], "spec", "claimRef")
    if all(isinstance(dig(named, key), str) for key in ("apiVersion", "kind", "namespace", "name")):
        claim = await get_in_any_version(GVK.of(named), named["name"], named["namespace"], reader)
        if claim and dig(claim, "spec", "resourceRef", "name") == name_of(chain[-1]):
            chain.append(claim)
    return chain


def _place(above: Sequence[Obj]) -> str:
    return "on " + " or ".join(dict.fromkeys(str(Ref.of(each)) for each in (above[0], above[-1])))


def _most_protected(tree: Sequence[Obj], protector: str | None) -> Obj:
    """The first protected object in `tree`, or else its root. `protector` replaces a stale inherited protection."""
    recomputed = [patched(each, {"metadata": {"annotations": {PROTECTED_BY: protector}}}) for each in tree]
    return next(filter(is_protected, recomputed), recomputed[0])


async def _data_at_stake(tree: Sequence[Obj], reader: Reader) -> list[Obj]:
    spared = {Ref.of(obj) for top in tree if _is_disposable(top) async for obj in tree_of(top, reader)}
    # A nested XR that was just restored from a backup owns nothing yet, so we assume that there is data beneath it.
    unknown = [each for each in tree if children_of(each) and stamp_patch(each)]
    return [each for each in (*await data_under(tree[0], reader), *unknown) if Ref.of(each) not in spared]


def _is_disposable(obj: Obj) -> bool:
    return annotations_of(obj).get(DISPOSABLE, "").strip(" \t\n\"'").lower() == "true"


def _stake(composed: Composed, data: Sequence[Obj]) -> str:
    beneath = [str(Ref.of(each)) for each in data if Ref.of(each) != composed.ref]
    stake = f"deleting it would take {some_of(beneath)} along" if beneath else "deleting it could lose data"
    said = annotations_of(composed.obj).get(DISPOSABLE, "false")
    return stake if said == "false" else f'{stake} ({DISPOSABLE} is {said[:20]!r}, and only "true" counts)'


def _family(obj: Obj) -> str:
    """The kind without the `.m.` of namespaced API groups, since both scopes manage the same cloud resources."""
    return str(GVK.of(obj)).replace(".m.", ".", 1)


async def _may_hold_data(obj: Obj, reader: Reader) -> bool:
    return await holds_data(obj, reader) or "composite" in (await reader.resource(GVK.of(obj))).categories
