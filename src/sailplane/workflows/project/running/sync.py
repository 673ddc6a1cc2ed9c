"""Brings a control plane in step with a project's folder."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sailplane.api.kinds import XRD
from sailplane.api.objects import NAMESPACE, Identity, Obj, Ref, annotations_of, name_of, namespace_of
from sailplane.api.packages import SOURCE
from sailplane.api.roles import cluster_role_binding
from sailplane.builtin.functions.embedded import bundles
from sailplane.kube.client import Client
from sailplane.local.launch import CONTROLLER, Options
from sailplane.local.state import Folder
from sailplane.oci.settings import RegistrySettings
from sailplane.workflows.manifests import Manifest, read_manifests
from sailplane.workflows.mirrors import Mirrors
from sailplane.workflows.objects.apply import apply, ref_for
from sailplane.workflows.objects.wait import Deadline, Display, until_ready
from sailplane.workflows.project.file import Project, load_project
from sailplane.workflows.project.installed import missing_packages, require_not_packaged
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.objects import implied
from sailplane.workflows.project.opening import open_project
from sailplane.workflows.project.running import inventory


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
    first: list[Manifest]
    functions: list[Manifest]
    apis: list[Manifest]
    extra: list[Manifest]


@asynccontextmanager
async def reading(settings: RunSettings, display: Display) -> AsyncIterator[Contents]:
    project, say = load_project(settings.file), display.say
    given, extra = (
        read_manifests(paths, say) if paths else []
        for paths in (settings.init_resources, settings.extra_resources)
    )
    first = [
        *project.image_configs,
        *Mirrors().image_configs,
        *([_admin()] if settings.cluster_admin else []),
    ]
    async with open_project(project, say, settings.registries) as opened:
        apis, functions = opened.apis(), await opened.embedded()
        yield Contents(
            opened.kinds, [*(implied(project, each) for each in first), *given], functions, apis, extra
        )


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

    async def sync(self, contents: Contents) -> None:
        """Apply what has changed since the last call, and remove what has left the project."""
        client, project = self._client, contents.kinds.project
        own = [Ref.of(each.obj) for each in (*contents.functions, *contents.apis)]
        await require_not_packaged(client, project)
        before = await inventory.recorded(client, project)
        gone = inventory.left_over(before, own)
        await inventory.record(client, project, [*own, *gone])
        await self._send(await self._with_namespaces(contents.first, project))
        packages = await missing_packages(client, contents.kinds)
        self._forget([Ref.of(each.obj) for each in packages])
        definitions = [each for each in contents.apis if str(each.gvk) == str(XRD)]
        # A Composition goes last, so that no XR runs it before its functions and its XRD's new fields are there.
        await self._until_ready(await self._send([*packages, *contents.functions, *definitions]))
        digests = filter(None, (annotations_of(each.obj).get(SOURCE) for each in contents.functions))
        bundles.pin(self._folder.path, project.repository, digests, self._settings.registries)
        await self._send([each for each in contents.apis if each not in definitions])
        await self._send(await self._with_namespaces(contents.extra, project))
        if gone:
            self._forget(gone)
            await inventory.record(
                client, project, [*own, *await inventory.remove(client, gone, self._display)]
            )

    async def until_extra_ready(self, contents: Contents) -> None:
        client = self._client
        await self._until_ready([ref_for(m, await client.resource(m.gvk), "default") for m in contents.extra])

    async def _send(self, manifests: Sequence[Manifest]) -> list[Ref]:
        changed = [each for each in manifests if self._sent.get(Identity.of(Ref.of(each.obj))) != each.obj]
        # If the apply fails halfway, it is not known which of them the control plane has.
        self._forget([Ref.of(each.obj) for each in changed])
        refs = await apply(self._client, changed, "default", self._settings.timeout, False, self._display)
        self._sent |= {Identity.of(Ref.of(each.obj)): each.obj for each in changed}
        return refs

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
