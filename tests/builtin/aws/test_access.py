"""Where a ProviderConfig logs in, what a plugin is told, and which region a kind's plugin needs."""

import botocore.session
import pytest

from sailplane.api.objects import GVK, Ref
from sailplane.builtin.providers.aws.regions import GLOBAL_SERVICES, PluginRegion, plugin_region
from sailplane.errors import SailplaneError
from sailplane.terraform.plugin.schema import Block
from tests.support.aws import resource
from tests.support.mock_aws import DEFAULT, ROLE, access_for, keys_file, kind_of, provider_config, secret
from tests.support.reader import Snapshot

GOV_ROLE = {"assumeRoleChain": [{"roleARN": ROLE.replace(":aws:", ":aws-us-gov:")}]}
IN_CHINA = {"endpoint": {"partitionId": "aws-cn", "url": {"type": "Auto"}}}


@pytest.fixture(autouse=True)
def pod(monkeypatch):
    for name in ("AWS_REGION", "AWS_DEFAULT_REGION", "AWS_EC2_METADATA_DISABLED"):
        monkeypatch.delenv(name, raising=False)
    return monkeypatch.setenv


def with_keys(text=None, **spec):
    return Snapshot([secret(text or keys_file()), provider_config(**spec)])


@pytest.mark.parametrize(
    ("region", "pods", "spec", "expected"),
    [
        ("eu-west-1", "", {}, "eu-west-1"),
        ("eu-west-1", "us-gov-east-1", {}, "eu-west-1"),
        ("", "eu-north-1", {}, "eu-north-1"),
        ("", "", {}, "us-east-1"),
        ("", "us-gov-east-1", {}, "us-gov-east-1"),
        ("", "eu-north-1", GOV_ROLE, "us-gov-west-1"),
        ("", "eu-north-1", IN_CHINA, "cn-northwest-1"),
        ("", "cn-north-1", IN_CHINA, "cn-north-1"),
        ("eu-west-1a", "eu-north-1", {}, "eu-north-1"),
    ],
)
async def test_a_login_is_in_the_resources_region_or_else_the_pods(pod, region, pods, spec, expected):
    pod("AWS_REGION", pods)
    assert (await access_for(with_keys(**spec), region)).region == expected


async def test_only_an_emulator_or_a_profile_stands_in_for_the_default_config():
    emulator = "http://127.0.0.1:1"
    access = await access_for(Snapshot(), emulator=emulator)
    assert access.endpoints == {"": emulator} and not access.login.is_default_chain
    with pytest.raises(SailplaneError, match="ProviderConfig default does not exist"):
        await access_for(Snapshot())
    with pytest.raises(SailplaneError, match="ProviderConfig other does not exist"):
        await access_for(Snapshot(), ref=DEFAULT._replace(name="other"), emulator=emulator)


async def test_a_namespaces_default_config_is_implied_by_an_emulator_and_not_by_a_profile():
    own = DEFAULT._replace(namespace="team")
    assert (await access_for(Snapshot(), ref=own, emulator="http://127.0.0.1:1")).emulated
    with pytest.raises(SailplaneError, match="ProviderConfig team/default does not exist"):
        await access_for(Snapshot(), ref=own, profile="work")


async def test_a_profiles_region_stands_in_for_the_pods(pod, tmp_path):
    (tmp_path / "config").write_text(
        "[profile work]\nregion = us-gov-east-1\ns3 =\n  addressing_style = path\n"
    )
    pod("AWS_CONFIG_FILE", str(tmp_path / "config"))
    assert (await access_for(Snapshot(), profile="work")).partition == "aws-us-gov"


async def test_a_region_outside_the_stated_partition_is_refused():
    with pytest.raises(
        SailplaneError, match="partitionId is aws-cn, but the region eu-west-1 is in the partition aws"
    ):
        await access_for(with_keys(**IN_CHINA), "eu-west-1")


async def test_fips_reaches_the_plugin_and_the_sdk_unless_the_endpoint_is_replaced(pod):
    pod("AWS_USE_FIPS_ENDPOINT", "true")
    for settings, expected in (({}, "true"), ({"emulator": "http://127.0.0.1:1"}, None)):
        access = await access_for(with_keys(), **settings)
        for variables in (access.environment(), access.plugin_config(Block(), "us-east-2", {}).environment):
            assert variables.get("AWS_USE_FIPS_ENDPOINT") == expected


