"""Crossplane's `pkg` scenarios. Each image that they name is stood in for by one in a local registry."""

import asyncio
import json
import re

import pytest

from sailplane.api.kinds import LOCK
from sailplane.api.objects import dig
from tests.packages.lab import HOME, Lab
from tests.support import objects as k
from tests.support.registry import crd, meta
from tests.support.shared import shared_path

_IMAGE = r"(?:xpkg\.(?:upbound|crossplane)\.io|registry\.example\.com)/[\w-]+/"


class Packages(Lab):
    def __init__(self, kube, registry, token, runtime, path):
        super().__init__(kube, registry, token)
        self._runtime, self.digests = runtime, {}
        self._folder = shared_path(f"upstream/core/e2e-main/test/e2e/manifests/pkg/{path}")

    def objects(self, path):
        text = re.sub(
            _IMAGE, f"{self.registry.host}/{self.token}/", json.dumps(k.documents(self._folder / path))
        )
        objects = json.loads(re.sub(r"sha256:(\w{4})\w+", lambda found: self.digests[found[1]], text))
        for obj in objects:
            obj["metadata"]["name"] = self.name(
                re.sub(r"^crossplane-(contrib-)?", "", obj["metadata"]["name"])
            )
        return objects

    async def publish(self, name, path):
        await self.push(name, *self.objects(path))

    async def nop(self, *tags):
        for tag in tags:
            await self.push(
                f"provider-nop:{tag}", meta("Provider", tag), crd(self.group), runtime=self._runtime
            )

    async def apply(self, path):
        return [await k.apply(self.kube, obj) for obj in self.objects(path)]

    async def settles(self, path):
        await asyncio.gather(*map(self.healthy, await self.apply(path)))

    async def is_at(self, name, version, kind="Provider"):
        package = self.package(name, kind)
        await k.holds(self.kube, package, lambda live: live["spec"]["package"].endswith(version), 120)
        return await self.healthy(package)

    async def clean_up(self):
        for kind in ("Configuration", "Provider"):
            listed = (await self.kube.list(LOCK._replace(version="v1", kind=kind))).items
            await k.delete(
                self.kube, *(each for each in listed if each["metadata"]["name"].startswith(self.token))
            )


@pytest.fixture
async def scenario(kube, registry, unique, server_image):
    made = []
    yield lambda path: made.append(Packages(kube, registry, unique, server_image, path)) or made[-1]
    for packages in made[:1]:  # They share one name, and a test that skips has made none.
        await packages.clean_up()


async def test_a_dependency_is_installed_and_upgraded(scenario):
    s = scenario("dependency-upgrade/version")
    await s.nop("v0.3.0", "v0.3.1", "v0.4.0")
    await s.publish("e2e-upgrade-dependency-version:v0.3.0", "package/initial/crossplane-initial.yaml")
    await s.publish("e2e-upgrade-dependency-version:v0.3.1", "package/updated/crossplane-updated.yaml")
    await s.publish(
        "e2e-depends-on-provider-nop:v0.3.1", "../../configuration/dependency/package/crossplane.yaml"
    )
    await s.settles("configuration-initial.yaml")
    await s.is_at("provider-nop", ":v0.3.0")
    await s.settles("configuration-updated.yaml")
    await s.is_at("provider-nop", ":v0.3.1")
    await s.settles("../../configuration/dependency/configuration.yaml")


async def test_a_dependency_on_a_digest(scenario):
    s = scenario("dependency-upgrade/digest")
    await s.nop("a", "b")
    s.digests = {
        "552a": await s.registry.digest(f"{s.token}/provider-nop:a"),
        "ecc2": await s.registry.digest(f"{s.token}/provider-nop:b"),
    }
    await s.publish("e2e-depends-on-digest:v0.1.0", "package/crossplane-initial.yaml")
    await s.publish("e2e-depends-on-digest:v0.1.1", "package/crossplane-updated.yaml")
    await s.settles("configuration-initial.yaml")
    await s.is_at("provider-nop", f"@{s.digests['552a']}")
    await s.settles("configuration-updated.yaml")
    await s.is_at("provider-nop", f"@{s.digests['ecc2']}")
    await s.publish("e2e-depends-on-digest:pinned", "../../configuration/digest/package/crossplane.yaml")
    s.digests["127a"] = await s.registry.digest(f"{s.token}/e2e-depends-on-digest:pinned")
    await k.delete(s.kube, *s.objects("configuration-updated.yaml"))
    await s.settles("../../configuration/digest/configuration.yaml")


async def test_a_shared_transitive_dependency_moves_once_all_agree(scenario):
    s = scenario("dependency-upgrade/transitive")
    for name in ("config1", "config2", "dep1", "dep2", "transitive"):
        for tag in ("v0.0.1", "v0.0.2", "v0.0.3"):
            await s.publish(f"e2e-transitive-{name}:{tag}", f"packages/{name}/{tag}/crossplane.yaml")
    await s.settles("configuration-initial.yaml")
    for folder, tag in ((".", "v0.0.2"), ("../transitive-noop", "v0.0.3")):
        await s.apply(f"{folder}/configuration-a-updated.yaml")
        await k.condition(s.kube, k.make(LOCK.api_version, "Lock", "lock"), "Resolved", "False", s.token)
        await s.settles(f"{folder}/configuration-b-updated.yaml")
        for name in ("dep1", "dep2", "transitive"):
            await s.is_at(f"e2e-transitive-{name}", tag, "Configuration")
        await s.settles(f"{folder}/configuration-a-updated.yaml")


