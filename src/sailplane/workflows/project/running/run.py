"""`sailplane project run`, once or for as long as it watches."""

import asyncio
from pathlib import Path

from sailplane.api.objects import Obj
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


class _Watcher:
    def __init__(
        self, project: Project, plane: ProjectPlane, client: Client, settings: RunSettings, display: Display
    ) -> None:
        self._paths = [project.root, *map(Path, (*settings.init_resources, *settings.extra_resources))]
        self._ignored = [project.folder("schemas"), project.folder("tests")]
        self._plane = plane
        self._client = client
        self._settings = settings
        self._display = display
        self._synchronizer = Synchronizer(client, plane.folder, settings, display)
        self._apis: list[Obj] = []

    async def follow_files(self) -> None:
        """A save ends the sync that is under way, since it may mend the very thing that the sync waits for."""
        seen = changes.snapshot(self._paths, self._ignored)
        while True:
            syncing = asyncio.create_task(self._sync())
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

    async def _sync(self) -> None:
        try:
            async with reading(self._settings, self._display) as contents:
                self._apis = [each.obj for each in contents.apis]
                await self._synchronizer.sync(contents)
        except SailplaneError as error:
            self._display.say(f"error: {error}")
        else:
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
    return (
        "Sailplane's commands in the project's folder now use its control plane, and so does kubectl after "
        '`eval "$(sailplane env)"`. `sailplane project stop` stops it.'
    )