@pytest.mark.parametrize("source", ["IRSA", "PodIdentity"])
async def test_only_a_trusted_config_gets_the_default_chain_and_no_plugin_does(pod, source):
    pod("AWS_ACCESS_KEY_ID", "THE-CONTROLLERS")
    config = provider_config({"source": source}) | {"apiVersion": "aws.m.upbound.io/v1beta1"}
    config["metadata"]["namespace"] = "team"
    asked = Snapshot([config]), "", Ref(GVK.of(config), "team", "default")
    with pytest.raises(SailplaneError, match="--trusted-namespace team"):
        await access_for(*asked)
    own, tenants = await access_for(*asked, trusted_namespaces={"team"}), await access_for(with_keys())
    assert own.environment()["AWS_ACCESS_KEY_ID"] == "THE-CONTROLLERS"
    assert "AWS_EC2_METADATA_DISABLED" not in own.environment()
    for variables in (own.plugin_config(Block(), "us-east-1", {}).environment, tenants.environment()):
        assert "AWS_ACCESS_KEY_ID" not in variables and variables["AWS_EC2_METADATA_DISABLED"] == "true"


ALL_CALLS, APPLIES = PluginRegion("eu-west-1"), PluginRegion(for_applies="eu-west-1")


@pytest.mark.parametrize(
    ("kind", "parameters", "expected"),
    [
        ("VPC.ec2", {}, PluginRegion()),
        ("Role.iam", {}, PluginRegion()),
        ("Record.route53", {}, PluginRegion()),
        ("Zone.route53", {}, PluginRegion()),
        ("Zone.route53", {"vpc": [{"vpcId": "a", "vpcRegion": "eu-west-2"}]}, PluginRegion()),
        ("Zone.route53", {"vpc": [{"vpcId": "a"}]}, APPLIES),
        ("VPCAssociationAuthorization.route53", {}, APPLIES),
        ("EndpointGroup.globalaccelerator", {}, APPLIES),
        ("CoreNetwork.networkmanager", {"createBasePolicy": True}, APPLIES),
        ("AccessKey.iam", {}, APPLIES),
        ("ZoneAssociation.route53", {}, ALL_CALLS),
        ("StackSetInstance.cloudformation", {}, ALL_CALLS),
        ("Profile.rolesanywhere", {}, ALL_CALLS),
        ("Gateway.directconnect", {}, ALL_CALLS),
        ("GlobalSettings.backup", {}, ALL_CALLS),
        ("AccountPublicAccessBlock.s3control", {}, ALL_CALLS),
        ("ReportDefinition.cur", {}, PluginRegion("us-east-1")),
    ],
)
def test_a_plugin_has_the_objects_region_only_where_it_would_use_it(kind, parameters, expected):
    obj = resource(kind, "a", **parameters)
    assert plugin_region(kind_of(obj), obj, "eu-west-1", has_own_endpoints=False) == expected


def test_a_profile_is_looked_for_where_its_arn_says():
    obj = resource("Profile.rolesanywhere", "a", region="eu-west-1")
    obj["status"] = {"atProvider": {"arn": "arn:aws:rolesanywhere:us-east-1:123456789012:profile/a"}}
    assert plugin_region(kind_of(obj), obj, "eu-west-1", has_own_endpoints=False) == PluginRegion("us-east-1")


def test_a_global_service_at_an_endpoint_of_ones_own_is_signed_for_its_home():
    obj = resource("Role.iam", "a")
    assert plugin_region(kind_of(obj), obj, "eu-west-1", has_own_endpoints=True) == PluginRegion("us-east-1")


def test_the_sdk_agrees_on_which_services_are_global():
    pinned_by_the_plugin = {
        "cur",
        "globalaccelerator",
        "route53recoverycontrolconfig",
        "route53recoveryreadiness",
    }
    session = botocore.session.Session()
    session.set_credentials("unused", "unused")
    for service in GLOBAL_SERVICES - pinned_by_the_plugin:
        clients = [session.create_client(service, region) for region in ("eu-west-1", "ap-south-1")]
        assert clients[0].meta.endpoint_url == clients[1].meta.endpoint_url, service
