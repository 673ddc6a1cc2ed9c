"""What tells one type of package from another, and the names that all of them share."""

from collections.abc import Callable
from dataclasses import dataclass

from sailplane.api import kinds
from sailplane.api.objects import GVK, Obj, dig, labels_of
from sailplane.builtin.table import ProviderPackage, builtin_function, provider_package_for

MANAGER = "crossplane"
PARENT_LABEL = "pkg.crossplane.io/package"
REVISION_FINALIZER = "revision.pkg.crossplane.io"
PROVIDER_FINALIZER = "sailplane.dev/provider"


@dataclass(frozen=True, slots=True)
class PackageType:
    gvk: GVK
    revision: GVK
    is_builtin: Callable[[str], bool]
    has_resources: bool
    """Whether objects depend on the package, so that its deletion must wait for them."""


PROVIDERS = PackageType(
    kinds.PROVIDER, kinds.PROVIDER_REVISION, lambda image: provider_package_for(image) is not None, True
)
FUNCTIONS = PackageType(
    kinds.FUNCTION, kinds.FUNCTION_REVISION, lambda image: builtin_function(image) is not None, False
)


def image_of(obj: Obj) -> str:
    """The image of a package or of a revision."""
    return dig(obj, "spec", "package") or dig(obj, "spec", "image") or ""


def builtin_of(obj: Obj) -> ProviderPackage | None:
    return provider_package_for(image_of(obj))


def parent_name(revision: Obj) -> str:
    return labels_of(revision).get(PARENT_LABEL, "")


def is_active(revision: Obj) -> bool:
    return bool(dig(revision, "spec", "desiredState") == "Active")
