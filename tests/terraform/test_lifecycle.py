"""Write-only attributes, failed applies and state upgrades, as the plugin protocol has them."""

from dataclasses import replace
from types import SimpleNamespace

import msgspec
import pytest

from sailplane.errors import SailplaneError
from sailplane.managed.contract import CreateFailed
from sailplane.terraform.catalog.from_schema import fields_of
from sailplane.terraform.cloud import Cloud
from sailplane.terraform.diff.changes import changes_in
from sailplane.terraform.plugin import cty, wire
from sailplane.terraform.plugin.client import Plugin
from sailplane.terraform.plugin.schema import Attribute, Block, Nested, TypeSchema
from sailplane.terraform.plugin.values import Diagnostic, PluginError, State
from tests.builtin.aws.test_behaviour_rules import cloud as aws_cloud
from tests.terraform.scripted import ScriptedPlugin, after, asking
from tests.terraform.test_external import SEEN, TEXT, bridge, derived

WRITE_ONLY = Attribute("string", optional=True, write_only=True)
SECRET = Attribute("string", optional=True, sensitive=True)
DATABASE = Block(
    {"id": SEEN, "password": SECRET, "seed": SECRET, "key_wo": WRITE_ONLY, "key_wo_version": TEXT},
    {"login": Nested(Block({"user": TEXT, "realm": TEXT, "token_wo": WRITE_ONLY}), "list")},
)


async def plan_naming(path, prior, planned, config):
    """The plan of a plugin that says that `path` requires a replacement."""
    steps = [{"index" if isinstance(step, int) else "attribute": step} for step in path]
    reply = wire.calls(6)["plan"].reply(
        state={"msgpack": cty.encode(planned, DATABASE.type)}, requires_replace=[{"steps": steps}]
    )

    async def send(_):
        return reply

    schemas = SimpleNamespace(resource=lambda _: TypeSchema(DATABASE))
    return await Plugin(SimpleNamespace(send=send), schemas, 1).plan("x", State(prior), planned, config)


@pytest.mark.parametrize(
    ("path", "config"),
    [(("key_wo",), {"key_wo": "hunter2"}), (("login", 0, "token_wo"), {"login": [{"token_wo": "hunter2"}]})],
)
async def test_a_write_only_value_can_require_a_replacement_although_no_state_differs(path, config):
    state = {"id": "a", "login": [{"user": None, "realm": None, "token_wo": None}]}
    [change] = changes_in(await plan_naming(path, state, state, config), fields_of(DATABASE), DATABASE)
    assert change.immutable and "WoSecretRef" in change.path and "hunter2" not in repr(change)
    assert not (await plan_naming(path, state, state, {})).requires_replace


@pytest.mark.parametrize(("realm", "is_forced"), [(None, False), ("new", True), (cty.UNKNOWN, True)])
async def test_a_new_block_requires_no_replacement_for_an_attribute_that_it_leaves_null(realm, is_forced):
    planned = {"id": "a", "login": [{"user": "ann", "realm": realm}]}
    plan = await plan_naming(("login", 0, "realm"), {"id": "a", "login": []}, planned, planned)
    assert bool(plan.requires_replace) == is_forced


@pytest.mark.parametrize("external", [bridge, derived])
async def test_no_write_only_value_reaches_the_state_of_an_import(external):
    read = []
    plugin = ScriptedPlugin(DATABASE, lambda state: read.append(state) or {})
    parameters = {"keyWoSecretRef": "hunter2", "login": [{"user": "ann", "tokenWoSecretRef": "hunter2"}]}
    found = await external(plugin).observe(asking("a", parameters))
    assert "ann" in repr(read) and "hunter2" not in repr([read, found.state.saved_state.secret])


def failing(plugin):
    """Make each apply fail but return the whole planned state, as the plugin SDK does however little was done."""

    async def apply(_, plan):
        raise PluginError([Diagnostic("modifying: throttled")], State(plan.planned.values | {"id": "a"}))

    plugin.apply = apply
    return plugin


