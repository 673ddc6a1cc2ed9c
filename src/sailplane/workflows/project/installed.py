"""Compares a project with the packages that a cluster has."""

from collections.abc import Sequence

from sailplane.api.kinds import CONFIGURATION
from sailplane.api.objects import Obj, Ref, name_of
from sailplane.api.packages import PACKAGE_KINDS, image_of
from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.formats.versions import release_of
from sailplane.kube.client import Client
from sailplane.packages.dependencies import versions
from sailplane.packages.types import FUNCTIONS, PROVIDERS, identity_of
from sailplane.workflows.manifests import Manifest
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.kinds import ProjectKinds
from sailplane.workflows.project.objects import implied, package_object
from sailplane.workflows.project.spec import Xpkg


async def missing_packages(client: Client, kinds: ProjectKinds) -> list[Manifest]:
    """The dependencies that the cluster lacks, or has in a version that does not fit."""
    installed = await _packages_by_kind(client)
    missing = []
    for dependency, wanted in kinds.project.runtime_packages:
        present = same_packages(wanted, installed[wanted.kind])
        if not any(fits(wanted, image_of(each)) for each in present):
            obj = package_object(wanted, await kinds.image_of(dependency))
            obj["metadata"]["name"] = name_of(present[0] if present else obj)
            missing.append(implied(kinds.project, obj, dependency.at))
    return missing


async def installed_dependencies(client: Client, project: Project) -> list[Ref]:
    installed = await _packages_by_kind(client)
    return [
        Ref.of(each)
        for _, package in project.runtime_packages
        for each in same_packages(package, installed[package.kind])[:1]
    ]


async def _packages_by_kind(client: Client) -> dict[str, list[Obj]]:
    return {kind: (await client.list(gvk)).items for kind, gvk in PACKAGE_KINDS.items()}


def same_packages(wanted: Xpkg, installed: Sequence[Obj]) -> list[Obj]:
    """Pipelines call a Function by its name, so only that name counts for one."""
    if wanted.kind == FUNCTIONS.gvk.kind:
        return [each for each in installed if name_of(each) == name_of(package_object(wanted))]
    return [each for each in installed if identity_of(image_of(each)) == identity_of(wanted.package)]


def fits(wanted: Xpkg, image: str) -> bool:
    """A built-in provider serves every version, and so does a built-in function whose tag names none."""
    if identity_of(image) != identity_of(wanted.package):
        return False
    parsed = parse_image(image)
    if PROVIDERS.is_builtin(image) or (FUNCTIONS.is_builtin(image) and not release_of(parsed.tag)):
        return True
    return wanted.version in (parsed.tag, parsed.digest) or versions.allows(wanted.version, parsed.tag)


async def own_configurations(client: Client, project: Project) -> list[Obj]:
    """The Configurations by which the project's built package is installed."""
    own = identity_of(project.repository)
    return [each for each in (await client.list(CONFIGURATION)).items if identity_of(image_of(each)) == own]


async def require_not_packaged(client: Client, project: Project) -> None:
    for configuration in await own_configurations(client, project):
        raise SailplaneError(
            f"this control plane has the project's package, as the {Ref.of(configuration)}, which would undo "
            "every edit. Run the project on a control plane of its own"
        )
