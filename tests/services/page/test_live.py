"""The page follows the cluster, from its first moment and across an outage."""

import asyncio

import pytest
from playwright.async_api import expect

from sailplane.ui.server import PageSettings
from tests.support import objects as k
from tests.support.aws import resource
from tests.support.browser import opened
from tests.support.page_objects import SELDOM, inert, inert_kind
from tests.support.providers import EXAMPLES

pytestmark = [pytest.mark.service, pytest.mark.timeout(900)]

RECORD_LEVELS = """() => {
    window.levels = {};
    const note = () => document.querySelectorAll(".row").forEach((row) => (levels[row.classList[1]] = row.title));
    new MutationObserver(note).observe(document.body, { subtree: true, childList: true, attributes: true });
}"""


async def test_an_empty_control_plane_says_what_to_do_and_the_example_waits_without_failing(own_plane):
    await asyncio.to_thread(own_plane.up, "--poll-interval=1h")
    async with opened(own_plane) as tab:
        # A first request that waited for a change would outlast this.
        patience = 0.9 * 1000 * PageSettings(None, None).long_poll_timeout
        await expect(tab.main).to_contain_text("There are no resources yet", timeout=patience)
        await expect(tab.main).to_contain_text("sailplane apply -f")

        await tab.page.evaluate(RECORD_LEVELS)
        await asyncio.to_thread(own_plane.sailplane, "apply", "-f", EXAMPLES / "network", "--wait")
        await expect(tab.page.get_by_role("button", name="9 ready")).to_be_visible()
        levels = await tab.page.evaluate("levels")
        assert "waiting" in levels
        assert "failing" not in levels, levels
        names = "shop gateway internet-route route-table routing-a routing-b subnet-a subnet-b vpc"
        await expect(tab.rows.locator(".name")).to_have_text(names.split())


async def test_the_details_follow_an_edit_and_a_restart_of_the_control_plane(own_plane):
    await asyncio.to_thread(own_plane.up, bare=True)
    async with own_plane.client() as kube:
        odd = inert("Part", "odd", error=["not", "a", "text"])
        _, _, part = await k.apply(kube, inert_kind("Part", "managed"), odd, inert("Part", "wing"))
    async with opened(own_plane) as tab:
        await tab.show(part, "yaml")
        await expect(tab.panel).to_contain_text("name: wing")
        await expect(tab.rows.filter(has_text="odd")).to_contain_class("unreadable")
        await asyncio.to_thread(own_plane.kubectl, "label", "part", "wing", "side=left")
        await expect(tab.panel).to_contain_text("side: left")

        await asyncio.to_thread(own_plane.down)
        await expect(tab.page.get_by_role("alert")).to_contain_text("may be out of date")
        await asyncio.to_thread(own_plane.up, bare=True)
        await expect(tab.page.get_by_role("alert")).to_be_empty()
        await expect(tab.panel).to_contain_text("side: left")
        await asyncio.to_thread(own_plane.kubectl, "label", "--overwrite", "part", "wing", "side=right")
        await expect(tab.panel).to_contain_text("side: right")

        await tab.open_tab("Changes")
        latest = tab.panel.get_by_role("listitem").first
        await expect(latest).to_contain_text("kubectl label changed 1 field")
        await expect(latest).to_contain_text("metadata.labels.side: left → right")


async def test_a_cause_that_lies_in_another_tree_is_live(aws_plane, tab, kube, unique):
    given = {"providerConfigRef": {"name": f"{unique}-a"}}
    vpc = resource("VPC.ec2", unique, annotations=SELDOM, spec=given, cidrBlock="10.0.0.0/16")
    subnet = resource("Subnet.ec2", unique, vpcIdRef={"name": unique}, cidrBlock="10.0.1.0/24")
    await k.apply(kube, vpc, subnet)
    await tab.show(subnet)
    await expect(tab.panel).to_contain_text(f"{unique}-a does not exist")
    await k.patch(kube, vpc, spec={"providerConfigRef": {"name": f"{unique}-b"}})
    await expect(tab.panel).to_contain_text(f"{unique}-b does not exist")

    await k.patch(kube, vpc, spec={"providerConfigRef": {"name": "default"}})
    await expect(tab.state).to_have_text("Ready")
    await tab.section("Refers to").get_by_role("link").click()
    await tab.open_tab("Changes")
    await expect(tab.panel).to_contain_text(f"spec.providerConfigRef.name: {unique}-b → default")
    await expect(tab.panel).to_contain_text("Its provider created the resource")
    await k.delete(kube, subnet, vpc)
