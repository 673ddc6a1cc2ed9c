"""Finding the program behind a `terraform://` address: in a mirror, on conda-forge, or in a registry."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.addresses import PluginAddress
from sailplane.programs import downloads, pins, transfer
from sailplane.programs.sources import CondaVersion, LocalArchive, NotListed, Pin
from sailplane.programs.terraform_registry import RegistryBuild

# conda-forge's package names omit the publisher, so a package is used only if the address names the publisher whose
# source it is built from. That publisher is `hashicorp`, except for the plugins listed here.
_ON_CONDA = {"postgresql": "cyrilgdn", "gitlab": "gitlabhq", "github": "integrations"}


@dataclass(frozen=True, slots=True)
class PluginFinder:
    registry: str
    mirror: Path | None = None

    async def fetch(self, address: PluginAddress) -> Path:
        name, target = f"terraform-provider-{address.name}", pins.this_platform()
        programs = {name: f"**/{name}*"}
        if found := self._in_mirror(address, name, target):
            if found.suffix != ".zip":
                return found
            source = LocalArchive(found, await asyncio.to_thread(transfer.digest_of, found), programs)
            return await downloads.fetch_exactly(Pin(name, address.version, source))
        build = RegistryBuild(address._replace(host=address.host or self.registry), target, programs)
        in_registry, subdir, elsewhere = Pin(name, address.version, build), pins.conda_subdir(target), ""
        is_on_conda = not address.host and address.namespace == _ON_CONDA.get(address.name, "hashicorp")
        if subdir and is_on_conda and not downloads.is_cached(in_registry):
            try:
                on_conda = CondaVersion(subdir, name, address.version, programs)
                return await downloads.fetch_exactly(Pin(name, address.version, on_conda))
            except NotListed as error:
                elsewhere = f"{error}, and "
        try:
            return await downloads.fetch_exactly(in_registry)
        except SailplaneError as error:
            raise SailplaneError(f"{elsewhere}{error}") from None

    def _in_mirror(self, address: PluginAddress, name: str, target: str) -> Path | None:
        """The plugin's file in the mirror, in either of Terraform's layouts: packed in a zip, or unpacked."""
        folder, version = f"{address.host or '*'}/{address.namespace}/{address.name}", address.version
        for pattern in (f"{folder}/{name}_{version}_{target}.zip", f"{folder}/{version}/{target}/{name}*"):
            if self.mirror and (found := sorted(self.mirror.glob(pattern))):
                return found[0]
        return None
