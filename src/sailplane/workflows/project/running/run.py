"""`sailplane project run`, once or for as long as it watches."""

import asyncio
import os
from pathlib import Path

from sailplane.api.errors import Unreachable
from sailplane.api.objects import Obj
from sailplane.builtin.function_lookup import Functions, FunctionSettings
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.kube.config import load_kubeconfig
from sailplane.local.launch import Options
from sailplane.workflows.objects.wait import Display
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.running import changes, planes
from sailplane.workflows.project.running.planes import ProjectPlane
from sailplane.workflows.project.running.reports import Reports, states_of
from sailplane.workflows.project.running.sync import RunSettings, Synchronizer, reading

_REPORT_PAUSE = 0.5
_RETRY_PAUSE = 1.0


async def run(
    plane: ProjectPlane, options: Options, settings: RunSettings, wait: bool, display: Display
) -> None:
    async with reading(settings, display) as contents:
        await planes.start(plane, contents.kinds.project, options, display.say)
        async with _client(plane, display) as client:
            synchronizer = Synchronizer(client, plane.folder, settings, display)
            try:
                await synchronizer.sync(contents)
                if wait:
                    await synchronizer.until_extra_ready(contents)
            finally:
                display.say(_how_to_use(plane))


async def watch(
    project: Project, plane: ProjectPlane, options: Options, settings: RunSettings, display: Display
) -> None:
    await planes.start(plane, project, options, display.say)
    display.say(
        f"{_how_to_use(plane)}\nWatching {project.root.absolute()}. Ctrl-C ends that, and leaves it running."
    )
    async with _client(plane, display) as client:
        watcher = _Watcher(project, plane, client, settings, display)
        tasks = [asyncio.create_task(each) for each in (watcher.follow_files(), watcher.follow_composites())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await watcher.close()


class _Watcher:
    def __init__(
        self, project: Project, plane: ProjectPlane, client: Client, settings: RunSettings, display: Display
    ) -> None:
        self._paths = [project.root, *map(Path, (*settings.init_resources, *settings.extra_resources))]
        self._ignored = [project.folder("schemas"), project.folder("tests")]
        self._ignored += [plane.folder.path, settings.registries.cache_root]
        self._functions = Functions(FunctionSettings(registries=settings.registries))
        self._plane = plane
        self._client = client
        self._settings = settings
        self._display = display
        self._synchronizer = Synchronizer(client, plane.folder, settings, display)
        self._apis: list[Obj] = []

    async def close(self) -> None:
        await self._functions.close()

    async def follow_files(self) -> None:
        """A save ends the sync that is under way, since it may mend the very thing that the sync waits for."""
        seen = changes.snapshot(self._paths, self._ignored)
        while True:
            syncing = asyncio.create_task(self._sync(seen))
            saving = asyncio.create_task(changes.next_change(seen, self._paths, self._ignored))
            try:
                await asyncio.wait([syncing, saving], return_when=asyncio.FIRST_COMPLETED)
                if syncing.done():
                    syncing.result()
                seen = await saving
            finally:
                for task in (syncing, saving):
                    task.cancel()
                await asyncio.wait([syncing, saving])

    async def _sync(self, seen: changes.Snapshot) -> None:
        said = ""
        while True:
            try:
                await self._apply(seen)
                return
            except (SailplaneError, OSError) as error:  # A file may vanish while it is read.
                if said != (said := f"error: {error}"):
                    self._display.say(said)
                # No save need follow a restart of the API server, so the watch tries again by itself.
                if not any(isinstance(each, Unreachable) for each in (error, error.__cause__)):
                    return
            await asyncio.sleep(_RETRY_PAUSE)

    async def _apply(self, seen: changes.Snapshot) -> None:
        async with reading(self._settings, self._display, self._functions.host.sandbox) as contents:
            # What was read while the files changed may be half of one branch and half of another.
            if changes.snapshot(self._paths, self._ignored) != seen:
                seen.clear()  # Even if the change is undone, another sync must follow.
                return
            self._apis = [each.obj for each in contents.apis]
            await self._synchronizer.sync(contents)
        self._display.say("The control plane is in step with the files.")

    async def follow_composites(self) -> None:
        reports = Reports()
        while self._plane.folder.should_run():
            for line in reports.news(await states_of(self._client, self._apis)):
                self._display.say(line)
            await asyncio.sleep(_REPORT_PAUSE)
        self._display.say("The control plane has been stopped.")


def _client(plane: ProjectPlane, display: Display) -> Client:
    return Client(
        load_kubeconfig(plane.folder.kubeconfig), on_warning=lambda text: display.say(f"warning: {text}")
    )


def _how_to_use(plane: ProjectPlane) -> str:
    if not plane.is_own:
        return f"The control plane runs in {plane.folder.path}."
    flag = f" --control-plane-name {plane.name}" if plane.name else ""
    how_to_stop = f"`sailplane project stop{flag}` stops it."
    if os.environ.get("KUBECONFIG", "") not in ("", str(plane.folder.kubeconfig)):
        return (
            "$KUBECONFIG names another cluster. To point Sailplane and kubectl at the project's control plane, run "
            f'`eval "$(sailplane env)"` in its folder. {how_to_stop}'
        )
    return (
        "Sailplane's commands in the project's folder now use its control plane, and so does kubectl after "
        f'`eval "$(sailplane env)"`. {how_to_stop}'
    )
