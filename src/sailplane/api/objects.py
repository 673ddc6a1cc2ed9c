"""Kubernetes objects as plain dicts, and the ways to name one.

An object that came from a cache is shared: copy it with `clone` before changing it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self, TypeAlias, TypeVar

Obj: TypeAlias = dict[str, Any]

PAUSED = "crossplane.io/paused"

_Json = TypeVar("_Json")


class GVK(NamedTuple):
    group: str
    version: str
    kind: str

    @classmethod
    def parse(cls, api_version: str, kind: str) -> Self:
        group, _, version = api_version.rpartition("/")
        return cls(group, version, kind)

    @classmethod
    def of(cls, obj: Mapping[str, Any]) -> Self:
        return cls.parse(obj["apiVersion"], obj["kind"])

    @property
    def api_version(self) -> str:
        return f"{self.group}/{self.version}" if self.group else self.version

    @property
    def with_version(self) -> str:
        """For messages in which the version matters."""
        return f"{self.kind} in {self.api_version}"

    def __str__(self) -> str:
        return f"{self.kind}.{self.group}" if self.group else self.kind


class Key(NamedTuple):
    """The namespace and name of an object. A cluster-scoped object has the empty namespace."""

    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Obj) -> Self:
        metadata = _metadata(obj)
        return cls(metadata.get("namespace") or "", metadata.get("name") or "")

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


class Ref(NamedTuple):
    """The kind, namespace and name of an object."""

    gvk: GVK
    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Obj) -> Self:
        metadata = _metadata(obj)
        return cls(GVK.of(obj), metadata.get("namespace") or "", metadata.get("name") or "")

    @property
    def key(self) -> Key:
        return Key(self.namespace, self.name)

    def __str__(self) -> str:
        return f"{self.gvk.kind} {self.key}"


class Identity(NamedTuple):
    """A `Ref` without the API version, for comparing references that may use different versions."""

    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, ref: Ref) -> Self:
        return cls(str(ref.gvk), ref.namespace, ref.name)


@dataclass(frozen=True, slots=True)
class Resource:
    """How the API server serves a kind."""

    gvk: GVK
    plural: str
    namespaced: bool
    short_names: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()
    is_scope_known: bool = True
    """False when working offline, where the scope cannot be discovered and `namespaced` is only a placeholder."""


SET_BY_SERVER = ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink")
"""Fields of the metadata that a copy of a stored object must lose before it is applied."""

SECRET = GVK("", "v1", "Secret")
NAMESPACE = GVK("", "v1", "Namespace")
CRD = GVK("apiextensions.k8s.io", "v1", "CustomResourceDefinition")


def dig(value: Any, *keys: str) -> Any:
    """The nested value under `keys`, or None if any key on the way is missing."""
    for key in keys:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def clone(value: _Json) -> _Json:
    """A deep copy of a JSON value, several times faster than `copy.deepcopy`."""
    if isinstance(value, dict):
        return {key: clone(item) for key, item in value.items()}  # type: ignore[return-value]
    if isinstance(value, list):
        return [clone(item) for item in value]  # type: ignore[return-value]
    return value


def _metadata(obj: Obj) -> Obj:
    """Like `dig(obj, "metadata") or {}` but faster, since a reconcile asks for metadata a thousand times."""
    metadata = obj.get("metadata") if isinstance(obj, dict) else None
    return metadata if isinstance(metadata, dict) else {}


def name_of(obj: Obj) -> str:
    return _metadata(obj).get("name") or ""


def namespace_of(obj: Obj) -> str:
    return _metadata(obj).get("namespace") or ""


def uid_of(obj: Obj) -> str:
    return _metadata(obj).get("uid") or ""


def labels_of(obj: Obj) -> Mapping[str, str]:
    return _metadata(obj).get("labels") or {}


def annotations_of(obj: Obj) -> Mapping[str, str]:
    return _metadata(obj).get("annotations") or {}


def finalizers_of(obj: Obj) -> list[str]:
    return list(_metadata(obj).get("finalizers") or ())


def is_deleting(obj: Obj) -> bool:
    return _metadata(obj).get("deletionTimestamp") is not None


def is_paused(obj: Obj) -> bool:
    return annotations_of(obj).get(PAUSED) == "true"


def served_versions(definition: Obj | None) -> list[str]:
    return [each["name"] for each in _served(definition)]


def served_version(definition: Obj | None, name: str) -> Obj | None:
    return next((each for each in _served(definition) if each["name"] == name), None)


def _served(definition: Obj | None) -> list[Obj]:
    """The served entries of `spec.versions` of a CRD, an XRD or a ManagedResourceDefinition."""
    return [each for each in dig(definition, "spec", "versions") or () if each.get("served")]


def controller_of(obj: Obj) -> Obj | None:
    """The owner reference that controls `obj`."""
    owners: list[Obj] = _metadata(obj).get("ownerReferences") or []
    for owner in owners:
        if owner.get("controller"):
            return owner
    return None


def controller_reference(owner: Obj) -> Obj:
    """The owner reference that makes `owner` the controller of another object."""
    return {
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": name_of(owner),
        "uid": uid_of(owner),
        "controller": True,
        "blockOwnerDeletion": True,
    }
