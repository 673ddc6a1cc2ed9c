"""What the cluster and the clouds hold once the controllers have come to rest."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass

from sailplane.api.conditions import find_condition, is_true
from sailplane.api.errors import KindNotServed, NotFound
from sailplane.api.objects import GVK, dig, is_deleting, name_of
from sailplane.local import logfiles
from sailplane.local.launch import url
from tests.support.metrics import scrape
from tests.support.objects import message
from tests.sweeps.plans.kinds import KINDS, Clouds
from tests.sweeps.plans.world import NAMESPACE

_EXTENSIONS = "apiextensions.crossplane.io"
PACKAGES = ("Configuration", "Function", "Provider")
XRD = "CompositeResourceDefinition"
COMPOSITES = ("Stack", "StackClaim")
_CLUSTER_WIDE = (
    GVK(_EXTENSIONS, "v1", "Composition"),
    GVK(_EXTENSIONS, "v1beta1", "EnvironmentConfig"),
    GVK(_EXTENSIONS, "v2", XRD),
    *(GVK("pkg.crossplane.io", "v1", kind) for kind in PACKAGES),
    *(GVK.parse(kind.api_version(each), kind.name) for kind in KINDS.values() for each in (False, True)),
)
_WRITE = re.compile(rb'"Writing to the cloud" action=(\w+) object="(\w+) (?:\S+/)?(\S+)"')


@dataclass(frozen=True)
class State:
    objects: dict
    """By kind and name. The stories use no name twice."""
    resources: dict
    """See `Clouds.resources`."""
    writes: list
    """The controller's log of its writes to the clouds so far: the action, the kind and the object's name."""
    calls: dict
    """By cloud, how many calls have written to it so far."""


class Observer:
    def __init__(self, plane, kube, registry):
        self._plane, self._kube, self._clouds = plane, kube, Clouds(plane)
        self._registry, self._digests = registry, {}
        self._metrics = url(plane.folder.read_state().ports, "metrics")
        self._calls = dict.fromkeys(("aws", "gcp", "azure"), (0, 0))
        """The number of the last call that was read, and the count of writes up to it."""

    async def state_at_rest(self):
        """Fails an assertion if anything is under way, which `eventually` takes for "not yet"."""
        done = self._reconciles_done()
        state = await self.state()
        assert self._reconciles_done() == done, "a controller has run meanwhile"
        busy = [key for key, obj in state.objects.items() if _is_under_way(obj)]
        assert not busy, (
            f"these do not come to rest: {[(key, state.objects[key].get('status')) for key in busy]}"
        )
        return state

    def _reconciles_done(self):
        scraped = scrape(self._metrics)

        def total(name):
            """The ProviderConfigs' controllers only count users, and end each reconcile with a pause."""
            return scraped(name) - scraped(name, "'config/")

        assert not (total("controller_runtime_active_workers") or total("workqueue_depth")), (
            "a controller is busy"
        )
        return total("controller_runtime_reconcile_total")

    async def state(self):
        core = [self._list(GVK("", "v1", kind), NAMESPACE) for kind in ("ConfigMap", "Secret")]
        objects = [
            obj for each in await asyncio.gather(*core, *map(self._list, _CLUSTER_WIDE)) for obj in each
        ]
        defined = [
            GVK(obj["spec"]["group"], "v1", obj["spec"][names]["kind"])
            for obj in objects
            for names in ("names", "claimNames")
            if obj["kind"] == XRD and names in obj["spec"]
        ]
        objects += [obj for each in await asyncio.gather(*map(self._list, defined)) for obj in each]
        for obj in objects:
            if obj["kind"] == "Configuration" and (image := dig(obj, "status", "currentIdentifier")):
                obj["digest"] = await self._digest(image)  # A plan shows it among the package's fields.
        lines = logfiles.read(self._plane.folder.log("controller"))
        writes = [tuple(map(bytes.decode, found.groups())) for found in map(_WRITE.search, lines) if found]
        calls = {cloud: self._writes_to(cloud) for cloud in self._calls}
        by_key = {(obj["kind"], name_of(obj)): obj for obj in objects}
        return State(by_key, self._clouds.resources(), writes, calls)

    async def _digest(self, image):
        if image not in self._digests:
            self._digests[image] = await self._registry.digest(image.partition("/")[2])
        return self._digests[image]

    async def _list(self, gvk, namespace=None):
        with suppress(KindNotServed, NotFound):
            return (await self._kube.list(gvk, namespace)).items
        return []

    def _writes_to(self, cloud):
        last, count = self._calls[cloud]
        calls = self._plane.calls(cloud, last)
        self._calls[cloud] = (
            calls[-1]["number"] if calls else last,
            count + sum(each["write"] for each in calls),
        )
        return self._calls[cloud][1]


def _is_under_way(obj):
    kind = obj["kind"]
    type_ = "Synced" if kind in (*KINDS, *COMPOSITES) else "Established" if kind == XRD else "Installed"
    if kind not in (*KINDS, *COMPOSITES, *PACKAGES, XRD):
        return is_deleting(obj)
    found, generation = find_condition(obj, type_), obj["metadata"]["generation"]
    if not found or found.get("observedGeneration", generation) != generation:
        return True
    if failure_of(obj):
        return False
    needs = "Ready" if kind in KINDS else "Healthy" if kind in PACKAGES else type_
    return is_deleting(obj) or not is_true(obj, needs)


def failure_of(obj):
    """Why the object's controller has stopped, or ""."""
    if (waiting := message(obj or {}, "Ready")).startswith("Deletion waits") and obj["kind"] in KINDS:
        return waiting
    types = ("Installed",) if obj and obj["kind"] in PACKAGES else ("Synced",)
    found = (find_condition(obj or {}, each) for each in types)
    return next(
        (dig(each, "message") or each["reason"] for each in found if dig(each, "status") == "False"), ""
    )
