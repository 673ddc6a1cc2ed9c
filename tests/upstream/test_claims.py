"""What Crossplane's end-to-end tests assert of claims."""

import pytest

from sailplane.api.objects import annotations_of, labels_of
from tests.support import objects as k
from tests.support.reconciles import reconcile_composite
from tests.support.waiting import eventually
from tests.upstream.scenario import MAIN, V1

FOLDER = "apiextensions/composition"
REMOVED = {
    "metadata.labels.foo": "1",
    "metadata.labels.bar": None,
    "metadata.labels.foo2": "3",
    "metadata.annotations[test/foo]": "1",
    "metadata.annotations[test/bar]": None,
    "metadata.annotations[test/foo2]": "4",
    "spec.numbers": ["one", "five"],
    "spec.parameters.tags": {"tag": "v1"},
}
REMOVALS = [(MAIN, "legacy-propagate-field-removals"), (V1, "propagate-field-removals")]


async def with_ready_claim(scenario, edition, name):
    s = scenario(edition, f"{FOLDER}/{name}")
    await s.set_up()
    await s.apply("claim.yaml")
    await s.is_ready("claim.yaml")
    return s


async def tear_down(s):
    xr = await s.composite("claim.yaml")
    await s.delete("claim.yaml")
    await k.gone(s.kube, xr)
    await s.delete("setup/*.yaml")


async def stay_as_they_are(plane, kube, *objects):
    """Once the objects have caught up with the last edit, another reconcile must not change them."""
    for obj in objects:
        await reconcile_composite(plane, kube, obj)
    for obj in objects:
        await k.ready(kube, obj)
    for obj in objects:
        before = await reconcile_composite(plane, kube, obj)
        assert await k.read(kube, obj) == before


@pytest.mark.parametrize(
    ("edition", "name", "status"),
    [
        (MAIN, "legacy", "I'M COOLER!"),
        (V1, "functions", "I'M COOLER!"),
        (V1, "patch-and-transform", "I'M COOL!"),
        (V1, "minimal", None),
    ],
)
async def test_a_claim_becomes_ready_with_its_status(scenario, edition, name, status):
    s = await with_ready_claim(scenario, edition, name)
    await s.has("claim.yaml", {"status.coolerField": status})
    if name == "legacy":
        await s.has(k.make("v1", "Secret", "basic-secret", s.token), {"data.super": "c2VjcmV0Cg=="})
    await tear_down(s)


@pytest.mark.parametrize(("edition", "name"), REMOVALS)
async def test_removed_fields_leave_the_composite(plane, scenario, edition, name):
    s = await with_ready_claim(scenario, edition, name)
    (claim,) = await s.apply("claim-update.yaml")
    xr = await s.has(await s.composite("claim.yaml"), REMOVED)
    await stay_as_they_are(plane, s.kube, claim, xr)
    await s.has(claim, {"status.coolerField": "I'm cool!" if edition == V1 else None})
    await tear_down(s)


@pytest.mark.parametrize(("edition", "name"), REMOVALS)
async def test_they_do_after_an_upgrade_from_client_side_apply(scenario, edition, name):
    """The XR is made as Crossplane makes it under --enable-ssa-claims=false."""
    s = scenario(edition, f"{FOLDER}/{name}")
    await s.set_up()
    claim, ref = s.one("claim.yaml"), {"kind": "XNopResource", "name": s.token}
    spec = {key: value for key, value in claim["spec"].items() if key != "compositeDeletePolicy"}
    spec["claimRef"] = {
        key: (claim | claim["metadata"])[key] for key in ("apiVersion", "kind", "name", "namespace")
    }
    old = k.make(
        claim["apiVersion"],
        *ref.values(),
        labels=labels_of(claim),
        annotations=annotations_of(claim),
        spec=spec,
    )
    await eventually(lambda: s.kube.create(old, "crossplane"))
    bound = {"resourceRef": ref | {"apiVersion": claim["apiVersion"]}}
    for each in (claim, s.one("claim-update.yaml")):
        await k.ready(s.kube, await k.apply(s.kube, each | {"spec": each["spec"] | bound}))
    await s.has(old, REMOVED)
    await tear_down(s)


