"""A service package, such as provider-aws-ec2, depends on the package that holds its ProviderConfig."""

from sailplane.api.conditions import is_true
from sailplane.api.kinds import PROVIDER
from sailplane.api.objects import Obj, is_deleting, name_of
from sailplane.api.reads import Reader
from sailplane.api.writes import Create
from sailplane.builtin.table import Family, ProviderPackage
from sailplane.formats.images import Image, parse_image
from sailplane.packages.status import HEALTHY
from sailplane.packages.types import MANAGER, builtin_of


async def suppliers(package: ProviderPackage, reader: Reader) -> list[Obj]:
    return [provider for provider in await reader.select(PROVIDER) if builtin_of(provider) == package]


async def plan_family(image: str, family: Family, reader: Reader) -> tuple[list[Create], str]:
    """The write that brings the family package in, and what the service package still waits for."""
    found = await suppliers(ProviderPackage(family.package, family), reader)
    if any(is_true(provider, HEALTHY) for provider in found):
        return [], ""
    if found:
        state = "go" if is_deleting(found[0]) else "become healthy"
        return [], f"Waiting for the Provider {name_of(found[0])} to {state}."
    name = f"upbound-{family.package}"
    if await reader.get(PROVIDER, name):
        return [], f"The Provider {name} holds another package. Add a Provider for {family.package}."
    service = parse_image(image)
    repository = f"{service.repository.partition('/')[0]}/{family.package}"
    provider = {
        "apiVersion": PROVIDER.api_version,
        "kind": PROVIDER.kind,
        "metadata": {"name": name},
        "spec": {"package": str(Image(service.registry, repository, service.tag or "latest"))},
    }
    return [Create(provider, MANAGER)], f"Waiting for the Provider {name} to become healthy."
