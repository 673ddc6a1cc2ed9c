"""What the new active revision of a package installs: a Configuration's objects, or a Provider's kinds."""

import asyncio
from dataclasses import dataclass

from sailplane.api.activation import is_placeholder
from sailplane.api.errors import Forbidden
from sailplane.api.kinds import MRD
from sailplane.api.objects import CRD, GVK, Obj, Ref, dig, name_of
from sailplane.api.packages import image_of
from sailplane.api.safety.data import categories_of
from sailplane.api.writes import Apply
from sailplane.builtin.table import well_known_name
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import has_scheme
from sailplane.formats.text import some_of
from sailplane.oci.xpkg import Contents
from sailplane.packages.crds.sources import PulledCrds
from sailplane.packages.objects import plan_objects
from sailplane.packages.pull import Puller
from sailplane.workflows.plan.definitions import accepted_crds
from sailplane.workflows.plan.findings import Findings
from sailplane.workflows.plan.packages.context import NotKnown, PackageContext
from sailplane.workflows.plan.packages.revisions import Upgrade
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.plan.stored_objects import StoredObjects, objects_under
from sailplane.workflows.schemas.catalog import kind_of

_MOST_NAMED = 10


@dataclass(slots=True)
class Installer:
    cluster: SimulatedCluster
    ctx: PackageContext
    puller: Puller
    stored: StoredObjects
    findings: Findings

    async def configuration(self, upgrade: Upgrade) -> list[Entry]:
        """Apply the package's objects, and return those that change."""
        held = [each.whole() for each in (await self._contents(upgrade)).objects]
        finding, changed = self.findings[upgrade.entry], []
        for *_, write in await plan_objects(held, upgrade.package, upgrade.after or {}, self.ctx):
            assert isinstance(write, Apply)
            try:
                await self.ctx.try_out(write.obj, write.manager)
                accepted_crds(write.obj)
            except Forbidden:
                raise
            except SailplaneError as error:
                finding.block(f"Its {Ref.of(write.obj)} is refused: {error}")
                continue
            entry = await self._apply(write)
            if entry.written != entry.live:
                self.findings[entry].parent = str(upgrade.entry.ref)
                changed.append(entry)
        kept = {(each["kind"], name_of(each)) for each in held}
        refs = dig(upgrade.before, "status", "objectRefs") or ()
        if dropped := [
            f"{each['kind']} {each['name']}" for each in refs if (each["kind"], each["name"]) not in kept
        ]:
            finding.notes.append(
                f"The new version lacks {some_of(dropped, _MOST_NAMED)}. "
                "What it lacks stays, and stays in use, until the package is deleted."
            )
        return changed

    async def _apply(self, write: Apply) -> Entry:
        obj = write.obj
        if live := await self.cluster.stored(Ref.of(obj)):
            # Every object passes to the new revision. If that counted as a change, the plan would take in all XRs.
            owners = {"ownerReferences": dig(live, "metadata", "ownerReferences")}
            obj = obj | {"metadata": obj["metadata"] | owners}
        return await self.cluster.apply(obj, write.manager, is_second=True)

    async def builtin_provider(self, upgrade: Upgrade) -> list[Entry]:
        old, new, finding = upgrade.old, upgrade.new, self.findings[upgrade.entry]
        try:
            await self.cluster.catalog.add_package(new.builtin)
        except SailplaneError as error:
            raise NotKnown(f"Its kinds are not known: {error}") from None
        if upgrade.before is None or old.builtin == new.builtin:
            return []
        if old.builtin and not has_scheme(new.builtin):
            is_same = well_known_name(old.builtin) == well_known_name(new.builtin)
            finding.notes.append(
                "It is built in, whichever version the image names, so its kinds and resources stay as they are."
                if is_same
                else "It names another built-in package, and adds that one's kinds to those that it has."
            )
            return []
        # Another plugin takes the resources over, or the built-in provider takes them from an image.
        live = await self._live_crds(upgrade)
        crds = [crd for each in live if (crd := await self.cluster.catalog.crd(kind_of(each)))]
        changed, taken = await self._replace_kinds(upgrade, crds)
        return [*changed, *[await self.cluster.entry(ref) for ref in taken]]

    async def pulled_provider(self, upgrade: Upgrade) -> list[Entry]:
        if upgrade.old.digest == upgrade.new.digest:
            return []
        source = PulledCrds(await self._contents(upgrade), upgrade.new.digest, None)
        crds = [await source.crd(each) for each in await source.offers()]
        changed, taken = await self._replace_kinds(upgrade, crds)
        if taken:
            names = some_of(map(str, taken), _MOST_NAMED)
            unknown = f"Its new program is not run, so what that does to {names} is not known."
            self.findings[upgrade.entry].unknown.append(unknown)
        return changed

    async def _replace_kinds(self, upgrade: Upgrade, crds: list[Obj]) -> tuple[list[Entry], list[Ref]]:
        """Return the stored objects that the new program's CRDs concern, and all resources that it takes over."""
        finding, changed, added = self.findings[upgrade.entry], [], []
        names = [name_of(each) for each in crds]
        live = dict(
            zip(names, await asyncio.gather(*(self.ctx.get(CRD, each) for each in names)), strict=True)
        )
        for crd in crds:
            changed += await self.stored.redefine(upgrade.entry, live[name_of(crd)], crd)
            added += [] if live[name_of(crd)] else [crd["spec"]["names"]["kind"]]
        if added:
            finding.notes.append(f"It adds the kinds {some_of(added, _MOST_NAMED)}.")
        dropped = [each for each in await self._live_crds(upgrade) if name_of(each) not in live]
        if left := await self._resources(dropped):
            finding.notes.append(
                f"The new version lacks the kinds of {some_of(map(str, left), _MOST_NAMED)}. "
                "They stay, and so do their external resources, but it does not manage them."
            )
        return changed, await self._resources([each for each in live.values() if each])

    async def _live_crds(self, upgrade: Upgrade) -> list[Obj]:
        refs = dig(upgrade.before, "status", "objectRefs") or ()
        names = [each["name"] for each in refs if GVK.of(each).kind in (CRD.kind, MRD.kind)]
        found = await asyncio.gather(*(self.ctx.get(CRD, each) for each in names))
        return [each for each in found if each and not is_placeholder(each)]

    async def _resources(self, crds: list[Obj]) -> list[Ref]:
        managed = [each for each in crds if "managed" in categories_of(each)]
        try:
            found = await asyncio.gather(*(objects_under(self.cluster, each) for each in managed))
        except Forbidden as error:
            raise NotKnown(f"What its new program does to its resources is not known: {error}") from None
        return [Ref.of(obj) for objects in found for obj in objects]

    async def _contents(self, upgrade: Upgrade) -> Contents:
        revision = upgrade.after or {}
        source = await self.puller.source(image_of(revision), revision["spec"], self.ctx)
        return await self.puller.contents(source, upgrade.new.digest, self.ctx)
