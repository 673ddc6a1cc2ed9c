"""Lays out the Go module of the models: a package for each version of an API group, with a file for each kind."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

from sailplane.api.objects import Obj
from sailplane.workflows.project.models import native
from sailplane.workflows.project.models.go.imports import TYPE_META
from sailplane.workflows.project.models.go.names import camel, exported, group_path
from sailplane.workflows.project.models.go.source import HEADER, Source
from sailplane.workflows.project.models.imports import Import, Place
from sailplane.workflows.project.models.kind import Kind
from sailplane.workflows.project.models.schemas import Schemas

_CRD_META = "io/k8s/meta/v1"
"""The package of the metadata of CRDs. Kubernetes' own kinds have a second copy."""
_PLACED = {
    native.META: "io/k8s/core/meta/v1",
    "io.k8s.apimachinery.pkg.api.resource": "io/k8s/resource/v1",
    "io.k8s.apimachinery.pkg.runtime": "io/k8s/runtime/v1",
    "io.k8s.apimachinery.pkg.util.intstr": "io/k8s/util/v1",
}
"""The packages of Kubernetes that are no API group."""
_ITEM: Obj = {"type": "object"}
"""Stands for the kind in the schema of its list."""


async def imported(schemas: Schemas, imports: Sequence[Import]) -> dict[str, str]:
    module = imports[0].root
    packages: dict[tuple[str, ...], tuple[Place, dict[str, Place]]] = {}
    for each in imports:
        if each.root != module:
            raise each.place.error(
                f"the models are imported as both {module} and {each.root}. Use one of the two"
            )
        packages.setdefault(each.path, (each.place, {}))[1].update(each.names)
    files: dict[str, str] = {}
    folders = {_CRD_META}
    for path, (place, names) in packages.items():
        if (folder := "/".join(path)) in _native_folders():
            folders.add(folder)
        else:
            kinds = await _kinds_named(schemas, path, place, names)
            is_plain = TYPE_META in imports[0].as_strings
            files |= _package_files(kinds, module, documented=False, has_plain_header=is_plain) or {
                f"{folder}/doc.go": f"{HEADER}\npackage {path[-1].replace('-', '_')}\n"
            }
    return dict(sorted((_module_files(module, folders, imports[0].as_strings) | files).items()))


def shared_files(module: str, *, with_kubernetes: bool) -> dict[str, str]:
    return _module_files(module, _native_folders() if with_kubernetes else [_CRD_META])


def group_files(kinds: Sequence[Kind], module: str) -> dict[str, str]:
    files: dict[str, str] = {}
    for version in dict.fromkeys(each.version for each in kinds):
        files |= _package_files([each for each in kinds if each.version == version], module, documented=True)
    return files


async def _kinds_named(
    schemas: Schemas, path: tuple[str, ...], place: Place, names: dict[str, Place]
) -> list[Kind]:
    """The kinds whose declarations the names may be. Any other name is left to the compiler to report."""
    if len(path) < 3 or not path[-1].isalnum():
        raise place.error(
            f"{'/'.join(path)} is not a package of the models. A package is an API group backwards and then a "
            "version, such as org/example/platform/v1alpha1"
        )
    version, (group, *_) = path[-1], await schemas.require_groups(path[:-1], group_path, place)

    async def candidates() -> dict[str, list[str]]:
        starts = {
            kind: (exported(kind).lower(), camel(".".join((*path, kind))).lower())
            for kind in await schemas.names(group)
        }
        return {name: [kind for kind in starts if name.lower().startswith(starts[kind])] for name in names}

    found = await candidates()
    if not all(found.values()) and await schemas.fetch_missing():
        found = await candidates()
    wanted = sorted({kind for each in found.values() for kind in each})
    kinds = [kind for name in wanted if (kind := (await schemas.versions(group, name)).get(version))]
    if names and not kinds:
        name, used_at = next(iter(names.items()))
        raise used_at.error(
            await schemas.why_missing([group], version, max(found[name], key=len, default=name))
        )
    return kinds


def _package_files(
    kinds: Sequence[Kind], module: str, *, documented: bool, has_plain_header: bool = False
) -> dict[str, str]:
    """A kind's own name is kept free of the types within other kinds, since the package has them all."""
    own = {exported(kind.name) for kind in kinds}
    taken, sources = set(own), {}
    elsewhere = _reference_from("", module, _CRD_META)
    for kind in kinds:
        name = exported(kind.name)
        taken.discard(name)

        def reference(schema: Obj, name: str = name) -> tuple[str, str]:
            return ("", name) if schema is _ITEM else elsewhere(schema)

        source = Source(taken, reference, documented)
        published = kind.as_published()
        if has_plain_header:
            published["properties"] |= {key: {"type": "string"} for key in ("apiVersion", "kind")}
        source.add(kind.definition, published)
        if f"{name}List" not in taken:
            source.add(f"{kind.definition}List", kind.list_schema(_ITEM))
        # With a dash or an underscore in it, a file's name could read as that of a test or of one platform's code.
        file = kind.name.lower().replace("-", "")
        sources["/".join((*group_path(kind.group), kind.version, f"{file}.go"))] = source
    return {path: source.text(path.split("/")[-2]) for path, source in sources.items()}


@cache
def _folder_of(package: str) -> str:
    """The folder of one of Kubernetes' packages, or "" if it has none."""
    if package in _PLACED:
        return _PLACED[package]
    identities = filter(None, map(native.identity, native.packages()[package]))
    group, _, version = next(identities, {"apiVersion": ""})["apiVersion"].rpartition("/")
    if group == "resource.k8s.io":
        return f"io/k8s/api/resource/{version}"
    full = group if "." in group else f"{group or 'core'}.k8s.io"
    return version and "/".join((*group_path(full), version))


@cache
def _native_folders() -> dict[str, str]:
    return {_CRD_META: native.META} | {
        folder: each for each in native.packages() if (folder := _folder_of(each))
    }


def _reference_from(package: str, module: str, meta_folder: str) -> Callable[[Obj], tuple[str, str]]:
    def reference(schema: Obj) -> tuple[str, str]:
        if not (target := native.target_of(schema)):
            return "", ""
        name, its_package = exported(native.short_name(target)), native.package_of(target)
        if its_package == package:
            return "", name
        folder = meta_folder if its_package == native.META else _folder_of(its_package)
        alias = "".join(folder.split("/")[2:])
        return f'{alias} "{module}/{folder}"', f"{alias}.{name}"

    return reference


def _module_files(module: str, folders: Iterable[str], as_strings: Sequence[str] = ()) -> dict[str, str]:
    """The module's go.mod, and those of Kubernetes' packages with all that they import."""
    files, waiting, done = {"go.mod": f"module {module}\n\ngo 1.21\n"}, list(folders), set()
    while waiting:
        if (folder := waiting.pop()) in done:
            continue
        done.add(folder)
        package = _native_folders()[folder]
        source = Source(set(), _reference_from(package, module, _PLACED[native.META]), documented=False)
        for name in native.packages()[package]:
            schema = native.published(name, is_fixed=folder != _CRD_META)
            source.add(name, {"type": "string"} if native.short_name(name) in as_strings else schema)
            others = {native.package_of(each) for each in native.references(schema)} - {package}
            waiting += map(_folder_of, others)
        *_, group, version = folder.split("/")
        # The file has upstream's name, so that it takes the place of upstream's in a project that has both.
        files[f"{folder}/{'intstr' if group == 'util' else group}.go"] = source.text(version)
    return files
