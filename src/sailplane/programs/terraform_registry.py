"""A plugin in a Terraform or OpenTofu registry, which must have signed its checksums."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

import msgspec

from sailplane.errors import SailplaneError
from sailplane.formats.addresses import PluginAddress
from sailplane.formats.hosts import is_loopback
from sailplane.formats.text import some_of
from sailplane.programs import transfer
from sailplane.programs.sources import Download

_T = TypeVar("_T")


class _Key(msgspec.Struct):
    ascii_armor: str


class _Keys(msgspec.Struct):
    gpg_public_keys: list[_Key] | None = None


class _Build(msgspec.Struct):
    filename: str
    download_url: str
    shasums_url: str
    shasums_signature_url: str = ""
    signing_keys: _Keys = msgspec.field(default_factory=_Keys)


class _Platform(msgspec.Struct):
    os: str
    arch: str


class _Version(msgspec.Struct):
    version: str
    platforms: list[_Platform] = []


class _Versions(msgspec.Struct):
    versions: list[_Version]


class _Services(msgspec.Struct):
    providers: str = msgspec.field(name="providers.v1")


@dataclass(frozen=True)
class RegistryBuild:
    address: PluginAddress
    target: str
    programs: Mapping[str, str]

    @property
    def key(self) -> str:
        return "+".join((*self.address, self.target))

    async def locate(self, scratch: Path) -> Download:
        host, namespace, name, version = self.address
        scheme = "http" if is_loopback(urlsplit(f"//{host}").hostname or "") else "https"
        discovery = f"{scheme}://{host}/.well-known/terraform.json"
        base = urljoin(discovery, (await _ask(discovery, _Services)).providers).rstrip("/")
        await self._require_listed(f"{base}/{namespace}/{name}/versions")
        url = f"{base}/{namespace}/{name}/{version}/download/{self.target.replace('_', '/')}"
        build = await _ask(url, _Build)
        keys = [key.ascii_armor for key in build.signing_keys.gpg_public_keys or ()]
        if not (keys and build.shasums_signature_url):
            raise SailplaneError(
                f"{host} has no signature for it. If you trust it, put it in --terraform-mirror"
            )
        listing = await transfer.small_file(urljoin(url, build.shasums_url))
        _verify(listing, await transfer.small_file(urljoin(url, build.shasums_signature_url)), keys)
        if not (sha256 := transfer.checksum_in(listing, build.filename)):
            raise SailplaneError(f"the signed checksums from {host} do not list {build.filename[:200]}")
        return Download(urljoin(url, build.download_url), sha256, "plugin.zip")

    async def _require_listed(self, url: str) -> None:
        host, namespace, name, version = self.address
        try:
            listed = {each.version.removeprefix("v"): each for each in (await _ask(url, _Versions)).versions}
        except transfer.Missing:
            raise SailplaneError(f"{host} has no plugin {namespace}/{name}. Check the spelling") from None
        if version not in listed:
            newest = sorted(listed, key=lambda each: [n.zfill(9) for n in each.split(".")], reverse=True)
            offered = ", ".join(newest[:5]) or "none"
            raise SailplaneError(f"{host} has no version {version} of it, but has {offered}")
        platforms = [f"{each.os}_{each.arch}" for each in listed[version].platforms]
        if platforms and self.target not in platforms:
            raise SailplaneError(f"it has no build for {self.target}, only for {some_of(platforms, 8)}")


async def _ask(url: str, model: type[_T]) -> _T:
    try:
        return msgspec.json.decode(await transfer.small_file(url), type=model)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SailplaneError(f"{url} does not answer as a registry of plugins does: {error}") from None


def _verify(listing: bytes, signature: bytes, keys: list[str]) -> None:
    import pysequoia

    try:
        known = [cert for key in keys for cert in pysequoia.Cert.split_bytes(key.encode())]
        pysequoia.verify(bytes=listing, store=lambda _: known, signature=pysequoia.Sig.from_bytes(signature))
    except Exception as error:  # The library has no exception class of its own.
        cause = str(error).partition("\n")[0][:200]
        raise SailplaneError(f"its checksums are not signed by the publisher's key ({cause})") from None
