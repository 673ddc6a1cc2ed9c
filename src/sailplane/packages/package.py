"""The controller of Providers and Functions."""

from sailplane.api.conditions import Condition
from sailplane.api.failures import Conflict, Forbidden, Invalid
from sailplane.api.objects import (
    Key,
    Obj,
    annotations_of,
    dig,
    finalizers_of,
    is_deleting,
    is_paused,
    name_of,
)
from sailplane.api.writes import Patch
from sailplane.builtin.installed import ENDPOINT
from sailplane.engine.contract import DONE, FAILED, Result, Turn
from sailplane.errors import SailplaneError
from sailplane.formats.images import parse_image
from sailplane.packages import status
from sailplane.packages.crds import Installer
from sailplane.packages.removal import plan_removal
from sailplane.packages.revisions import plan_revisions, revision_name
from sailplane.packages.types import (
    FUNCTIONS,
    MANAGER,
    PARENT_LABEL,
    PROVIDER_FINALIZER,
    PackageType,
    builtin_of,
    image_of,
    parent_name,
)

_MAX_LABEL = 63


async def reconcile_package(type_: PackageType, installer: Installer, key: Key, turn: Turn) -> Result:
    package = await turn.get(type_.gvk, key.name)
    if package is None:
        return DONE
    if is_paused(package):
        await status.report_paused(turn, package)
        return DONE
    if not is_deleting(package):
        return await _install(type_, package, turn)
    if PROVIDER_FINALIZER in finalizers_of(package):
        await _remove(type_, installer, package, turn)
    return DONE


def refusal(type_: PackageType, package: Obj) -> list[Condition]:
    """Why the package cannot be installed. A revision that is active already stays so."""
    image = image_of(package)
    try:
        parse_image(image)
    except SailplaneError as error:
        return status.not_installed("InvalidPackage", f"spec.package: {error}")
    if dig(package, "spec", "revisionActivationPolicy") not in (None, "Automatic", "Manual"):
        return status.not_installed(
            "InvalidPackage", "spec.revisionActivationPolicy must be Automatic or Manual."
        )
    if len(name_of(package)) > _MAX_LABEL:
        message = f"metadata.name labels the revisions, so it must have at most {_MAX_LABEL} characters."
        return status.not_installed("InvalidPackage", message)
    if annotations_of(package).get("sailplane.dev/runtime") == "image":
        message = (
            "Running a package's image is not supported yet. Remove the annotation sailplane.dev/runtime."
        )
        return status.not_installed("NotSupportedYet", message)
    if type_ is FUNCTIONS and annotations_of(package).get(ENDPOINT):
        return []
    if not type_.is_builtin(image):
        message = f"{image} is not a built-in {type_.gvk.kind}, and pulling packages is not supported yet."
        return status.not_installed("NotSupportedYet", message)
    return []


async def _install(type_: PackageType, package: Obj, turn: Turn) -> Result:
    if refused := refusal(type_, package):
        await status.report(turn, package, refused)
        return DONE
    if type_.has_resources and PROVIDER_FINALIZER not in finalizers_of(package):
        package = await _set_finalizers(turn, package, [*finalizers_of(package), PROVIDER_FINALIZER])
    try:
        current = await _keep_revisions(type_, package, turn)
    except (Forbidden, Invalid, _NameTaken) as error:
        await status.report(turn, package, status.not_installed("UnpackingPackage", str(error)))
        return FAILED
    image = image_of(package)
    fields = {"currentRevision": name_of(current), "currentIdentifier": image, "resolvedPackage": image}
    await status.report(
        turn, package, [*status.package_conditions(current), *status.unsupported_fields(package)], fields
    )
    return DONE


class _NameTaken(SailplaneError):
    pass


async def _keep_revisions(type_: PackageType, package: Obj, turn: Turn) -> Obj:
    name = revision_name(package)
    current = await turn.get(type_.revision, name)
    if current and parent_name(current) != name_of(package):
        raise _NameTaken(f"The revision {name} belongs to another package. Give this one a different name.")
    revisions = await turn.select(type_.revision, {PARENT_LABEL: name_of(package)})
    for write in plan_revisions(type_, package, revisions):
        written = await turn.perform(write)
        if name_of(write.obj) == name:
            current = written
    if current is None:
        raise Conflict(f"the revision {name} changed while it was read")
    return current


async def _remove(type_: PackageType, installer: Installer, provider: Obj, turn: Turn) -> None:
    # The lock keeps a revision from adding CRDs behind this look at them.
    async with installer.lock(builtin_of(provider)):
        removal = await plan_removal(provider, turn)
        await installer.perform(turn, removal.writes)
        if removal.writes:
            removal = await plan_removal(provider, turn)
    if not removal.waiting:
        await _set_finalizers(turn, provider, [f for f in finalizers_of(provider) if f != PROVIDER_FINALIZER])
        return
    await status.report(turn, provider, [Condition(status.INSTALLED, False, "Deleting", removal.waiting)])
    if not refusal(type_, provider):
        # Only an active revision keeps the controllers running that clean those resources up.
        await _keep_revisions(type_, provider, turn)


async def _set_finalizers(turn: Turn, package: Obj, finalizers: list[str]) -> Obj:
    return await turn.perform(Patch(package, {"metadata": {"finalizers": finalizers}}, MANAGER))
