"""Predicts what a new or changed XRD or CRD does: whether it is accepted, and what it means for stored objects."""

from contextlib import suppress
from dataclasses import dataclass, field

from sailplane.api.composites import CompositeType, connection_secret_of, storage_gvk
from sailplane.api.errors import Forbidden
from sailplane.api.kinds import XRD
from sailplane.api.objects import CRD, SECRET, Identity, Key, Obj, dig, is_deleting, is_paused, name_of
from sailplane.api.ownership import controls
from sailplane.api.xrd.schema_edits import pruning_objection, schemas_of
from sailplane.composition.claims.decide import decide_binding
from sailplane.composition.definitions.decide import decide
from sailplane.composition.definitions.defined_kinds import CLAIMS, COMPOSITES
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.packages.types import MANAGER as PACKAGE_MANAGER
from sailplane.workflows.objects import apply
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.findings import Findings
from sailplane.workflows.plan.results import Prediction, approvals_for, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster
from sailplane.workflows.plan.stored_objects import StoredObjects, crd_refusal
from sailplane.workflows.schemas.catalog import crds_from, kind_of
from sailplane.workflows.schemas.checking import faults_in_schema, problems_in


def is_definition(entry: Entry) -> bool:
    return str(entry.ref.gvk) in (str(XRD), str(CRD))


def accepted_crds(definition: Obj) -> list[Obj]:
    """The CRDs of an XRD or a CRD. Raises if it is invalid, or if the API server would refuse a schema."""
    crds = crds_from(definition)
    for version, schema in schemas_of(crds[0]).items() if crds else ():
        if faults := list(faults_in_schema(schema)):
            raise SailplaneError(f"the API server would refuse the schema of {version}: {some_of(faults)}.")
    return crds


async def preview_xrd_edit(cluster: SimulatedCluster, entry: Entry) -> Prediction:
    """Block an edit of an XRD that would prune values from its XRs."""
    live, written = entry.live, entry.written
    if not (live and written) or live == written:
        return Prediction()
    # An unchanged spec may be an edit that was stored while the webhook was down, and that still waits.
    is_stored = live["spec"] == written["spec"]
    generation = live["metadata"]["generation"] + (0 if is_stored else 1)
    sent = written | {"metadata": written["metadata"] | {"generation": generation}}
    # An XRD in the files is sent before their other objects. A package's XRD is tried again until it passes.
    met = (
        await _with_own_objects(cluster, live)
        if PACKAGE_MANAGER in entry.managers
        else cluster.without_changes()
    )
    found = await pruning_objection(sent, ClusterView(met), is_stored=is_stored)
    if found is None:
        return Prediction()
    notes = [found.message, "The rest of the plan shows what the edit does once it is let through."]
    return Prediction([change_of(entry.ref, "blocked", notes=notes, approvals=approvals_for(found.awaited))])


async def _with_own_objects(cluster: SimulatedCluster, xrd: Obj) -> SimulatedCluster:
    """The live cluster with those of the files' XRs and claims of this live XRD that its present schema accepts."""
    present, crds = cluster.fresh(), crds_from(xrd)
    kinds, type_ = {kind_of(each): each for each in crds}, CompositeType.of(xrd, crds[0])
    for entry in [each for each in cluster.entries.values() if str(each.ref.gvk) in kinds]:
        if not (entry.live and entry.manifest and entry.managers[:1] == (apply.MANAGER,)):
            continue
        crd = kinds[str(entry.ref.gvk)]
        manifest, schema = (
            cluster.converted(entry.manifest, storage_gvk(crd)),
            schemas_of(crd)[type_.gvk.version],
        )
        if problems_in(manifest, schema, is_partial=True, old=entry.live):
            continue
        obj = (await present.apply(manifest, apply.MANAGER, other_appliers=entry.managers[1:])).written
        if obj and crd is not crds[0] and not is_paused(obj):
            with suppress(SailplaneError):  # The claim's own preview reports that.
                if write := (await decide_binding(obj, type_, ClusterView(present))).apply:
                    await present.apply(write.obj, write.manager, write.former_manager)
    return present


@dataclass(slots=True)
class Definitions:
    _cluster: SimulatedCluster
    _findings: Findings
    _stored: StoredObjects
    _with_other_keys: set[str] = field(default_factory=set)
    """The kinds of XRs whose XRD changes `connectionSecretKeys`."""

    async def follow(self, entry: Entry) -> list[Entry]:
        """Put the CRDs of an applied XRD or CRD in place, and return the objects that this changes or concerns.

        Raises if the definition is invalid.
        """
        is_xrd = entry.ref.gvk.kind == XRD.kind
        # A CRD's manifest is whole, and the schema that Kubernetes publishes for CRDs would prune parts of it.
        wanted = accepted_crds((entry.written if is_xrd else entry.manifest) or {})
        pairs = [(await self._before(entry, crd), crd) for crd in wanted]
        if is_deleting(entry.live or {}) or (entry.written == entry.live and all(old for old, _ in pairs)):
            return []
        refusal = next(filter(None, (crd_refusal(*pair) for pair in pairs)), "")
        if is_xrd and refusal:
            refusal = f"The API server refuses its CRD, which stays as it is. {refusal}"
        if is_xrd and any(old and not controls(entry.written or {}, old) for old, _ in pairs):
            refusal = await self._conflict(entry) or refusal
        if refusal:
            self._findings[entry].block(refusal)
            self._cluster.change(entry, written=entry.live or entry.written)
            return []
        old, new = (dig(each, "spec", "connectionSecretKeys") for each in (entry.live, entry.written))
        if entry.live and old != new:
            self._with_other_keys.add(kind_of(wanted[0]))
        return [each for pair in pairs for each in await self._stored.redefine(entry, *pair)]

    async def _before(self, entry: Entry, crd: Obj) -> Obj | None:
        """The live CRD. Without the right to read CRDs, it is generated from the live XRD."""
        try:
            return await self._cluster.live.get(CRD, Key("", name_of(crd)))
        except Forbidden:
            with suppress(SailplaneError):
                generated = crds_from(entry.live) if entry.live else []
                return next(
                    (each for each in generated if storage_gvk(each).kind == storage_gvk(crd).kind), None
                )
            return None

    async def _conflict(self, entry: Entry) -> str:
        """Why the XRD's controller could not take the name of one of its CRDs, or ""."""
        xrd, reader = entry.written or {}, ClusterView(self._cluster.without_changes())
        for kind in (each for each in (COMPOSITES, CLAIMS) if each.crd_name(xrd)):
            condition = (await decide(xrd, reader, kind)).established
            if condition and condition.reason == "ConflictingCRD":
                return condition.message
        return ""

    def note_connection_keys(self) -> None:
        """Name the keys that XRs' connection secrets lose or gain. A plan does not list those Secrets."""
        entries = self._cluster.entries
        for xr in [each for each in entries.values() if str(each.ref.gvk) in self._with_other_keys]:
            key = connection_secret_of(xr.live or {})
            secret = entries.get(Identity(str(SECRET), *key)) if key else None
            if secret is None or secret.live is None:
                continue
            old, new = (set(dig(each, "data") or ()) for each in (secret.live, secret.written))
            for verb, keys in (("loses", old - new), ("gains", new - old)):
                if keys:
                    secret.is_shown = True
                    holders = ", and so does its claim's copy" if dig(xr.live, "spec", "claimRef") else ""
                    note = f"This connection secret of {xr.ref} {verb} {some_of(sorted(keys), 10)}{holders}."
                    self._findings[secret].notes.append(note)
