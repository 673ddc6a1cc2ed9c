"""The package controllers, wired as in the server, on objects and packages that are kept in memory."""

import asyncio
import json
from collections import defaultdict
from contextlib import nullcontext
from itertools import count
from types import SimpleNamespace

from sailplane.api.admission import Webhooks
from sailplane.api.conditions import find_condition
from sailplane.api.kinds import MRD
from sailplane.api.objects import CRD, GVK, Key, finalizers_of, is_deleting, name_of
from sailplane.api.packages import active_among, parent_name
from sailplane.api.writes import Apply, Delete, Patch, SetStatus
from sailplane.builtin.table import Builtins
from sailplane.errors import SailplaneError
from sailplane.formats.patches import patched
from sailplane.managed.contract import ManagedKind
from sailplane.managed.feeds.controller import Feeds
from sailplane.managed.provider import Offer, ProviderSettings
from sailplane.managed.static_provider import StaticProvider
from sailplane.oci.manifests import digest_of
from sailplane.oci.settings import RegistrySettings
from sailplane.packages import setup
from sailplane.packages.owners import owners_of
from sailplane.packages.settings import PackageSettings
from sailplane.packages.types import TYPES
from tests.support import objects as k
from tests.support.definitions import EARLY, ESTABLISHED, changed
from tests.support.reader import Snapshot
from tests.support.registry import crd, installing, meta

HOME = "crossplane-system"
GROUP = "cloud.example.org"
THING = GVK(GROUP, "v1", "Thing")
THINGS = f"things.{GROUP}"
NOP = "crossplane-contrib/provider-nop:v1"


class Context(Snapshot):
    """A `ReconcileContext` that records its writes, and merges each into its objects. A CRD is served at once."""

    leads = True

    def __init__(self, objects=()):
        super().__init__()
        self.writes = []
        self.refusals = {}
        """The error to raise, by the type of write and the kind."""
        self._serial = count(10)
        self.add(*objects)

    def add(self, *objects):
        for obj in objects:
            serial = next(self._serial)
            made = {"uid": f"uid-{serial}", "generation": 1, "creationTimestamp": f"{EARLY}{serial:04}"}
            new = {"metadata": made} | (ESTABLISHED if GVK.of(obj) == CRD else {})
            self._store(patched(self._stored(obj) or new, obj))

    def find(self, kind, name):
        return next((each for each in self.all(kind) if name_of(each) == name), None)

    def all(self, kind):
        return [each for each in self.objects if each["kind"] == getattr(kind, "kind", kind)]

    def edit(self, obj, **changes):
        self._store(patched(self._stored(obj), changes))

    def delete(self, obj):
        self.edit(obj, metadata={"deletionTimestamp": EARLY})

    async def schema(self, gvk):
        return None

    def long_call(self):
        return nullcontext()

    async def perform(self, write):
        if error := self.refusals.get((type(write), write.obj["kind"])):
            raise error
        await asyncio.sleep(0)  # As during a request, other reconciles get to run.
        self.writes.append(write)
        match write:
            case Apply(dry_run=True):
                pass
            case Patch():
                self.edit(write.obj, **write.changes)
            case SetStatus():
                self._store(self._stored(write.obj) | {"status": write.status})
            case Delete():
                self.delete(write.obj)
            case Apply() if earlier := self._stored(write.obj):
                # Owner references are a keyed list, so an apply leaves those that it does not name.
                owners = {each["uid"]: each for each in (*owners_of(earlier), *owners_of(write.obj))}
                self.add(changed(write.obj, ownerReferences=list(owners.values()) or None))
            case _:
                self.add(write.obj)
        return self._stored(write.obj) or write.obj

    def _stored(self, obj):
        return next((each for each in self.all(obj["kind"]) if Key.of(each) == Key.of(obj)), None)

    def _store(self, obj):
        earlier = self._stored(obj)
        kept = [] if is_deleting(obj) and not finalizers_of(obj) else [obj]
        self.objects = [*(each for each in self.objects if each is not earlier), *kept]


class Registry:
    """In place of `Registries`."""

    settings = RegistrySettings()

    def __init__(self):
        self.logins = []
        """The logins that were passed to the latest lookup of a tag."""
        self._tags = defaultdict(dict)
        self._streams = {}
        self._resolved = {}

    def push(self, image, *objects):
        stream = "\n---\n".join(map(json.dumps, objects)).encode()
        name, _, tag = image.partition(":")
        digest = self._tags[name][tag] = digest_of(stream + tag.encode())
        self._streams[digest] = stream
        return digest

    async def digest(self, image, logins):
        self.logins = logins
        if not (digest := image.digest or self._tags[image.name].get(image.tag)):
            raise SailplaneError("there is no such image")
        self._resolved[image] = digest
        return digest

    async def logins_for_program(self, image, given):
        return list(given)

    def last_digest(self, image):
        return self._resolved.get(image, "")

    async def package(self, image, logins, pulls):
        return self._streams[image.digest]

    async def root_file_system(self, image, logins):
        return None

    async def repository(self, image, logins):
        async def tags():
            if not self._tags[image.name]:
                raise SailplaneError("there is no such repository")
            return list(self._tags[image.name])

        return SimpleNamespace(tags=tags)


