"""`sailplane ui` in Chromium, with more and more objects. Each has 20 observed fields, and they form trees of ten."""

import asyncio
import time

import psutil
from playwright.async_api import expect

from benchmarks.harness import MB, RUNS, anonymous_memory, report, throwaway_plane
from tests.support.browser import browsing, serving
from tests.support.page_objects import fleet
from tests.support.plane import Plane

COUNTS = (500, 5000)

# The page draws in a microtask, and reading an offset makes the browser lay it out.
_TYPING = """async () => {
    const box = document.getElementById("search"), texts = ["v", "va", "value-7", "value-7-of-41", "p", ""];
    const began = performance.now();
    for (const text of texts) {
        box.value = text;
        box.dispatchEvent(new Event("input"));
        await null;
        box.offsetTop;
    }
    return (performance.now() - began) / texts.length;
}"""


async def measure(plane: Plane, count: int) -> dict[str, float]:
    async with serving(plane) as address, browsing(address) as tab:
        status = expect(tab.page.get_by_role("status"))
        await status.to_have_text(f"{count:,} objects")
        (server,) = [each for each in psutil.Process().children() if "ui" in each.cmdline()]
        figures = {"The server's CPU time to start, s": sum(server.cpu_times()[:2])}
        began = time.perf_counter()
        await tab.page.reload()
        await tab.page.wait_for_function("() => /objects/.test(document.getElementById('count').textContent)")
        return figures | {
            "Loading the page, s": time.perf_counter() - began,
            "A key in the search, ms": await tab.page.evaluate(_TYPING),
            "The server's memory, MB": anonymous_memory(server) / MB,
        }


async def measure_all(plane: Plane) -> None:
    for count in COUNTS:
        async with plane.client() as kube:
            await fleet(kube, count // 10)
        report(f"The page with {count:,} objects", [await measure(plane, count) for _ in range(RUNS)])


def run() -> None:
    with throwaway_plane() as plane:
        plane.up(bare=True)
        asyncio.run(measure_all(plane))
