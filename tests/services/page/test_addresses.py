"""Each place in the page has an address, and the printed one opens it."""

import re

import pytest
from playwright.async_api import expect

from sailplane.local.ports import HOST
from tests.support import objects as k
from tests.support.browser import browsing, serving
from tests.support.page_objects import config_map, define

pytestmark = pytest.mark.service


async def test_an_object_a_tab_and_a_search_have_a_link_without_the_token(tab, kube, unique):
    await k.apply(kube, await define(kube, unique, config_map(unique, "first"), config_map(unique, "second")))
    page, token = tab.page, tab.address.partition("#token=")[2]
    await tab.search(unique)
    await tab.rows.filter(has_text="first").click()
    await tab.open_tab("YAML")
    await tab.rows.filter(has_text="second").click()
    link = f"{tab.origin}#object=ConfigMap/default/{unique}-second&tab=yaml&search={unique}"
    await expect(page).to_have_url(link)
    assert token not in link

    await page.reload()
    other = await page.context.new_page()
    await other.goto(link)
    for each in (page, other):
        await expect(each.get_by_role("tabpanel", name="YAML")).to_contain_text(f"name: {unique}-second")
        await expect(each.get_by_role("searchbox")).to_have_value(unique)
        await expect(each.get_by_role("treeitem", selected=True)).to_contain_text("second")

    await page.go_back()
    await expect(tab.panel).to_contain_text(f"name: {unique}-first")
    await page.go_back()
    await expect(page.get_by_role("tab", selected=True)).to_have_text("Summary")
    await page.go_back()
    await expect(tab.title).to_have_text("Overview")
    await page.go_back()
    await expect(page.get_by_role("searchbox")).to_have_value("")
    await expect(page).not_to_have_url(re.compile("token"))
    await page.go_forward()
    await expect(page.get_by_role("searchbox")).to_have_value(unique)


async def test_the_printed_address_works_when_pasted_into_a_tab_that_shows_the_page(plane):
    async with serving(plane) as first, browsing(first, with_token=False) as tab:
        page, alert = tab.page, tab.page.get_by_role("alert")
        await expect(alert).to_contain_text("Open the address that sailplane ui has printed")
        await page.evaluate("window.isSameLoad = true")
        await page.goto(first)
        await expect(tab.title).to_have_text("Overview")
        await expect(alert).to_be_empty()
        assert await page.evaluate("window.isSameLoad")
        assert "token" not in page.url

        await page.goto(f"{tab.origin}#token=of-an-earlier-run")
        await page.reload()
        await expect(tab.title).to_have_text("Overview")


async def test_a_tab_follows_a_new_server_once_it_is_given_its_address(plane):
    server = serving(plane)
    first = await server.__aenter__()
    async with browsing(first) as tab:
        await expect(tab.title).to_have_text("Overview")
        await server.__aexit__(None, None, None)
        await expect(tab.page.get_by_role("alert")).to_contain_text("does not answer")
        async with serving(plane, "--port", re.search(rf"{HOST}:(\d+)", first)[1]) as second:
            await expect(tab.page.get_by_role("alert")).to_contain_text("Open the address")
            await tab.page.goto(second)
            await expect(tab.page.get_by_role("alert")).to_be_empty()


async def test_the_keyboard_reaches_the_tree_and_the_tabs(tab, kube, unique):
    await k.apply(kube, await define(kube, unique, config_map(unique, "first"), config_map(unique, "second")))
    page, keys = tab.page, tab.page.keyboard
    await expect(tab.title).to_have_text("Overview")
    await keys.press("/")
    await keys.type(unique)
    await expect(tab.rows).to_have_count(3)
    for key, title in (("Enter", unique), ("ArrowDown", "first"), ("End", "second"), ("ArrowLeft", unique)):
        await keys.press(key)
        await expect(tab.title).to_have_text(title)
        announced = await tab.selected.get_attribute("id")
        await expect(page.get_by_role("tree")).to_have_attribute("aria-activedescendant", announced)
    await expect(tab.selected).to_have_accessible_name(re.compile(f"^Ready {unique} XApp"))
    for key in ("Tab", "ArrowLeft"):
        await keys.press(key)
    await expect(page.get_by_role("tab", name="YAML", selected=True)).to_be_focused()
    await k.patch(kube, k.make(f"{unique}.example.org/v1", "XApp", unique), metadata={"labels": {"a": "new"}})
    await expect(tab.panel).to_contain_text("a: new")
    await expect(page.get_by_role("tab", name="YAML")).to_be_focused()