class Cloud(StaticProvider):
    """A built-in provider with a Thing, a Spare that waits for activation, and a ProviderConfig.

    The one service package lacks the ProviderConfig.
    """

    def __init__(self):
        super().__init__(ProviderSettings())
        self.crds = [crd(GROUP), crd(GROUP, "Spare"), crd(GROUP, "ProviderConfig", ["providerconfig"])]
        self.kinds = [ManagedKind(THING, None)]

    async def offers(self, package):
        crds = self.crds[:2] if package == "provider-aws-ec2" else self.crds
        return [Offer(each, is_active=name_of(each) != f"spares.{GROUP}") for each in crds]


class OneProvider(Builtins):
    """Every built-in Provider is served by the same `Cloud`."""

    def __init__(self):
        super().__init__(ProviderSettings())
        self.cloud = Cloud()

    def provider(self, family):
        return self.cloud


class Pods:
    """In place of the client, which the package manager uses only to read pods."""

    config = SimpleNamespace(server="https://127.0.0.1:6443")

    def __init__(self, *items, lines=()):
        self.items, self._lines = list(items), lines

    async def list(self, gvk, namespace, selector):
        return self

    async def log(self, name, namespace, options):
        for line in self._lines:
            yield line


class Manager:
    def __init__(self, *objects, **settings):
        self.ctx, self.registry, self.builtins = Context(objects), Registry(), OneProvider()
        self.webhooks = Webhooks(HOME, "https://127.0.0.1:9443")
        self.running, self.results = {}, {}
        self.live = self.ctx
        """What reads that bypass the cache see."""
        settings = PackageSettings(namespace=HOME, usage_interval=0, tag_cache_ttl=-1, **settings)
        feeds = Feeds(self, self.ctx, None)
        self.close = setup.start(
            self,
            Pods(),
            lambda: self.live,
            self.builtins,
            self.registry,
            None,
            self.webhooks,
            feeds,
            settings,
        )
        self._own = list(self.running.values())

    def start(self, controller):
        self.running[controller.name] = controller

    async def stop(self, name):
        self.running.pop(name, None)

    @property
    def served(self):
        """The kinds whose controllers the package manager has started."""
        return {each.gvk.kind for each in self.running.values() if each not in self._own}

    async def reconcile(self, gvk, name, namespace=""):
        for controller in self._own:
            if controller.gvk == gvk:
                self.results[gvk.kind, name] = await controller.reconcile(Key(namespace, name), self.ctx)
        return self.results[gvk.kind, name]

    async def settle(self):
        """Reconcile every object, and once more after it has gone, until nothing changes."""
        kinds, before = {each.gvk for each in self._own}, []
        for _ in range(12):
            now = sorted(self.ctx.objects, key=lambda each: (each["kind"], Key.of(each)))
            if now == before:
                return
            for gvk, key in dict.fromkeys((GVK.of(each), Key.of(each)) for each in (*now, *before)):
                if gvk in kinds:
                    await self.reconcile(gvk, key.name, key.namespace)
            before = now
        raise AssertionError("the controllers keep writing")

    async def add(self, *objects):
        self.ctx.add(*objects)
        await self.settle()

    async def edit(self, kind, name, **changes):
        self.ctx.edit(self.ctx.find(kind, name), **changes)
        await self.settle()

    async def delete(self, kind, name):
        self.ctx.delete(self.ctx.find(kind, name))
        await self.settle()

    async def install(self, kind, name, image, **spec):
        await self.add(installing(kind, name, image, **spec))

    def push(self, kind, name, *objects, needs=(), **spec):
        """Push `example.org/<name>`, and return that image. `needs` is as for `meta`."""
        self.registry.push(image := f"example.org/{name}", meta(kind, "test", *needs, **spec), *objects)
        return image

    def revisions(self, kind, name):
        found = [each for each in self.ctx.all(TYPES[kind].revision) if parent_name(each) == name]
        return sorted(found, key=lambda each: each["spec"]["revision"])

    def active(self, kind, name):
        return active_among(self.revisions(kind, name))

    def condition(self, kind, name, type_="Healthy"):
        return find_condition(self.ctx.find(kind, name), type_) or {}

    def problem(self, kind, name, type_="Healthy"):
        """The message of a condition that is not true, or None if it is."""
        condition = self.condition(kind, name, type_)
        return None if condition["status"] == "True" else condition.get("message", "")

    async def make_available(self):
        for deployment in self.ctx.all("Deployment"):
            available = [{"type": "Available", "status": "True"}]
            self.ctx.edit(deployment, status={"observedGeneration": 1, "conditions": available})
        await self.settle()


def composition(name, **spec):
    return k.make("apiextensions.crossplane.io/v1", "Composition", name, spec=spec)


def definition(kind="Thing", **spec):
    obj = crd(GROUP, kind)
    return obj | {"apiVersion": MRD.api_version, "kind": MRD.kind, "spec": obj["spec"] | spec}


def runtime_config(name="default", pod=None, container=None, **spec):
    pod = (pod or {}) | ({"containers": [{"name": "package-runtime", **container}]} if container else {})
    spec |= {"deploymentTemplate": {"spec": {"template": {"spec": pod}}}} if pod else {}
    return k.make("pkg.crossplane.io/v1beta1", "DeploymentRuntimeConfig", name, spec=spec)


def pod_of(deployment):
    return deployment["spec"]["template"]["spec"]
