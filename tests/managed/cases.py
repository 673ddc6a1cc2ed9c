"""Objects in each state of their life, a cloud that gives fixed answers, and a `Decider` over both."""

import json
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta

from sailplane.api.conditions import AVAILABLE, creating, with_conditions
from sailplane.api.objects import GVK
from sailplane.clock import timestamp
from sailplane.formats.redaction import Redactor
from sailplane.managed import annotations as a
from sailplane.managed.contract import (
    Account,
    External,
    ExternalState,
    ManagedKind,
    Observation,
    OwnerTagState,
    Search,
)
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle.decide import Decider
from sailplane.managed.lifecycle.decisions import Delete, Keep, Update
from sailplane.managed.lifecycle.ownership import Candidate
from sailplane.managed.settings import ManagedSettings
from tests.support.reader import Snapshot

NOW = datetime(2026, 1, 1, tzinfo=UTC)
SETTINGS = ManagedSettings(60, "system", creation_grace=30, search_settling=120)
THING = GVK("db.example.org", "v1", "Thing")

DATABASE = ManagedKind(THING, None, named_by_user=True)
ROLE = replace(DATABASE, holds_data=False)
VOLUME = ManagedKind(THING, None)
NETWORK = replace(VOLUME, holds_data=False)
SETTING = replace(NETWORK, always_exists=True)


def ago(seconds):
    return timestamp(NOW - timedelta(seconds=seconds))


def new(name="db", *, namespace="", uid="u1", annotations=None, policies=None, **spec):
    metadata = {"name": name, "uid": uid, "creationTimestamp": ago(9000), "annotations": annotations or {}}
    return {
        "apiVersion": THING.api_version,
        "kind": THING.kind,
        "metadata": metadata | ({"namespace": namespace} if namespace else {}),
        "spec": {"forProvider": {}, **spec} | ({} if policies is None else {"managementPolicies": policies}),
    }


def facts(name="db", mark=OwnerTagState.UNSUPPORTED, **rest):
    return ExternalState(name, {"id": name}, **{"identity": f"thing/{name}", "owner_tag": mark} | rest)


def seen(name="db", mark=OwnerTagState.UNSUPPORTED, changes=(), is_successor=False, **rest):
    return Observation(facts(name, mark, **rest), changes, is_successor=is_successor)


def digest(identity):
    return Candidate(ExternalState("", {}, identity=identity), "").identity


def with_status(obj, *conditions, **at_provider):
    status = with_conditions(obj, conditions, NOW) | ({"atProvider": at_provider} if at_provider else {})
    return obj | {"status": status}


def pending(obj, seconds=5, name=None):
    """A create was sent `seconds` ago. `name` is the external name, where the user chose one."""
    marks = {
        a.CREATE_PENDING: ago(seconds),
        "sailplane.dev/uid": obj["metadata"]["uid"],
        a.EXTERNAL_NAME: name,
        a.FIELDS: obj["metadata"]["annotations"].get(a.FIELDS, "{}"),
    }
    return with_status(a.with_finalizer(a.annotated(obj, marks)), creating())


def failed(obj, name="db"):
    return a.annotated(pending(obj, name=name), {a.CREATE_FAILED: ago(4)})


def created(obj, seconds=5000, name="db"):
    memory = json.dumps({"version": 1, "name": name}, separators=(",", ":"))
    return a.annotated(pending(obj, seconds, name), {a.CREATE_SUCCEEDED: ago(seconds), a.SAVED_STATE: memory})


def managing(obj, seconds=5000, name="db"):
    """The object has created its resource, and has seen it since."""
    recorded = a.annotated(created(obj, seconds, name), {a.IDENTITY: digest(f"thing/{name}")})
    return with_status(recorded, AVAILABLE, id=name)


def restored(obj):
    return {key: value for key, value in obj.items() if key != "status"} | {
        "metadata": obj["metadata"] | {"uid": "restored"}
    }


def deleted(obj, seconds=1):
    return obj | {"metadata": obj["metadata"] | {"deletionTimestamp": ago(seconds)}}


def with_policies(obj, *policies):
    return obj | {"spec": obj["spec"] | {"managementPolicies": list(policies)}}


def crd(gvk=THING, *, categories=("managed",), annotations=None, **metadata):
    name = f"{gvk.kind.lower()}s.{gvk.group}"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name, "uid": name, "annotations": annotations or {}, **metadata},
        "spec": {
            "group": gvk.group,
            "names": {"kind": gvk.kind, "categories": list(categories)},
            "versions": [{"name": gvk.version, "served": True, "storage": True}],
        },
    }


@dataclass
class Cloud(External):
    resources: list[Observation] = field(default_factory=list)
    hit: Search = field(default_factory=Search)
    occupied_by: ExternalState | None = None
    read_only: str = ""

    async def observe(self, desired):
        return next(
            (each for each in self.resources if each.state.external_name == desired.external_name), None
        )

    async def search(self, desired):
        return self.hit

    async def account(self):
        return Account(read_only=self.read_only)

    async def occupant(self, desired):
        return self.occupied_by


async def decide(obj, kind, *resources, others=(), cloud=None, later=0, reader=None, **options):
    async def connect(_):
        return cloud or Cloud(list(resources))

    def clock():
        return NOW + timedelta(seconds=later)

    reader = reader or Snapshot([obj, *others])
    decider = Decider(kind, ManagedKinds(), SETTINGS, reader, connect, Redactor(), clock)
    return await decider.decide(obj, **options)


def stored(decision):
    """The object once the controller has stored the decision."""
    obj = with_status(decision.obj, *decision.report.conditions)
    set_anew = {each.type for each in decision.report.conditions}
    conditions = [
        each
        for each in obj["status"]["conditions"]
        if each["type"] not in {*decision.report.cleared} - set_anew
    ]
    has_resource = isinstance(decision, Keep | Update | Delete)
    observed = {"atProvider": decision.found.observation.state.at_provider} if has_resource else {}
    return obj | {"status": obj["status"] | {"conditions": conditions} | observed}


def said(decision):
    report = decision.report
    return " ".join([*(each.message for each in report.conditions), *(text for _, text in report.events)])


def reasons(decision):
    return [reason for reason, _ in decision.report.events]


def annotation(decision, name):
    return decision.obj["metadata"]["annotations"].get(name)
