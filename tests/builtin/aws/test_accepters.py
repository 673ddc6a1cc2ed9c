"""Within one account, a peering connection and its accepter have one set of tags."""

from types import SimpleNamespace

from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.providers.aws.cloud import AwsCloud
from sailplane.builtin.providers.aws.importing import user_tags
from sailplane.managed.contract import Desired, OwnerTagState, SavedState
from tests.support.aws import resource


def end(kind, uid):
    access = SimpleNamespace(endpoints={}, default_tags={}, config=SimpleNamespace(name="default"))
    obj = resource(f"{kind}.ec2", "link")
    obj["metadata"]["uid"] = uid
    return AwsCloud(catalog.find("ec2.aws.upbound.io", kind), access, None, "1"), Desired(
        obj, {}, "", SavedState()
    )


async def test_both_own_the_connection_and_neither_undoes_the_other():
    ends = [end("VPCPeeringConnection", "one"), end("VPCPeeringConnectionAccepter", "two")]
    given = [{"tags": {"Name": "link"}}, {}]
    configs = [
        await cloud.complete_config(desired, each) for (cloud, desired), each in zip(ends, given, strict=True)
    ]
    state = {"tags": configs[0]["tags"] | configs[1]["tags"]}
    for (cloud, desired), config in zip(ends, configs, strict=True):
        assert cloud.owner_tag(desired, state) is OwnerTagState.OWN
        assert cloud.normalize(config, state)["tags"] == state["tags"]


async def test_an_accepter_in_another_account_keeps_its_older_marks_and_removes_other_tags():
    cloud, desired = end("VPCPeeringConnectionAccepter", "two")
    marks = {
        "crossplane-kind": "vpcpeeringconnectionaccepter.ec2.aws.upbound.io",
        "crossplane-name": "link",
        "sailplane-uid": "two",
    }
    state = {"tags": marks | {"stray": "1"}}
    assert cloud.owner_tag(desired, state) is OwnerTagState.OWN
    assert cloud.normalize(await cloud.complete_config(desired, {}), state)["tags"] == marks


def test_an_import_takes_neither_ends_owner_tag_for_the_users():
    tags = {"team": "a", "sailplane-uid": "1", "sailplane-accepter-uid": "2"}
    assert user_tags({"tags": tags}) == {"team": "a"}
