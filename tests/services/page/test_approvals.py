"""What waits for an approval comes with a command, and that command works as it is copied."""

import asyncio
import shlex

import pytest
from playwright.async_api import expect

from tests.support import objects as k
from tests.support.aws import resource
from tests.support.page_objects import composed, composition, config_map, define, resources_of
from tests.support.waiting import eventually

pytestmark = [pytest.mark.service, pytest.mark.timeout(900)]
MARKUP = "<img src=x onerror=alert(1)>"


async def paste(plane, tab, card):
    await card.get_by_role("button", name="Copy").first.click()
    shown = await card.locator(".command code").first.inner_text()

    async def is_copied():
        return await tab.page.evaluate("navigator.clipboard.readText()") == shown

    await eventually(is_copied)
    program, *arguments = shlex.split(shown)
    await asyncio.to_thread({"kubectl": plane.kubectl, "sailplane": plane.sailplane}[program], *arguments)


async def test_a_held_volume_and_a_replacement_wait_with_their_commands(aws_plane, tab, kube, unique):
    def vpc(cidr):
        return composed("vpc", resource("VPC.ec2", "", cidrBlock=cidr))

    volume = composed("disk", resource("EBSVolume.ec2", "", availabilityZone="us-east-1a", size=1))
    xr = await k.ready(kube, await k.apply(kube, await define(kube, unique, vpc("10.1.0.0/16"), volume)))
    made = await resources_of(kube, xr)
    for each in made.values():
        await k.ready(kube, each)
    await k.apply(kube, composition(unique, vpc("10.2.0.0/16")))

    await tab.show(made["disk"])
    await expect(tab.panel).to_contain_text("Deletion waits for approval")
    await tab.page.get_by_role("link", name="Approvals").click()
    cards = tab.main.locator(".card", has_text=unique)
    await expect(cards).to_have_count(2)
    await paste(aws_plane, tab, cards.filter(has_text="Deletion waits"))
    await k.gone(kube, made["disk"])
    await expect(cards).to_have_count(1)
    await paste(aws_plane, tab, cards.filter(has_text="Replacement waits"))
    await expect(cards).to_have_count(0)
    await k.holds(kube, made["vpc"], lambda live: live["status"]["atProvider"]["cidrBlock"] == "10.2.0.0/16")
    await k.delete(kube, xr)


async def test_a_rollout_shows_its_plan_and_its_command(plane, tab, kube, unique):
    gated = {"sailplane.dev/rollout-approval": "true"}
    xr = await define(kube, unique, config_map(unique, "tone", a="low"), annotations=gated)
    await k.ready(kube, await k.apply(kube, xr))
    await k.apply(kube, composition(unique, config_map(unique, "tone", a=MARKUP), annotations=gated))
    await tab.show(xr)
    await tab.panel.get_by_role("link", name="See the rollout").click()
    rollout = tab.section(f"Revision 2 of {unique}")
    await expect(rollout).to_contain_text("Awaiting approval")
    await expect(rollout.locator("pre")).to_be_visible()
    await expect(rollout.locator("pre")).to_contain_text(MARKUP)
    await expect(tab.page.locator("img")).to_have_count(0)
    await paste(plane, tab, rollout)
    await expect(rollout.locator(".pill")).to_have_text("Complete")