async def test_a_users_own_provider_is_upgraded(scenario):
    s = scenario("dependency-upgrade/already-exists")
    await s.nop("v0.2.0", "v0.2.1", "v0.3.0")
    # The published package asks for more than v0.2.0, though the source beside the scenario says otherwise.
    await s.push(
        "e2e-depends-on-provider-nop:v0.2.0-gt",
        meta("Configuration", "gt", ("provider", s.source("provider-nop"), ">v0.2.0")),
    )
    await s.publish("e2e-nested-configuration:v0.1.0", "package/nested/crossplane.yaml")
    await s.settles("provider.yaml")
    await s.settles("configuration.yaml")
    await s.is_at("cool-provider", ":v0.2.1")


async def test_no_valid_version_and_then_a_downgrade(scenario):
    s = scenario("dependency-upgrade")
    await s.nop("v0.2.0", "v0.2.1", "v0.3.1", "v0.4.0")
    await s.push(
        "e2e-depends-on-provider-nop:v0.2.1",
        meta("Configuration", "a", ("provider", s.source("provider-nop"), "v0.2.1")),
    )
    await s.publish(
        "e2e-depends-on-provider-nop:v0.3.1", "../configuration/dependency/package/crossplane.yaml"
    )
    await s.publish("e2e-nested-configuration:v0.1.0-nv", "no-valid/package/crossplane.yaml")
    await s.publish("e2e-nested-configuration:v0.2.0-d", "downgrade/package/crossplane.yaml")
    (impossible,) = await s.apply("no-valid/configuration.yaml")
    await s.is_at("provider-nop", ":v0.2.0")
    await s.fails(s.package("e2e-depends-on-provider-nop"), "no version fits")
    await k.delete(s.kube, impossible, s.package("e2e-depends-on-provider-nop"))
    await k.patch(
        s.kube, s.package("provider-nop", "Provider"), spec={"package": f"{s.source('provider-nop')}:v0.4.0"}
    )
    await s.settles("downgrade/configuration.yaml")
    await s.is_at("provider-nop", ":v0.3.1")


async def test_an_image_config_rewrites_a_package_and_its_dependency(scenario):
    s = scenario("image-config/rewrite")
    await s.nop("v0.4.0")
    # If the image rewrite were ignored, the registry would be asked for repositories that it lacks.
    before = f"{s.registry.host}/unwritten/{s.token}/"
    await s.push(
        "e2e-rewrite:v0.1.0", meta("Configuration", "a", ("provider", f"{before}provider-nop", "v0.4.0"))
    )
    (config,) = s.objects("image-config.yaml")
    await k.apply(
        s.kube,
        config | {"spec": {"matchImages": [{"prefix": before}], "rewriteImage": {"prefix": s.source("")}}},
    )
    package = await s.healthy(await s.install("e2e-rewrite", f"{before}e2e-rewrite:v0.1.0"))
    provider = await k.read(
        s.kube, k.make("pkg.crossplane.io/v1", "Provider", f"unwritten-{s.name('provider-nop')}")
    )
    for found, name in ((package, "e2e-rewrite:v0.1.0"), (provider, "provider-nop:v0.4.0")):
        assert found["status"]["resolvedPackage"] == s.source(name)
        assert found["status"]["appliedImageConfigRefs"] == [
            {"name": s.name("e2e-rewrite"), "reason": "RewriteImage"}
        ]
    await k.delete(s.kube, package, provider)


async def test_common_labels_and_a_runtime_config_from_an_image_config(scenario):
    s = scenario("image-config/runtime-config")
    await s.nop("v0.2.0")
    config = next(
        each
        for each in s.objects("deployment-runtime-config.yaml")
        if each["metadata"]["name"] == s.name("image-config-rc")
    )
    (matching,) = s.objects("provider-image-config.yaml")
    matching["spec"]["runtime"]["configRef"]["name"] = s.name("image-config-rc")
    await k.apply(s.kube, config, matching)
    await s.settles("../../provider/provider-common-annotations-and-labels.yaml")
    deployment = await k.read(s.kube, k.make("apps/v1", "Deployment", "image-config-deployment", HOME))
    pod = deployment["spec"]["template"]
    assert (deployment["spec"]["replicas"], pod["spec"]["serviceAccountName"]) == (3, "image-config-sa")
    assert pod["metadata"]["labels"]["image-config-label"] == "from-image-config"
    assert dig(pod["spec"]["containers"][0], "resources", "limits", "memory") == "1Gi"
    await k.read(s.kube, k.make("v1", "Service", "image-config-service", HOME))
    (revision,) = await s.revisions(s.package("provider-nop", "Provider"))
    assert (revision["spec"]["commonAnnotations"], revision["spec"]["commonLabels"]) == (
        {"foo": "bar"},
        {"baz": "qux"},
    )
    assert (await k.read(s.kube, crd(s.group)))["metadata"]["labels"] == {"baz": "qux"}
