"""Lays out the Python package of the models: a module for each version of a kind."""

from collections.abc import Callable, Iterable, Sequence

from sailplane.api.objects import Obj
from sailplane.workflows.project.models import native
from sailplane.workflows.project.models.imports import VERSION, Import
from sailplane.workflows.project.models.keywords import required_of
from sailplane.workflows.project.models.kind import Kind
from sailplane.workflows.project.models.python.classes import Classes
from sailplane.workflows.project.models.python.classes import imported as marker_of
from sailplane.workflows.project.models.python.layout import CORE_META, definitions_at, module_path
from sailplane.workflows.project.models.python.module import BASE_MODULE, BASE_TEXT, HEADER, Module
from sailplane.workflows.project.models.python.names import class_name, group_path, kind_path
from sailplane.workflows.project.models.schemas import Schemas
from sailplane.workflows.schemas.kubernetes import definitions

_Path = tuple[str, ...]
_ITEM: Obj = {"type": "object"}
"""Stands for the kind in the schema of its list."""


async def imported(schemas: Schemas, imports: Sequence[Import]) -> dict[str, str]:
    modules: dict[_Path, str] = {}
    wanted, packages = list(native.METADATA), []
    for each in imports:
        if native.is_native(each.path):
            if (names := definitions_at(each.path)) is None:
                raise each.place.error(f"Kubernetes has no module {'.'.join(each.path)}")
            # A module exists even if the source mentions none of its types.
            wanted += [name for name in names if native.short_name(name) in each.names] or names[:1]
        elif ends := [index for index, step in enumerate(each.path) if VERSION.fullmatch(step)]:
            if (path := each.path[: ends[-1] + 1]) not in modules:
                kind = await _kind_at(schemas, path, each)
                module = kind_module(kind, is_older=schemas.is_upbound, documented=False)
                modules[path] = module.text + module.synonyms(each.names)
        else:
            packages.append((*each.path, "__init__"))
    modules |= _native_modules(wanted, is_older=schemas.is_upbound)
    return _files(dict.fromkeys(packages, "") | modules)


def shared_files(*, is_upbound: bool, with_kubernetes: bool) -> dict[str, str]:
    names = definitions() if with_kubernetes else native.packages()[native.META]
    return _files(_native_modules(names, is_older=is_upbound))


def group_files(kinds: Sequence[Kind], *, is_upbound: bool) -> dict[str, str]:
    return _files(
        {_path_of(each): kind_module(each, is_older=is_upbound, documented=True).text for each in kinds}
    )


def _files(modules: dict[_Path, str]) -> dict[str, str]:
    packages = {(*path[:end], "__init__"): "" for path in modules for end in range(len(path))}
    return {f"{'/'.join(path)}.py": text for path, text in sorted((packages | modules).items())}


def _path_of(kind: Kind) -> _Path:
    return (*kind_path(kind.group, kind.name), kind.version)


async def _kind_at(schemas: Schemas, path: _Path, wanted: Import) -> Kind:
    folder, version = path[:-1], path[-1]
    groups = await schemas.groups_at(group_path, folder[:-1], folder)
    groups = groups or await schemas.require_groups(folder[:-1], group_path, wanted.place)

    async def find() -> Kind | None:
        for group in await schemas.groups_at(group_path, folder[:-1], folder):
            for name in await schemas.names(group):
                if kind_path(group, name) == folder and (
                    kind := (await schemas.versions(group, name)).get(version)
                ):
                    return kind
        return None

    if kind := await find() or (await find() if await schemas.fetch_missing() else None):
        return kind
    raise wanted.place.error(await schemas.why_missing(groups, version, folder[-1]))


def _reference_from(module: _Path) -> Callable[[Obj], str]:
    def reference(schema: Obj) -> str:
        if not (name := native.target_of(schema)):
            return ""
        *package, last = target = module_path(native.package_of(name))
        if target == module:
            return native.short_name(name)
        origin = "." * len(module) + ".".join(package)
        return f"{marker_of(f'{origin}:{last}')}.{native.short_name(name)}"

    return reference


def kind_module(kind: Kind, *, is_older: bool, documented: bool) -> Module:
    elsewhere = _reference_from(_path_of(kind))
    classes = Classes(is_older, lambda schema: root if schema is _ITEM else elsewhere(schema))
    schema = kind.as_published()
    root = classes.add(class_name(kind.name), schema)
    classes.add(class_name(f"{kind.name}List"), kind.list_schema(_ITEM))
    return Module(classes, len(_path_of(kind)), documented=documented)


def _native_modules(wanted: Iterable[str], *, is_older: bool) -> dict[_Path, str]:
    modules: dict[_Path, Classes] = {}
    for name in native.reachable(wanted):
        path, schema = module_path(native.package_of(name)), native.published(name)
        classes = modules.setdefault(path, Classes(is_older, _reference_from(path)))
        if schema.get("type") == "object":
            fields = {key: _with_required(each) for key, each in schema.get("properties", {}).items()}
            classes.add(native.short_name(name), schema | {"properties": fields})
        else:
            classes.add_root(native.short_name(name), "root", schema)
    texts = {path: Module(classes, len(path), documented=False).text for path, classes in modules.items()}
    return texts | {(BASE_MODULE,): BASE_TEXT, CORE_META: f"{HEADER}from ...meta.v1 import *\n"}


def _with_required(field: Obj) -> Obj:
    """A field that refers to another type, with what decides whether its default is a whole value of that type."""
    if target := native.target_of(field):
        return field | native.reference(target) | {"required": required_of(definitions()[target])}
    return field
