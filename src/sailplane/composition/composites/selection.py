"""Chooses an XR's Composition and CompositionRevision."""

from collections.abc import Sequence
from typing import NamedTuple

from sailplane.api.composites import Composite
from sailplane.api.kinds import COMPOSITION, COMPOSITION_REVISION
from sailplane.api.objects import GVK, Obj, dig, labels_of, name_of
from sailplane.api.reads import Index, Reader
from sailplane.api.selectors import describe, selects
from sailplane.composition.revisions import BY_COMPOSITION, NAME_LABEL, history_of, is_revision_of, label_for
from sailplane.composition.rollouts.release import revision_for, uses_rollouts
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of


class SelectedRevision(NamedTuple):
    composition: str
    revision: Obj


def _composed_type(composition: Obj) -> str:
    ref = dig(composition, "spec", "compositeTypeRef") or {}
    return GVK.parse(ref.get("apiVersion", ""), ref.get("kind", "")).with_version


_BY_TYPE = Index("compositeTypeRef", lambda composition: [_composed_type(composition)])


def is_manual(xr: Composite) -> bool:
    return bool(xr.machinery("compositionUpdatePolicy") == "Manual")


def candidates_for(xr: Composite, revisions: Sequence[Obj]) -> list[Obj]:
    selector, kind = _selector(xr), xr.type.gvk.with_version
    return [each for each in revisions if selects(selector, labels_of(each)) and _composed_type(each) == kind]


def _selector(xr: Composite) -> Obj:
    return xr.machinery("compositionRevisionSelector") or xr.type.default_revision_selector or {}


async def choose(xr: Composite, reader: Reader) -> SelectedRevision:
    if is_manual(xr) and (pinned := await _pinned(xr, reader)):
        return pinned
    composition = await _composition(xr, reader)
    stored, current = await history_of(composition, reader)
    # With the update policy Automatic, an XR may use the current revision before that is stored. With Manual, the XR is
    # pinned to the revision by name, so the revision must exist. With rollouts, only a stored revision says who may
    # take it.
    in_waves = uses_rollouts(composition, stored)
    if candidates := candidates_for(xr, stored if is_manual(xr) or in_waves else [*stored, current]):
        revision = _rolled_out(xr, name_of(composition), stored, current) if in_waves else candidates[-1]
        return SelectedRevision(name_of(composition), revision)
    selector = _selector(xr)
    wanted = describe(selector.get("matchLabels") or {})
    raise SailplaneError(
        f"No revision of the Composition {name_of(composition)} matches the revision selector {wanted}. "
        "Label the Composition so, or change the selector."
        if selector
        else f"The Composition {name_of(composition)} has no revision yet."
    )


def _rolled_out(xr: Composite, composition: str, stored: list[Obj], current: Obj) -> Obj:
    name = xr.machinery("compositionRevisionRef", "name") or ""
    own = next((each for each in stored if name_of(each) == name), None)
    candidates, is_new = candidates_for(xr, stored), not is_revision_of(composition, name)
    if not (own or is_new or name_of(current) in map(name_of, stored)) and candidates_for(xr, [current]):
        # The latest revisions have been deleted, and the current one is about to be stored again. Until then an earlier
        # one looks like the latest, and would get all XRs at once.
        if name == name_of(current):
            return current
        candidates = [current]
    elif revision := revision_for(own, is_new, candidates):
        return revision
    raise SailplaneError(
        f"The CompositionRevision {name_of(candidates[-1])} has not been rolled out to this object, which can use no "
        f"earlier one. Nothing changes meanwhile. See `sailplane rollout status {composition}`."
    )


async def _pinned(xr: Composite, reader: Reader) -> SelectedRevision | None:
    """The revision that the XR names. None if it names none, or one outside the XRD's enforced Composition."""
    if not (name := xr.machinery("compositionRevisionRef", "name")):
        return None
    revision = await _revision(name, reader)
    if revision is None or _composed_type(revision) != xr.type.gvk.with_version:
        raise SailplaneError(
            f"There is no CompositionRevision {name} for {xr.type.gvk.with_version}. "
            f"Name another in {xr.machinery_field('compositionRevisionRef')}."
        )
    origin, enforced = labels_of(revision).get(NAME_LABEL, ""), xr.type.enforced_composition
    if enforced and origin != label_for(enforced):
        return None
    return SelectedRevision(enforced or xr.machinery("compositionRef", "name") or origin, revision)


async def _revision(name: str, reader: Reader) -> Obj | None:
    """Like `get`, but a write of the revision's status does not wake the XR."""
    if seen := await reader.untracked.get(COMPOSITION_REVISION, name):
        siblings = await reader.lookup(COMPOSITION_REVISION, BY_COMPOSITION, *BY_COMPOSITION.values(seen))
        return next((each for each in siblings if name_of(each) == name), None)
    return await reader.get(COMPOSITION_REVISION, name)


async def _composition(xr: Composite, reader: Reader) -> Obj:
    labels = xr.machinery("compositionSelector", "matchLabels")
    name = xr.type.enforced_composition or xr.machinery("compositionRef", "name")
    if not name and labels is None:
        name = xr.type.default_composition
    return await (_named(xr, name, reader) if name else _matching(xr, labels, reader))


async def _named(xr: Composite, name: str, reader: Reader) -> Obj:
    composition = await reader.get(COMPOSITION, name)
    if composition is None:
        raise SailplaneError(f"The Composition {name} does not exist. Create it, or name another.")
    if _composed_type(composition) != xr.type.gvk.with_version:
        raise SailplaneError(
            f"The Composition {name} is for {_composed_type(composition)}, "
            f"not for {xr.type.gvk.with_version}. Name another, or correct its spec.compositeTypeRef."
        )
    return composition


async def _matching(xr: Composite, labels: Obj | None, reader: Reader) -> Obj:
    kind = xr.type.gvk.with_version
    candidates = await reader.lookup(COMPOSITION, _BY_TYPE, kind)
    if not candidates:
        raise SailplaneError(
            f"No Composition is for {kind}. Create one with that spec.compositeTypeRef, or correct that field in "
            "the Composition that you meant."
        )
    names = some_of(map(name_of, candidates))
    if labels is None and len(candidates) > 1:
        raise SailplaneError(
            f"Several Compositions are for {kind}: {names}. Choose one with "
            f"{xr.machinery_field('compositionRef')}, or with the XRD's spec.defaultCompositionRef."
        )
    wanted = (labels or {}).items()
    for candidate in candidates:
        if wanted <= labels_of(candidate).items():
            return candidate
    selector = describe(labels or {})
    raise SailplaneError(
        f"No Composition for {kind} has the labels {selector}. There are: {names}. "
        f"Label one so, or correct {xr.machinery_field('compositionSelector')}."
    )
