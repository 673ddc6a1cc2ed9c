"""Runs cases on a throwaway control plane, with emulated clouds."""

import asyncio
import json
import re
import tempfile
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from sailplane.api.kinds import CONFIGURATION
from sailplane.api.objects import Obj, annotations_of, dig
from sailplane.builtin.table import FAMILIES, emulators
from sailplane.composition.composites.inventory import RESOURCE_NAME
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.kube.config import load_kubeconfig
from sailplane.local.launch import Options
from sailplane.local.state import Folder
from sailplane.testing.matching import Composed
from sailplane.workflows.embedded.up import up
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.objects.apply import apply, ref_for
from sailplane.workflows.objects.delete import delete
from sailplane.workflows.objects.tree import Node, read_trees

_PAUSE = 0.3


class _SilentDisplay:
    def result(self, text: str) -> None:
        pass

    say = result

    def show(self, trees: Sequence[Node]) -> None:
        pass


def default_clouds() -> tuple[str, ...]:
    return tuple(emulators())[:1]


def clouds_in(objects: Iterable[Obj]) -> tuple[str, ...]:
    """The clouds whose API groups or packages the objects name, also within templates.

    The default cloud is added if they name none, or install a Configuration, whose contents are not known here.
    """
    listed = list(objects)
    text = json.dumps(listed, default=str)
    named = {
        each.cloud
        for each in FAMILIES
        if each.cloud
        and re.search(rf"\b{each.name}(\.m)?\.upbound\.io|/provider-(family-)?{each.name}\b", text)
    }
    if not named or any(each["kind"] == CONFIGURATION.kind for each in listed):
        named.update(default_clouds())
    return tuple(cloud for cloud in emulators() if cloud in named)


@asynccontextmanager
async def throwaway_plane(clouds: tuple[str, ...]) -> AsyncIterator[Path]:
    """Start a control plane that emulates `clouds` in a temporary folder, and yield its kubeconfig.

    It is not detached, so it stops by itself even if this process is killed.
    """
    ready: asyncio.Future[Path] = asyncio.get_running_loop().create_future()

    async def hold(kubeconfig: Path) -> None:
        ready.set_result(kubeconfig)
        await asyncio.Event().wait()

    with tempfile.TemporaryDirectory(prefix="sailplane-test-") as path:
        options = Options(emulate=clouds)
        running = asyncio.create_task(
            up(Folder(Path(path)), options, detach=False, apply=hold, say=_SilentDisplay().say)
        )
        try:
            either: list[asyncio.Future[Any]] = [ready, running]
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if running.done():
                running.result()
            yield ready.result()
        finally:
            running.cancel()
            await asyncio.wait([running])


async def run_live(
    kubeconfig: Path,
    composite: Manifest,
    setup: list[Manifest],
    timeout: float,
    is_as_expected: Callable[[Composed], bool],
) -> Composed:
    """Apply the case, poll until the result is as expected or `timeout` passes, then delete the composite resource."""
    deadline = asyncio.get_running_loop().time() + timeout
    async with Client(load_kubeconfig(kubeconfig), on_warning=_SilentDisplay().say) as client:
        await apply(client, setup, "default", timeout, True, _SilentDisplay())
        try:
            await apply(client, [composite], "default", timeout, False, _SilentDisplay())
        except SailplaneError as error:
            return Composed(error=str(error))
        ref = ref_for(composite, await client.resource(composite.gvk), "default")
        while True:
            got = _composed((await read_trees(client, [ref]))[0])
            if is_as_expected(got) or asyncio.get_running_loop().time() > deadline:
                break
            await asyncio.sleep(_PAUSE)
        await delete(client, [composite], "default", timeout, True, _SilentDisplay())
    return got


def _composed(root: Node) -> Composed:
    xr = root.children[0] if dig(root.obj, "spec", "resourceRef") and root.children else root
    resources = {
        annotations_of(each.obj).get(RESOURCE_NAME, ""): each.obj for each in xr.children if each.obj
    }
    progress = root.progress
    error = "" if progress.ready else f"{root.ref} is not Ready: {progress.message or progress.state}"
    return Composed(root.obj or {}, resources, error)
