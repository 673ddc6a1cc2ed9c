"""Pulls package images for the controllers, with the cluster's pull secrets and ImageConfigs."""

import asyncio
import hashlib
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from sailplane.api.certificates import value_in
from sailplane.api.kinds import IMAGE_CONFIG, SERVICE_ACCOUNT
from sailplane.api.objects import SECRET, Obj, dig
from sailplane.api.reads import Reader
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_package
from sailplane.formats.images import Image
from sailplane.oci import signatures
from sailplane.oci.client import Registries
from sailplane.oci.logins import Login, logins_in
from sailplane.oci.xpkg import Contents, read_contents
from sailplane.packages.image_configs import EffectiveImageConfig, effective_config
from sailplane.packages.settings import PackageSettings

_CACHE_SIZE = 256


@dataclass(frozen=True, slots=True)
class ImageSource:
    """An image, and how it is to be pulled."""

    image: Image
    config: EffectiveImageConfig
    secrets: Sequence[str]
    policy: str


class Puller:
    def __init__(self, registries: Registries, settings: PackageSettings) -> None:
        self.registries = registries
        self._settings = settings
        self._contents: OrderedDict[Image, Contents] = OrderedDict()
        self._tags: dict[Image, tuple[float, list[str]]] = {}

    async def source(self, image: str, spec: Obj, reader: Reader) -> ImageSource:
        """How to pull `image`, given the `spec` of a package or a revision."""
        config = effective_config(image, await reader.select(IMAGE_CONFIG))
        named = [each.get("name") for each in spec.get("packagePullSecrets") or ()]
        return ImageSource(
            self.qualified(config.resolved),
            config,
            [*dict.fromkeys(filter(None, [*named, config.pull_secret]))],
            spec.get("packagePullPolicy") or "IfNotPresent",
        )

    def qualified(self, image: str) -> Image:
        return parse_package(image).qualified(self.registries.settings.default_registry)

    async def digest(self, source: ImageSource, reader: Reader) -> str:
        if source.policy != "Never":
            return await self.registries.digest(source.image, await self._logins(source, reader))
        if digest := self.registries.last_digest(source.image):
            return digest
        raise SailplaneError("it is not in the cache, and packagePullPolicy is Never")

    async def contents(self, source: ImageSource, digest: str, reader: Reader) -> Contents:
        image = source.image.at(digest)
        if image not in self._contents:
            logins = await self._logins(source, reader)
            stream = await self.registries.package(image, logins, pulls=source.policy != "Never")
            self._contents[image] = await asyncio.to_thread(read_contents, stream)
            if len(self._contents) > _CACHE_SIZE:
                self._contents.popitem(last=False)
        return self._contents[image]

    async def tags(self, source: ImageSource, reader: Reader) -> list[str]:
        now = asyncio.get_running_loop().time()
        if source.image not in self._tags or now > self._tags[source.image][0] + self._settings.tag_cache_ttl:
            repository = await self.registries.repository(source.image, await self._logins(source, reader))
            self._tags[source.image] = now, await repository.tags()
        return self._tags[source.image][1]

    async def verify(self, source: ImageSource, digest: str, verified: str, reader: Reader) -> str:
        """Verify the signature, and return a hash of the trusted authorities.

        `verified` is the hash from an earlier check of this digest. If it is unchanged, the check is skipped.
        """
        if (verification := source.config.verification) is None:
            return ""
        specs = dig(verification, "cosign", "authorities") or ()
        authorities = [signatures.Authority(spec, await self._key(spec, reader)) for spec in specs]
        wanted = hashlib.sha256(msgspec.json.encode(authorities, order="sorted")).hexdigest()[:16]
        if wanted != verified:
            image = source.image.at(digest)
            logins = await self.registries.logins_for_program(image, await self._logins(source, reader))
            await signatures.verify(image, authorities, logins, self.registries.settings)
        return wanted

    async def logins(self, image: Image, secrets: Sequence[str], reader: Reader) -> list[Login]:
        """The logins for an image from the named pull secrets, and from those of the controller's ServiceAccount."""
        namespace, logins = self._settings.namespace, []
        account = await reader.get(SERVICE_ACCOUNT, self._settings.service_account, namespace)
        for name in (*secrets, *(each.get("name", "") for each in dig(account, "imagePullSecrets") or ())):
            secret, origin = await reader.get(SECRET, name, namespace), f"the pull secret {namespace}/{name}"
            if secret is None and name in secrets:
                raise SailplaneError(f"{origin} does not exist. Create it, of the type docker-registry")
            if legacy := value_in(secret, ".dockercfg"):
                logins += logins_in(legacy, image, origin, is_legacy=True)
            elif secret:
                logins += logins_in(value_in(secret, ".dockerconfigjson"), image, origin)
        return logins

    async def _logins(self, source: ImageSource, reader: Reader) -> list[Login]:
        return await self.logins(source.image, source.secrets, reader)

    async def _key(self, authority: Obj, reader: Reader) -> bytes:
        if not (ref := dig(authority, "key", "secretRef")):
            return b""
        namespace = self._settings.namespace
        if key := value_in(await reader.get(SECRET, ref["name"], namespace), ref["key"]):
            return key
        raise SailplaneError(
            f"there is no public key at {ref['key']} of the Secret {namespace}/{ref['name']}"
        )
