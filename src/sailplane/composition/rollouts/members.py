"""Finds the XRs that a revision's rollout is for."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sailplane.api.composites import Composite, CompositeType
from sailplane.api.conditions import SYNCED, is_true
from sailplane.api.kinds import XRD
from sailplane.api.objects import CRD, GVK, Key, Obj, dig, is_deleting, is_paused, name_of
from sailplane.api.reads import Reader
from sailplane.composition.composites.selection import candidates_for, is_manual
from sailplane.composition.revisions import is_revision_of
from sailplane.composition.rollouts.admission import Admission
from sailplane.composition.rollouts.health import Health, health_of
from sailplane.composition.rollouts.release import is_released


@dataclass(frozen=True, slots=True)
class Member:
    xr: Composite
    health: Health
    unfinished: Admission | None = None
    """Its admission to the revision that it has now, unless that revision has been released since."""

    @property
    def key(self) -> str:
        return str(Key.of(self.xr.obj))

    @property
    def revision(self) -> str:
        return self.xr.machinery("compositionRevisionRef", "name") or ""

    @property
    def is_paused(self) -> bool:
        return is_paused(self.xr.obj)


async def members_of(revision: Obj, composition: Obj, stored: Sequence[Obj], reader: Reader) -> list[Member]:
    """The XRs that would take the revision at once if there were no rollouts. A new XR joins once it has a revision."""
    if (type_ := await _type_for(composition, reader)) is None:
        return []
    names = set(map(name_of, stored))
    unreleased = {name_of(each) for each in stored if not is_released(each)}
    members = []
    for obj in await reader.select(type_.gvk):
        xr = Composite(obj, type_)
        has = xr.machinery("compositionRevisionRef", "name") or ""
        uses = type_.enforced_composition or xr.machinery("compositionRef", "name")
        if uses != name_of(composition) or not is_revision_of(uses, has) or is_manual(xr) or is_deleting(obj):
            continue
        if [name_of(each) for each in candidates_for(xr, stored)[-1:]] == [name_of(revision)]:
            admission = Admission.of(obj)
            unfinished = admission if admission and admission.revision == has and has in unreleased else None
            health = await health_of(obj, reader, reader.get)
            if has not in names:
                # It cannot be Synced while its revision is gone, which must not excuse a failure of the next one.
                health = replace(health, passed=health.passed | {SYNCED})
            members.append(Member(xr, health, unfinished))
            await asyncio.sleep(0)  # Reads from the cache never yield, and there may be thousands.
    return members


async def _type_for(composition: Obj, reader: Reader) -> CompositeType | None:
    """The definitions say whether the kind exists. Discovery is not asked: a starting API server lists no kinds yet."""
    gvk = GVK.of(composition["spec"]["compositeTypeRef"])
    for xrd in await reader.select(XRD):
        if (xrd["spec"]["group"], dig(xrd, "spec", "names", "kind")) == (gvk.group, gvk.kind):
            crd = await reader.get(CRD, name_of(xrd))
            return CompositeType.of(xrd, crd) if crd and is_true(crd, "Established") else None
    return None
