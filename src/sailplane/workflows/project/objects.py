"""A project as the objects that a control plane would hold."""

import difflib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from sailplane.api.kinds import FUNCTION
from sailplane.api.objects import Obj
from sailplane.api.packages import PACKAGE_KINDS, SOURCE
from sailplane.formats.images import dns_label, parse_image
from sailplane.formats.yaml import Document
from sailplane.formats.yaml.documents import Place
from sailplane.workflows.manifests import Location, Manifest, files_under, read_objects
from sailplane.workflows.project.file import Project
from sailplane.workflows.project.functions import EmbeddedFunction
from sailplane.workflows.project.spec import Xpkg

_PACKAGED_GROUPS = ("apiextensions.crossplane.io", "ops.crossplane.io")
_PACKAGED_KINDS = {"CompositeResourceDefinition", "Composition", "ManagedResourceActivationPolicy"}
_PACKAGED_KINDS |= {"Operation", "CronOperation", "WatchOperation"}


def manifests_in(project: Project, part: str, say: Callable[[str], None]) -> list[Manifest]:
    """Every object in one of the project's folders, such as `examples`."""
    folder = project.folder(part)
    files = list(_files(project, folder, frozenset())) if folder.is_dir() else []
    return [manifest for file in files for manifest in read_objects(str(file), say)]


def _files(project: Project, folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    if (real := project.inside(folder)) in above:
        return
    for file in files_under(folder):
        project.inside(file)
        yield file
    for parent, names, _ in os.walk(folder):
        names[:] = sorted(name for name in names if not name.startswith("."))
        for link in (Path(parent, name) for name in names if Path(parent, name).is_symlink()):
            yield from _files(project, link, above | {real})


def api_objects(project: Project, say: Callable[[str], None]) -> list[Manifest]:
    """What the project's Configuration holds: its XRDs, Compositions, activation policies and Operations."""
    found = [each for part in ("apis", "operations") for each in manifests_in(project, part, say)]
    # Other objects are passed over. With a misspelt group, an API would drop out of the package and the cluster.
    for each in found:
        is_astray = each.gvk.kind in _PACKAGED_KINDS and each.gvk.group not in _PACKAGED_GROUPS
        if is_astray and (close := difflib.get_close_matches(each.gvk.group, _PACKAGED_GROUPS, 1, 0.7)):
            raise each.error(
                f"there is no such kind in {each.gvk.group}. Did you mean {close[0]}?", "apiVersion"
            )
    # One folder may lie within the other.
    distinct = {(each.where(), each.at): each for each in found}
    return [each for each in distinct.values() if each.gvk.group in _PACKAGED_GROUPS]


def dependency_objects(project: Project) -> list[Manifest]:
    """The packages that the project needs at run time. Only a built-in one's tag is sure to exist."""
    return [implied(project, package_object(package), each.at) for each, package in project.runtime_packages]


def package_object(package: Xpkg, resolved: str = "") -> Obj:
    """`resolved` is the image to install, if the package's range has been resolved."""
    from sailplane.packages.dependencies.versions import builtin_tag, pinned

    image, constraints = parse_image(package.package), [package.version]
    return {
        "apiVersion": PACKAGE_KINDS[package.kind].api_version,
        "kind": package.kind,
        "metadata": {"name": dns_label(image.repository)},
        "spec": {"package": resolved or str(image.at(pinned(constraints) or builtin_tag(constraints)))},
    }


def function_object(project: Project, function: EmbeddedFunction, digest: str) -> Manifest:
    """The Function that runs the bundle `digest`."""
    obj = function_of(function.object_name, f"{function.repository}:source")
    obj["metadata"]["annotations"] = {SOURCE: digest}
    return implied(project, obj, ("spec", "repository"))


def function_of(name: str, image: str) -> Obj:
    header = {"apiVersion": FUNCTION.api_version, "kind": FUNCTION.kind}
    return header | {"metadata": {"name": name}, "spec": {"package": image}}


def implied(project: Project, obj: Obj, at: Location = ()) -> Manifest:
    """An object that no file spells out. Its errors point to the line of the project's file that implies it."""
    document = project.manifest.document
    return Manifest(obj, Document(obj, document.source, Place(document.line_of(at), {})))
