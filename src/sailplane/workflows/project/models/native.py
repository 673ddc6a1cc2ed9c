"""Kubernetes' own types, whose models keep the names and packages that its OpenAPI documents give them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from sailplane.api.objects import Obj
from sailplane.workflows.schemas.kubernetes import definitions, referenced

META = "io.k8s.apimachinery.pkg.apis.meta.v1"
"""The package of ObjectMeta among Kubernetes' own definitions."""
METADATA = (f"{META}.ObjectMeta", f"{META}.ListMeta")
"""The definitions that the schemas of CRDs refer to."""

_ROOTS = ("api", "apimachinery", "apiextensions_apiserver", "kube_aggregator")


@cache
def packages() -> dict[str, list[str]]:
    """The full names of the definitions, by packages such as `io.k8s.api.apps.v1`."""
    found: dict[str, list[str]] = {}
    for name in sorted(definitions()):
        found.setdefault(package_of(name), []).append(name)
    return found


def package_of(name: str) -> str:
    return name.rpartition(".")[0]


def short_name(name: str) -> str:
    return name.rpartition(".")[2]


def identity(name: str) -> dict[str, str]:
    """The `apiVersion` and `kind` of a definition that is a kind, and {} for any other."""
    if not (kinds := definitions()[name].get("x-kubernetes-group-version-kind")):
        return {}
    first = kinds[0]
    return {"apiVersion": f"{first['group']}/{first['version']}".lstrip("/"), "kind": first["kind"]}


def references(schema: Obj) -> Iterator[str]:
    """The definitions that a schema names itself."""
    if name := referenced(schema):
        yield name
    for each in (
        *schema.get("properties", {}).values(),
        schema.get("items"),
        schema.get("additionalProperties"),
    ):
        if isinstance(each, dict):
            yield from references(each)


def reachable(names: Iterable[str]) -> list[str]:
    """The definitions and all that they refer to. Each comes after those that it refers to, except in a cycle."""
    seen, ordered = set(), []

    def visit(name: str) -> None:
        if name not in seen:
            seen.add(name)
            for each in references(definitions()[name]):
                visit(each)
            ordered.append(name)

    for name in sorted(names):
        visit(name)
    return ordered


def target_of(schema: Obj) -> str:
    """The definition that a schema refers to, or "". A CRD may not refer to anything, so it may hold anything there."""
    parts = schema.get("allOf")
    first = parts[0] if isinstance(parts, list) and parts and isinstance(parts[0], dict) else schema
    name = str(first.get("$ref", "")).rpartition("/")[2]
    return name if name in definitions() else ""


def reference(name: str) -> Obj:
    """A schema that refers to a definition."""
    return {"$ref": f"#/components/schemas/{name}"}


def is_native(path: Sequence[str]) -> bool:
    """Whether an import's path lies among Kubernetes' own types, and not in a group of CRDs below k8s.io."""
    return tuple(path[:2]) == ("io", "k8s") and len(path) > 2 and path[2] in _ROOTS


def published(name: str, *, is_fixed: bool = False) -> Obj:
    """A definition as upstream's generators read it: with no enums, and with defaults for `apiVersion` and `kind`.

    With `is_fixed`, those two allow no other value.
    """
    schema = _without_enums(definitions()[name])
    for key, value in identity(name).items():
        schema["properties"][key] = {"type": "string", "default": value} | (
            {"enum": [value]} if is_fixed else {}
        )
    return schema


def _without_enums(schema: Obj) -> Obj:
    """An API server adds enums to what it serves, but the documents in Kubernetes' repository have none."""
    copy = {key: value for key, value in schema.items() if key != "enum"}
    if "properties" in copy:
        copy["properties"] = {key: _without_enums(each) for key, each in copy["properties"].items()}
    for key in ("items", "additionalProperties"):
        if isinstance(copy.get(key), dict):
            copy[key] = _without_enums(copy[key])
    return copy
