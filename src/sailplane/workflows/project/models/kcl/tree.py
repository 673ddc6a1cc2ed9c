"""Lays out the KCL package `models`.

KCL compiles every file of an imported package on every run. So a function gets only the kinds that it names.
"""

from collections.abc import Sequence

from sailplane.formats.text import did_you_mean
from sailplane.workflows.project.models import native
from sailplane.workflows.project.models.imports import VERSION, Import
from sailplane.workflows.project.models.kcl.crds import META_FILES, META_PATH, KindModule, prefix_of
from sailplane.workflows.project.models.kcl.definitions import definition_files, folder_of
from sailplane.workflows.project.models.kcl.names import group_path, module_name
from sailplane.workflows.project.models.kcl.syntax import HEADER
from sailplane.workflows.project.models.kind import Kind
from sailplane.workflows.project.models.schemas import Schemas

_SHARED = {"kcl.mod": '[package]\nname = "models"\nedition = "v0.11.2"\nversion = "0.0.1"\n'} | META_FILES


async def imported(schemas: Schemas, imports: Sequence[Import]) -> dict[str, str]:
    files = dict(_SHARED)
    modules: dict[str, KindModule] = {}
    for each in imports:
        if each.path[: len(META_PATH)] == META_PATH:
            continue
        if native.is_native(each.path):
            files |= _native_files(each)
        else:
            files |= await _crd_files(schemas, each, modules)
    return dict(sorted(files.items()))


def shared_files(*, with_kubernetes: bool) -> dict[str, str]:
    names = (name for package in native.packages().values() for name in package)
    return _SHARED | (definition_files(names) if with_kubernetes else {})


def group_files(kinds: Sequence[Kind]) -> dict[str, str]:
    return {_path_of(kind): KindModule(kind, documented=True).text for kind in kinds}


def _path_of(kind: Kind) -> str:
    return "/".join((*group_path(kind.group), kind.version, f"{module_name(kind.name)}.k"))


def _placeholder(path: Sequence[str]) -> dict[str, str]:
    """A package that is imported must have a file, even if the source takes nothing from it."""
    return {"/".join((*path, "unused_.k")): HEADER}


def _native_files(wanted: Import) -> dict[str, str]:
    packages = {folder_of(package): names for package, names in native.packages().items()}
    path, used = wanted.path, dict(wanted.names)
    if "/".join(path[:-1]) in packages and path[-1][:1].isupper():
        path, used = path[:-1], {path[-1]: wanted.place}
    if (names := packages.get("/".join(path))) is None:
        spelling = did_you_mean(".".join(path), (each.replace("/", ".") for each in packages))
        raise wanted.place.error(f"Kubernetes has no package {'.'.join(path)}.{spelling}")
    known = {native.short_name(name): name for name in names}
    for name, place in used.items():
        if name not in known:
            raise place.error(f"{'.'.join(path)} has no model {name}.{did_you_mean(name, known)}")
    return definition_files(known[name] for name in used) or _placeholder(path)


async def _crd_files(schemas: Schemas, wanted: Import, modules: dict[str, KindModule]) -> dict[str, str]:
    """`modules` has what earlier imports have generated, by path."""
    path, file = wanted.path, ""
    if len(path) > 2 and VERSION.fullmatch(path[-2]) and not VERSION.fullmatch(path[-1]):
        path, file = path[:-1], path[-1]
    if len(path) < 3 or not path[-1].startswith("v"):
        raise wanted.place.error(
            f"{'.'.join(('models', *wanted.path))} is not a package of the models. A package is an API group "
            "backwards and then a version, such as models.org.example.platform.v1alpha1"
        )
    version = path[-1]
    groups = await schemas.require_groups(path[:-1], group_path, wanted.place)

    async def defining(name: str) -> str:
        """The path of the file that has this name, or that defines a schema of it. It is "" if there is none."""
        for group in groups:
            for candidate in await schemas.names(group):
                prefix = prefix_of(group, version, candidate).lower()
                if module_name(candidate) != name.lower().replace("_", "") and not name.lower().startswith(
                    prefix
                ):
                    continue
                if kind := (await schemas.versions(group, candidate)).get(version):
                    if (at := _path_of(kind)) not in modules:
                        modules[at] = KindModule(kind, documented=False)
                    if name == file or name in modules[at].schemas:
                        return at
        return ""

    files = {}
    for name, place in ({file: wanted.place} if file else wanted.names).items():
        if not (at := await defining(name) or (await schemas.fetch_missing() and await defining(name))):
            raise place.error(await schemas.why_missing(groups, version, name))
        files[at] = modules[at].text
    return files or _placeholder(path)
