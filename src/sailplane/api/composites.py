"""Composite resources (XRs) and their definitions (XRDs), with versions and scopes normalized away.

Crossplane v1 keeps an XR's machinery fields (`compositionRef`, `resourceRefs` and so on) directly under `spec`. v2
keeps them under `spec.crossplane`, and has neither claims nor connection secrets. `Scope` and `Composite` hide that.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

from sailplane.api.objects import GVK, Key, Obj, Ref, dig, name_of, namespace_of


class Scope(Enum):
    NAMESPACED = "Namespaced"
    CLUSTER = "Cluster"
    LEGACY_CLUSTER = "LegacyCluster"

    @classmethod
    def of(cls, xrd: Obj) -> Self:
        """The XRD's scope. An XRD from a file may have none, and then gets the default of its API version."""
        default = "LegacyCluster" if GVK.of(xrd).version == "v1" else "Namespaced"
        return cls(dig(xrd, "spec", "scope") or default)

    @property
    def machinery_path(self) -> tuple[str, ...]:
        return ("spec",) if self is Scope.LEGACY_CLUSTER else ("spec", "crossplane")


def storage_version(crd: Obj) -> Obj:
    versions: list[Obj] = crd["spec"]["versions"]
    return next(version for version in versions if version.get("storage"))


def storage_gvk(crd: Obj) -> GVK:
    return GVK(crd["spec"]["group"], storage_version(crd)["name"], crd["spec"]["names"]["kind"])


@dataclass(frozen=True, slots=True)
class CompositeType:
    """What an XRD says about the XRs of its kind."""

    gvk: GVK
    scope: Scope
    status_schema: Obj
    default_composition: str = ""
    enforced_composition: str = ""
    default_revision_selector: Obj | None = None
    default_update_policy: str = "Automatic"
    connection_secret_keys: frozenset[str] = frozenset()
    """The keys that a connection secret may hold. An empty set allows all keys."""

    @classmethod
    def of(cls, xrd: Obj, crd: Obj) -> Self:
        """The version and schema come from the CRD, which keeps its last good state while the XRD has an error."""
        spec = xrd["spec"]
        return cls(
            gvk=storage_gvk(crd),
            scope=Scope.of(xrd),
            status_schema=dig(storage_version(crd), "schema", "openAPIV3Schema", "properties", "status"),
            default_composition=dig(spec, "defaultCompositionRef", "name") or "",
            enforced_composition=dig(spec, "enforcedCompositionRef", "name") or "",
            default_revision_selector=spec.get("defaultCompositionRevisionSelector"),
            default_update_policy=spec.get("defaultCompositionUpdatePolicy") or "Automatic",
            connection_secret_keys=frozenset(spec.get("connectionSecretKeys") or ()),
        )


@dataclass(frozen=True, slots=True)
class Composite:
    """An XR. The `*_changes` methods give parts of a JSON merge patch."""

    obj: Obj
    type: CompositeType

    def machinery(self, *keys: str) -> Any:
        return dig(self.obj, *self.type.scope.machinery_path, *keys)

    def machinery_field(self, name: str) -> str:
        """The path of a machinery field, for messages."""
        return ".".join((*self.type.scope.machinery_path, name))

    def machinery_changes(self, fields: Obj) -> Obj:
        for key in reversed(self.type.scope.machinery_path):
            fields = {key: fields}
        return fields

    @property
    def resource_refs(self) -> list[Ref]:
        return resource_refs(self.obj, self.type.scope)

    def resource_ref_changes(self, refs: set[Ref]) -> Obj:
        entries = []
        for ref in refs:
            entry = {"apiVersion": ref.gvk.api_version, "kind": ref.gvk.kind, "name": ref.name}
            if ref.namespace and self.type.scope is not Scope.NAMESPACED:
                entry["namespace"] = ref.namespace
            entries.append(entry)
        # Crossplane sorts by the fields that it writes, joined in this order.
        entries.sort(key=lambda entry: ("".join(entry.values()), *entry.values()))
        return self.machinery_changes({"resourceRefs": entries})

    @property
    def connection_secret(self) -> Key | None:
        """The XR's connection Secret. None for a v2 XR, where `writeConnectionSecretToRef` is just a user's field."""
        return connection_secret_of(self.obj) if self.type.scope is Scope.LEGACY_CLUSTER else None

    def connection_secret_changes(self, default: Key) -> Obj:
        """The patch that sets the connection Secret to `default`. Empty for a v2 XR, or if a Secret is set."""
        if self.type.scope is not Scope.LEGACY_CLUSTER or self.connection_secret:
            return {}
        return self.machinery_changes({"writeConnectionSecretToRef": default._asdict()})

    @property
    def machinery_status(self) -> Obj:
        """The status fields, other than conditions, that the controller sets rather than the functions."""
        status = (self.obj.get("status") or {}) if self.type.scope is Scope.LEGACY_CLUSTER else {}
        return {name: status[name] for name in ("connectionDetails", "claimConditionTypes") if name in status}

    @property
    def claim(self) -> Ref | None:
        ref = self.machinery("claimRef") if self.type.scope is Scope.LEGACY_CLUSTER else None
        return Ref(GVK.of(ref), ref["namespace"], ref["name"]) if ref else None

    def __str__(self) -> str:
        return f"{self.type.gvk.kind} {name_of(self.obj)}"


def resource_refs(xr: Obj, scope: Scope) -> list[Ref]:
    """The resources that an XR has composed. A namespaced XR's are in its own namespace, whatever an entry says."""
    return [
        Ref(GVK.of(entry), namespace_of(xr) or entry.get("namespace", ""), entry["name"])
        for entry in dig(xr, *scope.machinery_path, "resourceRefs") or ()
        if entry.get("name")
    ]


def connection_secret_of(obj: Obj) -> Key | None:
    """The Secret to which an object of any kind writes its connection details."""
    ref = dig(obj, "spec", "writeConnectionSecretToRef")
    namespace, name = namespace_of(obj) or dig(ref, "namespace"), dig(ref, "name")
    if namespace and name and isinstance(namespace, str) and isinstance(name, str):
        return Key(namespace, name)
    return None


def children_of(obj: Obj) -> list[Ref]:
    """A claim's XR, or an XR's composed resources. `obj` may be of any kind, so malformed entries are skipped."""
    composed = dig(obj, "spec", "crossplane", "resourceRefs") or dig(obj, "spec", "resourceRefs")
    entries = [(entry, namespace_of(obj)) for entry in composed] if isinstance(composed, list) else []
    if dig(obj, "spec", "compositeDeletePolicy"):
        entries.append((dig(obj, "spec", "resourceRef"), ""))
    return [
        Ref(GVK.of(entry), namespace or entry.get("namespace", ""), entry["name"])
        for entry, namespace in entries
        if all(isinstance(dig(entry, name), str) and entry[name] for name in ("apiVersion", "kind", "name"))
    ]
