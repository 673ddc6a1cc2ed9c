import pytest

from tests.composition import widgets
from tests.support import objects as k
from tests.support.aws import account, last_call, provider, resource, with_aws, writes_about
from tests.support.plane import plugins_of


@pytest.mark.fault
async def test_limits_size_the_plugin_and_an_orphaning_uninstall_spares_the_cloud(own_plane):
    plane = own_plane
    plane.up()
    with_aws(plane, "kms")
    config = k.make("pkg.crossplane.io/v1alpha1", "ControllerConfig", "sized", spec={})
    key = resource("Key.kms", "part")
    base = {name: key[name] for name in ("apiVersion", "kind")} | {
        "spec": key["spec"] | {"deletionPolicy": "Delete"}
    }
    composition = widgets.composition(resources=[{"name": "key", "base": base}])
    del composition["spec"]["pipeline"]
    async with plane.client() as kube:
        await k.patch(kube, provider("kms"), spec={"controllerConfigRef": {"name": "sized"}})
        await k.condition(
            kube, provider("kms"), "Healthy", "False", "The ControllerConfig sized does not exist"
        )
        await k.apply(kube, config | {"spec": {"resources": {"limits": {"memory": "32Mi"}}}})
        starved = await k.condition(
            kube, provider("kms"), "Healthy", "False", "ran out of memory at its limit of 32Mi"
        )
        assert "resources.limits.memory" in k.message(starved, "Healthy")
        await k.apply(kube, config | {"spec": {"resources": {"limits": {"memory": "512Mi", "cpu": "1500m"}}}})
        await k.condition(kube, provider("kms"), "Healthy")

        claim = k.make(f"{widgets.GROUP}/v1", "Gadget", "mine", "default", spec={})
        alone = resource("Key.kms", "alone", "default", annotations={"sailplane.dev/protect": "true"})
        await k.apply(
            kube,
            widgets.definition(claimNames={"kind": "Gadget", "plural": "gadgets"}),
            composition,
            claim,
            alone,
        )
        await k.ready(kube, claim)
        await k.ready(kube, alone)
        plugins = plugins_of(plane.process("controller"))
        assert {each.environ()["GOMAXPROCS"] for each in plugins} == {"2"}

        start = last_call(plane)
        assert "protects Key default/alone" in plane.sailplane("uninstall", "--yes", check=False).stderr
        await k.patch(kube, alone, metadata={"annotations": {"sailplane.dev/protect": None}})
        declined = plane.sailplane("uninstall", stdin="no\n", check=False)
        assert declined.returncode == 1 and declined.stdout.count("in the cloud") == 2
        assert (
            plane.sailplane("uninstall", "--orphan", "--timeout=2m", stdin="yes\n").stdout.count(
                "stays in the cloud"
            )
            == 2
        )
        await k.gone(kube, claim, alone, provider("kms"), account()[1], timeout=0)
        assert not writes_about(plane.aws_calls(start), "")
