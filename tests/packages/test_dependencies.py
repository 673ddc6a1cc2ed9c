import pytest

from sailplane.api.kinds import LOCK
from sailplane.api.objects import name_of
from sailplane.api.packages import Dependency, Origin
from sailplane.packages.dependencies import versions
from sailplane.packages.dependencies.graph import Node, Requirement
from sailplane.packages.dependencies.resolver import LockReconciler
from sailplane.packages.image_configs import effective_config
from sailplane.packages.settings import PackageSettings
from tests.support import objects as k
from tests.support.registry import image_config, installing, meta
from tests.support.waiting import eventually


async def test_a_duplicate_fails_alone(lab):
    base, solo = await lab.configuration("base:v1.0.0"), await lab.configuration("solo:v1.0.0")
    await lab.healthy(await lab.install("first", base))
    said = await lab.fails(await lab.install("second", base), "are both")
    assert lab.name("first") in said and lab.name("second") in said
    await lab.healthy(await lab.install("third", solo))
    await lab.healthy(lab.package("first"))
    await k.delete(lab.kube, lab.package("first"))
    await lab.healthy(lab.package("second"))


async def test_a_users_package_replaces_the_one_brought_in(lab, kube):
    base = await lab.configuration("base:v1.0.0", lab.composition("a"))
    app = await lab.healthy(
        await lab.install("app", await lab.configuration("app:v1", needs={"base": ">=v1.0.0"}))
    )
    before = await k.read(kube, lab.composition("a"))
    await lab.healthy(await lab.install("mine", base))
    await k.gone(kube, lab.package("base"))
    await lab.healthy(app)
    after = await k.read(kube, before)
    assert after["metadata"]["uid"] == before["metadata"]["uid"]
    assert all(each["name"].startswith(lab.name("mine")) for each in after["metadata"]["ownerReferences"])


async def test_an_unsatisfiable_set_and_a_cycle_are_named(lab, kube):
    for tag in ("v1.0.0", "v1.2.0", "v1.3.0-rc.1", "v1", "v2.0.0"):
        await lab.configuration(f"base:{tag}")
    old = await lab.healthy(await lab.install("old", await lab.configuration("old:v1", needs={"base": "^1"})))
    assert (await k.read(kube, lab.package("base")))["spec"]["package"].endswith(":v1.2.0")
    new = await lab.install("new", await lab.configuration("new:v1", needs={"base": ">=v2"}))
    said = await lab.fails(new, "no version fits")
    assert (
        f"^1 for the Configuration {name_of(old)}" in said
        and f">=v2 for the Configuration {name_of(new)}" in said
    )
    await lab.configuration("hen:v1.0.0", needs={"egg": "*"})
    hen = await lab.install("egg", await lab.configuration("egg:v1.0.0", needs={"hen": "*"}))
    await lab.fails(hen, f"{lab.source('egg')} -> {lab.source('hen')} -> {lab.source('egg')}")
    await k.delete(kube, old)
    await lab.healthy(new)

    async def the_lock_follows():
        entries = {each["source"]: each for each in (await kube.get(LOCK, "lock"))["packages"]}
        assert entries[lab.source("base")]["version"] == "v2.0.0"
        return entries[lab.source("new")]["dependencies"][0]["constraints"] == ">=v2"

    await eventually(the_lock_follows)
    await k.patch(kube, hen, spec={"skipDependencyResolution": True})
    await lab.healthy(hen)


async def test_a_built_in_dependency_needs_no_registry(lab, kube):
    needs = ("function", "xpkg.upbound.io/crossplane-contrib/function-cel-filter", ">=v0.1.0")
    await lab.healthy(await lab.install("app", await lab.push("app:v1", meta("Configuration", "app", needs))))


async def test_a_version_is_moved_only_behind_the_flag():
    package = installing("Configuration", "base", "example.org/base:v1.0.0")
    revision = {
        "metadata": {"annotations": Origin("", digest="d").annotation()},
        "spec": {"image": "example.org/base:v1.0.0"},
    }
    asker = Node(installing("Configuration", "app", "example.org/app:v1"), None)
    ask = Requirement(asker, Dependency("Configuration", "example.org/base", ">=v2"))
    assert await LockReconciler(None, PackageSettings(namespace="")).resolve(
        [Node(package, revision)], [ask], None
    ) == (
        "example.org/base must be >=v2 for the Configuration app, but the Configuration base is at v1.0.0. "
        "Change its spec.package, or pass --enable-dependency-version-upgrades."
    )


@pytest.mark.parametrize(
    ("installed", "downgrades", "chosen"),
    [
        ("v0.9.0", False, "v1.0.0"),
        ("v3.0.0", False, ""),
        ("v3.0.0", True, "v1.10.0"),
        ("latest", False, "v1.0.0"),
    ],
)
def test_a_move_is_the_smallest_step(installed, downgrades, chosen):
    candidates = versions.fitting(["^1"], ["v1.10.0", "v1.2.0", "v1.0.0", "v1", "v2.0.0", "main"])
    assert versions.nearest(candidates, installed, downgrades=downgrades) == chosen


@pytest.mark.parametrize(
    ("constraints", "tag"),
    [
        (["v1"], "v1"),
        (["v0.5.0"], "v0.5.0"),
        ([">=v0.1"], "latest"),
        (["*"], "latest"),
        ([">1.2.0", "<2"], "v1.2.1"),
    ],
)
def test_the_tag_of_a_built_in_dependency(constraints, tag):
    assert versions.builtin_tag(constraints) == tag


def test_the_longest_prefix_wins_and_a_rewrite_sheds_no_verification():
    configs = [
        image_config(
            "wide", "a.example", rewriteImage={"prefix": "b.example"}, verification={"provider": "Cosign"}
        ),
        image_config("narrow", "a.example/team", rewriteImage={"prefix": "c.example/mirror"}),
        image_config("login", "c.example", registry={"authentication": {"pullSecretRef": {"name": "s"}}}),
    ]
    found = effective_config("a.example/team/x:v1", configs)
    assert (found.resolved, found.pull_secret) == ("c.example/mirror/x:v1", "s")
    assert [each["name"] for each in found.applied] == ["narrow", "login", "wide"]
