"""Well-known packages on ghcr.io are built in, unless an earlier release has pulled them."""

from sailplane.api.kinds import LOCK
from sailplane.api.objects import name_of
from sailplane.api.packages import RUNTIME, builtin_image
from sailplane.builtin import table
from sailplane.managed.provider import Offer
from tests.packages.unit.manager import GROUP, Manager
from tests.support import objects as k
from tests.support.registry import crd, installing, meta

GITHUB = "ghcr.io/crossplane-contrib"
FAMILY, S3, SQS = "provider-family-aws", "provider-aws-s3", "provider-aws-sqs"
CRDS = {FAMILY: crd(GROUP, "ProviderConfig", ["providerconfig"]), S3: crd(GROUP), SQS: crd(GROUP, "Queue")}


def package(name, tag="v1.0.0", owner=GITHUB):
    return installing(name.partition("-")[0].title(), name, f"{owner}/{name}:{tag}")


def with_images():
    async def offers(name):
        return [Offer(CRDS[name])]

    manager = Manager(k.make(LOCK.api_version, LOCK.kind, "lock"))
    manager.builtins.cloud.offers = offers
    for tag in ("v1.0.0", "v1.1.0"):
        manager.registry.push(f"{GITHUB}/function-kcl:{tag}", meta("Function"))
        for name, definition in CRDS.items():
            needs = [] if name == FAMILY else [("provider", f"{GITHUB}/{FAMILY}", ">=v1.0.0")]
            manager.registry.push(f"{GITHUB}/{name}:{tag}", meta("Provider", name, *needs), definition)
    return manager


async def after_an_upgrade(monkeypatch, *packages):
    manager = with_images()
    with monkeypatch.context() as earlier_release:
        earlier_release.delitem(table._OWNERS, "ghcr.io")
        table.provider_package_for.cache_clear()
        await manager.add(*packages)
    table.provider_package_for.cache_clear()
    await manager.settle()
    return manager


def built_in(manager):
    packages = (*manager.ctx.all("Provider"), *manager.ctx.all("Function"))
    return {
        name_of(each): bool(builtin_image(manager.active(each["kind"], name_of(each)))) for each in packages
    }


async def test_new_packages_are_built_in():
    manager = with_images()
    await manager.add(package(S3), package("function-kcl"))
    assert built_in(manager) == {S3: True, f"crossplane-contrib-{FAMILY}": True, "function-kcl": True}


async def test_a_pulled_function_stays_so_until_it_is_annotated(monkeypatch):
    manager = await after_an_upgrade(monkeypatch, package("function-kcl"))
    await manager.add(package("function-kcl", "v1.1.0"))
    assert built_in(manager) == {"function-kcl": False}
    for annotations in ({RUNTIME: "builtin"}, None):
        await manager.edit("Function", "function-kcl", metadata={"annotations": annotations})
        assert built_in(manager) == {"function-kcl": True}


async def test_a_pulled_family_stays_so_with_new_services_and_switches_as_a_whole(monkeypatch):
    manager = await after_an_upgrade(monkeypatch, package(FAMILY), package(S3))
    await manager.add(package(S3, "v1.1.0"), package(SQS))
    assert built_in(manager) == dict.fromkeys(CRDS, False) and not manager.served
    await manager.edit("Provider", S3, metadata={"annotations": {RUNTIME: "builtin"}})
    assert built_in(manager) == dict.fromkeys(CRDS, True)


async def test_what_was_built_in_beside_it_stays_built_in(monkeypatch):
    manager = await after_an_upgrade(
        monkeypatch, package(FAMILY, owner="xpkg.upbound.io/upbound"), package(S3)
    )
    found = built_in(manager)
    assert found[FAMILY] and not found[S3]
