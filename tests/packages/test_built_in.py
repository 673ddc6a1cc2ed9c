from tests.support import objects as k
from tests.support.aws import last_call, provider, resource, with_aws, writes_about


async def test_a_change_of_version_and_back_leaves_resources_alone(plane, lab, kube, unique):
    with_aws(plane, "ecr")
    group = await k.ready(kube, await k.apply(kube, resource("Repository.ecr", unique)))
    start, package = last_call(plane), provider("ecr")
    for tag, other in (("v1.21.0", "v1"), ("v1", "v1.21.0")):
        await k.patch(kube, package, spec={"package": package["spec"]["package"].replace(":v1", f":{tag}")})
        await lab.healthy(package)
        assert await lab.states(package) == [(other, "Inactive"), (tag, "Active")]
    assert (await k.read(kube, group))["status"]["conditions"] == group["status"]["conditions"]
    assert not writes_about(plane.aws_calls(start), unique)
    await lab.healthy(k.make("pkg.crossplane.io/v1", "Provider", "upbound-provider-family-aws"))
    await k.delete(kube, group)
