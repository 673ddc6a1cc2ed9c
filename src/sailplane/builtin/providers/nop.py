"""provider-nop: resources that create nothing, and set the conditions in their spec after a given time."""

from contextlib import AbstractAsyncContextManager, nullcontext

from sailplane import clock
from sailplane.api.conditions import READY, SYNCED, Condition
from sailplane.api.objects import GVK, Obj, dig, is_deleting, name_of
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.managed import crd_parts as parts
from sailplane.managed.contract import (
    Desired,
    External,
    ExternalState,
    ManagedKind,
    NothingToChange,
    Observation,
)
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.static_provider import StaticProvider

# Both kinds are cluster-scoped. Upstream's NopResource was too, up to v0.4, and most manifests expect that.
_KINDS = {name: GVK("nop.crossplane.io", "v1alpha1", name) for name in ("NopResource", "ClusterNopResource")}


class NopProvider(StaticProvider):
    def __init__(self, settings: ProviderSettings) -> None:
        super().__init__(settings, poll_interval=600)
        self.crds = [_definition(gvk) for gvk in _KINDS.values()]
        self.kinds = [
            ManagedKind(gvk, _NopExternal(), named_by_user=True, holds_data=False) for gvk in _KINDS.values()
        ]


class _NopExternal(NothingToChange):
    def connect(self, obj: Obj, reader: Reader) -> AbstractAsyncContextManager[External]:
        return nullcontext(self)

    async def observe(self, desired: Desired) -> Observation | None:
        if is_deleting(desired.obj):
            return None
        given, now = desired.parameters, clock.now()
        age = (
            now - (clock.parse_timestamp(dig(desired.obj, "metadata", "creationTimestamp")) or now)
        ).total_seconds()
        schedule = sorted(map(_scheduled, given.get("conditionAfter") or ()), key=lambda pair: pair[0])
        reached = {condition.type: condition for time, condition in schedule if time <= age}
        details = {each["name"]: each["value"].encode() for each in given.get("connectionDetails") or ()}
        seen = {"fields": given["fields"]} if "fields" in given else {}
        return Observation(
            ExternalState(desired.external_name or name_of(desired.obj), seen, connection_details=details),
            unready="" if READY in reached else "Waiting for spec.forProvider.conditionAfter to set Ready.",
            requeue_after=next((time - age for time, _ in schedule if time > age), None),
            conditions=[condition for condition in reached.values() if condition.type != SYNCED],
        )


def _scheduled(entry: Obj) -> tuple[float, Condition]:
    try:
        time = parse_duration(entry["time"])
    except SailplaneError as error:
        raise SailplaneError(f"spec.forProvider.conditionAfter: {error}.") from None
    status = {"True": True, "False": False}.get(entry["conditionStatus"])
    return time, Condition(entry["conditionType"], status, entry.get("conditionReason", ""))


def _definition(gvk: GVK) -> Obj:
    required = ("conditionStatus", "conditionType", "time")
    timed = parts.record(dict.fromkeys((*required, "conditionReason"), parts.STRING), *required)
    parameters = {
        "conditionAfter": parts.list_of(timed),
        "connectionDetails": parts.list_of(parts.strings("name", "value")),
        "fields": parts.ANY_OBJECT,
    }
    spec, observed = {"forProvider": parts.record(parameters)}, parts.record({"fields": parts.ANY_OBJECT})
    synced, ready, _, age = parts.MANAGED_COLUMNS
    crd = parts.managed_crd(
        gvk, "nop", spec, observed, [ready, synced, age], namespaced=False, holds_data=False
    )
    del crd["spec"]["names"]["shortNames"]
    return crd
