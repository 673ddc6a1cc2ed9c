"""A Composition, its revisions and its XRs in memory, on which the real reconcilers run in virtual time."""

from collections import Counter
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta

from sailplane import clock
from sailplane.api.composites import Composite, CompositeType
from sailplane.api.conditions import AVAILABLE, RECONCILE_SUCCESS, creating, reconcile_error, with_conditions
from sailplane.api.errors import Conflict
from sailplane.api.kinds import COMPOSITION_REVISION
from sailplane.api.models.rollouts import Rollout, RolloutPlan
from sailplane.api.objects import GVK, Key, Ref, controller_reference, dig, is_paused, name_of
from sailplane.api.writes import Create, Patch
from sailplane.api.xrd.crds import composite_crd
from sailplane.composition.composites.selection import choose
from sailplane.composition.revisions import reconcile_composition
from sailplane.composition.rollouts.controller import reconcile_rollout
from sailplane.composition.rollouts.policy import PREFIX
from sailplane.composition.rollouts.release import number_of
from sailplane.composition.settings import CompositionSettings
from sailplane.errors import SailplaneError
from sailplane.formats.patches import patched
from tests.composition.widgets import GROUP, NOW, composition, definition, part, refs, stored
from tests.support.definitions import ESTABLISHED
from tests.support.reader import Snapshot

XRD = stored(definition())
CRD = composite_crd(XRD).obj | ESTABLISHED
TYPE, PART = CompositeType.of(XRD, CRD), GVK(GROUP, "v1", "Part")


class Killed(Exception):
    pass


