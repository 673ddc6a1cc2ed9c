"""The three package types, their finalizers, and the identity by which two packages count as the same."""

from dataclasses import dataclass

from sailplane.api import kinds
from sailplane.api.objects import GVK, Obj, annotations_of, name_of
from sailplane.api.packages import PARENT_LABEL, active_among, builtin_image, image_of
from sailplane.api.reads import Reader
from sailplane.builtin.table import ProviderPackage, builtin_function, provider_package_for, well_known_name
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_package
from sailplane.formats.images import DEFAULT_REGISTRY, dns_label

MANAGER = "crossplane"
REVISION_FINALIZER = "revision.pkg.crossplane.io"
PROVIDER_FINALIZER = "sailplane.dev/provider"
CONFIGURATION_FINALIZER = "sailplane.dev/configuration"
DEPENDENCY_ANNOTATION = "sailplane.dev/dependency"
"""Marks a package that was installed as another package's dependency, and not by a user."""


@dataclass(frozen=True, slots=True)
class PackageType:
    gvk: GVK
    revision: GVK
    finalizer: str = ""

    def is_builtin(self, image: str) -> bool:
        if self is PROVIDERS:
            return provider_package_for(image) is not None
        return self is FUNCTIONS and builtin_function(image) is not None

    async def revisions(self, package: str, reader: Reader) -> list[Obj]:
        return await reader.select(self.revision, {PARENT_LABEL: package})


PROVIDERS = PackageType(kinds.PROVIDER, kinds.PROVIDER_REVISION, PROVIDER_FINALIZER)
FUNCTIONS = PackageType(kinds.FUNCTION, kinds.FUNCTION_REVISION)
CONFIGURATIONS = PackageType(kinds.CONFIGURATION, kinds.CONFIGURATION_REVISION, CONFIGURATION_FINALIZER)
TYPES = {each.gvk.kind: each for each in (PROVIDERS, FUNCTIONS, CONFIGURATIONS)}


def identity_of(image: str) -> str:
    """The name by which two images count as one package. It ignores the version and, if built in, the registry."""
    if PROVIDERS.is_builtin(image):
        return well_known_name(image)
    if FUNCTIONS.is_builtin(image):  # Compositions call the function by this name.
        return dns_label(parse_package(image).repository)
    try:
        return parse_package(image).qualified(DEFAULT_REGISTRY).name
    except SailplaneError:
        return image


def is_dependency(package: Obj) -> bool:
    return DEPENDENCY_ANNOTATION in annotations_of(package)


def supersedes(package: Obj, other: Obj) -> bool:
    """Whether a user installed `package`, and `other` is the same package installed as a dependency."""
    is_same = identity_of(image_of(package)) == identity_of(image_of(other))
    return is_same and is_dependency(other) and not is_dependency(package)


async def builtin_package_of(provider: Obj, reader: Reader) -> ProviderPackage | None:
    active = active_among(await PROVIDERS.revisions(name_of(provider), reader))
    return provider_package_for(builtin_image(active)) if active else None
