"""A resource is found by whatever its user can know it by, and never mistaken for a namesake."""

from dataclasses import replace

import pytest

from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.providers.aws.conventions import IDS
from sailplane.errors import SailplaneError
from sailplane.managed.contract import OwnerTagState
from sailplane.terraform.catalog.external_names import fill, has_form
from sailplane.terraform.cloud import Cloud, TagSearch
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.plugin.schema import Attribute, Block
from sailplane.terraform.plugin.values import Diagnostic, PluginError, State
from tests.terraform.scripted import ScriptedPlugin, after, asking

OURS, AMAZONS = "arn:aws:iam::123456789012:policy", "arn:aws:iam::aws:policy"
POLICIES = {
    arn: {"id": arn, "arn": arn, "name": arn.rpartition("/")[2], "path": path}
    for arn, path in ((f"{AMAZONS}/ReadOnlyAccess", "/"), (f"{OURS}/team/kiln", "/team/"))
}
FILE_SYSTEM = "arn:aws:elasticfilesystem:eu-west-1:123456789012:file-system/fs-1"


class Account(Cloud):
    ids = IDS
    marked = ()

    async def template_value(self, name):
        return {"partition": "aws", "account": "123456789012", "root_path": "/"}.get(name)

    async def find_tagged(self, *_):
        return TagSearch(self.marked)

    def owner_tag(self, *_):
        return OwnerTagState.OWN


def bridge(kind, importable, answer, marked=()):
    """The catalog's row, over a plugin whose importer turns the keys of `importable` into their states."""
    name, service = kind.split(".")
    row = catalog.find(f"{service}.aws.upbound.io", name).row
    names = {name for state in importable.values() for name in state}
    plugin = ScriptedPlugin(Block(dict.fromkeys(names, Attribute("string", optional=True))), answer)

    async def import_state(_, import_id):
        if import_id not in importable:
            raise PluginError([Diagnostic("unexpected format of ID")])
        return State(importable[import_id])

    plugin.import_state, cloud = import_state, Account()
    cloud.marked = marked
    return TerraformExternal(plugin, row, cloud)


def observing(name, parameters=None):
    desired = asking(name, parameters)
    return replace(desired, obj=desired.obj | {"spec": {"managementPolicies": ["Observe"]}})


def policies():
    return bridge("Policy.iam", POLICIES, lambda state: POLICIES.get(state["id"]))


@pytest.mark.parametrize(
    ("name", "parameters", "arn"),
    [
        ("ReadOnlyAccess", {}, f"{AMAZONS}/ReadOnlyAccess"),
        (f"{AMAZONS}/ReadOnlyAccess", {}, f"{AMAZONS}/ReadOnlyAccess"),
        (f"{OURS}/team/kiln", {}, f"{OURS}/team/kiln"),
        ("kiln", {"path": "/team/"}, f"{OURS}/team/kiln"),
    ],
)
async def test_a_policy_is_observed_by_its_name_or_its_arn(name, parameters, arn):
    facts = (await policies().observe(observing(name, parameters))).state
    assert (facts.external_name, facts.at_provider["arn"]) == (name, arn)
    assert await policies().observe(after(facts, parameters))
    assert await policies().observe(asking(name, parameters, memory=facts.saved_state)), (
        "the status may be lost"
    )


async def test_an_object_that_may_create_does_not_take_the_policy_of_aws_for_its_own():
    assert await policies().observe(asking("ReadOnlyAccess")) is None


async def test_a_policy_that_is_managed_by_its_arn_keeps_its_name():
    observation = await policies().observe(replace(asking(f"{OURS}/team/kiln"), compare=True))
    assert observation.changes == []


async def test_an_arn_that_does_not_exist_is_not_created_as_another():
    await policies().check(asking(f"{OURS}/new"))
    with pytest.raises(SailplaneError, match=f"a create would make {OURS}/Typo instead"):
        await policies().check(asking(f"{AMAZONS}/Typo"))


async def test_an_arn_finds_a_kind_that_is_imported_by_name_but_not_its_namesake_in_another_account():
    role = {"id": "ci", "name": "ci", "arn": "arn:aws:iam::123456789012:role/team/ci"}
    roles = bridge("Role.iam", {"ci": role}, lambda state: role if state["id"] == "ci" else None)
    assert await roles.observe(observing(role["arn"]))
    assert await roles.observe(observing("arn:aws:iam::999999999999:role/team/ci")) is None


