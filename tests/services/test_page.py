"""The page, in Chromium."""

import asyncio
import os
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import aiohttp
import pytest
from playwright.async_api import async_playwright, expect

from sailplane.api.kinds import COMPOSITION
from sailplane.api.objects import GVK
from sailplane.managed import crd_parts as parts
from tests.support import objects as k
from tests.support.aws import resource
from tests.support.providers import EXAMPLES

pytestmark = [pytest.mark.service, pytest.mark.timeout(900)]
NASTY = "<img src=x onerror=alert(1)>"
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@asynccontextmanager
async def opened(plane):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the page is tested in Chromium, which is not installed")
    argv = [sys.executable, "-m", "sailplane", "ui", "--discovery-interval=1s"]
    with subprocess.Popen(argv, env=plane.environment, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            async with async_playwright() as driver:
                browser = await driver.chromium.launch(
                    executable_path=chromium, args=_FLAGS, chromium_sandbox=os.geteuid() != 0
                )
                page, asked = await browser.new_page(viewport={"width": 1280, "height": 720}), []
                page.on("request", lambda request: asked.append(request.url))
                page.on("pageerror", lambda error: asked.append(str(error)))
                await page.goto(url)
                yield page, url.partition("#")[0]
                assert all(each.startswith(url.partition("#")[0]) for each in asked), asked
        finally:
            server.terminate()


async def test_the_page(own_plane, tmp_path):
    """SAILPLANE_SCREENSHOTS names a folder to keep the pictures in."""
    plane, pictures = own_plane, Path(os.environ.get("SAILPLANE_SCREENSHOTS") or tmp_path)
    plane.up("--poll-interval=1h", "-f", EXAMPLES / "network")
    expect.set_options(timeout=60_000)
    async with plane.client() as kube, opened(plane) as (page, url):
        await _refuses_strangers(url)
        rows, panel = page.get_by_role("treeitem"), page.get_by_role("tabpanel")
        await expect(rows).to_have_count(9)
        broken = resource("Subnet.ec2", "reports", cidrBlock="10.42.9.0/24", vpcIdRef={"name": "analytics"})
        await k.apply(kube, broken)
        await expect(page.get_by_role("button", name="1 failing")).to_be_visible()
        await rows.first.click()
        await expect(page.locator("#graph")).to_contain_text("vpc-")
        await expect(panel).to_contain_text("Available")
        await page.screenshot(path=pictures / "page.png")

        await page.emulate_media(color_scheme="dark")
        await page.keyboard.press("/")
        await page.keyboard.type("analytics")
        await expect(rows).to_have_count(1)
        for key in ("Enter", "ArrowDown"):
            await page.keyboard.press(key)
        await expect(panel).to_contain_text("Cure: Create what it refers to")
        await page.screenshot(path=pictures / "dark.png")
        for key in ("Tab", "Tab", "ArrowRight"):
            await page.keyboard.press(key)
        await expect(panel).to_contain_text("CannotResolveResourceReferences")

        (vpc,) = (await kube.list(GVK("ec2.aws.upbound.io", "v1beta1", "VPC"))).items
        plane.aws("ec2", "eu-west-1").create_tags(
            Resources=[k.external_name(vpc)], Tags=[{"Key": "network", "Value": NASTY}]
        )
        await page.get_by_role("searchbox").fill(k.external_name(vpc))
        await rows.last.click()
        await page.get_by_role("tab", name="Drift").click()
        await expect(panel).to_contain_text(NASTY)
        await page.screenshot(path=pictures / "drift.png")
        await _with_a_rollout(kube, page)
        await _with_many(kube, page)
        assert not await page.locator("img").count()
        await page.screenshot(path=pictures / "many.png")


async def _refuses_strangers(url):
    async with aiohttp.ClientSession() as session:
        for method, path, headers, status in (
            ("GET", "api/changes", {}, 401),
            ("GET", "", {"Host": "example.org"}, 403),
            ("POST", "", {}, 405),
        ):
            async with session.request(method, url + path, headers=headers) as answer:
                assert answer.status == status


async def _with_a_rollout(kube, page):
    (composition,) = (await kube.list(COMPOSITION)).items
    tagged = composition["spec"]["pipeline"]
    tagged[0]["input"]["resources"][0]["base"]["spec"] = {"forProvider": {"tags": {"note": NASTY}}}
    annotations = {"sailplane.dev/rollout-approval": "true"}
    await k.patch(kube, composition, metadata={"annotations": annotations}, spec={"pipeline": tagged})
    rollouts = page.get_by_role("region", name="Rollouts")
    await rollouts.get_by_text("AwaitingApproval").click()
    await expect(rollouts.locator("pre")).to_contain_text(NASTY)


async def _with_many(kube, page):
    """Check the page with 2,000 objects of a kind that no controller serves, each with a Secret in its spec."""
    version = parts.version("v1", parts.ANY_OBJECT, parts.ANY_OBJECT, [])
    await k.apply(
        kube, parts.crd("many.example.org", "Thing", "things", ["managed"], [version], namespaced=False)
    )
    inside = {"manifest": k.make("v1", "Secret", "a", stringData={"word": "hush-hush"})}
    things = [k.make("many.example.org/v1", "Thing", f"thing-{n:04}", spec=inside) for n in range(2000)]
    for at in range(0, len(things), 50):
        await asyncio.gather(*(k.apply(kube, each) for each in things[at : at + 50]))
    await page.get_by_role("searchbox").fill("")
    await expect(page.get_by_role("button", name="2000 waiting")).to_be_visible()
    assert await page.get_by_role("treeitem").count() < 60
    typing = """() => { const box = document.getElementById("search"), began = performance.now();
        for (const text of ["t", "thing-1", ""]) {
            box.value = text; box.dispatchEvent(new Event("input")); box.offsetTop;
        }
        return (performance.now() - began) / 3 }"""
    print(f"A key in the search takes {await page.evaluate(typing):.0f} ms with 2,000 objects.")
    await page.get_by_role("tab", name="YAML").click()
    await page.get_by_role("tree").press("End")
    await expect(page.get_by_role("tabpanel")).to_contain_text("thing-1999")
    assert "hush-hush" not in await page.content()
