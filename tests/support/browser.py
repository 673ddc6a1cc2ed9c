"""`sailplane ui`, opened in Chromium."""

import asyncio
import os
import shutil
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import pytest
from playwright.async_api import Page, async_playwright, expect

from sailplane.api.objects import Ref
from sailplane.ui.rows import id_of

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@dataclass
class Tab:
    page: Page
    address: str
    """As printed, with its token."""
    answers: list = field(default_factory=list)

    @property
    def origin(self):
        return self.address.partition("#")[0]

    @property
    def main(self):
        return self.page.get_by_role("main")

    @property
    def panel(self):
        return self.page.get_by_role("tabpanel")

    @property
    def title(self):
        return self.main.get_by_role("heading", level=2)

    @property
    def state(self):
        return self.main.locator(".pill").first

    @property
    def rows(self):
        return self.page.get_by_role("treeitem")

    @property
    def selected(self):
        return self.page.get_by_role("treeitem", selected=True)

    def section(self, name):
        return self.main.get_by_role("region", name=name)

    async def show(self, obj, tab=""):
        await self.page.goto(f"{self.origin}#object={id_of(Ref.of(obj))}" + (f"&tab={tab}" if tab else ""))

    async def pick(self, name):
        """Click a resource in the graph, by the name that it has in its Composition."""
        await self.page.locator("#graph").get_by_text(name, exact=True).first.click()
        await expect(self.title).to_have_text(name)

    async def open_tab(self, name):
        await self.page.get_by_role("tab", name=name).click()

    async def search(self, text):
        await self.page.get_by_role("searchbox").fill(text)

    async def received(self):
        """The text of all answers that have reached the browser."""
        texts = await asyncio.gather(*self.answers, return_exceptions=True)
        return "\n".join(each for each in texts if isinstance(each, str))


@asynccontextmanager
async def serving(plane, *flags):
    """Yields the printed address."""
    argv = [sys.executable, "-m", "sailplane", "ui", *map(str, flags)]
    server = await asyncio.create_subprocess_exec(
        *argv, env=plane.environment, stdout=asyncio.subprocess.PIPE
    )
    try:
        yield (await server.stdout.readline()).decode().strip()
    finally:
        server.terminate()
        await server.wait()


@asynccontextmanager
async def browsing(address, *, with_token=True):
    """Fails if the page throws an error, breaks its security policy, or asks anything of another server."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the page is tested in Chromium, which is not installed")
    expect.set_options(timeout=120_000)
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(
            executable_path=chromium, args=_FLAGS, chromium_sandbox=os.geteuid() != 0
        )
        context = await browser.new_context(
            viewport={"width": 1280, "height": 800}, permissions=["clipboard-read", "clipboard-write"]
        )
        context.set_default_timeout(120_000)
        tab, faults = Tab(await context.new_page(), address), []
        context.on("request", lambda each: each.url.startswith(tab.origin) or faults.append(each.url))
        context.on("weberror", lambda each: faults.append(each.error.stack))
        context.on("console", lambda each: "Security Policy" in each.text and faults.append(each.text))
        context.on("response", lambda each: tab.answers.append(asyncio.ensure_future(each.text())))
        await tab.page.goto(address if with_token else tab.origin)
        try:
            yield tab
        finally:
            await browser.close()
            await tab.received()
            assert not faults


@asynccontextmanager
async def opened(plane, *flags):
    async with serving(plane, *flags) as address, browsing(address) as tab:
        yield tab