async def test_an_update_sends_the_secrets_that_a_failed_create_may_not_have_set():
    parameters = {"passwordSecretRef": "p", "seedSecretRef": "s", "keyWoSecretRef": "k", "keyWoVersion": "1"}
    plugin = ScriptedPlugin(DATABASE, lambda _: {}, immutable=["seed"])
    with pytest.raises(CreateFailed) as raised:
        await bridge(failing(plugin)).create(asking("", parameters))
    assert raised.value.state.connection_details == {"attribute.seed": b"s"}

    del plugin.apply
    external, desired = bridge(plugin), replace(after(raised.value.state, parameters), compare=True)
    changes = {each.path: each.immutable for each in (await external.observe(desired)).changes}
    assert changes == {"spec.forProvider.passwordSecretRef": False, "spec.forProvider.keyWoVersion": False}
    assert (await external.update(desired)).connection_details["attribute.password"] == b"p"


async def test_a_password_that_an_update_failed_to_set_is_not_published_and_is_sent_again():
    plugin = ScriptedPlugin(DATABASE, lambda _: {})
    plugin.create = lambda: {"id": "a"}
    made = await bridge(plugin).create(asking("", {"passwordSecretRef": "old"}))
    external, desired = (
        bridge(failing(plugin)),
        replace(after(made, {"passwordSecretRef": "new"}), compare=True),
    )
    await external.observe(desired)
    with pytest.raises(SailplaneError, match="throttled"):
        await external.update(desired)
    again = await external.observe(desired)
    assert again.changes and again.state.connection_details == {"attribute.password": b"old"}


async def test_an_update_goes_to_the_present_name_while_a_rename_waits():
    class Renaming(Cloud):
        addressed_by = aws_cloud("Instance.rds").addressed_by

        async def pending(self, state):
            return {"identifier": "new"}

    block = Block({"id": SEEN, "identifier": TEXT, "size": TEXT})
    plugin = ScriptedPlugin(block, lambda _: {"identifier": "old", "size": "small"})

    async def observed(**parameters):
        return await bridge(plugin, Renaming()).observe(replace(asking("a", parameters), compare=True))

    alone = await observed(identifier="new", size="small")
    assert not alone.changes and [each.after for each in alone.deferred] == ["new"]
    both = await observed(identifier="new", size="large")
    assert [(each.before, each.after) for each in both.changes] == [("old", "new"), ("small", "large")]


def of_version(version, block):
    plugin = ScriptedPlugin(block, lambda state: {} if state["id"] == f"v{version}" else None)
    plugin.schemas = SimpleNamespace(resource=lambda _: TypeSchema(block, version))
    plugin.create, plugin.upgraded = lambda: {"id": f"v{version}"}, []

    async def upgrade(_, values, stored):
        plugin.upgraded.append((stored, msgspec.to_builtins(values)))
        return {"id": f"v{version}"}

    plugin.upgrade = upgrade
    return plugin


async def test_the_state_of_a_kind_without_an_importer_is_upgraded_and_not_taken_for_gone():
    made = await bridge(of_version(1, DATABASE), import_id="").create(asking(""))
    newer = of_version(2, DATABASE)
    found = await bridge(newer, import_id="").observe(after(made))
    assert found.state.external_name == "v2" and newer.upgraded == [(1, {"id": "v1"})]
    with pytest.raises(SailplaneError, match="Go back to the newer plugin"):
        await bridge(of_version(1, DATABASE), import_id="").observe(after(found.state))


async def test_a_dynamic_value_is_upgraded_with_its_type():
    block = Block({"id": SEEN, "body": Attribute("dynamic", optional=True)})
    made = await derived(of_version(1, block)).create(asking("", {"body": {"ports": [80]}}))
    newer = of_version(2, block)
    await derived(newer).observe(after(made))
    body = {"type": ["object", {"ports": ["tuple", ["number"]]}], "value": {"ports": [80]}}
    assert newer.upgraded == [(1, {"id": "v1", "body": body})]
