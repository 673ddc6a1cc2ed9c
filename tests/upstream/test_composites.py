"""What Crossplane's end-to-end tests assert of XRs and Compositions."""

from itertools import count

import pytest

from sailplane.api.conditions import is_true
from tests.support import objects as k
from tests.support.waiting import eventually
from tests.upstream.scenario import MAIN, V1

FOLDER = "apiextensions/composition"


async def with_composite(scenario, name, edition=MAIN):
    s = scenario(edition, f"{FOLDER}/{name}")
    await s.set_up()
    return s, *await s.apply("xr.yaml")


async def tear_down(s):
    await s.delete("xr.yaml")
    await s.delete("setup/*.yaml")


@pytest.mark.parametrize("name", ["basic-namespaced", "basic-cluster"])
async def test_a_composite_becomes_ready_with_its_status(scenario, name):
    s, xr = await with_composite(scenario, name)
    assert (await k.ready(s.kube, xr))["status"]["coolerField"] == "I'M COOLER!"
    (made,) = await s.composed(xr, "ConfigMap")
    assert made["metadata"]["generateName"] == xr["metadata"]["name"] + "-"
    await tear_down(s)


@pytest.mark.parametrize(
    ("name", "said"),
    [
        (
            "lack-of-rights-namespaced",
            "it needs to get, list, watch, create, update, patch, delete examples.lack.of.rights",
        ),
        (
            "namespaced-xr-no-cluster-scoped-resource",
            "is cluster-scoped, and a namespaced composite resource",
        ),
    ],
)
async def test_what_may_not_be_composed_is_an_error_and_blocks_no_deletion(scenario, name, said):
    s, xr = await with_composite(scenario, name)
    await k.condition(s.kube, xr, "Synced", "False", said)
    await s.reaches(xr, "Synced", "False", "ReconcileError")
    await tear_down(s)


async def test_an_invalid_resource_holds_up_no_patch_from_its_sibling(scenario):
    s, xr = await with_composite(scenario, "invalid-composed", V1)
    await s.has(xr, {"metadata.annotations.exampleVal": "foo"})
    await tear_down(s)


async def test_a_fight_opens_the_circuit(scenario):
    s, xr = await with_composite(scenario, "circuit-breaker")
    await s.is_ready(xr)
    await s.reaches(xr, "Responsive", "True", "WatchCircuitClosed")
    (made,) = await s.composed(xr, "ConfigMap")
    changes = count(1)

    async def fight():
        """Change the composed resource, and return whether the XR's circuit breaker has opened.

        Upstream's fixed 60 changes are enough only on an idle machine, since the breaker's tokens refill over time.
        """
        if (await k.read(s.kube, made))["data"]["counter"] == "0":
            await k.patch(s.kube, made, data={"counter": str(next(changes))})
        return not is_true(await k.read(s.kube, xr), "Responsive")

    await eventually(fight, timeout=400, interval=0.01)
    await s.reaches(xr, "Responsive", "False", "WatchCircuitOpen")
    await tear_down(s)


async def test_a_pipeline_is_validated(scenario):
    s = scenario(MAIN, f"{FOLDER}/validation")
    await s.apply("composition-valid.yaml")
    for fault in ("missing-pipeline", "empty-pipeline", "duplicate-pipeline-steps", "missing-secretref"):
        await s.refuses(f"composition-invalid-{fault}.yaml")
    await s.delete("composition-valid.yaml")


async def test_patches_are_validated_against_schemas(scenario):
    s = scenario(V1, f"{FOLDER}/validation")
    await s.set_up()
    await s.apply("*-valid.yaml")
    await s.refuses("composition-invalid.yaml")
    await s.refuses("composition-invalid-immutable.yaml")
    await s.delete("*-valid.yaml", "setup/*.yaml")


async def test_a_required_resource_is_watched(scenario):
    s, xr = await with_composite(scenario, "required-resources")
    await s.has(xr, {"status.resourceHasExpectedData": True, "status.receivedValue": "test-value"})
    await s.is_ready(xr)
    await s.apply("configmap-update.yaml")
    await s.has(xr, {"status.receivedValue": "updated-value"})
    await tear_down(s)


async def test_a_required_schema_arrives_without_references(scenario):
    s, xr = await with_composite(scenario, "required-schemas")
    await s.has(xr, {"status.schemaHasProperties": True, "status.schemaHasFlattenedRefs": True})
    await s.is_ready(xr)
    await tear_down(s)
