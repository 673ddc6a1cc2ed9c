"""What Crossplane's end-to-end tests assert of XRDs, managed resource definitions and activation policies."""

import pytest

from sailplane.api.objects import name_of
from tests.support import objects as k
from tests.upstream.scenario import MAIN, V1

INACTIVE = ("Established", "False", "InactiveManagedResource")
ESTABLISHED = ("Established", "True", "EstablishedManagedResource")


@pytest.mark.parametrize("edition", [MAIN, V1])
async def test_a_definition_is_validated(scenario, edition):
    s = scenario(edition, "apiextensions/xrd/validation")
    await s.set_up("xrd-valid.yaml")
    await s.set_up("xrd-valid-updated.yaml")
    for name in ("valid-updated-invalid", "immutable-updated", "invalid"):
        await s.refuses(f"xrd-{name}.yaml")
    await s.delete("xrd-valid.yaml")


async def test_a_new_referenceable_version_selects_its_composition(scenario):
    s = scenario(MAIN, "apiextensions/xrd/referenceable-version-change")
    for definition, moment, version in (("setup/*.yaml", "before", "v1"), ("xrd-v2-*.yaml", "after", "v2")):
        await s.set_up(definition)
        (xr,) = await s.apply(f"xr-{moment}-change.yaml")
        await s.has(xr, {"spec.crossplane.compositionRef.name": s.name(f"test-composition-{version}")})
    await s.delete("xr-*.yaml", "setup/*.yaml")


async def test_the_scale_subresource_reaches_the_crd(scenario):
    s = scenario(MAIN, "apiextensions/xrd/subresources")
    await s.set_up()
    paths = {
        "labelSelectorPath": ".status.labelSelector",
        "specReplicasPath": ".spec.replicas",
        "statusReplicasPath": ".status.replicas",
    }
    await s.has("crd-scale.yaml", {"spec.versions[0].subresources.scale": paths})
    await s.delete("setup/*.yaml")


async def test_a_managed_definition_is_validated(scenario):
    s = scenario(MAIN, "apiextensions/mrd/validation")
    for name, condition in (("defaulted", INACTIVE), ("valid", INACTIVE), ("valid-updated", ESTABLISHED)):
        await s.reaches(*await s.apply(f"mrd-{name}.yaml"), *condition)
    for name in ("valid-updated-invalid", "immutable-updated", "invalid", "active-to-inactive"):
        await s.refuses(f"mrd-{name}.yaml")
    await s.delete("mrd-valid.yaml")


@pytest.mark.parametrize("name", ["single-activation", "wildcard-activation", "multiple-mraps"])
async def test_policies_activate_definitions_for_good(scenario, name):
    s = scenario(MAIN, f"apiextensions/activation-policy/{name}")
    await s.apply("setup/*.yaml")
    definitions = s.objects("setup/mrd*.yaml")
    for definition in definitions:
        await s.reaches(definition, *INACTIVE)
    for policy in await s.apply("mrap*.yaml"):
        await k.condition(s.kube, policy, "Healthy")
        await s.has(policy, {"status.activated": sorted(map(name_of, definitions))})
    await s.delete("mrap*.yaml")
    for definition in definitions:
        assert (await s.reaches(definition, *ESTABLISHED))["spec"]["state"] == "Active"
        crd = k.make("apiextensions.k8s.io/v1", "CustomResourceDefinition", name_of(definition))
        await k.condition(s.kube, crd, "Established")
    await s.delete("setup/*.yaml")
