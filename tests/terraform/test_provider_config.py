"""The ProviderConfig of a `terraform://` plugin, which follows from the plugin's schema."""

from types import SimpleNamespace

import pytest

from sailplane.errors import SailplaneError
from sailplane.terraform.plugin.schema import Attribute, Block, Nested
from sailplane.terraform.provider_config import ConfigSchema

TEXT = Attribute("string", optional=True)
SCHEMA = ConfigSchema(
    Block(
        {
            "base_url": TEXT,
            "env": TEXT,
            "token": Attribute("string", optional=True, sensitive=True),
            "keys": Attribute(["list", "string"], optional=True, sensitive=True),
            "headers": Attribute(["map", "string"], optional=True, sensitive=True),
        },
        {"login": Nested(Block({"user": TEXT}), "list"), "features": Nested(Block(), "list", min_items=1)},
    )
)


def config(spec, is_trusted=True):
    async def secret(selector, _):
        return f"value of {selector['key']}"

    def require_trust(what):
        if not is_trusted:
            raise SailplaneError(f"{what} needs trust")

    return SimpleNamespace(spec=spec, secret=secret, require_trust=require_trust)


def test_every_text_can_come_from_a_secret_and_a_sensitive_one_must():
    properties = SCHEMA.spec()["properties"]
    assert properties.keys() == {
        *("baseUrl", "baseUrlSecretRef", "envAttribute", "envSecretRef", "env", "login", "features"),
        *("tokenSecretRef", "keysSecretRef", "headersSecretRef"),
    }
    assert properties["login"]["items"]["properties"].keys() == {"user", "userSecretRef"}


@pytest.mark.parametrize(
    ("spec", "values", "secrets"),
    [
        ({"baseUrl": "u", "envAttribute": "test"}, {"base_url": "u", "env": "test"}, ()),
        ({"tokenSecretRef": {"key": "t"}}, {"token": "value of t"}, ("value of t",)),
        ({"keysSecretRef": [{"key": "k"}]}, {"keys": ["value of k"]}, ("value of k",)),
        ({"headersSecretRef": {"X": {"key": "h"}}}, {"headers": {"X": "value of h"}}, ("value of h",)),
        ({"login": [{"userSecretRef": {"key": "u"}}]}, {"login": [{"user": "value of u"}]}, ("value of u",)),
    ],
)
async def test_secrets_are_resolved_and_reported_and_a_required_block_is_added(spec, values, secrets):
    plugin_config, found = await SCHEMA.read(config(spec))
    assert (plugin_config.values, found) == (values | {"features": [{}]}, secrets)


async def test_the_plugin_sees_only_the_variables_that_the_spec_names():
    spec = {"env": [{"name": "A", "value": "1"}, {"name": "B", "secretRef": {"key": "b"}}]}
    plugin_config, secrets = await SCHEMA.read(config(spec))
    assert (plugin_config.environment, secrets) == ({"A": "1", "B": "value of b"}, ("value of b",))


async def test_a_field_and_its_secret_exclude_each_other():
    with pytest.raises(SailplaneError, match="spec has both baseUrl and baseUrlSecretRef"):
        await SCHEMA.read(config({"baseUrl": "u", "baseUrlSecretRef": {"key": "u"}}))


async def test_an_untrusted_namespace_may_use_only_a_plugin_with_nothing_to_configure():
    plugin_config, _ = await ConfigSchema(Block()).read(config({}, is_trusted=False))
    assert plugin_config.values == {}
    for schema, spec in (SCHEMA, {}), (ConfigSchema(Block()), {"env": [{"name": "A", "value": "1"}]}):
        with pytest.raises(SailplaneError, match="needs trust"):
            await schema.read(config(spec, is_trusted=False))
