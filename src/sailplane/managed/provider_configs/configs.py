"""A provider's ProviderConfigs: their CRDs, and reading the one that an object names."""

import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from sailplane.api.certificates import value_in
from sailplane.api.objects import (
    GVK,
    SECRET,
    Key,
    Obj,
    Ref,
    annotations_of,
    clone,
    dig,
    is_deleting,
    namespace_of,
)
from sailplane.api.reads import Reader
from sailplane.api.schemas.crds import AGE, CONDITIONS
from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text, read_credentials_file
from sailplane.managed import crd_parts as parts
from sailplane.managed.polling import pace_retries
from sailplane.managed.provider import ProviderSettings
from sailplane.managed.provider_configs.limits import backoff_of
from sailplane.managed.provider_configs.reference import config_of

_T = TypeVar("_T")

SECRET_KEY = parts.record(dict.fromkeys(("key", "name", "namespace"), parts.STRING), "key", "name")
CREDENTIALS = parts.record(
    {
        "source": parts.one_of("None", "Secret", "InjectedIdentity", "Environment", "Filesystem"),
        "secretRef": SECRET_KEY,
        "env": parts.strings("name"),
        "fs": parts.strings("path"),
    },
    "source",
)


@dataclass(frozen=True, slots=True)
class Groups:
    """The API groups of a provider's ProviderConfigs: one for cluster-scoped resources, one for namespaced ones."""

    cluster: str
    namespaced: str = ""
    version: str = "v1alpha1"

    def of(self, namespaced: bool, prefix: str = "") -> str:
        return ".".join(filter(None, (prefix, self.namespaced if namespaced else self.cluster)))

    @property
    def scopes(self) -> tuple[bool, ...]:
        return (False, True) if self.namespaced else (False,)

    def config_ref(self, obj: Obj) -> Ref:
        kind, key = config_of(obj)
        if kind not in ("ProviderConfig", "ClusterProviderConfig"):
            raise SailplaneError(
                f"spec.providerConfigRef.kind is {kind}, but must be ProviderConfig or ClusterProviderConfig"
            )
        return Ref(GVK(self.of(bool(namespace_of(obj))), self.version, kind), *key)

    def definitions(self, spec: Obj, category: str, *columns: Obj) -> list[Obj]:
        status = parts.record({"conditions": CONDITIONS, "users": parts.INTEGER})
        versions = [parts.version(self.version, spec, status, [AGE, *columns])]
        categories = ("crossplane", "providerconfig", category)
        return [
            clone(parts.crd(group, kind, f"{kind.lower()}s", categories, versions, namespaced=namespaced))
            for group, kind, namespaced in (
                (self.cluster, "ProviderConfig", False),
                (self.namespaced, "ProviderConfig", True),
                (self.namespaced, "ClusterProviderConfig", False),
            )
            if group
        ]


def is_implied(ref: Ref, has_default: bool, is_emulated: bool) -> bool:
    """Whether a missing ProviderConfig counts as an empty one. A namespace is lent no login but an emulator's."""
    return ref.name == "default" and (is_emulated or (has_default and not ref.namespace))


def missing_config(ref: Ref) -> SailplaneError:
    return SailplaneError(
        f"{ref} does not exist. Create it (apiVersion {ref.gvk.api_version}), or name another in spec.providerConfigRef"
    )


@dataclass(frozen=True, slots=True)
class Config:
    """One ProviderConfig, with access to the credentials that it names."""

    ref: Ref
    spec: Obj
    reader: Reader
    settings: ProviderSettings
    annotations: Mapping[str, str] = field(default_factory=dict)

    def require_trust(self, what: str) -> None:
        namespace = self.ref.namespace
        if namespace and namespace not in self.settings.trusted_namespaces:
            raise SailplaneError(
                f"{what} would lend the controller's own identity to the namespace {namespace}. Use a "
                f"ClusterProviderConfig, or have the controller started with --trusted-namespace {namespace}"
            )

    async def secret(self, selector: Obj | None, path: str) -> str:
        """The value of a Secret's key. A namespaced ProviderConfig can read only Secrets in its own namespace."""
        if not selector:
            raise SailplaneError(f"{path} is required")
        key = Key(self.ref.namespace or selector.get("namespace") or "", selector["name"])
        if not key.namespace or selector.get("namespace") not in (None, "", key.namespace):
            raise SailplaneError(f"{path}.namespace must be {key.namespace or 'set'}")
        found = await self.reader.get(SECRET, key.name, key.namespace)
        if found is None:
            raise SailplaneError(f"{path} names the Secret {key}, which does not exist. Create it")
        if selector["key"] not in (keys := found.get("data") or {}):
            known = ", ".join(sorted(keys)) or "none"
            raise SailplaneError(
                f"the Secret {key} has no key {selector['key']!r}. Its keys are: {known}. "
                f"Name one of those in {path}, or add that key"
            )
        value = value_in(found, selector["key"])
        return decode_text(value, f"the key {selector['key']!r} of the Secret {key}")

    async def credentials(self, given: Obj, path: str = "spec.credentials") -> str:
        """The credentials that a field with the schema `CREDENTIALS` names."""
        source = given.get("source")
        if source == "Secret":
            return await self.secret(given.get("secretRef"), f"{path}.secretRef")
        if source == "None":
            return ""
        self.require_trust(f"{path}.source {source}")
        if source == "Environment":
            if value := os.environ.get(name := dig(given, "env", "name") or ""):
                return value
            raise SailplaneError(f"{path}.env.name: the controller has no variable {name!r}")
        if source != "Filesystem":
            raise SailplaneError(f"{path}.source cannot be {source} for this provider. Use a Secret")
        name = dig(given, "fs", "path") or ""
        title = f"{path}.fs.path {name!r}"
        return decode_text(read_credentials_file(name, title), title)


@dataclass(eq=False)
class Configs(Generic[_T]):
    """Reads an object's ProviderConfig, and has `interpret` turn it into the provider's connection settings."""

    groups: Groups
    settings: ProviderSettings
    interpret: Callable[[Config], Awaitable[_T]]
    has_default: bool = False
    """Whether a missing ProviderConfig named `default` is treated as an empty one."""
    is_emulated: bool = False
    _last: dict[Ref, _T] = field(default_factory=dict, repr=False)

    async def read(self, obj: Obj, reader: Reader) -> tuple[Ref, _T]:
        ref = self.groups.config_ref(obj)
        found = await reader.get(ref.gvk, ref.name, ref.namespace)
        if found is None and not is_implied(ref, self.has_default, self.is_emulated):
            self._last.pop(ref, None)
            raise missing_config(ref)
        config = Config(ref, dig(found, "spec") or {}, reader, self.settings, annotations_of(found or {}))
        try:
            pace_retries(backoff_of(config.spec))
            self._last[ref] = await self.interpret(config)
        except SailplaneError as error:
            # Deleting a namespace removes its Secrets first, so its resources are deleted with the last good settings.
            if not (is_deleting(obj) and found and is_deleting(found) and ref in self._last):
                raise SailplaneError(f"{ref}: {error}") from None
        return ref, self._last[ref]

    def forget(self, ref: Ref) -> None:
        self._last.pop(ref, None)