class World(Snapshot):
    """A revision's content is a word. With `refused` the cloud refuses it, and with `unready` it is never ready."""

    def __init__(self, monkeypatch, count=0, **annotations):
        super().__init__()
        self.store, self.now, self.events, self.writes, self.planned = {}, NOW, [], [], []
        self.writes_left, self.plan_is_complete, self.live = None, True, {}
        self.broken, self.had = set(), {}
        monkeypatch.setattr(clock, "now", lambda: self.now)
        self.put(XRD), self.put(CRD)
        self.edit("a", **annotations)
        for number in range(count):
            self.add(f"x{number:03}")

    # What a user does.

    def edit(self, content, labels=None, **annotations):
        obj = composition(labels=labels, pipeline=[{"step": content, "functionRef": {"name": "f"}}])
        self.put(stored(obj, "c-uid", annotations={PREFIX + key: text for key, text in annotations.items()}))

    def add(self, name, spec=None, **metadata):
        xr = {"apiVersion": f"{GROUP}/v1", "kind": "Widget", "metadata": {"name": name, **metadata}}
        xr = self.put(stored(xr | {"spec": refs(name) | (spec or {})}, f"{name}-uid"))
        self.put(stored(part(name=name, ownerReferences=[controller_reference(xr)]), f"{name}-part"))

    def change(self, obj, **changes):
        return self.put(patched(obj, changes))

    def annotate(self, name, value, content=None):
        self.change(self.revision(content), metadata={"annotations": {PREFIX + name: value}})

    # What a user sees.

    def xr(self, name):
        return self.store[TYPE.gvk][Key("", name)]

    @property
    def revisions(self):
        return sorted(self._of_kind(COMPOSITION_REVISION), key=number_of)

    def revision(self, content=None):
        return [each for each in self.revisions if content in (None, content_of(each))][-1]

    @property
    def state(self):
        return Rollout.of(self.revision())

    def on(self, content):
        name = name_of(self.revision(content))
        xrs = self._of_kind(TYPE.gvk)
        return [name_of(each) for each in xrs if dig(each, "spec", "compositionRevisionRef", "name") == name]

    @property
    def counts(self):
        return Counter({content_of(each): len(self.on(content_of(each))) for each in self.revisions})

    def ever_on(self, content):
        return sorted(self.had.get(content, ()))

    # The controllers.

    async def run(self, seconds=0, step=1):
        for elapsed in range(0, seconds + 1, step):
            self.now += timedelta(seconds=step if elapsed else 0)
            await reconcile_composition(Key("", "plain"), self)
            await self.reconcile_xrs()
            await self.reconcile_rollouts()
            await self.reconcile_xrs()
        return self

    async def until(self, phase, most=200):
        for _ in range(most):
            await self.run()
            if self.state.phase == phase:
                return
            self.now += timedelta(seconds=1)
        raise AssertionError(self.state)

    async def reconcile_rollouts(self):
        for each in self.revisions:
            self.result = await reconcile_rollout(Key.of(each), self, CompositionSettings(), self._plan)

    async def reconcile_xrs(self):
        for obj in self._of_kind(TYPE.gvk):
            if is_paused(obj):
                continue
            try:
                revision = (await choose(Composite(obj, TYPE), self)).revision
            except SailplaneError as error:
                self.change(obj, status=with_conditions(obj, [reconcile_error(str(error))], self.now))
                continue
            chosen = {
                "compositionRef": {"name": "plain"},
                "compositionRevisionRef": {"name": name_of(revision)},
            }
            obj, content = self.change(obj, spec=chosen), content_of(revision)
            self.had.setdefault(content, set()).add(name_of(obj))
            is_broken = name_of(obj) in self.broken
            own = self.change(self.store[PART][Key.of(obj)], spec={"content": content})
            synced = reconcile_error("no") if is_broken or "refused" in content else RECONCILE_SUCCESS
            self.change(own, status=with_conditions(own, [synced], self.now))
            ready = creating("not yet") if is_broken or "unready" in content else AVAILABLE
            self.change(obj, status=with_conditions(obj, [RECONCILE_SUCCESS, ready], self.now))

    async def _plan(self, revision, xrs):
        self.planned.append((content_of(revision), len(xrs)))
        return RolloutPlan(clock.timestamp(self.now), "Some to update.", self.plan_is_complete, "details")

    # The reconcilers' context.

    def put(self, obj):
        kind = self.store.setdefault(GVK.of(obj), {})
        old = kind.get(Key.of(obj), {})
        if obj != old:
            generation = (dig(old, "metadata", "generation") or 0) + (
                obj.get("spec") != old.get("spec") or not old
            )
            version = int(dig(old, "metadata", "resourceVersion") or 0) + 1
            kind[Key.of(obj)] = patched(
                obj, {"metadata": {"generation": generation, "resourceVersion": str(version)}}
            )
        return kind[Key.of(obj)]

    def remove(self, obj):
        del self.store[GVK.of(obj)][Key.of(obj)]

    def _of_kind(self, gvk):
        return [obj for _, obj in sorted(self.store.get(gvk, {}).items())]

    async def get(self, gvk, name, namespace=""):
        return self.store.get(gvk, {}).get(Key(namespace, name))

    async def get_live(self, gvk, name, namespace=""):
        return self.live.get(Ref(gvk, namespace, name)) or await self.get(gvk, name, namespace)

    async def resource(self, gvk):
        return replace(await Snapshot().resource(gvk), categories=("managed",) if gvk == PART else ())

    async def perform(self, write):
        if isinstance(write, Create):
            new = stored(write.obj, f"{name_of(write.obj)}-uid")
        else:
            new = (
                patched(write.obj, write.changes)
                if isinstance(write, Patch)
                else write.obj | {"status": write.status}
            )
            if new == write.obj:
                return new
            if await self.get_live(*Ref.of(new)[::2]) != write.obj:
                raise Conflict("it has changed", code=409)
        if self.writes_left is not None:
            if not self.writes_left:
                raise Killed
            self.writes_left -= 1
        self.writes.append(write)
        return self.put(new)

    def record(self, event):
        self.events.append(event)

    def long_call(self):
        return nullcontext()


def content_of(revision):
    return revision["spec"]["pipeline"][0]["step"]
