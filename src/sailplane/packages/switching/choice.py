"""Chooses what a Provider of a family that keeps its images runs from.

The annotated Provider leads a switch: it checks the whole family first, and the others follow once it has switched. So
a switch that cannot work changes nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sailplane.api.kinds import IMAGE_CONFIG
from sailplane.api.objects import CRD, Obj, dig, is_deleting, is_paused, name_of
from sailplane.api.packages import BUILTIN, IMAGE, RUNTIME, image_of
from sailplane.api.reads import Readers
from sailplane.api.safety.cascades import objects_of
from sailplane.builtin.table import Builtins
from sailplane.engine.contract import ReconcileContext
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.packages.revisions.resolve import OriginResolver
from sailplane.packages.settings import PackageSettings
from sailplane.packages.switching.losses import losses
from sailplane.packages.switching.members import (
    Member,
    keeps_image,
    package_of,
    present_runtime,
    read_members,
)
from sailplane.packages.types import PROVIDERS


@dataclass(frozen=True, slots=True)
class RuntimeChooser:
    builtins: Builtins
    origins: OriginResolver
    readers: Readers
    settings: PackageSettings

    async def choose(self, provider: Obj, ctx: ReconcileContext) -> str:
        """`IMAGE` or `BUILTIN`, or "" for a Provider of any other family. Raises if it asks for what cannot be."""
        package = package_of(image_of(provider), configs := await ctx.select(IMAGE_CONFIG))
        if not (package and keeps_image(image_of(provider), configs)):
            return ""
        if not self.settings.builtins:
            return IMAGE
        members = await read_members(package.family, ctx)
        lead = next((each for each in members if each.wish in (IMAGE, BUILTIN)), None)
        if lead is None:
            return present_runtime(members)
        is_lead, other = lead.name == name_of(provider), IMAGE if lead.wish == BUILTIN else BUILTIN
        if rival := next((each for each in members if each.wish == other), None):
            if name_of(provider) in (lead.name, rival.name):
                raise SailplaneError(
                    f"The annotation {RUNTIME} is `{lead.wish}` on {lead.name} and `{other}` on {rival.name}, "
                    "but a family runs in one way. Remove one of the two."
                )
            return present_runtime(members)
        behind = [each for each in members if each.runs_from == other]
        if not behind or lead.runs_from == lead.wish:
            return lead.wish
        if not is_lead:
            return other
        obstacles = [text for each in behind for text in await self._obstacles(each, ctx)]
        if obstacles:
            raise SailplaneError(
                f"Its family cannot switch to `{lead.wish}`, and runs on as it did. Mend this, or remove the "
                f"annotation {RUNTIME}: {some_of([each.rstrip('.') for each in obstacles], 5)}."
            )
        return lead.wish

    async def _obstacles(self, member: Member, ctx: ReconcileContext) -> Sequence[str]:
        provider, subject = member.provider, f"the Provider {member.name}"
        if is_paused(provider) or is_deleting(provider):
            return [f"{subject} is {'paused' if is_paused(provider) else 'being deleted'}"]
        if dig(provider, "spec", "revisionActivationPolicy") == "Manual":
            return [f"{subject} would stay behind, since its revisionActivationPolicy is Manual"]
        if member.package is None:
            return [
                f"{subject} has an image that is not built in (name upstream's, and mirror it with an ImageConfig)"
            ]
        try:
            if member.runs_from == BUILTIN:
                await self.origins.resolve(PROVIDERS, provider, [*member.revisions], IMAGE, ctx)
                return []
            names = {
                ref["name"] for each in member.revisions for ref in dig(each, "status", "objectRefs") or ()
            }
            crds = [crd for name in sorted(names) if (crd := await ctx.get(CRD, name))]
            # A cache of these kinds would outlive the check, and could lack a new object.
            found = losses(member.package, self.builtins, crds, lambda crd: objects_of(crd, self.readers()))
            async with ctx.long_call():
                return [f"{each.about}: {each.message}" async for each in found if each.blocks]
        except SailplaneError as error:
            return [f"{subject}: {error}"]
