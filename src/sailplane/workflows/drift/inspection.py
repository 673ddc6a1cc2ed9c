"""Reads one managed resource from the cloud, with the code by which its controller decides. Nothing is changed."""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace

from sailplane import clock
from sailplane.api.objects import PAUSED, Obj, dig
from sailplane.api.policies import Policies
from sailplane.formats import fieldpath
from sailplane.formats.patches import merged
from sailplane.managed.annotations import annotated
from sailplane.managed.contract import (
    Account,
    Change,
    Desired,
    External,
    ExternalState,
    ManagedKind,
    NothingToChange,
    Observation,
    Search,
)
from sailplane.managed.fields.rules import location_of
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.lifecycle.create_state import Creation, State
from sailplane.managed.lifecycle.decide import Decider
from sailplane.managed.lifecycle.decisions import Decision, Delete, Found, Keep, Update
from sailplane.managed.lifecycle.stages import Reason, StageFailed, stage
from sailplane.managed.settings import ManagedSettings
from sailplane.workflows.drift.reader import ObjectReader
from sailplane.workflows.plan.stored_state import is_reference


@dataclass(frozen=True, slots=True)
class Inspection:
    obj: Obj
    decision: Decision
    """What the controller would do now, if the object were not paused."""
    is_absent: bool = False
    """Whether the cloud was asked, and does not have the resource."""
    changes: Sequence[Change] = ()
    ignored: Sequence[Change] = ()
    """The differences in fields that are sent only in a create."""
    refusal: str = ""
    """Why the provider would refuse to send the update."""


@dataclass(slots=True)
class _Reading(NothingToChange):
    """Passes on the calls that read, and remembers whether the resource was found. It passes on no write."""

    external: External
    is_absent: bool = False

    async def observe(self, desired: Desired) -> Observation | None:
        observation = await self.external.observe(desired)
        self.is_absent = observation is None
        return observation

    async def search(self, desired: Desired) -> Search:
        return await self.external.search(desired)

    async def account(self) -> Account:
        return await self.external.account()

    async def check(self, desired: Desired) -> None:
        await self.external.check(desired)

    async def occupant(self, desired: Desired) -> ExternalState | None:
        return await self.external.occupant(desired)


@dataclass(slots=True)
class Inspector:
    kind: ManagedKind
    kinds: ManagedKinds
    reader: ObjectReader
    home: str
    _stack: AsyncExitStack = field(default_factory=AsyncExitStack)
    _reading: _Reading | None = None

    async def inspect(self, obj: Obj) -> Inspection:
        """Raises `StageFailed` if the cloud or an input cannot be read."""
        settings = ManagedSettings(poll_interval=0, namespace=self.home, selector_settling=0)
        if Creation.of(obj).state is State.SEEN:
            # The controller waits before it believes that a new resource is gone. A report says what it reads.
            settings = replace(settings, creation_grace=0)
        reader = self.reader
        decider = Decider(
            self.kind,
            self.kinds,
            settings,
            reader,
            self._connect,
            reader.redactor,
            clock.now,
            is_preview=True,
        )
        async with self._stack:
            decision = await decider.decide(_unpaused(obj))
            if not isinstance(decision, Keep | Update | Delete):
                return Inspection(obj, decision, is_absent=bool(self._reading and self._reading.is_absent))
            # A dry run judges the plan of the latest observation, so it comes before any other.
            refusal = await self._refusal(decision.found) if isinstance(decision, Update) else ""
            only_observes = Policies.of(decision.obj).only_observes
            changes = (
                await self._stated(decision.found) if only_observes else decision.found.observation.changes
            )
            ignored = [] if only_observes else await self._ignored(decision.found)
            return Inspection(obj, decision, False, changes, ignored, refusal)

    async def _connect(self, obj: Obj) -> _Reading:
        if self._reading is None:
            with stage(Reason.CANNOT_CONNECT):
                connection = self.kind.connector.connect(obj, self.reader)
                self._reading = _Reading(await self._stack.enter_async_context(connection))
        return self._reading

    async def _refusal(self, found: Found) -> str:
        try:
            with stage(Reason.CANNOT_UPDATE):
                await (await self._connect(found.desired.obj)).external.dry_run(found.desired)
        except StageFailed as error:
            return str(error)
        return ""

    async def _stated(self, found: Found) -> list[Change]:
        """For an object that only observes: the differences from the values that `spec.forProvider` states.

        Its controller compares nothing, and the rest of a comparison, such as a missing owner tag, is no drift.
        """
        desired, changes = found.desired, found.observation.changes
        stated = dig(desired.obj, "spec", "forProvider") or {}
        if not desired.compare and self._may_differ(found, list(stated)):
            changes = await self._compare(replace(desired, compare=True))
        return stated_among(changes, stated)

    async def _ignored(self, found: Found) -> list[Change]:
        desired = found.desired
        if not self._may_differ(found, [str(each[0]) for each in desired.ignored if each]):
            return []
        known = {each.path for each in (*found.observation.changes, *found.held.changes)}
        try:
            changes = await self._compare(replace(desired, ignored=()))
        except StageFailed:
            # A provider may refuse to plan these fields at all. They are no drift, so the rest of the result stands.
            return []
        return [
            each
            for each in changes
            if each.path not in known and not each.is_incidental and _is_ignored(each, desired)
        ]

    def _may_differ(self, found: Found, names: Sequence[str]) -> bool:
        """Whether another read is needed. Only the provider knows whether two unequal values mean the same."""
        wanted, actual = found.desired.parameters, found.observation.state.at_provider
        return any(
            wanted.get(name) not in (None, actual.get(name)) and not is_reference((name,), self.kind)
            for name in names
        )

    async def _compare(self, desired: Desired) -> Sequence[Change]:
        with stage(Reason.CANNOT_OBSERVE):
            observation = await (await self._connect(desired.obj)).observe(desired)
        if observation is None:
            raise StageFailed(Reason.CANNOT_OBSERVE, "The resource disappeared while it was compared.")
        return observation.changes


def stated_among(changes: Sequence[Change], stated: Obj) -> list[Change]:
    manifest = stated.get("manifest")
    if isinstance(manifest, dict) and manifest.get("kind") == "Secret" and manifest.get("stringData"):
        # Kubernetes stores a Secret's stringData in its data, so that is where a difference shows.
        stated = merged(stated, {"manifest": {"data": manifest["stringData"]}})
    return [
        each for each in changes if (at := location_of(each)) and fieldpath.lookup(stated, at) is not None
    ]


def _is_ignored(change: Change, desired: Desired) -> bool:
    """A change may be of a whole list, of which only a part is ignored, so the first steps of the paths decide."""
    return location_of(change)[:1] in {tuple(each[:1]) for each in desired.ignored}


def _unpaused(obj: Obj) -> Obj:
    """The object without its pause. Empty policies do not say what it would manage, so it then only observes."""
    if dig(obj, "spec", "managementPolicies") == []:
        obj = obj | {"spec": obj["spec"] | {"managementPolicies": ["Observe"]}}
    return annotated(obj, {PAUSED: None})
