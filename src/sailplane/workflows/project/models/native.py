"""Kubernetes' own types, whose models keep the names and packages that its OpenAPI documents give them."""

from collections.abc import Iterable, Iterator
from functools import cache

from sailplane.api.objects import Obj
from sailplane.workflows.schemas.kubernetes import definitions, referenced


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
    """The definitions, and all that they refer to."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += references(definitions()[name])
    return sorted(found)
