"""The Cluster claim of upbound/platform-ref-aws, installed as packages from a registry on loopback.

SAILPLANE_PLATFORM_REF names a folder with a checkout of each repository in TAGS, from github.com/upbound, at that
tag and under its own name. Two things are changed in them: the charts come from loopback, and the dependency on
provider-grafana, which the claim does not use, is dropped. The charts are small stand-ins, since no node runs
their pods. The Compositions that these repositories generate from KCL at build time are left out.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from sailplane.api.conditions import find_condition
from sailplane.api.objects import Ref
from sailplane.workflows.objects.tree import read_trees
from tests.support import objects as k
from tests.support.aws import account, polls, writes_about
from tests.support.eks import eks_api_server
from tests.support.planning import actions, planned
from tests.support.programs import program
from tests.support.registry import crd, image_config, installing
from tests.support.serving import serving
from tests.support.waiting import eventually

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(2400)]

TAGS = {
    "platform-ref-aws": "v1.4.0",
    "configuration-app": "v0.11.0",
    "configuration-aws-database": "v0.15.0",
    "configuration-aws-eks": "v0.16.0",
    "configuration-aws-eks-pod-identity": "v0.5.0",
    "configuration-aws-lb-controller": "v0.3.0",
    "configuration-aws-network": "v0.23.0",
    "configuration-gitops-flux": "v0.10.0",
    "configuration-observability-oss": "v0.9.0",
}
CHARTS = {
    "aws-load-balancer-controller": "1.8.3",
    "flux2": "2.10.6",
    "flux2-sync": "1.7.2",
    "kube-prometheus-stack": "52.1.0",
}
TEMPLATE = """apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Chart.Name }}, labels: {stand-in: chart}}
data: {values: {{ toJson .Values | quote }}}
"""
REGION = "us-west-2"
PATIENCE = 600


@pytest.fixture
def checkouts():
    folder = Path(os.environ.get("SAILPLANE_PLATFORM_REF", "unset"))
    if missing := [f"{name} {tag}" for name, tag in TAGS.items() if not (folder / name).is_dir()]:
        pytest.skip(f"the folder that SAILPLANE_PLATFORM_REF names lacks {', '.join(missing)}")
    return folder


@pytest.fixture
def charts(checkouts, tmp_path):
    def helm(*arguments):
        subprocess.run([program("helm"), *arguments], cwd=tmp_path, env={"HOME": tmp_path}, check=True)

    for name, version in CHARTS.items():
        (tmp_path / name / "templates").mkdir(parents=True)
        (tmp_path / name / "Chart.yaml").write_text(f"{{apiVersion: v2, name: {name}, version: {version}}}")
        (tmp_path / name / "templates/values.yaml").write_text(TEMPLATE)
    monitors = crd("monitoring.coreos.com", "PodMonitor", categories=())
    monitors["spec"]["scope"] = "Namespaced"
    (tmp_path / "kube-prometheus-stack/crds").mkdir()
    (tmp_path / "kube-prometheus-stack/crds/monitors.yaml").write_text(json.dumps(monitors))
    helm("package", *CHARTS, "-d", "repository")
    helm("repo", "index", "repository")
    with serving(lambda call: (200, (tmp_path / "repository" / call.path[-1]).read_bytes())) as url:
        yield url


def package(checkout, charts):
    (meta,) = k.documents(checkout / "crossplane.yaml")
    needs = meta["spec"]["dependsOn"]
    needs[:] = [need for need in needs if "grafana" not in need.get("provider", "")]
    for need in (need for need in needs if "configuration" in need):
        assert TAGS[need["configuration"].rpartition("/")[2]] == need["version"]
    text = json.dumps(k.documents(*sorted((checkout / "apis").rglob("*.yaml"))))
    return [meta, *json.loads(re.sub(r'("(?:repository|fmt)": ")https://[^/]+', rf"\g<1>{charts}", text))]


async def install(kube, registry, checkouts, charts):
    for name, tag in TAGS.items():
        await registry.push(f"{name}:{tag}", *package(checkouts / name, charts))
    rewrite = {"prefix": f"{registry.host}/configuration-"}
    await k.apply(
        kube, image_config("loopback", "xpkg.upbound.io/upbound/configuration-", rewriteImage=rewrite)
    )
    image = f"{registry.host}/platform-ref-aws:{TAGS['platform-ref-aws']}"
    platform = await k.apply(kube, installing("Configuration", "platform-ref-aws", image))
    await k.condition(kube, platform, "Healthy", timeout=PATIENCE)
    await k.apply(kube, k.make("v1", "Namespace", "upbound-system"), *account())


async def settled(kube, claim):
    """The claim's objects, once all that have a resource outside are Ready and Synced."""
    (tree,) = await read_trees(kube, [Ref.of(claim)])
    parts = [node.obj for node in tree.walk()]
    for part in (part for part in parts if "forProvider" in part["spec"]):
        conditions = [find_condition(part, name) or {} for name in ("Ready", "Synced")]
        assert [each.get("status") for each in conditions] == ["True", "True"], (Ref.of(part), conditions)
    return parts


