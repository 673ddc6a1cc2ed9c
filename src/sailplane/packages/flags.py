"""The controller's flags that decide what a package resolves to. They are recorded on the Lock, for plans to read."""

from contextlib import suppress
from typing import Self

import msgspec

from sailplane.api.objects import Obj, annotations_of
from sailplane.formats.images import DEFAULT_REGISTRY
from sailplane.oci.settings import RegistrySettings
from sailplane.packages.settings import PackageSettings

FLAGS = "sailplane.dev/flags"
"""An annotation on the Lock: a JSON object of the `Flags` that differ from their defaults."""


class Flags(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    builtins: bool = True
    upgrades: bool = False
    downgrades: bool = False
    service_account: str = "crossplane"
    default_registry: str = DEFAULT_REGISTRY

    @classmethod
    def of(cls, packages: PackageSettings, registries: RegistrySettings) -> Self:
        versions = packages.upgrades, packages.downgrades
        return cls(packages.builtins, *versions, packages.service_account, registries.default_registry)

    @classmethod
    def recorded_on(cls, lock: Obj | None) -> Self:
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(annotations_of(lock or {}).get(FLAGS, ""), type=cls)
        return cls()

    def text(self) -> str | None:
        return None if self == Flags() else msgspec.json.encode(self).decode()

    def package_settings(self, namespace: str) -> PackageSettings:
        return PackageSettings(
            namespace=namespace,
            service_account=self.service_account,
            builtins=self.builtins,
            upgrades=self.upgrades,
            downgrades=self.downgrades,
        )
