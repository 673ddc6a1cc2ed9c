"""The bridge against a real plugin: GitLab's, which is small and speaks protocol 6."""

import asyncio
import os

import psutil
import pytest

from sailplane.errors import SailplaneError
from sailplane.programs.downloads import fetch
from sailplane.programs.pins import this_platform
from sailplane.programs.sources import CondaBuild, Pin
from sailplane.terraform.plugin import cty
from sailplane.terraform.plugin.pool import PluginConfig, PluginPool, PoolSettings
from sailplane.terraform.plugin.process import PluginGone, PluginProcess
from sailplane.terraform.plugin.schema_cache import SchemaCache
from tests.support.plane import plugins_of
from tests.support.waiting import eventually

pytestmark = pytest.mark.integration

NAME = "terraform-provider-gitlab"
SHA256 = "e9c6209d9eb654c6e7bfb971089eef7ebf2d19ea254ef310d44b3f75dcfbbdc6"
GITLAB = Pin(
    NAME, "16.4.1", CondaBuild("linux-64", f"{NAME}-16.4.1-h520bb56_1.conda", SHA256, {NAME: f"**/{NAME}_v*"})
)


def config(token):
    return PluginConfig({"base_url": "http://127.0.0.1:1/api/v4/", "token": token, "early_auth_check": False})


def plugin_processes():
    own = psutil.Process(os.getpid())
    # A plane that this worker has started has plugins too.
    return [each for each in plugins_of(own) if each in own.children()]


@pytest.fixture
async def pool():
    if this_platform() != "linux_amd64":
        pytest.skip("the GitLab plugin is pinned for Linux on x86-64 only")
    executable = await fetch(GITLAB)
    pool = PluginPool(
        executable, await SchemaCache.open(executable, "gitlab-16.4.1"), PoolSettings(idle_timeout=1)
    )
    yield pool
    await pool.close()
    assert plugin_processes() == []


async def test_protocol_6_validates_and_plans(pool):
    group = {"name": "Ops", "path": "ops"}
    async with pool.lease("default", config("a")) as plugin:
        [problem] = await plugin.validate("gitlab_group", group | {"visibility_level": "secret"})
        plan = await plugin.plan("gitlab_group", None, group, group)
    assert problem.path == ("visibility_level",)
    assert (plan.planned.values["path"], plan.planned.values["full_path"]) == ("ops", cty.UNKNOWN)


async def test_one_process_per_configuration_drained_on_rotation_and_stopped_when_idle(pool):
    async with pool.lease("one", config("a")) as first, pool.lease("two", config("a")):
        assert len(plugin_processes()) == 1
        async with pool.lease("one", config("b")), pool.lease("two", config("b")):
            assert len(plugin_processes()) == 2
            assert await first.validate("gitlab_group", {"name": "n", "path": "p"}) == []
    await eventually(lambda: plugin_processes() == [])


async def test_a_killed_plugin_is_an_error_and_is_replaced(pool):
    group = {"name": "n", "path": "p"}
    async with pool.lease("default", config("a")) as plugin:
        [process] = plugin_processes()
        process.kill()
        with pytest.raises(PluginGone, match="killed by signal 9"):
            await plugin.validate("gitlab_group", group)
    async with pool.lease("default", config("a")) as plugin:
        assert await plugin.validate("gitlab_group", group) == []


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("echo 'panic: out of cheese' >&2; exit 2", r"exited with status 2 \(panic: out of cheese\)"),
        ("echo hello; sleep 60", "is not a Terraform provider plugin"),
    ],
)
async def test_a_program_that_is_no_plugin_is_named(tmp_path, script, message):
    program = tmp_path / "impostor"
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    with pytest.raises(SailplaneError, match=message):
        await asyncio.wait_for(PluginProcess.start(program, {"PATH": os.defpath}, timeout=60), 90)
