"""Brings a control plane in step with a project's folder."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from sailplane.api.errors import KindNotServed
from sailplane.api.kinds import COMPOSITION, FUNCTION, OPERATION, XRD
from sailplane.api.objects import (
    NAMESPACE,
    Identity,
    Obj,
    Ref,
    annotations_of,
    name_of,
    namespace_of,
)
from sailplane.api.packages import SOURCE
from sailplane.api.roles import cluster_role_binding
from sailplane.builtin.functions.embedded import bundles
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.local.launch import CONTROLLER, Options
from sailplane.local.state import Folder
from sailplane.oci.settings import RegistrySettings
from sailplane.sandbox.pool import Sandbox
from sailplane.workflows.manifests import Manifest, of_kind, read_manifests
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.objects.apply import apply, ref_for
from sailplane.workflows.objects.tree import get_if_exists
from sailplane.workflows.objects.wait import Deadline, Display, until_ready
from sailplane.workflows.project.file import Project, load_project
from sailplane.workflows.project.installed import (
    installed_dependencies,
    missing_packages,
    require_not_packaged,
)
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.objects import implied
from sailplane.workflows.project.opening import open_project
from sailplane.workflows.project.running import inventory, pausing
from sailplane.workflows.project.running.comparing import is_applied
from sailplane.workflows.validate.projects import source_errors


@dataclass(frozen=True, slots=True, kw_only=True)
class RunSettings:
    file: Path
    init_resources: Sequence[str] = ()
    extra_resources: Sequence[str] = ()
    cluster_admin: bool = False
    timeout: float
    registries: RegistrySettings = field(default_factory=RegistrySettings)


@dataclass(frozen=True, slots=True)
class Contents:
    """All that the files say. It is read whole before anything is sent, so that a mistake changes nothing."""

    kinds: ProjectKinds
    setup: list[Manifest]
    """The ImageConfigs and the controller's rights."""
    init: list[Manifest]
    functions: list[Manifest]
    apis: list[Manifest]
    extra: list[Manifest]


@asynccontextmanager
async def reading(
    settings: RunSettings, display: Display, sandbox: Sandbox | None = None
) -> AsyncIterator[Contents]:
    project, say = load_project(settings.file), display.say
    init, extra = (
        read_manifests(paths, say) if paths else []
        for paths in (settings.init_resources, settings.extra_resources)
    )
    setup = [
        *project.image_configs,
        *Mirrors().image_configs,
        *([_admin()] if settings.cluster_admin else []),
    ]
    async with open_project(project, say, settings.registries) as opened:
        given = [name_of(each.obj) for each in of_kind([*init, *extra], FUNCTION)]
        if errors := await source_errors(opened, sandbox, given):
            raise SailplaneError("\nerror: ".join(errors))
        apis, functions = opened.apis(), await opened.embedded()
        yield Contents(opened.kinds, [implied(project, each) for each in setup], init, functions, apis, extra)


def _admin() -> Obj:
    account = {"kind": "ServiceAccount", "name": CONTROLLER, "namespace": Options().namespace}
    binding = cluster_role_binding("cluster-admin", {}, [account])
    return binding | {"metadata": {"name": "sailplane-project-cluster-admin"}}


