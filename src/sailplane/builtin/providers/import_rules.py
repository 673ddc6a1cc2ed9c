"""Per-provider exceptions to how `sailplane import` reads kinds that are not in a catalog.

By default an ID is the external name, and the parameters are the observed fields that the spec has too.
"""

from collections.abc import Callable
from dataclasses import dataclass

from sailplane.api.objects import GVK, SECRET, Obj
from sailplane.errors import SailplaneError


@dataclass(frozen=True, slots=True)
class ImportRule:
    parse_id: Callable[[str], tuple[str, Obj]] = lambda id_: (id_, {})
    """Returns the external name in an ID, and the parameters that are needed to find the resource."""
    parameters: Callable[[Obj], Obj] = lambda observed: observed
    """Returns the manifest's parameters, given `status.atProvider`."""
    warning: str = ""
    refusal: str = ""
    """Why the kind cannot be imported at all."""


def _parse_release_id(id_: str) -> tuple[str, Obj]:
    namespace, _, name = id_.partition("/")
    if not (namespace and name):
        raise SailplaneError("a release's ID is NAMESPACE/NAME")
    return name, {"namespace": namespace}


def _parse_object_id(id_: str) -> tuple[str, Obj]:
    given = {key: value for key, _, value in (part.partition("=") for part in id_.split(",")) if value}
    if given.keys() - {"namespace"} != {"apiVersion", "kind", "name"}:
        raise SailplaneError(
            "an object's ID is like apiVersion=v1,kind=ConfigMap,namespace=default,name=mine"
        )
    header = {key: given.pop(key) for key in ("apiVersion", "kind")}
    return given["name"], {"manifest": header | {"metadata": given}}


def _object_parameters(observed: Obj) -> Obj:
    """The live manifest without server-set fields, and without a Secret's data, which the status only has redacted."""
    live = observed["manifest"]
    dropped = ("status", "data") if GVK.of(live) == SECRET else ("status",)
    kept = ("name", "namespace", "labels", "annotations")
    metadata = {key: value for key, value in live["metadata"].items() if key in kept and value}
    return {
        "manifest": {key: value for key, value in live.items() if key not in dropped} | {"metadata": metadata}
    }


IMPORT_RULES = {
    "nop": ImportRule(refusal="it stands for nothing outside the cluster"),
    "helm": ImportRule(
        _parse_release_id,
        lambda observed: {"chart": {"version": observed["version"]}} if "version" in observed else {},
        warning="before you manage a Release, add its chart's name and repository, and its values",
    ),
    "kubernetes": ImportRule(_parse_object_id, _object_parameters),
}
"""By the name of the provider's family."""
