"""Dependencies between packages."""

import pytest

from sailplane.api.errors import Forbidden
from sailplane.api.kinds import LOCK
from sailplane.api.packages import image_of
from sailplane.api.writes import Delete
from sailplane.engine.contract import DONE, FAILED
from sailplane.packages.types import is_dependency
from tests.packages.unit.manager import NOP, Manager, composition
from tests.support.registry import installing, meta

APP, BASE = ("Configuration", "app"), ("Configuration", "base")


async def with_base(*tags, **settings):
    manager = Manager(**settings)
    for tag in tags:
        manager.push("Configuration", f"base:{tag}")
    await manager.reconcile(LOCK, "lock")
    return manager


async def install(manager, name, constraint, source="example.org/base", kind="configuration", **spec):
    image = manager.push(
        "Configuration", f"{name}:v1.0.0", composition(name), needs=[(kind, source, constraint)]
    )
    await manager.install("Configuration", name, image, **spec)


async def test_only_the_lock_named_lock_is_kept():
    manager = Manager()
    assert await manager.reconcile(LOCK, "other") == DONE
    assert not manager.ctx.objects


async def test_the_newest_version_that_fits_is_installed_and_listed():
    manager = await with_base("v1.0.0", "v1.2.0", "v1.3.0-rc.1", "v2.0.0")
    await install(manager, "app", "^1")
    assert manager.problem(*APP) is None and is_dependency(manager.ctx.find(*BASE))
    listed = {each["source"]: each["version"] for each in manager.ctx.find(LOCK, "lock")["packages"]}
    assert listed == {"example.org/app": "v1.0.0", "example.org/base": "v1.2.0"}


async def test_a_digest_is_installed_as_it_is():
    manager = await with_base()
    digest = manager.registry.push("example.org/base:v1", meta("Configuration"))
    await install(manager, "app", digest)
    assert image_of(manager.ctx.find(*BASE)) == f"example.org/base@{digest}"
    assert manager.problem(*APP) is None


@pytest.mark.parametrize(
    ("tags", "problem"),
    [(["v1.0.0"], "no version fits (the newest are: v1.0.0)"), ([], "its versions cannot be listed")],
)
async def test_an_unmet_dependency_is_retried_and_nothing_is_installed_meanwhile(tags, problem):
    manager = await with_base(*tags)
    await install(manager, "app", ">=v2")
    assert problem in manager.problem(*APP) and problem in manager.problem(LOCK, "lock", "Resolved")
    assert manager.results["Lock", "lock"] == FAILED and not manager.ctx.all("Composition")
    manager.push("Configuration", "base:v2.0.0")
    await manager.settle()
    assert manager.problem(*APP) is None


async def test_skipped_dependencies_are_not_installed():
    manager = await with_base("v1.0.0")
    await install(manager, "app", "*", skipDependencyResolution=True)
    assert manager.problem(*APP) is None and not manager.ctx.find(*BASE)


async def test_a_dependency_does_not_replace_another_package_of_its_name():
    manager = await with_base("v1.0.0")
    await manager.install(*BASE, manager.push("Configuration", "other:v1"))
    await install(manager, "app", "*")
    assert "the Configuration base holds another package" in manager.problem(*APP)


@pytest.mark.parametrize(
    ("constraint", "settings", "tag", "problem"),
    [
        (">v2.0.0", {}, "v2.0.0", "--enable-dependency-version-upgrades"),
        (">v2.0.0", {"upgrades": True}, "v3.0.0", None),
        ("<v2", {"upgrades": True}, "v2.0.0", "--enable-dependency-version-downgrades"),
        ("<v2", {"upgrades": True, "downgrades": True}, "v1.0.0", None),
    ],
)
async def test_an_installed_version_changes_only_as_the_flags_allow(constraint, settings, tag, problem):
    manager = await with_base("v1.0.0", "v2.0.0", "v3.0.0", "v4.0.0", **settings)
    await manager.install(*BASE, "example.org/base:v2.0.0")
    await install(manager, "app", constraint)
    assert image_of(manager.ctx.find(*BASE)) == f"example.org/base:{tag}"
    assert problem in manager.problem(*APP) if problem else manager.problem(*APP) is None


async def test_a_digest_and_a_range_cannot_both_be_met():
    manager = await with_base("v1.0.0", upgrades=True)
    await install(manager, "first", "*")
    await install(manager, "app", "sha256:" + "0" * 64)
    assert "a digest goes with no other version" in manager.problem(*APP)


async def test_a_built_in_provider_meets_any_range_without_a_registry():
    manager = await with_base()
    await manager.install("Provider", "nop", NOP)
    await install(manager, "app", ">=v9", "xpkg.upbound.io/crossplane-contrib/provider-nop", "provider")
    assert manager.problem(*APP) is None and len(manager.ctx.all("Provider")) == 1


async def test_a_built_in_function_gets_a_tag_from_the_ranges_that_ask_for_it():
    manager, source = await with_base(upgrades=True), "crossplane-contrib/function-auto-ready"
    await install(manager, "first", ">=v0.2.0, <v1", source, "function")
    assert [image_of(each) for each in manager.ctx.all("Function")] == [f"{source}:v0.2.0"]
    await install(manager, "app", ">=v0.5.0", source, "function")
    assert [image_of(each) for each in manager.ctx.all("Function")] == [f"{source}:v0.5.0"]


async def test_a_package_waits_for_its_dependency_to_become_healthy_but_installs_its_objects():
    manager = await with_base()
    manager.push("Function", "base:v1.0.0")
    await install(manager, "app", "*", kind="function")
    assert manager.problem(*APP) == "Waiting for the Function base to become healthy: It is starting."
    assert manager.ctx.find("Composition", "app")
    await manager.make_available()
    assert manager.problem(*APP) is None


async def test_a_chain_of_dependencies_is_reported_by_its_ends_with_a_line_for_each():
    manager, needs = await with_base(), [("function", f"example.org/{name}", "*") for name in ("one", "two")]
    for name in ("one", "two"):
        manager.push("Function", f"{name}:v1.0.0")
    for name in ("low", "middle", "high"):
        await manager.install(
            "Configuration", name, manager.push("Configuration", f"{name}:v1.0.0", needs=needs)
        )
        needs = [("configuration", f"example.org/{name}", "*"), *needs[-1:]]
    await manager.install("Configuration", "app", manager.push("Configuration", "app:v1.0.0", needs=needs))
    assert manager.problem(*APP).splitlines() == [
        "Waiting for the Configuration high to become healthy: it needs the Function one: It is starting.",
        "Waiting for the Function two to become healthy: It is starting.",
    ]


async def test_a_cycle_is_named():
    manager = await with_base()
    manager.push("Configuration", "base:v1.0.0", needs=[("configuration", "example.org/app", "*")])
    await install(manager, "app", "*")
    assert "example.org/app -> example.org/base -> example.org/app" in manager.problem(*APP)


@pytest.mark.parametrize("is_refused", [False, True])
async def test_a_users_package_replaces_the_dependency_unless_its_deletion_is_refused(is_refused):
    manager = await with_base("v1.0.0")
    await install(manager, "app", "*")
    manager.ctx.refusals[Delete, "Configuration"] = Forbidden("it holds data") if is_refused else None
    await manager.add(installing("Configuration", "mine", "example.org/base:v1.0.0"))
    assert bool(manager.ctx.find(*BASE)) == is_refused
    stays = "The Configuration base is superseded, but stays: it holds data"
    assert manager.problem(LOCK, "lock", "Resolved") == (stays if is_refused else None)
