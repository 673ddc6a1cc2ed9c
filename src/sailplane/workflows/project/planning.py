"""What `plan` takes from a project: the objects that a cluster would hold once it has the project's current files."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sailplane.api.errors import Forbidden, KindNotServed
from sailplane.api.kinds import CONFIGURATION_REVISION, XRD
from sailplane.api.objects import GVK, Identity, Ref, annotations_of, dig, name_of
from sailplane.api.packages import PARENT_LABEL, SOURCE, active_among
from sailplane.errors import SailplaneError
from sailplane.formats.text import some_of
from sailplane.kube.client import Client
from sailplane.workflows.manifests import Manifest, of_kind
from sailplane.workflows.objects.tree import get_if_exists
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.plan.trust import HINT
from sailplane.workflows.project.file import FILE_NAMES, Project, find_project, load_project, project_file_in
from sailplane.workflows.project.functions import embedded_functions
from sailplane.workflows.project.installed import missing_packages, own_configurations
from sailplane.workflows.project.objects import api_objects
from sailplane.workflows.project.opening import open_project
from sailplane.workflows.project.running import inventory

Say = Callable[[str], None]

_SETUP_KINDS = ("ImageConfig", "ClusterRoleBinding")


def split_project(paths: Sequence[str]) -> tuple[Project | None, list[str]]:
    """The project that `paths` name by its folder or its file, and the other paths. No path means the project here."""
    if not paths:
        return find_project(Path()), []
    named = [each for each in paths if Path(each).name in FILE_NAMES or project_file_in(Path(each))]
    projects = {project.root.resolve(): project for project in map(load_project, map(Path, named))}
    if len(projects) > 1:
        raise SailplaneError(f"{some_of(named)} are several projects. Plan one at a time")
    return next(iter(projects.values()), None), [each for each in paths if each not in named]


async def project_needed_by(client: Client, manifests: Sequence[Manifest], say: Say) -> Project | None:
    """The project around the files, if they have XRs whose kind the cluster lacks and that project defines.

    Otherwise the plan is of the files alone, since that is what `apply` would send.
    """
    sources = [Path(each.document.source) for each in manifests[:1] if Path(each.document.source).is_file()]
    try:
        if not sources or not (project := find_project(sources[0].parent)):
            return None
        defined = _defined_by(api_objects(project, lambda _: None)) - _defined_by(manifests)
    except SailplaneError:
        return None  # The project's mistakes do not concern a plan of other files.
    for gvk in {each.gvk for each in manifests if (each.gvk.group, each.gvk.kind) in defined}:
        try:
            await client.resource(gvk)
        except KindNotServed:
            say(f"The cluster has no {gvk.kind}, so the project {project.name} is planned too.")
            return project
    say(f"Only these files are planned. For the project's APIs and functions too, add -f {project.root}")
    return None


def _defined_by(manifests: Sequence[Manifest]) -> set[tuple[str, str]]:
    specs = [each.obj.get("spec") for each in of_kind(manifests, XRD)]
    return {
        (str(dig(spec, "group")), str(dig(spec, names, "kind")))
        for spec in specs
        for names in ("names", "claimNames")
    }


async def with_project(
    client: Client, project: Project, files: Sequence[Manifest], settings: PlanSettings, say: Say
) -> tuple[list[Manifest], PlanSettings]:
    """The project's objects and the files'. Of an object that both have, the files' version counts."""
    registries = settings.functions.registries
    for each in () if settings.trusts_files else embedded_functions(project):
        if not (each.tarball or each.is_confined):
            raise SailplaneError(
                f"the function in {each.folder} would run on this machine unconfined. {HINT}"
            )
    async with open_project(project, say, registries, is_trusted=settings.trusts_files) as opened:
        apis, functions = opened.apis(), await opened.embedded()
        packages = [] if settings.delete else await missing_packages(client, opened.kinds)
    own = [*packages, *[await _over_installed(client, each) for each in functions], *apis]
    if not settings.delete:
        await _name_left_over(client, project, own, say)
    given = {Identity.of(Ref.of(each.obj)) for each in files}
    taken = {identity: each for each in own if (identity := Identity.of(Ref.of(each.obj))) not in given}
    return [*taken.values(), *files], replace(settings, project_objects=frozenset(taken))


async def _over_installed(client: Client, function: Manifest) -> Manifest:
    """An installed Function keeps its spec, so that the Configuration that depends on its digest stays content."""
    live = SOURCE in annotations_of(function.obj) and await get_if_exists(client, Ref.of(function.obj))
    return (
        replace(function, obj=function.obj | {"spec": {"package": live["spec"]["package"]}})
        if live
        else function
    )


async def _name_left_over(client: Client, project: Project, own: Sequence[Manifest], say: Say) -> None:
    # The record also has what `project run` sets up around a project, such as ImageConfigs. No plan has those.
    before = [ref for ref in await inventory.recorded(client, project) if ref.gvk.kind not in _SETUP_KINDS]
    with suppress(Forbidden):
        for configuration in await own_configurations(client, project):
            selector = f"{PARENT_LABEL}={name_of(configuration)}"
            active = active_among((await client.list(CONFIGURATION_REVISION, label_selector=selector)).items)
            before += [
                Ref(GVK.of(each), "", each["name"]) for each in dig(active, "status", "objectRefs") or ()
            ]
    if gone := inventory.left_over(before, [Ref.of(each.obj) for each in own]):
        say(
            f"warning: these have left the project, and their deletion is not planned: {some_of(map(str, gone), 10)}"
        )