class Synchronizer:
    def __init__(self, client: Client, folder: Folder, settings: RunSettings, display: Display) -> None:
        self._client = client
        self._folder = folder
        self._settings = settings
        self._display = display
        self._sent: dict[Identity, Obj] = {}
        self._has_paused = False

    async def sync(self, contents: Contents) -> None:
        """Apply what has changed since the last call, and remove what has left the project."""
        client, project = self._client, contents.kinds.project
        own = [Ref.of(each.obj) for each in (*contents.setup, *contents.functions, *contents.apis)]
        await require_not_packaged(client, project)
        gone = inventory.left_over(await inventory.recorded(client, project), own)
        await inventory.record(client, project, own, gone)
        await self._send(await self._with_namespaces([*contents.setup, *contents.init], project))
        packages = await missing_packages(client, contents.kinds)
        self._forget([Ref.of(each.obj) for each in packages])
        try:
            await self._replace(contents, packages, [*own, *gone])
        except SailplaneError as error:
            if not self._has_paused:
                raise
            note = "XRs that would see only a part of the edit stay paused until a run succeeds."
            raise SailplaneError(f"{error}\n{note}") from error
        # An Operation runs once, so it must find everything else in place.
        await self._send([*contents.extra, *of_kind(contents.apis, OPERATION)])
        if gone:
            self._forget(gone)
            staying = await inventory.remove(client, gone, self._display)
            await inventory.record(client, project, own, staying)

    async def _replace(self, contents: Contents, packages: list[Manifest], owned: list[Ref]) -> None:
        """Apply all that an XR's pipeline depends on, so that each XR sees none of the edit or the whole of it."""
        client, project = self._client, contents.kinds.project
        deadline = Deadline.starting_now(self._settings.timeout)
        operations = of_kind(contents.apis, OPERATION)
        apis = [each for each in contents.apis if each not in operations]
        edits = [*packages, *await self._edited([*contents.functions, *apis])]
        if edits and len(edits) + len(self._unsent(contents.extra)) > 1:
            self._has_paused |= await pausing.pause(client, owned, deadline)
        definitions = [*packages, *contents.functions, *of_kind(apis, XRD)]
        await self._send(definitions)
        # An earlier sync may have sent one that never became Ready, so all are awaited.
        dependencies = await installed_dependencies(client, project)
        await self._until_ready([*dependencies, *(Ref.of(m.obj) for m in definitions if m not in packages)])
        digests = filter(None, (annotations_of(each.obj).get(SOURCE) for each in contents.functions))
        bundles.pin(self._folder.path, project.repository, digests, self._settings.registries)
        await self._send([each for each in apis if each not in definitions])
        await pausing.until_revised(client, [Ref.of(m.obj) for m in of_kind(apis, COMPOSITION)], deadline)
        # The other kinds may come from something that an XR composes, so a paused XR must not wait for them.
        served = await self._served(await self._with_namespaces(contents.extra, project))
        try:
            await self._send(list(served.values()))
        except SailplaneError:
            outdated = [ref for ref, each in served.items() if not await self._has(ref, each.obj)]
            await pausing.resume(client, owned, deadline, set(map(Identity.of, outdated)))
            raise
        await pausing.resume(client, owned, deadline)
        self._has_paused = False

    async def _edited(self, manifests: Sequence[Manifest]) -> list[Manifest]:
        """Those that the control plane does not have. Someone else may have changed or deleted what was sent."""
        live: dict[Ref, Obj] = {}
        for gvk in {each.gvk for each in manifests}:
            with suppress(KindNotServed):
                live |= {Ref.of(each): each for each in (await self._client.list(gvk)).items}
        edited = [
            each
            for each in manifests
            if not is_applied(each.obj, live.get(Ref.of(each.obj)))
            or self._sent.get(Identity.of(Ref.of(each.obj)), each.obj) != each.obj
        ]
        self._forget([Ref.of(each.obj) for each in edited])
        return edited

    async def _served(self, manifests: Sequence[Manifest]) -> dict[Ref, Manifest]:
        served = {}
        for each in manifests:
            with suppress(KindNotServed):
                served[ref_for(each, await self._client.resource(each.gvk), "default")] = each
        return served

    async def _has(self, ref: Ref, obj: Obj) -> bool:
        return is_applied(obj, await get_if_exists(self._client, ref))

    async def until_extra_ready(self, contents: Contents) -> None:
        client = self._client
        await self._until_ready([ref_for(m, await client.resource(m.gvk), "default") for m in contents.extra])

    async def _send(self, manifests: Sequence[Manifest]) -> list[Ref]:
        changed = self._unsent(manifests)
        # If the apply fails halfway, it is not known which of them the control plane has.
        self._forget([Ref.of(each.obj) for each in changed])
        refs = await apply(self._client, changed, "default", self._settings.timeout, False, self._display)
        self._sent |= {Identity.of(Ref.of(each.obj)): each.obj for each in changed}
        return refs

    def _unsent(self, manifests: Sequence[Manifest]) -> list[Manifest]:
        return [each for each in manifests if self._sent.get(Identity.of(Ref.of(each.obj))) != each.obj]

    def _forget(self, refs: Sequence[Ref]) -> None:
        for ref in refs:
            self._sent.pop(Identity.of(ref), None)

    async def _until_ready(self, refs: Sequence[Ref]) -> None:
        if refs:
            await until_ready(
                self._client, refs, Deadline.starting_now(self._settings.timeout), self._display
            )

    async def _with_namespaces(self, manifests: list[Manifest], project: Project) -> list[Manifest]:
        """Examples name namespaces that a real cluster would have already."""
        if not (named := {namespace_of(each.obj) for each in manifests} - {""}):
            return manifests
        given = [each.obj for each in manifests if each.gvk == NAMESPACE]
        present = set(map(name_of, [*given, *(await self._client.list(NAMESPACE)).items]))
        header = {"apiVersion": NAMESPACE.api_version, "kind": NAMESPACE.kind}
        missing = [header | {"metadata": {"name": name}} for name in sorted(named - present)]
        self._forget([Ref.of(each) for each in missing])
        return [*(implied(project, each) for each in missing), *manifests]
