"""What Crossplane's end-to-end tests assert of Usages."""

import pytest

from sailplane.api.objects import annotations_of, is_deleting, labels_of
from tests.support import objects as k
from tests.support.waiting import eventually
from tests.upstream.scenario import MAIN, V1, Scenario

STANDALONE = [
    (MAIN, "apiextensions/usage/standalone"),
    (V1, "apiextensions/usage/standalone"),
    (MAIN, "protection/usage/standalone-cluster"),
    (MAIN, "protection/usage/standalone-namespaced"),
]


async def protecting(scenario, edition, folder, case):
    s = scenario(edition, folder)
    if folder.startswith("apiextensions"):
        await s.set_up()
    await s.apply(f"{case}/*.yaml")
    await s.is_ready(f"{case}/usage.yaml")
    await s.cannot_delete(f"{case}/used.yaml")
    return s


@pytest.mark.parametrize(
    ("edition", "folder", "case"),
    [*((*each, "with-by") for each in STANDALONE), (*STANDALONE[-1], "with-by-across-namespaces")],
)
async def test_a_refused_deletion_is_replayed_when_the_user_goes(scenario, edition, folder, case):
    s = await protecting(scenario, edition, folder, case)
    await s.delete(f"{case}/using.yaml")
    await k.gone(s.kube, *s.objects(f"{case}/*.yaml"))


@pytest.mark.parametrize(("edition", "folder"), STANDALONE)
async def test_a_reason_protects_until_the_usage_goes(scenario, edition, folder):
    s = await protecting(scenario, edition, folder, "with-reason")
    await s.delete("with-reason/usage.yaml")
    assert not is_deleting(await k.read(s.kube, s.one("with-reason/used.yaml")))
    await s.delete("with-reason/used.yaml")


async def test_another_namespace_needs_a_user(scenario):
    s = scenario(*STANDALONE[-1])
    await k.apply(s.kube, k.make("v1", "Namespace", s.token))
    for form in ("ref", "selector"):
        await s.refuses(f"{form}-without-by-cross-namespace-invalid/usage.yaml")


@pytest.mark.parametrize("edition", [MAIN, V1])
async def test_a_composed_usage_can_be_replaced_and_orders_the_deletion(scenario, edition):
    s = scenario(edition, "apiextensions/usage/composition")
    await s.set_up()
    await s.apply("claim.yaml")
    await s.is_ready("claim.yaml")
    xr = await s.composite("claim.yaml")
    used, using = sorted(await s.composed(xr, "NopResource"), key=lambda obj: labels_of(obj)["usage"])
    assert labels_of(used)["crossplane.io/in-use"] == "true"

    async def only_usage(name):
        usages = await s.composed(xr, "Usage")
        assert [annotations_of(each)["crossplane.io/composition-resource-name"] for each in usages] == [name]
        return await s.is_ready(usages[0])

    await only_usage("usage-resource")
    await s.apply("composition-updated.yaml")
    usage = await eventually(lambda: only_usage("usage-resource-updated"))
    await s.delete("claim.yaml")
    await k.holds(s.kube, using, is_deleting)
    await k.condition(s.kube, xr, "Ready", "False", "Waiting for composed resources")
    assert not any([is_deleting(await k.read(s.kube, obj)) for obj in (usage, used)])
    await k.patch(s.kube, using, metadata={"finalizers": []})
    await k.gone(s.kube, using, usage, used, xr)
    await s.delete("setup/*.yaml")


async def test_a_provider_with_resources_cannot_be_deleted(own_plane, unique):
    own_plane.sailplane("up", "--detach", "--enable-provider-deletion-protection")
    async with own_plane.client() as kube:
        s = Scenario(kube, unique, MAIN, "protection/provider-deletion")
        provider = await k.condition(kube, await k.apply(kube, s.one("provider.yaml")), "Healthy")
        await s.apply("mr.yaml")
        (usage,) = await eventually(lambda: s.listed("protection.crossplane.io/v1beta1", "ClusterUsage", ""))
        assert (await s.is_ready(usage))["spec"]["of"]["kind"] == "Provider"
        await s.cannot_delete("provider.yaml")
        await s.delete("mr.yaml")
        await k.gone(kube, usage)
        await k.delete(kube, provider, propagation="Foreground")
        crd = k.make("apiextensions.k8s.io/v1", "CustomResourceDefinition", "nopresources.nop.crossplane.io")
        await k.gone(kube, provider, crd)
