"""For every AWS kind, with the real plugin and no cloud: adding a tag makes no other change that is not reported."""

import os
import re
import socket
import tomllib
from collections import Counter
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.providers.aws.cloud import AwsCloud
from sailplane.builtin.table import catalog_provider
from sailplane.errors import SailplaneError
from sailplane.managed.annotations import CREATE_SUCCEEDED
from sailplane.managed.contract import Desired, SavedState
from sailplane.managed.fields import rules
from sailplane.terraform.catalog import managed_kind
from sailplane.terraform.catalog.external_names import name_in, with_name
from sailplane.terraform.catalog.fields import manifest_path
from sailplane.terraform.external import TerraformExternal
from sailplane.terraform.finding.lookup import Lookup
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.pool import PluginConfig, PluginPool, PoolSettings
from sailplane.terraform.plugin.values import State
from tests.support.sampling import sampled
from tests.sweeps.made_up import REGION, least_manifest, plausible_state

pytestmark = [pytest.mark.sweep, pytest.mark.timeout(3600)]

LISTED = tomllib.loads(Path(__file__).with_name("untouched.toml").read_text())
SETTINGS = {
    "access_key": "none",
    "secret_key": "none",
    "region": REGION,
    "max_retries": 1,
    "skip_credentials_validation": True,
    "skip_requesting_account_id": True,
    "skip_metadata_api_check": "true",
}


class NoCloud(AwsCloud):
    async def pending(self, state):
        return {}

    async def unready(self, state):
        return ""

    async def check(self, config):
        """Skipped, since the real check calls AWS."""


@asynccontextmanager
async def plugin_without_cloud():
    """Yields a function that leases the plugin. The few plans that call AWS reach a socket that accepts nothing."""
    executable, schemas = await catalog_provider("aws").program()
    pool = PluginPool(executable, schemas, PoolSettings(call_timeout=60))
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        environment = dict.fromkeys(("AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"), url)
        try:
            yield lambda: pool.lease("sweep", PluginConfig(SETTINGS, environment))
        finally:
            await pool.close()


def differences(before, after, at=()):
    """Yield the paths that differ, without using the bridge's own diff.

    Unknown values are skipped, since they are not sent. Lists and sets are compared by position.
    """
    if after is cty.UNKNOWN or before == after or not (before or after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in {*before, *after}:
            yield from differences(before.get(key), after.get(key), (*at, key))
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from differences(*pair, (*at, index))
    else:
        yield at


def is_output(path, row, block):
    """Whether only the plugin can set it, such as `tags_all` or a version that counts updates."""
    attribute = block.attributes.get(path[0])
    can_be_set = any(each.terraform == path[0] and each.settable for each in row.fields.values())
    return path[0] == "timeouts" or bool(attribute and attribute.computed and not can_be_set)


async def outcome(kind, plugin, *, late_initializes):
    """Plan a new tag. Returns the other fields that are reported as changes, and those that change unreported."""
    row, block = kind.row, plugin.schemas.resource(kind.row.terraform_type).block
    state, version = (
        await plausible_state(plugin, row.terraform_type, LISTED["state"].get(row.terraform_type, {})),
        kind.version(kind.storage),
    )
    name = (name_in(state, row.naming) if row.naming.argument else "") or "one"
    state = with_name(state, row.naming, name, AwsCloud.ids)
    required = {*version.required, *version.required_to_write}
    parameters = least_manifest(state, row.fields, block, required)
    policies = ["*"] if late_initializes else ["Observe", "Create", "Update", "Delete"]
    metadata = {"name": "one", "uid": "uid", "annotations": {CREATE_SUCCEEDED: "2030-01-01T00:00:00Z"}}
    obj = {"metadata": metadata, "spec": {"forProvider": parameters, "managementPolicies": policies}}
    access = SimpleNamespace(
        endpoints={}, default_tags={}, config=SimpleNamespace(name="default"), partition="aws", with_hint=str
    )
    cloud = NoCloud(kind, access, None, "123456789012")
    tags = (await cloud.complete_config(Desired(obj, {}, name, SavedState()), {})).get("tags")
    if tags:
        state |= dict.fromkeys(block.attributes.keys() & {"tags", "tags_all"}, tags | {"key": "one"})

    class Given(Lookup):
        async def find(self, desired, config):
            return State(state)

    external = TerraformExternal(plugin, row, cloud, Given)
    desired = Desired(obj, parameters, name, SavedState())
    if late_initializes:
        obj = rules.late_initialized(
            obj, (await external.observe(desired)).late_init, managed_kind.managed_kind(kind, None)
        )
        desired = replace(
            desired, obj=obj, parameters=obj["spec"]["forProvider"], filled=rules.filled_in(obj)
        )
    if tags:
        tagged = desired.parameters | {"tags": {"key": "one", "new": "tag"}}
        desired = replace(
            desired, parameters=tagged, obj=obj | {"spec": obj["spec"] | {"forProvider": tagged}}
        )
    shown = [each.path for each in (await external.observe(desired)).changes]
    assert not tags or "spec.forProvider.tags[new]" in shown, (
        f"{row.terraform_type} does not show its new tag"
    )
    sent = differences(state, external._plan.planned.values) if shown else ()
    paths = (manifest_path(path, row.fields) for path in sent if not is_output(path, row, block))
    hidden = [
        path for path in paths if not any(re.match(re.escape(each) + r"($|[.\[])", path) for each in shown)
    ]
    return sorted(
        path.removeprefix("spec.forProvider.") for path in shown if not path.endswith("[new]")
    ), hidden


async def test_a_new_tag_changes_nothing_else_that_is_not_shown():
    every = [kind for service in catalog.services() for kind in catalog.kinds(service) if not kind.namespaced]
    wanted = os.environ.get("SAILPLANE_EXAMPLES", "")
    chosen = sampled(
        each for each in every if each.row.terraform_type and re.search(wanted, each.row.terraform_type)
    )
    refused, more, hidden = {}, {}, {}

    async def examine(kind, lease):
        type_ = kind.row.terraform_type
        for late_initializes in (False, True):
            try:
                async with lease() as plugin:
                    shown, unseen = await outcome(kind, plugin, late_initializes=late_initializes)
            except SailplaneError as error:
                refused[type_] = str(error)
            else:
                more.update({type_: shown} if shown else {})
                hidden.update({type_: unseen} if unseen else {})

    async with plugin_without_cloud() as lease:
        for kind in chosen:  # One at a time, so that a panic is the fault of the kind that it is listed for.
            await examine(kind, lease)
    for heading, found in (("refused", refused), ("more", more), ("hidden", hidden)):
        print(
            f"\n[{heading}]",
            *(f"{type_} = {str(why)[:300]!r}" for type_, why in sorted(found.items())),
            sep="\n",
        )
    print(
        Counter(
            "refused"
            if each.row.terraform_type in refused
            else "more"
            if each.row.terraform_type in more
            else "exact"
            for each in chosen
        )
    )
    assert not hidden and not more
    assert refused.keys() <= LISTED["refused"].keys()
