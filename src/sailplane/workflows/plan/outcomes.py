"""What a managed resource looks like once it is reconciled, for the objects that read it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import TypeAlias

from sailplane import clock
from sailplane.api.conditions import AVAILABLE, RECONCILE_SUCCESS, with_conditions
from sailplane.api.errors import Forbidden
from sailplane.api.objects import Obj, dig, name_of
from sailplane.api.writes import Create, Patch, Write
from sailplane.formats.patches import merged
from sailplane.formats.unknown import UNKNOWN_MARKER
from sailplane.managed.annotations import EXTERNAL_NAME, external_name_of
from sailplane.managed.contract import Desired, DryRun, ExternalState, ManagedKind
from sailplane.managed.lifecycle import decisions
from sailplane.managed.lifecycle.resource import exists
from sailplane.managed.parameters import all_parameters
from sailplane.managed.secrets.connection import connection_write
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.results import Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, SimulatedCluster, result_of
from sailplane.workflows.plan.stored_state import is_reference

_WithResource: TypeAlias = decisions.Create | decisions.Keep | decisions.Update | decisions.Delete


@dataclass(slots=True)
class Outcome:
    entry: Entry
    kind: ManagedKind
    view: ClusterView

    async def simulate(self, decision: _WithResource, dry_run: DryRun, *, is_new: bool) -> None:
        """Simulate the status and connection secret after the reconcile, so that dependent objects can read them."""
        obj, state = decision.obj, dry_run.state
        if state is None:
            is_name_known = self.kind.named_by_user or not is_new
            name = (external_name_of(obj) or name_of(obj)) if is_name_known else UNKNOWN_MARKER
            base = await self._unknown_observations() if is_new else dig(obj, "status", "atProvider") or {}
            given = all_parameters(desired_in(decision).obj)
            secret_paths = {each.path for each in self.kind.secret_inputs}
            values = {
                key: value
                for key, value in given.items()
                if not (is_reference((key,), self.kind) or (key,) in secret_paths)
            }
            state = ExternalState(name, merged(base, values))
        live = self.entry.live
        if live and not is_new and state.at_provider == dig(live, "status", "atProvider") and exists(live):
            self.view.cluster.change(self.entry, outcome={})
            return
        conditions = [AVAILABLE, RECONCILE_SUCCESS] if is_new or not (live and exists(live)) else []
        status = with_conditions(self.entry.current or obj, conditions, clock.now())
        status = status | {"atProvider": state.at_provider}
        metadata = {"annotations": {EXTERNAL_NAME: state.external_name}}
        self.view.cluster.change(self.entry, outcome={"metadata": metadata, "status": status})
        details = state.connection_details
        if details and (write := await connection_write(obj, details, self.view)):
            await self.write_secret(write)

    async def _unknown_observations(self) -> Obj:
        """The strings in `status.atProvider` that the cloud will choose, each marked as not known yet."""
        schema = await self.view.schema(self.kind.gvk)
        observed = dig(schema, "properties", "status", "properties", "atProvider", "properties") or {}
        strings = (key for key, each in observed.items() if each.get("type") == "string")
        computed = [key for key in strings if key not in self.kind.parameters]
        return dict.fromkeys([*computed, *(["id"] if "id" in observed else [])], UNKNOWN_MARKER)

    async def write_secret(self, write: Write, *, unknown: bool = False) -> None:
        """Simulate the write of a Secret, which the plan does not list. `unknown` marks its values as not known yet."""
        assert isinstance(write, Create | Patch)
        secret = result_of(write)
        if unknown:
            made = write.obj["data"] if isinstance(write, Create) else write.changes["data"]
            secret = secret | {"stringData": dict.fromkeys(made, UNKNOWN_MARKER)}
        with suppress(Forbidden):
            (await self.view.cluster.apply(secret)).is_shown = False


def preview_foreign(cluster: SimulatedCluster, entry: Entry) -> Prediction:
    """Preview a managed resource whose provider is not built in. A new one is assumed to become ready."""
    if entry.live is None:
        status = with_conditions(entry.current or {}, [AVAILABLE, RECONCILE_SUCCESS], clock.now())
        metadata = {"annotations": {EXTERNAL_NAME: external_name_of(entry.written or {}) or UNKNOWN_MARKER}}
        cluster.change(entry, outcome={"metadata": metadata, "status": status})
    notes = ["Its provider is not built in, so this is the object's own difference, and drift is unchecked."]
    return Prediction([change_of(entry.ref, "none", notes=notes)])


def desired_in(decision: _WithResource) -> Desired:
    return decision.desired if isinstance(decision, decisions.Create) else decision.found.desired
