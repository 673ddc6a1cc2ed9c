"""Packages whose repositories, objects and API groups one test owns."""

from sailplane.api.objects import GVK, Ref
from sailplane.api.packages import PARENT_LABEL
from tests.support import objects as k
from tests.support.registry import API, installing, meta

HOME = "crossplane-system"


class Lab:
    def __init__(self, kube, registry, token):
        self.kube, self.registry, self.token = kube, registry, token[:8]
        self.group = f"{self.token}.example.org"

    def name(self, name):
        """`name` with this test's prefix, which is also what a dependency on the repository `name` is called."""
        return f"{self.token}-{name}"

    def source(self, name):
        return f"{self.registry.host}/{self.token}/{name}"

    async def push(self, name, *objects, **options):
        return await self.registry.push(f"{self.token}/{name}", *objects, **options)

    async def configuration(self, name, *objects, needs=()):
        wanted = [("configuration", self.source(each), version) for each, version in dict(needs).items()]
        return await self.push(name, meta("Configuration", name.replace(":", "-"), *wanted), *objects)

    def package(self, name, kind="Configuration"):
        return k.make(API, kind, self.name(name))

    async def install(self, name, image, kind="Configuration", **spec):
        return await k.apply(self.kube, installing(kind, self.name(name), image, **spec))

    async def healthy(self, package):
        await k.condition(self.kube, package, "Installed")
        return await k.condition(self.kube, package, "Healthy")

    async def fails(self, package, said):
        return k.message(await k.condition(self.kube, package, "Healthy", "False", said), "Healthy")

    async def revisions(self, package):
        gvk = GVK.parse(API, f"{package['kind']}Revision")
        found = (await self.kube.list(gvk, label_selector=f"{PARENT_LABEL}={Ref.of(package).name}")).items
        return sorted(found, key=lambda each: each["spec"]["revision"])

    async def states(self, package):
        return [
            (r["spec"]["image"].rpartition(":")[2], r["spec"]["desiredState"])
            for r in await self.revisions(package)
        ]

    def composition(self, name, **labels):
        spec = {
            "compositeTypeRef": {"apiVersion": f"{self.group}/v1", "kind": "Widget"},
            "pipeline": [{"step": "a", "functionRef": {"name": "none"}}],
            "unknownField": "is dropped",
        }
        return k.make(
            "apiextensions.crossplane.io/v1", "Composition", self.name(name), labels=labels, spec=spec
        )