def attachments():
    state = {"id": f"kiln-{OURS}/p", "user": "kiln", "policy_arn": f"{OURS}/p"}
    return bridge(
        "UserPolicyAttachment.iam", {f"kiln/{OURS}/p": state}, lambda asked: {} if asked.get("user") else None
    )


@pytest.mark.parametrize("name", [f"kiln/{OURS}/p", f"kiln-{OURS}/p"])
async def test_an_attachment_is_observed_by_its_id_alone(name):
    assert (await attachments().observe(observing(name))).state.at_provider["user"] == "kiln"
    assert await attachments().observe(observing(f"{name}2")) is None


async def test_an_id_that_says_too_little_is_not_reported_as_absent():
    with pytest.raises(SailplaneError, match=r"Set spec.forProvider.policyArn and spec.forProvider.user"):
        await attachments().observe(observing("kiln-20260101000000000001"))


async def test_a_child_is_adopted_by_an_id_that_includes_its_parent():
    route = {"id": "r1", "api_id": "a1"}
    routes = bridge("Route.apigatewayv2", {"a1/r1": route}, lambda state: {} if state["id"] == "r1" else None)
    assert (await routes.observe(asking("a1/r1", {"apiId": "a1"}))).state.external_name == "r1"


async def test_a_task_definition_is_observed_by_its_family():
    latest = {"id": "web", "family": "web", "arn": "arn:aws:ecs:eu-west-1:123456789012:task-definition/web:3"}
    definitions = bridge(
        "TaskDefinition.ecs", {latest["arn"]: latest}, lambda state: latest if state.get("arn") else None
    )
    assert (await definitions.observe(observing("web"))).state.at_provider["arn"] == latest["arn"]
    assert await definitions.observe(asking("web")) is None


@pytest.mark.parametrize(("ids", "name"), [((FILE_SYSTEM, "fs-1"), "fs-1"), ((FILE_SYSTEM,), FILE_SYSTEM)])
async def test_a_resource_found_by_its_tag_gets_the_id_that_its_create_would_have_given(ids, name):
    def answer(state):
        return {"arn": FILE_SYSTEM, "dns_name": f"{state['id']}.efs.example"}

    importable = {each: {"id": each, "arn": None, "dns_name": None} for each in ids}
    systems = bridge("FileSystem.efs", importable, answer, [[FILE_SYSTEM, "fs-1"]])
    assert (await systems.search(asking(""))).external_name == name
    assert (await systems.observe(asking(FILE_SYSTEM))).state.at_provider["dnsName"] == f"{name}.efs.example"


@pytest.mark.parametrize(
    ("group", "ending"),
    [
        ({"rule_group_reference": [{"arn": "G"}]}, "custom,G"),
        ({"managed_rule_group": [{"vendor_name": "AWS", "name": "Bots"}]}, "managed,AWS:Bots"),
        (
            {"managed_rule_group": [{"vendor_name": "AWS", "name": "Bots", "version": "2"}]},
            "managed,AWS:Bots:2",
        ),
    ],
)
async def test_a_template_takes_the_first_form_that_can_be_filled_in(group, ending):
    template = catalog.find("wafv2.aws.upbound.io", "WebACLRuleGroupAssociation").row.naming.external_name
    assert (
        await fill(template, "", {"web_acl_arn": "A", "rule_name": "r"} | group, Cloud()) == f"A,r,{ending}"
    )


def test_the_form_of_a_template():
    assert has_form("{role}/{policy_arn}", "a/b")
    assert not any(has_form("{role}/{policy_arn}", each) for each in ("a", "/b", "a/"))
    assert not has_form("{name}", "a") and not has_form("alias/{name}", "my-alias/a")


async def test_a_target_is_imported_with_its_port():
    template = catalog.find("elbv2.aws.upbound.io", "LBTargetGroupAttachment").row.naming.import_id
    target = {"target_group_arn": "G", "target_id": "i-1"}
    assert await fill(template, "", target, Cloud()) == "G,i-1"
    assert await fill(template, "", target | {"port": 8080}, Cloud()) == "G,i-1,8080"
