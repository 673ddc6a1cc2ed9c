"""Upbound's configuration-aws-network, unchanged, as a package."""

from sailplane.api.composites import children_of
from tests.support import objects as k
from tests.support.aws import polls, writes_about
from tests.support.reconciles import reconcile_managed
from tests.support.shared import shared_path
from tests.support.waiting import eventually


async def test_it_becomes_ready_stays_quiet_heals_and_goes(aws_plane, kube, registry, tmp_path):
    plane, folder = aws_plane, shared_path("upstream/configurations/configuration-aws-network-v0.14.0")
    example = folder / "examples/network-xr.yaml"
    await k.apply(kube, k.make("v1", "Namespace", "upbound-system"))
    image = f"{registry.host}/upbound/configuration-aws-network:v0.14.0"
    plane.sailplane("xpkg", "build", "-f", folder, "-o", tmp_path / "it.xpkg")
    plane.sailplane("xpkg", "push", "-f", tmp_path / "it.xpkg", image)
    plane.sailplane("xpkg", "install", "configuration", image, "--wait=5m")
    plane.sailplane("apply", "-f", example, "--wait")

    xr = await k.read(kube, k.documents(example)[0])
    parts = [await k.ready(kube, ref) for ref in children_of(xr)]
    assert len(parts) == 16
    ec2 = plane.aws("ec2", xr["spec"]["parameters"]["region"])
    vpc = xr["status"]["vpcId"]
    within = [{"Name": "vpc-id", "Values": [vpc]}]
    tables = ec2.describe_route_tables(Filters=within)["RouteTables"]
    groups = ec2.describe_security_groups(Filters=within)["SecurityGroups"]
    in_aws = str([ec2.describe_subnets(Filters=within), tables, groups, ec2.describe_internet_gateways()])
    for part in parts:
        parameters = part["spec"]["forProvider"]
        if part["kind"] == "SecurityGroupRule":
            assert f"'FromPort': {parameters['fromPort']}" in in_aws
        elif part["kind"] == "Route":
            assert f"'GatewayId': '{parameters['gatewayId']}'" in in_aws
        else:
            assert k.external_name(part) in in_aws

    names = {obj["metadata"]["name"] for obj in (xr, *parts)}

    def own_writes():
        return [write for write in plane.writes() if write["name"].partition(".")[0] in names]

    # A composed resource's status shows what its siblings added later only after its next reconcile.
    await reconcile_managed(kube, *parts)
    await polls(plane, 1, vpc)
    before = own_writes()
    calls = await polls(plane, 5, vpc)
    assert own_writes() == before
    assert not writes_about(calls, *map(k.external_name, parts))

    changed, lost = [
        part
        for part in parts
        if part["kind"] == "Subnet" and not part["spec"]["forProvider"]["mapPublicIpOnLaunch"]
    ]
    ec2.modify_subnet_attribute(SubnetId=k.external_name(changed), MapPublicIpOnLaunch={"Value": True})
    for association in (a for table in tables for a in table["Associations"]):
        if association.get("SubnetId") == k.external_name(lost):
            ec2.disassociate_route_table(AssociationId=association["RouteTableAssociationId"])
    ec2.delete_subnet(SubnetId=k.external_name(lost))

    def is_repaired():
        subnets = {each["SubnetId"]: each for each in ec2.describe_subnets(Filters=within)["Subnets"]}
        associated = str(ec2.describe_route_tables(Filters=within))
        assert len(subnets) == 4 and all(name in associated for name in subnets)
        return not subnets[k.external_name(changed)]["MapPublicIpOnLaunch"]

    await eventually(is_repaired, 120, 0.5)

    plane.sailplane("delete", "-f", example, "--wait")
    await k.gone(kube, xr, *parts, timeout=0)
    assert not ec2.describe_vpcs(Filters=within)["Vpcs"]
    assert not ec2.describe_subnets(Filters=within)["Subnets"]
