"""Runs an XR's pipeline for a plan."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sailplane.api.objects import GVK, Obj, dig, name_of, namespace_of, uid_of
from sailplane.api.reads import Reader
from sailplane.formats.patches import merged
from sailplane.formats.unknown import UNKNOWN_MARKER, holds_unknown, is_unknown, marker_for
from sailplane.pipeline.contract import Item, State
from sailplane.pipeline.run import Outcome, Step, run_pipeline
from sailplane.workflows.plan.unknowns import hints
from sailplane.workflows.plan.unknowns.registry import Unknowns
from sailplane.workflows.plan.unknowns.steps import PlannedStep, text_of

OTHER_KEYS = UNKNOWN_MARKER
"""A key in a connection secret that says that it will have keys which are not known yet."""

# If one of these is unknown as a whole, too little is known of the resource to plan it.
_FRAME = (
    ("apiVersion",),
    ("kind",),
    ("metadata",),
    *(("metadata", key) for key in ("namespace", "labels", "annotations", "ownerReferences")),
    ("spec",),
    *(("spec", key) for key in ("forProvider", "initProvider", "managementPolicies", "deletionPolicy")),
)


@dataclass(slots=True)
class PlannedPipeline:
    """In place of `run_pipeline`."""

    unknowns: Unknowns
    placeholders: set[str]
    doubts: list[str] = field(default_factory=list)
    """The resources of which the last run could not tell whether, or as what, they are desired.

    "" stands for those whose names are unknown too. The ones that exist stay in the desired state, so that they do not
    look dropped, but they must not be applied.
    """

    async def __call__(self, steps: Sequence[Step], observed: State, reader: Reader, context: Obj) -> Outcome:
        resources = {name: await self._seen(each, steps, reader) for name, each in observed.resources.items()}
        observed = State(await self._seen(observed.composite, steps, reader), resources)
        planned = [PlannedStep(step, self.unknowns, self.placeholders) for step in steps]
        wrapped = [replace(each.step, function=each) for each in planned]
        outcome = await run_pipeline(wrapped, observed, reader, context)
        doubts = {name for each in planned for name in each.doubts}
        desired = dict(outcome.desired.resources)
        for name, item in outcome.desired.resources.items():
            if any(is_unknown(dig(item.resource, *path)) for path in _FRAME):
                doubts.add(name)
                del desired[name]
            if name in doubts and name in resources:
                desired[name] = Item(_bare(resources[name].resource), ready=item.ready)
        self.doubts = sorted(doubts)
        return replace(outcome, desired=State(outcome.desired.composite, desired))

    async def _seen(self, item: Item, steps: Sequence[Step], reader: Reader) -> Item:
        """An observed resource, with a marker for each value that the apply will add."""
        obj, details = item.resource, item.connection_details
        if uid_of(obj) in self.placeholders:
            obj = merged(obj, {"metadata": {"creationTimestamp": UNKNOWN_MARKER}})
        if OTHER_KEYS in details:
            keys = hints.connection_keys("\n".join(map(text_of, steps)))
            details = {key: marker_for(uid_of(obj), key).encode() for key in keys} | details
        if holds_unknown(obj):
            obj = self.unknowns.identified(obj, await reader.schema(GVK.of(obj)) or {}, uid_of(obj))
        return Item(obj, details, item.ready)


def _bare(obj: Obj) -> Obj:
    metadata = {"name": name_of(obj), "namespace": namespace_of(obj)}
    return {"apiVersion": obj["apiVersion"], "kind": obj["kind"], "metadata": metadata}