def inventory(plane):
    ec2 = plane.aws("ec2", REGION)
    listed = {
        "VpcId": ec2.describe_vpcs()["Vpcs"],
        "SubnetId": ec2.describe_subnets()["Subnets"],
        "GroupId": ec2.describe_security_groups()["SecurityGroups"],
        "RouteTableId": ec2.describe_route_tables()["RouteTables"],
        "InternetGatewayId": ec2.describe_internet_gateways()["InternetGateways"],
        "RoleName": plane.aws("iam").list_roles()["Roles"],
    }
    names = {each[field] for field, found in listed.items() for each in found}
    return names | set(plane.aws("eks", REGION).list_clusters()["clusters"])


def installed_charts(plane):
    found = json.loads(plane.kubectl("get", "configmaps", "-A", "-l", "stand-in", "-o", "json").stdout)
    return {each["metadata"]["name"]: json.loads(each["data"]["values"]) for each in found["items"]}


async def test_the_cluster_claim_of_platform_ref_aws(checkouts, charts, own_plane, registry):
    own_plane.poll_interval = 10.0
    own_plane.up()
    (claim,) = k.documents(checkouts / "platform-ref-aws/examples/cluster-claim.yaml")
    admin = own_plane.aws("iam").create_user(UserName="admin")["User"]["Arn"]
    claim["spec"]["parameters"]["iam"] = {"principalArn": admin}  # As the example's comment invites.
    before, eks = inventory(own_plane), own_plane.aws("eks", REGION)

    async with own_plane.client() as kube, eks_api_server(own_plane, REGION):
        await install(kube, registry, checkouts, charts)
        plan = await planned(own_plane, claim)
        await k.condition(kube, await k.apply(kube, claim), "Ready", timeout=PATIENCE)
        parts = await eventually(lambda: settled(kube, claim), PATIENCE, 2)

        (name,) = eks.list_clusters()["clusters"]
        cluster = {"clusterName": name}
        addons = {"aws-ebs-csi-driver", "eks-pod-identity-agent", "vpc-cni"}
        assert set(eks.list_addons(**cluster)["addons"]) == addons
        (nodes,) = eks.list_nodegroups(**cluster)["nodegroups"]
        assert (
            eks.describe_nodegroup(**cluster, nodegroupName=nodes)["nodegroup"]["scalingConfig"][
                "desiredSize"
            ]
            == 3
        )
        assert eks.list_associated_access_policies(**cluster, principalArn=admin)["associatedAccessPolicies"]
        assert len(eks.list_pod_identity_associations(**cluster)["associations"]) == 1
        assert installed_charts(own_plane).keys() == CHARTS.keys()
        secret = k.make("v1", "Secret", claim["spec"]["writeConnectionSecretToRef"]["name"], "default")
        assert (await k.read(kube, secret))["data"]["kubeconfig"]

        # The tag on the cluster's security group, for one, is still on its way when the claim becomes Ready.
        await polls(own_plane, 1, name, "DescribeNodegroup")
        assert not writes_about(await polls(own_plane, 4, name, "DescribeNodegroup"), "")
        assert installed_charts(own_plane)["aws-load-balancer-controller"]["clusterName"] == name
        made = [each["kind"] for each in await settled(kube, claim)]
        assert [kind for kind, _ in actions(plan)] == sorted(made)
        assert not actions(await planned(own_plane, claim))

        await k.delete(kube, claim)
        await k.gone(kube, *parts, secret, timeout=PATIENCE)
    assert inventory(own_plane) == before
    assert installed_charts(own_plane) == {}
