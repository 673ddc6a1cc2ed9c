"""What a managed resource looks like once it is reconciled, for the objects that read it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeAlias

from sailplane import clock
from sailplane.api.conditions import AVAILABLE, RECONCILE_SUCCESS, with_conditions
from sailplane.api.errors import Forbidden
from sailplane.api.objects import Obj, Ref, dig, name_of
from sailplane.api.writes import Create, Patch, Write
from sailplane.errors import SailplaneError
from sailplane.formats.patches import merged
from sailplane.formats.unknown import UNKNOWN_MARKER, marker_for
from sailplane.managed.annotations import EXTERNAL_NAME, external_name_of
from sailplane.managed.contract import Desired, DryRun, ExternalState, ManagedKind
from sailplane.managed.fields.rules import without_filled
from sailplane.managed.lifecycle import decisions
from sailplane.managed.lifecycle.resource import exists
from sailplane.managed.parameters import all_parameters
from sailplane.managed.secrets.connection import connection_write, published_details
from sailplane.workflows.plan.cluster_view import ClusterView
from sailplane.workflows.plan.results import Prediction, change_of
from sailplane.workflows.plan.simulated_cluster import Entry, result_of
from sailplane.workflows.plan.stored_state import is_reference
from sailplane.workflows.plan.unknowns.pipelines import OTHER_KEYS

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
            state = await self._assumed_state(decision, is_new=is_new)
        live = self.entry.live
        if live and not is_new and state.at_provider == dig(live, "status", "atProvider") and exists(live):
            self.view.cluster.change(self.entry, outcome={})
            return
        conditions = [AVAILABLE, RECONCILE_SUCCESS] if is_new or not (live and exists(live)) else []
        status = with_conditions(self.entry.current or obj, conditions, clock.now())
        await _set_outcome(
            self.view, self.entry, state.external_name, status | {"atProvider": state.at_provider}
        )
        details = dict(state.connection_details)
        if is_new:
            # The keys that a former resource has left get other values, and only the provider can tell of new keys.
            details = await _unknown_details(obj, self.view, has_others=dry_run.state is None) | details
        await _publish(self.view, obj, details)

    async def _assumed_state(self, decision: _WithResource, *, is_new: bool) -> ExternalState:
        """The state for a provider that predicts none: the parameters as given, and for a new resource nothing else."""
        obj, desired = decision.obj, desired_in(decision).obj
        secret_paths = {each.path for each in self.kind.secret_inputs}
        values = {
            key: value
            for key, value in all_parameters(without_filled(desired) if is_new else desired).items()
            if not (is_reference((key,), self.kind) or (key,) in secret_paths)
        }
        name = external_name_of(obj) or name_of(obj)
        if not is_new:
            return ExternalState(name, merged(dig(obj, "status", "atProvider") or {}, values))
        observed = _completed(values, await _observed_schema(self.view, self.entry))
        return ExternalState(name if self.kind.named_by_user else UNKNOWN_MARKER, observed)

    async def write_secret(self, write: Write, *, unknown: bool = False) -> None:
        """Simulate the write of a Secret, which the plan does not list. `unknown` marks its values as not known yet."""
        assert isinstance(write, Create | Patch)
        secret = result_of(write)
        if unknown:
            made = write.obj["data"] if isinstance(write, Create) else write.changes["data"]
            secret = secret | {"stringData": {key: marker_for(Ref.of(secret), key) for key in made}}
        await _store(self.view, secret)


async def preview_foreign(view: ClusterView, entry: Entry) -> Prediction:
    """Preview a managed resource whose provider is not built in. A new one is assumed to become ready."""
    if entry.live is None:
        await assume_ready(view, entry)
    notes = ["Its provider is not built in, so this is the object's own difference, and drift is unchecked."]
    return Prediction([change_of(entry.ref, "none", notes=notes)])


async def assume_ready(view: ClusterView, entry: Entry) -> None:
    """Simulate the outcome for a resource of which no provider can tell anything."""
    obj = entry.desired or {}
    status = with_conditions(entry.current or {}, [AVAILABLE, RECONCILE_SUCCESS], clock.now())
    schema = await _observed_schema(view, entry)
    given = {key: each for key, each in all_parameters(obj).items() if key in schema.get("properties", ())}
    name = external_name_of(obj) or UNKNOWN_MARKER
    await _set_outcome(view, entry, name, status | {"atProvider": _completed(given, schema)})
    with suppress(SailplaneError):  # Whether the provider would refuse the Secret is not known either.
        await _publish(view, obj, await _unknown_details(obj, view, has_others=True))


async def _observed_schema(view: ClusterView, entry: Entry) -> Obj:
    schema = await view.schema(entry.ref.gvk)
    return dig(schema, "properties", "status", "properties", "atProvider") or {}


def _completed(given: Any, schema: Obj) -> Any:
    """`given`, with a marker for each other field of the schema, since the cloud may choose any of them."""
    if isinstance(given, list):
        return [_completed(item, schema.get("items") or {}) for item in given]
    if not isinstance(given, dict):
        return given
    fields = schema.get("properties", {})
    own = {key: _completed(item, fields.get(key, {})) for key, item in given.items()}
    return dict.fromkeys(fields, UNKNOWN_MARKER) | own


async def _set_outcome(view: ClusterView, entry: Entry, external_name: str, status: Obj) -> None:
    identified = view.cluster.unknowns.identified
    name = identified(external_name, {}, entry.ref, name="id")
    status = identified({"status": status}, await view.schema(entry.ref.gvk) or {}, entry.ref)["status"]
    view.cluster.change(entry, outcome={"metadata": {"annotations": {EXTERNAL_NAME: name}}, "status": status})


async def _unknown_details(obj: Obj, view: ClusterView, *, has_others: bool) -> dict[str, bytes]:
    former = await published_details(obj, ClusterView(view.cluster.without_changes()))
    return dict.fromkeys([*former, *([OTHER_KEYS] if has_others else [])], UNKNOWN_MARKER.encode())


async def _publish(view: ClusterView, obj: Obj, details: Mapping[str, bytes]) -> None:
    plain = UNKNOWN_MARKER.encode()
    own = {
        key: marker_for(Ref.of(obj), key).encode() if each == plain else each for key, each in details.items()
    }
    with suppress(Forbidden):
        if own and isinstance(write := await connection_write(obj, own, view), Create | Patch):
            await _store(view, result_of(write))


async def _store(view: ClusterView, secret: Obj) -> None:
    with suppress(Forbidden):
        (await view.cluster.apply(secret)).is_shown = False


def desired_in(decision: _WithResource) -> Desired:
    return decision.desired if isinstance(decision, decisions.Create) else decision.found.desired
