"""Fetches the Terraform plugin whose schema the catalog is built on."""

from pathlib import Path

from sailplane.formats.addresses import PluginAddress
from sailplane.managed.provider import ProviderSettings
from sailplane.programs import downloads
from sailplane.programs.plugins import PluginFinder
from sailplane.terraform.plugin.schema_cache import SchemaCache
from scripts.catalog.checkout import Checkout
from scripts.catalog.profile import Profile


async def open_plugin(checkout: Checkout, profile: Profile, version: str | None) -> tuple[Path, SchemaCache]:
    if profile.plugin:
        pin = profile.plugin.pin(version)
        executable, name = await downloads.fetch(pin), pin.name.removeprefix("terraform-provider-")
        return executable, await SchemaCache.open(executable, f"{name}-{pin.version}")
    source, pinned = checkout.pinned_plugin()
    namespace, _, name = source.rpartition("/")
    address = PluginAddress(host="", namespace=namespace, name=name, version=version or pinned)
    executable = await PluginFinder(ProviderSettings().terraform_registry).fetch(address)
    return executable, await SchemaCache.open(executable, f"{namespace}-{name}-{address.version}")
