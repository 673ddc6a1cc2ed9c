"""The search finds what a user has at hand, and Enter shows it."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.support import objects as k
from tests.support.browser import opened
from tests.support.page_objects import define, fleet, resources_of

pytestmark = [pytest.mark.service, pytest.mark.timeout(900)]


async def test_an_arn_is_found_and_enter_shows_its_resource(network, tab, kube):
    made = await resources_of(kube, network)
    await tab.search(arn := made["subnet-b"]["status"]["atProvider"]["arn"])
    await expect(tab.rows.last.locator("mark")).to_have_text(arn)
    await tab.page.keyboard.press("Enter")
    await expect(tab.title).to_have_text("subnet-b")
    await expect(tab.section("Matches of the search")).to_contain_text(f"status.atProvider.arn{arn}")

    # The subnets, the gateway and the XR hold the VPC's ID too, and the list has them first.
    await tab.page.set_viewport_size({"width": 800, "height": 600})
    for name in ("vpc", "routing-b"):
        await tab.search(id_ := k.external_name(made[name]))
        await expect(tab.rows.locator("mark").first).to_have_text(id_)
        await tab.page.keyboard.press("Enter")
        await expect(tab.title).to_have_text(name)
        await expect(tab.selected.locator("mark")).to_be_in_viewport()
        await expect(tab.page.locator("#graph .chosen").get_by_text(id_)).to_be_in_viewport(ratio=0.99)


async def test_a_reason_and_the_end_of_a_long_error_are_found(tab, kube, unique):
    xr = await define(kube, unique, '{{ fail "' + "and so on " * 50 + 'until the needle" }}')
    said = k.message(await k.condition(kube, await k.apply(kube, xr), "Synced", "False", "needle"), "Synced")
    assert said.index("needle") > 400
    for text in ("needle", "ReconcileError"):
        await tab.search(f"{text} {unique}")
        await expect(tab.rows).to_have_count(1)
        await tab.page.keyboard.press("Enter")
        await expect(
            tab.section("Matches of the search").locator("mark", has_text=text).first
        ).to_be_visible()


async def test_five_thousand_objects_put_only_a_screenful_into_the_document(own_plane):
    await asyncio.to_thread(own_plane.up, bare=True)
    async with own_plane.client() as kube:
        await fleet(kube, 500)
    async with opened(own_plane) as tab:
        await expect(tab.page.get_by_role("status")).to_have_text("5,000 objects")
        await expect(tab.page.get_by_role("button", name="10 failing")).to_be_visible()
        await expect(tab.section("Failing").get_by_role("link")).to_have_count(5)
        await tab.search("id-0499-0008")
        await tab.page.keyboard.press("Enter")
        await tab.search("")
        await expect(tab.selected).to_contain_text("part-8")
        await expect(tab.selected).to_be_in_viewport()
        await expect(tab.section("Refers to")).to_contain_text("part-2")
        assert await tab.page.locator("*").count() < 1500
