"""When the pool starts and stops a plugin's process."""

import asyncio

import pytest

from sailplane.errors import SailplaneError
from sailplane.terraform.plugin.pool import PluginConfig, PoolSettings
from sailplane.terraform.plugin.values import ResourcePlan, State
from tests.terraform.fake_process import FakePlugins, on_wire

pytestmark = pytest.mark.looptime

FIRST, SECOND = PluginConfig({"password": "first"}), PluginConfig({"password": "second"})


@pytest.fixture
async def plugins(monkeypatch):
    async def answer(*_):
        return {"state": on_wire({"id": "a"})}

    plugins = FakePlugins(monkeypatch, answer)
    plugins.shared = plugins.pool()
    yield plugins
    await plugins.shared.close()


async def use(plugins, owner, config):
    async with plugins.shared.lease(owner, config) as plugin:
        await plugin.read("x", State({}))


async def running_after(plugins, seconds=1):
    await asyncio.sleep(seconds)
    return plugins.running


async def test_equal_configurations_share_a_process_until_the_last_owner_is_forgotten(plugins):
    await use(plugins, "a", FIRST)
    await use(plugins, "b", FIRST)
    plugins.shared.forget("a")
    assert (await running_after(plugins), len(plugins.children)) == (1, 1)
    plugins.shared.forget("b")
    assert await running_after(plugins) == 0


async def test_a_superseded_process_stops_when_its_lease_ends_and_an_idle_one_later(plugins):
    async with plugins.shared.lease("a", FIRST):
        await use(plugins, "a", SECOND)
        assert await running_after(plugins) == 2
    assert await running_after(plugins) == 1
    assert await running_after(plugins, PoolSettings().idle_timeout) == 0


async def test_a_failed_start_is_retried_only_after_a_pause(plugins):
    plugins.refuses_to_start = True
    for _ in range(3):
        with pytest.raises(SailplaneError, match="cannot start the plugin fake: no memory"):
            await use(plugins, "a", FIRST)
    assert len(plugins.children) == 1
    plugins.refuses_to_start = False
    await asyncio.sleep(PoolSettings().failure_pause + 1)
    await use(plugins, "a", FIRST)
    assert plugins.running == 1


async def test_a_process_that_cannot_be_configured_is_stopped(plugins):
    with pytest.raises(SailplaneError, match="cannot configure the provider: expected a string"):
        await use(plugins, "a", PluginConfig({"password": []}))
    assert plugins.running == 0


async def test_a_process_for_applies_runs_only_around_an_apply(plugins):
    for _ in range(2):
        async with plugins.shared.lease("a", FIRST, apply_config=SECOND) as plugin:
            await plugin.read("x", State({}))
            assert plugins.running == 1
            await plugin.apply("x", ResourcePlan(None, {}, State({}), ()))
            assert plugins.running == 2
        assert await running_after(plugins, PoolSettings().extra_idle_timeout + 1) == 1
