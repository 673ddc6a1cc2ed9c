"""Credentials in attributes that the plugin does not mark. Every credential here has the letters `xyzzy` in it."""

from dataclasses import replace

import pytest

from sailplane.api.redaction import HIDDEN, WITHHELD
from sailplane.formats.redaction import Redactor
from sailplane.managed.contract import SavedState
from sailplane.managed.parameters import strings_in
from sailplane.managed.secrets.inputs import UnusableSecret, parameters_with_secrets
from sailplane.terraform.plugin.schema import Attribute, Block, Nested
from tests.managed.cases import VOLUME
from tests.terraform.scripted import ScriptedPlugin, after, asking
from tests.terraform.test_external import SEEN, TEXT, bridge, derived

APP = Block(
    {
        "id": SEEN,
        "tier": TEXT,
        "package_url": TEXT,
        "app_settings": Attribute(["map", "string"], optional=True),
    },
    {"env": Nested(Block({"name": TEXT, "value": TEXT}), "list")},
)
SETTINGS = {"LOG_LEVEL": "debug", "DB_PASSWORD": "xyzzy-1", "Storage": "AccountName=a;AccountKey=xyzzy-2"}
ENV = [{"name": "API_TOKEN", "value": "xyzzy-3"}, {"name": "MODE", "value": "fast"}]
URL = "https://files.example/app.zip?sig=xyzzy-4"
SPEC = {"appSettings": SETTINGS, "env": ENV, "packageUrl": URL}


def cloud(**readable):
    """A plugin whose reads give only `readable`, so that any other value must come from what was stored."""
    plugin = ScriptedPlugin(APP, lambda _: readable, immutable=["package_url"])
    plugin.create = lambda: {"id": "app-1"}
    return plugin


async def created(make=bridge):
    return replace(await make(cloud()).create(asking("", SPEC)), copies=())


def compared(state, parameters):
    return replace(after(state, parameters), compare=True)


@pytest.mark.parametrize("make", [bridge, derived, lambda plugin: bridge(plugin, import_id="")])
async def test_the_object_shows_masks_and_the_plugin_gets_the_credentials_back(make):
    state = await created(make)
    assert state.at_provider["appSettings"] == {
        "LOG_LEVEL": "debug",
        "DB_PASSWORD": WITHHELD,
        "Storage": f"AccountName=a;AccountKey={WITHHELD}",
    }
    assert "xyzzy" not in str([state.at_provider, state.saved_state.public])
    # Messages and plans lose every string of the saved Secret, so it must have no ordinary value.
    assert all("xyzzy" in each for each in strings_in(state.saved_state.secret))
    assert state.connection_details["atProvider.packageUrl"] == URL.encode()

    seen = await make(cloud()).observe(compared(state, SPEC))
    assert (seen.changes, seen.late_init, seen.state) == ([], {}, state)


async def test_a_change_names_the_key_and_sends_the_real_values():
    env = [ENV[0] | {"value": "xyzzy-5"}, ENV[1] | {"value": "slow"}]
    spec = SPEC | {"appSettings": SETTINGS | {"DB_PASSWORD": "xyzzy-6", "LOG_LEVEL": "info"}, "env": env}
    external, desired = bridge(cloud()), compared(await created(), spec)
    changes = (await external.observe(desired)).changes
    assert {each.path.removeprefix("spec.forProvider."): (each.before, each.after) for each in changes} == {
        "appSettings[DB_PASSWORD]": (HIDDEN, HIDDEN),
        "appSettings[LOG_LEVEL]": ("debug", "info"),
        "env[0].value": (HIDDEN, HIDDEN),
        "env[1].value": ("fast", "slow"),
    }
    details = (await external.update(desired)).connection_details
    assert details["atProvider.appSettings.DB_PASSWORD"] == b"xyzzy-6"
    assert details["atProvider.appSettings.Storage"] == SETTINGS["Storage"].encode()


@pytest.mark.parametrize("spec", [SPEC, {}])
async def test_without_the_saved_secret_nothing_changes_and_no_mask_is_sent(spec):
    state, plugin = await created(), cloud(app_settings=SETTINGS)
    state = replace(state, saved_state=SavedState(state.saved_state.public))
    read, answer = [], plugin.answer
    plugin.answer = lambda values: read.append(values) or answer(values)
    assert not (await bridge(plugin).observe(compared(state, spec))).changes
    assert WITHHELD not in str(read)


async def test_credentials_that_only_the_cloud_has_are_neither_copied_nor_removed():
    external = bridge(cloud(app_settings=SETTINGS, env=ENV, package_url=URL, tier="small"))
    seen = await external.observe(replace(asking("app-1"), compare=True))
    assert (seen.changes, seen.late_init) == ([], {"tier": "small"})

    desired = compared(seen.state, {"tier": "large"})
    await external.observe(desired)
    assert (await external.update(desired)).connection_details == seen.state.connection_details


async def test_drift_does_not_show_what_another_tool_added():
    external = bridge(cloud(app_settings=SETTINGS | {"ADDED_SECRET": "xyzzy-7"}))
    (change,) = (await external.observe(compared(await created(), SPEC))).changes
    assert (change.path, change.before) == ("spec.forProvider.appSettings[ADDED_SECRET]", HIDDEN)


async def test_a_status_from_before_there_were_masks_causes_no_update():
    state = await created()
    old = replace(state, at_provider=SPEC | {"id": "app-1"}, saved_state=SavedState(state.saved_state.public))
    seen = await bridge(cloud()).observe(compared(old, SPEC))
    assert (seen.changes, seen.state) == ([], state)


async def test_a_mask_in_a_spec_is_refused_unless_the_object_only_observes():
    spec = {"forProvider": {"appSettings": {"Storage": f"AccountKey={WITHHELD}"}}}
    with pytest.raises(UnusableSecret, match=r"spec\.forProvider\.appSettings\.Storage has the mask"):
        await parameters_with_secrets({"metadata": {}, "spec": spec}, VOLUME, None, Redactor())
    observing = {"metadata": {}, "spec": spec | {"managementPolicies": ["Observe"]}}
    assert await parameters_with_secrets(observing, VOLUME, None, Redactor()) == spec["forProvider"]


async def test_a_message_that_quotes_a_credential_of_the_spec_loses_it():
    redactor = Redactor()
    await parameters_with_secrets({"metadata": {}, "spec": {"forProvider": SPEC}}, VOLUME, None, redactor)
    assert redactor("xyzzy-1 is too short for debug") == "(redacted) is too short for debug"