async def test_removed_fields_leave_composed_resources_after_a_move_to_a_pipeline(scenario):
    s = await with_ready_claim(scenario, V1, "propagate-field-removals")
    (before,) = await s.composed(await s.composite("claim.yaml"), "NopResource")
    await s.apply("composition-xfn.yaml", "claim-update.yaml")
    await s.has(
        before, {"spec.forProvider.fields.tags": {"tag": "v1"}, "metadata.uid": before["metadata"]["uid"]}
    )
    await tear_down(s)


@pytest.mark.parametrize(("edition", "name"), [(MAIN, "legacy-bind-existing-xr"), (V1, "bind-existing-xr")])
async def test_a_claim_binds_an_existing_composite(scenario, edition, name):
    s = scenario(edition, f"{FOLDER}/{name}")
    await s.set_up()
    await s.apply("xr.yaml")
    assert (await s.is_ready("xr.yaml"))["spec"]["coolField"] == "Set by XR"
    await s.apply("claim.yaml")
    await s.is_ready("claim.yaml")
    await s.has(
        "xr.yaml", {"spec.claimRef.name": s.name("bind-existing-xr"), "spec.coolField": "Set by claim"}
    )
    await tear_down(s)


@pytest.mark.parametrize("edition", [MAIN, V1])
async def test_a_selector_reaches_the_composite_and_its_choice_comes_back(scenario, edition):
    s = await with_ready_claim(scenario, edition, "composition-selection")
    xr = await s.composite("claim.yaml")
    for file, region in (("claim.yaml", {"region": "AU"}), ("claim-update.yaml", {})):
        for obj in (xr, *await s.apply(file)):
            labels = {"environment": "testing"} | region
            await s.has(
                obj,
                {
                    "spec.compositionSelector.matchLabels": labels,
                    "spec.compositionRef.name": s.name("testing-au"),
                },
            )
    await tear_down(s)


@pytest.mark.parametrize(
    ("edition", "before", "after"),
    [(MAIN, "from-original-composition", "from-updated-composition"), (V1, None, "I'M COOL!")],
)
async def test_a_new_revision_is_taken_up_at_once(scenario, edition, before, after):
    s = await with_ready_claim(scenario, edition, "realtime-revision-selection")
    await s.has("claim.yaml", {"status.coolerField": before})
    await s.apply("composition-update.yaml")
    await s.has("claim.yaml", {"status.coolerField": after})
    await tear_down(s)


@pytest.mark.parametrize("edition", [MAIN, V1])
@pytest.mark.parametrize(
    ("name", "value", "after_another"),
    [
        ("default", "2", None),
        ("multipleModeMaxMatch1", "2", None),
        ("multipleModeMaxMatchNil", "3", None),
        ("resolutionOptional", "1", None),
        ("resolveAlways", "2", "3"),
        ("resolveIfNotPresent", "2", "2"),
    ],
)
async def test_an_environment_is_chosen_and_merged(plane, scenario, edition, name, value, after_another):
    s = scenario(edition, "apiextensions/environment")
    await s.set_up(f"{name}/setup/*.yaml", "setup/*.yaml")
    (claim,) = await s.apply(f"{name}/00-claim.yaml")
    await s.is_ready(claim)
    xr = await s.composite(f"{name}/00-claim.yaml")
    (resource,) = await s.composed(xr, "NopResource")
    await s.has(resource, {"metadata.annotations.valueFromEnv": value})
    if after_another:
        await s.apply(f"{name}/01-addedEnvironmentConfig.yaml")
        await reconcile_composite(plane, s.kube, xr)
        await s.has(resource, {"metadata.annotations.valueFromEnv": after_another})
        await stay_as_they_are(plane, s.kube, claim, xr)
        await s.has(resource, {"metadata.annotations.valueFromEnv": after_another})
    await s.delete(f"{name}/00-claim.yaml")
    await s.delete(f"{name}/setup/*.yaml", "setup/*.yaml")
